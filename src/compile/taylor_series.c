#include "compile/taylor_series.h"

#include "expr/ops.h"
#include "expr/walk.h"
#include "kernel/cheapen.h"
#include "system/system.h"

enum { CHANGES = USES_TIME | USES_STATE };

static const double BOUND_OF_ROOT = 0.9;
static const double BOUND_OF_EXPONENT = 4;

typedef struct Expander {
    Graph *graph;
    Arena scratch;
    MassSystem system;
    RowOperations solve;
    ExprList nodes; // those that change within a step
    ExprId **terms; // by order, then by position in `nodes`
    ExprId **rates; // by order, then by state
} Expander;

static bool changes(const Graph *graph, ExprId id) {
    return expr_uses(graph, id) & CHANGES;
}

static ExprId term(const Expander *expander, ExprId id, int k) {
    if (k == 0) return id;
    const int position = expr_position(expander->nodes, id);
    return position < 0 ? EXPR_ZERO : expander->terms[k][position];
}

// Keeps numbers together, so that j*(x/j) is x.
static ExprId scaled(Graph *graph, double factor, ExprId id) {
    if (graph->nodes[id].op == OP_NEG) {
        factor = -factor;
        id = graph->nodes[id].operand[0];
    }
    const Node node = graph->nodes[id];
    for (int k = 0; k < 2 && node.op == OP_MUL; k++) {
        if (!expr_is_const(graph, node.operand[k])) continue;
        factor *= graph->nodes[node.operand[k]].value;
        id = node.operand[1 - k];
    }
    return expr_mul(graph, expr_const(graph, factor), id);
}

// Takes what does not change within a step out of a product, and into `factor`.
static ExprId without_factor(Graph *graph, ExprId id, ExprId *factor) {
    for (;;) {
        const Node node = graph->nodes[id];
        const bool first = changes(graph, node.operand[0]);
        if (node.op != OP_MUL || first == changes(graph, node.operand[1])) return id;
        *factor = expr_mul(graph, *factor, node.operand[first ? 1 : 0]);
        id = node.operand[first ? 0 : 1];
    }
}

static ExprId add_product(Graph *graph, ExprId sum, ExprId a, ExprId b) {
    if (a == EXPR_ZERO || b == EXPR_ZERO) return sum;
    const ExprId product = expr_mul(graph, a, b);
    // A sign stays outside, where it costs nothing.
    if (graph->nodes[sum].op != OP_NEG) return expr_add(graph, sum, product);
    return expr_neg(graph, expr_sub(graph, graph->nodes[sum].operand[0], product));
}

// The n-th of 0 to k, from the middle outwards: a sum in this order waits least for its newest
// term.
static int outwards(int n, int k) {
    return (k - n) % 2 == 0 ? (k + n) / 2 : (k - n - 1) / 2;
}

// The sum of a_j b_(k - j) for j from `first` to `last`, with a_j times j if asked.
static ExprId convolve(const Expander *expander, ExprId a, bool times_order, ExprId b, int k,
                       int first, int last) {
    Graph *graph = expander->graph;
    const bool square = a == b && !times_order && first + last == k;
    ExprId sum = EXPR_ZERO;
    for (int n = 0; n <= k; n++) {
        const int j = outwards(n, k);
        if (j < first || j > last || (square && 2 * j >= k)) continue;
        const ExprId factor = term(expander, a, j);
        sum = add_product(graph, sum, times_order ? scaled(graph, j, factor) : factor,
                          term(expander, b, k - j));
    }
    if (!square) return sum;
    const ExprId middle = k % 2 == 0 ? term(expander, a, k / 2) : EXPR_ZERO;
    return add_product(graph, expr_mul(graph, middle, middle), expr_const(graph, 2), sum);
}

static bool is_smooth_function(Op op) {
    return op == OP_SIN || op == OP_COS || op == OP_TAN || op == OP_ATAN || op == OP_EXP ||
           op == OP_LOG || op == OP_LOG10 || op == OP_SINH || op == OP_COSH || op == OP_TANH ||
           op == OP_POW;
}

// f'(a), in a form whose own derivatives bring in nothing new.
static ExprId slope_of(Graph *graph, ExprId id) {
    const Node node = graph->nodes[id];
    if (node.op == OP_POW)
        return expr_mul(graph, node.operand[1], expr_div(graph, id, node.operand[0]));
    return OP_RULES[node.op].slope(&(Chain){graph, id, node.operand[0], .da = EXPR_ONE});
}

static bool has_series(const Graph *graph, const Node *node) {
    if (node->op == OP_POW) return !changes(graph, node->operand[1]);
    if (node->op == OP_SELECT) return !changes(graph, node->operand[0]);
    return node->op <= OP_SQRT || is_smooth_function(node->op);
}

