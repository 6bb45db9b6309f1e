#include "expr/graph.h"

#include "expr/ops.h"
#include "expr/routine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// With the hash at hand, neither a search nor growing the table has to fetch other nodes.
struct Bucket {
    ExprId id;
    uint32_t hash;
};

static uint32_t node_hash(const Node *node) {
    const uint64_t words[] = {(uint64_t)node->op << 32U | (uint32_t)node->index,
                              (uint64_t)(uint32_t)node->operand[0] << 32U |
                                  (uint32_t)node->operand[1],
                              (uint32_t)node->operand[2], bits_of(node->value)};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        hash = (hash ^ words[i]) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32U;
    }
    return (uint32_t)hash;
}

static bool same_node(const Node *a, const Node *b) {
    return a->op == b->op && a->index == b->index && bits_of(a->value) == bits_of(b->value) &&
           memcmp(a->operand, b->operand, sizeof a->operand) == 0;
}

// The bucket that holds `node`, or the free one where it belongs. NULL matches no node.
static Bucket *bucket_of(const Graph *graph, const Node *node, uint32_t hash) {
    const size_t mask = graph->bucket_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        Bucket *bucket = &graph->buckets[i];
        if (bucket->id == EXPR_NONE ||
            (node && bucket->hash == hash && same_node(&graph->nodes[bucket->id], node)))
            return bucket;
    }
}

// `known` are the buckets to take over.
static void reserve(Graph *graph, int capacity, const Bucket *known, size_t known_count) {
    graph->capacity = capacity;
    graph->nodes = heap_resize(graph->nodes, (size_t)capacity, sizeof(Node));
    graph->bucket_count = 2 * (size_t)capacity;
    graph->buckets = heap_resize(NULL, graph->bucket_count, sizeof(Bucket));
    memset(graph->buckets, 0xFF, graph->bucket_count * sizeof(Bucket));
    for (size_t i = 0; i < known_count; i++) {
        if (known[i].id != EXPR_NONE) *bucket_of(graph, NULL, known[i].hash) = known[i];
    }
}

static ExprId intern(Graph *graph, Node node) {
    if (graph->count == graph->capacity) {
        Bucket *old = graph->buckets;
        reserve(graph, 2 * graph->capacity, old, graph->bucket_count);
        free(old);
    }
    const uint32_t hash = node_hash(&node);
    Bucket *bucket = bucket_of(graph, &node, hash);
    if (bucket->id == EXPR_NONE) {
        *bucket = (Bucket){graph->count, hash};
        graph->nodes[graph->count++] = node;
    }
    return bucket->id;
}

static ExprId operation(Graph *graph, Op op, ExprId a, ExprId b, ExprId c, int index) {
    Node node = {.op = op, .operand = {a, b, c}, .index = index};
    for (int i = 0; i < 3; i++) {
        node.uses |= expr_uses(graph, node.operand[i]);
    }
    if (op == OP_FIND || op == OP_CELL) node.uses |= graph->columns[index].uses;
    if (op == OP_ROW) node.uses |= USES_ROW;
    if (op_closes_loop(op)) node.uses &= ~(unsigned)USES_ROW;
    return intern(graph, node);
}

static Graph *empty_graph(void) {
    Graph *graph = heap_resize(NULL, 1, sizeof(Graph));
    *graph = (Graph){0};
    return graph;
}

Graph *graph_new(void) {
    Graph *graph = empty_graph();
    reserve(graph, 256, NULL, 0);
    expr_const(graph, 0);
    expr_const(graph, 1);
    return graph;
}

Graph *graph_copy(const Graph *graph) {
    Graph *copy = empty_graph();
    reserve(copy, graph->capacity, graph->buckets, graph->bucket_count);
    memcpy(copy->nodes, graph->nodes, (size_t)graph->count * sizeof(Node));
    copy->count = graph->count;
    for (int i = 0; i < graph->column_count; i++) {
        graph_add_own_column(copy, graph->columns[i].cells, graph->columns[i].count);
        copy->columns[i].is_own = graph->columns[i].is_own;
    }
    for (int i = 0; i < graph->routine_count; i++) {
        *ARENA_PUSH(&copy->arena, copy->routines, copy->routine_count) = graph->routines[i];
    }
    return copy;
}

void graph_free(Graph *graph) {
    if (!graph) return;
    free(graph->nodes);
    free(graph->buckets);
    arena_free(&graph->arena);
    free(graph);
}

