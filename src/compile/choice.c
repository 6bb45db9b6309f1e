// Chooses a system's methods: the one that the study names, or those of `auto`.
#include "compile/builder.h"
#include "compile/contacts/contacts.h"
#include "compile/discontinuities/kinks.h"
#include "compile/fmu/fmu_system.h"
#include "compile/taylor_series.h"
#include "fmu/binding.h"

#include <string.h>
#include <strings.h>

static const double TOLERANCE_IF_SWEPT = 1e-8;
// A series beats Runge-Kutta up to this many nodes for each square of its order: about six
// products of changing values. (A 5-link pendulum takes 1.6 times as long as with vern8.)
// Measures have no say in this: adding one must not change the steps.
enum { SERIES_SIZE = 11, SHORT_SERIES_SIZE = 60, MOST_NODES_IF_NAMED = 1000000 };

static double tolerance_of(const SystemBuilder *builder, const SolverSettings *settings) {
    const Node *rtol = &builder->graph->nodes[settings->rtol];
    return (rtol->op == OP_CONST ? rtol->value : TOLERANCE_IF_SWEPT) * settings->tolerance_scale;
}

static Smoothness smoothness_of(const SystemBuilder *builder, Arena *arena) {
    const Graph *graph = builder->graph;
    const ExprList nodes = expr_reachable(graph, arena, builder->equations.forces,
                                          builder->system.size, USES_STATE | USES_TIME);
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

static bool choose_own_methods(SystemBuilder *builder, const Setup *setup, Diagnostics *diag) {
    const SolverSettings *settings = setup->settings;
    const Method **methods = builder->system.methods;
    if (!settings->method || strcasecmp(settings->method, "auto") == 0) {
        methods[METHOD_PLAIN] = method_for_stiffness();
        if (builder->system.algebraic.count > 0) return true;
        methods[METHOD_PLAIN] = method_for_tolerance(tolerance_of(builder, settings),
                                                     smoothness_of(builder, setup->arena));
        methods[METHOD_STIFF] = builder->system.size > 0 ? method_for_stiffness() : NULL;
        return true;
    }
    const Method *method = methods[METHOD_PLAIN] = method_named(settings->method);
    if (!method) return refuse_name(settings, diag);
    if (builder->system.algebraic.count > 0 && !method->stiffly_accurate) {
        return diag_error(diag, settings->method_span,
                          "%s cannot solve algebraic equations; use auto or rodas5p", method->name);
    }
    if (method->fixed_step && settings->step == EXPR_NONE) {
        return diag_error(diag, settings->method_span,
                          "%s takes fixed steps; give their size, as in 'step = 0.01'",
                          method->name);
    }
    if (builder->system.size == 0)
        methods[METHOD_PLAIN] = method_named(method->fixed_step ? "rk4" : "tsit5");
    return true;
}

bool choose_methods(SystemBuilder *builder, const Setup *setup, Diagnostics *diag) {
    const FmuBinding *fmu = builder->model->fmu;
    const Method **methods = builder->system.methods;
    const Span named_at = setup->settings->method_span;
    if (!choose_own_methods(builder, setup, diag)) return false;
    if (!fmu) return true;
    if (fmu->interface == FMU_COSIMULATION) {
        methods[METHOD_PLAIN] = &COSIMULATION;
        methods[METHOD_STIFF] = NULL;
        return strcasecmp(setup->settings->method, "auto") == 0 ||
               diag_error(diag, named_at, "under co-simulation the FMU has its own method");
    }
    if (methods[METHOD_PLAIN]->needs_series)
        return diag_error(
            diag, named_at,
            "taylor needs the model's formulas, and an FMU does not show them; use auto");
    if (fmu_affords_jacobian(builder)) return true;
    methods[METHOD_STIFF] = NULL;
    return !methods[METHOD_PLAIN]->needs_jacobian ||
           diag_error(diag, named_at,
                      "the FMU's Jacobian is too large for %s to take by differences; use an "
                      "explicit method, or co-simulation",
                      methods[METHOD_PLAIN]->name);
}

bool choose_series(SystemBuilder *builder, const Setup *setup, Diagnostics *diag) {
    if (builder->model->fmu) return true;
    const bool named = builder->system.methods[METHOD_PLAIN]->needs_series;
    if (!named && !builder->system.methods[METHOD_STIFF]) return true;
    Method *method = ARENA_NEW(setup->arena, Method, 1);
    *method = method_taylor(tolerance_of(builder, setup->settings));
    const MassSystem equations = equations_in_flight(builder, setup->arena);
    const TaylorSeries series =
        taylor_series(builder->graph, setup->arena, &equations, method->order,
                      named ? MOST_NODES_IF_NAMED : SERIES_SIZE * method->order * method->order);
    if (!series.terms) {
        return !named ||
               diag_error(
                   diag, setup->settings->method_span,
                   "taylor is for small, smooth models, of arithmetic, roots, fixed powers, and "
                   "exponential and trigonometric functions; use auto");
    }
    builder->system.series.kernel =
        builder_kernel_of(builder, series.terms, (method->order + 1) * series.row_size);
    builder->system.series.row_size = series.row_size;
    method->name = arena_printf(setup->arena, "taylor of order %d", method->order);
    builder->system.methods[METHOD_SERIES] = method;
    builder->system.first_method = METHOD_SERIES;
    if (named) builder->system.methods[METHOD_PLAIN] = method_named("vern9");
    return true;
}

static bool has_known_instants(const System *system) {
    for (int i = 0; i < system->event_count; i++) {
        if (system->events[i].clock) return true;
    }
    return system->timing;
}

static void build_short_series(SystemBuilder *builder, const TaylorSeries *series) {
    System *system = &builder->system;
    Arena arena = {0};
    const int terms = (series->order + 1) * series->row_size;
    ExprId *outputs = ARENA_NEW(&arena, ExprId, terms + 1);
    const ExprId *ends = taylor_step(builder->graph, &arena, series, builder->rates, system->size,
                                     expr_leaf(builder->graph, OP_MODE, RUN_SPAN),
                                     builder->frame.contents + system->record.atol);
    memcpy(outputs, series->terms, (size_t)terms * sizeof(ExprId));
    memcpy(outputs, ends, (size_t)system->size * sizeof(ExprId));
    outputs[terms] = ends[system->size];
    builder->long_chains = true;
    system->short_series =
        (SeriesPlan){builder_kernel_of(builder, outputs, terms + 1), series->row_size};
    builder->long_chains = false;
    arena_free(&arena);
}

void choose_short_method(SystemBuilder *builder, const Setup *setup) {
    const Method **methods = builder->system.methods;
    if (!methods[METHOD_STIFF] || builder->model->fmu || !has_known_instants(&builder->system))
        return;
    if (methods[METHOD_PLAIN]->order > 5) methods[METHOD_SHORT] = method_named("tsit5");
    Method *method = ARENA_NEW(setup->arena, Method, 1);
    *method = method_short_series(tolerance_of(builder, setup->settings));
    const TaylorSeries series =
        taylor_series(builder->graph, setup->arena, &builder->equations, method->order,
                      SHORT_SERIES_SIZE * method->order * method->order);
    if (!series.terms) return;
    build_short_series(builder, &series);
    method->name = arena_printf(setup->arena, "taylor of order %d", method->order);
    methods[METHOD_SHORT] = method;
}
