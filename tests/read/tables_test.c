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

static double value_of(const char *table, const char *formula, double x, double y) {
    const char *text = test_printf(
        "[equations]\nx'' = 0\ny'' = 0\n[tables]\nf = %s\n[define]\na = %s\n", table, formula);
    return value_named(load_clean(text), "a", (double[]){x, 1, y, 0});
}

Test(tables, may_fall_and_jump) {
    static const char *const TABLES[] = {"(0, 0), (1, 1), (1, 5), (3, 4)",
                                         "(3, 4), (1, 5), (1, 1), (0, 0)",
                                         "(0, 0), (1, 1), (1, 5), (3, 4), interpolation = smooth",
                                         "(0, 0), (1, 1), (5, 1), (4, 3), against = 2"};
    for (size_t i = 0; i < sizeof TABLES / sizeof *TABLES; i++) {
        cr_expect_eq(value_of(TABLES[i], "f(x)", 0.75, 0), 0.75);
        cr_expect_eq(value_of(TABLES[i], "f(x)", 1, 0), 5);
        cr_expect_eq(value_of(TABLES[i], "f(x)", 2, 0), 4.5);
    }
    cr_expect_eq(value_of("(0, 0), (0, 1), (1, 2), (1, 7), outside = extend", "f(x) + f(y)", -1, 2),
                 7);
}

Test(tables, name_their_columns) {
    scratch_write("scope.csv", "Length,3,,0,1,\nSource,CH2,,1,3,\n,,,2,4,\n");
    scratch_write("log.csv", "Channels,Test time,U(out)\nRate,100\nstate,U(out),Test time [ms],p "
                             "(psig)\non,1,0,\noff,3,1000,x\nend,,,\n");
    cr_expect_eq(value_of("scope.csv, against = 4, column = 5", "f(x)", 0.5, 0), 2);
    cr_expect_eq(value_of("scope.csv, against = 4", "f(x)", 0.5, 0), 2);
    cr_expect_eq(value_of("scope.csv, against = 5, column = 4", "f(x)", 2, 0), 0.5);
    cr_expect_eq(value_of("log.csv, against = Test time, column = U(out)", "f(0.5 [s])", 0, 0), 2);
    cr_expect_eq(
        value_of(
            "log.csv, # the bench's\n  against = \"Test time [ms]\", # its clock\n outside = hold",
            "f(9 [s])", 0, 0),
        3);
}

// x*y + x, which both interpolations give exactly.
Test(maps, read_the_same_in_every_layout) {
    static const char *const FILES[] = {"x/y,0,2,10\n0,0,0,0\n1,1,3,11\n4,4,12,44\n",
                                        "Losses\n;10;2;0\n4;44;12;4\n1;11;3;1\n0;0;0;0\n",
                                        "0,0,2,10\n0,0,0,0\n1,1,3,11\n4,4,12,44\n",
                                        "x [%] \\ y [1] \\ z [%],0,10\n0,0,0\n400,400,4400\n",
                                        "z [%]\n,y [%]\nx,0,1000\n0,0,0\n4,400,4400\n",
                                        "x,y,z\n4,10,44\n0,0,0\n4,0,4\n0,10,0\n",
                                        "0 0 0\n0 10 0\n4 0 4\n4 10 44\n"};
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        scratch_write("m.csv", FILES[i]);
        cr_expect_float_eq(value_of("m.csv, arguments = 2", "f(x, y)", 2, 3), 8, 1e-13, "%s",
                           FILES[i]);
        cr_expect_float_eq(
            value_of("m.csv, arguments = 2, interpolation = smooth", "f(x, y)'", 2, 3), 4, 1e-13);
    }
    cr_expect_eq(value_of("m.csv, arguments = 2, outside = hold", "f(x, y)", 5, 1), 8);
    cr_expect_eq(value_of("m.csv, arguments = 2, outside = extend", "f(x, y)", 5, -2), -5);
    cr_expect_eq(value_of("m.csv, arguments = 2, against = (2, 1)", "f(x, y)", 3, 2), 8);
}

Test(maps, smooth_ones_pass_through_their_points_with_one_slope) {
    scratch_write("m.csv", ",0,1,3,4\n0,1,5,2,0\n2,3,4,9,1\n3,8,0,7,7\n5,9,2,1,6\n");
    const char *map = "m.csv, arguments = 2, interpolation = smooth";
    cr_expect_eq(value_of(map, "f(x, y)", 2, 3), 9);
    static const char *const FORMULAS[] = {"f(x, y)", "f(x, y)'", "f(y, x)'"};
    for (int i = 0; i < 3; i++) {
        cr_expect_float_eq(value_of(map, FORMULAS[i], 3 - 1e-9, 1.7),
                           value_of(map, FORMULAS[i], 3, 1.7), 1e-6);
    }
}

Test(maps, bad_ones_are_refused) {
    scratch_write("hole.csv", "x/y,0,2\n0,0,0\n1,,3\n");
    scratch_write("list.csv", "x,y,z\n0,0,1\n0,1,1\n1,1,1\n");
    scratch_write("whose.csv", "z [mm],0,2\n0,0,0\n1,1,3\n");
    scratch_write("twice.csv", "x/y,0,2\n0,0,0\n0,1,3\n");
    static const BadInput INPUTS[] = {
        {"[tables]\nf = hole.csv, arguments = 2\n", "hole.csv:3:2: error: the map has a hole"},
        {"[tables]\nf = list.csv, arguments = 2\n", "has a hole at (1, 0)"},
        {"[tables]\nf = whose.csv, arguments = 2\n", "unclear what the unit in 'z [mm]'"},
        {"[tables]\nf = twice.csv, arguments = 2\n", "already has a value at (0, 0)"},
        {"[tables]\nf = list.csv, arguments = 3\n", "1 or 2 arguments"},
        {"[tables]\nf = list.csv\n[define]\na = f(0, 0)\n", "'arguments = 2'"},
    };
    EXPECT_REFUSED(INPUTS);
}

Test(tables, a_doubtful_unit_matters_where_its_column_is_used) {
    scratch_write("d.csv", "x,y,p (psig),time_ms,F (left),a (g)\n0,0,0,0,0,0\n1,1,1,1,1,1\n");
    load_clean("[tables]\nf = d.csv\n");
    load_clean("[parameters]\nT = 1 s\nw = 2 Grad*Hz\n[tables]\nf = d.csv, column = 6\n");
    static const BadInput REFUSED[] = {
        {"[tables]\nf = d.csv, column = 6\n", "grams or gravities"},
        {"[tables]\nf = d.csv, column = 3\n", "d.csv:1:3: error: 'psig'"},
        {"[tables]\nf = d.csv\n[define]\na = sum(P for (X, Y, P) in rows(f))\n", "'psig'"},
        {"[parameters]\nT = 1 s\n[tables]\nf = d.csv, against = time_ms\n",
         "'ms' in the heading 'time_ms'"},
    };
    static const BadInput WARNED[] = {{"[tables]\nf = d.csv, column = 4\n", "'ms'"},
                                      {"[tables]\nf = d.csv, column = 5\n", "'left'"}};
    EXPECT_REFUSED(REFUSED);
    EXPECT_WARNED(WARNED);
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
        {"[tables]\nf = mm.csv, against = z\n", "no column 'z'"},
        {"[tables]\nf = mm.csv, against = 2, column = y\n", "chosen twice"},
        {"[tables]\nf = (0, 1), (1, 2), (1, 3), (1, 4)\n", "three times"},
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
