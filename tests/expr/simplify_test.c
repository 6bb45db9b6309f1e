#include "expr/evaluate.h"
#include "expr/simplify.h"
#include "expr/walk.h"
#include "support/loading.h"

#include <criterion/criterion.h>
#include <math.h>

// A formula of the angles a, b and c, and the velocities v and w. Valid until the next is made.
typedef struct Shortened {
    Graph *graph;
    ExprId before, after;
} Shortened;

static Shortened shorten(const char *formula) {
    const Model *model =
        load_clean(test_printf("[equations]\na' = 0\nb' = 0\nc' = 0\nv' = 0\nw' = 0\n"
                               "[define]\nf = %s\n",
                               formula))
            ->model;
    Shortened result = {model->graph, model->definitions[0].value, model->definitions[0].value};
    expr_simplify(model->graph, &result.after, 1, (bool[]){false, false, false, true, true});
    return result;
}

static int size_of(const Graph *graph, ExprId id) {
    return expr_reachable(graph, test_arena(), &id, 1, USES_STATE).count;
}

Test(simplify, keeps_the_value_and_reaches_the_size_of_the_hand_form) {
    static const char *const CASES[][2] = {
        {"(v*sin(a))^2 + (v*cos(a))^2", "v*v"},
        {"(v*cos(a) + w*cos(b))^2 + (v*sin(a) + w*sin(b))^2", "v*v + w*w + 2*cos(a - b)*(v*w)"},
        {"sin(b)*cos(a) - cos(b)*sin(a)", "-sin(a - b)"},
        {"sin(a)*cos(b) + cos(a)*sin(b)", "sin(a + b)"},
        {"3*sin(a)*sin(b) - 3*cos(a)*cos(b)", "-(3*cos(a + b))"},
        {"cos(a + b + c)*cos(a + b) + sin(a + b + c)*sin(a + b)", "cos(c)"},
        {"0.1*(3*v)*sin(a) - 0.3*sin(a)*v + w/4", "w*0.25"},
    };
    const Leaves at = {.state = (double[]){0.3, -1.9, 2.6, 1.7, -0.4}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        const Shortened by_hand = shorten(CASES[i][1]);
        const int least = size_of(by_hand.graph, by_hand.before);
        const Shortened f = shorten(CASES[i][0]);
        cr_expect_float_eq(expr_evaluate(f.graph, f.after, &at),
                           expr_evaluate(f.graph, f.before, &at), 1e-14, "%s", CASES[i][0]);
        cr_expect_leq(size_of(f.graph, f.after), least, "%s", CASES[i][0]);
    }
}

Test(simplify, loses_no_digits_of_a_small_difference_or_a_small_sine) {
    const Leaves at = {.state = (double[]){1e-9, 1e6 + 1, 0, 1, 0}};
    const char *idle = " + w*(sin(c)^2 + cos(c)^2 - sin(b)^2 - cos(b)^2)";
    Shortened f = shorten(test_printf("v*(b - 1e6)^2%s", idle));
    cr_expect_neq(f.after, f.before);
    cr_expect_eq(expr_evaluate(f.graph, f.after, &at), 1);
    f = shorten(test_printf("v*sin(a)^2%s", idle));
    cr_expect_float_eq(expr_evaluate(f.graph, f.after, &at), 1e-18, 1e-32);
}
