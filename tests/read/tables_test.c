#include "expr/evaluate.h"
#include "support/loading.h"

#include <criterion/criterion.h>
#include <math.h>

#define TABLE "[equations]\nx' = 1\n[tables]\nf = (0, 0), (1, 2), (3, 3), (4, 1)"

static double at(const char *options, const char *formula, double x) {
    return value_named(load_clean(test_printf(TABLE "%s\n[define]\na = %s\n", options, formula)),
                       "a", &x);
}

Test(tables, interpolate_and_leave_their_range_as_asked) {
    cr_expect_eq(at("", "f(x)", 2), 2.5);
    cr_expect_eq(at("", "f(x)", 4), 1);
    cr_expect_eq(at("", "f(2)", 0), 2.5);
    cr_expect_eq(at(", outside = hold", "f(x)", -1), 0);
    cr_expect_eq(at(", outside = hold", "f(x)", 9), 1);
    cr_expect_eq(at(", outside = extend", "f(x)", -1), -2);
    cr_expect_eq(at(", outside = extend", "f(x)", 5), -1);
    cr_expect_eq(at(", interpolation = step", "f(x)", 2.9), 2);
    cr_expect_eq(at(", interpolation = step", "f(x)", 3), 3);
}

// The slopes at the rows are 5/2, 6/7, 0 and -17/6; midway, Hermite's cubic is the mean of the
// ends plus width*(first slope - second slope)/8.
Test(tables, smooth_ones_are_the_monotone_cubic) {
    const char *smooth = ", interpolation = smooth";
    cr_expect_float_eq(at(smooth, "f(x)", 0.5), 1 + (2.5 - 6.0 / 7) / 8, 1e-14);
    cr_expect_float_eq(at(smooth, "f(x)", 2), 2.5 + 2 * (6.0 / 7) / 8, 1e-14);
    cr_expect_float_eq(at(smooth, "f(x)", 3.5), 2 + (17.0 / 6) / 8, 1e-14);
}

Test(loops, take_the_rows_and_segments_within_reach) {
    cr_expect_eq(at("", "sum(Y for (X, Y) in rows(f))", 0), 6);
    cr_expect_eq(at("", "sum(Y for (X, Y) in rows(f, x, 1))", 2), 5);
    cr_expect_eq(at("", "sum(Y for (X, Y) in rows(f, x, 0.9))", 2), 0);
    cr_expect_eq(at("", "sum(X1 - X0 for (X0, X1) in segments(f, x, 0.9))", 2), 2);
    cr_expect_eq(at("", "sum(X1 - X0 for (X0, X1) in segments(f, x, 1))", 2), 4);
    cr_expect_eq(at("", "max(Y1 - Y0 for (X0, Y0, X1, Y1) in segments(f, x, 1))", 3), 1);
    cr_expect_eq(at("", "min(abs(X - x) for X in rows(f))", 2.75), 0.25);
    cr_expect(isinf(at("", "min(Y for (X, Y) in rows(f, x, 1))", 9)));
}

static bool stays_within(const char *right_side, double x) {
    const Model *model =
        load_clean(test_printf("[tables]\nf = (0, 0), (4, 1)\ng = (0, 0), (4, 2), outside = hold\n"
                               "[define]\nv = f(x)\n[equations]\nx' = %s\n",
                               right_side))
            ->model;
    return model->requirement_count == 0 ||
           expr_evaluate(model->graph, model->requirements[0].condition, &(Leaves){.state = &x}) ==
               1;
}

Test(tables, only_a_look_up_that_is_used_must_be_in_range) {
    cr_expect(stays_within("v", 4));
    cr_expect_not(stays_within("v", 4.001));
    cr_expect_not(stays_within("v", -0.001));
    cr_expect(stays_within("g(x)", 5));
    cr_expect(stays_within("if(x < 4, v, 1)", 5));
    cr_expect_not(stays_within("if(x < 6, v, 1)", 5));
    cr_expect(stays_within("x < 4 and v > 0", 5));
    cr_expect_not(stays_within("sum(f(x + X) for X in rows(g))", 1));
}

Test(tables, files_bring_their_units) {
    scratch_write("a, b.csv", "soc [%],U [mV],R [ohm],remark\n0,3000,1,empty\n100,4000,3,full\n");
    const Study *study = load_clean("[tables]\nU = a, b.csv\nR = \"a, b.csv\", column = "
                                    "R\n[parameters]\nu = U(50 [%])\nr = R(25 [%])\n");
    cr_expect_eq(value_named(study, "u", NULL), 3.5);
    cr_expect_eq(value_named(study, "r", NULL), 1.5);
    cr_expect_eq(study->file_count, 3);
}

Test(tables, bad_ones_are_refused) {
    scratch_write("down.csv", "x,y\n0,1\n2,1\n1,1\n");
    scratch_write("gap.csv", "x,y\n0,1\n1,\n2,3\n");
    scratch_write("mm.csv", "x [mm],y\n0,1\n9,2\n");
    static const BadInput INPUTS[] = {
        {"[tables]\nf = down.csv\n", "down.csv:4"},
        {"[tables]\nf = gap.csv\n", "an empty cell"},
        {"[tables]\nf = absent.csv\n", "absent.csv"},
        {"[tables]\nf = mm.csv\n[define]\na = f(5)\n", "5 [mm] or 5 [m]"},
        {"[tables]\nf = mm.csv, column = z\n", "no such column"},
        {"[tables]\nf = mm.csv, hold\n", "outside = hold"},
        {"[tables]\nf = (0, 1)\n", "at least two rows"},
        {"[tables]\nf = (0, 1), (0, 2)\n", "must increase"},
        {"[tables]\nf = (0, 1), (1, 2, 3)\n", "like the first"},
        {"[tables]\nf = (0, 1), (1, t)\n", "only parameters"},
        {TABLE ", outside = holt\n", "did you mean 'hold'?"},
        {TABLE ", outsde = hold\n", "did you mean 'outside'?"},
        {TABLE "\n[define]\na = sum(X for X in f)\n", "rows(TABLE)"},
        {TABLE "\n[define]\na = sum(X for (X, Y, Z) in rows(f))\n", "up to 2 names"},
        {TABLE "\n[define]\na = sum(sum(X*Y for Y in rows(f)) for X in rows(f))\n",
         "inside another"},
    };
    EXPECT_REFUSED(INPUTS);
}
