// Counts that are swept, so that the runs of one study have different models.
#include "support/loading.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

// A chain of N lags, whose step response is Erlang's distribution.
static const char LAGS[] = "[study]\nstop = 2\n[parameters]\nN = 2\nk = 1\n[equations]\n"
                           "x(i)' = k*(if(i == 1, 1, x(i - 1)) - x(i)) for i in 1:N\n";

static double erlang(int stages, double time) {
    double term = exp(-time), rest = 1;
    for (int n = 0; n < stages; n++) {
        rest -= term;
        term *= time / (n + 1);
    }
    return rest;
}

static const char *lags_with(const char *rest) {
    return test_printf("%s%s", LAGS, rest);
}

Test(counts, every_run_has_its_own_model_and_columns) {
    ASSERT_STATUS(
        RUN_STUDY(lags_with("[sweep]\nk = 1, 2\nN = 1, 5, 3\n[measure]\nlast = final(x(N))\n"
                            "y(i) = final(x(i)) for i in N - 1 + (N == 1):N\n"
                            "[check]\nbelow(i) = final(x(i)) < 1 for i in 1:N\n")),
        0);
    const CsvTable results = csv_table_read("out/results.csv");
    for (size_t row = 0; row < 6; row++) {
        const int count = (int)csv_table_number(&results, row, "N");
        const double time = 2 * csv_table_number(&results, row, "k");
        cr_expect_float_eq(csv_table_number(&results, row, "last"), erlang(count, time), 1e-7);
        for (int i = 1; i <= 5; i++) {
            const char *cell = csv_table_text(&results, row, test_printf("y(%d)", i));
            cr_expect_eq(*cell != '\0', i == count || i == count - 1);
            cell = csv_table_text(&results, row, test_printf("check:below(%d)", i));
            cr_expect_str_eq(cell, i <= count ? "pass" : "");
        }
    }
}

Test(counts, give_the_same_bytes_on_any_threads_and_in_shards) {
    const char *text = lags_with("[sweep]\nk = linspace(1, 2, 40)\nN = 1:4\n[measure]\n"
                                 "all = sum(max(x(i)) for i in 1:N)\n");
    ASSERT_STATUS(RUN_STUDY(text, "--threads", "1"), 0);
    const char *alone = scratch_read("out/results.csv");
    ASSERT_STATUS(RUN_STUDY(text, "--threads", "3"), 0);
    cr_expect_str_eq(scratch_read("out/results.csv"), alone);
    ASSERT_STATUS(RUN_SWEEP("study.ini", "--out", "parts", "--shard", "1/2"), 0);
    ASSERT_STATUS(RUN_SWEEP("study.ini", "--out", "parts", "--shard", "2/2"), 0);
    ASSERT_STATUS(RUN_SWEEP("merge", "parts", "--out", "parts"), 0);
    cr_expect_str_eq(scratch_read("parts/results.csv"), alone);
}

Test(counts, outcomes_searches_and_traces_follow_the_run) {
    ASSERT_STATUS(RUN_STUDY(lags_with("[events]\nnear(i) = when x(i) > 2 for i in 1:N\n"
                                      "done = when x(N) > 0.5 then stop\n"
                                      "[sweep]\nN = 1, 3\nk = boundary(0.1, 5, outcome == done)\n"
                                      "[plot]\nall = motion(x(i) for i in 1:N)\n")),
                  0);
    const CsvTable results = csv_table_read("out/results.csv");
    cr_expect_float_eq(erlang(1, 2 * csv_table_number(&results, 0, "k")), 0.5, 1e-5);
    cr_expect_float_eq(erlang(3, 2 * csv_table_number(&results, 1, "k")), 0.5, 1e-5);
    const Finished traced = RUN_SWEEP("trace", "study.ini", "--set", "k=2", "--run", "1",
                                      "--signals", "2*x(N)", "--out", "t");
    ASSERT_STATUS(traced, 0);
    cr_expect(strstr(traced.out, "event done at t = 0.34657"), "%s", traced.out);
    cr_expect(strstr(traced.out, "outcome: done"), "%s", traced.out);
    cr_expect(strstr(scratch_read("t/trace-1.csv"), "t,x(1),2*x(N),event\n"));
}

