#include "compile/discontinuities/switches.h"

#include "compile/discontinuities/kinks.h"
#include "compile/discontinuities/loops.h"
#include "compile/discontinuities/signed_roots.h"
#include "expr/walk.h"

#include <math.h>

typedef struct Locker {
    Switches *switches;
    Locking how;
    ExprList values;          // nodes that are more than the bounds of a loop
    const bool *signed_roots; // among them; only in equations
    const bool *under_roots;  // among them
} Locker;

// What is inside a loop differs from row to row, and can have no mode.
static bool moves(const Node *node) {
    return (node->uses & (USES_TIME | USES_STATE)) &&
           !(node->uses & (USES_ROW | USES_INTEGRAL | USES_RATE));
}

static bool follows_the_clock(const Node *node) {
    return !(node->uses & USES_STATE);
}

bool is_linear_in_time(const Graph *graph, ExprId signal) {
    if (expr_uses(graph, signal) & USES_STATE) return false;
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &signal, 1, USES_TIME);
    bool linear = true;
    for (int i = 0; i < nodes.count && linear; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        const bool first = expr_uses(graph, node->operand[0]) & USES_TIME;
        const bool second = expr_uses(graph, node->operand[1]) & USES_TIME;
        linear = node->op <= OP_SUB || (node->op == OP_MUL && first != second) ||
                 (node->op == OP_DIV && !second) || (node->op == OP_SELECT && !first);
    }
    arena_free(&arena);
    return linear;
}

Discontinuity switch_of(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    if (node.op == OP_FLOOR)
        return (Discontinuity){.own.kind = SWITCH_FLOOR, .signal = node.operand[0]};
    if (node.op == OP_FIND)
        return (Discontinuity){
            .own.kind = SWITCH_FIND, .signal = node.operand[0], .column = node.index};
    return (Discontinuity){.own.kind = SWITCH_SIGN, .signal = signal_of_side(graph, id)};
}

int switches_add(Switches *switches, Discontinuity added) {
    int *latest = index_table_entry(&switches->latest, switches->arena, added.signal);
    added.earlier = *latest;
    *ARENA_PUSH(switches->arena, switches->items, switches->count) = added;
    *latest = switches->count;
    return switches->count - 1;
}

int switches_index(Switches *switches, Discontinuity wanted, bool may_add) {
    for (int n = index_table_get(&switches->latest, wanted.signal); n > 0;
         n = switches->items[n - 1].earlier) {
        const Discontinuity *known = &switches->items[n - 1];
        if (n <= switches->count && known->own.kind == wanted.own.kind &&
            known->column == wanted.column && known->own.role == wanted.own.role) {
            return n - 1;
        }
    }
    return may_add ? switches_add(switches, wanted) : -1;
}

static ExprId in_terms_of_mode(Graph *graph, ExprId id, ExprId mode) {
    const Node node = graph->nodes[id];
    const ExprId a = node.operand[0];
    switch (node.op) {
    case OP_LESS: return expr_sub(graph, EXPR_ONE, mode);
    case OP_MIN: return expr_select(graph, mode, node.operand[1], a);
    case OP_MAX: return expr_select(graph, mode, a, node.operand[1]);
    case OP_ABS: return expr_select(graph, mode, a, expr_neg(graph, a));
    default: return mode;
    }
}

static bool has_limited_domain(const Node *node) {
    return node->op == OP_SQRT || node->op == OP_LOG || node->op == OP_LOG10 ||
           node->op == OP_ASIN || node->op == OP_ACOS || node->op == OP_POW;
}

// A step runs a little past its switch, where a formula that the switch protects, as in
// if(x > 0, sqrt(x), 0), is NaN. There the formula is taken as written, without its mode.
static ExprId with_fallback(Graph *graph, ExprId original, ExprId locked) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &locked, 1, USES_TIME | USES_STATE);
    bool risky = false;
    for (int i = 0; i < nodes.count && !risky; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        risky = has_limited_domain(node) && (node->op != OP_POW || is_root(graph, node));
    }
    arena_free(&arena);
    return risky ? expr_binary(graph, OP_UNLESS_NAN, locked, original) : locked;
}

static ExprId to_rest(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)context;
    return graph->nodes[original].op == OP_STATE ? EXPR_ZERO : id;
}

// All in one pass, since nested switches share most of their signals.
static void mark_zero_at_rest(Graph *graph, Arena *arena, Discontinuity *items, int count) {
    ExprId *signals = ARENA_NEW(arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        signals[i] = items[i].signal;
    }
    expr_rewrite(graph, signals, count, USES_STATE, to_rest, NULL);
    for (int i = 0; i < count; i++) {
        items[i].own.zero_at_rest = signals[i] == EXPR_ZERO;
    }
}

