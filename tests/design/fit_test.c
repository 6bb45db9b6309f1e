#include "run/single.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <gsl/gsl_fit.h>
#include <gsl/gsl_randist.h>
#include <math.h>

static const char DECAY[] = "[parameters]\na = 1\nk = 1\nc = 1\n[equations]\nx' = -k*c*x\n"
                            "[initial]\nx = a\n";
enum { ROWS = 30 };

// a*exp(-k*t) at t = 0.1, 0.2, ..., with noise if there is a generator.
static void write_decay(const char *name, double a, double k, const gsl_rng *random) {
    Text text = {0};
    text_add(&text, "t,x\n");
    for (int i = 1; i <= ROWS; i++) {
        const double noise = random ? gsl_ran_gaussian(random, 0.02) : 0;
        text_printf(&text, "%g,%.15g\n", i / 10.0, a * exp(-k * i / 10) + noise);
    }
    scratch_write(name, text.data);
    text_free(&text);
}

static void write_noisy_decay(void) {
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    write_decay("d.csv", 2, 0.7, random);
    gsl_rng_free(random);
}

static CsvTable fitted(const char *model, const char *rest) {
    const Finished finished = RUN_STUDY(test_printf("%s%s", model, rest));
    ASSERT_STATUS(finished, 0);
    cr_expect_str_empty(finished.err, "%s", finished.err);
    return csv_table_read("out/results.csv");
}

static double found(const CsvTable *table, const char *column) {
    return csv_table_number(table, 0, column);
}

static const char *note(const CsvTable *table) {
    return csv_table_text(table, 0, "note");
}

Test(fit, agrees_with_linear_regression_in_the_units_of_its_axes) {
    static const double T[] = {0, 1, 2, 3, 4, 5};
    static const double X[] = {10.3, 11.8, 14.4, 15.7, 18.2, 19.9};
    double x0, v, x0_x0, x0_v, v_v, rss;
    gsl_fit_linear(T, 1, X, 1, 6, &x0, &v, &x0_x0, &x0_v, &v_v, &rss);
    scratch_write("d.csv", "t [ms],x [mm]\n5000,19.9\n0,10.3\n1000,11.8\n1500,\n2000,14.4\n"
                           "3000,15.7\n4000,18.2\n");
    const CsvTable table =
        fitted("[parameters]\nx0 = 0 m\nv = 1 m/s\n[equations]\nx' = v\n[initial]\nx = x0\n",
               "[sweep]\nx0 = fit(-1e4 mm, 1e4 mm)\nv = fit(0 m/s, 1e3 m/s)\n"
               "[data]\nruler = d.csv, sigma(x) = 0.5 [mm]\n[measure]\nspread = deviation(x0)\n");
    cr_expect_float_eq(found(&table, "x0 [mm]"), x0, 1e-6);
    cr_expect_float_eq(found(&table, "v"), v / 1000, 1e-9);
    cr_expect_float_eq(found(&table, "sd:x0 [mm]"), sqrt(x0_x0), 1e-7);
    cr_expect_float_eq(found(&table, "sd:v"), sqrt(v_v) / 1000, 1e-10);
    cr_expect_float_eq(found(&table, "fit:rss"), rss / 0.25, 1e-7);
    EXPECT_CONTAINS(scratch_read("out/report.md"), test_printf("%.3f", x0_v / sqrt(x0_x0 * v_v)));
    cr_expect(scratch_exists("out/fit-ruler.svg"));
}

