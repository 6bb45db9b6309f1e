#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define OSCILLATOR "[parameters]\nw = 1\n[equations]\nx'' = -w^2*x\n[initial]\nx = 1\n"
#define LORENZ                                                                                     \
    "[equations]\nx' = 10*(y - x)\ny' = x*(28 - z) - y\nz' = x*y - 8/3*z\n[initial]\nx = 1\n"      \
    "[measure]\nx_end = final(x)\n"

static void expect_no_warning(Finished finished) {
    ASSERT_STATUS(finished, 0);
    cr_expect_null(strstr(finished.err, "warning"), "%s", finished.err);
}

Test(audit, its_difference_is_the_true_error) {
    expect_no_warning(
        RUN_STUDY("[study]\nstop = 10\nrtol = 1e-5\natol = 1e-7\naudit = 9\n" OSCILLATOR
                  "[sweep]\nw = linspace(1, 3, 9)\n[measure]\nlast = final(x)\n"));
    const CsvTable table = csv_table_read("out/results.csv");
    double worst = 0;
    for (size_t r = 0; r < table.row_count; r++) {
        const double exact = cos(10 * csv_table_number(&table, r, "w"));
        worst = fmax(worst, fabs(csv_table_number(&table, r, "last") - exact));
    }
    cr_expect_gt(worst, 1e-8);
    cr_expect_float_eq(SUMMARY_NUMBER("audit", "last", "difference"), worst, 0.02 * worst);
    cr_expect_eq(SUMMARY_NUMBER("audit", "last", "compared"), 9);
    EXPECT_CONTAINS(SUMMARY_TEXT("audit", "method"), "gsl:rk8pd");
}

// The step is beyond the limit of stability, so x grows by 1.375 in each, where it should fade.
Test(audit, a_wild_solution_is_no_measure_of_its_own_error) {
    const Finished finished =
        RUN_STUDY("[study]\nstop = 30\nmethod = rk4\nstep = 0.3\n[equations]\nx' = -10*(x - 1)\n"
                  "[measure]\nearly = at(x, 15)\n");
    EXPECT_CONTAINS(finished.err, "not even two digits of 'early' agree");
}

static double audited_of(int runs) {
    expect_no_warning(RUN_STUDY(test_printf("[study]\nstop = 300\nmethod = vern9\n" OSCILLATOR
                                            "[sweep]\nw = linspace(1, 1.001, %d)\n"
                                            "[measure]\nreach = final(x^2 + (x'/w)^2)\n",
                                            runs)));
    return SUMMARY_NUMBER("audit", "reach", "compared");
}

Test(audit, it_grows_with_the_study) {
    cr_expect_eq(audited_of(100), 4);
    const double many = audited_of(30000);
    cr_expect(many > 8 && many < 100, "%g runs", many);
}

Test(audit, a_stiff_run_gets_a_stiff_method) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 10\nrtol = 1e-5\n[equations]\n"
                                "x' = -1e7*(x - cos(t)) - sin(t)\ny' = x\n[initial]\nx = 1\n"
                                "[measure]\nlast = final(y)\n"));
    const CsvTable table = csv_table_read("out/results.csv");
    const double error = fabs(csv_table_number(&table, 0, "last") - sin(10));
    cr_expect_float_eq(SUMMARY_NUMBER("audit", "last", "difference"), error, 2e-8);
    EXPECT_CONTAINS(SUMMARY_TEXT("audit", "method"), "gsl:msbdf");
}

// GSL's dense matrices would take minutes.
Test(audit, a_large_stiff_run_gets_a_sparse_method) {
    const char *study = "[study]\nstop = 3\nrtol = 1e-5\n[measure]\nlast = final(y)\n"
                        "[equations]\nx0' = -1e7*(x0 - sin(t)) + cos(t)\ny' = x200\n";
    for (int i = 1; i <= 200; i++) {
        study = test_printf("%sx%d' = -1e7*(x%d - x%d) + cos(t)\n", study, i, i, i - 1);
    }
    expect_no_warning(RUN_STUDY(study));
    const CsvTable table = csv_table_read("out/results.csv");
    const double error = fabs(csv_table_number(&table, 0, "last") - (1 - cos(3)));
    cr_expect_float_eq(SUMMARY_NUMBER("audit", "last", "difference"), error, 0.05 * error);
    EXPECT_CONTAINS(SUMMARY_TEXT("audit", "method"), "rodas5p");
}

