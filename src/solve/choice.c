// Chooses a problem's methods: the one that the study names, or those of `auto`.
#include "solve/problem.h"

#include <strings.h>

static const double TOLERANCE_IF_SWEPT = 1e-8;
// A series beats Runge-Kutta up to this many nodes for each square of its order: about six
// products of changing values. Measures have no say in this: adding one must not change the steps.
enum { SERIES_SIZE = 11, MOST_NODES_IF_NAMED = 1000000 };

static double tolerance_of(const Problem *problem, const SolverSettings *settings) {
    const Node *rtol = &problem->graph->nodes[settings->rtol];
    return (rtol->op == OP_CONST ? rtol->value : TOLERANCE_IF_SWEPT) * settings->tolerance_scale;
}

static Smoothness smoothness_of(const Problem *problem, Arena *arena) {
    const Graph *graph = problem->graph;
    const ExprList nodes =
        expr_reachable(graph, arena, problem->system.forces, problem->size, USES_STATE | USES_TIME);
    Smoothness smoothness = SMOOTHNESS_SURE;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (is_kink(node->op)) return SMOOTHNESS_KINKED;
        const bool squares = node->op == OP_POW && expr_is_const(graph, node->operand[1]) &&
                             (graph->nodes[node->operand[1]].value == 2 ||
                              graph->nodes[node->operand[1]].value == 3);
        const bool divides =
            node->op == OP_DIV && (expr_uses(graph, node->operand[1]) & USES_MOTION);
        if (divides || (node->op > OP_DIV && !op_is_sinusoid(node->op) && !squares))
            smoothness = SMOOTHNESS_DOUBTFUL;
    }
    return smoothness;
}

static bool refuse_name(const SolverSettings *settings, Diagnostics *diag) {
    Text names = {0};
    for (int i = 0; i < METHOD_COUNT; i++) {
        text_printf(&names, ", %s", METHODS[i].name);
    }
    diag_error(diag, settings->method_span, "unknown method '%s'; choose from auto%s",
               settings->method, text_string(&names));
    text_free(&names);
    return false;
}

bool problem_choose_methods(Problem *problem, const Setup *setup, Diagnostics *diag) {
    const SolverSettings *settings = setup->settings;
    const Method **methods = problem->methods;
    if (!settings->method || strcasecmp(settings->method, "auto") == 0) {
        methods[METHOD_PLAIN] = method_for_stiffness();
        if (problem->algebraic_count > 0) return true;
        methods[METHOD_PLAIN] = method_for_tolerance(tolerance_of(problem, settings),
                                                     smoothness_of(problem, setup->arena));
        methods[METHOD_STIFF] = problem->size > 0 ? method_for_stiffness() : NULL;
        return true;
    }
    const Method *method = methods[METHOD_PLAIN] = method_named(settings->method);
    if (!method) return refuse_name(settings, diag);
    if (problem->algebraic_count > 0 && method->family != FAMILY_ROSENBROCK) {
        return diag_error(diag, settings->method_span,
                          "%s cannot solve algebraic equations; use auto or rodas5p", method->name);
    }
    if (method->fixed_step && settings->step == EXPR_NONE) {
        return diag_error(diag, settings->method_span,
                          "%s takes fixed steps; give their size, as in 'step = 0.01'",
                          method->name);
    }
    if (problem->size == 0)
        methods[METHOD_PLAIN] = method_named(method->fixed_step ? "rk4" : "tsit5");
    return true;
}

// A series knows nothing of a pulse that it has not yet reached.
static bool has_pulses(const Problem *problem) {
    for (int i = 0; i < problem->switch_count; i++) {
        const Switch *own = &problem->guards.items[i];
        if (own->role == ROLE_PULSE && own->in_equations) return true;
    }
    return false;
}

bool problem_choose_series(Problem *problem, const Setup *setup, Diagnostics *diag) {
    const bool named = problem->methods[METHOD_PLAIN]->family == FAMILY_TAYLOR;
    if (!named && (!problem->methods[METHOD_STIFF] || has_pulses(problem))) return true;
    Method *method = ARENA_NEW(setup->arena, Method, 1);
    *method = method_taylor(tolerance_of(problem, setup->settings));
    problem->series =
        taylor_series(problem->graph, setup->arena, &problem->system, method->order,
                      named ? MOST_NODES_IF_NAMED : SERIES_SIZE * method->order * method->order);
    if (!problem->series.terms) {
        return !named ||
               diag_error(
                   diag, setup->settings->method_span,
                   "taylor is for small, smooth models, of arithmetic, roots, fixed powers, and "
                   "exponential and trigonometric functions; use auto");
    }
    problem->series_kernel = problem_kernel_of(problem, problem->series.terms,
                                               (method->order + 1) * problem->series.row_size);
    method->name = arena_printf(setup->arena, "taylor of order %d", method->order);
    problem->methods[METHOD_SERIES] = method;
    problem->first_method = METHOD_SERIES;
    if (named) problem->methods[METHOD_PLAIN] = method_named("vern9");
    return true;
}
