#include "read/formula/quantity.h"

#include <math.h>
#include <string.h>

static const OpenDimension PURE = {.known = true};

Value value_in_unit(ExprId id, const Unit *unit) {
    return (Value){.id = id, .dimension = {.known = true, .base = unit->dimension}, .unit = unit};
}

Value value_pure(ExprId id) {
    return (Value){.id = id, .dimension = PURE};
}

Value value_truth(ExprId id) {
    return (Value){.id = id, .dimension = PURE, .is_truth = true};
}

Value value_like(Value like, ExprId id) {
    like.id = id;
    like.literal = LITERAL_NONE;
    like.is_truth = false;
    return like;
}

static bool is_unitless_literal(Value value) {
    return value.literal == LITERAL_BARE || value.literal == LITERAL_IN_SI;
}

OpenDimension factor_dimension(Value value) {
    return is_unitless_literal(value) ? PURE : value.dimension;
}

OpenDimension time_dimension(const Lowerer *lowerer, double power) {
    const bool in_seconds =
        lowerer->has_unit_of_time || (lowerer->has_units && lowerer->stop_has_unit);
    return (OpenDimension){.known = in_seconds, .base = {{[BASE_S] = (float)power}}};
}

// Puts in what has been learnt of the open state since.
static OpenDimension resolve(const Lowerer *lowerer, OpenDimension dimension) {
    while (dimension.known && dimension.open_power != 0) {
        const OpenDimension state = lowerer->state_dimensions[dimension.open_state];
        if (!state.known) break;
        dimension.base = dimension_product(dimension.base, state.base, dimension.open_power);
        dimension.open_power *= state.open_power;
        dimension.open_state = state.open_state;
    }
    return dimension;
}

OpenDimension open_dimension_product(Lowerer *lowerer, OpenDimension a, OpenDimension b,
                                     double power) {
    a = resolve(lowerer, a);
    b = resolve(lowerer, b);
    const bool both_open = a.open_power != 0 && b.open_power != 0;
    if (!a.known || !b.known || (both_open && a.open_state != b.open_state) ||
        !(fabs(power) < 1e3)) {
        return (OpenDimension){0};
    }
    return (OpenDimension){true, dimension_product(a.base, b.base, power),
                           a.open_power != 0 ? a.open_state : b.open_state,
                           a.open_power + (float)(b.open_power * power)};
}

Unit value_unit(Lowerer *lowerer, Value value) {
    if (value.unit) return *value.unit;
    const OpenDimension dimension = resolve(lowerer, value.dimension);
    if (!dimension.known || dimension.open_power != 0 || dimension_is_pure(dimension.base))
        return UNIT_NONE;
    return (Unit){dimension_text(lowerer->arena, dimension.base), 1, 0, dimension.base,
                  TURNING_NONE};
}

static const char *describe_dimension(Lowerer *lowerer, OpenDimension dimension) {
    const char *base = dimension_text(lowerer->arena, dimension.base);
    if (dimension.open_power == 0) return strcmp(base, "1") == 0 ? "a pure number" : base;
    const char *state = lowerer->model->states[dimension.open_state].name;
    const char *open = dimension.open_power == 1 ? arena_printf(lowerer->arena, "[%s]", state)
                                                 : arena_printf(lowerer->arena, "[%s]^%g", state,
                                                                (double)dimension.open_power);
    if (base[0] == '1') return arena_printf(lowerer->arena, "%s%s", open, base + 1);
    return arena_printf(lowerer->arena, "%s*%s", open, base);
}

static void report_mismatch(Lowerer *lowerer, Span span, const char *message) {
    if (lowerer->strict_units) {
        lower_error(lowerer, span, "%s", message);
    } else {
        lower_warning(lowerer, span, "%s", message);
    }
}

// Settles an open state so that a = b, if one can be. False if they cannot be equal.
static bool unify(Lowerer *lowerer, OpenDimension a, OpenDimension b) {
    if (a.open_power == 0 || (b.open_power != 0 && b.open_state > a.open_state)) {
        const OpenDimension first = a;
        a = b;
        b = first;
    }
    if (b.open_power != 0 && b.open_state == a.open_state) {
        a.open_power -= b.open_power;
        b.open_power = 0;
    }
    if (fabsf(a.open_power) < 1e-3F) return dimension_equal(a.base, b.base);
    const Dimension ratio = dimension_product(b.base, a.base, -1);
    lowerer->state_dimensions[a.open_state] =
        (OpenDimension){true, dimension_product(PURE.base, ratio, 1.0 / a.open_power), b.open_state,
                        b.open_power / a.open_power};
    return true;
}

