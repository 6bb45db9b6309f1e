#include "expr/ops.h"

#include "base/missing.h"
#include "expr/noise.h"

#include <gsl/gsl_sf_ellint.h>
#include <math.h>

static double negate(double a) {
    return -a;
}

static double add(double a, double b) {
    return a + b;
}

static double subtract(double a, double b) {
    return a - b;
}

static double multiply(double a, double b) {
    return a * b;
}

static double divide(double a, double b) {
    return a / b;
}

// C's pow turns NaN into 1 when the base is 1 or the exponent 0.
static double power(double a, double b) {
    return isnan(a) || isnan(b) ? NAN : pow(a, b);
}

// Carlson's forms take 1 - m, so negative m is covered and nothing is lost near m = 1.
static double ellipk(double m) {
    if (m == 1) return INFINITY;
    return m < 1 && m > -1e300 ? gsl_sf_ellint_RF(0, 1 - m, 1, GSL_PREC_DOUBLE) : NAN;
}

static double ellipe(double m) {
    if (m == 1) return 1;
    if (!(m < 1 && m > -1e150)) return NAN;
    return ellipk(m) - m / 3 * gsl_sf_ellint_RD(0, 1 - m, 1, GSL_PREC_DOUBLE);
}

static double noise(double interval, double key) {
    if (isunordered(interval, key)) return NAN;
    return sqrt(-2 * log(noise_uniform(interval, key, 0))) *
           cos(2 * M_PI * noise_uniform(interval, key, 1));
}

// Unlike fmin and fmax, these never hide a NaN.
static double minimum(double a, double b) {
    return isnan(a) || a < b ? a : b;
}

static double maximum(double a, double b) {
    return isnan(a) || a > b ? a : b;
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

static double slip(double speed) {
    return less(0, speed) - less(speed, 0);
}

static double stiction(double speed, double breakaway) {
    return isunordered(speed, breakaway) ? NAN : 0;
}

static double unless_nan(double a, double b) {
    return isnan(a) ? b : a;
}

const OpFunction OP_FUNCTIONS[OP_COUNT] = {
    [OP_NEG] = {.unary = negate},
    [OP_ADD] = {.binary = add},
    [OP_SUB] = {.binary = subtract},
    [OP_MUL] = {.binary = multiply},
    [OP_DIV] = {.binary = divide},
    [OP_POW] = {.binary = power},
    [OP_SQRT] = {.unary = sqrt},
    [OP_EXP] = {.unary = exp},
    [OP_LOG] = {.unary = log},
    [OP_LOG10] = {.unary = log10},
    [OP_SIN] = {.unary = sin},
    [OP_COS] = {.unary = cos},
    [OP_TAN] = {.unary = tan},
    [OP_ASIN] = {.unary = asin},
    [OP_ACOS] = {.unary = acos},
    [OP_ATAN] = {.unary = atan},
    [OP_ATAN2] = {.binary = atan2},
    [OP_SINH] = {.unary = sinh},
    [OP_COSH] = {.unary = cosh},
    [OP_TANH] = {.unary = tanh},
    [OP_HYPOT] = {.binary = hypot},
    [OP_ELLIPK] = {.unary = ellipk},
    [OP_ELLIPE] = {.unary = ellipe},
    [OP_ABS] = {.unary = fabs},
    [OP_MIN] = {.binary = minimum},
    [OP_MAX] = {.binary = maximum},
    [OP_FLOOR] = {.unary = floor},
    [OP_SLIP] = {.unary = slip},
    [OP_STICTION] = {.binary = stiction},
    [OP_NOISE] = {.binary = noise},
    [OP_LESS] = {.binary = less},
    [OP_LESS_EQUAL] = {.binary = less_equal},
    [OP_EQUAL] = {.binary = equal},
    [OP_NOT] = {.unary = negation},
    [OP_AND] = {.binary = both},
    [OP_OR] = {.binary = either},
    [OP_EXISTS] = {.unary = exists},
    [OP_BELOW] = {.binary = below},
    [OP_UNLESS_NAN] = {.binary = unless_nan},
};

double op_value(Op op, double a, double b, double c) {
    if (op == OP_SELECT) {
        if (isnan(a)) return a;
        return a != 0 ? b : c;
    }
    const OpFunction *function = &OP_FUNCTIONS[op];
    const double value = function->unary ? function->unary(a) : function->binary(a, b);
    const bool lacking = is_missing(a) || (function->binary && is_missing(b));
    if (lacking && (isnan(value) || op == OP_HYPOT)) return missing_value();
    return value;
}
