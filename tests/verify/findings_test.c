#include "support/study_run.h"

#include <criterion/criterion.h>

#define GROWTH                                                                                     \
    "[study]\nstop = 1\ntitle = <a> & \"b\" \\ \x01 ]]>\n[parameters]\nk = 1\n"                    \
    "[equations]\nx' = k*x^2\n[initial]\nx = 1\n[measure]\nlast = final(x)\n"

Test(findings, each_check_is_one_case_with_its_worst_run) {
    ASSERT_STATUS(RUN_STUDY(GROWTH "[sweep]\nk = 0.1, 0.8, 0.6, 2\n"
                                   "[check]\nsmall = last < 2\npositive = last > 0\n"),
                  1);
    const char *junit = scratch_read("out/junit.xml");
    EXPECT_CONTAINS(junit, "tests=\"3\" failures=\"1\" errors=\"1\" skipped=\"0\"");
    EXPECT_CONTAINS(junit, "failed in 2 of 3 runs; worst is run 2 (k = 0.8): 5 against 2");
    EXPECT_CONTAINS(junit, "small = last &lt; 2");
    EXPECT_CONTAINS(junit, "1 of 4 runs ended in error; first run 4 (k = 2)");
    EXPECT_CONTAINS(SUMMARY_TEXT("verdict"), "fail");
    cr_expect_eq(SUMMARY_NUMBER("runs", "fail"), 2);
    cr_expect_eq(SUMMARY_NUMBER("checks", "worst_run"), 2);
    EXPECT_CONTAINS(SUMMARY_TEXT("title"), "\\\"b\\\" \\\\");
}

Test(findings, a_check_without_runs_fails_unless_the_design_was_changed) {
    const char *study = GROWTH "[sweep]\nk = 0.1, 0.2\n[check]\nnever = last > 0 where k < 0\n";
    ASSERT_STATUS(RUN_STUDY(study), 1);
    EXPECT_CONTAINS(SUMMARY_TEXT("checks", "message"), "applied to no run");
    ASSERT_STATUS(RUN_STUDY(study, "--set", "k=0.3"), 0);
    EXPECT_CONTAINS(SUMMARY_TEXT("checks", "verdict"), "skipped");
}
