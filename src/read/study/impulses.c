// What the impulses in a window make of a reducer of reactions, which has only their finite part.
#include "expr/walk.h"
#include "read/study/stages.h"

static const Constraint *struck_constraint(const Mechanism *mechanism, int multiplier) {
    if (mechanism->constraint_count == 0) return NULL;
    const int k = multiplier - mechanism->constraints[0].multiplier;
    const bool is_one = k >= 0 && k < mechanism->constraint_count;
    return is_one && mechanism->constraints[k].impulse_count ? &mechanism->constraints[k] : NULL;
}

// How many impulses the reactions in a signal have had; those in running integrals apart.
typedef struct ImpulseCounts {
    ExprId direct, integrated;
} ImpulseCounts;

static ImpulseCounts count_impulses(const Reader *reader, ExprId signal, Arena *arena) {
    Graph *graph = reader->lowerer.graph;
    ImpulseCounts counts = {EXPR_ZERO, EXPR_ZERO};
    const ExprList nodes = expr_reachable(graph, arena, &signal, 1, USES_RATE | USES_INTEGRAL);
    for (int i = 0; i < nodes.count; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        if (node.op == OP_INTEGRAL) {
            const ImpulseCounts inner =
                count_impulses(reader, reader->lowerer.integrands[node.index], arena);
            counts.integrated =
                expr_add(graph, counts.integrated, expr_add(graph, inner.direct, inner.integrated));
        }
        const Constraint *own =
            node.op == OP_RATE ? struck_constraint(&reader->study->model->mechanism, node.index)
                               : NULL;
        if (own)
            counts.direct =
                expr_add(graph, counts.direct, expr_leaf(graph, OP_STATE, own->impulse_count));
    }
    return counts;
}

// The signal's own impulses so far. EXPR_NONE unless it has the reactions in fixed proportions.
static ExprId sum_impulses(const Reader *reader, ExprId signal, Arena *arena) {
    Graph *graph = reader->lowerer.graph;
    const Partials slopes = expr_partials(graph, arena, &signal, 1, OP_RATE);
    ExprId sum = EXPR_ZERO;
    for (const Partial *slope = slopes.entries; slope < slopes.entries + slopes.count; slope++) {
        const Constraint *own = struck_constraint(&reader->study->model->mechanism, slope->index);
        if (!own) continue;
        if (expr_uses(graph, slope->value) & (USES_MOTION | USES_INTEGRAL)) return EXPR_NONE;
        sum = expr_add(graph, sum,
                       expr_mul(graph, slope->value, expr_leaf(graph, OP_STATE, own->impulse_sum)));
    }
    return sum;
}

static ExprId unless_counted(Reader *reader, ExprId count, Window window, ExprId value) {
    if (count == EXPR_ZERO) return value;
    Graph *graph = reader->lowerer.graph;
    const ExprId within = reader_reduce(reader, REDUCE_DRIFT, count, window, 0);
    return expr_mul(
        graph, value,
        missing_unless(graph, expr_binary(graph, OP_EQUAL, within, EXPR_ZERO), EXPR_ONE));
}

ExprId with_impulses(Reader *reader, ReducerKind kind, ExprId signal, Window window, ExprId value) {
    Graph *graph = reader->lowerer.graph;
    const Mechanism *mechanism = &reader->study->model->mechanism;
    if (reader->lowerer.failed || mechanism->constraint_count == 0 ||
        !mechanism->constraints[0].impulse_count)
        return value;
    Arena arena = {0};
    const ImpulseCounts counts = count_impulses(reader, signal, &arena);
    const ExprId sum = kind == REDUCE_INTEGRAL ? sum_impulses(reader, signal, &arena) : EXPR_NONE;
    arena_free(&arena);
    const Window so_far = {window_whole_run().from, window.until};
    value = unless_counted(reader, counts.integrated, so_far, value);
    if (kind == REDUCE_AT || sum == EXPR_ZERO) return value;
    if (sum == EXPR_NONE) return unless_counted(reader, counts.direct, window, value);
    return expr_add(
        graph, value,
        expr_sub(graph, at_close(reader, sum, window, 0), value_at(reader, sum, window.from)));
}

ExprId reduce_with_impulses(Reader *reader, ReducerKind kind, ExprId signal, Window window,
                            int which) {
    return with_impulses(reader, kind, signal, window,
                         reader_reduce(reader, kind, signal, window, which));
}
