#include "support/files.h"
#include "verify/statistics.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

typedef struct Gathered {
    Study *study;
    const Statistics *statistics;
} Gathered;

// Rows made by hand: the measure is `offset` plus the run's number, and missing in run 2.
// The check fails from `failing` on, and worst in that very run.
static Gathered gather(const char *sweep, double offset, uint64_t failing) {
    const char *text = test_printf("[study]\nstop = 1\n[parameters]\na = 1\nb = 1\n[equations]\n"
                                   "x' = a*b\n[measure]\nm = final(x)\n[check]\nc = m < 1\n"
                                   "[sweep]\n%s",
                                   sweep);
    Diagnostics diag = {0};
    Study *study = study_parse("s.ini", text, strlen(text), NULL, &diag);
    cr_assert(study, "%s", text_string(&diag.text));
    const Design *design = design_new(study, test_arena(), &diag);
    diag_free(&diag);
    Statistics *statistics = statistics_new(design, test_arena());
    for (uint64_t run = 1; run <= design->run_count; run++) {
        double parameters[2], measure = run == 2 ? (double)NAN : offset + (double)run;
        design_values(design, run, parameters);
        CheckResult check = {run < failing ? VERDICT_PASS : VERDICT_FAIL, run == failing ? -9 : 0,
                             0, 0};
        statistics_add(statistics, &(Row){.run = run,
                                          .parameters = parameters,
                                          .measures = &measure,
                                          .checks = &check,
                                          .outcome = -1,
                                          .status = run < failing ? STATUS_PASS : STATUS_FAIL,
                                          .solved = true,
                                          .note = ""});
    }
    statistics_finish(statistics, 2);
    return (Gathered){study, statistics};
}

Test(statistics, of_a_few_rows_are_exact_even_far_from_zero) {
    const Gathered gathered = gather("a = 1:1:6\n", 1e12, 5);
    const ColumnStatistics *column = &gathered.statistics->measures[0];
    // Of 1, 3, 4, 5 and 6.
    cr_expect_eq(column->count, 5);
    cr_expect(column->min_run == 1 && column->max_run == 6);
    cr_expect_float_eq(column->mean - 1e12, 3.8, 1e-3);
    cr_expect_float_eq(column->deviation, sqrt(3.7), 1e-12);
    const double quantiles[QUANTILE_COUNT] = {1.4, 3, 4, 5, 5.8};
    for (int q = 0; q < QUANTILE_COUNT; q++) {
        cr_expect_float_eq(column->quantiles[q] - 1e12, quantiles[q], 1e-3);
    }
    const CheckStatistics *check = &gathered.statistics->checks[0];
    cr_expect(check->failed.count == 2 && check->worst_run == 5);
    cr_expect(check->failed.axes[0].low == 5 && check->failed.axes[0].high == 6);
    study_free(gathered.study);
}

Test(statistics, of_a_million_rows_keep_a_whole_coarser_grid) {
    const Gathered gathered = gather("a = 1:1:2000\nb = 1:1:500\n", 0, 1000000);
    const Statistics *statistics = gathered.statistics;
    const KeptRows *drawn = &statistics->drawn;
    cr_assert_eq(drawn->count, 128 * 128);
    cr_expect(drawn->rows[0].run == 1 && drawn->rows[drawn->count - 1].run == 1000000);
    size_t off_grid = 0;
    for (size_t r = 0; r < drawn->count; r++) {
        off_grid += drawn->rows[r].parameters[0] != drawn->rows[r / 128 * 128].parameters[0] ||
                    drawn->rows[r].parameters[1] != drawn->rows[r % 128].parameters[1];
    }
    cr_expect_eq(off_grid, 0);
    cr_expect_eq(statistics->sample.count, 8192);
    cr_expect_float_eq(statistics->measures[0].quantiles[4], 950000, 100);
    cr_expect_float_eq(statistics->axes[1].quantiles[1], 125, 5);
    cr_expect_eq(statistics->checks[0].worst_run, 1000000);
    study_free(gathered.study);
}

Test(statistics, a_grid_crossed_with_samples_does_not_narrow_the_interval) {
    const Gathered gathered = gather("a = 1, 2\nb = uniform(0, 1)\n", 0, 1025);
    cr_expect_eq(gathered.statistics->pass_share, 0.5);
    // 0.5 - z/(2 sqrt(n + z^2)) for n = 1024
    cr_expect_float_eq(gathered.statistics->pass_interval.low, 0.469433, 1e-6);
    study_free(gathered.study);
}

Test(statistics, wilsons_interval_ends_where_the_score_test_rejects) {
    const double share = 81.0 / 263;
    const Interval interval = wilson_interval(share, 263);
    cr_expect_float_eq((share - interval.low) / sqrt(interval.low * (1 - interval.low) / 263),
                       1.959964, 1e-6);
    cr_expect_float_eq((interval.high - share) / sqrt(interval.high * (1 - interval.high) / 263),
                       1.959964, 1e-6);
    cr_expect_eq(wilson_interval(1, 20).high, 1);
    cr_expect_float_eq(wilson_interval(1, 20).low, 20 / (20 + 1.959964 * 1.959964), 1e-6);
}
