// The rule of differentiation for each operation.
#include "expr/ops.h"
#include "expr/walk.h"

#include <math.h>

// Sums and products in a derivative drop their zero terms, whatever the other factor holds.
static ExprId times(Graph *g, ExprId factor, ExprId slope) {
    return slope == EXPR_ZERO ? EXPR_ZERO : expr_mul(g, factor, slope);
}

static ExprId over(Graph *g, ExprId slope, ExprId divisor) {
    return slope == EXPR_ZERO ? EXPR_ZERO : expr_div(g, slope, divisor);
}

static ExprId square(Graph *g, ExprId x) {
    return expr_mul(g, x, x);
}

static ExprId is_zero(Graph *g, ExprId x) {
    return expr_binary(g, OP_EQUAL, x, EXPR_ZERO);
}

// 1/x, but 0 at x = 0: the length of a vector at rest has no direction to change in.
static ExprId inverse_or_zero(Graph *g, ExprId x) {
    return expr_select(g, is_zero(g, x), EXPR_ZERO, expr_div(g, EXPR_ONE, x));
}

static ExprId slope_neg(const Chain *n) {
    return expr_neg(n->graph, n->da);
}

static ExprId slope_add(const Chain *n) {
    return expr_add(n->graph, n->da, n->db);
}

static ExprId slope_sub(const Chain *n) {
    return expr_sub(n->graph, n->da, n->db);
}

static ExprId slope_mul(const Chain *n) {
    Graph *g = n->graph;
    if (n->a == n->b) return times(g, expr_mul(g, expr_const(g, 2), n->a), n->da);
    const ExprId left = times(g, n->b, n->da);
    return expr_add(g, left, times(g, n->a, n->db));
}

static ExprId slope_div(const Chain *n) {
    Graph *g = n->graph;
    return over(g, expr_sub(g, n->da, times(g, n->f, n->db)), n->b);
}

static ExprId slope_pow(const Chain *n) {
    Graph *g = n->graph;
    ExprId by_base = expr_mul(g, n->b, expr_binary(g, OP_POW, n->a, expr_sub(g, n->b, EXPR_ONE)));
    if (!expr_is_const(g, n->b) || (g->nodes[n->b].value > 0 && g->nodes[n->b].value < 1)) {
        const ExprId root = expr_binary(g, OP_LESS, n->b, EXPR_ONE);
        by_base =
            expr_select(g, expr_binary(g, OP_AND, root, is_zero(g, n->a)), EXPR_ZERO, by_base);
    }
    const ExprId slope = times(g, by_base, n->da);
    if (n->db == EXPR_ZERO) return slope;
    const ExprId by_exponent = expr_mul(g, n->f, expr_unary(g, OP_LOG, n->a));
    return expr_add(g, slope,
                    times(g, expr_select(g, is_zero(g, n->a), EXPR_ZERO, by_exponent), n->db));
}

static ExprId slope_sqrt(const Chain *n) {
    Graph *g = n->graph;
    const ExprId inverse = inverse_or_zero(g, n->f);
    return times(g, expr_mul(g, expr_const(g, 0.5), inverse), n->da);
}

static ExprId slope_exp(const Chain *n) {
    return times(n->graph, n->f, n->da);
}

static ExprId slope_log(const Chain *n) {
    return over(n->graph, n->da, n->a);
}

static ExprId slope_log10(const Chain *n) {
    return times(n->graph, expr_const(n->graph, M_LOG10E), slope_log(n));
}

static ExprId slope_sin(const Chain *n) {
    return times(n->graph, expr_unary(n->graph, OP_COS, n->a), n->da);
}

static ExprId slope_cos(const Chain *n) {
    return expr_neg(n->graph, times(n->graph, expr_unary(n->graph, OP_SIN, n->a), n->da));
}

static ExprId slope_tan(const Chain *n) {
    return times(n->graph, expr_add(n->graph, EXPR_ONE, square(n->graph, n->f)), n->da);
}

static ExprId slope_asin(const Chain *n) {
    Graph *g = n->graph;
    const ExprId cosine = expr_unary(g, OP_SQRT, expr_sub(g, EXPR_ONE, square(g, n->a)));
    return times(g, inverse_or_zero(g, cosine), n->da);
}

static ExprId slope_acos(const Chain *n) {
    return expr_neg(n->graph, slope_asin(n));
}

static ExprId slope_atan(const Chain *n) {
    return over(n->graph, n->da, expr_add(n->graph, EXPR_ONE, square(n->graph, n->a)));
}

static ExprId slope_atan2(const Chain *n) {
    Graph *g = n->graph;
    const ExprId along = times(g, n->b, n->da);
    const ExprId turn = expr_sub(g, along, times(g, n->a, n->db));
    const ExprId first = square(g, n->a);
    return times(g, inverse_or_zero(g, expr_add(g, first, square(g, n->b))), turn);
}

