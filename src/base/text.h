// A growing string.
#ifndef SWEEP_BASE_TEXT_H
#define SWEEP_BASE_TEXT_H

#include "base/arena.h"

// Zero-initialise before use. `data` ends in a NUL once anything has been added.
typedef struct Text {
    char *data;
    size_t length;
    size_t capacity;
} Text;

// Makes room for `more` bytes and a NUL, and gives the place to write them.
char *text_reserve(Text *text, size_t more);
void text_add_bytes(Text *text, const void *bytes, size_t count);
void text_add(Text *text, const char *string);
__attribute__((format(printf, 2, 3))) void text_printf(Text *text, const char *format, ...);
// Never NULL.
const char *text_string(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);
// Frees the text, and gives a copy in the arena.
const char *text_keep(Text *text, Arena *arena);

// In characters, not bytes.
int string_width(const char *string);

#endif
