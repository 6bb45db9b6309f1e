// Whole files and folders. Each function reports its own failure.
#ifndef SWEEP_BASE_FILE_H
#define SWEEP_BASE_FILE_H

#include "base/arena.h"
#include "base/diagnostics.h"

#include <sys/types.h>

// The bytes of a file of at most `limit` bytes, with a NUL after them. Failure is bad input,
// reported at `named_at`.
char *file_read(Arena *arena, const char *path, size_t limit, size_t *length, Span named_at,
                Diagnostics *diag);

// Replaces `path` all at once, or leaves it as it was. Failure is a fault of the system.
bool file_write(const char *path, const void *bytes, size_t length, Diagnostics *diag);

// Writes to an open descriptor, through short writes and signals. Failure only sets errno.
bool file_write_fully(int file, const void *bytes, size_t length);

// As mkdir -p. Failure is a fault of the system.
bool file_make_folders(const char *path, Diagnostics *diag);
// The same with these permissions. Gives 0, or the errno of the failure.
int file_make_folders_as(const char *path, mode_t mode);
// With all that is in it, as far as it can. Follows no link.
void file_remove_folder(const char *path);

// `path` as written in the file `stated_in`: relative to that file's folder, unless absolute.
const char *path_beside(Arena *arena, const char *stated_in, const char *path);

#endif
