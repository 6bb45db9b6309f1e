#include "support/loading.h"
#include "support/study_run.h"
#include "verify/overall/rank.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The runs end at 1, 2, ..., 10 m, and the last six reach the mark.
#define RAMP                                                                                       \
    "[study]\nstop = 1 s\naudit = 0\n[parameters]\nv = 1 m/s\n[equations]\nx' = v\n"               \
    "[initial]\nx = 0 m\n[events]\nmark = when x > 4.5 [m]\n[sweep]\nv = 1:10\n"                   \
    "[measure]\nlast [cm] = final(x)\nreached [s] = time(mark)\n[overall]\n"

static double statistic(const char *formula) {
    const char *found = strstr(scratch_read("out/summary.json"), test_printf("\"%s\"", formula));
    cr_assert(found, "%s", formula);
    return strtod(strchr(found, ':') + 1, NULL);
}

Test(overall, statistics_are_those_of_all_runs_in_their_units) {
    ASSERT_STATUS(RUN_STUDY(RAMP "a = mean(last) > sd(last) and min(v) < max(v)\n"
                                 "b = quantile(last, 30 [%]) < 4 [m]\n"
                                 "c = share(last > 2.5 [m] and outcome == end) >= 80 [%]\n"
                                 "d = max(mean(x)) > 0 where v < 7.5 [m/s]\n"),
                  0);
    cr_expect_float_eq(statistic("mean(last)"), 550, 1e-9);
    cr_expect_float_eq(statistic("sd(last)"), 100 * sqrt(55.0 / 6), 1e-9);
    cr_expect(statistic("min(v)") == 1 && statistic("max(v)") == 10);
    cr_expect_float_eq(statistic("quantile(last, 30 [%])"), 370, 1e-9);
    cr_expect_eq(statistic("share(last > 2.5 [m] and outcome == end)"), 0.8);
    cr_expect_float_eq(statistic("max(mean(x))"), 3.5, 1e-9);
}

Test(overall, it_fails_the_study_and_no_run) {
    const Finished run = RUN_STUDY(RAMP "yield = share(last < 9.5 [m]) > 99 [%]\n");
    ASSERT_STATUS(run, 1);
    const char *reason = "failed over 10 runs: 90 % against 99 %";
    EXPECT_CONTAINS(run.out, reason);
    EXPECT_CONTAINS(scratch_read("out/report.md"), reason);
    EXPECT_CONTAINS(scratch_read("out/junit.xml"), "tests=\"2\" failures=\"1\"");
    EXPECT_CONTAINS(scratch_read("out/junit.xml"), reason);
    EXPECT_CONTAINS(SUMMARY_TEXT("overall", "verdict"), "fail");
    cr_expect_eq(SUMMARY_NUMBER("runs", "pass"), 10);
}

Test(overall, no_check_passes_thanks_to_a_missing_value) {
    ASSERT_STATUS(RUN_STUDY(RAMP "a = share(reached < 1 [s]) > 50 [%]\n"), 0);
    ASSERT_STATUS(RUN_STUDY(RAMP "a = share(reached < 1 [s]) > 70 [%]\n"), 1);
    ASSERT_STATUS(RUN_STUDY(RAMP "a = share(reached > 1 [s]) < 1 [%]\n"), 1);
    const Finished run = RUN_STUDY(RAMP "a = max(reached) < 1 [s]\n");
    ASSERT_STATUS(run, 1);
    EXPECT_CONTAINS(run.out, "lacking in 4 runs, first in run 1");
    ASSERT_STATUS(RUN_STUDY(RAMP "a = max(reached) < 1 [s] where exists(reached)\n"), 0);
    ASSERT_STATUS(RUN_STUDY(RAMP "a = share(v > 0) < 2 where v < 0\n"), 1);
    ASSERT_STATUS(RUN_STUDY(RAMP "a = sd(last) < 1 [m]\n", "--set", "v=1"), 0);
    EXPECT_CONTAINS(SUMMARY_TEXT("overall", "verdict"), "skipped");
}

Test(overall, shards_and_stored_runs_are_judged_alike) {
    scratch_write("study.ini", RAMP "a = quantile(mean(x), 0.5) < 2 [m]\n");
    ASSERT_STATUS(RUN_SWEEP("study.ini", "--shard", "1/2", "--out", "parts"), 0);
    ASSERT_STATUS(RUN_SWEEP("study.ini", "--shard", "2/2", "--out", "parts"), 0);
    ASSERT_STATUS(RUN_SWEEP("merge", "parts", "--out", "out"), 1);
    cr_expect_float_eq(statistic("quantile(mean(x), 0.5)"), 2.75, 1e-9);
    scratch_write("study.ini", RAMP "a = mean(mean(x)) < 3 [m]\nb = min(last) > 0\n");
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--out", "out"), 0);
    cr_expect_float_eq(statistic("mean(mean(x))"), 2.75, 1e-9);
    scratch_write("study.ini", RAMP "a = mean(rms(x)) < 9 [m]\n");
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--out", "out"), 2);
}

Test(overall, what_differs_between_runs_needs_a_statistic) {
    static const BadInput INPUTS[] = {
        {RAMP "a = last < 1 [m]", "belongs in [check]"},
        {RAMP "a = mean(last) < last", "belongs in [check]"},
        {RAMP "a = mean(v) < v", "belongs in [check]"},
        {RAMP "a = final(x) < 1 [m]", "taken from one run"},
        {RAMP "a = mean(x) < 1 [m]", "changes with time"},
        {RAMP "a = share(last) > 0.5", "condition"},
        {RAMP "a = quantile(last, 95) < 1 [m]", "from 0 to 1"},
    };
    EXPECT_REFUSED(INPUTS);
}

// The values are offset + step*k, for each k in a shuffled order.
static void expect_rank(double offset, double step, uint64_t rank) {
    enum { COUNT = 100003, STRIDE = 7919 };
    RankSearch search = rank_search_new(COUNT, test_arena());
    for (int pass = 0; pass < 5 && !search.found; pass++) {
        for (uint64_t i = 0; i < COUNT; i++)
            rank_offer(&search, offset + step * (double)(i * STRIDE % COUNT));
        rank_narrow(&search, rank);
    }
    cr_expect(search.found && search.value == offset + step * (double)rank);
}

Test(overall, a_rank_is_exact_among_more_values_than_are_kept) {
    expect_rank(-5e4, 1, 0);
    expect_rank(-5e4, 1, 20000);
    expect_rank(-5e4, 1, 100002);
    expect_rank(1, 0x1p-52, 77777);
    expect_rank(-3, 0, 50000);
}
