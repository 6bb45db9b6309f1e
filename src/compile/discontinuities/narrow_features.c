#include "compile/discontinuities/narrow_features.h"

#include "expr/walk.h"

enum { MOST_UNROLLED_ROWS = 2000 };

// A sine to this power is a train of pulses.
static const double SHARP_POWER = 16;

bool is_kink(Op op) {
    return op == OP_ABS || op == OP_MIN || op == OP_MAX;
}

static bool moves(const Graph *graph, ExprId id) {
    return expr_uses(graph, id) & USES_MOTION;
}

// The one operand that moves, or EXPR_NONE.
static ExprId moving_operand(const Graph *graph, const Node *node) {
    const bool first = moves(graph, node->operand[0]);
    return first == moves(graph, node->operand[1]) ? EXPR_NONE : node->operand[first ? 0 : 1];
}

// Takes constant factors off `id`, and gathers their product.
static ExprId unscaled(Graph *graph, ExprId id, ExprId *factor) {
    for (*factor = EXPR_ONE;;) {
        const Node node = graph->nodes[id];
        const ExprId inner = moving_operand(graph, &node);
        if (node.op == OP_MUL && inner != EXPR_NONE) {
            *factor = expr_mul(graph, *factor, node.operand[inner == node.operand[0]]);
        } else if (node.op == OP_DIV && inner == node.operand[0]) {
            *factor = expr_div(graph, *factor, node.operand[1]);
        } else if (node.op != OP_NEG) {
            return id;
        }
        id = inner;
    }
}

// For c*u^p, the u*|c|^(1/p) that it is a power of.
static ExprId root_of(Graph *graph, ExprId id) {
    ExprId factor = EXPR_ONE;
    const ExprId power = unscaled(graph, id, &factor);
    const Node node = graph->nodes[power];
    const bool is_square = node.op == OP_MUL && node.operand[0] == node.operand[1];
    if (!is_square && (node.op != OP_POW || moves(graph, node.operand[1]))) return EXPR_NONE;
    const ExprId exponent = is_square ? expr_const(graph, 2) : node.operand[1];
    const ExprId size = expr_unary(graph, OP_ABS, factor);
    return expr_mul(graph, node.operand[0],
                    expr_binary(graph, OP_POW, size, expr_div(graph, EXPR_ONE, exponent)));
}

// 1/(c + u^p)
static ExprId from_bell(Graph *graph, ExprId divisor) {
    const Node node = graph->nodes[divisor];
    const ExprId term = node.op == OP_ADD ? moving_operand(graph, &node) : EXPR_NONE;
    if (term == EXPR_NONE) return EXPR_NONE;
    return root_of(graph, expr_div(graph, term, node.operand[term == node.operand[0]]));
}

static ExprId from_sharp_wave(Graph *graph, ExprId base, ExprId exponent) {
    const Node wave = graph->nodes[base];
    const bool blunt = expr_is_const(graph, exponent) && graph->nodes[exponent].value < SHARP_POWER;
    if (blunt || moves(graph, exponent) || !op_is_sinusoid(wave.op)) return EXPR_NONE;
    const ExprId quadrature =
        expr_unary(graph, wave.op == OP_SIN ? OP_COS : OP_SIN, wave.operand[0]);
    return expr_mul(graph, quadrature,
                    expr_unary(graph, OP_SQRT, expr_unary(graph, OP_ABS, exponent)));
}

// An edge at t = 0, such as a plain decay or a soft start, needs no watching.
static ExprId from_edge(Graph *graph, ExprId argument) {
    ExprId factor = EXPR_ONE;
    const ExprId inner = unscaled(graph, argument, &factor);
    const Op op = graph->nodes[inner].op;
    return op == OP_ADD || op == OP_SUB || op_is_sinusoid(op) ? argument : EXPR_NONE;
}

// Of a state, only Gaussians and windows count: the other shapes are everyday saturations there.
ExprId distance_from_pulse(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    const ExprId a = node.operand[0];
    const ExprId b = node.operand[1];
    const bool timed = !(expr_uses(graph, node.op == OP_DIV ? b : a) & USES_STATE);
    switch (node.op) {
    case OP_EXP: {
        const ExprId gaussian = root_of(graph, a);
        return gaussian == EXPR_NONE && timed ? from_edge(graph, a) : gaussian;
    }
    case OP_SUB: {
        const bool window = graph->nodes[a].op == OP_TANH && graph->nodes[b].op == OP_TANH;
        return window ? graph->nodes[a].operand[0] : EXPR_NONE;
    }
    case OP_TANH:
    case OP_ATAN: return timed ? from_edge(graph, a) : EXPR_NONE;
    case OP_COSH: return timed ? a : EXPR_NONE;
    case OP_DIV: return timed ? from_bell(graph, b) : EXPR_NONE;
    case OP_POW: return timed ? from_sharp_wave(graph, a, b) : EXPR_NONE;
    default: return EXPR_NONE;
    }
}

static bool is_plain(Graph *graph, ExprId id) {
    ExprId factor = EXPR_ONE;
    if (!moves(graph, id)) return true;
    id = unscaled(graph, id, &factor);
    return graph->nodes[id].op == OP_TIME || graph->nodes[id].op == OP_STATE;
}

