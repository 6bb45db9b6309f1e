#include "verify/drive.h"

#include "expr/evaluate.h"
#include "expr/walk.h"
#include "model/clocks.h"
#include "model/structure.h"

#include <math.h>

// A period typed to five digits passes for whole.
static const double WHOLE = 1e-4;
static const double ROUNDING = 1e-12;
static const double MOMENT = 1e-8; // of a period
// By this share a parameter is moved, to see whether `stop` follows it.
static const double NUDGE = 0.013;
static const char WHOLE_PERIOD[] = "let 'stop' be a whole period";

static bool is_wave(const Graph *graph, ExprId id) {
    return cycle_of(graph, id) > 0 && graph->nodes[id].op != OP_FLOOR;
}

// Where time also enters otherwise, as in a pulse, the formulas may be meant for one period only.
static bool is_driven_by_waves_alone(const Graph *graph, ExprList nodes, Arena *arena) {
    bool *is_bare = ARENA_NEW(arena, bool, nodes.count);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (is_wave(graph, nodes.ids[i])) continue;
        is_bare[i] = node->op == OP_TIME;
        for (int k = 0; k < 3 && node->operand[k] != EXPR_NONE; k++) {
            const int at = expr_position(nodes, node->operand[k]);
            is_bare[i] |= at >= 0 && is_bare[at];
        }
        if (is_bare[i] && (expr_uses(graph, nodes.ids[i]) & USES_MOTION) != USES_TIME) return false;
    }
    return true;
}

static bool is_whole(double periods) {
    return !(fabs(periods - round(periods)) > WHOLE * periods);
}

// A wave may be cut short while the equations repeat, as with the square of a sine.
static bool equations_repeat(const Model *model, const Graph *graph, ExprList formulas,
                             Leaves leaves, double length, double periods, Arena *arena) {
    enum { MOMENTS = 16 };
    const int count = formulas.count;
    leaves.state = arbitrary_values(arena, 2 * model->state_count);
    leaves.rate = leaves.state + model->state_count;
    Evaluator *evaluator = evaluator_new(graph, arena, formulas.ids, count);
    double *values = ARENA_NEW(arena, double, 2 * MOMENTS * count);
    const double start = leaves.time;
    for (int k = 0; k < 2 * MOMENTS; k++) {
        leaves.time =
            start + length * (fmod(0.6180339887498949 * (k % MOMENTS + 1), 1) + (k >= MOMENTS));
        evaluator_run(evaluator, &leaves, values + k * count);
    }
    for (int i = 0; i < count; i++) {
        double swing = 0;
        double gap = 0;
        for (int k = 0; k < MOMENTS; k++) {
            swing = fmax(swing, fabs(values[k * count + i] - values[i]));
            gap = fmax(gap, fabs(values[k * count + i] - values[(k + MOMENTS) * count + i]));
        }
        if (gap > 2 * M_PI * WHOLE * periods * swing + ROUNDING * fabs(values[i])) return false;
    }
    return true;
}

// Not so one that only counts or logs.
static bool event_drives(const Model *model, const Event *own) {
    Arena arena = {0};
    ExprId *readers = NULL;
    int count = 0;
    for (int i = 0; i < model->equation_count; i++)
        *ARENA_PUSH(&arena, readers, count) = model->equations[i].residual;
    for (int i = 0; i < model->input_count; i++)
        *ARENA_PUSH(&arena, readers, count) = model->inputs[i].value;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event != own && i < event->action_count; i++)
            *ARENA_PUSH(&arena, readers, count) = event->actions[i].value;
    }
    const ExprList nodes =
        expr_reachable(model->graph, &arena, readers, count, USES_STATE | USES_RATE);
    bool drives = false;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &model->graph->nodes[nodes.ids[i]];
        for (int k = 0; (node->op == OP_STATE || node->op == OP_RATE) && k < own->action_count; k++)
            drives |= node->index == own->actions[k].state;
    }
    arena_free(&arena);
    return drives;
}

// The equations, and then the events' conditions and actions.
static ExprList formulas_of(const Model *model, Graph *graph, Arena *arena) {
    ExprList all = {0};
    for (int i = 0; i < model->equation_count; i++)
        *ARENA_PUSH(arena, all.ids, all.count) = model->equations[i].residual;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        if (!event_drives(model, event)) continue;
        *ARENA_PUSH(arena, all.ids, all.count) = event->condition;
        for (int i = 0; i < event->action_count; i++)
            *ARENA_PUSH(arena, all.ids, all.count) = event->actions[i].value;
    }
    model_expand_inputs(model, graph, all.ids, all.count);
    return all;
}

