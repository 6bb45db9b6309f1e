#include "compile/discontinuities/narrow_features.h"

#include "compile/discontinuities/kinks.h"
#include "compile/discontinuities/loops.h"

#include <math.h>

enum { MOST_FACTORS = 16, FACTORS_IN_A_PRODUCT = 6 };

// How far an exponent may move in a step: the stages then see its peak.
static const double EXPONENT_WIDTH = 4;
// A higher power of anything is a pulse where that passes 1.
static const double SHARP_POWER = 8;

// Keeps a factor that rests on zero from hiding the others.
static const double NOT_QUITE_ZERO = 1e-40;

// Every signal of a loop costs a pass over its rows, so several are watched as their product.
typedef struct RowProduct {
    ExprId row;
    SwitchRole role;
    ExprId factors[FACTORS_IN_A_PRODUCT];
    int count;
} RowProduct;

typedef struct FeatureSearch {
    Switches *switches;
    Graph *graph;
    ExprId origin;
    ExprList added;
    int watched; // operations so far
    RowProduct *products;
    int product_count;
} FeatureSearch;

static bool changes(const Graph *graph, ExprId id) {
    const unsigned uses = expr_uses(graph, id);
    return (uses & (USES_TIME | USES_STATE)) && !(uses & (USES_INTEGRAL | USES_RATE));
}

static ExprId square(Graph *graph, ExprId id) {
    return expr_mul(graph, id, id);
}

static void add(FeatureSearch *search, Discontinuity wanted) {
    Switches *switches = search->switches;
    wanted.origin = search->origin;
    search->watched++;
    const int index = switches_index(switches, wanted, true);
    *ARENA_PUSH(switches->arena, search->added.ids, search->added.count) = index;
    // A measure must not change the steps.
    if (switches->for_measures && index < switches->model_count) return;
    Discontinuity *known = &switches->items[index];
    known->own.width = fmin(known->own.width, wanted.own.width);
    known->own.may_pass = known->own.may_pass && wanted.own.may_pass;
    if (!wanted.own.is_divisor || known->own.is_divisor) return;
    known->own.is_divisor = true;
    known->origin = wanted.origin;
}

static void add_in_rows(FeatureSearch *search, SwitchRole role, ExprId factor) {
    const ExprId row = row_of(search->graph, factor);
    RowProduct *open = NULL;
    search->watched++;
    for (RowProduct *own = search->products; own < search->products + search->product_count;
         own++) {
        if (own->row != row || own->role != role) continue;
        for (int k = 0; k < own->count; k++) {
            if (own->factors[k] == factor) return;
        }
        if (own->count < FACTORS_IN_A_PRODUCT) open = own;
    }
    if (!open) {
        open = ARENA_PUSH(search->switches->arena, search->products, search->product_count);
        *open = (RowProduct){row, role, .count = 0};
    }
    open->factors[open->count++] = factor;
}

// The nearest row stands for all.
static void add_product(FeatureSearch *search, const RowProduct *own) {
    Graph *graph = search->graph;
    ExprId product = EXPR_ONE;
    for (int k = 0; k < own->count; k++) {
        product = expr_mul(graph, product,
                           expr_add(graph, own->factors[k], expr_const(graph, NOT_QUITE_ZERO)));
    }
    const ExprId signal = own->role == ROLE_KINK
                              ? sign_changes_in_rows(graph, product)
                              : least_over_rows(graph, expr_unary(graph, OP_ABS, product));
    add(search, (Discontinuity){.own.role = own->role, .signal = signal});
}

static void watch_distance(FeatureSearch *search, ExprId signal, Switch own) {
    Graph *graph = search->graph;
    if (!changes(graph, signal)) return;
    if (expr_uses(graph, signal) & USES_ROW) {
        const ExprId floor = expr_const(graph, own.width * own.width / DISTANCE_SHARE);
        add_in_rows(search, ROLE_DISTANCE,
                    own.width > 0 ? expr_add(graph, square(graph, signal), floor) : signal);
        return;
    }
    own.role = ROLE_DISTANCE;
    add(search, (Discontinuity){own, .signal = signal});
}

static void watch_exponent(FeatureSearch *search, ExprId exponent) {
    watch_distance(search, exponent, (Switch){.width = EXPONENT_WIDTH});
}

