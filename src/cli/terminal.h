// Text for people at a terminal or reading a log.
#ifndef SWEEP_CLI_TERMINAL_H
#define SWEEP_CLI_TERMINAL_H

#include "base/count.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum TerminalColour {
    COLOUR_RED = 31,
    COLOUR_GREEN = 32,
    COLOUR_YELLOW = 33
} TerminalColour;

bool is_terminal(FILE *stream);
// Plain in a pipe, and under NO_COLOR.
void print_coloured(FILE *stream, TerminalColour colour, const char *text);
// For text that comes from a user's files: control characters are shown as blanks.
void print_plainly(FILE *stream, const char *text);

// "12 ms", "1.4 s", "3 min 20 s", "2 h 05 min"
const char *duration_text(Arena *arena, double seconds);

#endif
