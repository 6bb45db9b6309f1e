// Numbers and operators.
#include "read/formula/internal.h"

#include <math.h>

void note_origin(Lowerer *lowerer, ExprId id, Span span) {
    Model *model = lowerer->model;
    if (lowerer->probing || !(expr_uses(lowerer->graph, id) & USES_MOTION)) return;
    *ARENA_PUSH(lowerer->arena, model->origins, model->origin_count) = (Origin){id, span};
}

Value lower_number(Lowerer *lowerer, const Tree *tree) {
    if (!tree->unit)
        return (Value){.id = expr_const(lowerer->graph, tree->number), .literal = LITERAL_BARE};
    const double si = unit_to_si(tree->unit, tree->number);
    if (!isfinite(si)) return lower_error(lowerer, tree->span, "this number is too large");
    Value value = value_in_unit(expr_const(lowerer->graph, si), tree->unit);
    value.literal = LITERAL_WITH_UNIT;
    return value;
}

static Value add(Lowerer *lowerer, Operand a, Operand b, const void *context) {
    const bool subtract = *(const Join *)context == JOIN_MINUS;
    Value sum = quantity_add(lowerer, a, b, subtract);
    sum.id = expr_binary(lowerer->graph, subtract ? OP_SUB : OP_ADD, a.value.id, b.value.id);
    return sum;
}

static bool is_plain_number(Value value) {
    return value.literal == LITERAL_BARE || value.literal == LITERAL_IN_SI;
}

static Value as_factor(Value value) {
    const bool open = value.is_argument || value.id == EXPR_ZERO;
    return is_plain_number(value) && open ? (Value){.id = value.id} : value;
}

static bool is_pure(Lowerer *lowerer, Value value) {
    const OpenDimension dimension =
        open_dimension_product(lowerer, value.dimension, value_pure(0).dimension, 1);
    return dimension.known && dimension.open_power == 0 && dimension_is_pure(dimension.base);
}

// The 3 in F = 3*sin(w*t) may well be a force, so such a product is as free as the number is.
static Literal product_literal(Lowerer *lowerer, Value a, Value b) {
    if (is_plain_number(a) && is_plain_number(b))
        return a.literal > b.literal ? a.literal : b.literal;
    const bool scaled_pure =
        (is_plain_number(a) && is_pure(lowerer, b)) || (is_plain_number(b) && is_pure(lowerer, a));
    return scaled_pure ? LITERAL_IN_SI : LITERAL_NONE;
}

static Value multiply(Lowerer *lowerer, Operand a, Operand b, const void *context) {
    const bool divide = *(const Join *)context == JOIN_DIVIDE;
    a.value = as_factor(a.value);
    b.value = as_factor(b.value);
    Value product = {
        .id = expr_binary(lowerer->graph, divide ? OP_DIV : OP_MUL, a.value.id, b.value.id),
        .literal = product_literal(lowerer, a.value, b.value),
        .is_difference = (a.value.is_difference && is_plain_number(b.value)) ||
                         (b.value.is_difference && is_plain_number(a.value) && !divide),
    };
    if (product.literal == LITERAL_NONE) {
        product.dimension = open_dimension_product(lowerer, factor_dimension(a.value),
                                                   factor_dimension(b.value), divide ? -1 : 1);
    }
    if (divide) note_origin(lowerer, product.id, span_join(a.span, b.span));
    return product;
}

Operand join_operands(Lowerer *lowerer, Operand a, Join join, Operand b) {
    const bool adds = join == JOIN_PLUS || join == JOIN_MINUS;
    return (Operand){(adds ? add : multiply)(lowerer, a, b, &join), a.span};
}

// m*r'' = F - m*g is a slip if g is no vector.
static void refuse_vector_and_value(Lowerer *lowerer, Operand a, Operand b) {
    const Group *group = a.value.group ? a.value.group : b.value.group;
    const Value other = a.value.group ? b.value : a.value;
    if (group && group->is_vector && !other.group && other.id != EXPR_ZERO)
        refuse_sizes(lowerer, span_join(a.span, b.span), group->count, 0);
}

static Value connect(Lowerer *lowerer, Operand a, Operand b, const void *context) {
    const Op op = *(const Join *)context == JOIN_AND ? OP_AND : OP_OR;
    return value_truth(expr_binary(lowerer->graph, op, a.value.id, b.value.id));
}

