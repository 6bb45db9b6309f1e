#include "expr/ops.h"

#include "expr/evaluate.h"
#include "expr/walk.h"

#include <gsl/gsl_sf_ellint.h>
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

static double negate(double a) {
    return -a;
}
static ExprId slope_neg(const Chain *n) {
    return expr_neg(n->graph, n->da);
}

static double add(double a, double b) {
    return a + b;
}
static ExprId slope_add(const Chain *n) {
    return expr_add(n->graph, n->da, n->db);
}

static double subtract(double a, double b) {
    return a - b;
}
static ExprId slope_sub(const Chain *n) {
    return expr_sub(n->graph, n->da, n->db);
}

static double multiply(double a, double b) {
    return a * b;
}
static ExprId slope_mul(const Chain *n) {
    Graph *g = n->graph;
    if (n->a == n->b) return times(g, expr_mul(g, expr_const(g, 2), n->a), n->da);
    const ExprId left = times(g, n->b, n->da);
    return expr_add(g, left, times(g, n->a, n->db));
}

static double divide(double a, double b) {
    return a / b;
}
static ExprId slope_div(const Chain *n) {
    Graph *g = n->graph;
    return over(g, expr_sub(g, n->da, times(g, n->f, n->db)), n->b);
}

// C's pow turns NaN into 1 when the base is 1 or the exponent 0.
static double power(double a, double b) {
    return isnan(a) || isnan(b) ? NAN : pow(a, b);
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

// Carlson's forms take 1 - m, so negative m is covered and nothing is lost near m = 1.
static double ellipk(double m) {
    if (m == 1) return INFINITY;
    return m < 1 && m > -1e300 ? gsl_sf_ellint_RF(0, 1 - m, 1, GSL_PREC_DOUBLE) : NAN;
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

static double ellipe(double m) {
    if (m == 1) return 1;
    if (!(m < 1 && m > -1e150)) return NAN;
    return ellipk(m) - m / 3 * gsl_sf_ellint_RD(0, 1 - m, 1, GSL_PREC_DOUBLE);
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

// Unlike fmin and fmax, these never hide a NaN.
static double minimum(double a, double b) {
    return isnan(a) || a < b ? a : b;
}
static ExprId slope_min(const Chain *n) {
    return expr_select(n->graph, expr_binary(n->graph, OP_LESS, n->b, n->a), n->db, n->da);
}
static double maximum(double a, double b) {
    return isnan(a) || a > b ? a : b;
}
static ExprId slope_max(const Chain *n) {
    return expr_select(n->graph, expr_binary(n->graph, OP_LESS, n->a, n->b), n->db, n->da);
}

static double less(double a, double b) {
    return isunordered(a, b) ? NAN : (double)(a < b);
}
static double less_equal(double a, double b) {
    return isunordered(a, b) ? NAN : (double)(a <= b);
}
static double below(double a, double b) {
    return a < b;
}
static double equal(double a, double b) {
    return isunordered(a, b) ? NAN : (double)(a == b);
}
static double negation(double a) {
    return isnan(a) ? NAN : (double)(a == 0);
}
static double both(double a, double b) {
    if (a == 0 || b == 0) return 0;
    return isunordered(a, b) ? NAN : 1;
}
static double either(double a, double b) {
    return negation(both(negation(a), negation(b)));
}
static double exists(double a) {
    return !is_missing(a);
}

static ExprId slope_select(const Chain *n) {
    return expr_select(n->graph, n->a, n->db, n->dc);
}

static double unless_nan(double a, double b) {
    return isnan(a) ? b : a;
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
    [OP_NEG] = {.unary = negate, .slope = slope_neg},
    [OP_ADD] = {.binary = add, .slope = slope_add},
    [OP_SUB] = {.binary = subtract, .slope = slope_sub},
    [OP_MUL] = {.binary = multiply, .slope = slope_mul},
    [OP_DIV] = {.binary = divide, .slope = slope_div},
    [OP_POW] = {.binary = power, .slope = slope_pow},
    [OP_SQRT] = {.unary = sqrt, .slope = slope_sqrt},
    [OP_EXP] = {.unary = exp, .slope = slope_exp},
    [OP_LOG] = {.unary = log, .slope = slope_log},
    [OP_LOG10] = {.unary = log10, .slope = slope_log10},
    [OP_SIN] = {.unary = sin, .slope = slope_sin},
    [OP_COS] = {.unary = cos, .slope = slope_cos},
    [OP_TAN] = {.unary = tan, .slope = slope_tan},
    [OP_ASIN] = {.unary = asin, .slope = slope_asin},
    [OP_ACOS] = {.unary = acos, .slope = slope_acos},
    [OP_ATAN] = {.unary = atan, .slope = slope_atan},
    [OP_ATAN2] = {.binary = atan2, .slope = slope_atan2},
    [OP_SINH] = {.unary = sinh, .slope = slope_sinh},
    [OP_COSH] = {.unary = cosh, .slope = slope_cosh},
    [OP_TANH] = {.unary = tanh, .slope = slope_tanh},
    [OP_HYPOT] = {.binary = hypot, .slope = slope_hypot},
    [OP_ELLIPK] = {.unary = ellipk, .slope = slope_ellipk},
    [OP_ELLIPE] = {.unary = ellipe, .slope = slope_ellipe},
    [OP_ABS] = {.unary = fabs, .slope = slope_abs},
    [OP_MIN] = {.binary = minimum, .slope = slope_min},
    [OP_MAX] = {.binary = maximum, .slope = slope_max},
    [OP_FLOOR] = {.unary = floor},
    [OP_LESS] = {.binary = less},
    [OP_LESS_EQUAL] = {.binary = less_equal},
    [OP_EQUAL] = {.binary = equal},
    [OP_NOT] = {.unary = negation},
    [OP_AND] = {.binary = both},
    [OP_OR] = {.binary = either},
    [OP_SELECT] = {.slope = slope_select},
    [OP_EXISTS] = {.unary = exists},
    [OP_BELOW] = {.binary = below},
    [OP_UNLESS_NAN] = {.binary = unless_nan, .slope = slope_unless_nan},
    [OP_SUM] = {.slope = slope_sum},
    [OP_LEAST] = {.slope = slope_least},
    [OP_ARGUMENT] = {.slope = slope_unknown},
    [OP_ROUTINE] = {.slope = slope_unknown},
    [OP_OUTCOME] = {.slope = slope_unknown},
};

double op_value(Op op, double a, double b, double c) {
    if (op == OP_SELECT) {
        if (isnan(a)) return a;
        return a != 0 ? b : c;
    }
    const OpRule *rule = &OP_RULES[op];
    const double value = rule->unary ? rule->unary(a) : rule->binary(a, b);
    const bool lacking = is_missing(a) || (rule->binary && is_missing(b));
    if (lacking && (isnan(value) || op == OP_HYPOT)) return missing_value();
    return value;
}
