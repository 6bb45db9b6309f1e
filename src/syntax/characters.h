// Characters as the language sees them, whether a text editor or a word processor typed them.
#ifndef SWEEP_SYNTAX_CHARACTERS_H
#define SWEEP_SYNTAX_CHARACTERS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CODE_DEGREE = 0xB0,
    CODE_MICRO = 0xB5,
    CODE_MU = 0x3BC,
    CODE_OMEGA = 0x3A9,
    CODE_SQUARED = 0xB2,
    CODE_CUBED = 0xB3,
    CODE_UNEQUAL = 0x2260,
    CODE_LESS_EQUAL = 0x2264,
    CODE_GREATER_EQUAL = 0x2265,
};

typedef struct Character {
    uint32_t code; // typographic dashes, quotes, dots and spaces are given as their ASCII twins
    size_t size;   // in bytes
} Character;

// `text` is NUL-terminated UTF-8.
Character character_at(const char *text);
bool character_is_digit(uint32_t code);
bool character_is_letter(uint32_t code);
// How many bytes of blanks, not counting line ends, `text` starts with.
size_t blank_length(const char *text);
// The length of the name that `text` starts with, or 0.
size_t name_length(const char *text);
// A copy in which characters that look alike are spelt alike, and a double prime is two.
const char *plain_spelling(Arena *arena, const char *text, size_t length);
// Whether a comment starts at `offset`: a '#' or ';' at the start of a line or after a blank.
bool comment_starts(const char *text, size_t offset);

// Of a name in backquotes, such as `der(x)`, with both; 0 if `text` does not start with one.
size_t quoted_name_length(const char *text);

#endif
