// Text files as people save them, brought to one form.
#ifndef SWEEP_SYNTAX_SOURCE_H
#define SWEEP_SYNTAX_SOURCE_H

#include "base/arena.h"
#include "base/diagnostics.h"

enum { SOURCE_MAX_BYTES = 16 * 1024 * 1024 };

// Decodes UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark and with any line
// ends, into UTF-8 with LF. NULL after an error.
const Source *source_decode(Arena *arena, const char *path, const char *bytes, size_t length,
                            Diagnostics *diag);

// As source_decode, but may rewrite and keep `bytes`, which has room for a NUL after it.
const Source *source_adopt(Arena *arena, const char *path, char *bytes, size_t length,
                           Diagnostics *diag);

// Reads and decodes a study or model file. NULL after an error.
const Source *source_read(Arena *arena, const char *path, Span named_at, Diagnostics *diag);

#endif
