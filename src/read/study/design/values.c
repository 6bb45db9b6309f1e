#include "read/study/design/values.h"

#include "read/formula/quantity.h"
#include "study/progression.h"

#include <math.h>

// In "low, 30 deg" the unit cannot reach a parameter that has none.
static void refuse_lost_unit(const AxisReader *reader, const Tree *tree) {
    Lowerer *lowerer = reader->lowerer;
    const Unit *unit = reader->shared;
    if (!unit || !unit_is_scaled(unit) || tree->kind != TREE_NAME) return;
    const Value value = lower_in(lowerer, REALM_PARAMETERS, tree);
    if (value.unit || value.dimension.known || value.id == EXPR_ZERO ||
        value.literal == LITERAL_IN_SI)
        return;
    lower_error(lowerer, tree->span,
                "'%s' has no unit, so it could be in %s or in %s; give it one where it is defined",
                tree->name, unit->text, unit_coherent(lowerer->arena, unit).text);
}

double read_axis_value(const AxisReader *reader, const Tree *given, bool is_difference) {
    Lowerer *lowerer = reader->lowerer;
    Tree tree = *given;
    if (tree.keyword)
        lower_error(lowerer, tree.span,
                    "unexpected '%s ='; is a bracket or a comma misplaced before it?",
                    tree.keyword);
    refuse_lost_unit(reader, given);
    if (tree.kind == TREE_NUMBER && !tree.unit) tree.unit = reader->shared;
    Unit unit = reader->axis->unit;
    Value declared = reader->declared;
    if (is_difference) {
        Unit *units = ARENA_NEW(lowerer->arena, Unit, 2);
        if (tree.unit) units[0] = *tree.unit;
        if (declared.unit) units[1] = *declared.unit;
        unit.offset = units[0].offset = units[1].offset = 0;
        tree.unit = tree.unit ? &units[0] : NULL;
        declared.unit = declared.unit ? &units[1] : NULL;
    }
    const Value value = lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS}, &tree, declared,
                                    reader->axis->name);
    if (unit.text[0] != '\0' && (tree.unit || value.literal == LITERAL_BARE)) {
        Value own = value;
        own.unit = tree.unit;
        quantity_give(lowerer, value_in_unit(EXPR_ZERO, &unit), reader->axis->name,
                      (Operand){own, tree.span});
    }
    Node node = lowerer->graph->nodes[value.id];
    if (node.op != OP_CONST || !isfinite(node.value)) node.value = lower_constant(lowerer, &tree);
    if (tree.unit && tree.unit->factor == unit.factor && tree.unit->offset == unit.offset)
        return tree.number;
    return unit_is_scaled(&unit) || tree.unit ? tidy_number(unit_from_si(&unit, node.value))
                                              : node.value;
}

static double read_limit(const AxisReader *reader, const Tree *call, const char *keyword,
                         double otherwise) {
    const Tree *given = tree_keyword(call, keyword);
    if (!given) return otherwise;
    Tree value = *given;
    value.keyword = NULL;
    return read_axis_value(reader, &value, false);
}

static double read_sigma(const AxisReader *reader, const Axis *axis, const Tree *call) {
    Lowerer *lowerer = reader->lowerer;
    const Tree *sigma = call->items[1];
    if (!(axis->a > 0) || axis->unit.offset != 0) {
        lower_error(lowerer, call->items[0]->span,
                    "the median of lognormal must be above zero, and a temperature in K");
    }
    const Unit unit = value_unit(lowerer, lower_in(lowerer, REALM_PARAMETERS, sigma));
    if (!dimension_equal(unit.dimension, UNIT_NONE.dimension)) {
        lower_error(lowerer, sigma->span,
                    "sigma is the deviation of the logarithm, and has no dimension: about 0.05 for "
                    "a spread of 5 %%");
    }
    return lower_constant(lowerer, sigma);
}

void read_bell(const AxisReader *reader, Axis *axis, const Tree *call) {
    // In deviations. Much further out, a share is too small for a double.
    static const double FARTHEST_WINDOW = 30;
    Lowerer *lowerer = reader->lowerer;
    axis->b = axis->kind == AXIS_NORMAL ? read_axis_value(reader, call->items[1], true)
                                        : read_sigma(reader, axis, call);
    axis->min = read_limit(reader, call, "min", -INFINITY);
    axis->max = read_limit(reader, call, "max", INFINITY);
    // A spread of some per cent reads better on a plain scale.
    axis->logarithmic = axis->kind == AXIS_LOGNORMAL && axis->b >= 0.5;
    if (axis->b < 0)
        lower_error(lowerer, call->items[1]->span, "a standard deviation cannot be negative");
    if (axis->min >= axis->max) lower_error(lowerer, call->span, "min must lie below max");
    if (axis_score(axis, axis->min) > FARTHEST_WINDOW ||
        axis_score(axis, axis->max) < -FARTHEST_WINDOW) {
        lower_error(lowerer, call->span,
                    "nothing is left between min and max; they are values, not distances from the "
                    "middle");
    }
}

void read_triangle(const AxisReader *reader, Axis *axis, const Tree *call) {
    axis->peak = read_axis_value(reader, call->items[1], false);
    axis->b = read_axis_value(reader, call->items[2], false);
    if (axis->peak < axis->a || axis->peak > axis->b) {
        lower_error(reader->lowerer, call->span,
                    "in triangular(low, peak, high), the peak must lie from low to high");
    }
}