// Of a formula's domain. A step across it has NaN, or a switch, to tell. So has a kink on it.
static void watch_edge(FeatureSearch *search, ExprId distance) {
    const Graph *graph = search->graph;
    ExprId inner = distance;
    for (const Node *node = &graph->nodes[inner];
         (node->op == OP_MUL || node->op == OP_DIV) &&
         changes(graph, node->operand[0]) != changes(graph, node->operand[1]);
         node = &graph->nodes[inner]) {
        inner = node->operand[!changes(graph, node->operand[0])];
    }
    if (!is_kink(graph->nodes[inner].op))
        watch_distance(search, distance, (Switch){.may_pass = true});
}

// A divisor vanishes where one of its factors does, and they change their signs where it may not.
static void watch_factors(FeatureSearch *search, ExprId divisor, bool may_pass) {
    const Graph *graph = search->graph;
    ExprId factors[MOST_FACTORS + 1] = {divisor};
    for (int count = 1, splits = 0; count > 0;) {
        const ExprId id = factors[--count];
        const Node node = graph->nodes[id];
        if (!changes(graph, id) || node.op == OP_EXP || node.op == OP_COSH) continue;
        const bool mirrors = node.op == OP_SELECT && graph->nodes[node.operand[2]].op == OP_NEG &&
                             graph->nodes[node.operand[2]].operand[0] == node.operand[1];
        const bool passes_on = node.op == OP_NEG || node.op == OP_DIV || node.op == OP_SQRT ||
                               node.op == OP_ABS || node.op == OP_POW || node.op == OP_UNLESS_NAN;
        if (node.op == OP_MUL && ++splits < MOST_FACTORS) {
            factors[count++] = node.operand[0];
            if (node.operand[1] != node.operand[0]) factors[count++] = node.operand[1];
        } else if (mirrors || passes_on) {
            factors[count++] = node.operand[mirrors];
        } else {
            watch_distance(search, id, (Switch){.may_pass = may_pass, .is_divisor = true});
        }
    }
}

void watch_divisor(Switches *switches, Graph *graph, ExprId divisor, ExprId origin, bool may_pass) {
    watch_factors(&(FeatureSearch){switches, graph, .origin = origin}, divisor, may_pass);
}

// A node as a power of another, however it is multiplied out.
typedef struct PowerOf {
    ExprId base;
    double exponent;
} PowerOf;

static PowerOf *find_powers(const Graph *graph, Arena *arena, ExprList nodes) {
    PowerOf *powers = ARENA_NEW(arena, PowerOf, nodes.count + 1) + 1;
    powers[-1].base = EXPR_NONE;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        const PowerOf a = powers[expr_position(nodes, node->operand[0])];
        const PowerOf b = powers[expr_position(nodes, node->operand[1])];
        powers[i] = (PowerOf){nodes.ids[i], 1};
        if (node->op == OP_MUL && a.base == b.base)
            powers[i] = (PowerOf){a.base, a.exponent + b.exponent};
        if (node->op == OP_POW && expr_is_const(graph, node->operand[1]))
            powers[i] = (PowerOf){a.base, a.exponent * graph->nodes[node->operand[1]].value};
    }
    return powers;
}

// Near 1, this is the power's logarithm.
static void watch_high_power(FeatureSearch *search, ExprId base, ExprId exponent) {
    Graph *graph = search->graph;
    const ExprId half = expr_mul(graph, exponent, expr_const(graph, 0.5));
    watch_exponent(search, expr_mul(graph, half, expr_sub(graph, square(graph, base), EXPR_ONE)));
}

static void watch_power(FeatureSearch *search, ExprId base, ExprId exponent, bool nested) {
    Graph *graph = search->graph;
    const double value = expr_is_const(graph, exponent) ? graph->nodes[exponent].value : NAN;
    if (!(value >= 0)) watch_factors(search, base, !(nested && value < 0));
    if (value != floor(value)) watch_edge(search, base);
    if (changes(graph, exponent)) {
        watch_exponent(search, expr_mul(graph, exponent, expr_unary(graph, OP_LOG, base)));
    } else if (isnan(value)) {
        watch_high_power(search, base, exponent);
    }
}

Discontinuity turns_of(Graph *graph, ExprId angle) {
    return (Discontinuity){.own.role = ROLE_TURNS,
                           .signal = expr_mul(graph, angle, expr_const(graph, 0.5 * M_1_PI))};
}

