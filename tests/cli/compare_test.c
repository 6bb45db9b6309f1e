#include "support/study_run.h"

#include <criterion/criterion.h>

// x(1) = v*gain, and a run with v > 2.5 stops before it.
static void solve(const char *folder, const char *gain, const char *rest) {
    scratch_write("s.ini", test_printf("[study]\nstop = 1 s\n[parameters]\nv = 1 m/s\nn = 1\n"
                                       "[equations]\nx' = v*%s\n"
                                       "[events]\nfar = when x > 2.5 [m] then stop\n%s",
                                       gain, rest));
    cr_assert_leq(RUN_SWEEP("s.ini", "--out", folder).status, 1);
}

static const char USUAL[] =
    "[sweep]\nv = 1 m/s, 2 m/s\nn = 1, 2\n"
    "[measure]\nreach [m] = at(x, 1 [s])\n[check]\nnear = reach < 2.1 [m]\n";

Test(compare, matches_runs_in_any_order_and_any_unit) {
    solve("a", "1", USUAL);
    solve("b", "1.0000001",
          "[sweep]\nn = 2, 1\nv = 7.2 km/h, 3.6 km/h\n"
          "[measure]\nreach [mm] = at(x, 1 [s])\nmore = max(x)\n");
    const Finished same = RUN_SWEEP("compare", "a", "b");
    ASSERT_STATUS(same, 0);
    EXPECT_CONTAINS(same.out, "none of 4 matched runs moved");
    EXPECT_CONTAINS(same.out, "'more' is only in b");
    ASSERT_STATUS(RUN_SWEEP("compare", "a", "b", "--rtol", "1e-8"), 1);
    ASSERT_STATUS(RUN_SWEEP("compare", "a", "b", "--rtol", "0", "--atol", "1e-6"), 0);
    ASSERT_STATUS(RUN_SWEEP("compare", "b", "a"), 1);
}

Test(compare, says_what_moved_and_by_how_much) {
    solve("a", "1", USUAL);
    solve("b", "if(v > 1.5 [m/s], 1.1 + 0.5*(n - 1), 1)", USUAL);
    const Finished moved = RUN_SWEEP("compare", "a", "b", "--out", "changes");
    ASSERT_STATUS(moved, 1);
    EXPECT_CONTAINS(moved.out, "2 of 4 matched runs moved");
    EXPECT_CONTAINS(moved.out, "reach: in 2 of 4 runs, now missing in 1; most in run 3 (v = 2 m/s, "
                               "n = 1): from 2 m to 2.2 m, +10 %");
    EXPECT_CONTAINS(moved.out, "outcome: in 1 of 4 runs; first in run 4 (v = 2 m/s, n = 2): from "
                               "end to far");
    const CsvTable changes = csv_table_read("changes/compare.csv");
    cr_expect_float_eq(csv_table_number(&changes, 0, "change"), 0.2, 1e-12);
    cr_expect_eq(csv_table_count(&changes, "column", "check:near"), 2);
    EXPECT_CONTAINS(scratch_read("changes/compare.md"), "(compare-1-reach.svg)");
    EXPECT_CONTAINS(scratch_read("changes/compare-1-reach.svg"), "missing in one");
    ASSERT_STATUS(RUN_SWEEP("compare", "a", "a", "--out", "changes"), 0);
    cr_expect_not(scratch_exists("changes/compare-1-reach.svg"));
}

Test(compare, notices_a_verdict_of_the_whole_study) {
    solve("a", "1", test_printf("%s[overall]\nfar = mean(reach) > 1 [m]\n", USUAL));
    solve("b", "1", test_printf("%s[overall]\nfar = mean(reach) > 2 [m]\n", USUAL));
    const Finished finished = RUN_SWEEP("compare", "a", "b");
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.out, "'far' in [overall] has turned to fail");
    solve("c", "1", USUAL);
    const Finished lone = RUN_SWEEP("compare", "b", "c");
    ASSERT_STATUS(lone, 1);
    EXPECT_CONTAINS(lone.out, "'far' in [overall] is only in b, with the verdict fail");
    ASSERT_STATUS(RUN_SWEEP("compare", "c", "a"), 0);
}

Test(compare, counts_runs_that_only_one_has) {
    solve("a", "1", USUAL);
    solve("b", "1", "[sweep]\nv = 1 m/s, 1.5 m/s\nn = 1, 2\n[measure]\nreach [m] = at(x, 1 [s])\n");
    const Finished finished = RUN_SWEEP("compare", "a", "b");
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.out, "2 runs only in b; the first is run 3 (v = 1.5 m/s, n = 1)");
}

Test(compare, a_searched_axis_is_compared_and_not_matched) {
    const char *search = "[sweep]\nv = boundary(0.1 m/s, 2 m/s, final(x) > 1 [m])\n";
    solve("a", "1", search);
    solve("b", "2", search);
    EXPECT_CONTAINS(RUN_SWEEP("compare", "a", "b").out, "-50 %");
}

Test(compare, reads_a_folder_of_the_first_release) {
    const char *old = source_path("tests/cli/first_release");
    ASSERT_STATUS(RUN_SWEEP(test_printf("%s/decay.ini", old), "--out", "new"), 1);
    ASSERT_STATUS(RUN_SWEEP("compare", old, "new"), 0);
}

static void expect_refusal(Finished finished, const char *cause) {
    ASSERT_STATUS(finished, 2);
    EXPECT_CONTAINS(finished.err, cause);
}

Test(compare, refuses_what_it_cannot_compare) {
    solve("a", "1", USUAL);
    solve("b", "1", "[sweep]\nv = 1 m/s, 2 m/s\n");
    solve("c", "1", "[sweep]\nv = 1 m/s, 2 m/s\nn = 1, 2\n[measure]\nreach [s] = final(t)\n");
    expect_refusal(RUN_SWEEP("compare", "a", "b"), "'n' varies in 'a', and is no axis in 'b'");
    expect_refusal(RUN_SWEEP("compare", "a", "c"), "'reach' is in m in 'a', but in s in 'c'");
    solve("d", "1", "[measure]\nf [Hz] = 3 [Hz]\n");
    solve("e", "1", "[measure]\nf [rad/s] = 3 [rad/s]\n");
    expect_refusal(RUN_SWEEP("compare", "d", "e"), "'f' is in Hz in 'd', but in rad/s in 'e'");
    expect_refusal(RUN_SWEEP("compare", "a"), "expected two output folders");
    expect_refusal(RUN_SWEEP("compare", "a", "none"), "it has no results.csv");
    expect_refusal(RUN_SWEEP("compare", "a", "a", "--out", "b"), "holds the results of a study");
    expect_refusal(RUN_SWEEP("compare", "a", "a", "--rtol", "1%"), "--rtol needs a number");
    RUN("sed", "-i", "$d", "c/results.csv");
    expect_refusal(RUN_SWEEP("compare", "c", "c"), "it has 3 runs, and its summary tells of 4");
}