Test(audit, algebraic_equations_are_audited_too) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 1\n[equations]\nx' = -y\n0 = y - 2*x\n"
                                "[initial]\nx = 1\n[measure]\nlast = final(x)\n"));
    cr_expect_lt(SUMMARY_NUMBER("audit", "last", "difference"), 1e-8);
}

Test(audit, it_flags_chaos_and_leaves_the_results_alone) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 5\n" LORENZ));
    const Finished finished = RUN_STUDY("[study]\nstop = 80\n" LORENZ);
    ASSERT_STATUS(finished, 0);
    EXPECT_CONTAINS(finished.err, "audit: not even two digits of 'x_end' agree");
    const char *audited = scratch_read("out/results.csv");
    expect_no_warning(RUN_STUDY("[study]\nstop = 80\naudit = 0\n" LORENZ));
    cr_expect_str_eq(scratch_read("out/results.csv"), audited);
    EXPECT_CONTAINS(SUMMARY_TEXT("audit", "message"), "not audited");
}

static void expect_advice(const char *study, const char *advice) {
    EXPECT_CONTAINS(RUN_STUDY(study).err, advice);
}

Test(audit, its_advice_follows_from_what_differed_first) {
    expect_advice("[study]\nstop = 80\n" LORENZ, "grows exponentially");
    expect_advice("[study]\nstop = 200\nmethod = rk4\nstep = 0.5\n" OSCILLATOR
                  "[measure]\nlast = final(x)\n",
                  "the error adds up");
    // The coarse steps lose a little of the swing, which then falls short of the threshold.
    expect_advice("[study]\nstop = 4\nmethod = rk4\nstep = 0.2\n" OSCILLATOR
                  "[events]\nhit = when x < -0.999999\n[measure]\nhits = count(hit)\n",
                  "the first difference is event 'hit' at t = 3.14");
    // By then the motions have drifted a little apart.
    expect_advice("[study]\nstop = 10\nmethod = rk4\nstep = 0.4\n" OSCILLATOR
                  "[events]\nhit = when x < -0.9996\n[measure]\nhits = count(hit)\n",
                  "the first difference is event 'hit'");
    expect_advice("[study]\nstop = 20\nmethod = rk4\nstep = 0.2\n" OSCILLATOR
                  "[measure]\nwhen_highest = argmax(x + 1e-7*t)\n",
                  "the extreme is reached at more than one time");
    expect_advice("[study]\nstop = 2\n[energy]\ncoordinates = a, b\nkinetic = (a'^2 + b'^2)/2\n"
                  "[forces]\na = 2.9 - friction(a', 1)\nb = -friction(b', 1)\n"
                  "[constraints]\ngear = b == 2*a\n[equations]\nx' = 1e-12*sin(40*t)\n"
                  "[measure]\nheld = final(a)\nfaint = final(x)\n",
                  "if it should be zero, this is only rounding");
}

Test(audit, a_costly_model_is_audited_frugally) {
    const char *road = "0";
    for (int i = 1; i <= 100; i++)
        road = test_printf("%s + sin(%d*t)", road, i);
    expect_no_warning(RUN_STUDY(test_printf("[study]\nstop = 40\nmethod = rk4\nstep = 0.01\n"
                                            "[equations]\nx' = %s\n[measure]\nlast = final(x)\n",
                                            road)));
    EXPECT_CONTAINS(SUMMARY_TEXT("audit", "message"), "vern9 at 0.01 times");
}

Test(audit, a_method_is_never_compared_with_itself_at_the_same_tolerance) {
    Finished finished = RUN_STUDY("[study]\nstop = 150\nrtol = 1e-14\natol = 1e-16\n" LORENZ);
    EXPECT_CONTAINS(finished.err, "audit: not even two digits of 'x_end' agree");
    finished = RUN_STUDY("[study]\nstop = 1\nrtol = 1e-14\n[equations]\nx' = -y\n0 = y - 2*x\n"
                         "[initial]\nx = 1\n[measure]\nlast = final(x)\n");
    EXPECT_CONTAINS(finished.err, "no other method");
}

