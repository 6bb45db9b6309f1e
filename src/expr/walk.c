#include "expr/walk.h"

#include <stdlib.h>

// Ids come off the heap from the largest down, so that equal ones meet and no marks are needed.
typedef struct Heap {
    ExprId *ids;
    size_t count, capacity;
} Heap;

static void heap_push(Heap *heap, ExprId id) {
    if (heap->count == heap->capacity) {
        heap->capacity = 2 * heap->capacity + 64;
        heap->ids = heap_resize(heap->ids, heap->capacity, sizeof(ExprId));
    }
    size_t i = heap->count++;
    for (; i > 0 && heap->ids[(i - 1) / 2] < id; i = (i - 1) / 2) {
        heap->ids[i] = heap->ids[(i - 1) / 2];
    }
    heap->ids[i] = id;
}

static ExprId heap_pop(Heap *heap) {
    const ExprId top = heap->ids[0];
    const ExprId last = heap->ids[--heap->count];
    size_t i = 0;
    for (size_t child = 1; child < heap->count; child = 2 * i + 1) {
        if (child + 1 < heap->count && heap->ids[child + 1] > heap->ids[child]) child++;
        if (heap->ids[child] <= last) break;
        heap->ids[i] = heap->ids[child];
        i = child;
    }
    heap->ids[i] = last;
    return top;
}

// The nodes still to be entered. A walk starts on the heap, and changes to a bit for every id once
// it has gone far enough to pay for clearing those.
typedef struct Walk {
    const Graph *graph;
    unsigned uses;
    Heap heap;
    IdWord *words;
} Walk;

enum { WORD_BITS = 64, WORDS_FOR_A_NODE = 16 };

static uint64_t bit_of(ExprId id) {
    return (uint64_t)1 << (unsigned)(id % WORD_BITS);
}

static void visit(Walk *walk, const ExprId *ids, int count) {
    for (int i = 0; i < count; i++) {
        const ExprId id = ids[i];
        if (id == EXPR_NONE || (walk->uses != 0 && !(walk->graph->nodes[id].uses & walk->uses)))
            continue;
        if (walk->words) {
            walk->words[id / WORD_BITS].bits |= bit_of(id);
        } else {
            heap_push(&walk->heap, id);
        }
    }
}

// The column that a node reads, if its cells are formulas.
static const Column *formula_column(const Graph *graph, const Node *node) {
    if (node->op != OP_FIND && node->op != OP_CELL) return NULL;
    return graph->columns[node->index].numbers ? NULL : &graph->columns[node->index];
}

static void enter(Walk *walk, ExprId id) {
    const Node *node = &walk->graph->nodes[id];
    visit(walk, node->operand, 3);
    const Column *column = formula_column(walk->graph, node);
    if (column) visit(walk, column->cells, column->count);
}

// `entered` is in descending order, and not empty.
static ExprList finish_by_bits(Walk *walk, Arena *arena, ExprList entered) {
    const int word_count = entered.ids[0] / WORD_BITS + 1;
    IdWord *words = walk->words = ARENA_NEW(arena, IdWord, word_count);
    visit(walk, walk->heap.ids, (int)walk->heap.count);
    for (int w = word_count - 1; w >= 0; w--) {
        for (uint64_t left = words[w].bits; left != 0;) {
            const ExprId id = w * WORD_BITS + WORD_BITS - 1 - __builtin_clzll(left);
            enter(walk, id);
            left = words[w].bits & (bit_of(id) - 1);
        }
    }
    visit(walk, entered.ids, entered.count);
    ExprList list = {.words = words};
    for (int w = 0; w < word_count; w++) {
        words[w].before = list.count;
        list.count += words[w].bits ? __builtin_popcountll(words[w].bits) : 0;
    }
    list.ids = ARENA_NEW(arena, ExprId, list.count);
    for (int w = 0, i = 0; w < word_count; w++) {
        for (uint64_t left = words[w].bits; left != 0; left &= left - 1) {
            list.ids[i++] = w * WORD_BITS + __builtin_ctzll(left);
        }
    }
    return list;
}

static void reverse(ExprList list) {
    for (int i = 0, j = list.count - 1; i < j; i++, j--) {
        const ExprId id = list.ids[i];
        list.ids[i] = list.ids[j];
        list.ids[j] = id;
    }
}

ExprList expr_reachable(const Graph *graph, Arena *arena, const ExprId *roots, int count,
                        unsigned uses) {
    Walk walk = {.graph = graph, .uses = uses};
    ExprList list = {0};
    visit(&walk, roots, count);
    while (walk.heap.count > 0 && !list.words) {
        const ExprId id = heap_pop(&walk.heap);
        if (list.count > 0 && list.ids[list.count - 1] == id) continue;
        *ARENA_PUSH(arena, list.ids, list.count) = id;
        enter(&walk, id);
        if (list.count > list.ids[0] / (WORD_BITS * WORDS_FOR_A_NODE))
            list = finish_by_bits(&walk, arena, list);
    }
    free(walk.heap.ids);
    if (!list.words) reverse(list);
    return list;
}

