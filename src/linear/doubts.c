#include "linear/doubts.h"

#include "expr/walk.h"
#include "linear/dynamics.h"
#include "model/clocks.h"

#include <math.h>

// Values that agree to this share are the same.
static const double SAME = 1e-6;

static bool differ(double a, double b) {
    return fabs(a - b) > SAME * (fmax(fabs(a), fabs(b)) + LEAST_STATE);
}

// Those with one of the `uses` that the slopes are formulas of.
static ExprList nodes_of_slopes(const OperatingPoint *point, unsigned uses, Arena *arena) {
    const Linearization *plan = point->plan;
    const Partials sets[] = {plan->by_state, plan->by_rate, plan->by_input};
    ExprId *roots = NULL;
    int count = 0;
    for (int set = 0; set < 3; set++) {
        for (int i = 0; i < sets[set].count; i++)
            *ARENA_PUSH(arena, roots, count) = sets[set].entries[i].value;
    }
    return expr_reachable(point->model->graph, arena, roots, count, uses);
}

static bool lists_state(const Graph *graph, ExprList nodes, int state) {
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op == OP_STATE && node->index == state) return true;
    }
    return false;
}

static bool slopes_change(OperatingPoint *point, int state, double value, Arena *arena) {
    const Linearization *plan = point->plan;
    const int count = plan->by_state.count + plan->by_rate.count + plan->by_input.count;
    const double *before = arena_copy(arena, point->by_state, (size_t)count, sizeof(double));
    const double kept = point->states[state];
    point->states[state] = value;
    point_evaluate(point);
    bool changed = false;
    for (int i = 0; i < count; i++)
        changed |= differ(before[i], point->by_state[i]);
    point->states[state] = kept;
    point_evaluate(point);
    return changed;
}

// A state that ticks move to and fro may well be steady on average, as a converter's switch is.
static const char *describe_switching(OperatingPoint *point, ExprList nodes, Arena *arena) {
    const Model *model = point->model;
    const ClockRole *roles = point->plan->clock_roles;
    int row = model->equation_count + point->plan->output_count;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event_samples(event) && i < event->action_count; i++) {
            const int state = event->actions[i].state;
            const double value = point->rows[row++];
            if (roles[state] < CLOCKED_SWITCH || !differ(value, point->states[state]) ||
                !lists_state(model->graph, nodes, state) ||
                (roles[state] == CLOCKED_FOLLOWER && !slopes_change(point, state, value, arena)))
                continue;
            return arena_printf(arena,
                                "the linearised model is that for %s = %.4g (in SI), though the "
                                "clock '%s' changes it; floquet() follows a whole period",
                                model->states[state].name, point->states[state], event->name);
        }
    }
    return NULL;
}

// Only where the point matters, and none has been given for the input.
static const char *describe_cut(const OperatingPoint *point, ExprList nodes, Arena *arena) {
    const Model *model = point->model;
    const Leaves leaves = {.parameter = point->parameters,
                           .time = point->time,
                           .state = point->states,
                           .rate = point->rates,
                           .input = point->inputs};
    for (int i = 0; i < model->input_count && nodes.count > 0 && point->plan->trim; i++) {
        const ExprId formula = model->inputs[i].value;
        if (point->plan->point[model->state_count + i] != EXPR_ZERO ||
            !(expr_uses(model->graph, formula) & USES_STATE))
            continue;
        const double value = expr_evaluate(model->graph, formula, &leaves);
        if (!(fabs(value) > LEAST_STATE)) continue;
        return arena_printf(arena,
                            "trim held the input '%s' at 0, though its formula gives %.4g (in SI) "
                            "there, so this is not where the closed loop settles; give its value "
                            "in [linearize]",
                            model->inputs[i].name, value);
    }
    return NULL;
}

// Growth and margins are exact all the same.
static bool asks_for_frequencies(const Linearization *plan) {
    bool asks = plan->is_drawn || !linearization_is_used(plan);
    for (int i = 0; i < plan->query_count; i++) {
        const QueryKind kind = plan->queries[i].kind;
        asks |= kind == QUERY_MODE || kind == QUERY_DAMPING || kind == QUERY_PEAK_GAIN ||
                kind == QUERY_BANDWIDTH;
    }
    return asks;
}

static const char *describe_aliasing(const StateSpace *space, Arena *arena) {
    Dynamics dynamics;
    if (!space->averaged || !asks_for_frequencies(space->point.plan) ||
        dynamics_find(space, arena, &dynamics) || dynamics.period == 0)
        return NULL;
    const DenseMatrix a = matrix_zero(arena, space->order, space->order);
    for (int i = 0; i < a.rows * a.columns; i++) {
        a.entries[i] =
            state_space_rate_slope(space, space->states[i / a.rows], space->states[i % a.rows]);
    }
    const Spectrum *between = spectrum_of(arena, a, 0);
    for (int i = 0; between && i < between->mode_count; i++) {
        const Mode *mode = &between->modes[i];
        if (mode->imaginary * dynamics.period <= M_PI || mode->damping > M_SQRT1_2) continue;
        return arena_printf(arena,
                            "a mode of %.4g rad/s lies above half the clocks' rate, %.4g rad/s, so "
                            "modes and peaks show only its alias",
                            mode->frequency, M_PI / dynamics.period);
    }
    return NULL;
}

