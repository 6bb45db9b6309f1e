// Files for tests. Any failure fails the test. What is returned lives until the test ends.
#ifndef SWEEP_TESTS_SUPPORT_FILES_H
#define SWEEP_TESTS_SUPPORT_FILES_H

#include "base/arena.h"

#include <stdbool.h>

// Needs no freeing.
Arena *test_arena(void);
__attribute__((format(printf, 1, 2))) const char *test_printf(const char *format, ...);

// The absolute path of a file in the source tree, such as "studies/pendulum.ini".
const char *source_path(const char *relative);

// The absolute path of `name` in this test's own folder, which starts empty and is removed later.
// Here and below an absolute name stands for itself.
const char *scratch_path(const char *name);

// Writes a file, and the folders above it. Gives its absolute path.
const char *scratch_write(const char *name, const char *text);
const char *scratch_write_bytes(const char *name, const void *bytes, size_t length);
const char *scratch_read(const char *name);
bool scratch_exists(const char *name);

#define EXPECT_CONTAINS(text, part) expect_contains((text), (part), __FILE__, __LINE__)
void expect_contains(const char *text, const char *part, const char *file, int line);

#endif
