#include "expr/derivative.h"
#include "expr/evaluate.h"
#include "support/loading.h"
#include "support/random_formula.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

typedef struct Gradient {
    double partial[FORMULA_VARIABLES];
    double along; // the direction (1, 2, 3)
    double backwards[FORMULA_VARIABLES];
} Gradient;

static ExprId direction(Graph *graph, ExprId leaf, void *context) {
    (void)context;
    return expr_const(graph, graph->nodes[leaf].index + 1);
}

static Gradient gradient_at(const char *formula, const double *point) {
    const Model *model =
        load_clean(test_printf("[equations]\na' = 0\nb' = 0\nc' = 0\n[define]\nf = %s\n"
                               "[tables]\nbend = (-1, 2), (0, 0), (2, 1), (3, 5)\n"
                               "curve = (-1, 2), (0, 0), (2, 1), (3, 5), interpolation = smooth\n",
                               formula))
            ->model;
    cr_assert_str_eq(model->states[2].name, "c");
    const Leaves leaves = {.state = point};
    ExprId root = model->definitions[0].value;
    const Partials partials = expr_partials(model->graph, test_arena(), &root, 1, OP_STATE);
    Gradient gradient = {0};
    for (int i = 0; i < partials.count; i++) {
        gradient.partial[partials.entries[i].index] =
            expr_evaluate(model->graph, partials.entries[i].value, &leaves);
    }
    const ExprId *backwards = expr_gradient(model->graph, test_arena(), root, OP_STATE, 3);
    for (int i = 0; i < FORMULA_VARIABLES; i++) {
        gradient.backwards[i] = expr_evaluate(model->graph, backwards[i], &leaves);
    }
    expr_differentiate(model->graph, &root, 1, USES_STATE, direction, NULL);
    gradient.along = expr_evaluate(model->graph, root, &leaves);
    return gradient;
}

static double difference(const RandomFormula *formula, const double *point, int variable,
                         double h) {
    double moved[FORMULA_VARIABLES];
    memcpy(moved, point, sizeof moved);
    moved[variable] += h;
    const double ahead = formula_value(formula, moved);
    moved[variable] = point[variable] - h;
    return (ahead - formula_value(formula, moved)) / (2 * h);
}

// False where differences cannot be trusted: near a kink, a jump or a pole.
static bool differences(const RandomFormula *formula, const double *point, Gradient *gradient) {
    *gradient = (Gradient){0};
    for (int i = 0; i < FORMULA_VARIABLES; i++) {
        const double fine = difference(formula, point, i, 1e-4);
        const double coarse = difference(formula, point, i, 2e-4);
        if (!(fabs(fine - coarse) < 1e-5 * (1 + fabs(fine)))) return false;
        gradient->partial[i] = fine + (fine - coarse) / 3;
        gradient->along += (i + 1) * gradient->partial[i];
    }
    return formula_rounding(formula, point) < 1e-12;
}

static void expect_gradient(const char *formula, const double *point, Gradient expected) {
    const Gradient exact = gradient_at(formula, point);
    double size = 1;
    for (int i = 0; i < FORMULA_VARIABLES; i++) {
        size += fabs(expected.partial[i]);
        cr_expect(fabs(exact.partial[i] - expected.partial[i]) <= 1e-7 * size,
                  "%s by %c at (%.17g, %.17g, %.17g) is %.12g, not %.12g", formula, 'a' + i,
                  point[0], point[1], point[2], exact.partial[i], expected.partial[i]);
        cr_expect(fabs(exact.backwards[i] - expected.partial[i]) <= 1e-7 * size,
                  "%s by %c, backwards, is %.12g, not %.12g", formula, 'a' + i, exact.backwards[i],
                  expected.partial[i]);
    }
    cr_expect(fabs(exact.along - expected.along) <= 3e-7 * size, "%s: %.12g, not %.12g", formula,
              exact.along, expected.along);
}

Test(derivatives, of_random_formulas_agree_with_finite_differences) {
    enum { FORMULAS = 2000, DEPTH = 4 };
    uint64_t seed = 7;
    for (int checked = 0; checked < FORMULAS;) {
        const RandomFormula *formula = random_formula(&seed, checked, DEPTH);
        double point[FORMULA_VARIABLES];
        for (int i = 0; i < FORMULA_VARIABLES; i++) {
            point[i] = random_between(&seed, -2, 2);
        }
        Gradient expected;
        if (!differences(formula, point, &expected)) continue;
        expect_gradient(formula_text(formula), point, expected);
        checked++;
    }
}

Test(derivatives, pass_through_tables_and_loops) {
    const double point[] = {0.5, -0.25, 2.5};
    expect_gradient("bend(a) + bend(b)*bend(c)", point,
                    (Gradient){.partial = {0.5, -6, 2}, .along = -5.5});
    expect_gradient("sum(Y*(a - X)^2 for (X, Y) in rows(bend, c, 1))", point,
                    (Gradient){.partial = {-28, 0, 0}, .along = -28});
    expect_gradient("min((c - X)^2 + Y*b for (X, Y) in rows(bend))", point,
                    (Gradient){.partial = {0, 5, -1}, .along = 7});
}

Test(derivatives, are_finite_at_rest_and_at_kinks) {
    static const char *const FORMULAS[] = {
        "sqrt(a^2 + b^2)",
        "a*sqrt(a^2 + b^2 + c^2)",
        "hypot(a, b)*a",
        "(a^2 + b^2)^0.5",
        "(a^2 + b^2)^0.75",
        "abs(a)",
        "a*abs(a)",
        "sign(a)*sqrt(abs(a))",
        "max(a, 0)^1.5",
        "sqrt(max(a, 0))",
        "abs(a)^(0.3 + b)",
        "a^(2 + b)",
        "atan2(a, b)",
        "asin(1 - a^2)",
        "acos(cos(a))",
        "ellipk(a) + ellipe(a)",
        "min(a, b, c)",
        "clamp(a, 0, 1)",
        "if(a > 0, log(a), 0)",
        "if(a > 0, b/a, 1)",
        "floor(a) + mod(b, 1)",
        "bend(a) + curve(b)",
        "tanh(1e3*(a + 1))",
        "1/(1 + exp(-1e3*(a + 1)))",
    };
    const double rest[FORMULA_VARIABLES] = {0};
    for (size_t i = 0; i < sizeof FORMULAS / sizeof *FORMULAS; i++) {
        const Gradient gradient = gradient_at(FORMULAS[i], rest);
        cr_expect(isfinite(gradient.partial[0] + gradient.partial[1] + gradient.partial[2] +
                           gradient.along + gradient.backwards[0] + gradient.backwards[1]),
                  "%s", FORMULAS[i]);
    }
}