// The sampled model holds its inputs over the period. A loop that is not sampled so at its cut
// gains a delay from that.
static const char *describe_held_cut(const StateSpace *space, Arena *arena) {
    const Linearization *plan = space->point.plan;
    const Model *model = space->point.model;
    Dynamics dynamics = {0};
    for (int i = 0; i < plan->query_count && space->averaged; i++) {
        const LinearQuery *query = &plan->queries[i];
        if (query->kind != QUERY_GAIN_MARGIN && query->kind != QUERY_PHASE_MARGIN) continue;
        if (dynamics.period == 0 &&
            (dynamics_find(space, arena, &dynamics) || dynamics.period == 0))
            return NULL;
        const int input = query->column - model->state_count;
        if (!dynamics.is_read_between[input] || !dynamics.changes_between[query->output]) continue;
        return arena_printf(arena,
                            "the margins are those with '%s' held over the clocks' common period, "
                            "%.4g s, though the loop acts within that; cut it where the slowest "
                            "clock reads or sets it, or leave that clock out",
                            model->inputs[input].name, dynamics.period);
    }
    return NULL;
}

// A comparison of the motion with a carrier acts through the instant at which it switches.
static bool modulates_pulses(const OperatingPoint *point, Arena *arena) {
    const Graph *graph = point->model->graph;
    const ExprList nodes =
        expr_reachable(graph, arena, point->plan->rows, point->model->equation_count, USES_TIME);
    bool *cycles = ARENA_NEW(arena, bool, nodes.count + 1) + 1;
    for (int i = 0; i < nodes.count; i++)
        cycles[i] = cycle_of(graph, nodes.ids[i]) > 0;
    expr_spread_marks(graph, nodes, cycles);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (cycles[i] && (node->op == OP_LESS || node->op == OP_LESS_EQUAL) &&
            (node->uses & (USES_STATE | USES_INPUT)))
            return true;
    }
    return false;
}

// The modes at one moment may be meant, but they say nothing of stability.
static const char *describe_cycling(const StateSpace *space, Arena *arena) {
    const Linearization *plan = space->point.plan;
    bool asks_for_stability = space->averaged != NULL;
    bool asks_for_loop = false;
    for (int i = 0; i < plan->query_count; i++) {
        asks_for_stability |= plan->queries[i].kind == QUERY_GROWTH;
        asks_for_loop |= plan->queries[i].kind >= QUERY_GAIN;
    }
    if ((asks_for_loop || asks_for_stability) && modulates_pulses(&space->point, arena)) {
        return "the linearised model misses what acts by switching against a carrier, as PWM "
               "does; write its average, or use floquet() and derivative()";
    }
    const ExprList nodes = nodes_of_slopes(&space->point, USES_TIME, arena);
    for (int i = 0; i < nodes.count && asks_for_stability; i++) {
        if (cycle_of(space->point.model->graph, nodes.ids[i]) == 0) continue;
        return "the linearised model is that at the start, though its coefficients cycle with "
               "time; floquet() follows a whole period";
    }
    return NULL;
}

static const char *describe_degeneracy(const StateSpace *space) {
    const Linearization *plan = space->point.plan;
    for (int i = 0; i < plan->query_count && space->trimmed.is_degenerate; i++) {
        if (plan->queries[i].kind != QUERY_GROWTH && plan->queries[i].kind != QUERY_POLE) continue;
        return "trim found a degenerate equilibrium: an eigenvalue is 0 within its accuracy, so "
               "the sign of that one says nothing about stability";
    }
    return NULL;
}

const char *describe_doubt(StateSpace *space, Arena *arena) {
    const char *caveat = state_space_caveat(space, arena);
    if (caveat) return caveat;
    Arena scratch = {0};
    const ExprList nodes = nodes_of_slopes(&space->point, USES_STATE | USES_INPUT, &scratch);
    const char *doubt = describe_cut(&space->point, nodes, &scratch);
    if (!doubt) doubt = describe_degeneracy(space);
    if (!doubt) doubt = describe_switching(&space->point, nodes, &scratch);
    if (!doubt) doubt = describe_cycling(space, &scratch);
    if (!doubt) doubt = describe_held_cut(space, &scratch);
    if (!doubt) doubt = describe_aliasing(space, &scratch);
    if (doubt) doubt = arena_printf(arena, "%s", doubt);
    arena_free(&scratch);
    return doubt;
}
