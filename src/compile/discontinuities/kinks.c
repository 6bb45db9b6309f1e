#include "compile/discontinuities/kinks.h"

// Of one comparison.
enum { MOST_SIDES = 4096 };

bool is_kink(Op op) {
    return op == OP_ABS || op == OP_MIN || op == OP_MAX;
}

bool is_sudden(Op op) {
    return is_kink(op) || op == OP_LESS || op == OP_LESS_EQUAL;
}

ExprId signal_of_side(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    if (!is_sudden(node.op)) return EXPR_NONE;
    if (node.op == OP_ABS) return node.operand[0];
    const bool swap = node.op == OP_LESS_EQUAL;
    return expr_sub(graph, node.operand[swap], node.operand[!swap]);
}

static bool moves(const Graph *graph, ExprId id) {
    return expr_uses(graph, id) & USES_MOTION;
}

bool has_flat_side(const Graph *graph, ExprId id) {
    const Node *node = &graph->nodes[id];
    return (node->op == OP_MIN || node->op == OP_MAX) &&
           moves(graph, node->operand[0]) != moves(graph, node->operand[1]);
}

static bool turns_sharply(Op op) {
    return is_kink(op) || op == OP_HYPOT || op == OP_SQRT || op == OP_LEAST;
}

bool has_sharp_turns(const Graph *graph, ExprId signal, bool peaks_only) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &signal, 1, USES_MOTION);
    const Op top = graph->nodes[signal].op;
    const bool spare_top = peaks_only && top != OP_MIN && top != OP_LEAST;
    bool sharp = false;
    for (int i = 0; i < nodes.count - spare_top; i++) {
        sharp = sharp || turns_sharply(graph->nodes[nodes.ids[i]].op);
    }
    arena_free(&arena);
    return sharp;
}

bool *find_sharp_signals(const Graph *graph, Arena *arena, const ExprId *signals, int count) {
    const ExprList nodes = expr_reachable(graph, arena, signals, count, USES_MOTION);
    bool *within = ARENA_NEW(arena, bool, nodes.count + 1) + 1;
    for (int i = 0; i < nodes.count; i++) {
        within[i] = turns_sharply(graph->nodes[nodes.ids[i]].op);
    }
    expr_spread_marks(graph, nodes, within);
    bool *sharp = ARENA_NEW(arena, bool, count);
    for (int i = 0; i < count; i++) {
        sharp[i] = within[expr_position(nodes, signals[i])];
    }
    return sharp;
}

ExprId sides_of_kinks(Graph *graph, ExprId signal) {
    enum { MOST_KINKS = 12 };
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &signal, 1, USES_MOTION);
    ExprId sides = EXPR_ZERO;
    for (int i = 0, kinks = 0; i < nodes.count && sides != EXPR_NONE; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        if (!turns_sharply(node.op)) continue;
        const ExprId other = node.op == OP_ABS ? EXPR_ZERO : node.operand[1];
        if (!is_kink(node.op) || (node.uses & (USES_ROW | USES_INTEGRAL)) || kinks == MOST_KINKS) {
            sides = EXPR_NONE;
        } else {
            // Where an operand is NaN, so is the signal, and the lane is examined anyway.
            const ExprId bit = expr_const(graph, 1U << kinks++);
            const ExprId side = expr_binary(graph, OP_BELOW, node.operand[0], other);
            sides = expr_select(graph, side, expr_add(graph, sides, bit), sides);
        }
    }
    arena_free(&arena);
    return sides;
}

static ExprId compare_sides(Graph *graph, Op op, ExprId a, ExprId b, int *budget) {
    for (int k = 0; k < 2; k++) {
        const Node kink = graph->nodes[k == 0 ? a : b];
        if (!is_kink(kink.op) || !(kink.uses & USES_STATE) || (kink.uses & USES_ROW) ||
            --*budget < 0)
            continue;
        const ExprId sides[] = {kink.operand[0], kink.op == OP_ABS
                                                     ? expr_neg(graph, kink.operand[0])
                                                     : kink.operand[1]};
        const ExprId first =
            compare_sides(graph, op, k == 0 ? sides[0] : a, k == 0 ? b : sides[0], budget);
        const ExprId second =
            compare_sides(graph, op, k == 0 ? sides[1] : a, k == 0 ? b : sides[1], budget);
        // As arithmetic, which passes on the NaN of either side.
        return expr_binary(graph, (kink.op == OP_MIN) == (k == 0) ? OP_MAX : OP_MIN, first, second);
    }
    return expr_binary(graph, op, a, b);
}

static ExprId split_comparison(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)original, (void)context;
    const Node node = graph->nodes[id];
    if (node.op != OP_LESS && node.op != OP_LESS_EQUAL) return id;
    return compare_sides(graph, node.op, node.operand[0], node.operand[1], &(int){MOST_SIDES});
}

void compare_sides_of_kinks(Graph *graph, ExprId *conditions, int count) {
    expr_rewrite(graph, conditions, count, USES_STATE, split_comparison, NULL);
}
