#include "expr/evaluate.h"
#include "support/loading.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

enum { DRAWS = 40000 };

static void draw(const char *settings, const char *call, double first, double *values) {
    const Study *study = load_clean(test_printf("[study]\n%s\n[define]\nw = %s\n", settings, call));
    Arena arena = {0};
    Evaluator *evaluator =
        evaluator_new(study->model->graph, &arena, &study->model->definitions[0].value, 1);
    for (int k = 0; k < DRAWS; k++) {
        evaluator_run(evaluator, &(Leaves){.time = first + k * 0.001}, &values[k]);
    }
    arena_free(&arena);
}

Test(noise, is_normal_and_independent_of_its_past_other_streams_and_other_seeds) {
    static double values[DRAWS], other[DRAWS];
    const double limit = 4 / sqrt(DRAWS);
    draw("", "noise(0.001)", 0.0005, values);
    cr_expect_lt(fabs(gsl_stats_lag1_autocorrelation(values, 1, DRAWS)), limit);
    draw("", "noise(0.001, 1)", 0.0005, other);
    cr_expect_lt(fabs(gsl_stats_correlation(values, 1, other, 1, DRAWS)), limit);
    draw("seed = 1", "noise(0.001)", 0.0005, values);
    cr_expect_lt(fabs(gsl_stats_correlation(values, 1, other, 1, DRAWS)), limit);
    // Kolmogorov's test, at the level 0.001.
    gsl_sort(values, 1, DRAWS);
    double distance = 0;
    for (int k = 0; k < DRAWS; k++) {
        distance = fmax(distance, fabs(gsl_cdf_ugaussian_P(values[k]) - (k + 0.5) / DRAWS));
    }
    cr_expect_lt(distance, 1.95 / sqrt(DRAWS));
}

Test(noise, a_value_begins_with_its_interval_wherever_the_run_starts) {
    static double within[DRAWS], at_start[DRAWS];
    draw("", "noise(0.001)", 0.0005, within);
    for (int start = 0; start < 2000; start += 700) {
        draw(test_printf("start = %d", start), "noise(1 [ms], stream = 0)", start, at_start);
        cr_expect_arr_eq(within, at_start, sizeof within);
    }
}

Test(noise, integrates_to_the_sum_of_its_values_compiled_or_not) {
    const char *text =
        "[study]\nstop = 1\n[parameters]\ns = 0\n[equations]\nx' = noise(0.02, s)\n"
        "[sweep]\ns = -1:9\n[measure]\nwalk = final(x)\n[check]\nsummed = close(walk, "
        "sum(0.02*at(noise(0.02, s), 0.02*(k - 0.5)) for k in 1:50), atol = 1e-12, "
        "rtol = 0)\n";
    setenv("SWEEP_KERNEL", "interpret", 1);
    ASSERT_STATUS(RUN_STUDY(text), 0);
    const char *interpreted = scratch_read("out/results.csv");
    const CsvTable results = csv_table_read("out/results.csv");
    cr_expect_neq(csv_table_number(&results, 0, "walk"), csv_table_number(&results, 1, "walk"));
    setenv("SWEEP_KERNEL", "compile", 1);
    ASSERT_STATUS(RUN_STUDY(text), 0);
    cr_expect_str_eq(scratch_read("out/results.csv"), interpreted);
}

Test(noise, bad_arguments_are_refused) {
    const BadInput inputs[] = {
        {"[equations]\nx' = noise(0)\n", "the interval of noise is above zero"},
        {"[equations]\nx' = noise(x)\n", "a formula of parameters"},
        {"[equations]\nx' = noise(1, 0.5)\n", "whole number"},
        {"[equations]\nx' = noise()\n", "noise(dt) or noise(dt, stream)"},
        {"[equations]\nx' = 1\n[initial]\nx = noise(1)\n", "changes with time"},
    };
    EXPECT_REFUSED(inputs);
    const Finished swept = RUN_STUDY("[study]\nstop = 1\n[parameters]\ns = 0\n[equations]\n"
                                     "x' = noise(0.1, s)\n[sweep]\ns = 1, 1.5\n");
    ASSERT_STATUS(swept, 2);
}

Test(round, takes_halves_away_from_zero) {
    const double values[] = {0.5, -0.5, 1.5, 2.5, -2.5, 0.49999999999999994, -0.2, 0x1p52 + 1};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        const Study *study = load_clean(test_printf("[parameters]\nr = round(%.17g)\n", values[i]));
        cr_expect_eq(value_named(study, "r", NULL), round(values[i]));
    }
    ASSERT_STATUS(RUN_STUDY("[study]\nstop = 4\n[equations]\nx' = round(t - 1.2)\n"
                            "[check]\nsteps = close(final(x), -0.7 + 1 + 2 + 0.9, rtol = 1e-12)\n"),
                  0);
}

Test(round, and_other_new_functions_give_way_to_a_file_s_own) {
    const Study *study =
        load_clean("[define]\nround(x) = 2*x\nnoise(x) = 3*x\nnorm(a, b) = a + b\nvec(x) = x\n"
                   "all = round(1) + noise(1) + norm(1, 2) + vec(4)\n");
    cr_expect_eq(value_named(study, "all", NULL), 12);
}