Test(audit, measures_that_are_zero_raise_no_alarm) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 20*pi/w\n" OSCILLATOR "[sweep]\nw = 0.01, 1, 300\n"
                                "[define]\nE = 1e6*(x'^2 + w^2*x^2)\n[measure]\n"
                                "speed = final(x')\nmiddle = mean(x)\n"
                                "drift = max(abs(E - initial(E)))/initial(E)\n"
                                "off = period(x)*w/(2*pi) - 1\n"
                                "fit = sqrt(integral((x - cos(w*t))^2))\n"));
}

Test(audit, a_body_that_lies_on_its_floor_raises_no_alarm) {
    const Finished finished = RUN_STUDY("[study]\nstop = 10\n[equations]\nx'' = -9.81\n[events]\n"
                                        "b = when x < 0 then x' = -x'/2\n[measure]\nm = min(x)\n");
    cr_expect_eq(finished.status, 0);
    cr_expect_str_empty(finished.err);
}

Test(audit, measures_that_a_search_drives_to_zero_raise_no_alarm) {
    expect_no_warning(RUN_STUDY("[study]\nstop = T\nrtol = 1e-6\n" OSCILLATOR
                                "[parameters]\nT = 1\n"
                                "[sweep]\nT = linspace(3, 4, 9)\nw = boundary(0.1, 1, last > 0)\n"
                                "[measure]\nlast = final(x)\n[check]\nholds = last > 0\n"));
    expect_no_warning(RUN_STUDY("[study]\nstop = 10\nrtol = 1e-6\n" OSCILLATOR
                                "[sweep]\nw = minimize(1, 3, misfit)\n"
                                "[measure]\nmisfit = rms(x - cos(2*t))\n"));
}

Test(audit, a_small_value_lost_under_atol_is_flagged) {
    const Finished finished = RUN_STUDY("[study]\nstop = 30\nmethod = tsit5\natol = "
                                        "1e-10\n[equations]\nx'' = -x\n[initial]\nx = 1e-11\n"
                                        "[measure]\nlast = final(x)\n");
    EXPECT_CONTAINS(finished.err, "audit: not even two digits of 'last'");
}

Test(audit, it_finds_the_one_run_whose_outcome_is_wrong) {
    // With these steps RK4 loses 1 % of the swing, and misses a wall that the true motion touches.
    const Finished finished =
        RUN_STUDY("[study]\nstop = 4\nmethod = rk4\nstep = 0.8\naudit = 4\n" OSCILLATOR
                  "[parameters]\nwall = 1\n[events]\nhit = when x < -wall then stop\n"
                  "[sweep]\nwall = 0.5, 0.6, 0.7, 0.8, 0.9, 0.9999, 1.1, 1.2, 1.3, 1.4\n");
    EXPECT_CONTAINS(finished.err, "outcome of run 6 (wall = 0.9999) changes from 'end' to 'hit'");
}

Test(audit, it_gives_a_boundarys_true_error) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 1\nmethod = rk4\nstep = 0.25\n" OSCILLATOR
                                "[sweep]\nw = boundary(1, 2, final(x) > 0)\n"));
    const CsvTable table = csv_table_read("out/results.csv");
    const double error = fabs(csv_table_number(&table, 0, "w") - M_PI / 2);
    cr_expect_gt(error, 1e-4);
    cr_expect_float_eq(SUMMARY_NUMBER("searches", "w", "shift"), error, 3e-6);
}

Test(audit, a_boundary_that_moves_far_draws_a_warning) {
    const Finished finished = RUN_STUDY("[study]\nstop = 1\nmethod = rk4\nstep = 1\n" OSCILLATOR
                                        "[sweep]\nw = boundary(1, 2, final(x) > 0)\n");
    // One step gives 1 - w^2/2 + w^4/24, which is zero at 1.5925.
    EXPECT_CONTAINS(finished.err, "the boundary in 'w' of run 1 (w = 1.59245) moves by 0.022");
}

