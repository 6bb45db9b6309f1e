#include "expr/functions.h"

#include <math.h>
#include <string.h>

static ExprId compose_sign(Graph *graph, const ExprId *x) {
    const ExprId above = expr_binary(graph, OP_LESS, EXPR_ZERO, x[0]);
    return expr_sub(graph, above, expr_binary(graph, OP_LESS, x[0], EXPR_ZERO));
}

static ExprId compose_ceil(Graph *graph, const ExprId *x) {
    return expr_sub(graph, EXPR_ZERO, expr_unary(graph, OP_FLOOR, expr_neg(graph, x[0])));
}

// Halves go away from zero. Adding a whole half would round up the number just below one.
static ExprId compose_round(Graph *graph, const ExprId *x) {
    const ExprId nearly_half = expr_const(graph, nextafter(0.5, 0));
    const ExprId size =
        expr_unary(graph, OP_FLOOR, expr_add(graph, expr_unary(graph, OP_ABS, x[0]), nearly_half));
    return expr_select(graph, expr_binary(graph, OP_LESS, x[0], EXPR_ZERO),
                       expr_sub(graph, EXPR_ZERO, size), size);
}

// The result has the divisor's sign, as in MATLAB and Python.
static ExprId compose_mod(Graph *graph, const ExprId *x) {
    const ExprId turns = expr_unary(graph, OP_FLOOR, expr_div(graph, x[0], x[1]));
    return expr_sub(graph, x[0], expr_mul(graph, x[1], turns));
}

static ExprId compose_clamp(Graph *graph, const ExprId *x) {
    return expr_binary(graph, OP_MIN, expr_binary(graph, OP_MAX, x[0], x[1]), x[2]);
}

const Function FUNCTIONS[] = {
    {"sin", 1, DIMENSION_PURE, OP_SIN, NULL},
    {"cos", 1, DIMENSION_PURE, OP_COS, NULL},
    {"tan", 1, DIMENSION_PURE, OP_TAN, NULL},
    {"asin", 1, DIMENSION_PURE, OP_ASIN, NULL},
    {"acos", 1, DIMENSION_PURE, OP_ACOS, NULL},
    {"atan", 1, DIMENSION_PURE, OP_ATAN, NULL},
    {"atan2", 2, DIMENSION_RATIO, OP_ATAN2, NULL},
    {"sinh", 1, DIMENSION_PURE, OP_SINH, NULL},
    {"cosh", 1, DIMENSION_PURE, OP_COSH, NULL},
    {"tanh", 1, DIMENSION_PURE, OP_TANH, NULL},
    {"exp", 1, DIMENSION_PURE, OP_EXP, NULL},
    {"log", 1, DIMENSION_PURE, OP_LOG, NULL},
    {"log10", 1, DIMENSION_PURE, OP_LOG10, NULL},
    {"sqrt", 1, DIMENSION_ROOT, OP_SQRT, NULL},
    {"abs", 1, DIMENSION_SAME, OP_ABS, NULL},
    {"sign", 1, DIMENSION_RATIO, OP_CONST, compose_sign},
    {"floor", 1, DIMENSION_SAME, OP_FLOOR, NULL},
    {"ceil", 1, DIMENSION_SAME, OP_CONST, compose_ceil},
    {"round", 1, DIMENSION_SAME, OP_CONST, compose_round},
    {"mod", 2, DIMENSION_SAME, OP_CONST, compose_mod},
    {"hypot", 2, DIMENSION_SAME, OP_HYPOT, NULL},
    {"clamp", 3, DIMENSION_SAME, OP_CONST, compose_clamp},
    {"min", 2, DIMENSION_SAME, OP_MIN, NULL},
    {"max", 2, DIMENSION_SAME, OP_MAX, NULL},
    {"ellipk", 1, DIMENSION_PURE, OP_ELLIPK, NULL},
    {"ellipe", 1, DIMENSION_PURE, OP_ELLIPE, NULL},
};

const int FUNCTION_COUNT = (int)(sizeof FUNCTIONS / sizeof *FUNCTIONS);

const Function *function_named(const char *name) {
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        if (strcmp(FUNCTIONS[i].name, name) == 0) return &FUNCTIONS[i];
    }
    return NULL;
}

ExprId expr_call(Graph *graph, const Function *function, const ExprId *arguments) {
    if (function->compose) return function->compose(graph, arguments);
    if (function->arity == 1) return expr_unary(graph, function->op, arguments[0]);
    return expr_binary(graph, function->op, arguments[0], arguments[1]);
}
