#include "expr/derivative.h"

#include "expr/ops.h"
#include "expr/walk.h"

#include <stdlib.h>
#include <string.h>

static ExprId chain_rule(Graph *graph, ExprId id, const ExprId slope[3]) {
    const Node node = graph->nodes[id];
    const bool still = slope[0] == EXPR_ZERO && slope[1] == EXPR_ZERO && slope[2] == EXPR_ZERO;
    if (still || !OP_RULES[node.op].slope) return EXPR_ZERO;
    const Chain chain = {graph,           id,       node.operand[0], node.operand[1],
                         node.operand[2], slope[0], slope[1],        slope[2]};
    return OP_RULES[node.op].slope(&chain);
}

void expr_differentiate(Graph *graph, ExprId *roots, int count, unsigned uses, LeafSlope slope,
                        void *context) {
    Arena arena = {0};
    const ExprList list = expr_reachable(graph, &arena, roots, count, uses);
    // Shifted by one, so that position -1 reads EXPR_ZERO.
    ExprId *slopes = ARENA_NEW(&arena, ExprId, list.count + 1) + 1;
    for (int i = 0; i < list.count; i++) {
        const Node node = graph->nodes[list.ids[i]];
        ExprId inner[3];
        for (int k = 0; k < 3; k++) {
            inner[k] = slopes[expr_position(list, node.operand[k])];
        }
        slopes[i] = node.op <= OP_MODE ? slope(graph, list.ids[i], context)
                                       : chain_rule(graph, list.ids[i], inner);
    }
    for (int i = 0; i < count; i++) {
        if (roots[i] != EXPR_NONE) roots[i] = slopes[expr_position(list, roots[i])];
    }
    arena_free(&arena);
}

typedef struct SlopeEntry {
    int index;
    ExprId value;
} SlopeEntry;

// A node's non-zero partial derivatives, by index.
typedef struct Gradient {
    SlopeEntry *entries;
    int count;
    int readers;
} Gradient;

static Gradient merge_operands(Graph *graph, Arena *arena, ExprId id, const Gradient *inner[3]) {
    Gradient result = {0};
    int next[3] = {0};
    for (;;) {
        int index = INT32_MAX;
        for (int k = 0; k < 3; k++) {
            if (next[k] < inner[k]->count && inner[k]->entries[next[k]].index < index) {
                index = inner[k]->entries[next[k]].index;
            }
        }
        if (index == INT32_MAX) return result;
        ExprId slope[3];
        for (int k = 0; k < 3; k++) {
            const bool here =
                next[k] < inner[k]->count && inner[k]->entries[next[k]].index == index;
            slope[k] = here ? inner[k]->entries[next[k]++].value : EXPR_ZERO;
        }
        const ExprId value = chain_rule(graph, id, slope);
        if (value != EXPR_ZERO)
            *ARENA_PUSH(arena, result.entries, result.count) = (SlopeEntry){index, value};
    }
}

// Of the first entry whose index is not below this one.
static int place_of(Gradient gradient, int index) {
    int low = 0;
    for (int high = gradient.count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (gradient.entries[middle].index < index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// A long sum takes over its left operand's entries. Copying them would cost the square of its
// length.
static Gradient extend_sum(Graph *graph, Arena *arena, Op op, Gradient sum, const Gradient *term) {
    for (int i = 0; i < term->count; i++) {
        const SlopeEntry entry = term->entries[i];
        const int place = place_of(sum, entry.index);
        if (place == sum.count || sum.entries[place].index != entry.index) {
            (void)ARENA_PUSH(arena, sum.entries, sum.count);
            memmove(&sum.entries[place + 1], &sum.entries[place],
                    (size_t)(sum.count - 1 - place) * sizeof(SlopeEntry));
            sum.entries[place] = (SlopeEntry){entry.index, EXPR_ZERO};
        }
        sum.entries[place].value = expr_binary(graph, op, sum.entries[place].value, entry.value);
    }
    return sum;
}

static Gradient gradient_of(Graph *graph, Arena *arena, ExprList list, const Gradient *gradients,
                            ExprId id) {
    const Node node = graph->nodes[id];
    if (node.op <= OP_MODE) {
        Gradient unit = {0};
        *ARENA_PUSH(arena, unit.entries, unit.count) = (SlopeEntry){node.index, EXPR_ONE};
        return unit;
    }
    const Gradient *inner[3];
    for (int k = 0; k < 3; k++) {
        inner[k] = &gradients[expr_position(list, node.operand[k])];
    }
    const bool is_sum = node.op == OP_ADD || node.op == OP_SUB;
    if (is_sum && inner[0]->readers == 1)
        return extend_sum(graph, arena, node.op, *inner[0], inner[1]);
    return merge_operands(graph, arena, id, inner);
}

Partials expr_partials(Graph *graph, Arena *arena, const ExprId *roots, int count, Op leaf) {
    Arena scratch = {0};
    const ExprList list = expr_reachable(graph, &scratch, roots, count, 1U << leaf);
    // Shifted by one, so that position -1 reads an empty gradient.
    Gradient *gradients = ARENA_NEW(&scratch, Gradient, list.count + 1) + 1;
    for (int i = 0; i < count; i++) {
        gradients[expr_position(list, roots[i])].readers++;
    }
    for (int i = 0; i < list.count; i++) {
        for (int k = 0; k < 3; k++) {
            gradients[expr_position(list, graph->nodes[list.ids[i]].operand[k])].readers++;
        }
    }
    for (int i = 0; i < list.count; i++) {
        const Gradient gradient = gradient_of(graph, &scratch, list, gradients, list.ids[i]);
        gradients[i].entries = gradient.entries;
        gradients[i].count = gradient.count;
    }
    Partials partials = {0};
    for (int root = 0; root < count; root++) {
        const Gradient *gradient = &gradients[expr_position(list, roots[root])];
        for (int i = 0; i < gradient->count; i++) {
            const SlopeEntry entry = gradient->entries[i];
            if (entry.value == EXPR_ZERO) continue;
            *ARENA_PUSH(arena, partials.entries, partials.count) =
                (Partial){root, entry.index, entry.value};
        }
    }
    arena_free(&scratch);
    return partials;
}

static int partial_order(const void *a, const void *b) {
    const Partial *first = a;
    const Partial *second = b;
    return first->root != second->root ? first->root - second->root : first->index - second->index;
}

const Partial *partials_find(Partials partials, int root, int index) {
    if (partials.count == 0) return NULL;
    return bsearch(&(Partial){.root = root, .index = index}, partials.entries,
                   (size_t)partials.count, sizeof(Partial), partial_order);
}