// Gives the node to stand for `id`.
static ExprId lock_switch(const Locker *locker, Graph *graph, ExprId original, ExprId id) {
    const Node node = graph->nodes[id];
    const int place = expr_position(locker->values, original);
    Discontinuity wanted = switch_of(graph, id);
    const bool rough =
        place >= 0 &&
        ((locker->signed_roots && locker->signed_roots[place]) ||
         (is_kink(node.op) && !follows_the_clock(&node) && locker->under_roots[place]));
    if (wanted.signal == EXPR_NONE || rough) return id;
    if (is_linear_in_time(graph, wanted.signal)) wanted.own.role = ROLE_TIMED;
    wanted.origin = original;
    wanted.own.continuous = is_kink(node.op);
    wanted.own.bounds_a_loop = node.op == OP_FIND && place < 0;
    wanted.own.in_equations = locker->how == LOCK_EQUATIONS;
    const int index = switches_index(locker->switches, wanted, locker->how != LOCK_KNOWN);
    if (index < 0) return id;
    if (locker->how != LOCK_KNOWN)
        locker->switches->items[index].own.continuous &= wanted.own.continuous;
    return in_terms_of_mode(graph, id,
                            expr_leaf(graph, OP_MODE, locker->switches->first_mode + index));
}

static bool is_never_negative(const Graph *graph, ExprId id, int depth) {
    const Node *node = &graph->nodes[id];
    switch (node->op) {
    case OP_CONST: return node->value >= 0;
    case OP_ADD:
        return depth > 0 && is_never_negative(graph, node->operand[0], depth - 1) &&
               is_never_negative(graph, node->operand[1], depth - 1);
    case OP_MUL: return node->operand[0] == node->operand[1];
    case OP_POW:
        return expr_is_const(graph, node->operand[1]) &&
               fmod(graph->nodes[node->operand[1]].value, 2) == 0;
    default: return node->op == OP_EXP || node->op == OP_SQRT;
    }
}

static ExprId lock_node(Graph *graph, ExprId original, ExprId id, void *context) {
    const Node node = graph->nodes[id];
    if (!moves(&node)) return id;
    const ExprId locked = lock_switch(context, graph, original, id);
    if (id == original || (node.op != OP_SELECT && !has_limited_domain(&node))) return locked;
    const bool protects = node.op == OP_SELECT
                              ? node.operand[0] != graph->nodes[original].operand[0]
                              : follows_the_clock(&node);
    return protects ? with_fallback(graph, original, id) : id;
}

// By place in `nodes`. Past the kink in sqrt(max(x, 0)), its mode would give NaN.
static bool *find_under_roots(const Graph *graph, Arena *arena, ExprList nodes) {
    enum { DEEPEST_SUM = 4 };
    bool *under = ARENA_NEW(arena, bool, nodes.count + 1) + 1;
    for (int i = nodes.count - 1; i >= 0; i--) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        const bool safe = !has_limited_domain(node) ||
                          (node->op == OP_POW && !is_root(graph, node)) ||
                          (node->op != OP_ASIN && node->op != OP_ACOS &&
                           is_never_negative(graph, node->operand[0], DEEPEST_SUM));
        for (int k = 0; k < 3; k++) {
            under[expr_position(nodes, node->operand[k])] |= under[i] || !safe;
        }
    }
    return under;
}

ExprList value_nodes(const Graph *graph, Arena *arena, const ExprId *roots, int count) {
    ExprList all = expr_reachable(graph, arena, roots, count, USES_TIME | USES_STATE);
    bool *reached = ARENA_NEW(arena, bool, all.count + 1) + 1;
    for (int i = 0; i < count; i++) {
        reached[expr_position(all, roots[i])] = true;
    }
    for (int i = all.count - 1; i >= 0; i--) {
        const Node *node = &graph->nodes[all.ids[i]];
        for (int k = 0; k < 3 && reached[i] && node->op != OP_ROW; k++) {
            reached[expr_position(all, node->operand[k])] = true;
        }
    }
    ExprList values = {.ids = all.ids};
    for (int i = 0; i < all.count; i++) {
        if (reached[i]) values.ids[values.count++] = all.ids[i];
    }
    return values;
}

void switches_lock(Switches *switches, Graph *graph, ExprId *roots, int count, Locking how) {
    unroll_sudden_loops(graph, roots, count);
    if (how == LOCK_CONDITIONS) compare_sides_of_kinks(graph, roots, count);
    Arena arena = {0};
    Locker locker = {switches, how, value_nodes(graph, &arena, roots, count), NULL, NULL};
    locker.under_roots = find_under_roots(graph, &arena, locker.values);
    if (how == LOCK_EQUATIONS)
        locker.signed_roots = find_signed_roots(graph, &arena, roots, count, locker.values);
    const int known = switches->count;
    expr_rewrite(graph, roots, count, USES_TIME | USES_STATE, lock_node, &locker);
    if (switches->count > known)
        mark_zero_at_rest(graph, &arena, switches->items + known, switches->count - known);
    arena_free(&arena);
}
