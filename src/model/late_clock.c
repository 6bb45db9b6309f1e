#include "model/late_clock.h"

#include "expr/walk.h"

#include <float.h>
#include <math.h>

// A large part that has shrunk to this share has cancelled, and need not be kept apart any more.
static const double CANCELLED = 1e-3;

// A value as a large part, which changes only by jumps, and a small one.
typedef struct SplitValue {
    ExprId large, small;
    bool apart;  // if not, one of the two is zero
    bool steady; // the whole changes only by jumps
} SplitValue;

typedef struct Shift {
    const Model *model;
    Graph *graph;
    ExprId origin;
    ExprList nodes;
    SplitValue *values; // by position in `nodes`
} Shift;

static ExprId size_of(Graph *graph, ExprId x) {
    return expr_unary(graph, OP_ABS, x);
}

static ExprId share_of(Graph *graph, double share, ExprId x) {
    return expr_mul(graph, expr_const(graph, share), size_of(graph, x));
}

static ExprId nearest_whole(Graph *graph, ExprId x) {
    return expr_unary(graph, OP_FLOOR, expr_add(graph, x, expr_const(graph, 0.5)));
}

// `short_form`, if the value differs from it only by the rounding of `large`.
static ExprId but_for_rounding(Graph *graph, ExprId value, ExprId short_form, ExprId large) {
    const ExprId distance = size_of(graph, expr_sub(graph, value, short_form));
    const ExprId near = expr_binary(graph, OP_LESS, distance, share_of(graph, DBL_EPSILON, large));
    return expr_select(graph, near, short_form, value);
}

// 1700000000.3 is not 0.3 beyond 1700000000 once it is a double, but it was as written.
static ExprId difference(Graph *graph, ExprId a, ExprId b) {
    const ExprId plain = expr_sub(graph, a, b);
    if (a == EXPR_ZERO || b == EXPR_ZERO || (expr_uses(graph, plain) & (USES_MOTION | USES_ROW)))
        return plain;
    const ExprId places =
        expr_neg(graph, expr_unary(graph, OP_LOG10, share_of(graph, 2 * DBL_EPSILON, b)));
    const ExprId scale =
        expr_binary(graph, OP_POW, expr_const(graph, 10), expr_unary(graph, OP_FLOOR, places));
    const ExprId decimal =
        expr_div(graph, nearest_whole(graph, expr_mul(graph, plain, scale)), scale);
    const ExprId cancels =
        expr_binary(graph, OP_LESS, size_of(graph, plain), share_of(graph, CANCELLED, b));
    return expr_select(graph, cancels, but_for_rounding(graph, plain, decimal, b), plain);
}

ExprId clock_origin(Graph *graph, ExprId start, ExprId stop) {
    if (start == EXPR_ZERO || stop == EXPR_NONE) return EXPR_ZERO;
    const ExprId late = expr_binary(graph, OP_LESS, size_of(graph, expr_sub(graph, stop, start)),
                                    share_of(graph, 0.5, start));
    return expr_select(graph, late, start, EXPR_ZERO);
}

ExprId clock_since(Graph *graph, ExprId origin, ExprId time) {
    if (origin == EXPR_ZERO) return time;
    if (!(expr_uses(graph, time) & USES_RESULT)) return difference(graph, time, origin);
    ExprId since = expr_sub(graph, time, origin);
    clock_shift(NULL, graph, origin, &since, 1);
    return since;
}

static SplitValue apart(ExprId large, ExprId small) {
    return (SplitValue){large, small, .apart = large != EXPR_ZERO};
}

static SplitValue whole(ExprId id, bool steady) {
    return (SplitValue){steady ? id : EXPR_ZERO, steady ? EXPR_ZERO : id, .steady = steady};
}

static SplitValue value_of(const Shift *shift, ExprId id) {
    const int position = expr_position(shift->nodes, id);
    return position < 0 ? whole(id, true) : shift->values[position];
}

static ExprId joined(Graph *graph, SplitValue x) {
    return x.large == EXPR_NONE ? EXPR_NONE : expr_add(graph, x.large, x.small);
}

static SplitValue negated(Graph *graph, SplitValue x) {
    x.large = expr_neg(graph, x.large);
    x.small = expr_neg(graph, x.small);
    return x;
}

static SplitValue sum(Graph *graph, SplitValue a, SplitValue b) {
    if (!a.apart) return sum(graph, b, a);
    const ExprId large = difference(graph, b.large, expr_neg(graph, a.large));
    const ExprId small = expr_add(graph, a.small, b.small);
    if (!expr_is_const(graph, large)) return apart(large, small);
    const double first = graph->nodes[a.large].value;
    const double second = graph->nodes[b.large].value;
    const double total = graph->nodes[large].value;
    if (!isfinite(total) || fabs(total) < CANCELLED * fabs(first))
        return whole(expr_add(graph, small, large), false);
    const double lost = (first - total) + second;
    return apart(large, expr_add(graph, small, expr_const(graph, lost)));
}

static SplitValue scaled(Graph *graph, Op op, SplitValue x, ExprId factor) {
    return apart(expr_binary(graph, op, x.large, factor), expr_binary(graph, op, x.small, factor));
}