OpenDimension quantity_agree(Lowerer *lowerer, OpenDimension a, OpenDimension b, Span span,
                             const char *what) {
    if (!a.known || !b.known) return a.known ? a : b;
    a = resolve(lowerer, a);
    b = resolve(lowerer, b);
    if (unify(lowerer, a, b)) return a;
    report_mismatch(lowerer, span,
                    arena_printf(lowerer->arena, "the dimensions of %s disagree: %s against %s",
                                 what, describe_dimension(lowerer, a),
                                 describe_dimension(lowerer, b)));
    return (OpenDimension){0};
}

void quantity_need_pure(Lowerer *lowerer, Operand operand, const char *what) {
    const OpenDimension dimension = resolve(lowerer, operand.value.dimension);
    if (!dimension.known || unify(lowerer, dimension, PURE)) return;
    report_mismatch(lowerer, operand.span,
                    arena_printf(lowerer->arena,
                                 "%s must have no dimension, but this has that of %s", what,
                                 describe_dimension(lowerer, dimension)));
}

static bool is_absolute(Value value) {
    return value.unit && value.unit->offset != 0;
}

static const char *quoted(Lowerer *lowerer, Span span) {
    enum { LONGEST_QUOTED = 60 };
    if (span.length > LONGEST_QUOTED) return "the other side";
    return arena_printf(lowerer->arena, "'%s'", span_text(lowerer->arena, span));
}

static bool is_ambiguous_for(Value bare, Value other) {
    return bare.literal == LITERAL_BARE && other.unit && unit_is_scaled(other.unit) &&
           (bare.id != EXPR_ZERO || is_absolute(other));
}

static const char *both_spellings(Lowerer *lowerer, Operand bare, const Unit *unit,
                                  const char *subject) {
    const Node node = lowerer->graph->nodes[bare.value.id];
    const char *number =
        node.op == OP_CONST ? arena_printf(lowerer->arena, "%.12g", node.value) : "1";
    return arena_printf(
        lowerer->arena,
        "%s is in %s, so a bare number could mean two things: write %s [%s] or %s [%s]", subject,
        unit->text, number, unit->text, number, unit_coherent(lowerer->arena, unit).text);
}

// Phases beyond a half turn are seldom round in radians.
static bool looks_like_degrees(Node number) {
    return number.op == OP_CONST && fabs(number.value) > M_PI && fmod(number.value, 0.5) == 0;
}

static void check_bare(Lowerer *lowerer, Operand bare, Operand other) {
    const Node number = lowerer->graph->nodes[bare.value.id];
    if (other.value.is_phase && bare.value.literal == LITERAL_BARE && looks_like_degrees(number)) {
        lower_error(
            lowerer, bare.span,
            "%s is in radians, and this looks like degrees: write %.12g [deg] or %.12g [rad]",
            quoted(lowerer, other.span), number.value, number.value);
    }
    if (!is_ambiguous_for(bare.value, other.value)) return;
    const char *message =
        both_spellings(lowerer, bare, other.value.unit, quoted(lowerer, other.span));
    if (other.value.unit_inherited && !is_absolute(other.value)) {
        lower_warning(lowerer, bare.span, "%s; it is taken as the second", message);
    } else {
        lower_error(lowerer, bare.span, "%s", message);
    }
}

static void refuse_clash(Lowerer *lowerer, const Unit *a, const Unit *b, const char *clash,
                         Span span) {
    if (!clash) return;
    lower_error(lowerer, span, "%s and %s cannot stand for each other, since %s", a->text, b->text,
                clash);
}

static void check_turning(Lowerer *lowerer, const Unit *a, const Unit *b, Span span) {
    if (a && b) refuse_clash(lowerer, a, b, unit_clash(a, b), span);
}

static void check_unit(Lowerer *lowerer, const Unit *given, const Unit *declared,
                       const char *subject, Span span) {
    if (!given || !declared) return;
    if (!dimension_equal(given->dimension, declared->dimension)) {
        lower_error(lowerer, span, "%s is in %s, and %s is a unit of another dimension", subject,
                    declared->text, given->text);
    }
    check_turning(lowerer, given, declared, span);
}

static void check_written_unit(Lowerer *lowerer, Operand literal, Operand other) {
    if (literal.value.literal != LITERAL_WITH_UNIT || other.value.literal == LITERAL_WITH_UNIT ||
        !other.value.unit)
        return;
    check_unit(lowerer, literal.value.unit, other.value.unit, quoted(lowerer, other.span),
               literal.span);
}

static const char *absolute_difference(Lowerer *lowerer, const Unit *unit) {
    return arena_printf(lowerer->arena,
                        "%s alone is an absolute temperature, but here it would stand for a "
                        "difference of temperatures; use K",
                        unit->text);
}

static void refuse_absolute_difference(Lowerer *lowerer, Span span, const Unit *unit) {
    lower_error(lowerer, span, "%s", absolute_difference(lowerer, unit));
}

const char *quantity_column_fault(Lowerer *lowerer, Value value, const Unit *unit) {
    return value.is_difference && unit->offset != 0 ? absolute_difference(lowerer, unit) : NULL;
}