bool op_is_sinusoid(Op op) {
    return op == OP_SIN || op == OP_COS;
}

bool op_closes_loop(Op op) {
    return op == OP_SUM || op == OP_LEAST || op == OP_LEAST_ROW;
}

bool expr_is_const(const Graph *graph, ExprId id) {
    return id != EXPR_NONE && graph->nodes[id].op == OP_CONST;
}

unsigned expr_uses(const Graph *graph, ExprId id) {
    return id == EXPR_NONE ? 0 : graph->nodes[id].uses;
}

ExprId expr_const(Graph *graph, double value) {
    // One zero, so that a comparison with EXPR_ZERO finds it.
    return intern(graph, (Node){.op = OP_CONST,
                                .operand = {EXPR_NONE, EXPR_NONE, EXPR_NONE},
                                .value = value == 0 ? 0 : value});
}

ExprId expr_leaf(Graph *graph, Op op, int index) {
    return intern(graph, (Node){.op = op,
                                .uses = 1U << op,
                                .operand = {EXPR_NONE, EXPR_NONE, EXPR_NONE},
                                .index = op == OP_TIME ? 0 : index});
}

// x if the node is -x, else EXPR_NONE.
static ExprId negated(const Graph *graph, ExprId id) {
    return graph->nodes[id].op == OP_NEG ? graph->nodes[id].operand[0] : EXPR_NONE;
}

static bool is_number(const Graph *graph, ExprId id, double value) {
    return expr_is_const(graph, id) && graph->nodes[id].value == value;
}

ExprId expr_unary(Graph *graph, Op op, ExprId a) {
    if (expr_is_const(graph, a))
        return expr_const(graph, op_value(op, graph->nodes[a].value, 0, 0));
    if (op == OP_NEG && negated(graph, a) != EXPR_NONE) return negated(graph, a);
    return operation(graph, op, a, EXPR_NONE, EXPR_NONE, 0);
}

static ExprId sum(Graph *graph, bool subtract, ExprId a, ExprId b) {
    if (negated(graph, b) != EXPR_NONE) {
        b = negated(graph, b);
        subtract = !subtract;
    }
    if (b == EXPR_ZERO) return a;
    if (a == EXPR_ZERO) return subtract ? expr_neg(graph, b) : b;
    if (!subtract && negated(graph, a) != EXPR_NONE) {
        return operation(graph, OP_SUB, b, negated(graph, a), EXPR_NONE, 0);
    }
    return operation(graph, subtract ? OP_SUB : OP_ADD, a, b, EXPR_NONE, 0);
}

// Signs move outwards, where sums absorb them.
static bool strip_sign(const Graph *graph, ExprId *id) {
    const ExprId inner = negated(graph, *id);
    if (inner != EXPR_NONE) *id = inner;
    if (!is_number(graph, *id, -1)) return inner != EXPR_NONE;
    *id = EXPR_ONE;
    return true;
}

// 0*x is 0 even where x would be NaN, so that a term can be switched off. A missing result must
// still be passed on.
static bool cancels(const Graph *graph, ExprId zero, ExprId other) {
    return zero == EXPR_ZERO && !(expr_uses(graph, other) & USES_RESULT);
}

static ExprId product(Graph *graph, Op op, ExprId a, ExprId b) {
    if (op == OP_MUL && (cancels(graph, a, b) || cancels(graph, b, a))) return EXPR_ZERO;
    const bool a_negative = strip_sign(graph, &a);
    const bool b_negative = strip_sign(graph, &b);
    ExprId result = a;
    if (op == OP_MUL && a == EXPR_ONE) {
        result = b;
    } else if (b != EXPR_ONE) {
        const bool swap = op == OP_MUL && b < a;
        result = operation(graph, op, swap ? b : a, swap ? a : b, EXPR_NONE, 0);
    }
    return a_negative != b_negative ? expr_neg(graph, result) : result;
}

