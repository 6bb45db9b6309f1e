#include "kernel/cheapen.h"

#include "expr/walk.h"

#include <math.h>

enum { LARGEST_EXPANDED_POWER = 16, MOST_ROWS_PER_RUN = 32 };

typedef struct Context {
    Cheapening how;
    ExprList nodes;
    int *divisions; // by position in `nodes`: how often each divides something
    int *turns;     // likewise: how often its sine or cosine is taken
} Context;

static bool is_fixed(const Graph *graph, ExprId id) {
    return !(expr_uses(graph, id) & (USES_MOTION | USES_ROW));
}

// Whole and half powers become products and a square root.
static ExprId expand_power(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    if (!expr_is_const(graph, node.operand[1])) return id;
    const double exponent = graph->nodes[node.operand[1]].value;
    const double halves = 2 * fabs(exponent);
    if (halves != floor(halves) || halves > 2 * LARGEST_EXPANDED_POWER) return id;
    ExprId factor = node.operand[0];
    ExprId result = (unsigned)halves % 2 ? expr_unary(graph, OP_SQRT, factor) : EXPR_ONE;
    for (unsigned whole = (unsigned)halves / 2; whole > 0; whole /= 2) {
        if (whole % 2) result = expr_mul(graph, result, factor);
        if (whole > 1) factor = expr_mul(graph, factor, factor);
    }
    return exponent < 0 ? expr_div(graph, EXPR_ONE, result) : result;
}

static int count_of(const Context *context, const int *counts, ExprId id) {
    const int position = expr_position(context->nodes, id);
    return position < 0 ? 0 : counts[position];
}

// A division takes as long as thirty multiplications.
static ExprId avoid_division(Graph *graph, const Context *context, ExprId divisor, ExprId id) {
    const Node node = graph->nodes[id];
    const Op below = graph->nodes[node.operand[1]].op;
    if (context->how == CHEAPEN_EXACTLY || !(node.uses & (USES_STATE | USES_TIME | USES_ROW)))
        return id;
    const bool worthwhile = is_fixed(graph, node.operand[1]) || below == OP_CELL ||
                            count_of(context, context->divisions, divisor) > 1;
    if (!worthwhile) return id;
    return expr_mul(graph, node.operand[0], expr_div(graph, EXPR_ONE, node.operand[1]));
}

// sin(a + b) takes two operations where the sines and cosines of a and b are needed anyway.
static ExprId add_angles(Graph *graph, const Context *context, ExprId original, ExprId id) {
    const Node written = graph->nodes[graph->nodes[original].operand[0]];
    const Node angle = graph->nodes[graph->nodes[id].operand[0]];
    if ((angle.op != OP_ADD && angle.op != OP_SUB) || angle.op != written.op) return id;
    ExprId sine[2];
    ExprId cosine[2];
    for (int k = 0; k < 2; k++) {
        if (count_of(context, context->turns, written.operand[k]) == 0) return id;
        sine[k] = expr_unary(graph, OP_SIN, angle.operand[k]);
        cosine[k] = expr_unary(graph, OP_COS, angle.operand[k]);
    }
    const bool is_sine = graph->nodes[id].op == OP_SIN;
    const ExprId first = expr_mul(graph, is_sine ? sine[0] : cosine[0], cosine[1]);
    const ExprId second = expr_mul(graph, is_sine ? cosine[0] : sine[0], sine[1]);
    return expr_binary(graph, is_sine == (angle.op == OP_ADD) ? OP_ADD : OP_SUB, first, second);
}

// a*(b*x) becomes (a*b)*x where a and b are constant over a run.
static ExprId gather_factors(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    for (int k = 0; k < 2; k++) {
        const Node inner = graph->nodes[node.operand[1 - k]];
        if (!is_fixed(graph, node.operand[k]) || inner.op != OP_MUL) continue;
        for (int j = 0; j < 2; j++) {
            if (!is_fixed(graph, inner.operand[j]) || is_fixed(graph, inner.operand[1 - j]))
                continue;
            const ExprId factor = expr_mul(graph, node.operand[k], inner.operand[j]);
            return expr_mul(graph, factor, inner.operand[1 - j]);
        }
    }
    return id;
}