// Student's t with 28 degrees of freedom puts 67.4 % within one deviation, and 94.5 % within two.
// The allowances are three times the scatter of such shares.
Test(fit, the_truth_lies_within_two_deviations_95_times_in_100) {
    enum { FITS = 400 };
    const char *path = scratch_write(
        "s.ini",
        test_printf("%s[sweep]\na = fit(0, 100)\nk = fit(1e-3, 1e2)\n[data]\nd = d.csv\n", DECAY));
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    double within[2] = {0};
    for (int i = 0; i < FITS; i++) {
        const double truth[] = {gsl_ran_flat(random, 1, 3), gsl_ran_flat(random, 0.3, 2)};
        write_decay("d.csv", truth[0], truth[1], random);
        Diagnostics diag = {0};
        Study *study = study_load(path, NULL, &diag);
        Solver *solver = solver_new(study, NULL, &diag);
        const Row *row = solve_row(design_new(study, test_arena(), &diag), solver, 1, test_arena());
        for (int k = 0; k < 2; k++) {
            const double miss = fabs(row->parameters[k] - truth[k]) / row->measures[k];
            within[0] += (miss < 1) / (2.0 * FITS);
            within[1] += (miss < 2) / (2.0 * FITS);
        }
        solver_free(solver);
        study_free(study);
    }
    gsl_rng_free(random);
    cr_log_info("within one deviation: %g; within two: %g", within[0], within[1]);
    cr_expect_float_eq(within[0], 0.674, 0.06);
    cr_expect_float_eq(within[1], 0.945, 0.03);
}

Test(fit, solves_each_experiment_at_its_own_parameters_within_wide_bounds) {
    write_decay("slow.csv", 2, 0.3, NULL);
    write_decay("fast.csv", 5, 1.2, NULL);
    const CsvTable table = fitted(DECAY, "[sweep]\nk = fit(1e-9, 1e6)\n[data]\n"
                                         "slow = slow.csv, a = 2, c = 100\n"
                                         "fast = fast.csv, a = 5, c = 400\n"
                                         "[measure]\nlast = final(x)\n");
    cr_expect_float_eq(found(&table, "k"), 0.003, 1e-9);
    cr_expect_float_eq(found(&table, "last"), 2 * exp(-0.9), 1e-6);
}

Test(fit, finds_a_frequency_among_many_valleys) {
    Text text = {0};
    text_add(&text, "t,x\n");
    for (int i = 0; i < 80; i++) {
        const double t = i * i / 640.0;
        text_printf(&text, "%.15g,%.15g\n", t, exp(-0.13 * t) * cos(7.3 * t));
    }
    scratch_write("d.csv", text.data);
    text_free(&text);
    const CsvTable table =
        fitted("[parameters]\nw = 1\nd = 0\n[equations]\nx'' = -2*d*x' - (w^2 + d^2)*x\n"
               "[initial]\nx = 1\nx' = -d\n",
               "[sweep]\nw = fit(0, 100)\nd = fit(0, 100)\n[data]\nd = d.csv\n");
    cr_expect_float_eq(found(&table, "w"), 7.3, 1e-6);
    cr_expect_float_eq(found(&table, "d"), 0.13, 1e-6);
}

Test(fit, a_parameter_on_a_bound_counts_as_fixed_there) {
    write_noisy_decay();
    const CsvTable fixed = fitted(DECAY, "[sweep]\na = 1.98\nk = fit(0, 9)\n[data]\nd = d.csv\n");
    const CsvTable bounded =
        fitted(DECAY, "[sweep]\na = fit(0, 1.98)\nk = fit(0, 9)\n[data]\nd = d.csv\n");
    cr_expect_eq(found(&bounded, "a"), 1.98);
    cr_expect(isnan(found(&bounded, "sd:a")));
    cr_expect_float_eq(found(&bounded, "sd:k"), found(&fixed, "sd:k"), 1e-7);
    EXPECT_CONTAINS(note(&bounded), "a is on a bound");
}