// The nodes of `roots` and of the slopes of their functions. False if one has no series.
static bool list_nodes(Expander *expander, ExprList roots) {
    Graph *graph = expander->graph;
    for (int known = -1; known != roots.count;) {
        known = roots.count;
        expander->nodes = expr_reachable(graph, &expander->scratch, roots.ids, known, CHANGES);
        for (int i = 0; i < expander->nodes.count; i++) {
            const ExprId id = expander->nodes.ids[i];
            if (!has_series(graph, &graph->nodes[id])) return false;
            if (!is_smooth_function(graph->nodes[id].op)) continue;
            const ExprId slope = slope_of(graph, id);
            if (expr_position(expander->nodes, slope) < 0)
                *ARENA_PUSH(&expander->scratch, roots.ids, roots.count) = slope;
        }
    }
    return true;
}

static ExprId state_term(const Expander *expander, int state, int k) {
    return scaled(expander->graph, 1.0 / k, expander->rates[k - 1][state]);
}

static ExprId next_term(const Expander *expander, ExprId id, int k) {
    Graph *graph = expander->graph;
    const Node node = graph->nodes[id];
    const ExprId a = node.operand[0];
    const ExprId b = node.operand[1];
    if (node.op == OP_STATE) return state_term(expander, node.index, k);
    if (node.op == OP_TIME) return k == 1 ? EXPR_ONE : EXPR_ZERO;
    if (node.op == OP_MUL) {
        ExprId factor = EXPR_ONE;
        const ExprId first = without_factor(graph, a, &factor);
        const ExprId second = without_factor(graph, b, &factor);
        return expr_mul(graph, factor, convolve(expander, first, false, second, k, 0, k));
    }
    if (node.op == OP_SQRT || node.op == OP_DIV) {
        const bool root = node.op == OP_SQRT;
        const ExprId known = convolve(expander, root ? id : b, false, id, k, 1, root ? k - 1 : k);
        return expr_mul(graph, expr_sub(graph, term(expander, a, k), known),
                        expr_div(graph, expr_const(graph, root ? 0.5 : 1), root ? id : b));
    }
    if (is_smooth_function(node.op))
        return scaled(graph, 1.0 / k, convolve(expander, a, true, slope_of(graph, id), k, 1, k));
    return OP_RULES[node.op].slope(&(Chain){graph, id, a, b, node.operand[2], term(expander, a, k),
                                            term(expander, b, k),
                                            term(expander, node.operand[2], k)});
}

// M_0 a_k = f_k - (the sum over 0 < j <= k of M_j a_(k - j)), so all orders share M_0's factors.
static ExprId *next_rates(Expander *expander, int k) {
    Graph *graph = expander->graph;
    MassSystem system = expander->system;
    system.forces = ARENA_NEW(&expander->scratch, ExprId, system.size);
    for (int i = 0; i < system.size; i++) {
        system.forces[i] = term(expander, expander->system.forces[i], k);
    }
    for (int e = 0; e < system.mass.count; e++) {
        const Partial mass = system.mass.entries[e];
        ExprId factor = EXPR_ONE;
        const ExprId entry = without_factor(graph, mass.value, &factor);
        ExprId sum = EXPR_ZERO;
        for (int n = 0; n <= k; n++) {
            const int j = outwards(n, k);
            if (j > 0)
                sum = add_product(graph, sum, term(expander, entry, j),
                                  expander->rates[k - j][mass.index]);
        }
        system.forces[mass.root] =
            expr_sub(graph, system.forces[mass.root], expr_mul(graph, factor, sum));
    }
    return row_operations_apply(&expander->solve, graph, &expander->scratch, system.forces);
}

// Gives the formula that bounds the step for a node's sake, if any, and sets how far it may move.
static ExprId step_bound_of(Graph *graph, ExprId id, ExprId *length) {
    const Node node = graph->nodes[id];
    const ExprId share = expr_const(graph, BOUND_OF_ROOT);
    *length = expr_const(graph, BOUND_OF_EXPONENT);
    switch (node.op) {
    case OP_SQRT: *length = expr_mul(graph, share, id); return id;
    case OP_POW: {
        const ExprId steep = expr_div(graph, *length, expr_unary(graph, OP_ABS, node.operand[1]));
        *length = expr_mul(graph, expr_binary(graph, OP_MIN, share, steep),
                           expr_unary(graph, OP_ABS, node.operand[0]));
        return node.operand[0];
    }
    case OP_EXP:
    case OP_SINH:
    case OP_COSH:
    case OP_TANH: return node.operand[0];
    default: return EXPR_NONE;
    }
}

static TaylorSeries gather_rows(Expander *expander, Arena *arena, int order) {
    const int size = expander->system.size;
    ExprId *bounded = ARENA_NEW(&expander->scratch, ExprId, size + expander->nodes.count);
    ExprId *lengths = ARENA_NEW(&expander->scratch, ExprId, size + expander->nodes.count);
    int count = size;
    for (int i = 0; i < expander->nodes.count; i++) {
        bounded[count] = step_bound_of(expander->graph, expander->nodes.ids[i], &lengths[count]);
        count += bounded[count] != EXPR_NONE;
    }
    const TaylorSeries series = {order, count, ARENA_NEW(arena, ExprId, (order + 1) * count)};
    for (int k = 0; k <= order; k++) {
        ExprId *row = &series.terms[k * count];
        for (int i = 0; i < size; i++) {
            row[i] = k > 0 ? state_term(expander, i, k) : EXPR_NONE;
        }
        for (int i = size; i < count; i++) {
            row[i] = k == 0 ? lengths[i] : k < order ? term(expander, bounded[i], k) : EXPR_NONE;
        }
    }
    return series;
}

