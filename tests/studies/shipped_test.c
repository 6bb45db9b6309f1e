// What every shipped file must have. CI runs the studies themselves.
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>

static void for_each_file(const char *pattern, void (*examine)(const char *path)) {
    glob_t found;
    cr_assert_eq(glob(source_path(pattern), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        examine(found.gl_pathv[i]);
    globfree(&found);
}

static void expect_sound_model(const char *path) {
    ASSERT_STATUS(
        RUN_SWEEP(path, "--dry-run", "--set", "study.units=strict", "--set", "study.stop=1 s"), 0);
}

static void expect_sound_study(const char *path) {
    const Finished finished = RUN_SWEEP(path, "--dry-run", "--set", "study.units=strict");
    ASSERT_STATUS(finished, 0);
    cr_expect_str_empty(finished.err, "%s", finished.err);
}

Test(shipped, dimensions_agree) {
    for_each_file("studies/models/*.ini", expect_sound_model);
    for_each_file("studies/*.ini", expect_sound_study);
}

static void expect_a_comparison(const char *path) {
    const char *text = scratch_read(path);
    cr_expect(strstr(text, "\n[check]\n") || strstr(text, "\n[baseline]\n"), "%s", path);
}

Test(shipped, every_study_can_fail) {
    for_each_file("studies/*.ini", expect_a_comparison);
}
