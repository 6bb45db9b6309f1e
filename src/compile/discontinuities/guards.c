#include "compile/discontinuities/guards.h"

#include "compile/discontinuities/kinks.h"
#include "compile/discontinuities/loops.h"
#include "compile/discontinuities/narrow_features.h"

// By place in `nodes`: whether anything but kinks and constants lies between it and the signal.
// Only there can several kinks cancel, and leave a pulse that no sample shows.
static bool *find_buried(const Graph *graph, Arena *arena, ExprList nodes) {
    bool *buried = ARENA_NEW(arena, bool, nodes.count + 1) + 1;
    for (int i = nodes.count - 1; i >= 0; i--) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        const bool both = expr_position(nodes, node->operand[0]) >= 0 &&
                          expr_position(nodes, node->operand[1]) >= 0;
        const bool plain = is_kink(node->op) || (node->op <= OP_DIV && !both);
        for (int k = 0; k < 3; k++) {
            buried[expr_position(nodes, node->operand[k])] |= buried[i] || !plain;
        }
    }
    return buried;
}

static Discontinuity guard_of(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    if (node.uses & USES_ROW) {
        const ExprId side = signal_of_side(graph, id);
        return (Discontinuity){
            .signal = expr_uses(graph, side) & USES_ROW ? sign_changes_in_rows(graph, side) : side};
    }
    return op_is_sinusoid(node.op) ? turns_of(graph, node.operand[0]) : switch_of(graph, id);
}

int *guard_signal(Switches *guards, Graph *graph, ExprId signal, ExprList in_equations,
                  bool every_kink, int *count) {
    Arena arena = {0};
    const ExprList nodes = value_nodes(graph, &arena, &signal, 1);
    const bool *buried = find_buried(graph, &arena, nodes);
    int *indices = NULL;
    ExprList roots = {0};
    for (int i = 0; i < nodes.count; i++) {
        const ExprId id = nodes.ids[i];
        const Node node = graph->nodes[id];
        const bool shows = is_kink(node.op) && (node.uses & USES_STATE) && !every_kink &&
                           !buried[i] && !has_flat_side(graph, id);
        if ((node.uses & (USES_INTEGRAL | USES_RATE)) || shows ||
            expr_position(in_equations, id) >= 0)
            continue;
        const Discontinuity guard = guard_of(graph, id);
        if (guard.signal == EXPR_NONE) continue;
        *ARENA_PUSH(guards->arena, indices, *count) = switches_index(guards, guard, true);
        if (guard.own.role == ROLE_JUMP && !(node.uses & USES_ROW))
            *ARENA_PUSH(&arena, roots.ids, roots.count) = guard.signal;
    }
    const ExprList features = watch_features(guards, graph, &signal, 1, roots, in_equations);
    for (int k = 0; k < features.count; k++) {
        *ARENA_PUSH(guards->arena, indices, *count) = features.ids[k];
    }
    arena_free(&arena);
    return indices;
}