static Value lower_chain(Lowerer *lowerer, const Scope *scope, const Tree *tree, Combine combine) {
    Value (*const lower_item)(Lowerer *, const Scope *, const Tree *) =
        combine == connect ? lower : lower_value_or_group;
    Operand total = {lower_item(lowerer, scope, tree->items[0]), tree->items[0]->span};
    for (int i = 1; i < tree->count && !lowerer->failed; i++) {
        const Tree *item = tree->items[i];
        const Operand next = {lower_item(lowerer, scope, item), item->span};
        if (combine == add) refuse_vector_and_value(lowerer, total, next);
        total.value = combine_members(lowerer, total, next, combine, &item->join);
        total.span = span_join(total.span, item->span);
    }
    return total.value;
}

static bool is_number_or_pi(const Tree *tree) {
    return (tree->kind == TREE_NUMBER && !tree->unit) || tree_is_name(tree, "pi");
}

// A speed in rpm is also met as n/60, 2*pi*n, pi*d*n/60 and, for kilowatts, T*n/9550.
static bool converts_again(const Unit *unit, double constant) {
    static const double ROUNDED = 1e-3;
    const double factors[] = {unit->factor, 1.0 / 60, 2 * M_PI, M_PI / 60, unit->factor / 1000};
    const bool is_rpm = fabs(unit->factor / (M_PI / 30) - 1) < ROUNDED;
    for (size_t i = 0; i < (is_rpm ? sizeof factors / sizeof *factors : 1); i++) {
        if (fabs(constant / factors[i] - 1) < ROUNDED) return true;
    }
    return false;
}

// sin(a*pi/180), with a in deg, converts the angle a second time.
static void warn_of_second_conversion(Lowerer *lowerer, const Scope *scope, const Tree *product) {
    double constant = 1;
    const Unit *unit = NULL;
    for (int i = 0; i < product->count; i++) {
        const Tree *item = product->items[i];
        const bool divides = i > 0 && item->join == JOIN_DIVIDE;
        if (is_number_or_pi(item)) {
            const double number = item->kind == TREE_NUMBER ? item->number : M_PI;
            constant = divides ? constant / number : constant * number;
        } else if (item->kind == TREE_NAME && !divides) {
            const Unit *own = lower_name(lowerer, scope, item).unit;
            if (own && own->turning == TURNING_ANGLE && unit_is_scaled(own)) unit = own;
        }
    }
    if (!unit || !converts_again(unit, constant)) return;
    lower_warning(lowerer, product->span,
                  "a value given in %s is already in %s here, so this converts it twice",
                  unit->text, unit_coherent(lowerer->arena, unit).text);
}

static Value lower_product(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Value product = lower_chain(lowerer, scope, tree, multiply);
    if (!lowerer->failed) warn_of_second_conversion(lowerer, scope, tree);
    return product;
}

static Value negate(Lowerer *lowerer, Operand a, Operand unused, const void *context) {
    (void)unused;
    (void)context;
    Value value = a.value;
    value.id = expr_neg(lowerer->graph, value.id);
    value.is_truth = false;
    if (value.unit && value.unit->offset != 0)
        value = (Value){.id = value.id, .dimension = value.dimension};
    return value;
}

static Value lower_negation(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Operand operand = {lower_value_or_group(lowerer, scope, tree->items[0]), tree->span};
    return combine_members(lowerer, operand, (Operand){0}, negate, NULL);
}

static Value lower_power(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Value base = as_factor(lower(lowerer, scope, tree->items[0]));
    const Operand exponent = lower_operand(lowerer, scope, tree->items[1]);
    quantity_need_pure(lowerer, exponent, "an exponent");
    Value power = {.id = expr_binary(lowerer->graph, OP_POW, base.id, exponent.value.id)};
    const Node fixed = lowerer->graph->nodes[exponent.value.id];
    if (is_plain_number(base)) {
        power.literal = is_plain_number(exponent.value) ? base.literal : LITERAL_IN_SI;
    } else if (fixed.op == OP_CONST) {
        power.dimension =
            open_dimension_product(lowerer, value_pure(0).dimension, base.dimension, fixed.value);
    } else if (is_pure(lowerer, base)) {
        power.dimension = base.dimension;
    }
    note_origin(lowerer, power.id, tree->span);
    return power;
}

