#include "common.h"

Test(folder, only_the_engines_own_files_are_replaced_or_removed) {
    scratch_write("out/sketch.svg", "mine");
    scratch_write("out/report.md", "mine too");
    run_decay_study(SENSITIVITY, 0);
    cr_assert(scratch_exists("out/sensitivity.csv"));
    run_decay_study("", 0);
    cr_expect_not(scratch_exists("out/sensitivity.csv"));
    cr_expect_str_eq(scratch_read("out/sketch.svg"), "mine");
    cr_expect_str_eq(scratch_read("out/report.md.bak"), "mine too");
    cr_expect_not(scratch_exists("out/report.md.bak2"));
    cr_expect_not(scratch_exists("out/.sweep-staging-0"));
}

Test(folder, bad_input_and_a_failed_report_leave_the_last_output) {
    run_decay_study("[sweep]\nk = 1, 2\n", 0);
    const char *before = scratch_read("out/results.csv");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out", "--set", "nothing=1"), 2);
    // Below 1024 bytes, clang's OpenMP library cannot start.
    ASSERT_STATUS(
        RUN("prlimit", "--fsize=1100", sweep_binary(), "s.ini", "-o", "out", "--set", "k=3"), 3);
    cr_expect_str_eq(scratch_read("out/results.csv"), before);
    cr_expect_not(scratch_exists("out/unfinished.journal"));
}

Test(folder, one_that_cannot_be_made_is_a_fault) {
    write_decay_study("");
    const Finished finished = RUN_SWEEP("s.ini", "--out", "s.ini/below");
    ASSERT_STATUS(finished, 3);
    EXPECT_CONTAINS(finished.err, "s.ini");
}
