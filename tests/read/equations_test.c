#include "expr/evaluate.h"
#include "support/loading.h"

#include <criterion/criterion.h>
#include <math.h>

static double residual(const Model *model, int equation, const double *state, const double *rate) {
    return expr_evaluate(model->graph, model->equations[equation].residual,
                         &(Leaves){.time = 0.5, .state = state, .rate = rate});
}

// Differential states by their names, algebraic ones as name=, held ones as name!.
static const char *states_of(const char *text) {
    const Model *model = load_clean(text)->model;
    const char *list = "";
    for (int i = 0; i < model->state_count; i++) {
        list = test_printf("%s%s%s%.*s", list, i > 0 ? " " : "", model->states[i].name,
                           model->states[i].kind != STATE_DIFFERENTIAL,
                           model->states[i].kind == STATE_HELD ? "!" : "=");
    }
    return list;
}

Test(states, are_read_off_the_equations) {
    cr_expect_str_eq(states_of("[equations]\n2*x'' + y' = -x\ny' = x'\nz''' = 1\n"),
                     "x x' y z z' z''");
    cr_expect_str_eq(states_of("[define]\np = 2*v\n[equations]\nx' = v\np' = -x\n"), "x v");
    cr_expect_str_eq(
        states_of("[equations]\nx' = a\n0 = a + b - 1\n0 = a - b*x\n[initial]\nb = 1\n"),
        "x a= b=");
    cr_expect_str_eq(
        states_of("[equations]\nx' = n\n[initial]\nn = 1\n[events]\ne = when x > 1 then n = -n\n"),
        "x n!");
    cr_expect_str_eq(states_of("[energy]\ncoordinates = q\nkinetic = q'^2/2\n[forces]\nq = "
                               "i\n[equations]\ni' = -q'\n"),
                     "q q' i");
}

// A pendulum of changing length, with friction and a torque.
Test(lagrange, gives_the_equations_known_by_hand) {
    const Model *model =
        load_clean(
            "[define]\nr = 2 + t^2\n[energy]\ncoordinates = q\nkinetic = 3*(r'^2 + (r*q')^2)/2\n"
            "potential = -3*10*r*cos(q)\ndissipation = 0.4*q'^2/2\n[forces]\nq = 7\n")
            ->model;
    const double q = 0.3;
    const double w = -1.1;
    const double acceleration = 0.9;
    const double r = 2.25;
    cr_expect_eq(model->equations[1].definite_in, 1);
    cr_expect_float_eq(residual(model, 1, (double[]){q, w}, (double[]){w, acceleration}),
                       3 * (r * r * acceleration + 2 * r * 1 * w) + 30 * r * sin(q) + 0.4 * w - 7,
                       1e-12);
}

Test(primes, differentiate_any_formula) {
    const Study *study =
        load_clean("[inputs]\nu = sin(3*t)\n[define]\nE = x^2*v\na = E'\nb = u'\nc = x''\n"
                   "[equations]\nx' = 2*v\nv' = -x\n");
    const Model *model = study->model;
    const Leaves leaves = {.state = (double[]){3, 5}, .rate = (double[]){10, -3}};
    cr_expect_eq(expr_evaluate(model->graph, model->definitions[1].value, &leaves),
                 2 * 3 * 10 * 5 - 9 * 3);
    cr_expect_eq(expr_evaluate(model->graph, model->definitions[2].value, &leaves), 3);
    cr_expect_eq(expr_evaluate(model->graph, model->definitions[3].value, &leaves), -6);
}

Test(primes, of_what_jumps_warn) {
    static const BadInput INPUTS[] = {
        {"[inputs]\nu = if(t > 1, 1, 0)\n[equations]\nx' = u'\n", "'u' can jump"},
        {"[define]\na = floor(t)'\n", "can jump"},
        {"[tables]\nf = (0, 0), (1, 1), interpolation = step\n[define]\na = f(t)'\n", "can jump"},
    };
    EXPECT_WARNED(INPUTS);
    load_clean("[tables]\nf = (0, 0), (1, 1)\n[define]\na = (f(t) + abs(t) + min(t, 1))'\n");
}

Test(equations, a_rate_that_is_solved_for_may_appear_in_any_way_elsewhere) {
    const Model *model = load_clean("[equations]\nx' = -3*x\nE' = x'^2\n")->model;
    cr_expect_eq(residual(model, 1, (double[]){2, 0}, (double[]){NAN, 40}), 4);
}

