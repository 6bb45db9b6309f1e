#include "expr/derivative.h"

#include "expr/ops.h"
#include "expr/walk.h"

// A choice or a loop is differentiated forwards. Backwards, the side that is not taken would get a
// weight of zero, and that does not cancel a NaN.
static bool passes_weight_back(Op op) {
    return op >= OP_NEG && op <= OP_ABS;
}

static void pass_back(Graph *graph, ExprList nodes, ExprId *weights, int position) {
    const ExprId id = nodes.ids[position];
    const Node node = graph->nodes[id];
    for (int k = 0; k < 2; k++) {
        const int inner = expr_position(nodes, node.operand[k]);
        if (inner < 0) continue;
        Chain chain = {graph, id, node.operand[0], node.operand[1], .c = EXPR_NONE};
        *(k == 0 ? &chain.da : &chain.db) = weights[position];
        weights[inner] = expr_add(graph, weights[inner], OP_RULES[node.op].slope(&chain));
    }
}

ExprId *expr_gradient(Graph *graph, Arena *arena, ExprId root, Op leaf, int count) {
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(graph, &scratch, &root, 1, 1U << leaf);
    // By position: the derivative of the root by that node.
    ExprId *weights = ARENA_NEW(&scratch, ExprId, nodes.count);
    if (nodes.count > 0) weights[nodes.count - 1] = EXPR_ONE;
    ExprList ends = {.ids = ARENA_NEW(&scratch, ExprId, nodes.count)};
    for (int i = nodes.count - 1; i >= 0; i--) {
        if (weights[i] == EXPR_ZERO) continue;
        if (passes_weight_back(graph->nodes[nodes.ids[i]].op)) {
            pass_back(graph, nodes, weights, i);
        } else {
            ends.ids[ends.count++] = nodes.ids[i];
        }
    }
    const Partials rest = expr_partials(graph, &scratch, ends.ids, ends.count, leaf);
    ExprId *gradient = ARENA_NEW(arena, ExprId, count);
    for (int e = 0; e < rest.count; e++) {
        const Partial entry = rest.entries[e];
        const ExprId weight = weights[expr_position(nodes, ends.ids[entry.root])];
        gradient[entry.index] =
            expr_add(graph, gradient[entry.index], expr_mul(graph, weight, entry.value));
    }
    arena_free(&scratch);
    return gradient;
}