Test(fit, names_the_parameters_that_the_data_cannot_tell_apart) {
    write_noisy_decay();
    const CsvTable plain =
        fitted(DECAY, "[sweep]\na = fit(0, 9)\nk = fit(0, 9)\n[data]\nd = d.csv\n");
    const CsvTable table = fitted(
        DECAY, "[sweep]\na = fit(0, 9)\nk = fit(0.1, 9)\nc = fit(0.1, 9)\n[data]\nd = d.csv\n");
    cr_expect_float_eq(found(&table, "k") * found(&table, "c"), found(&plain, "k"), 1e-6);
    cr_expect(isnan(found(&table, "sd:k")) && isnan(found(&table, "sd:c")));
    cr_expect_float_eq(found(&table, "sd:a"), found(&plain, "sd:a"), 1e-6);
    EXPECT_CONTAINS(note(&table), "cannot determine k, c");
}

Test(fit, says_when_the_model_misses_the_shape_of_the_data) {
    write_noisy_decay();
    const CsvTable table = fitted(DECAY, "[sweep]\nk = fit(0, 9)\n[data]\nd = d.csv\n");
    EXPECT_CONTAINS(note(&table), "not noise");
}

Test(fit, one_that_no_run_can_finish_is_an_error) {
    write_noisy_decay();
    ASSERT_STATUS(RUN_STUDY(test_printf("%s[events]\nearly = when t > 1 then stop\n"
                                        "[sweep]\nk = fit(0, 9)\n[data]\nd = d.csv\n",
                                        DECAY)),
                  1);
    const CsvTable table = csv_table_read("out/results.csv");
    cr_expect(isnan(found(&table, "k")));
    EXPECT_CONTAINS(note(&table), "'x' has no value at t = 1");
}

Test(fit, gives_the_same_bytes_on_any_threads_and_in_shards) {
    write_noisy_decay();
    scratch_write("s.ini", test_printf("%s[sweep]\nc = 1, 2\na = fit(0, 9)\nk = fit(0, 9)\n"
                                       "[data]\nd = d.csv\n",
                                       DECAY));
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "one", "-j", "1"), 0);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "four", "-j", "4"), 0);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "shards", "--shard", "1/2"), 0);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "shards", "--shard", "2/2"), 0);
    ASSERT_STATUS(RUN_SWEEP("merge", "shards", "--out", "shards"), 0);
    cr_expect_str_eq(scratch_read("one/results.csv"), scratch_read("four/results.csv"));
    cr_expect_str_eq(scratch_read("one/results.csv"), scratch_read("shards/results.csv"));
    const CsvTable table = csv_table_read("one/results.csv");
    cr_expect_float_eq(csv_table_number(&table, 1, "k"), found(&table, "k") / 2, 1e-7);
}

Test(fit, is_judged_again_until_any_of_its_data_change) {
    write_noisy_decay();
    write_decay("e.csv", 2, 0.7, NULL);
    const char *study = test_printf(
        "%s[sweep]\na = fit(0, 9)\nk = fit(0, 9)\n[data]\nd = d.csv\ne = e.csv\n", DECAY);
    ASSERT_STATUS(RUN_STUDY(study), 0);
    scratch_write("study.ini", test_printf("%s[check]\nsharp = deviation(k) < 1e-6\n", study));
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--out", "out"), 1);
    write_decay("e.csv", 2, 0.8, NULL);
    ASSERT_STATUS(RUN_SWEEP("report", "study.ini", "--out", "out"), 2);
}