Test(counts, come_from_formulas_cases_and_conditions) {
    scratch_write("cases.csv", "dx,M\n0.5,1\n0.25,3\n0.5,2\n");
    ASSERT_STATUS(
        RUN_STUDY("[study]\nstop = 1\ncases = cases.csv\n[parameters]\ndx = 1\nM = 1\n"
                  "N = round(1/dx)\n[valid]\nfits = M <= sum(1 for i in 1:N)\n[equations]\n"
                  "x(i)' = if(i == M, 1, if(i > M, 0*x(i - 1), 0*x(i + 1))) for i in 1:N\n"
                  "[check]\nplace = close(final(sum(i*x(i) for i in 1:N)), M)\n"),
        0);
}

Test(counts, statistics_and_fits_take_each_run_s_own_model) {
    const double mean = (erlang(1, 2) + erlang(3, 2)) / 2;
    ASSERT_STATUS(RUN_STUDY(lags_with(test_printf(
                      "[sweep]\nN = 1, 3\n[measure]\ny(i) = max(x(i)) for i in 1:N\n[overall]\n"
                      "named = close(mean(y(N)), %.17g)\nbare = close(mean(final(x(N))), %.17g)\n",
                      mean, mean))),
                  0);
    scratch_write("data.csv",
                  test_printf("t,out\n1,%.17g\n2,%.17g\n", erlang(2, 1.5), erlang(2, 3)));
    ASSERT_STATUS(RUN_STUDY(lags_with("[define]\nout = x(N)\n[data]\nstep = data.csv\n[sweep]\n"
                                      "N = 1:3\nk = fit(0.1, 5)\n[measure]\n"
                                      "all = sum(max(x(i)) for i in 1:N)\n")),
                  0);
    const CsvTable results = csv_table_read("out/results.csv");
    cr_expect_float_eq(csv_table_number(&results, 1, "k"), 1.5, 1e-6);
    for (size_t row = 0; row < 3; row++) {
        cr_expect_eq(csv_table_number(&results, row, "fit:rss") < 1e-12, row == 1);
    }
}

Test(counts, stored_runs_are_judged_again) {
    const char *text =
        lags_with("[sweep]\nN = 1, 3\n[measure]\nall = sum(final(x(i)) for i in 1:N)\n");
    ASSERT_STATUS(RUN_STUDY(test_printf("%s[check]\nsmall = all < 2\n", text)), 0);
    scratch_write("study.ini", test_printf("%s[check]\nsmall = all < 1\n", text));
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--out", "out"), 1);
    scratch_write("study.ini", test_printf("%s[check]\nsmall = max(x(N)) < 1\n", text));
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--out", "out"), 2);
}

Test(counts, that_cannot_be_swept_are_refused) {
    const BadInput inputs[] = {
        {lags_with("[sweep]\nN = uniform(1, 5)\n"), "cannot be drawn or searched"},
        {lags_with("[sweep]\nN = 1:1e9\n"), "the limit is 1000 models"},
        {lags_with("[sweep]\nN = 2, 1e9\n"), "in the runs with N = 1000000000"},
        {lags_with("[sweep]\nN = 2, 2.5\n"), "whole number"},
        {lags_with("[sweep]\nN = 1, 4\n[measure]\ny = final(x(2))\n"), "in the runs with N = 1\n"},
        {lags_with(
             "[parameters]\nc(i) = 1 for i in 1:N\n[sweep]\nN = 1, 4\nc(i) = 1, 2 for i in 1:N\n"),
         "the axes cannot change"},
    };
    EXPECT_REFUSED(inputs);
}