// A `nested` operation is within an argument that is watched, which must stay a slow signal. Any
// other reaches the rates, where step control sees a wave, or the long skirts of a pole.
static void watch_operation(FeatureSearch *search, ExprId id, bool nested) {
    Graph *graph = search->graph;
    const Node node = graph->nodes[id];
    const ExprId a = node.operand[0];
    const ExprId b = node.operand[1];
    switch (node.op) {
    case OP_DIV: watch_factors(search, b, !nested); break;
    case OP_POW: watch_power(search, a, b, nested); break;
    case OP_SQRT:
    case OP_LOG:
    case OP_LOG10: watch_edge(search, a); break;
    case OP_ASIN:
    case OP_ACOS: watch_edge(search, expr_sub(graph, EXPR_ONE, square(graph, a))); break;
    case OP_ELLIPK:
    case OP_ELLIPE: watch_edge(search, expr_sub(graph, EXPR_ONE, a)); break;
    case OP_HYPOT:
    case OP_ATAN2: watch_edge(search, expr_add(graph, square(graph, a), square(graph, b))); break;
    case OP_EXP:
    case OP_SINH:
    case OP_COSH:
    case OP_TANH:
    case OP_ATAN: watch_exponent(search, a); break;
    case OP_TAN: watch_factors(search, expr_unary(graph, OP_COS, a), !nested); break;
    default: break;
    }
    if (!changes(graph, id)) return;
    const bool turns = node.op == OP_TAN || (nested && op_is_sinusoid(node.op));
    if (turns && !(node.uses & USES_ROW)) add(search, turns_of(graph, a));
    if (search->switches->for_measures) return;
    // What is sudden here has no mode.
    const ExprId side = signal_of_side(graph, id);
    if (expr_uses(graph, side) & USES_ROW) {
        add_in_rows(search, ROLE_KINK, side);
    } else if (side != EXPR_NONE) {
        add(search, (Discontinuity){.own.role = ROLE_KINK, .signal = side});
    }
}

enum { REACHED = 1, NESTED = 2, UNDER_NESTED = 4 };

// `marks` are by place in `nodes`, and `own` is the node's.
static void mark_operands(const Node *node, ExprList nodes, unsigned *marks, unsigned own,
                          bool is_watched) {
    const bool is_power = node->op == OP_SQRT || node->op == OP_POW;
    const unsigned mark =
        own | (is_watched ? NESTED : 0) | (is_power && (own & NESTED) ? UNDER_NESTED : 0);
    // What is divided is no argument, and a fallback is the same formula again.
    marks[expr_position(nodes, node->operand[0])] |= node->op == OP_DIV ? own : mark;
    for (int k = 1; k < 3 && node->op != OP_UNLESS_NAN; k++) {
        marks[expr_position(nodes, node->operand[k])] |= mark;
    }
}

ExprList watch_features(Switches *switches, Graph *graph, const ExprId *roots, int root_count,
                        ExprList signals, ExprList watched) {
    Arena arena = {0};
    const int count = root_count + signals.count;
    ExprId *all = ARENA_NEW(&arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        all[i] = i < root_count ? roots[i] : signals.ids[i - root_count];
    }
    const ExprList nodes = expr_reachable(graph, &arena, all, count, USES_TIME | USES_STATE);
    const PowerOf *powers = find_powers(graph, &arena, nodes);
    unsigned *marks = ARENA_NEW(&arena, unsigned, nodes.count + 1) + 1;
    for (int i = 0; i < count; i++) {
        marks[expr_position(nodes, all[i])] |= i < root_count ? REACHED : REACHED | NESTED;
    }
    FeatureSearch search = {.switches = switches, .graph = graph};
    for (int i = nodes.count - 1; i >= 0; i--) {
        if (!marks[i]) continue;
        const Node node = graph->nodes[search.origin = nodes.ids[i]];
        if ((node.uses & USES_ROW) && expr_position(watched, nodes.ids[i]) >= 0) continue;
        const int before = search.watched;
        watch_operation(&search, nodes.ids[i], marks[i] & NESTED);
        if (fabs(powers[i].exponent) > SHARP_POWER)
            watch_high_power(&search, powers[i].base, expr_const(graph, powers[i].exponent));
        // No error estimate looks at an argument, so a rough kink in one is approached like a pole.
        if ((marks[i] & UNDER_NESTED) && is_kink(node.op) && !(node.uses & USES_ROW) &&
            !switches->for_measures)
            watch_distance(&search, signal_of_side(graph, nodes.ids[i]), (Switch){0});
        mark_operands(&node, nodes, marks, marks[i], search.watched > before);
    }
    for (int k = 0; k < search.product_count; k++) {
        add_product(&search, &search.products[k]);
    }
    arena_free(&arena);
    return search.added;
}
