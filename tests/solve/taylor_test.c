// The recurrences of the Taylor series, and where a run must leave it.
#include "support/study_run.h"
#include "support/variants.h"

#include <criterion/criterion.h>
#include <math.h>

static double final_x(const char *equations, double stop) {
    ASSERT_STATUS(RUN_STUDY(test_printf("[study]\nstop = %.17g\nrtol = 1e-11\natol = 1e-13\n"
                                        "audit = 0\n[measure]\nlast = final(x)\n[equations]\n%s\n",
                                        stop, equations)),
                  0);
    EXPECT_CONTAINS(scratch_read("out/summary.json"), "auto (taylor");
    const CsvTable results = csv_table_read("out/results.csv");
    return csv_table_number(&results, 0, "last");
}

// With u = 0.2 + t/2 as a state, x' = f(u) integrates f.
Test(taylor, integrates_every_smooth_function_in_a_few_steps) {
    const double a = 0.2;
    const double b = 0.7;
    const struct {
        const char *formula;
        double area;
    } cases[] = {
        {"sin(u)*cos(u)", (sin(b) * sin(b) - sin(a) * sin(a)) / 2},
        {"tan(u)", log(cos(a) / cos(b))},
        {"atan(u)", b * atan(b) - a * atan(a) - log((1 + b * b) / (1 + a * a)) / 2},
        {"exp(-3*u)", (exp(-3 * a) - exp(-3 * b)) / 3},
        {"log(u)/u", (log(b) * log(b) - log(a) * log(a)) / 2},
        {"log10(u)", (b * log(b) - b - a * log(a) + a) / M_LN10},
        {"sinh(u) + 2*cosh(u)", cosh(b) - cosh(a) + 2 * (sinh(b) - sinh(a))},
        {"tanh(u)", log(cosh(b) / cosh(a))},
        {"1/sqrt(1 + u^2)", asinh(b) - asinh(a)},
        {"u^0.3 + (3 - u)^5",
         (pow(b, 1.3) - pow(a, 1.3)) / 1.3 + (pow(3 - a, 6) - pow(3 - b, 6)) / 6},
        {"t*u", 2 * ((b * b * b - a * a * a) / 3 - a * (b * b - a * a) / 2)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const double x =
            final_x(test_printf("u' = 0.5\nx' = %s\n[initial]\nu = 0.2", cases[i].formula), 1);
        cr_expect_float_eq(x, 2 * cases[i].area, 1e-11 * fabs(x), "%s", cases[i].formula);
        // A wrong term would be caught at the step's end, and paid for in steps.
        cr_expect_lt(SUMMARY_NUMBER("steps"), 16, "%s", cases[i].formula);
    }
}

Test(taylor, does_not_follow_a_square_root_through_zero) {
    // The series of sqrt(u^2) is that of u, and u is below zero for a small part of one step.
    const double x = final_x("u' = 2*(t - 3.3)\nx' = sqrt(u^2)\n[initial]\nu = 3.3^2 - 0.01", 8);
    const double signed_area = (pow(4.7, 3) + pow(3.3, 3)) / 3 - 0.08;
    cr_expect_float_eq(x, signed_area + 2 * 0.004 / 3, 1e-7);
}

Test(taylor, is_not_misled_by_a_start_at_which_all_its_terms_vanish) {
    cr_expect_float_eq(final_x("u' = 1\nx' = u^15*u^15", 2), pow(2, 31) / 31, 1e-2);
}

static const char SWINGS[] = "[study]\nstop = 20\nrtol = 1e-11\naudit = 0\n[parameters]\nk = 1\n"
                             "[equations]\nx'' = -sin(x)\ns' = k*(x - s)\n[initial]\nx = 2\n"
                             "[sweep]\nk = geomspace(0.1, 1e6, 19)\n[measure]\nlast = final(s)\n";

Test(taylor, gives_the_same_bytes_every_way_and_whatever_is_measured) {
    scratch_write("s.ini", test_printf("%stop = max(s)\nT = period(x)\nmid = at(x, 7)\n", SWINGS));
    const CsvTable watched = solve_every_way("s.ini", 0, 0);
    ASSERT_STATUS(
        RUN(instruction_set(0), sweep_binary(), scratch_write("p.ini", SWINGS), "--out", "out"), 0);
    EXPECT_CONTAINS(scratch_read("out/summary.json"), "auto (taylor");
    cr_expect_gt(SUMMARY_NUMBER("stiff_steps"), 0);
    const CsvTable plain = csv_table_read("out/results.csv");
    for (size_t row = 0; row < plain.row_count; row++) {
        cr_expect_str_eq(csv_table_text(&plain, row, "last"),
                         csv_table_text(&watched, row, "last"));
    }
}

Test(taylor, is_refused_by_name_for_a_kink_under_a_root) {
    const Finished finished =
        RUN_STUDY("[study]\nstop = 1\nmethod = taylor\n[equations]\nx' = 1 - sqrt(abs(x))\n");
    ASSERT_STATUS(finished, 2);
    EXPECT_CONTAINS(finished.err, "study.ini:3:10");
}