static ExprId compare(Graph *graph, Join join, ExprId a, ExprId b) {
    switch (join) {
    case JOIN_LESS: return expr_binary(graph, OP_LESS, a, b);
    case JOIN_LESS_EQUAL: return expr_binary(graph, OP_LESS_EQUAL, a, b);
    case JOIN_GREATER: return expr_binary(graph, OP_LESS, b, a);
    case JOIN_GREATER_EQUAL: return expr_binary(graph, OP_LESS_EQUAL, b, a);
    case JOIN_EQUAL: return expr_binary(graph, OP_EQUAL, a, b);
    default: return expr_unary(graph, OP_NOT, expr_binary(graph, OP_EQUAL, a, b));
    }
}

// outcome == EVENT
static Value lower_outcome(Lowerer *lowerer, const Scope *scope, const Tree *tree,
                           const Tree *name) {
    const Join join = tree->items[1]->join;
    if (join != JOIN_EQUAL && join != JOIN_UNEQUAL) {
        return lower_error(lowerer, tree->span, "an outcome is compared with == or !=");
    }
    const int event = tree_is_name(name, "end") ? -1 : lower_need_event(lowerer, name);
    if (event >= 0 && !lowerer->model->events[event].stops) {
        lower_error(lowerer, name->span,
                    "'%s' never stops a run, so it is never the outcome; add 'then stop' to it, or "
                    "test count(%s) > 0",
                    name->name, name->name);
    }
    const ExprId id =
        compare(lowerer->graph, join, lowerer->outcome, expr_const(lowerer->graph, event));
    return check_realm(lowerer, scope, value_truth(id), "outcome", tree->span);
}

static Value lower_comparison(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    for (int side = 0; side < 2; side++) {
        if (tree_is_name(tree->items[side], "outcome"))
            return lower_outcome(lowerer, scope, tree, tree->items[1 - side]);
    }
    const Operand a = lower_operand(lowerer, scope, tree->items[0]);
    const Operand b = lower_operand(lowerer, scope, tree->items[1]);
    quantity_match(lowerer, a, b);
    const ExprId id = compare(lowerer->graph, tree->items[1]->join, a.value.id, b.value.id);
    note_origin(lowerer, id, tree->span);
    return value_truth(id);
}

static Value lower_by_kind(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    switch (tree->kind) {
    case TREE_NUMBER:
        if (tree->loose_unit) refuse_ambiguous_unit(lowerer, tree);
        return lower_number(lowerer, tree);
    case TREE_NAME: return lower_name(lowerer, scope, tree);
    case TREE_CALL: return lower_call(lowerer, scope, tree);
    case TREE_PRIME: return lower_prime(lowerer, scope, tree);
    case TREE_MEMBER: return lower_member(lowerer, scope, tree);
    case TREE_NEGATE: return lower_negation(lowerer, scope, tree);
    case TREE_NOT:
        return value_truth(
            expr_unary(lowerer->graph, OP_NOT, lower(lowerer, scope, tree->items[0]).id));
    case TREE_POWER: return lower_power(lowerer, scope, tree);
    case TREE_PRODUCT: return lower_product(lowerer, scope, tree);
    case TREE_SUM: return lower_chain(lowerer, scope, tree, add);
    case TREE_COMPARE: return lower_comparison(lowerer, scope, tree);
    case TREE_AND:
    case TREE_OR: return lower_chain(lowerer, scope, tree, connect);
    case TREE_LOOP:
        return lower_error(lowerer, tree->span, "a loop is the only argument of sum, min or max");
    case TREE_LIST:
        return lower_error(
            lowerer, tree->span,
            "expected one value, not a list; decimals are written with a point, as in 1.5");
    default: return lower_error(lowerer, tree->span, "a range can only be an axis in [sweep]");
    }
}

Value lower_value_or_group(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    if (lowerer->depth >= MAX_FORMULA_DEPTH) {
        lower_error(lowerer, tree->span,
                    "definitions and calls are nested more than %d deep here; define each name "
                    "above its first use",
                    MAX_FORMULA_DEPTH);
    }
    if (++lowerer->expansion > MAX_EXPANSION || lowerer->graph->count > MAX_NODES) {
        lower_error(lowerer, tree->span,
                    "with every call written out, the formulas exceed the limit of %d parts or %d "
                    "operations",
                    MAX_EXPANSION, MAX_NODES);
    }
    if (lowerer->failed) return (Value){0};
    lowerer->depth++;
    const Value value = lower_by_kind(lowerer, scope, tree);
    lowerer->depth--;
    return lowerer->failed ? (Value){0} : value;
}