static double broken_waves(const Model *model, Leaves start, Leaves stop) {
    Arena arena = {0};
    Graph *graph = graph_copy(model->graph);
    const ExprList formulas = formulas_of(model, graph, &arena);
    const bool is_plain = is_driven_by_waves_alone(
        graph, expr_reachable(graph, &arena, formulas.ids, model->equation_count, USES_TIME),
        &arena);
    const ExprList nodes = expr_reachable(graph, &arena, formulas.ids, formulas.count, USES_TIME);
    double broken = 0;
    for (int i = 0; i < nodes.count; i++) {
        const double cycle = cycle_of(graph, nodes.ids[i]);
        if (cycle == 0 || (!is_plain && is_wave(graph, nodes.ids[i]))) continue;
        const ExprId angle = graph->nodes[nodes.ids[i]].operand[0];
        const double periods =
            fabs(expr_evaluate(graph, angle, &stop) - expr_evaluate(graph, angle, &start)) / cycle;
        if (!is_whole(periods)) broken = periods;
    }
    if (broken > 0 &&
        equations_repeat(model, graph, formulas, start, stop.time - start.time, broken, &arena))
        broken = 0;
    graph_free(graph);
    arena_free(&arena);
    return broken;
}

// It fires at the start only because the run begins there, and would not in later periods.
static bool holds_across_start(const Model *model, const Event *event, Leaves start, Leaves stop) {
    if ((expr_uses(model->graph, event->condition) & (USES_MOTION | USES_INPUT)) != USES_TIME)
        return false;
    const double moment = MOMENT * (stop.time - start.time);
    start.time += moment;
    stop.time -= moment;
    return expr_evaluate(model->graph, event->condition, &start) != 0 &&
           expr_evaluate(model->graph, event->condition, &stop) != 0;
}

static bool ticks_at_start(const Model *model, Leaves start) {
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        if (event_samples(event) && expr_evaluate(model->graph, event->first, &start) == start.time)
            return true;
    }
    return false;
}

// Gives NULL, or how the run differs from one period, and then what to do about it.
static const char *find_break(const Study *study, const double *parameters, const char **remedy,
                              Arena *arena) {
    const Model *model = study->model;
    Leaves start = {.parameter = parameters};
    Leaves stop = start;
    start.time = expr_evaluate(model->graph, study->solver.start, &stop);
    stop.time = expr_evaluate(model->graph, study->solver.stop, &start);
    double broken = broken_waves(model, start, stop);
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        if (event->period == EXPR_NONE) {
            if (!holds_across_start(model, event, start, stop) || !event_drives(model, event))
                continue;
            *remedy = "start the run where its condition is false or just turns true";
            return arena_printf(arena, "'%s' fires at the start, but would not a period later",
                                event->name);
        }
        const double period = expr_evaluate(model->graph, event->period, &start);
        const double ticks = (stop.time - start.time) / period;
        const double idle =
            (expr_evaluate(model->graph, event->first, &start) - start.time) / period;
        // Its tick at the end may stand for that at the start, unless that changes their order.
        const bool is_late = idle > 1 + (ticks_at_start(model, start) ? -MOMENT : MOMENT);
        if ((is_whole(ticks) && !is_late) || !event_drives(model, event)) continue;
        if (!is_late) {
            broken = ticks;
            continue;
        }
        *remedy = "take its 'from' modulo its period";
        return arena_printf(arena, "the clock '%s' sits out its first period", event->name);
    }
    *remedy = WHOLE_PERIOD;
    if (!(broken > 0)) return NULL;
    return arena_printf(arena, "the run lasts %.5g periods of a sine or a clock that drives it",
                        broken);
}

static const char *describe_broken_derivative(const Study *study, const double *parameters,
                                              Arena *arena) {
    const Study *wide = study->variations.widened;
    for (int i = 0; wide && i < study->variations.derivative_count; i++) {
        const DerivativeQuery *query = &study->variations.derivatives[i];
        double *nearby = ARENA_NEW(arena, double, wide->axis_count);
        for (int k = 0; k < study->axis_count; k++)
            nearby[k] = parameters[k];
        nearby[query->axis] += NUDGE * expr_evaluate(study->model->graph, query->parameter,
                                                     &(Leaves){.parameter = parameters});
        const char *remedy = NULL;
        if (find_break(wide, nearby, &remedy, arena) != NULL && remedy == WHOLE_PERIOD) {
            return arena_printf(arena,
                                "the run is a whole period only at this value of '%s', so the "
                                "derivative by it is not that of a periodic motion; write 'stop' "
                                "as a formula of it",
                                query->parameter_name);
        }
    }
    return NULL;
}

const char *describe_broken_period(const Study *study, const double *parameters, Arena *arena) {
    if (!study->variations.is_periodic && study->variations.multiplier_count == 0) return NULL;
    for (int i = 0; i < study->model->event_count; i++) {
        if (study->model->events[i].stops) return NULL;
    }
    const char *remedy = NULL;
    const char *cause = find_break(study, parameters, &remedy, arena);
    if (!cause) return describe_broken_derivative(study, parameters, arena);
    return arena_printf(arena, "%s, so %s; %s", cause,
                        study->variations.is_periodic
                            ? "the state that periodic() found does not go on repeating"
                            : "floquet() says nothing of stability",
                        remedy);
}
