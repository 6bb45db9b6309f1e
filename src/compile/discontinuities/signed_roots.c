#include "compile/discontinuities/signed_roots.h"

#include <math.h>

// Each costs a pass over its formula. Those beyond this number count as jumps.
enum { MOST_COMPARISONS_IN_A_FORMULA = 64 };

// The two operands of a comparison, to be made equal.
typedef struct Meeting {
    ExprId part, other;
    bool meets_root; // a root is taken of zero there
} Meeting;

bool is_root(const Graph *graph, const Node *node) {
    if (node->op != OP_POW) return node->op == OP_SQRT;
    const Node *exponent = &graph->nodes[node->operand[1]];
    return exponent->op != OP_CONST || floor(exponent->value) != exponent->value;
}

static bool is_comparison(const Node *node) {
    return (node->op == OP_LESS || node->op == OP_LESS_EQUAL) && (node->uses & USES_STATE);
}

static ExprId meet(Graph *graph, ExprId original, ExprId id, void *context) {
    Meeting *meeting = context;
    if (original == meeting->part) return meeting->other;
    const Node *node = &graph->nodes[id];
    if (id == EXPR_ZERO && is_root(graph, &graph->nodes[original])) meeting->meets_root = true;
    if (node->op == OP_SUB && node->operand[0] == node->operand[1]) return EXPR_ZERO;
    return node->op == OP_DIV && node->operand[0] == EXPR_ZERO ? EXPR_ZERO : id;
}

static ExprId assume(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)graph;
    const ExprId *comparison_and_truth = context;
    return original == comparison_and_truth[0] ? comparison_and_truth[1] : id;
}

static bool is_continuous(Graph *graph, ExprId formula, ExprId comparison, bool *meets_root) {
    const Node node = graph->nodes[comparison];
    const int moving = expr_uses(graph, node.operand[0]) & USES_STATE ? 0 : 1;
    Meeting meeting = {node.operand[moving], node.operand[1 - moving], false};
    ExprId sides[2] = {formula, formula};
    for (int side = 0; side < 2; side++) {
        ExprId assumption[2] = {comparison, side ? EXPR_ONE : EXPR_ZERO};
        expr_rewrite(graph, &sides[side], 1, USES_STATE, assume, assumption);
        expr_rewrite(graph, &sides[side], 1, USES_STATE, meet, &meeting);
    }
    *meets_root = *meets_root || meeting.meets_root;
    return sides[0] == sides[1];
}

bool *find_signed_roots(Graph *graph, Arena *arena, const ExprId *formulas, int count,
                        ExprList nodes) {
    bool *signs_root = ARENA_NEW(arena, bool, nodes.count);
    bool *jumps = ARENA_NEW(arena, bool, nodes.count);
    bool roots = false;
    bool comparisons = false;
    for (int i = 0; i < nodes.count; i++) {
        roots = roots || is_root(graph, &graph->nodes[nodes.ids[i]]);
        comparisons = comparisons || is_comparison(&graph->nodes[nodes.ids[i]]);
    }
    for (int f = 0; f < count && roots && comparisons; f++) {
        Arena scratch = {0};
        const ExprList parts = expr_reachable(graph, &scratch, &formulas[f], 1, USES_STATE);
        for (int i = 0, tried = 0; i < parts.count; i++) {
            const int place = expr_position(nodes, parts.ids[i]);
            if (place < 0 || jumps[place] || !is_comparison(&graph->nodes[parts.ids[i]])) continue;
            jumps[place] = ++tried > MOST_COMPARISONS_IN_A_FORMULA ||
                           !is_continuous(graph, formulas[f], parts.ids[i], &signs_root[place]);
            signs_root[place] = signs_root[place] && !jumps[place];
        }
        arena_free(&scratch);
    }
    return signs_root;
}
