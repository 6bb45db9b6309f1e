#include "run/single.h"
#include "support/sample_study.h"

#include <criterion/criterion.h>
#include <math.h>

static double found(const CsvTable *table, const char *column) {
    return csv_table_number(table, 0, column);
}

static const char *note(const CsvTable *table) {
    return csv_table_text(table, 0, "note");
}

Test(search, finds_a_boundary_for_each_point_on_the_side_where_it_holds) {
    const CsvTable table = run_decay_study("rtol = 1e-11\n[sweep]\na = linspace(0.1, 0.9, 40)\n"
                                           "k = boundary(0, 3, last < a)\n[measure]\n"
                                           "last = final(x)\n[check]\nholds = last < a\n",
                                           0);
    cr_assert_eq(table.row_count, 40);
    for (size_t i = 0; i < 40; i++) {
        const double exact = -log(csv_table_number(&table, i, "a"));
        cr_expect_float_eq(csv_table_number(&table, i, "k"), exact, 3e-6);
    }
}

static SearchResult search_of(const char *rest) {
    Diagnostics diag = {0};
    write_decay_study(rest);
    Study *study = study_load(scratch_path("s.ini"), NULL, &diag);
    Solver *solver = solver_new(study, NULL, &diag);
    const Row *row = solve_row(design_new(study, test_arena(), &diag), solver, 1, test_arena());
    solver_free(solver);
    study_free(study);
    diag_free(&diag);
    return *row->searches;
}

Test(search, brackets_to_a_millionth_in_under_a_hundred_runs) {
    const SearchResult result = search_of("[sweep]\nk = boundary(0, 2, final(x) < 0.5)\n");
    cr_expect(result.low < log(2) && log(2) < result.high);
    cr_expect_leq(result.high - result.low, 2e-6);
    cr_expect_lt(result.runs, 100);
}

Test(search, a_boundary_far_below_its_range_keeps_four_digits) {
    CsvTable table = run_decay_study("[sweep]\na = boundary(0, 1000, a > 3e-5)\n", 0);
    cr_expect_float_eq(found(&table, "a"), 3e-5, 3e-9);
    table = run_decay_study("[sweep]\na = boundary(1, -2, a > 0)\n", 0);
    cr_expect_float_eq(found(&table, "a"), 0, 1e-12);
}

Test(search, takes_the_change_nearest_the_start_and_counts_them) {
    const double pi = acos(-1);
    CsvTable table = run_decay_study("[sweep]\na = boundary(1, 10, sin(a) > 0)\n", 0);
    cr_expect_float_eq(found(&table, "a"), pi, 1e-5);
    EXPECT_CONTAINS(note(&table), "3 changes");
    table = run_decay_study("[sweep]\na = boundary(10, 1, sin(a) > 0)\n", 0);
    cr_expect_float_eq(found(&table, "a"), 3 * pi, 1e-5);
}

Test(search, a_range_without_a_change_gives_no_number) {
    const CsvTable table = run_decay_study(
        "[sweep]\nb = 0.01, 0.5\nk = boundary(0, 1, final(x) < b)\n[measure]\nlast = final(x)\n",
        1);
    cr_expect(isnan(found(&table, "k")) && isnan(found(&table, "last")));
    EXPECT_CONTAINS(note(&table), "no change from 0 to 1");
    cr_expect_str_eq(csv_table_text(&table, 1, "status"), "pass");
}

Test(search, runs_that_fail_are_no_side_of_a_boundary) {
    CsvTable table = run_decay_study("[sweep]\na = boundary(-1, 1, sqrt(a) > 0.5)\n", 0);
    cr_expect_float_eq(found(&table, "a"), 0.25, 2e-6);
    EXPECT_CONTAINS(note(&table), "32 of the trials");
    table = run_decay_study("[sweep]\na = boundary(-1, 1, a*sqrt(a^2 - 0.01) > 0)\n", 1);
    cr_expect(isnan(found(&table, "a")));
}

Test(search, finds_the_best_of_several_peaks) {
    const CsvTable table =
        run_decay_study("[sweep]\na = maximize(0, 12, max(1 - (a - 2)^2, 2 - (a - 8.1)^2))\n", 0);
    cr_expect_float_eq(found(&table, "a"), 8.1, 12e-6);
    EXPECT_CONTAINS(note(&table), "2 local optima");
}

