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

static void visit(Heap *heap, const Graph *graph, const ExprId *ids, int count, unsigned uses) {
    for (int i = 0; i < count; i++) {
        if (ids[i] != EXPR_NONE && (uses == 0 || (graph->nodes[ids[i]].uses & uses))) {
            heap_push(heap, ids[i]);
        }
    }
}

// The column that a node reads, if its cells are formulas.
static const Column *formula_column(const Graph *graph, const Node *node) {
    if (node->op != OP_FIND && node->op != OP_CELL) return NULL;
    return graph->columns[node->index].numbers ? NULL : &graph->columns[node->index];
}

ExprList expr_reachable(const Graph *graph, Arena *arena, const ExprId *roots, int count,
                        unsigned uses) {
    Heap heap = {0};
    ExprList list = {0};
    visit(&heap, graph, roots, count, uses);
    while (heap.count > 0) {
        const ExprId id = heap_pop(&heap);
        if (list.count > 0 && list.ids[list.count - 1] == id) continue;
        *ARENA_PUSH(arena, list.ids, list.count) = id;
        visit(&heap, graph, graph->nodes[id].operand, 3, uses);
        const Column *column = formula_column(graph, &graph->nodes[id]);
        if (column) visit(&heap, graph, column->cells, column->count, uses);
    }
    free(heap.ids);
    for (int i = 0, j = list.count - 1; i < j; i++, j--) {
        const ExprId id = list.ids[i];
        list.ids[i] = list.ids[j];
        list.ids[j] = id;
    }
    return list;
}

int expr_position(ExprList list, ExprId id) {
    int low = 0;
    int high = list.count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (list.ids[middle] < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < list.count && list.ids[low] == id ? low : -1;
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

void expr_fix_row(Graph *graph, ExprId *body, ExprId row) {
    Substitution substitution = {OP_ROW, &row};
    expr_rewrite(graph, body, 1, USES_ROW, substitute_leaf, &substitution);
}