// The loop's variable, if the node is that plus a constant.
static ExprId loop_of(const Graph *graph, ExprId id) {
    const Node *node = &graph->nodes[id];
    if ((node->op == OP_ADD || node->op == OP_SUB) && expr_is_const(graph, node->operand[1])) {
        return graph->nodes[node->operand[0]].op == OP_ROW ? node->operand[0] : EXPR_NONE;
    }
    return node->op == OP_ROW ? id : EXPR_NONE;
}

// A formula of one row's cells and constants, such as a segment's length, becomes a column.
static ExprId tabulate(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    if (node.op >= OP_FIND || !(node.uses & USES_ROW)) return id;
    ExprId row = EXPR_NONE;
    int rows = 0;
    unsigned uses = 0;
    for (int k = 0; k < 3; k++) {
        const ExprId operand = node.operand[k];
        if (is_fixed(graph, operand)) {
            uses |= expr_uses(graph, operand);
            continue;
        }
        if (graph->nodes[operand].op != OP_CELL) return id;
        row = loop_of(graph, graph->nodes[operand].operand[0]);
        if (row == EXPR_NONE) return id;
        const Column *column = &graph->columns[graph->nodes[operand].index];
        rows = column->count > rows ? column->count : rows;
        uses |= column->uses;
    }
    if (uses != 0 && rows > MOST_ROWS_PER_RUN) return id;
    Arena arena = {0};
    ExprId *cells = ARENA_NEW(&arena, ExprId, rows);
    for (int i = 0; i < rows; i++) {
        cells[i] = id;
        expr_fix_row(graph, &cells[i], expr_const(graph, i));
    }
    const int column = graph_add_column(graph, cells, rows);
    arena_free(&arena);
    return expr_cell(graph, column, row);
}

static ExprId tabulate_operands(Graph *graph, ExprId id) {
    Node node = graph->nodes[id];
    if (node.op != OP_MUL) return id;
    node.operand[0] = tabulate(graph, node.operand[0]);
    node.operand[1] = tabulate(graph, node.operand[1]);
    return expr_rebuild(graph, node, node.operand);
}

static ExprId cheapen_node(Graph *graph, ExprId original, ExprId id, void *opaque) {
    const Context *context = opaque;
    if (is_fixed(graph, id)) return id;
    if (graph->nodes[id].op == OP_NEG && graph->nodes[original].op != OP_NEG) {
        // Rebuilding moved a sign outwards; the node to work on is inside it.
        const ExprId inner = graph->nodes[id].operand[0];
        if (graph->nodes[inner].op != graph->nodes[original].op) return id;
        return expr_neg(graph, cheapen_node(graph, original, inner, opaque));
    }
    id = tabulate(graph, id);
    if (graph->nodes[id].op == OP_POW) return expand_power(graph, id);
    if (graph->nodes[id].op == graph->nodes[original].op && op_is_sinusoid(graph->nodes[id].op))
        return add_angles(graph, context, original, id);
    if (graph->nodes[id].op == OP_DIV) {
        const ExprId divisor = graph->nodes[original].operand[1];
        id = tabulate_operands(graph, avoid_division(graph, context, divisor, id));
    }
    if (graph->nodes[id].op == OP_MUL && context->how != CHEAPEN_EXACTLY)
        return gather_factors(graph, id);
    return id;
}

void cheapen(Graph *graph, ExprId *roots, int count, Cheapening how) {
    Arena arena = {0};
    Context context = {.how = how};
    if (how == CHEAPEN_TOGETHER) {
        context.nodes = expr_reachable(graph, &arena, roots, count, USES_MOTION | USES_ROW);
        context.divisions = ARENA_NEW(&arena, int, context.nodes.count);
        context.turns = ARENA_NEW(&arena, int, context.nodes.count);
    }
    for (int i = 0; i < context.nodes.count; i++) {
        const Node *node = &graph->nodes[context.nodes.ids[i]];
        const int divisor = expr_position(context.nodes, node->operand[1]);
        if (node->op == OP_DIV && divisor >= 0) context.divisions[divisor]++;
        const int angle = expr_position(context.nodes, node->operand[0]);
        if (op_is_sinusoid(node->op) && angle >= 0) context.turns[angle]++;
    }
    expr_rewrite(graph, roots, count, USES_MOTION | USES_ROW, cheapen_node, &context);
    arena_free(&arena);
}
