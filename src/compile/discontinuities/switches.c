#include "compile/discontinuities/switches.h"

#include "compile/discontinuities/narrow_features.h"
#include "compile/discontinuities/signed_roots.h"
#include "expr/walk.h"

#include <math.h>

typedef struct Locker {
    Switches *switches;
    Locking how;
    ExprList values;          // nodes that are more than the bounds of a loop
    const bool *signed_roots; // among them; only in equations
} Locker;

// Jumps inside a loop that was not unrolled differ from row to row, and are left to the step
// control.
static bool moves(const Node *node) {
    return (node->uses & (USES_TIME | USES_STATE)) &&
           !(node->uses & (USES_ROW | USES_INTEGRAL | USES_RATE));
}

static bool follows_the_clock(const Node *node) {
    return !(node->uses & USES_STATE);
}

static bool is_linear_in_time(const Graph *graph, ExprId signal) {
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

// The switch behind a node, with no signal if there is none.
static Discontinuity switch_of(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    const ExprId a = node.operand[0];
    const ExprId b = node.operand[1];
    switch (node.op) {
    case OP_LESS:
    case OP_MIN:
    case OP_MAX: return (Discontinuity){.own.kind = SWITCH_SIGN, .signal = expr_sub(graph, a, b)};
    case OP_LESS_EQUAL:
        return (Discontinuity){.own.kind = SWITCH_SIGN, .signal = expr_sub(graph, b, a)};
    case OP_ABS: return (Discontinuity){.own.kind = SWITCH_SIGN, .signal = a};
    case OP_FLOOR: return (Discontinuity){.own.kind = SWITCH_FLOOR, .signal = a};
    case OP_FIND:
        return (Discontinuity){.own.kind = SWITCH_FIND, .signal = a, .column = node.index};
    default:
        return (Discontinuity){.own.kind = SWITCH_SIGN,
                               .signal = distance_from_pulse(graph, id),
                               .own.role = ROLE_PULSE};
    }
}

int switches_add(Switches *switches, Discontinuity added) {
    int *latest = index_table_entry(&switches->latest, switches->arena, added.signal);
    added.earlier = *latest;
    *ARENA_PUSH(switches->arena, switches->items, switches->count) = added;
    *latest = switches->count;
    return switches->count - 1;
}

static int index_of(Switches *switches, Discontinuity wanted, bool may_add) {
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

static bool is_worth_watching(const Locker *locker, Graph *graph, ExprId original, ExprId id) {
    const Node node = graph->nodes[id];
    if (follows_the_clock(&node)) return true;
    const bool trusting = locker->switches->has_loops && locker->switches->has_max_step;
    if (node.op == OP_FIND) {
        const bool gives_value = expr_position(locker->values, original) >= 0;
        return !trusting || (gives_value && locker->how != LOCK_CONDITIONS);
    }
    if (is_kink(node.op)) return !trusting && has_flat_side(graph, id);
    const int place = expr_position(locker->values, original);
    return !(locker->signed_roots && place >= 0 && locker->signed_roots[place]);
}

static ExprId to_rest(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)context;
    return graph->nodes[original].op == OP_STATE ? EXPR_ZERO : id;
}

static bool is_zero_at_rest(Graph *graph, ExprId signal) {
    expr_rewrite(graph, &signal, 1, USES_STATE, to_rest, NULL);
    return signal == EXPR_ZERO;
}

// Switches like `like`, whose modes nothing reads: they only cut the step. Gives their indices.
static ExprList add_cuts_at_poles(Switches *switches, Graph *graph, Discontinuity like) {
    if (like.own.kind != SWITCH_SIGN || like.own.role != ROLE_JUMP) return (ExprList){0};
    const ExprList added = signals_round_poles(graph, switches->arena, like.signal);
    for (int i = 0; i < added.count; i++) {
        like.signal = added.ids[i];
        like.own.zero_at_rest = false;
        added.ids[i] = index_of(switches, like, true);
    }
    return added;
}

// Gives the node to stand for `id`.
static ExprId watch_node(const Locker *locker, Graph *graph, ExprId original, ExprId id) {
    const Node node = graph->nodes[id];
    if (!is_worth_watching(locker, graph, original, id)) return id;
    Discontinuity wanted = switch_of(graph, id);
    if (wanted.signal == EXPR_NONE) return id;
    if (is_kink(node.op) && !follows_the_clock(&node)) wanted.own.role = ROLE_KINK;
    if (wanted.own.role == ROLE_JUMP && is_linear_in_time(graph, wanted.signal))
        wanted.own.role = ROLE_TIMED;
    wanted.origin = original;
    wanted.own.bounds_a_loop = node.op == OP_FIND && expr_position(locker->values, original) < 0;
    wanted.own.in_equations = locker->how == LOCK_EQUATIONS;
    wanted.own.zero_at_rest = !follows_the_clock(&node) && is_zero_at_rest(graph, wanted.signal);
    const int index = index_of(locker->switches, wanted, locker->how != LOCK_KNOWN);
    if (locker->how != LOCK_KNOWN) add_cuts_at_poles(locker->switches, graph, wanted);
    if (index < 0 || wanted.own.role > ROLE_TIMED) return id;
    return in_terms_of_mode(graph, id,
                            expr_leaf(graph, OP_MODE, locker->switches->first_mode + index));
}

static void watch_divisor(const Locker *locker, Graph *graph, ExprId original, ExprId id) {
    const ExprId divisor = divisor_that_may_vanish(graph, id);
    if (divisor == EXPR_NONE || !moves(&graph->nodes[divisor])) return;
    const Discontinuity pole = {
        .signal = divisor, .origin = original, .own.role = ROLE_POLE, .own.in_equations = true};
    index_of(locker->switches, pole, true);
}

static ExprId lock_node(Graph *graph, ExprId original, ExprId id, void *context) {
    const Node node = graph->nodes[id];
    const Locker *locker = context;
    if (locker->how == LOCK_EQUATIONS && !locker->switches->has_loops)
        watch_divisor(locker, graph, original, id);
    if (!moves(&node)) return id;
    const ExprId locked = watch_node(locker, graph, original, id);
    if (id == original || (node.op != OP_SELECT && !has_limited_domain(&node))) return locked;
    const bool protects = node.op == OP_SELECT
                              ? node.operand[0] != graph->nodes[original].operand[0]
                              : follows_the_clock(&node);
    return protects ? with_fallback(graph, original, id) : id;
}

// The moving nodes that `roots` reach without passing through the bounds of a loop.
static ExprList value_nodes(const Graph *graph, Arena *arena, const ExprId *roots, int count) {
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
    unroll_sudden_loops(graph, roots, count, switches->has_max_step);
    Arena arena = {0};
    Locker locker = {switches, how, value_nodes(graph, &arena, roots, count), NULL};
    if (how == LOCK_EQUATIONS) {
        locker.signed_roots = find_signed_roots(graph, &arena, roots, count, locker.values);
        for (int i = 0; i < locker.values.count; i++) {
            if (op_closes_loop(graph->nodes[locker.values.ids[i]].op)) switches->has_loops = true;
        }
    }
    expr_rewrite(graph, roots, count, USES_TIME | USES_STATE, lock_node, &locker);
    arena_free(&arena);
}

static Discontinuity turns_of(Graph *graph, ExprId angle) {
    return (Discontinuity){.own.kind = SWITCH_FLOOR,
                           .signal = expr_mul(graph, angle, expr_const(graph, 0.5 * M_1_PI)),
                           .own.role = ROLE_TURNS};
}

int *switches_in_signal(Switches *guards, Graph *graph, ExprId signal, ExprList in_equations,
                        bool every_kink, int *count) {
    Arena arena = {0};
    const ExprList nodes = value_nodes(graph, &arena, &signal, 1);
    int *indices = NULL;
    for (int i = 0; i < nodes.count; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        const bool unseen = (every_kink || has_flat_side(graph, nodes.ids[i])) &&
                            expr_position(in_equations, nodes.ids[i]) < 0;
        if (!moves(&node) || (is_kink(node.op) && !follows_the_clock(&node) && !unseen)) continue;
        const bool own_wave =
            op_is_sinusoid(node.op) && expr_position(in_equations, nodes.ids[i]) < 0;
        const Discontinuity guard =
            own_wave ? turns_of(graph, node.operand[0]) : switch_of(graph, nodes.ids[i]);
        if (guard.signal == EXPR_NONE) continue;
        *ARENA_PUSH(guards->arena, indices, *count) = index_of(guards, guard, true);
        const ExprList more = add_cuts_at_poles(guards, graph, guard);
        for (int k = 0; k < more.count; k++) {
            *ARENA_PUSH(guards->arena, indices, *count) = more.ids[k];
        }
    }
    arena_free(&arena);
    return indices;
}