// Powers become products, in a copy of the system.
static ExprList cheapen_system(Expander *expander) {
    MassSystem *system = &expander->system;
    Arena *scratch = &expander->scratch;
    ExprList roots = {0};
    for (int i = 0; i < system->size; i++) {
        *ARENA_PUSH(scratch, roots.ids, roots.count) = system->forces[i];
    }
    for (int e = 0; e < system->mass.count; e++) {
        *ARENA_PUSH(scratch, roots.ids, roots.count) = system->mass.entries[e].value;
    }
    cheapen(expander->graph, roots.ids, roots.count, CHEAPEN_SEPARATELY);
    system->forces = arena_copy(scratch, roots.ids, (size_t)system->size, sizeof(ExprId));
    Partial *entries =
        arena_copy(scratch, system->mass.entries, (size_t)system->mass.count, sizeof(Partial));
    for (int e = 0; roots.ids && e < system->mass.count; e++) {
        entries[e].value = roots.ids[system->size + e];
    }
    system->mass.entries = entries;
    return roots;
}

TaylorSeries taylor_series(Graph *graph, Arena *arena, const MassSystem *system, int order,
                           int most_nodes) {
    Expander expander = {.graph = graph, .system = *system};
    Arena *scratch = &expander.scratch;
    bool fits = list_nodes(&expander, cheapen_system(&expander)) &&
                expander.nodes.count < most_nodes / order;
    const int last_node = graph->count + most_nodes;
    if (fits) expander.solve = mass_factorise(graph, arena, &expander.system);
    expander.terms = ARENA_NEW(scratch, ExprId *, order);
    expander.rates = ARENA_NEW(scratch, ExprId *, order);
    for (int k = 0; k < order && fits; k++) {
        expander.terms[k] = ARENA_NEW(scratch, ExprId, expander.nodes.count);
        for (int i = 0; i < expander.nodes.count && k > 0; i++) {
            expander.terms[k][i] = next_term(&expander, expander.nodes.ids[i], k);
        }
        expander.rates[k] = next_rates(&expander, k);
        fits = graph->count < last_node;
    }
    const TaylorSeries series = fits ? gather_rows(&expander, arena, order) : (TaylorSeries){0};
    arena_free(scratch);
    return series;
}

typedef struct StepEnd {
    const ExprId *states;
    ExprId time;
} StepEnd;

static ExprId move_to_end(Graph *graph, ExprId original, ExprId id, void *context) {
    const StepEnd *end = context;
    const Node *node = &graph->nodes[original];
    return node->op == OP_STATE ? end->states[node->index] : node->op == OP_TIME ? end->time : id;
}

ExprId *taylor_step(Graph *graph, Arena *arena, const TaylorSeries *series, const ExprId *rates,
                    int size, ExprId span, const ExprId *tolerances) {
    ExprId *ends = ARENA_NEW(arena, ExprId, size + 1);
    ExprId *slopes = ARENA_NEW(arena, ExprId, size);
    for (int i = 0; i < size; i++) {
        ExprId rise = slopes[i] = series->terms[series->order * series->row_size + i];
        for (int k = series->order - 1; k > 0; k--) {
            rise = expr_add(graph, series->terms[k * series->row_size + i],
                            expr_mul(graph, rise, span));
            slopes[i] = expr_add(graph, rise, expr_mul(graph, slopes[i], span));
        }
        ends[i] = expr_add(graph, expr_leaf(graph, OP_STATE, i), expr_mul(graph, rise, span));
    }
    ExprId *end_rates = arena_copy(arena, rates, (size_t)size, sizeof(ExprId));
    expr_rewrite(graph, end_rates, size, CHANGES, move_to_end,
                 &(StepEnd){ends, expr_add(graph, expr_leaf(graph, OP_TIME, 0), span)});
    const ExprId share = expr_mul(graph, span, expr_const(graph, SHARE_OF_DEFECT));
    for (int i = 0; i < size; i++) {
        const ExprId error = expr_mul(
            graph, share, expr_unary(graph, OP_ABS, expr_sub(graph, end_rates[i], slopes[i])));
        const ExprId allowed =
            expr_add(graph, tolerances[i],
                     expr_mul(graph, tolerances[size + i], expr_unary(graph, OP_ABS, ends[i])));
        // A state that is not finite makes this NaN.
        const ExprId excess =
            expr_sub(graph, error, expr_sub(graph, allowed, expr_sub(graph, ends[i], ends[i])));
        ends[size] = i == 0 ? excess : expr_binary(graph, OP_MAX, excess, ends[size]);
    }
    return ends;
}
