#include "compile/discontinuities/loops.h"

#include "compile/discontinuities/signed_roots.h"

enum { MOST_UNROLLED_ROWS = 2000 };

// Stands for the distance in an empty loop, where nothing can happen.
static const double FAR_AWAY = 1e100;

static bool is_plain(const Graph *graph, const Node *node) {
    if (node->op == OP_DIV) return !(expr_uses(graph, node->operand[1]) & (USES_TIME | USES_STATE));
    if (node->op == OP_POW)
        return !is_root(graph, node) && graph->nodes[node->operand[1]].value > 0 &&
               graph->nodes[node->operand[1]].value <= 3;
    return node->op < OP_DIV || op_is_sinusoid(node->op);
}

static bool hides_something_sudden(const Graph *graph, ExprId body) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &body, 1, USES_ROW);
    bool sudden = false;
    for (int i = 0; i < nodes.count && !sudden; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        sudden = (node->uses & (USES_TIME | USES_STATE)) && !is_plain(graph, node);
    }
    arena_free(&arena);
    return sudden;
}

static ExprId unroll(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)original, (void)context;
    const Node loop = graph->nodes[id];
    if (loop.op != OP_SUM && loop.op != OP_LEAST) return id;
    const Node rows = graph->nodes[loop.operand[0]];
    if (!expr_is_const(graph, rows.operand[0]) || !expr_is_const(graph, rows.operand[1])) return id;
    const int first = (int)graph->nodes[rows.operand[0]].value;
    const int end = (int)graph->nodes[rows.operand[1]].value;
    if (end <= first || end - first > MOST_UNROLLED_ROWS ||
        !hides_something_sudden(graph, loop.operand[1]))
        return id;
    ExprId result = EXPR_NONE;
    for (int row = first; row < end; row++) {
        ExprId term = loop.operand[1];
        expr_fix_row(graph, &term, expr_const(graph, row));
        result = row == first
                     ? term
                     : expr_binary(graph, loop.op == OP_SUM ? OP_ADD : OP_MIN, result, term);
    }
    return result;
}

void unroll_sudden_loops(Graph *graph, ExprId *roots, int count) {
    expr_rewrite(graph, roots, count, USES_TIME | USES_STATE, unroll, NULL);
}

ExprId row_of(const Graph *graph, ExprId id) {
    while (graph->nodes[id].op != OP_ROW) {
        const ExprId *operand = graph->nodes[id].operand;
        while (!(expr_uses(graph, *operand) & USES_ROW)) {
            operand++;
        }
        id = *operand;
    }
    return id;
}

ExprId least_over_rows(Graph *graph, ExprId body) {
    return expr_binary(graph, OP_LEAST, row_of(graph, body), body);
}

ExprId sign_changes_in_rows(Graph *graph, ExprId signal) {
    const ExprId below = expr_binary(graph, OP_SUM, row_of(graph, signal),
                                     expr_binary(graph, OP_BELOW, signal, EXPR_ZERO));
    const ExprId half = expr_mul(graph, below, expr_const(graph, 0.5));
    const ExprId odd = expr_binary(graph, OP_BELOW, expr_unary(graph, OP_FLOOR, half), half);
    const ExprId size =
        expr_binary(graph, OP_MIN, least_over_rows(graph, expr_unary(graph, OP_ABS, signal)),
                    expr_const(graph, FAR_AWAY));
    return expr_select(graph, odd, expr_neg(graph, size), size);
}
