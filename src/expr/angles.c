// Trigonometric identities. Each puts one term for two, so none can cost accuracy, as writing
// 1 - cos^2 for sin^2 would near zero.
#include "expr/expansion.h"

#include <math.h>
#include <stdlib.h>

enum { DEEPEST_ANGLE = 32 };

// NOLINTNEXTLINE(misc-no-recursion)
static void list_angles(const Graph *graph, Arena *arena, ExprId id, double sign, Expansion *parts,
                        int depth) {
    const Node node = graph->nodes[id];
    const bool opens = node.op == OP_ADD || node.op == OP_SUB || node.op == OP_NEG;
    if (!opens || depth == DEEPEST_ANGLE || parts->count > 4 * DEEPEST_ANGLE) {
        *ARENA_PUSH(arena, parts->terms, parts->count) = (Monomial){sign, 1, {id}};
        return;
    }
    list_angles(graph, arena, node.operand[0], node.op == OP_NEG ? -sign : sign, parts, depth + 1);
    if (node.op == OP_NEG) return;
    list_angles(graph, arena, node.operand[1], node.op == OP_SUB ? -sign : sign, parts, depth + 1);
}

// Multiplies `term` by the sine or cosine of a + sign*b, always spelt the same way.
static void include_function(Graph *graph, Monomial *term, Op op, ExprId a, double sign, ExprId b) {
    Arena arena = {0};
    Expansion parts = {0};
    list_angles(graph, &arena, a, 1, &parts, 0);
    list_angles(graph, &arena, b, sign, &parts, 0);
    parts = expansion_collect(parts);
    const bool mirrored = parts.count > 0 && parts.terms[0].factor < 0;
    ExprId angle = EXPR_ZERO;
    for (int i = 0; i < parts.count; i++) {
        const Monomial *part = &parts.terms[i];
        const ExprId size = expr_mul(graph, expr_const(graph, fabs(part->factor)), part->atoms[0]);
        angle = expr_binary(graph, (part->factor < 0) != mirrored ? OP_SUB : OP_ADD, angle, size);
    }
    arena_free(&arena);
    if (op == OP_SIN && mirrored) term->factor = -term->factor;
    const ExprId value = expr_unary(graph, op, angle);
    if (expr_is_const(graph, value)) {
        term->factor *= graph->nodes[value].value;
    } else {
        monomial_include(term, value);
    }
}

static bool turns(const Node *node) {
    return op_is_sinusoid(node->op) && (node->uses & USES_MOTION);
}

// Joins `term` with the one that has the other function of each of two of its atoms' angles.
// That one is left with a factor of zero.
static bool join_pair(Graph *graph, Expansion sum, const Monomial *term, int i, int j,
                      Monomial *joined) {
    const Node a = graph->nodes[term->atoms[i]];
    const Node b = graph->nodes[term->atoms[j]];
    if (!turns(&a) || !turns(&b) || (a.op == OP_SIN && b.op == OP_SIN)) return false;
    *joined = *term;
    monomial_exclude(joined, j);
    monomial_exclude(joined, i);
    Monomial wanted = *joined;
    monomial_include(&wanted, expr_unary(graph, a.op == OP_SIN ? OP_COS : OP_SIN, a.operand[0]));
    monomial_include(&wanted, expr_unary(graph, b.op == OP_SIN ? OP_COS : OP_SIN, b.operand[0]));
    Monomial *partner =
        bsearch(&wanted, sum.terms, (size_t)sum.count, sizeof(Monomial), monomial_order);
    if (!partner || partner == term || !factors_agree(fabs(term->factor), fabs(partner->factor)))
        return false;
    const double sign = (partner->factor < 0) == (term->factor < 0) ? 1 : -1;
    if (a.operand[0] == b.operand[0] && sign < 0) return false;
    if (a.op == b.op) {
        include_function(graph, joined, OP_COS, a.operand[0], -sign, b.operand[0]);
    } else {
        const bool sine_first = a.op == OP_SIN;
        include_function(graph, joined, OP_SIN, (sine_first ? a : b).operand[0], sign,
                         (sine_first ? b : a).operand[0]);
    }
    partner->factor = 0;
    return true;
}

static bool join_term(Graph *graph, Expansion sum, const Monomial *term, Monomial *joined) {
    for (int j = 1; j < term->count && term->factor != 0; j++) {
        for (int i = 0; i < j; i++) {
            if (join_pair(graph, sum, term, i, j, joined)) return true;
        }
    }
    return false;
}

Expansion expansion_join_angles(Graph *graph, Expansion sum) {
    Arena arena = {0};
    Monomial *joined = ARENA_NEW(&arena, Monomial, sum.count);
    for (int count = 1; count > 0;) {
        count = 0;
        for (int i = 0; i < sum.count; i++) {
            if (!join_term(graph, sum, &sum.terms[i], &joined[count])) continue;
            sum.terms[i].factor = 0;
            count++;
        }
        for (int i = 0, placed = 0; placed < count; i++) {
            if (sum.terms[i].factor == 0) sum.terms[i] = joined[placed++];
        }
        sum = expansion_collect(sum);
    }
    arena_free(&arena);
    return sum;
}