Test(fit, refuses_what_it_cannot_make_sense_of) {
    static const char *const CASES[][3] = {
        {"t,x\n1,1\n", "", "nothing to fit to"},
        {"t,xx\n1,1\n", "d = d.csv", "did you mean 'x'"},
        {"t,x [s]\n1,1\n", "d = d.csv", "does not convert"},
        {"x,t\n1,1\n", "d = d.csv", "must be time"},
        {"Index,t,x\n0,1,1\n", "d = d.csv", "must be time, not 'Index'"},
        {"time_ms,x\n1,1\n", "d = d.csv", "time_ms"},
        {"t,x\n-1,1\n1,1\n", "d = d.csv", "before the run's start"},
        {"t,x,x'\n1,1,1\n", "d = d.csv, sigma(x) = 1 [m]", "sigma(x')"},
        {"t,x\n1,1\n", "d = d.csv, sigma(y) = 1", "no column 'y'"},
        {"t,x\n1,1\n", "d = d.csv, sigma(x) = 0", "above 0"},
        {"t,x\n1,1\n", "d = d.csv, g = 1 [m/s^2]", "is an axis"},
        {"t,x\n1,1\n", "d = d.csv\ne = d.csv, h = -1 [m]", "h > 0"},
        {"t,x\n1,1\n", "d = d.csv\ne = gone.csv", "gone.csv"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        scratch_write("d.csv", CASES[i][0]);
        const Finished finished = RUN_STUDY(test_printf(
            "[study]\nstop = 1 s\n[parameters]\ng = 1 m/s^2\nh = 1 m\n[valid]\nhigh = h > 0\n"
            "[equations]\nx'' = -g\n[initial]\nx = h\n[sweep]\ng = fit(0, 9)\n[data]\n%s\n",
            CASES[i][1]));
        cr_expect_eq(finished.status, 2, "%s", CASES[i][2]);
        EXPECT_CONTAINS(finished.err, CASES[i][2]);
    }
}

// x' = u under u = -k x is (1 - k T)^n at tick n. Three ticks of 0.3 s end before 0.9 s by
// rounding.
Test(fit, a_row_on_a_tick_has_the_value_after_it) {
    static const double PERIODS[] = {0.1, 0.3, 0.007};
    for (size_t p = 0; p < sizeof PERIODS / sizeof *PERIODS; p++) {
        const char *log = "t,u\n";
        for (int n = 0; n <= 12; n++)
            log = test_printf("%s%g,%.15g\n", log, n * PERIODS[p],
                              -1.2 * pow(1 - 1.2 * PERIODS[p], n));
        scratch_write("d.csv", log);
        const CsvTable table = fitted(
            test_printf("[parameters]\nk = 1\nT = %g\n", PERIODS[p]),
            "[equations]\nx' = u\n[initial]\nx = 1\nu = 0\n[events]\ntick = every T then u = -k*x\n"
            "[sweep]\nk = fit(0.1, 3)\n[data]\nd = d.csv\n");
        cr_expect_float_eq(found(&table, "k"), 1.2, 1e-9);
        cr_expect_lt(found(&table, "fit:rss"), 1e-18);
    }
}

// The log starts and ends on an edge, and has one at every other row.
Test(fit, a_row_on_a_jump_has_the_value_after_it) {
    static const char *const WAVES[] = {"mod(t, 0.2) < 0.1", "sin(10*pi*t) > 0"};
    const char *log = "t,y\n";
    double x = 0;
    for (int n = 0; n <= 28; n++) {
        const int u = n % 4 < 2;
        log = test_printf("%s%g,%.15g\n", log, n * 0.05, x + u);
        x += 2 * u * 0.05;
    }
    scratch_write("d.csv", log);
    for (size_t i = 0; i < sizeof WAVES / sizeof *WAVES; i++) {
        const CsvTable table =
            fitted(test_printf("[define]\nu = if(%s, 1, 0)\ny = x + u\n", WAVES[i]),
                   "[parameters]\nk = 1\n[equations]\nx' = k*u\n[sweep]\nk = fit(0, 9)\n[data]\nd "
                   "= d.csv\n");
        cr_expect_lt(found(&table, "fit:rss"), 1e-18, "%s", WAVES[i]);
    }
}

Test(fit, warns_when_only_some_columns_have_a_sigma) {
    write_noisy_decay();
    const Finished finished = RUN_STUDY(test_printf(
        "%s[sweep]\nk = fit(0, 9)\n[data]\nd = d.csv, sigma(x) = 0.02\ne = d.csv\n", DECAY));
    EXPECT_CONTAINS(finished.err, "'x' has no sigma here");
}