static SplitValue rounded_down(Graph *graph, SplitValue x) {
    // The floor of a large part that jumps would be a further switch.
    if (expr_uses(graph, x.large) & USES_MOTION)
        return whole(expr_unary(graph, OP_FLOOR, joined(graph, x)), true);
    const ExprId turns = nearest_whole(graph, x.large);
    const ExprId rest = expr_add(graph, x.small, difference(graph, x.large, turns));
    return apart(turns, expr_unary(graph, OP_FLOOR, rest));
}

static ExprId without_whole_turns(Graph *graph, SplitValue angle) {
    if (expr_uses(graph, angle.large) & USES_MOTION) return joined(graph, angle);
    const ExprId rest = expr_binary(graph, OP_ATAN2, expr_unary(graph, OP_SIN, angle.large),
                                    expr_unary(graph, OP_COS, angle.large));
    return expr_add(graph, angle.small, but_for_rounding(graph, rest, EXPR_ZERO, angle.large));
}

static ExprId compared(Graph *graph, Op op, SplitValue a, SplitValue b) {
    if (a.apart)
        return expr_binary(graph, op, a.small,
                           expr_add(graph, b.small, difference(graph, b.large, a.large)));
    return expr_binary(graph, op, expr_add(graph, a.small, difference(graph, a.large, b.large)),
                       b.small);
}

// Cells that became formulas would each take a slot in every run.
static ExprId found(Graph *graph, int column, SplitValue x) {
    if (!expr_is_const(graph, x.large)) return expr_find(graph, column, joined(graph, x));
    Arena scratch = {0};
    const Column known = graph->columns[column];
    ExprId *cells = ARENA_NEW(&scratch, ExprId, known.count);
    for (int i = 0; i < known.count; i++) {
        cells[i] = difference(graph, known.cells[i], x.large);
    }
    const int shifted = graph_add_column(graph, cells, known.count);
    arena_free(&scratch);
    return expr_find(graph, shifted, x.small);
}

static SplitValue rebuilt(const Shift *shift, Node node) {
    bool steady = true;
    for (int k = 0; k < 3; k++) {
        const SplitValue operand = value_of(shift, node.operand[k]);
        steady = steady && operand.steady;
        node.operand[k] = joined(shift->graph, operand);
    }
    if (node.op == OP_STATE)
        steady = node.index < shift->model->state_count &&
                 shift->model->states[node.index].kind == STATE_HELD;
    if (node.op == OP_RATE || node.op == OP_INPUT || node.op == OP_INTEGRAL) steady = false;
    return whole(expr_rebuild(shift->graph, node, node.operand), steady || node.op == OP_CELL);
}

// The start itself, or a number beside it.
static bool is_late_time(const Shift *shift, ExprId id) {
    const Node *origin = &shift->graph->nodes[shift->origin];
    if (id == shift->origin || (origin->op == OP_SELECT && id == origin->operand[1])) return true;
    return expr_is_const(shift->graph, id) &&
           fabs(shift->graph->nodes[id].value - origin->value) < CANCELLED * fabs(origin->value);
}

static SplitValue split(const Shift *shift, ExprId id) {
    Graph *graph = shift->graph;
    const Node node = graph->nodes[id];
    if (node.op == OP_TIME) return apart(shift->origin, id);
    const SplitValue a = value_of(shift, node.operand[0]);
    const SplitValue b = value_of(shift, node.operand[1]);
    for (int k = 0; k < 2 && node.op == OP_ADD && !a.apart && !b.apart; k++) {
        if (is_late_time(shift, node.operand[k]))
            return apart(node.operand[k], joined(graph, k == 0 ? b : a));
    }
    if (!a.apart && !b.apart) return rebuilt(shift, node);
    switch (node.op) {
    case OP_NEG: return negated(graph, a);
    case OP_ADD: return sum(graph, a, b);
    case OP_SUB: return sum(graph, a, negated(graph, b));
    case OP_MUL:
        if (a.steady) return scaled(graph, OP_MUL, b, a.large);
        return b.steady ? scaled(graph, OP_MUL, a, b.large) : rebuilt(shift, node);
    case OP_DIV: return b.steady ? scaled(graph, OP_DIV, a, b.large) : rebuilt(shift, node);
    case OP_FLOOR: return rounded_down(graph, a);
    case OP_SIN:
    case OP_COS:
    case OP_TAN: return whole(expr_unary(graph, node.op, without_whole_turns(graph, a)), false);
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL: return whole(compared(graph, node.op, a, b), false);
    case OP_FIND: return whole(found(graph, node.index, a), false);
    default: return rebuilt(shift, node);
    }
}

void clock_shift(const Model *model, Graph *graph, ExprId origin, ExprId *roots, int count) {
    if (origin == EXPR_ZERO) return;
    Arena scratch = {0};
    Shift shift = {model, graph, origin,
                   .nodes = expr_reachable(graph, &scratch, roots, count,
                                           USES_MOTION | USES_RESULT | USES_ROW)};
    shift.values = ARENA_NEW(&scratch, SplitValue, shift.nodes.count);
    for (int i = 0; i < shift.nodes.count; i++) {
        shift.values[i] = split(&shift, shift.nodes.ids[i]);
    }
    for (int i = 0; i < count; i++) {
        roots[i] = joined(graph, value_of(&shift, roots[i]));
    }
    arena_free(&scratch);
}