Test(search, refines_a_sharp_peak_that_the_scan_sees_as_the_lower) {
    static const char *const PEAKS[] = {"1.05 - 30*(a - 7.1)^2", "1.05e-4/hypot(a - 7.1, 1e-4)"};
    for (int i = 0; i < 2; i++) {
        const CsvTable table = run_decay_study(
            test_printf("[sweep]\na = maximize(0, 10, max(1 - (a - 2)^2, %s))\n", PEAKS[i]), 0);
        cr_expect_float_eq(found(&table, "a"), 7.1, 1e-5, "%s", PEAKS[i]);
    }
}

// The allowed point (0.832, 0.692, 0.476) has f = 0.125. A valley near a = -1 has 4.8.
Test(search, follows_a_thin_band_from_every_start) {
    const CsvTable table = run_decay_study(
        "[measure]\nf = (1 - a)^2 + 100*(b - a^2)^2 + 100*(c - b^2)^2 + (1 - b)^2\n[sweep]\n"
        "a = minimize(-5, 5, f) where abs(a + b + c - 2) < 1e-4\nb = minimize(-5, 5, f)\n"
        "c = minimize(-5, 5, f)\n",
        0);
    cr_expect_lt(found(&table, "f"), 0.125);
    EXPECT_CONTAINS(note(&table), "2 local optima");
}

Test(search, says_when_the_best_is_at_an_end_or_nowhere) {
    CsvTable table = run_decay_study("[sweep]\nk = minimize(0.1, 0.7, final(x))\n", 0);
    cr_expect_eq(found(&table, "k"), 0.7);
    EXPECT_CONTAINS(note(&table), "at an end");
    table = run_decay_study("[sweep]\na = minimize(0, 1, final(x))\n", 1);
    EXPECT_CONTAINS(note(&table), "same value");
}

Test(search, follows_rosenbrocks_valley) {
    const CsvTable table = run_decay_study(
        "[measure]\nf = (1 - a)^2 + 100*(b - a^2)^2 + (1 - b)^2 + 100*(c - b^2)^2\n[sweep]\n"
        "a = minimize(-2, 3, f)\nb = minimize(-2, 3, f)\nc = minimize(-2, 3, f)\n",
        0);
    cr_expect_float_eq(found(&table, "a"), 1, 1e-6);
    cr_expect_float_eq(found(&table, "b"), 1, 1e-6);
    cr_expect_float_eq(found(&table, "c"), 1, 1e-6);
}

Test(search, two_axes_take_under_three_thousand_runs) {
    const SearchResult result =
        search_of("[measure]\nf = (1 - a)^2 + 10*(b - a^2)^2\n"
                  "[sweep]\na = minimize(-2, 3, f)\nb = minimize(-2, 3, f)\n");
    cr_expect_lt(result.objective, 1e-12);
    cr_expect_lt(result.runs, 3000);
}

Test(search, an_optimum_may_lie_on_a_face_of_the_ranges) {
    const CsvTable table = run_decay_study("[sweep]\na = minimize(0, 1, (a - 2)^2 + (b - a/2)^2)\n"
                                           "b = minimize(0, 1, (a - 2)^2 + (b - a/2)^2)\n",
                                           0);
    cr_expect_float_eq(found(&table, "a"), 1, 1e-7);
    cr_expect_float_eq(found(&table, "b"), 0.5, 1e-6);
    EXPECT_CONTAINS(note(&table), "best a is at an end");
}

// The misfit has a valley at every frequency that is in step for a while.
Test(search, fits_frequency_and_damping_to_a_motion) {
    scratch_write("fit.ini", "[study]\nstop = 10\naudit = 0\n[parameters]\nw = 1\nd = 0\n"
                             "[equations]\nx'' = -2*d*x' - (w^2 + d^2)*x\n[initial]\nx = 1\n"
                             "x' = -d\n[measure]\nmisfit = rms(x - exp(-0.13*t)*cos(7.3*t))\n"
                             "[sweep]\nw = minimize(1, 15, misfit)\nd = minimize(0, 2, misfit)\n");
    ASSERT_STATUS(RUN_SWEEP("fit.ini", "--out", "out"), 0);
    const CsvTable table = csv_table_read("out/results.csv");
    cr_expect_float_eq(found(&table, "w"), 7.3, 1e-6);
    cr_expect_float_eq(found(&table, "d"), 0.13, 1e-6);
}

