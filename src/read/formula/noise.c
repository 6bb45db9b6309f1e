// noise(dt, stream): a standard normal value, drawn anew every dt and held.
#include "expr/noise.h"
#include "read/formula/internal.h"

#include <float.h>
#include <math.h>

// A stream is added to 52 bits of the seed's hash, and the sum must be exact.
static const double LARGEST_STREAM = 1e15;
// So that 0.3 lies in the fourth interval of 0.1, and a clock's tick sees the value that starts
// with it, however they are rounded.
static const double SLACK = 4 * DBL_EPSILON;
static const double MOST_SLACK = 1e-9; // of an interval

static void need(Lowerer *lowerer, ExprId condition, const char *text, Span span) {
    if (lowerer->probing || lowerer->failed || condition == EXPR_ONE) return;
    if (expr_uses(lowerer->graph, condition) != USES_PARAMETER) {
        lower_error(lowerer, span, "%s%s", text,
                    expr_is_const(lowerer->graph, condition) ? ""
                                                             : ", and a formula of parameters");
    }
    lowerer->hook.require(lowerer->hook.context, condition, text, span);
}

static ExprId lower_period(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Value second = value_in_unit(EXPR_ZERO, &UNIT_SECOND);
    const ExprId period = lower_given(lowerer, scope, tree, second, "the interval of noise").id;
    need(lowerer, expr_binary(lowerer->graph, OP_LESS, EXPR_ZERO, period),
         "the interval of noise is above zero", tree->span);
    return period;
}

static ExprId lower_stream(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    Graph *graph = lowerer->graph;
    const Operand stream = lower_operand(lowerer, scope, tree);
    quantity_need_pure(lowerer, stream, "a stream");
    const ExprId id = stream.value.id;
    const ExprId whole = expr_binary(graph, OP_EQUAL, id, expr_unary(graph, OP_FLOOR, id));
    const ExprId small = expr_binary(graph, OP_LESS, expr_unary(graph, OP_ABS, id),
                                     expr_const(graph, LARGEST_STREAM));
    need(lowerer, expr_binary(graph, OP_AND, whole, small),
         "the stream of noise is a whole number below 1e15", tree->span);
    return id;
}

Value lower_noise(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    static const char *const KEYWORDS[] = {"stream", NULL};
    Graph *graph = lowerer->graph;
    if (!lower_check_call(lowerer, call, 1, tree_keyword(call, "stream") ? 1 : 2, KEYWORDS,
                          "noise(dt) or noise(dt, stream)"))
        return (Value){0};
    const ExprId period = lower_period(lowerer, scope, call->items[0]);
    const ExprId stream =
        call->count > 1 ? lower_stream(lowerer, scope, call->items[1]) : EXPR_ZERO;
    const ExprId rounding =
        expr_mul(graph, expr_const(graph, SLACK), expr_unary(graph, OP_ABS, lowerer->start));
    const ExprId early = expr_binary(graph, OP_MIN, rounding,
                                     expr_mul(graph, expr_const(graph, MOST_SLACK), period));
    const ExprId since =
        expr_add(graph, expr_sub(graph, expr_leaf(graph, OP_TIME, 0), lowerer->start),
                 rounding == EXPR_ZERO ? EXPR_ZERO : early);
    const ExprId intervals =
        expr_mul(graph, since, expr_div(graph, expr_const(graph, 1 + SLACK), period));
    const ExprId key =
        expr_add(graph, stream, expr_const(graph, (double)(noise_mix(lowerer->seed) >> 12U)));
    const ExprId id = expr_binary(graph, OP_NOISE, expr_unary(graph, OP_FLOOR, intervals), key);
    return check_realm(lowerer, scope, value_pure(id), span_text(lowerer->arena, call->span),
                       call->span);
}
