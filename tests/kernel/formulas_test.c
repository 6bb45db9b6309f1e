#include "base/text.h"
#include "support/files.h"
#include "support/random_formula.h"
#include "support/variants.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>

enum { POINTS = 11, FORMULAS = 80, DEPTH = 4 };

// a, b and c are states that stand still, so that no formula is folded or hoisted. One step of
// y' = f makes y the value of f in the equations' kernel.
#define STILL_STATES                                                                               \
    "[study]\nstop = 1\nmethod = rk4\nstep = 1\ncases = points.csv\n"                              \
    "[parameters]\na0 = 0\nb0 = 0\nc0 = 0\n[initial]\na = a0\nb = b0\nc = c0\n"                    \
    "[equations]\na' = 0\nb' = 0\nc' = 0\n"

static void write_points(double points[][FORMULA_VARIABLES], int count) {
    const char *text = "a0,b0,c0\n";
    for (int i = 0; i < count; i++) {
        text = test_printf("%s%.17g,%.17g,%.17g\n", text, points[i][0], points[i][1], points[i][2]);
    }
    scratch_write("points.csv", text);
}

static void add_formula(Text *study, int number, const char *formula) {
    text_printf(study, "[equations]\ny%d' = %s\n", number, formula);
    text_printf(study, "[measure]\nrate%d = final(y%d)\n", number, number);
    text_printf(study, "sampled%d = max(%s)\n", number, formula);
    text_printf(study, "single%d = initial(%s)\n", number, formula);
}

static void expect_value(const CsvTable *results, int point, int number, const char *formula,
                         double expected, double allowed) {
    static const char *const WAYS[] = {"rate", "sampled", "single"};
    for (int way = 0; way < 3; way++) {
        const char *column = test_printf("%s%d", WAYS[way], number);
        const double value = csv_table_number(results, (size_t)point, column);
        cr_expect(fabs(value - expected) <= allowed, "run %d, %s: %s is %.17g, not %.17g",
                  point + 1, column, formula, value, expected);
    }
}

static bool is_well_conditioned(const RandomFormula *formula, double points[][FORMULA_VARIABLES]) {
    for (int i = 0; i < POINTS; i++) {
        if (!(formula_rounding(formula, points[i]) < 1e-10)) return false;
    }
    return true;
}

Test(formulas, random_ones_agree_across_interpreter_compiler_and_libm) {
    uint64_t seed = 20;
    double points[POINTS][FORMULA_VARIABLES];
    for (int i = 0; i < POINTS * FORMULA_VARIABLES; i++) {
        points[i / FORMULA_VARIABLES][i % FORMULA_VARIABLES] = random_between(&seed, -2, 2);
    }
    write_points(points, POINTS);
    const RandomFormula *formulas[FORMULAS];
    Text study = {0};
    text_add(&study, STILL_STATES);
    for (int k = 0; k < FORMULAS; k++) {
        do {
            formulas[k] = random_formula(&seed, k, DEPTH);
        } while (!is_well_conditioned(formulas[k], points));
        add_formula(&study, k, formula_text(formulas[k]));
    }
    scratch_write("s.ini", text_string(&study));
    text_free(&study);
    for (int set = 0; instruction_set(set); set++) {
        const CsvTable results = solve_every_way("s.ini", set, 0);
        for (int i = 0; i < POINTS * FORMULAS; i++) {
            const RandomFormula *formula = formulas[i / POINTS];
            const double *point = points[i % POINTS];
            expect_value(&results, i % POINTS, i / POINTS, formula_text(formula),
                         formula_value(formula, point), 4 * formula_rounding(formula, point));
        }
    }
}

// The kernels have versions of their own of these, which must hold for any argument.
Test(formulas, inlined_functions_hold_from_tiny_to_huge_arguments) {
    static const struct {
        const char *text;
        double (*value)(double);
        int argument;
    } FUNCTIONS[] = {{"sin(a)", sin, 0},     {"cos(a)", cos, 0}, {"tanh(a)", tanh, 0},
                     {"floor(a)", floor, 0}, {"exp(b)", exp, 1}, {"tanh(c)", tanh, 2}};
    enum { COUNT = 300, FUNCTION_COUNT = sizeof FUNCTIONS / sizeof *FUNCTIONS };
    uint64_t seed = 3;
    double points[COUNT][FORMULA_VARIABLES];
    for (int i = 0; i < COUNT; i++) {
        const double reach = i % 3 == 0 ? 250 : 10;
        points[i][0] = (i % 2 ? 1 : -1) * pow(10, random_between(&seed, -reach, reach));
        points[i][1] = i % 10 == 0 ? -fabs(points[i][0]) : random_between(&seed, -760, 680);
        points[i][2] = random_between(&seed, -3, 3);
    }
    write_points(points, COUNT);
    Text study = {0};
    text_add(&study, STILL_STATES);
    for (int k = 0; k < FUNCTION_COUNT; k++) {
        add_formula(&study, k, FUNCTIONS[k].text);
    }
    scratch_write("s.ini", text_string(&study));
    text_free(&study);
    for (int set = 0; instruction_set(set); set++) {
        const CsvTable results = solve_every_way("s.ini", set, 0);
        for (int i = 0; i < COUNT * FUNCTION_COUNT; i++) {
            const int k = i / COUNT;
            const double value = FUNCTIONS[k].value(points[i % COUNT][FUNCTIONS[k].argument]);
            expect_value(&results, i % COUNT, k, FUNCTIONS[k].text, value,
                         2e-15 * fabs(value) + 1e-307);
        }
    }
}

// Both sides of the limits of the kernels' own version, and whole exponents, which are exact.
Test(formulas, powers_hold_for_any_base_and_exponent) {
    enum { COUNT = 1500 };
    uint64_t seed = 5;
    double points[COUNT][FORMULA_VARIABLES] = {{0, 1.3, 0}, {-2, 3, 0}, {10, 3, 0}, {1, 0.7, 0}};
    for (int i = 4; i < COUNT; i++) {
        const double reach = i % 3 == 0 ? 40 : i % 3 == 1 ? 3 : 0.2;
        points[i][0] = pow(10, random_between(&seed, -reach, reach));
        points[i][1] = random_between(&seed, -1, 1) * (i % 3 == 0 ? 7 : 10);
    }
    write_points(points, COUNT);
    Text study = {0};
    text_add(&study, STILL_STATES);
    add_formula(&study, 0, "a^b");
    scratch_write("s.ini", text_string(&study));
    text_free(&study);
    for (int set = 0; instruction_set(set); set++) {
        const CsvTable results = solve_every_way("s.ini", set, 0);
        for (int i = 0; i < COUNT; i++) {
            const double value = pow(points[i][0], points[i][1]);
            expect_value(&results, i, 0, "a^b", value,
                         (3 + fabs(points[i][1])) * DBL_EPSILON * fabs(value));
        }
        cr_expect_eq(csv_table_number(&results, 2, "sampled0"), 1000);
    }
}