int expr_position(ExprList list, ExprId id) {
    if (id == EXPR_NONE || list.count == 0 || id > list.ids[list.count - 1]) return -1;
    if (list.words) {
        const IdWord word = list.words[id / WORD_BITS];
        if (!(word.bits & bit_of(id))) return -1;
        return word.before + __builtin_popcountll(word.bits & (bit_of(id) - 1));
    }
    int low = 0;
    int high = list.count - 1;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (list.ids[middle] < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return list.ids[low] == id ? low : -1;
}

static bool map_ids(ExprList list, const ExprId *images, ExprId *ids, int count) {
    bool changed = false;
    for (int i = 0; i < count; i++) {
        const int position = ids[i] == EXPR_NONE ? -1 : expr_position(list, ids[i]);
        if (position < 0 || images[position] == ids[i]) continue;
        ids[i] = images[position];
        changed = true;
    }
    return changed;
}

void expr_rewrite(Graph *graph, ExprId *roots, int count, unsigned uses, Rewrite rewrite,
                  void *context) {
    Arena arena = {0};
    const ExprList list = expr_reachable(graph, &arena, roots, count, uses);
    ExprId *images = ARENA_NEW(&arena, ExprId, list.count);
    for (int i = 0; i < list.count; i++) {
        Node node = graph->nodes[list.ids[i]];
        bool changed = map_ids(list, images, node.operand, 3);
        const Column *column = formula_column(graph, &node);
        if (column && (uses == 0 || (column->uses & uses))) {
            const int rows = column->count;
            ExprId *cells = arena_copy(&arena, column->cells, (size_t)rows, sizeof(ExprId));
            changed = map_ids(list, images, cells, rows) || changed;
            node.index = graph_add_column(graph, cells, rows);
        }
        const ExprId rebuilt = changed ? expr_rebuild(graph, node, node.operand) : list.ids[i];
        images[i] = rewrite(graph, list.ids[i], rebuilt, context);
    }
    map_ids(list, images, roots, count);
    arena_free(&arena);
}

typedef struct Substitution {
    Op leaf;
    const ExprId *values;
} Substitution;

static ExprId substitute_leaf(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const Substitution *substitution = context;
    const Node *node = &graph->nodes[original];
    if (node->op != substitution->leaf) return rebuilt;
    const ExprId value = substitution->values[node->index];
    return value == EXPR_NONE ? rebuilt : value;
}

void expr_substitute(Graph *graph, ExprId *roots, int count, Op leaf, const ExprId *values) {
    Substitution substitution = {leaf, values};
    expr_rewrite(graph, roots, count, 1U << leaf, substitute_leaf, &substitution);
}

void expr_spread_marks(const Graph *graph, ExprList nodes, bool *marks) {
    for (int i = 0; i < nodes.count; i++) {
        for (int k = 0; k < 3; k++) {
            marks[i] |= marks[expr_position(nodes, graph->nodes[nodes.ids[i]].operand[k])];
        }
    }
}

bool expr_reads_any(const Graph *graph, ExprId formula, Op leaf, const bool *marked) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &formula, 1, 1U << leaf);
    bool reads = false;
    for (int i = 0; i < nodes.count && !reads; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        reads = node->op == leaf && marked[node->index];
    }
    arena_free(&arena);
    return reads;
}

void expr_fix_row(Graph *graph, ExprId *body, ExprId row) {
    Substitution substitution = {OP_ROW, &row};
    expr_rewrite(graph, body, 1, USES_ROW, substitute_leaf, &substitution);
}

static int import_column(Graph *graph, const Graph *other, int index, Arena *scratch) {
    const Column *column = &other->columns[index];
    ExprId *cells = ARENA_NEW(scratch, ExprId, column->count);
    for (int i = 0; i < column->count; i++) {
        cells[i] = expr_import(graph, other, column->cells[i]);
    }
    return graph_add_column(graph, cells, column->count);
}

ExprId expr_import(Graph *graph, const Graph *other, ExprId root) {
    if (expr_is_const(other, root)) return expr_const(graph, other->nodes[root].value);
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(other, &scratch, &root, 1, 0);
    ExprId *made = ARENA_NEW(&scratch, ExprId, nodes.count);
    for (int i = 0; i < nodes.count; i++) {
        Node node = other->nodes[nodes.ids[i]];
        for (int k = 0; k < 3 && node.operand[k] != EXPR_NONE; k++) {
            node.operand[k] = made[expr_position(nodes, node.operand[k])];
        }
        if (node.op == OP_FIND || node.op == OP_CELL)
            node.index = import_column(graph, other, node.index, &scratch);
        made[i] = expr_rebuild(graph, node, node.operand);
    }
    const ExprId imported = made[nodes.count - 1];
    arena_free(&scratch);
    return imported;
}
