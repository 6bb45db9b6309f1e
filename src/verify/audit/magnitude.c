#include "verify/audit/magnitude.h"

#include "expr/evaluate.h"
#include "expr/walk.h"
#include "study/shapes.h"
#include "system/hidden_state.h"

#include <math.h>

enum { TRACE_POINTS = 64 };

// The largest absolute value of each node over the run.
typedef struct NodePeaks {
    ExprList nodes;
    const double *values; // NULL until they are known
} NodePeaks;

struct Gauge {
    const Study *whole;
    const Study *study; // of the run's shape
    const Rerun *run;
    Arena *arena;
    const Reducer **reducers; // by result
    double *results;          // the magnitude of each result; NaN until it is known
    NodePeaks *passes;        // of all the signals of each
};

// An FMU cannot be asked from here: its variables have their peaks, but formulas take them as 0.
static void take_traced(const Graph *graph, ExprId id, double value, double *slots[OP_MODE],
                        ExprList nodes, double *peaks) {
    const Node *node = &graph->nodes[id];
    if (node->op == OP_OUTCOME) {
        double *peak = &peaks[expr_position(nodes, id)];
        *peak = fmax(*peak, fabs(value));
    } else {
        slots[node->op][node->index] = value;
    }
}

static bool is_traced_leaf(Op op) {
    return op == OP_STATE || op == OP_RATE || op == OP_INPUT || op == OP_INTEGRAL;
}

static double *find_peaks(Gauge *gauge, const Graph *graph, ExprList nodes, int pass) {
    Arena *arena = gauge->arena;
    ExprId *roots = ARENA_NEW(arena, ExprId, nodes.count);
    Signal *signals = ARENA_NEW(arena, Signal, nodes.count);
    int signal_count = 0;
    int slot_count = 1;
    bool moves = false;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        roots[i] = node->uses & USES_ROW ? EXPR_NONE : nodes.ids[i];
        moves = moves || node->uses & USES_MOTION;
        const bool of_fmu = node->op == OP_OUTCOME && gauge->study->model->fmu;
        if (!is_traced_leaf(node->op) && !of_fmu) continue;
        signals[signal_count++] = (Signal){"", {.text = "", .factor = 1}, nodes.ids[i], pass};
        if (node->index >= slot_count) slot_count = node->index + 1;
    }
    Trace trace = {.count = 1, .times = ARENA_NEW(arena, double, 1)};
    if (moves) {
        const TraceRequest request = {.parameters = gauge->run->parameters,
                                      .signals = signals,
                                      .signal_count = signal_count,
                                      .count = TRACE_POINTS};
        trace = solver_trace_own(gauge->run->solver, &request, arena);
    }
    double *slots[OP_MODE] = {0};
    for (int op = OP_STATE; op < OP_MODE; op++)
        slots[op] = ARENA_NEW(arena, double, slot_count);
    Leaves leaves = {.parameter = gauge->run->parameters,
                     .result = gauge->run->results,
                     .state = slots[OP_STATE],
                     .rate = slots[OP_RATE],
                     .input = slots[OP_INPUT],
                     .integral = slots[OP_INTEGRAL],
                     .mode = ARENA_NEW(arena, double, HIDDEN_SLOTS)};
    Evaluator *evaluator = evaluator_new(graph, arena, roots, nodes.count);
    double *values = ARENA_NEW(arena, double, nodes.count);
    double *peaks = ARENA_NEW(arena, double, nodes.count);
    for (size_t point = 0; point < trace.count; point++) {
        leaves.time = trace.times[point];
        for (int s = 0; s < signal_count; s++) {
            take_traced(graph, signals[s].value, trace.values[s][point], slots, nodes, peaks);
        }
        evaluator_run(evaluator, &leaves, values);
        for (int i = 0; i < nodes.count; i++) {
            if (isfinite(values[i])) peaks[i] = fmax(peaks[i], fabs(values[i]));
        }
    }
    return peaks;
}

static NodePeaks peaks_of_pass(Gauge *gauge, int pass) {
    const Study *study = gauge->study;
    NodePeaks *peaks = &gauge->passes[pass];
    if (peaks->values) return *peaks;
    ExprId *signals = ARENA_NEW(gauge->arena, ExprId, study->reducer_count);
    for (int i = 0; i < study->reducer_count; i++) {
        const Reducer *reducer = &study->reducers[i];
        signals[i] =
            reducer->pass == pass && !reducer->only_for_traces ? reducer->signal : EXPR_ZERO;
    }
    peaks->nodes =
        expr_reachable(study->model->graph, gauge->arena, signals, study->reducer_count, 0);
    peaks->values = find_peaks(gauge, study->model->graph, peaks->nodes, pass);
    return *peaks;
}

static double formula_magnitude(Gauge *gauge, const Graph *graph, ExprId formula, NodePeaks known);