static Value merge(Lowerer *lowerer, Operand a, Operand b, const char *what) {
    check_bare(lowerer, a, b);
    check_bare(lowerer, b, a);
    check_written_unit(lowerer, a, b);
    check_written_unit(lowerer, b, a);
    const Span span = span_join(a.span, b.span);
    check_turning(lowerer, a.value.unit, b.value.unit, span);
    const bool take_b = !a.value.unit || (is_absolute(b.value) && !is_absolute(a.value));
    Value merged = value_like(take_b ? b.value : a.value, a.value.id);
    merged.dimension = quantity_agree(lowerer, a.value.dimension, b.value.dimension, span, what);
    merged.is_argument = a.value.is_argument || b.value.is_argument;
    merged.is_phase = a.value.is_phase || b.value.is_phase;
    merged.is_difference = !is_absolute(merged) && (a.value.is_difference || b.value.is_difference);
    if (is_unitless_literal(a.value) && is_unitless_literal(b.value)) {
        merged.literal = a.value.literal > b.value.literal ? a.value.literal : b.value.literal;
    }
    return merged;
}

Value quantity_match(Lowerer *lowerer, Operand a, Operand b) {
    if (a.value.is_difference && is_absolute(b.value))
        refuse_absolute_difference(lowerer, b.span, b.value.unit);
    if (b.value.is_difference && is_absolute(a.value))
        refuse_absolute_difference(lowerer, a.span, a.value.unit);
    Value matched = merge(lowerer, a, b, "the two sides");
    matched.is_truth = a.value.is_truth && b.value.is_truth;
    return matched;
}

Value quantity_add(Lowerer *lowerer, Operand a, Operand b, bool subtract) {
    Value sum = merge(lowerer, a, b, "these terms");
    if (is_absolute(a.value) && is_absolute(b.value) && !subtract) {
        lower_error(
            lowerer, b.span,
            "two absolute temperatures cannot be added; give the difference in K (for a mean, "
            "write a + (b - a)/2)");
    }
    if (subtract && is_absolute(sum) && !b.value.is_difference) {
        // Kelvin may be an absolute temperature or a difference, so then nothing is known.
        sum.is_difference = is_absolute(a.value) && is_absolute(b.value);
        sum.unit = NULL;
    }
    return sum;
}

void quantity_match_deviation(Lowerer *lowerer, Operand subject, Operand deviation) {
    if (is_absolute(deviation.value))
        refuse_absolute_difference(lowerer, deviation.span, deviation.value.unit);
    if (is_absolute(subject.value)) subject.value.unit = NULL;
    subject.value.unit_inherited = true;
    merge(lowerer, subject, deviation, "the value and its tolerance");
}

void quantity_give(Lowerer *lowerer, Value declared, const char *name, Operand given) {
    const char *subject = arena_printf(lowerer->arena, "'%s'", name);
    if (is_ambiguous_for(given.value, declared)) {
        const char *message = both_spellings(lowerer, given, declared.unit, subject);
        if (declared.unit_inherited && !is_absolute(declared)) {
            lower_warning(lowerer, given.span, "%s; it is taken as the second", message);
        } else {
            lower_error(lowerer, given.span, "%s", message);
        }
    }
    if (given.value.is_difference && is_absolute(declared))
        refuse_absolute_difference(lowerer, given.span, declared.unit);
    if (declared.is_difference && is_absolute(given.value))
        refuse_absolute_difference(lowerer, given.span, given.value.unit);
    const Unit known = value_unit(lowerer, declared);
    if (given.value.literal == LITERAL_WITH_UNIT && known.text[0] != '\0') {
        check_unit(lowerer, given.value.unit, &known, subject, given.span);
        refuse_clash(lowerer, given.value.unit, &known, unit_clash_given(given.value.unit, &known),
                     given.span);
    }
    check_unit(lowerer, given.value.unit, declared.unit, subject, given.span);
    quantity_agree(lowerer, declared.dimension, given.value.dimension, given.span,
                   arena_printf(lowerer->arena, "%s and its value", subject));
}

Value quantity_label(Lowerer *lowerer, Operand operand, const Key *key) {
    if (!key->unit) return operand.value;
    const Value labelled = value_in_unit(operand.value.id, key->unit);
    if (operand.value.is_difference && is_absolute(labelled))
        refuse_absolute_difference(lowerer, key->span, key->unit);
    if (operand.value.unit)
        check_unit(lowerer, key->unit, operand.value.unit, quoted(lowerer, operand.span),
                   key->span);
    quantity_agree(
        lowerer, labelled.dimension, operand.value.dimension, operand.span,
        arena_printf(lowerer->arena, "'%s [%s]' and its formula", key->name, key->unit->text));
    Value result = labelled;
    result.is_difference = operand.value.is_difference;
    return result;
}
