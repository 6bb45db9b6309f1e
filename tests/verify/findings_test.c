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
    EXPECT_CONTAINS(junit, "tests=\"3\" failures=\"1\" errors=\"1\"");
    EXPECT_CONTAINS(junit, "<testsuite skipped=\"0\"");
    cr_expect_gt(strstr(junit, "skipped="), strstr(junit, "<testsuite "));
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

Test(findings, a_measured_event_that_acts_at_the_start_draws_a_warning) {
    const char *study = "[study]\nstop = 1\n[parameters]\nh0 = 1\n[equations]\nh'' = -10\n"
                        "[initial]\nh = h0\nh' = 1\nflying = 1\n"
                        "[events]\ntouchdown = when h <= 0 then flying = 0\n";
    const char *measured = test_printf("%s[measure]\nlanding = time(touchdown)\n", study);
    EXPECT_CONTAINS(RUN_STUDY(test_printf("%s[sweep]\nh0 = 1, 0, -0.01\n", measured)).err,
                    "event 'touchdown' fires at the start of run 3");
    cr_expect_str_empty(RUN_STUDY(test_printf("%s[sweep]\nh0 = 1, 0\n", measured)).err);
    cr_expect_str_empty(RUN_STUDY(study, "--set", "h0=-0.01").err);
}

Test(findings, the_share_that_passes_is_also_given_where_a_check_applies) {
    RUN_STUDY("[study]\nstop = 1\nsamples = 64\n[parameters]\nk = 1\n[equations]\nx' = k\n"
              "[sweep]\nk = uniform(0, 1)\n[check]\nlow = final(x) < 0.75 where k > 0.5\n");
    const char *report = scratch_read("out/report.md");
    EXPECT_CONTAINS(report, "The share of runs that pass is 75");
    EXPECT_CONTAINS(report, "applies to 32 runs only. Among those the share that pass it is 50");
}