Test(equations, bad_models_are_refused) {
    static const BadInput INPUTS[] = {
        {"[equations]\nx''^2 = x\n", "not linear in the highest derivative x''"},
        {"[equations]\nx' + sign(x') = 1\n", "not linear"},
        {"[equations]\nx'*y' = 1\nx' + y' = 0\n", "not linear"},
        {"[equations]\nx' = 1\nx' = 2\n", "duplicate equation for x'"},
        {"[equations]\nx' + y' = 1\n", "no equation is left"},
        {"[equations]\ndx/dt = 1\n", "with a prime"},
        {"[equations]\nx' = y\n", "unknown name 'y'"},
        {"[parameters]\nlength = 1\n[equations]\nx' = a\n0 = lenght + a*x\n",
         "did you mean 'length'?"},
        {"[equations]\nx'' = f\n0 = x - t\n", "an index above 1"},
        {"[parameters]\nx = 1\n[equations]\nx' = 1\n", "'x' is a parameter"},
        {"[equations]\nx' = -x\n[measure]\nx = final(x)\n", "duplicate"},
        {"[equations]\ntheta' = 1\n[initial]\ntheat = 1\n", "did you mean 'theta'?"},
        {"[equations]\nx' = 1\n[initial]\nx' = 1\n", "not a state"},
        {"[equations]\nx' = 1\ny' = 1\n[initial]\nx = y\n", "only parameters"},
        {"[energy]\nkinetic = 1\n", "needs 'coordinates"},
        {"[energy]\ncoordinates = q\nkinetik = 1\n", "did you mean 'kinetic'?"},
        {"[energy]\ncoordinates = q, r\nkinetic = q'^2\n", "'r' has no inertia"},
        {"[energy]\ncoordinates = q, q\nkinetic = q'^2\n", "duplicate coordinate"},
        {"[energy]\ncoordinates = q\nkinetic = q''^2\n", "first derivatives only"},
        {"[energy]\ncoordinates = phi\nkinetic = phi'^2\n[forces]\npsi = 1\n",
         "did you mean 'phi'?"},
        {"[energy]\ncoordinates = q\nkinetic = q'^2\n[equations]\nq''' = 1\n", "coordinate"},
        {"[forces]\nq = 1\n", "there are none"},
        {"[equations]\nx' = 1\n[tolerances]\nx = 1e-6\n", "atol(VALUE)"},
        {"[equations]\nx' = 1\n[tolerances]\nx = atol(1), scale(1)\n", "twice"},
    };
    EXPECT_REFUSED(INPUTS);
}

Test(events, bad_ones_are_refused) {
#define BALL "[parameters]\ne = 1\n[equations]\nh'' = -10\n[events]\n"
    static const BadInput INPUTS[] = {
        {BALL "hit = h < 0\n", "when CONDITION"},
        {BALL "hit = when h\n", "not a condition"},
        {BALL "hit = when h == 0\n", "varies continuously"},
        {BALL "hit = when t != 2 and h < 0\n", "varies continuously"},
        {BALL "hit = when h < 0 then e = 0\n", "'e' is a parameter, not a state"},
        {BALL "hit = when h < 0 then n = 1\n", "[initial]"},
        {BALL "hit = when h < 0 then h'' = 1\n", "not a state"},
        {BALL "hit = when h < 0 then h = 1, h = 2\n", "twice"},
        {BALL "hit = when h < 0 then halt\n", "'stop' or"},
        {BALL "hit = when max(h) > 1\n", "only be used in [measure]"},
        {BALL "end = when h < 0\n", "reserved"},
    };
    EXPECT_REFUSED(INPUTS);
    load_clean(BALL "hit = when h < 0 then n = n + 1\nlast = when n == 3 or floor(t) == 9 then "
                    "stop\n[initial]\nn = 0\n");
}

Test(tolerances, scale_multiplies_the_study_s_rtol) {
    const Model *model = load_clean("[study]\nrtol = 1e-6\n[equations]\nx'' = 1\n[tolerances]\nx = "
                                    "scale(10 mm)\nx' = atol(3), rtol(1e-3)\n")
                             ->model;
    cr_expect_eq(model->graph->nodes[model->states[0].atol].value, 1e-6 * 0.01);
    cr_expect_eq(model->states[0].rtol, EXPR_NONE);
    cr_expect_eq(model->graph->nodes[model->states[1].rtol].value, 1e-3);
}

static int nodes_of_chain(int masses) {
    Text text = {0};
    text_add(&text, "[energy]\ncoordinates = x0");
    for (int i = 1; i < masses; i++) {
        text_printf(&text, ", x%d", i);
    }
    text_add(&text, "\nkinetic = x0'^2/2");
    for (int i = 1; i < masses; i++) {
        text_printf(&text, " + x%d'^2/2", i);
    }
    text_add(&text, "\npotential = x0^2/2");
    for (int i = 1; i < masses; i++) {
        text_printf(&text, " + (x%d - x%d)^2/2", i, i - 1);
    }
    const Loaded loaded = load_text(text_string(&text), NULL);
    text_free(&text);
    return loaded.study ? loaded.study->model->graph->count : -1;
}

Test(lagrange, a_chain_grows_in_proportion_up_to_the_limit_of_states) {
    const int small = nodes_of_chain(500);
    cr_expect_gt(small, 500);
    cr_expect_lt(nodes_of_chain(2000), 4.1 * small);
    cr_expect_eq(nodes_of_chain(10001), -1);
}