ExprId expr_binary(Graph *graph, Op op, ExprId a, ExprId b) {
    if (OP_FUNCTIONS[op].binary && expr_is_const(graph, a) && expr_is_const(graph, b)) {
        return expr_const(graph, op_value(op, graph->nodes[a].value, graph->nodes[b].value, 0));
    }
    if (op == OP_ADD || op == OP_SUB) return sum(graph, op == OP_SUB, a, b);
    if (op == OP_MUL || op == OP_DIV) return product(graph, op, a, b);
    if (op == OP_POW && b == EXPR_ONE) return a;
    if (op == OP_SUM && b == EXPR_ZERO) return EXPR_ZERO;
    if (op == OP_AND && (a == EXPR_ZERO || b == EXPR_ZERO)) return EXPR_ZERO;
    return operation(graph, op, a, b, EXPR_NONE, 0);
}

ExprId expr_select(Graph *graph, ExprId condition, ExprId then, ExprId otherwise) {
    if (expr_is_const(graph, condition)) {
        if (isnan(graph->nodes[condition].value)) return condition;
        return condition == EXPR_ZERO ? otherwise : then;
    }
    if (then == otherwise && !(expr_uses(graph, condition) & USES_RESULT)) return then;
    return operation(graph, OP_SELECT, condition, then, otherwise, 0);
}

ExprId expr_rebuild(Graph *graph, Node pattern, const ExprId operand[3]) {
    if (pattern.op == OP_CONST) return expr_const(graph, pattern.value);
    if (pattern.op <= OP_MODE) return expr_leaf(graph, pattern.op, pattern.index);
    if (pattern.op == OP_FIND) return expr_find(graph, pattern.index, operand[0]);
    if (pattern.op == OP_CELL) return expr_cell(graph, pattern.index, operand[0]);
    if (pattern.op >= OP_ARGUMENT)
        return operation(graph, pattern.op, operand[0], operand[1], EXPR_NONE, pattern.index);
    if (pattern.op == OP_SELECT) return expr_select(graph, operand[0], operand[1], operand[2]);
    if (operand[1] == EXPR_NONE) return expr_unary(graph, pattern.op, operand[0]);
    return expr_binary(graph, pattern.op, operand[0], operand[1]);
}

ExprId expr_neg(Graph *graph, ExprId a) {
    return expr_unary(graph, OP_NEG, a);
}
ExprId expr_add(Graph *graph, ExprId a, ExprId b) {
    return expr_binary(graph, OP_ADD, a, b);
}
ExprId expr_sub(Graph *graph, ExprId a, ExprId b) {
    return expr_binary(graph, OP_SUB, a, b);
}
ExprId expr_mul(Graph *graph, ExprId a, ExprId b) {
    return expr_binary(graph, OP_MUL, a, b);
}
ExprId expr_div(Graph *graph, ExprId a, ExprId b) {
    return expr_binary(graph, OP_DIV, a, b);
}

int graph_add_column(Graph *graph, const ExprId *cells, int count) {
    const size_t bytes = (size_t)count * sizeof(ExprId);
    for (int i = 0; i < graph->column_count; i++) {
        const Column *known = &graph->columns[i];
        if (known->is_own) continue;
        if (known->count == count && memcmp(known->cells, cells, bytes) == 0) return i;
    }
    const int index = graph_add_own_column(graph, cells, count);
    graph->columns[index].is_own = false;
    return index;
}

int graph_add_own_column(Graph *graph, const ExprId *cells, int count) {
    Column *column = ARENA_PUSH(&graph->arena, graph->columns, graph->column_count);
    column->is_own = true;
    column->cells = arena_copy(&graph->arena, cells, (size_t)count, sizeof(ExprId));
    column->count = count;
    double *numbers = ARENA_NEW(&graph->arena, double, count);
    bool constant = true;
    for (int i = 0; i < count; i++) {
        column->uses |= expr_uses(graph, cells[i]);
        constant = constant && expr_is_const(graph, cells[i]);
        numbers[i] = graph->nodes[cells[i]].value;
    }
    column->numbers = constant ? numbers : NULL;
    return graph->column_count - 1;
}

int column_row(double row, int count) {
    if (!(row > 0)) return 0;
    return row < count - 1 ? (int)row : count - 1;
}

ExprId expr_find(Graph *graph, int column, ExprId x) {
    return operation(graph, OP_FIND, x, EXPR_NONE, EXPR_NONE, column);
}

ExprId expr_cell(Graph *graph, int column, ExprId row) {
    const Column *cells = &graph->columns[column];
    if (expr_is_const(graph, row))
        return cells->cells[column_row(graph->nodes[row].value, cells->count)];
    return operation(graph, OP_CELL, row, EXPR_NONE, EXPR_NONE, column);
}