Test(search, says_when_a_fit_determines_only_a_ratio) {
    const CsvTable table = run_decay_study(
        "[measure]\nf = (a/b - 2)^2\n[sweep]\na = minimize(1, 9, f)\nb = minimize(1, 4, f)\n", 0);
    cr_expect_float_eq(found(&table, "a") / found(&table, "b"), 2, 1e-6);
    EXPECT_CONTAINS(note(&table), "equally good");
}

Test(search, a_boundary_inside_an_optimum) {
    const CsvTable table = run_decay_study(
        "[sweep]\na = maximize(0, 3, b)\nb = boundary(0, 2, b < 1.5 - abs(a - 1.2)/2)\n", 0);
    cr_expect_float_eq(found(&table, "a"), 1.2, 1e-5);
    cr_expect_float_eq(found(&table, "b"), 1.5, 1e-5);
}

Test(search, finds_an_optimum_that_is_tiny_beside_its_range) {
    static const char *const RANGES[] = {"1e-6, 1e6", "1e6, 0", "-1e5, 1e6"};
    for (int i = 0; i < 3; i++) {
        const CsvTable table = run_decay_study(
            test_printf("[sweep]\na = maximize(%s, exp(-(a/0.003 - 1)^2))\n", RANGES[i]), 0);
        cr_expect_float_eq(found(&table, "a"), 0.003, 3e-8, "%s", RANGES[i]);
        cr_expect_str_empty(note(&table));
    }
}

Test(search, finds_several_values_that_are_tiny_beside_their_ranges) {
    const CsvTable table = run_decay_study(
        "[measure]\nf = (b*exp(-100*a) - 2*exp(-0.3))^2 + (b*exp(-500*a) - 2*exp(-1.5))^2\n"
        "[sweep]\na = minimize(1e-6, 1e6, f)\nb = minimize(0, 1e6, f)\n",
        0);
    cr_expect_float_eq(found(&table, "a"), 0.003, 1e-8);
    cr_expect_float_eq(found(&table, "b"), 2, 1e-5);
}

Test(search, an_optimum_on_a_limit_keeps_to_it) {
    const CsvTable table = run_decay_study("[measure]\nlast = final(x)\n[sweep]\n"
                                           "k = minimize(0, 1000, k) where last <= 0.5\n"
                                           "[check]\nholds = last <= 0.5\n",
                                           0);
    cr_expect_float_eq(found(&table, "k"), log(2), 1e-7);
}

// By Lagrange's multipliers, the plane touches the sphere along its own normal.
Test(search, follows_a_curved_limit_with_the_same_bytes_on_any_threads) {
    write_decay_study("[measure]\nf = a + 2*b - 2*c\n[sweep]\n"
                      "a = maximize(-2, 2, f) where a^2 + b^2 + c^2 <= 1\n"
                      "b = maximize(-2, 2, f)\nc = maximize(-2, 2, f)\n"
                      "[check]\nholds = a^2 + b^2 + c^2 <= 1\n");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "one", "-j", "1"), 0);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "two", "-j", "2"), 0);
    cr_expect_str_eq(scratch_read("one/results.csv"), scratch_read("two/results.csv"));
    const CsvTable table = csv_table_read("one/results.csv");
    cr_expect_float_eq(found(&table, "a"), 1 / 3.0, 1e-6);
    cr_expect_float_eq(found(&table, "c"), -2 / 3.0, 1e-6);
    cr_expect_str_empty(note(&table));
    EXPECT_CONTAINS(scratch_read("one/report.md"), "Runs it took");
}

Test(search, finds_an_allowed_region_that_the_scan_misses) {
    const CsvTable table =
        run_decay_study("[sweep]\na = minimize(1, 9, a) where hypot(a - 3, b - 4) < 1e-3\n"
                        "b = minimize(1, 9, a)\n",
                        0);
    cr_expect_float_eq(found(&table, "a"), 2.999, 1e-7);
}

Test(search, a_where_that_never_holds_gives_no_number) {
    const CsvTable table = run_decay_study("[sweep]\na = minimize(0, 1, a) where a > 2\n", 1);
    cr_expect(isnan(found(&table, "a")));
    EXPECT_CONTAINS(note(&table), "'where' holds");
}
