#include "expr/interval.h"

#include "expr/ops.h"

#include <float.h>
#include <math.h>

static const Enclosure UNKNOWN = {NAN, NAN};
// The library's functions are monotonic only to within their last digits.
static const double LIBRARY_ERROR = 4 * DBL_EPSILON;

static Enclosure hull(Enclosure a, Enclosure b) {
    if (isnan(a.low) || isnan(b.low)) return UNKNOWN;
    return (Enclosure){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static Enclosure exactly(double value) {
    return isfinite(value) ? (Enclosure){value, value} : UNKNOWN;
}

static bool holds_zero(Enclosure x) {
    return x.low <= 0 && x.high >= 0;
}

bool enclosure_is_true(Enclosure condition) {
    return condition.low > 0 || condition.high < 0;
}

// For an operation that is monotonic in each operand.
static Enclosure at_corners(Op op, Enclosure a, Enclosure b) {
    Enclosure all = exactly(op_value(op, a.low, b.low, 0));
    all = hull(all, exactly(op_value(op, a.high, b.low, 0)));
    all = hull(all, exactly(op_value(op, a.low, b.high, 0)));
    return hull(all, exactly(op_value(op, a.high, b.high, 0)));
}

static Enclosure widened(Enclosure x) {
    return (Enclosure){x.low - LIBRARY_ERROR * fabs(x.low), x.high + LIBRARY_ERROR * fabs(x.high)};
}

static Enclosure magnitude(Enclosure x) {
    return (Enclosure){holds_zero(x) ? 0 : fmin(fabs(x.low), fabs(x.high)), fmax(-x.low, x.high)};
}

static Enclosure power(Enclosure base, Enclosure exponent) {
    const bool is_whole = exponent.low == exponent.high && exponent.low == floor(exponent.low);
    if (is_whole && fmod(exponent.low, 2) == 0) base = magnitude(base);
    const bool is_monotonic = base.low >= 0 || (is_whole && (exponent.low > 0 || base.high < 0));
    return is_monotonic ? widened(at_corners(OP_POW, base, exponent)) : UNKNOWN;
}

static Enclosure sinusoid(Op op, Enclosure x) {
    const double at_middle = op_value(op, (x.low + x.high) / 2, 0, 0);
    const double reach = (x.high - x.low) / 2 + LIBRARY_ERROR * (1 + magnitude(x).high);
    return (Enclosure){fmax(at_middle - reach, -1), fmin(at_middle + reach, 1)};
}

static Enclosure enclose_operation(Op op, Enclosure a, Enclosure b) {
    switch (op) {
    case OP_NEG:
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SQRT:
    case OP_MIN:
    case OP_MAX:
    case OP_FLOOR:
    case OP_LESS:
    case OP_LESS_EQUAL: return at_corners(op, a, b);
    case OP_DIV: return holds_zero(b) ? UNKNOWN : at_corners(op, a, b);
    case OP_EXP:
    case OP_LOG:
    case OP_LOG10:
    case OP_ASIN:
    case OP_ACOS:
    case OP_ATAN:
    case OP_SINH:
    case OP_TANH: return widened(at_corners(op, a, b));
    case OP_POW: return power(a, b);
    case OP_COSH:
    case OP_HYPOT: return widened(at_corners(op, magnitude(a), magnitude(b)));
    case OP_TAN: return magnitude(a).high < M_PI_2 ? widened(at_corners(op, a, b)) : UNKNOWN;
    case OP_ABS: return magnitude(a);
    case OP_SIN:
    case OP_COS: return sinusoid(op, a);
    case OP_NOT:
    case OP_AND:
    case OP_OR: return at_corners(op, magnitude(a), magnitude(b));
    case OP_EQUAL:
        if (a.high < b.low || b.high < a.low) return exactly(0);
        return (Enclosure){a.low == a.high && b.low == b.high, 1};
    default: return UNKNOWN;
    }
}

static Enclosure enclose_node(const Node *node, const Enclosure of[3],
                              const Enclosure *parameters) {
    if (node->op == OP_CONST) return exactly(node->value);
    if (node->op == OP_PARAMETER) return parameters[node->index];
    if (isnan(of[0].low)) return UNKNOWN;
    if (node->op == OP_SELECT) {
        if (enclosure_is_true(of[0])) return of[1];
        return magnitude(of[0]).high == 0 ? of[2] : hull(of[1], of[2]);
    }
    if (isnan(of[1].low)) return UNKNOWN;
    if (node->op == OP_MUL && node->operand[0] == node->operand[1])
        return at_corners(OP_MUL, magnitude(of[0]), magnitude(of[0]));
    return enclose_operation(node->op, of[0], of[1]);
}

Enclosure expr_enclose(const Graph *graph, ExprList nodes, const Enclosure *parameters,
                       Enclosure *out) {
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        Enclosure of[3] = {0};
        for (int k = 0; k < 3 && node->operand[k] != EXPR_NONE; k++)
            of[k] = out[expr_position(nodes, node->operand[k])];
        out[i] = enclose_node(node, of, parameters);
    }
    return out[nodes.count - 1];
}
