#include "compile/timing.h"

#include "compile/discontinuities/kinks.h"

#include <float.h>
#include <math.h>

// Of a tick's time, as a share of it.
static const double TICK_ROUNDING = 4 * DBL_EPSILON;

// A signal as a line in time.
typedef struct TimeLine {
    ExprId now, rate, at_zero;
} TimeLine;

static ExprId to_time_zero(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)context;
    return graph->nodes[original].op == OP_TIME ? EXPR_ZERO : id;
}

static ExprId below(Graph *graph, ExprId a, ExprId b) {
    return expr_binary(graph, OP_BELOW, a, b);
}

// Just ahead of the present, so that an instant which rounding has put a little late is not missed.
static ExprId mode_ahead(Graph *graph, const Discontinuity *own, TimeLine line) {
    const ExprId lead = expr_leaf(graph, OP_MODE, RUN_LEAD);
    const ExprId ahead = expr_add(graph, line.now, expr_mul(graph, line.rate, lead));
    if (own->own.kind == SWITCH_SIGN) return expr_binary(graph, OP_LESS_EQUAL, EXPR_ZERO, ahead);
    // A large signal loses the lead in its own rounding, and could not fall from a whole number.
    const ExprId falls = below(graph, expr_mul(graph, line.rate, lead), EXPR_ZERO);
    const ExprId rounding =
        expr_mul(graph, expr_unary(graph, OP_ABS, ahead), expr_const(graph, DBL_EPSILON));
    const ExprId value = expr_select(graph, falls, expr_sub(graph, ahead, rounding), ahead);
    return own->own.kind == SWITCH_FLOOR ? expr_unary(graph, OP_FLOOR, value)
                                         : expr_find(graph, own->column, value);
}

// Where the divisor is fixed, one correction gives the last digit in a tenth of a division's time.
static ExprId quotient(Graph *graph, ExprId a, ExprId b) {
    if (expr_uses(graph, b) & USES_MOTION || b == EXPR_ONE) return expr_div(graph, a, b);
    const ExprId inverse = expr_div(graph, EXPR_ONE, b);
    const ExprId rough = expr_mul(graph, a, inverse);
    const ExprId rest = expr_sub(graph, a, expr_mul(graph, rough, b));
    return expr_add(graph, rough, expr_mul(graph, rest, inverse));
}

// When the signal leaves the bounds of `mode`; infinite or NaN if it never does.
static ExprId next_change(Graph *graph, const Discontinuity *own, TimeLine line, ExprId mode) {
    const ExprId never = expr_const(graph, INFINITY);
    const ExprId rises = below(graph, EXPR_ZERO, line.rate);
    const ExprId falls = below(graph, line.rate, EXPR_ZERO);
    ExprId level = EXPR_ZERO;
    ExprId leaves = expr_select(graph, mode, falls, rises);
    if (own->own.kind == SWITCH_FLOOR) {
        level = expr_add(graph, mode, rises);
        leaves = expr_add(graph, rises, falls);
    } else if (own->own.kind == SWITCH_FIND) {
        const ExprId rows = expr_const(graph, graph->columns[own->column].count);
        level = expr_cell(graph, own->column, expr_sub(graph, mode, falls));
        leaves = expr_select(graph, rises, below(graph, mode, rows), expr_mul(graph, falls, mode));
    }
    // The first does not depend on the way there. The second makes up for a signal's own rounding.
    const ExprId time = expr_leaf(graph, OP_TIME, 0);
    const ExprId exact = quotient(graph, expr_sub(graph, level, line.at_zero), line.rate);
    const ExprId from_now = expr_add(
        graph, time,
        expr_mul(graph, expr_sub(graph, level, line.now), expr_div(graph, EXPR_ONE, line.rate)));
    const ExprId ahead = expr_add(graph, time, expr_leaf(graph, OP_MODE, RUN_LEAD));
    return expr_select(graph, leaves,
                       expr_select(graph, below(graph, ahead, exact), exact, from_now), never);
}

void build_timing(SystemBuilder *builder) {
    System *system = &builder->system;
    Graph *graph = builder->graph;
    Arena scratch = {0};
    const int slots = system->record.first_mode + system->switch_count;
    ExprId *modes = ARENA_NEW(&scratch, ExprId, slots);
    for (int slot = 0; slot < slots; slot++) {
        modes[slot] = EXPR_NONE;
    }
    Bindings outputs = {0};
    ExprId next = EXPR_NONE;
    // Inner switches come first, and the outer ones are read with their new modes.
    for (int i = 0; i < system->switch_count; i++) {
        const Discontinuity *own = &builder->guards.items[i];
        if (own->own.role != ROLE_TIMED) continue;
        ExprId parts[] = {own->signal, own->signal, own->signal};
        differentiate_along(graph, &parts[1], 1, NULL);
        expr_rewrite(graph, &parts[2], 1, USES_TIME, to_time_zero, NULL);
        expr_substitute(graph, parts, 3, OP_MODE, modes);
        const TimeLine line = {parts[0], parts[1], parts[2]};
        const int slot = system->record.first_mode + i;
        modes[slot] = mode_ahead(graph, own, line);
        const ExprId change = next_change(graph, own, line, modes[slot]);
        const ExprId so_far = next == EXPR_NONE ? expr_const(graph, INFINITY) : next;
        next = expr_select(graph, below(graph, change, so_far), change, so_far);
        *ARENA_PUSH(&scratch, outputs.items, outputs.count) =
            (Binding){modes[slot], system->timed_count};
        *ARENA_PUSH(builder->arena, system->timed_modes, system->timed_count) = slot;
    }
    if (next != EXPR_NONE) {
        *ARENA_PUSH(&scratch, outputs.items, outputs.count) = (Binding){next, system->timed_count};
        system->timing = builder_kernel(builder, outputs, (Bindings){0});
    }
    arena_free(&scratch);
}

static ExprId snap(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)original, (void)context;
    const Node node = graph->nodes[id];
    const ExprId signal = switch_of(graph, id).signal;
    if (signal == EXPR_NONE || is_kink(node.op) || (node.uses & (USES_ROW | USES_RATE)) ||
        !is_linear_in_time(graph, signal))
        return id;
    ExprId rate = signal;
    differentiate_along(graph, &rate, 1, NULL);
    const ExprId clock = expr_add(graph, expr_unary(graph, OP_ABS, expr_leaf(graph, OP_TIME, 0)),
                                  expr_unary(graph, OP_ABS, expr_leaf(graph, OP_MODE, RUN_START)));
    const ExprId slack = expr_mul(graph, expr_unary(graph, OP_ABS, rate), clock);
    const ExprId raised =
        expr_add(graph, signal, expr_mul(graph, slack, expr_const(graph, TICK_ROUNDING)));
    switch (node.op) {
    case OP_FLOOR: return expr_unary(graph, OP_FLOOR, raised);
    case OP_FIND: return expr_find(graph, node.index, raised);
    case OP_LESS: return expr_binary(graph, OP_LESS, raised, EXPR_ZERO);
    default: return expr_binary(graph, OP_LESS_EQUAL, EXPR_ZERO, raised);
    }
}

void snap_to_ticks(Graph *graph, ExprId *values, int count) {
    expr_rewrite(graph, values, count, USES_TIME, snap, NULL);
}