static double result_magnitude(Gauge *gauge, int result) {
    if (!isnan(gauge->results[result])) return gauge->results[result];
    const Reducer *reducer = gauge->reducers[result];
    const ReducerKind kind = reducer ? reducer->kind : REDUCE_COUNT;
    double magnitude = 0;
    if (kind == REDUCE_AT && result != reducer->result) {
        magnitude = fabs(gauge->run->results[result]); // its time
    } else if ((kind == REDUCE_AT || kind == REDUCE_MAX || kind == REDUCE_DRIFT ||
                kind == REDUCE_INTEGRAL) &&
               result == reducer->result) {
        magnitude = formula_magnitude(gauge, gauge->study->model->graph, reducer->signal,
                                      peaks_of_pass(gauge, reducer->pass));
        if (kind == REDUCE_INTEGRAL) magnitude *= fabs(gauge->run->results[result + 1]);
    }
    gauge->results[result] = magnitude > 0 ? magnitude : 0;
    return gauge->results[result];
}

// What a node would come to if nothing in it cancelled. 0 where only its own peak tells.
static double uncancelled(Gauge *gauge, const Graph *graph, const Node *node, const double of[3],
                          double second_peak) {
    const bool second_moves = expr_uses(graph, node->operand[1]) & USES_MOTION;
    switch (node->op) {
    case OP_RESULT: return result_magnitude(gauge, node->index);
    case OP_NEG:
    case OP_ABS:
    case OP_ADD:
    case OP_SUB:
    case OP_HYPOT:
    case OP_MAX: return fmax(of[0], of[1]);
    case OP_SELECT: return fmin(of[1], of[2]);
    case OP_MUL: return of[0] * of[1];
    case OP_DIV: return second_moves ? 0 : of[0] / second_peak;
    case OP_SQRT: return sqrt(of[0]);
    case OP_POW: return graph->nodes[node->operand[1]].value > 0 ? pow(of[0], second_peak) : 0;
    case OP_SIN:
    case OP_TANH:
    case OP_ATAN: return fmin(of[0], 1);
    default: return 0;
    }
}

static double formula_magnitude(Gauge *gauge, const Graph *graph, ExprId formula, NodePeaks known) {
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(graph, &scratch, &formula, 1, 0);
    double *peaks = ARENA_NEW(&scratch, double, nodes.count);
    double *magnitudes = ARENA_NEW(&scratch, double, nodes.count);
    for (int i = 0; i < nodes.count; i++) {
        peaks[i] = known.values[expr_position(known.nodes, nodes.ids[i])];
    }
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        double of[3] = {0};
        double second_peak = 0;
        for (int k = 0; k < 3 && node->operand[k] != EXPR_NONE; k++) {
            const int at = expr_position(nodes, node->operand[k]);
            of[k] = magnitudes[at];
            if (k == 1) second_peak = peaks[at];
        }
        // Where the parameters choose a side, the other has no say.
        if (node->op == OP_SELECT && expr_uses(graph, node->operand[0]) == USES_PARAMETER)
            of[1] = of[2] = of[peaks[expr_position(nodes, node->operand[0])] != 0 ? 1 : 2];
        const double magnitude = uncancelled(gauge, graph, node, of, second_peak);
        magnitudes[i] = isfinite(magnitude) ? fmax(magnitude, peaks[i]) : peaks[i];
    }
    const double magnitude = magnitudes[nodes.count - 1];
    arena_free(&scratch);
    return magnitude;
}

Gauge *gauge_new(const Study *study, const Rerun *run, Arena *arena) {
    const Study *shape = study_of_run(study, run->parameters);
    Gauge *gauge = ARENA_NEW(arena, Gauge, 1);
    *gauge = (Gauge){study,
                     shape,
                     run,
                     arena,
                     .reducers = ARENA_NEW(arena, const Reducer *, study->result_count),
                     .results = ARENA_NEW(arena, double, study->result_count),
                     .passes = ARENA_NEW(arena, NodePeaks, shape->pass_count)};
    for (int i = 0; i < study->result_count; i++)
        gauge->results[i] = NAN;
    for (const Reducer *r = shape->reducers; r < shape->reducers + shape->reducer_count; r++) {
        if (!r->only_for_traces) gauge->reducers[r->result] = gauge->reducers[r->result + 1] = r;
    }
    return gauge;
}

double terms_magnitude(Gauge *gauge, ExprId formula) {
    if (formula == EXPR_NONE) return 0;
    const Graph *graph = gauge->whole->model->graph;
    const ExprList nodes = expr_reachable(graph, gauge->arena, &formula, 1, 0);
    return formula_magnitude(gauge, graph, formula,
                             (NodePeaks){nodes, find_peaks(gauge, graph, nodes, 0)});
}
