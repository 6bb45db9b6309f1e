#include "support/files.h"

#include "base/file.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Each test is a process of its own, so these statics belong to one test.
Arena *test_arena(void) {
    static Arena arena;
    return &arena;
}

const char *test_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(test_arena(), format, arguments);
    va_end(arguments);
    return text;
}

const char *source_path(const char *relative) {
    return test_printf("%s/%s", SWEEP_SOURCE_FOLDER, relative);
}

const char *scratch_path(const char *name) {
    static char *folder;
    if (!folder) {
        folder = arena_printf(test_arena(), "%s/XXXXXX", getenv("SWEEP_TEST_SCRATCH"));
        cr_assert_not_null(mkdtemp(folder), "cannot make %s", folder);
    }
    return name[0] == '/' ? name : test_printf("%s/%s", folder, name);
}

const char *scratch_write_bytes(const char *name, const void *bytes, size_t length) {
    const char *path = scratch_path(name);
    Diagnostics diag = {0};
    const bool written = file_make_folders(path_beside(test_arena(), path, ""), &diag) &&
                         file_write(path, bytes, length, &diag);
    cr_assert(written, "%s", text_string(&diag.text));
    return path;
}

const char *scratch_write(const char *name, const char *text) {
    return scratch_write_bytes(name, text, strlen(text));
}

const char *scratch_read(const char *name) {
    Diagnostics diag = {0};
    size_t length = 0;
    const char *text =
        file_read(test_arena(), scratch_path(name), (size_t)1 << 30, &length, (Span){0}, &diag);
    cr_assert_not_null(text, "%s", text_string(&diag.text));
    return text;
}

bool scratch_exists(const char *name) {
    return access(scratch_path(name), F_OK) == 0;
}

void expect_contains(const char *text, const char *part, const char *file, int line) {
    cr_expect_not_null(strstr(text, part), "%s:%d: \"%s\" is not in:\n%.4000s", file, line, part,
                       text);
}
