#include "report/pages.h"

#include <criterion/criterion.h>

static const char *front_of(const char *rest, int status) {
    scratch_write("s.ini", test_printf("[parameters]\na = 1\nb = 1\n[equations]\nx' = 1\n"
                                       "[study]\nstop = 1\nmethod = rk4\nstep = 1\naudit = 0\n%s",
                                       rest));
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), status);
    check_pictures();
    return scratch_read("out/report.md");
}

Test(pareto, keeps_the_passing_runs_that_nothing_beats) {
    const char *report = front_of("[sweep]\na = 1:1:4\nb = 1:1:3\n"
                                  "[measure]\ncost = a + b\nworth = a*b\n"
                                  "[check]\nc = worth != 9\n"
                                  "[plot]\np = pareto(cost, highest(worth))\n"
                                  "q = pareto(highest(cost), lowest(worth))\n",
                                  1);
    // Of two runs that tie, the first. Run 9 would beat run 11, but fails.
    cr_expect_str_eq(scratch_read("out/plot-p.csv"),
                     "run,cost,worth\n1,2,1\n2,3,2\n5,4,4\n6,5,6\n11,6,8\n12,7,12\n");
    cr_expect_str_eq(scratch_read("out/plot-q.csv"),
                     "run,cost,worth\n12,7,12\n11,6,8\n10,5,4\n3,4,3\n2,3,2\n1,2,1\n");
    EXPECT_CONTAINS(report, "The front has 6 runs, listed in plot-p.csv.");
    EXPECT_CONTAINS(report, "| run 11: a = 4, b = 2 | 6 | 8 |");
}

// The pictures' coarser grid lacks most of the front, on which b = 3.
Test(pareto, is_that_of_every_run) {
    const char *report = front_of("[sweep]\na = 1:1:3000\nb = 1:1:10\n"
                                  "[measure]\nloss = (b - 3)^2 - a\n[plot]\np = pareto(a, loss)\n",
                                  0);
    EXPECT_CONTAINS(report,
                    "The front has 3,000 runs, listed in plot-p.csv. Here are 20 along it.");
    EXPECT_CONTAINS(scratch_read("out/plot-p.csv"), "\n12333,1234,-1234\n12343,1235,-1235\n");
}

Test(pareto, says_so_if_no_run_passes) {
    EXPECT_CONTAINS(
        front_of("[sweep]\na = 1, 2\nb = 1, 2\n[check]\nc = a > 3\n[plot]\np = pareto(a, b)\n", 1),
        "p is not drawn: no run that passes");
}