// A sum with a state in it is taken to keep its sign, as in x/(K + x): watching has its price.
static ExprId plain_difference_in(Graph *graph, ExprId id) {
    for (ExprId factor = EXPR_ONE; moves(graph, id);) {
        id = unscaled(graph, id, &factor);
        const Node node = graph->nodes[id];
        const bool is_square = node.op == OP_MUL && node.operand[0] == node.operand[1];
        if (node.op != OP_ABS && node.op != OP_POW && !is_square) {
            const bool differs =
                node.op == OP_SUB || (node.op == OP_ADD && !(node.uses & USES_STATE));
            return differs && is_plain(graph, node.operand[0]) && is_plain(graph, node.operand[1])
                       ? id
                       : EXPR_NONE;
        }
        id = node.operand[0];
    }
    return EXPR_NONE;
}

ExprId divisor_that_may_vanish(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    if (node.op == OP_TAN) return expr_unary(graph, OP_COS, node.operand[0]);
    if (node.op == OP_DIV) return plain_difference_in(graph, node.operand[1]);
    for (int k = 0; k < 2 && node.op == OP_MUL; k++) {
        const bool is_mass = graph->nodes[node.operand[k]].op == OP_RATE;
        if (is_mass) return plain_difference_in(graph, node.operand[1 - k]);
    }
    return EXPR_NONE;
}

ExprList signals_round_poles(Graph *graph, Arena *arena, ExprId signal) {
    const ExprList nodes = expr_reachable(graph, arena, &signal, 1, USES_TIME | USES_STATE);
    ExprList signals = {0};
    for (int i = 0; i < nodes.count; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        if ((node.op != OP_TAN && node.op != OP_DIV) || (node.uses & USES_ROW)) continue;
        const ExprId vanishing = divisor_that_may_vanish(graph, nodes.ids[i]);
        if (vanishing == EXPR_NONE) continue;
        *ARENA_PUSH(arena, signals.ids, signals.count) = vanishing;
        signal = expr_mul(graph, signal, node.op == OP_TAN ? vanishing : node.operand[1]);
    }
    if (signals.count > 0) *ARENA_PUSH(arena, signals.ids, signals.count) = signal;
    return signals;
}

bool has_flat_side(const Graph *graph, ExprId id) {
    const Node *node = &graph->nodes[id];
    return (node->op == OP_MIN || node->op == OP_MAX) && moving_operand(graph, node) != EXPR_NONE;
}

static bool turns_sharply(Op op) {
    return is_kink(op) || op == OP_HYPOT || op == OP_SQRT || op == OP_LEAST;
}

bool has_sharp_turns(const Graph *graph, ExprId signal, bool peaks_only) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &signal, 1, USES_MOTION);
    const Op top = graph->nodes[signal].op;
    const bool spare_top = peaks_only && top != OP_MIN && top != OP_LEAST;
    bool sharp = false;
    for (int i = 0; i < nodes.count - spare_top; i++) {
        sharp = sharp || turns_sharply(graph->nodes[nodes.ids[i]].op);
    }
    arena_free(&arena);
    return sharp;
}

ExprId sides_of_kinks(Graph *graph, ExprId signal) {
    enum { MOST_KINKS = 12 };
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &signal, 1, USES_MOTION);
    ExprId sides = EXPR_ZERO;
    for (int i = 0, kinks = 0; i < nodes.count && sides != EXPR_NONE; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        if (!turns_sharply(node.op)) continue;
        const ExprId other = node.op == OP_ABS ? EXPR_ZERO : node.operand[1];
        if (!is_kink(node.op) || (node.uses & (USES_ROW | USES_INTEGRAL)) || kinks == MOST_KINKS) {
            sides = EXPR_NONE;
        } else {
            // Where an operand is NaN, so is the signal, and the lane is examined anyway.
            const ExprId bit = expr_const(graph, 1U << kinks++);
            const ExprId side = expr_binary(graph, OP_BELOW, node.operand[0], other);
            sides = expr_select(graph, side, expr_add(graph, sides, bit), sides);
        }
    }
    arena_free(&arena);
    return sides;
}

static bool hides_something_sudden(Graph *graph, ExprId body, bool clock_only) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &body, 1, USES_ROW);
    bool sudden = false;
    for (int i = 0; i < nodes.count && !sudden; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        if (!(node.uses & (USES_TIME | USES_STATE)) || (clock_only && (node.uses & USES_STATE)))
            continue;
        sudden = node.op == OP_LESS || node.op == OP_LESS_EQUAL || node.op == OP_FLOOR ||
                 node.op == OP_FIND || is_kink(node.op) ||
                 distance_from_pulse(graph, nodes.ids[i]) != EXPR_NONE;
    }
    arena_free(&arena);
    return sudden;
}

static ExprId unroll(Graph *graph, ExprId original, ExprId id, void *clock_only) {
    (void)original;
    const Node loop = graph->nodes[id];
    if (loop.op != OP_SUM && loop.op != OP_LEAST) return id;
    const Node rows = graph->nodes[loop.operand[0]];
    if (!expr_is_const(graph, rows.operand[0]) || !expr_is_const(graph, rows.operand[1])) return id;
    const int first = (int)graph->nodes[rows.operand[0]].value;
    const int end = (int)graph->nodes[rows.operand[1]].value;
    if (end <= first || end - first > MOST_UNROLLED_ROWS ||
        !hides_something_sudden(graph, loop.operand[1], *(bool *)clock_only))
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

void unroll_sudden_loops(Graph *graph, ExprId *roots, int count, bool clock_only) {
    expr_rewrite(graph, roots, count, USES_TIME | USES_STATE, unroll, &clock_only);
}
