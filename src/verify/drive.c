#include "verify/drive.h"

#include "expr/evaluate.h"
#include "expr/walk.h"
#include "model/clocks.h"
#include "model/structure.h"

#include <math.h>

// A period typed to five digits passes for whole.
static const double WHOLE = 1e-4;
static const double ROUNDING = 1e-12;

static bool is_wave(const Graph *graph, ExprId id) {
    const Op op = graph->nodes[id].op;
    return (op == OP_SIN || op == OP_COS) &&
           (expr_uses(graph, id) & (USES_MOTION | USES_ROW)) == USES_TIME;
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
static bool equations_repeat(const Model *model, const Graph *graph, const ExprId *residuals,
                             Leaves leaves, double length, double periods, Arena *arena) {
    enum { MOMENTS = 16 };
    const int count = model->equation_count;
    leaves.state = arbitrary_values(arena, 2 * model->state_count);
    leaves.rate = leaves.state + model->state_count;
    Evaluator *evaluator = evaluator_new(graph, arena, residuals, count);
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

static double broken_waves(const Model *model, Leaves start, Leaves stop) {
    Arena arena = {0};
    Graph *graph = graph_copy(model->graph);
    ExprId *residuals = ARENA_NEW(&arena, ExprId, model->equation_count);
    for (int i = 0; i < model->equation_count; i++)
        residuals[i] = model->equations[i].residual;
    model_expand_inputs(model, graph, residuals, model->equation_count);
    const ExprList nodes =
        expr_reachable(graph, &arena, residuals, model->equation_count, USES_TIME);
    double broken = 0;
    const bool is_plain = is_driven_by_waves_alone(graph, nodes, &arena);
    for (int i = 0; i < nodes.count && is_plain; i++) {
        if (!is_wave(graph, nodes.ids[i])) continue;
        const ExprId angle = graph->nodes[nodes.ids[i]].operand[0];
        const double periods =
            fabs(expr_evaluate(graph, angle, &stop) - expr_evaluate(graph, angle, &start)) /
            (2 * M_PI);
        if (!is_whole(periods)) broken = periods;
    }
    if (broken > 0 &&
        equations_repeat(model, graph, residuals, start, stop.time - start.time, broken, &arena))
        broken = 0;
    graph_free(graph);
    arena_free(&arena);
    return broken;
}

// Not so a clock that only counts or logs.
static bool clock_drives(const Model *model, const Event *clock) {
    Arena arena = {0};
    ExprId *readers = NULL;
    int count = 0;
    for (int i = 0; i < model->equation_count; i++)
        *ARENA_PUSH(&arena, readers, count) = model->equations[i].residual;
    for (int i = 0; i < model->input_count; i++)
        *ARENA_PUSH(&arena, readers, count) = model->inputs[i].value;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event != clock && i < event->action_count; i++)
            *ARENA_PUSH(&arena, readers, count) = event->actions[i].value;
    }
    const ExprList nodes =
        expr_reachable(model->graph, &arena, readers, count, USES_STATE | USES_RATE);
    bool drives = false;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &model->graph->nodes[nodes.ids[i]];
        for (int k = 0; (node->op == OP_STATE || node->op == OP_RATE) && k < clock->action_count;
             k++)
            drives |= node->index == clock->actions[k].state;
    }
    arena_free(&arena);
    return drives;
}

const char *describe_broken_period(const Study *study, const double *parameters, Arena *arena) {
    const Model *model = study->model;
    if (!study->variations.is_periodic && study->variations.multiplier_count == 0) return NULL;
    for (int i = 0; i < model->event_count; i++) {
        if (model->events[i].stops) return NULL;
    }
    Leaves start = {.parameter = parameters};
    Leaves stop = start;
    start.time = expr_evaluate(model->graph, study->solver.start, &stop);
    stop.time = expr_evaluate(model->graph, study->solver.stop, &start);
    double broken = broken_waves(model, start, stop);
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        if (!event_samples(event)) continue;
        const double ticks =
            (stop.time - start.time) / expr_evaluate(model->graph, event->period, &start);
        if (!is_whole(ticks) && clock_drives(model, event)) broken = ticks;
    }
    if (!(broken > 0)) return NULL;
    return arena_printf(arena,
                        "the run lasts %.5g periods of a sine or a clock that drives it, so %s; "
                        "let 'stop' be a whole period",
                        broken,
                        study->variations.is_periodic
                            ? "the state that periodic() found does not go on repeating"
                            : "floquet() says nothing of stability");
}
