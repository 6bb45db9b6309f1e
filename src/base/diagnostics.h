// Errors and warnings, collected for the command line to print.
#ifndef SWEEP_BASE_DIAGNOSTICS_H
#define SWEEP_BASE_DIAGNOSTICS_H

#include "base/text.h"

#include <stdbool.h>

// An input as UTF-8 with LF line ends, NUL-terminated.
typedef struct Source {
    const char *path;
    const char *text;
    size_t length;
    // Set in the copy through which one instance of a part, or one turn of a loop, sees the text.
    const struct Instance *instance;
    const char *instance_name; // for messages: "in part 'left', for i = 3"; may be NULL
} Source;

static inline bool same_file(const Source *a, const Source *b) {
    return a->text == b->text;
}

// A stretch of a source, in bytes. A zeroed span points nowhere.
typedef struct Span {
    const Source *source;
    size_t offset;
    size_t length;
} Span;

// Zero-initialise before use. Not safe to share between threads.
typedef struct Diagnostics {
    Text text; // ready to print
    int errors;
    int warnings;
    bool mutes_warnings;
    bool system_fault; // an error lay with the machine (status 3), not with the input (status 2)
} Diagnostics;

// Adds "file:line:column: error: ...", the line and a caret. Returns false, to be passed on.
__attribute__((format(printf, 3, 4))) bool diag_error(Diagnostics *diag, Span span,
                                                      const char *format, ...);
__attribute__((format(printf, 3, 4))) void diag_warning(Diagnostics *diag, Span span,
                                                        const char *format, ...);
// An error of the machine, such as a full disk. Returns false.
__attribute__((format(printf, 2, 3))) bool diag_fault(Diagnostics *diag, const char *format, ...);
void diag_free(Diagnostics *diag);

// Counted from 1.
size_t span_line(Span span);

#endif