static ExprId slope_sinh(const Chain *n) {
    return times(n->graph, expr_unary(n->graph, OP_COSH, n->a), n->da);
}

static ExprId slope_cosh(const Chain *n) {
    return times(n->graph, expr_unary(n->graph, OP_SINH, n->a), n->da);
}

static ExprId slope_tanh(const Chain *n) {
    return times(n->graph, expr_sub(n->graph, EXPR_ONE, square(n->graph, n->f)), n->da);
}

static ExprId slope_hypot(const Chain *n) {
    Graph *g = n->graph;
    const ExprId first = times(g, n->a, n->da);
    const ExprId radial = expr_add(g, first, times(g, n->b, n->db));
    return times(g, inverse_or_zero(g, n->f), radial);
}

static ExprId slope_ellipk(const Chain *n) {
    Graph *g = n->graph;
    const ExprId rest = expr_sub(g, EXPR_ONE, n->a);
    const ExprId ratio = expr_div(g, expr_unary(g, OP_ELLIPE, n->a), rest);
    const ExprId excess = expr_sub(g, ratio, n->f);
    const ExprId slope = expr_div(g, excess, expr_add(g, n->a, n->a));
    const ExprId at_zero = expr_const(g, M_PI / 8);
    return times(g, expr_select(g, is_zero(g, n->a), at_zero, slope), n->da);
}

static ExprId slope_ellipe(const Chain *n) {
    Graph *g = n->graph;
    const ExprId excess = expr_sub(g, n->f, expr_unary(g, OP_ELLIPK, n->a));
    const ExprId slope = expr_div(g, excess, expr_add(g, n->a, n->a));
    const ExprId at_zero = expr_const(g, -M_PI / 8);
    return times(g, expr_select(g, is_zero(g, n->a), at_zero, slope), n->da);
}

static ExprId slope_abs(const Chain *n) {
    Graph *g = n->graph;
    const ExprId above = expr_binary(g, OP_LESS, EXPR_ZERO, n->a);
    return times(g, expr_sub(g, above, expr_binary(g, OP_LESS, n->a, EXPR_ZERO)), n->da);
}

static ExprId slope_min(const Chain *n) {
    return expr_select(n->graph, expr_binary(n->graph, OP_LESS, n->b, n->a), n->db, n->da);
}

static ExprId slope_max(const Chain *n) {
    return expr_select(n->graph, expr_binary(n->graph, OP_LESS, n->a, n->b), n->db, n->da);
}

static ExprId slope_select(const Chain *n) {
    return expr_select(n->graph, n->a, n->db, n->dc);
}

static ExprId slope_unless_nan(const Chain *n) {
    return expr_binary(n->graph, OP_UNLESS_NAN, n->da, n->db);
}

static ExprId slope_sum(const Chain *n) {
    return expr_binary(n->graph, OP_SUM, n->a, n->db);
}

static ExprId slope_least(const Chain *n) {
    ExprId slope = n->db;
    expr_fix_row(n->graph, &slope, expr_binary(n->graph, OP_LEAST_ROW, n->a, n->b));
    return slope;
}

static ExprId slope_unknown(const Chain *n) {
    return expr_const(n->graph, NAN);
}

const OpRule OP_RULES[OP_COUNT] = {
    [OP_NEG] = {slope_neg},          [OP_ADD] = {slope_add},
    [OP_SUB] = {slope_sub},          [OP_MUL] = {slope_mul},
    [OP_DIV] = {slope_div},          [OP_POW] = {slope_pow},
    [OP_SQRT] = {slope_sqrt},        [OP_EXP] = {slope_exp},
    [OP_LOG] = {slope_log},          [OP_LOG10] = {slope_log10},
    [OP_SIN] = {slope_sin},          [OP_COS] = {slope_cos},
    [OP_TAN] = {slope_tan},          [OP_ASIN] = {slope_asin},
    [OP_ACOS] = {slope_acos},        [OP_ATAN] = {slope_atan},
    [OP_ATAN2] = {slope_atan2},      [OP_SINH] = {slope_sinh},
    [OP_COSH] = {slope_cosh},        [OP_TANH] = {slope_tanh},
    [OP_HYPOT] = {slope_hypot},      [OP_ELLIPK] = {slope_ellipk},
    [OP_ELLIPE] = {slope_ellipe},    [OP_ABS] = {slope_abs},
    [OP_MIN] = {slope_min},          [OP_MAX] = {slope_max},
    [OP_SELECT] = {slope_select},    [OP_UNLESS_NAN] = {slope_unless_nan},
    [OP_SUM] = {slope_sum},          [OP_LEAST] = {slope_least},
    [OP_ARGUMENT] = {slope_unknown}, [OP_ROUTINE] = {slope_unknown},
    [OP_OUTCOME] = {slope_unknown},
};
