#include "expr/evaluate.h"
#include "support/loading.h"

#include <criterion/criterion.h>

#define SAMPLED(clock)                                                                             \
    "[study]\nstart = 2\nstop = 3\n[parameters]\nevery = 0.25\nL = 1 m\n[equations]\nx' = u\n"     \
    "[initial]\nu = 0\nx = L\n[events]\ntick = " clock " then u = every\n"

static void expect_clock(const char *text, double period, double first) {
    const Model *model = load_text(text, NULL).study->model;
    cr_expect_eq(model->events[0].condition, EXPR_ZERO);
    cr_expect_eq(expr_evaluate(model->graph, model->events[0].period, &(Leaves){0}), period);
    cr_expect_eq(expr_evaluate(model->graph, model->events[0].first, &(Leaves){0}), first);
}

Test(clocks, tick_from_the_start_or_from_a_given_time) {
    expect_clock(SAMPLED("every 2*every"), 0.5, 2);
    expect_clock(SAMPLED("every 10 [ms], from = 3 - every"), 0.01, 2.75);
    expect_clock(SAMPLED("every 10 ms, from = 2.5 s"), 0.01, 2.5);
    expect_clock(SAMPLED("every 10 ms"), 0.01, 2);
    cr_expect_eq(load_text(SAMPLED("when t > every"), NULL).study->model->events[0].period,
                 EXPR_NONE);
}

Test(clocks, mistakes_are_refused_with_their_cause) {
    static const BadInput INPUTS[] = {
        {SAMPLED("every 0"), "period must be above zero"},
        {SAMPLED("every 1/0"), "finite"},
        {SAMPLED("every x"), "'x'"},
        {SAMPLED("every 5 Hz"), "Hz"},
        {SAMPLED("every 1, until = 2"), "from = TIME"},
        {SAMPLED("each 1"), "'name = every PERIOD'"},
    };
    EXPECT_REFUSED(INPUTS);
}
