#include "base/file.h"
#include "base/hash.h"
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>

Test(file, reading_is_bounded_even_without_a_size) {
    const char *path = scratch_write("a/b/five.txt", "12345");
    Diagnostics diag = {0};
    size_t length = 0;
    cr_expect_str_eq(file_read(test_arena(), path, 5, &length, (Span){0}, &diag), "12345");
    cr_expect_eq(length, 5);
    cr_expect_null(file_read(test_arena(), path, 4, &length, (Span){0}, &diag));
    cr_expect_null(file_read(test_arena(), "/dev/zero", 1 << 20, &length, (Span){0}, &diag));
    EXPECT_CONTAINS(text_string(&diag.text), "'/dev/zero' is larger than the limit of 1 MB");
    cr_expect_null(file_read(test_arena(), scratch_path("a"), 1 << 20, &length, (Span){0}, &diag));
    EXPECT_CONTAINS(text_string(&diag.text), "Is a directory");
    cr_expect_not(diag.system_fault);
    diag_free(&diag);
}

Test(file, a_failed_write_is_a_fault_and_leaves_nothing_behind) {
    scratch_write("out/kept", "old");
    Diagnostics diag = {0};
    cr_expect_not(file_write(scratch_path("out"), "new", 3, &diag));
    cr_expect(diag.system_fault);
    cr_expect_not(file_make_folders(scratch_path("out/kept"), &diag));
    EXPECT_CONTAINS(text_string(&diag.text), "Not a directory");
    cr_expect_str_eq(RUN("find", "-type", "f").out, "./out/kept\n");
    diag_free(&diag);
}

Test(file, paths_are_relative_to_the_file_that_states_them) {
    cr_expect_str_eq(path_beside(test_arena(), "a/b.ini", "c/d.csv"), "a/c/d.csv");
    cr_expect_str_eq(path_beside(test_arena(), "b.ini", "d.csv"), "d.csv");
    cr_expect_str_eq(path_beside(test_arena(), "a/b.ini", "/d.csv"), "/d.csv");
    cr_expect_str_eq(path_beside(test_arena(), "a/b.ini", "c\\d.csv"), "a/c/d.csv");
}

// Stored journals and caches depend on it.
Test(hash, is_the_published_xxh3) {
    cr_expect_eq(hash_bytes(NULL, 0, 0), 0x2D06800538D394C2);
    cr_expect_neq(hash_bytes("a", 1, 0), hash_bytes("a", 1, 1));
}
