#include "base/number.h"
#include "support/loading.h"

#include <criterion/criterion.h>

#define MODEL                                                                                      \
    "[parameters]\nk = 1\nL = 1 m\na = 9 deg\nT = 20 degC\nn = 3\n[measure]\nall = "               \
    "k*L*a*T*n\n[sweep]\n"

static const char *values_of(const char *entry) {
    const Axis *axis = load_clean(test_printf(MODEL "%s\n", entry))->axes;
    const char *list = "";
    for (size_t i = 0; i < axis->count; i++) {
        char number[NUMBER_TEXT_SIZE];
        number_format(axis_value(axis, i), number);
        list = test_printf("%s%s ", list, number);
    }
    return test_printf("%s[%s]", list, axis->unit.text);
}

Test(axes, give_the_values_that_would_have_been_typed) {
    static const char *const AXES[][2] = {
        {"k = 1, 2, 5", "1 2 5 []"},
        {"k = 1,2,5", "1 2 5 []"},
        {"k = 0:0.1:0.3", "0 0.1 0.2 0.3 []"},
        {"k = 0.3:-0.1:-0.15", "0.3 0.2 0.1 0 -0.1 []"},
        {"k = 1:3, 10", "1 2 3 10 []"},
        {"k = 0:1/3:1", "0 0.3333333333333333 0.6666666666666666 1 []"},
        {"k = linspace(0.1, 0.3, 5)", "0.1 0.15 0.2 0.25 0.3 []"},
        {"k = linspace(2, 9, 1)", "2 []"},
        {"k = linspace(0, 1, n)", "0 0.5 1 []"},
        {"k = geomspace(0.003, 30, 5)", "0.003 0.03 0.3 3 30 []"},
        {"k = geomspace(-1, -4, 3)", "-1 -2 -4 []"},
        {"L = 1, 2", "1 2 [m]"},
        {"L = 10, 20 mm", "10 20 [mm]"},
        {"L = 30 cm, 0.7 m", "30 70 [cm]"},
        {"L [mm] = 1, 2", "1 2 [mm]"},
        {"a = linspace(5, 15 deg, 3)", "5 10 15 [deg]"},
        {"a = 0, pi/6", "0 30 [deg]"},
        {"T = -10:15:20 degC", "-10 5 20 [degC]"},
        {"T = 0 degC:5 K:10 degC", "0 5 10 [degC]"},
    };
    for (size_t i = 0; i < sizeof AXES / sizeof *AXES; i++) {
        cr_expect_str_eq(values_of(AXES[i][0]), AXES[i][1], "%s gave %s", AXES[i][0],
                         values_of(AXES[i][0]));
    }
}

Test(axes, a_long_range_takes_no_memory) {
    const Axis *axis = load_clean(MODEL "k = 0:1e-9:1\n")->axes;
    cr_expect_null(axis->values);
    cr_expect_eq(axis->count, 1000000001);
    cr_expect_eq(axis_value(axis, 300000000), 0.3);
}

Test(axes, a_deviation_in_celsius_is_a_difference) {
    const Axis *axis = load_clean(MODEL "T = normal(25 degC, 2 K)\n")->axes;
    cr_expect(axis->kind == AXIS_NORMAL && axis->a == 25 && axis->b == 2);
    axis = load_clean(MODEL "T = normal(300 K, 2 degC)\n")->axes;
    cr_expect(axis->a == 300 && axis->b == 2);
}

Test(axes, searches_with_one_formula_share_it) {
    const Axis *axes =
        load_clean(MODEL "k = minimize(0, 1, all^2)\nL = minimize(1 m, 2 m, all^2)\n")->axes;
    cr_expect_neq(axes[0].objective, EXPR_NONE);
    cr_expect_eq(axes[0].objective, axes[1].objective);
}

Test(axes, bad_ones_are_refused) {
    static const BadInput INPUTS[] = {
        {MODEL "K = 1, 2\n", "unknown parameter 'K'; did you mean 'k'?"},
        {MODEL "all = 1, 2\n", "is a measure, not a parameter"},
        {MODEL "k = 1\nk = 2\n", "duplicate"},
        {MODEL "k = 0,5, 1,5\n", "decimal mark"},
        {MODEL "k = 1,000\n", "decimal mark"},
        {MODEL "k = 1 2 3\n", "a comma is missing"},
        {MODEL "k = 1, 2,\n", "the entry ends here"},
        {MODEL "k = 1, 1/0\n", "not a finite number"},
        {MODEL "k = 0:0:1\n", "cannot be zero"},
        {MODEL "k = 1:1:0\n", "empty"},
        {MODEL "k = 0:1e-300:1\n", "limit"},
        {MODEL "k = linspace(0, 1, 2.5)\n", "whole number"},
        {MODEL "k = linspace(0, 1)\n", "linspace(a, b, n)"},
        {MODEL "k = linespace(0, 1, 2)\n", "did you mean 'linspace'?"},
        {MODEL "k = logspace(0, 1, 2)\n", "geomspace"},
        {MODEL "k = geomspace(0, 1, 3)\n", "same sign"},
        {MODEL "k = uniform(2, 1)\n", "not lie above"},
        {MODEL "k = loguniform(0, 1)\n", "above zero"},
        {MODEL "k = normal(0, -1)\n", "negative"},
        {MODEL "k = 1, uniform(0, 1)\n", "whole axis"},
        {MODEL "k = boundary(0, 1, all)\n", "not a condition"},
        {MODEL "k = 1, 2\nn = k, 2*k\n", "the same in every run"},
        {MODEL "L = 1 mm, 2\n", "2 [mm] or 2 [m]"},
        {MODEL "k = 1 m, 2 s\n", "another dimension"},
        {MODEL "T = 0, 10\n", "0 [degC]"},
    };
    EXPECT_REFUSED(INPUTS);
    static const BadInput DOUBTFUL[] = {{MODEL "k = 1 ; 2 ; 3\n", "no part of the axis"},
                                        {MODEL "k = 0:10:0.5\n", "only one value"}};
    EXPECT_WARNED(DOUBTFUL);
}

Test(axes, other_notations_are_not_taken_for_arithmetic) {
    static const BadInput INPUTS[] = {
        {MODEL "k = 1-5\n", "several values or one"},
        {MODEL "k = -2 -1\n", "several values or one"},
        {MODEL "k = 1 to 5\n", "start:step:end"},
        {MODEL "k = [1, 2]\n", "a list has no brackets"},
        {MODEL "k = range(1, 5)\n", "includes the end"},
        {MODEL "k = 2*linspace(1, 5, 3)\n", "is an axis"},
        {MODEL "a = linspace(k, 30 deg, 3)\n", "could be in deg or in rad"},
        {MODEL "stop = 1, 2\n", "is a key of [study]"},
    };
    EXPECT_REFUSED(INPUTS);
    cr_expect_str_eq(values_of("k = (1 - 1e-3), 1 + 1e-3"), "0.999 1.001 []");
}