Test(audit, an_optimum_lies_within_the_distance_it_gives) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 1\nmethod = rk4\nstep = 0.1\n" OSCILLATOR
                                "[sweep]\nw = minimize(1, 5, final(x))\n"));
    const CsvTable table = csv_table_read("out/results.csv");
    const double error = fabs(csv_table_number(&table, 0, "w") - M_PI);
    cr_expect_gt(error, 1e-5);
    cr_expect_gt(SUMMARY_NUMBER("searches", "w", "shift"), error);
    cr_expect_lt(SUMMARY_NUMBER("searches", "w", "shift"), 0.05);
}

Test(audit, an_optimum_of_the_solvers_error_or_of_chaos_is_flagged) {
    Finished finished = RUN_STUDY("[study]\nstop = 10\n" OSCILLATOR
                                  "[sweep]\nw = maximize(1, 2, final(x^2 + (x'/w)^2))\n");
    EXPECT_CONTAINS(finished.err, "audit: the best 'w' of run 1");
    for (int stop = 80; stop <= 110; stop += 10) {
        finished =
            RUN_STUDY(test_printf("[study]\nstop = %d\n" LORENZ "[parameters]\na = 0\n"
                                  "[initial]\ny = a\n[sweep]\na = maximize(0, 1, final(y))\n",
                                  stop));
        EXPECT_CONTAINS(finished.err, "audit: the best 'a' of run 1");
    }
}

Test(audit, an_outer_search_is_not_judged_with_the_inner_one_held) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 1\n" OSCILLATOR "[parameters]\na = 0\n[sweep]\n"
                                "a = maximize(0, 1, w)\n"
                                "w = boundary(0.1, 2, final(x) > (a - 0.3)^2)\n"));
    cr_expect_eq(SUMMARY_NUMBER("searches", "a", "compared"), 0);
    cr_expect_eq(SUMMARY_NUMBER("searches", "w", "compared"), 1);
}

Test(convergence, it_sees_the_order_of_a_fixed_step_method) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 2\nmethod = rk4\nstep = 0.025\n" OSCILLATOR
                                "[measure]\nlast = final(x)\n[convergence]\naccuracy = 1e-6\n"));
    cr_expect_float_eq(SUMMARY_NUMBER("convergence", "order"), 4, 0.1);
    // The phase lags by t*h^4/120, which is 2.3e-7 of the value at h = 0.05, and 3.6e-6 at 0.1.
    cr_expect_eq(SUMMARY_NUMBER("convergence", "loosest"), 0.05);
}

static double error_at_tolerance(double rtol) {
    ASSERT_STATUS(RUN_STUDY(test_printf(
                      "[study]\nstop = 20\nmethod = tsit5\nrtol = %g\natol = %g\n" OSCILLATOR
                      "[measure]\nlast = final(x)\n"
                      "[convergence]\naccuracy = 1e-7\n",
                      rtol, rtol / 100)),
                  0);
    const CsvTable table = csv_table_read("out/results.csv");
    return fabs(csv_table_number(&table, 0, "last") / cos(20) - 1);
}

Test(convergence, the_tolerance_it_names_is_the_loosest_that_meets_the_accuracy) {
    error_at_tolerance(1e-6);
    const double loosest = SUMMARY_NUMBER("convergence", "loosest");
    cr_expect_float_eq(SUMMARY_NUMBER("convergence", "order"), 5.5, 1);
    cr_expect_leq(error_at_tolerance(loosest), 1e-7);
    cr_expect_gt(error_at_tolerance(10 * loosest), 1e-7);
}

// The idle hypot keeps `auto` from the series, whose order follows the tolerance.
Test(convergence, the_order_under_auto_is_that_of_one_method) {
    expect_no_warning(RUN_STUDY("[study]\nstop = 50\nrtol = 1e-11\natol = 1e-13\n"
                                "[equations]\nx'' = -x*hypot(1, 1e-30*x)\n[initial]\nx = 1\n"
                                "[measure]\nlast = final(x')\n[convergence]\naccuracy = 1e-6\n"));
    cr_expect_float_eq(SUMMARY_NUMBER("convergence", "order"), 9, 2.5);
}
