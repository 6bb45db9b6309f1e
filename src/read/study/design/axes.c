// [sweep]: one axis an entry.
#include "read/formula/quantity.h"
#include "read/study/design/values.h"
#include "read/study/stages.h"
#include "study/progression.h"
#include "syntax/characters.h"

#include <math.h>
#include <string.h>

static const double MAX_AXIS_VALUES = 1e10;
// A longer range is not stored, and cannot be one item among others.
enum { MAX_STORED_VALUES = 100000 };

typedef struct AxisFunction {
    const char *name;
    AxisKind kind;
    int arguments;
    const char *usage;
    bool gives_way; // to a function of the file that has its name
} AxisFunction;

static const AxisFunction AXIS_FUNCTIONS[] = {
    {"linspace", AXIS_VALUES, 3, .usage = "linspace(a, b, n)"},
    {"geomspace", AXIS_VALUES, 3, .usage = "geomspace(a, b, n)"},
    {"uniform", AXIS_UNIFORM, 2, .usage = "uniform(a, b)"},
    {"loguniform", AXIS_LOGUNIFORM, 2, .usage = "loguniform(a, b)"},
    {"normal", AXIS_NORMAL, 2, .usage = "normal(mean, sd, min = , max = )"},
    {"lognormal", AXIS_LOGNORMAL, 2, .usage = "lognormal(median, sigma, min = , max = )",
     .gives_way = true},
    {"triangular", AXIS_TRIANGULAR, 3, .usage = "triangular(low, peak, high)", .gives_way = true},
    {"boundary", AXIS_BOUNDARY, 3, .usage = "boundary(a, b, CONDITION)"},
    {"maximize", AXIS_MAXIMIZE, 3, .usage = "maximize(a, b, FORMULA)"},
    {"minimize", AXIS_MINIMIZE, 3, .usage = "minimize(a, b, FORMULA)"},
    {"fit", AXIS_FIT, 2, .usage = "fit(a, b)"},
};
enum { AXIS_FUNCTION_COUNT = sizeof AXIS_FUNCTIONS / sizeof *AXIS_FUNCTIONS };

static const AxisFunction *axis_function(const Lowerer *lowerer, const Tree *tree) {
    for (int i = 0; tree->kind == TREE_CALL && i < AXIS_FUNCTION_COUNT; i++) {
        const AxisFunction *function = &AXIS_FUNCTIONS[i];
        if (strcmp(tree->name, function->name) != 0) continue;
        return function->gives_way && names_find(&lowerer->functions, tree->name) ? NULL : function;
    }
    return NULL;
}

Axis *reader_add_axis(Reader *reader, Symbol *parameter, AxisKind kind, Span span) {
    Study *study = reader->study;
    parameter->index = study->axis_count;
    Axis *axis = ARENA_PUSH(&study->arena, study->axes, study->axis_count);
    *axis = (Axis){.name = parameter->name,
                   .kind = kind,
                   .unit = UNIT_NONE,
                   .objective = EXPR_NONE,
                   .where = EXPR_ONE,
                   .margin = EXPR_NONE,
                   .text = "",
                   .span = span};
    return axis;
}

static int first_section_of(const Document *document, const Source *file) {
    int section = 0;
    while (section < document->count && !same_file(document->sections[section].span.source, file))
        section++;
    return section;
}

static void warn_if_set_later(Reader *reader, const Symbol *parameter, Span axis) {
    const Span set = parameter->key.span;
    if (!parameter->replaces || same_file(set.source, axis.source)) return;
    const Document *document = &reader->document;
    const int place = first_section_of(document, set.source);
    if (place == document->count || place < first_section_of(document, axis.source)) return;
    lower_warning(
        &reader->lowerer, set,
        "the axis '%s' at %s:%zu wins over this value; to fix it here, add '%s = none' to "
        "[sweep]",
        parameter->name, axis.source->path, span_line(axis), parameter->name);
}

void declare_axes(Reader *reader, Entries sweep) {
    Lowerer *lowerer = &reader->lowerer;
    for (int i = 0; i < sweep.count; i++) {
        const char *name = sweep.items[i].name;
        if (is_setting_key(name) && !names_find(&lowerer->values, name)) {
            lower_error(lowerer, sweep.items[i].key,
                        "'%s' is a key of [study], not a parameter; give it its value through a "
                        "name from [parameters], and vary that",
                        name);
        }
        const Key key = lower_key(lowerer, sweep.items[i].key, KEY_UNIT | KEY_PRIMES);
        Symbol *parameter = reader_need_parameter(reader, key.name, key.span);
        if (!parameter || parameter_is_fixed(reader, parameter)) continue;
        if (key.primes > 0)
            lower_error(lowerer, key.span, "only a parameter can be swept, not its derivative");
        if (parameter->index >= 0)
            lower_error(lowerer, key.span,
                        "duplicate axis '%s': it is already a column of the cases", key.name);
        warn_if_set_later(reader, parameter, key.span);
        reader_add_axis(reader, parameter, AXIS_VALUES, sweep.items[i].value);
    }
    reader->objectives = ARENA_NEW(lowerer->arena, const Tree *, reader->study->axis_count);
    reader->wheres = ARENA_NEW(lowerer->arena, const Tree *, reader->study->axis_count);
}

// Counts the values that have a unit, and finds the first such and the last value of all.
typedef struct UnitSurvey {
    int with_unit;
    const Unit *first;
    const Tree *last;
} UnitSurvey;

// Whether an argument is a value of the parameter.
static bool is_value(const AxisFunction *function, const Tree *argument, int place) {
    if (function->kind == AXIS_LOGNORMAL) return place == 0 || argument->keyword;
    return place < 2 || function->kind == AXIS_TRIANGULAR || function->kind == AXIS_NORMAL;
}

static void survey_units(const Lowerer *lowerer, const Tree *tree, UnitSurvey *survey) {
    const AxisFunction *function = axis_function(lowerer, tree);
    if (function || tree->kind == TREE_LIST || tree->kind == TREE_RANGE) {
        for (int i = 0; i < tree->count; i++) {
            if (!function || is_value(function, tree->items[i], i))
                survey_units(lowerer, tree->items[i], survey);
        }
        return;
    }
    survey->last = tree;
    if (!tree->unit) return;
    if (survey->with_unit++ == 0) survey->first = tree->unit;
}

static void choose_unit(AxisReader *reader, const Tree *list, const Unit *label) {
    UnitSurvey survey = {0};
    survey_units(reader->lowerer, list, &survey);
    const bool only_last = survey.with_unit == 1 && survey.last->unit;
    reader->shared = label ? label : only_last ? survey.first : NULL;
    const Unit *unit = label ? label : survey.first ? survey.first : reader->declared.unit;
    if (unit) reader->axis->unit = *unit;
}

static void read_spacing(const AxisReader *reader, Axis *axis, const Tree *call, double a,
                         double b) {
    Lowerer *lowerer = reader->lowerer;
    const Tree *number = call->items[2];
    const double count = lower_constant(lowerer, number);
    if (number->unit)
        lower_error(lowerer, number->span, "the number of values has no unit; put it on the ends");
    if (count < 1 || count > MAX_AXIS_VALUES || count != floor(count)) {
        lower_error(lowerer, number->span,
                    "the number of values must be a whole number from 1 to the limit of %.0f",
                    MAX_AXIS_VALUES);
    }
    if (lowerer->failed) return;
    if (strcmp(call->name, "linspace") == 0) {
        axis_set_linspace(axis, a, b, (size_t)count);
    } else if ((a > 0 && b > 0) || (a < 0 && b < 0)) {
        axis_set_geomspace(axis, a, b, (size_t)count);
    } else {
        lower_error(lowerer, call->span,
                    "the ends of geomspace must have the same sign, and neither can be zero");
    }
}

static void read_function(const AxisReader *reader, Axis *axis, const Tree *call,
                          const AxisFunction *function) {
    Lowerer *lowerer = reader->lowerer;
    static const char *const LIMITS[] = {"min", "max", NULL};
    const bool is_bell = function->kind == AXIS_NORMAL || function->kind == AXIS_LOGNORMAL;
    if (!lower_check_call(lowerer, call, function->arguments, function->arguments,
                          is_bell ? LIMITS : NULL, function->usage))
        return;
    const double a = axis->a = read_axis_value(reader, call->items[0], false);
    axis->kind = function->kind;
    if (is_bell || axis->kind == AXIS_TRIANGULAR) {
        (is_bell ? read_bell : read_triangle)(reader, axis, call);
        return;
    }
    const double b = axis->b = read_axis_value(reader, call->items[1], false);
    axis->logarithmic = axis->kind == AXIS_LOGUNIFORM;
    if (axis->kind == AXIS_VALUES) {
        read_spacing(reader, axis, call, a, b);
    } else if (axis->kind == AXIS_LOGUNIFORM && !(a > 0)) {
        lower_error(lowerer, call->span, "the ends of loguniform must be above zero");
    } else if (axis->kind <= AXIS_LOGUNIFORM ? a > b : a == b) {
        lower_error(lowerer, call->span, "in %s, a must %s b", function->usage,
                    a == b ? "differ from" : "not lie above");
    }
}

static void read_range(const AxisReader *reader, Axis *axis, const Tree *range) {
    Lowerer *lowerer = reader->lowerer;
    if (range->count > 3) lower_error(lowerer, range->span, "a range is start:step:end");
    const double start = read_axis_value(reader, range->items[0], false);
    const double step = range->count == 3 ? read_axis_value(reader, range->items[1], true) : 1;
    const double end = read_axis_value(reader, range->items[range->count - 1], false);
    if (step == 0) lower_error(lowerer, range->span, "a range's step cannot be zero");
    if (lowerer->failed) return;
    const double count = axis_set_range(axis, start, step, end);
    if (count < 1)
        lower_error(lowerer, range->span, "this range is empty; it is written start:step:end");
    if (!(count <= MAX_AXIS_VALUES))
        lower_error(lowerer, range->span, "this range has more than the limit of %.0f values",
                    MAX_AXIS_VALUES);
    if (count == 1 && start != end)
        lower_warning(lowerer, range->span,
                      "this range has only one value; it is written start:step:end");
}

static void refuse_unknown_axis(Lowerer *lowerer, const Tree *call) {
    Spelling spelling = {.typed = call->name};
    for (int i = 0; i < AXIS_FUNCTION_COUNT; i++) {
        spelling_offer(&spelling, AXIS_FUNCTIONS[i].name);
    }
    if (names_find(&lowerer->functions, call->name)) return;
    if (strcmp(call->name, "logspace") == 0) {
        lower_error(lowerer, call->span,
                    "unknown axis 'logspace'; write geomspace(a, b, n), whose ends are the values "
                    "and not their exponents");
    } else if (strcmp(call->name, "range") == 0 || strcmp(call->name, "arange") == 0) {
        lower_error(lowerer, call->span,
                    "unknown axis '%s'; write start:step:end, which includes the end", call->name);
    } else if (spelling.best) {
        lower_error(lowerer, call->span, "unknown axis '%s'%s", call->name,
                    spelling_hint(lowerer->arena, &spelling));
    }
}

// "1-5" and "-2 -1" look like a range and a list, and would be one difference.
static void refuse_sum_of_numbers(Lowerer *lowerer, const Tree *sum) {
    for (int i = 0; i < sum->count; i++) {
        if (sum->items[i]->kind != TREE_NUMBER) return;
        if (i > 0 && sum->items[i]->join != JOIN_MINUS) return;
    }
    if (sum->span.source->text[sum->span.offset] == '(') return;
    lower_error(lowerer, sum->span,
                "this could mean several values or one: write a list with commas, a range as "
                "start:step:end, or a difference in brackets");
}

// A single value, a range or an axis function.
static Axis read_item(const AxisReader *reader, const Tree *item) {
    Axis part = *reader->axis;
    const AxisFunction *function = axis_function(reader->lowerer, item);
    if (function) {
        read_function(reader, &part, item, function);
    } else if (item->kind == TREE_RANGE) {
        read_range(reader, &part, item);
    } else {
        if (item->kind == TREE_CALL) refuse_unknown_axis(reader->lowerer, item);
        if (item->kind == TREE_SUM) refuse_sum_of_numbers(reader->lowerer, item);
        part.progression.last = read_axis_value(reader, item, false);
        part.count = 1;
    }
    return part;
}

// In "0,5, 1,5" and "1,000" some commas are surely not separators.
static void refuse_decimal_commas(Lowerer *lowerer, const Tree *list) {
    const Tree *tight = NULL;
    bool spaced = false;
    for (int i = 1; i < list->count; i++) {
        const char *text = list->span.source->text + list->items[i]->span.offset;
        const bool touches = text[-1] == ',' && character_is_digit((uint32_t)text[-2]) &&
                             character_is_digit((uint32_t)text[0]);
        if (touches && !tight) tight = list->items[i];
        spaced = spaced || text[-1] == ' ' ||
                 (touches && text[0] == '0' && character_is_digit((uint32_t)text[1]));
    }
    if (tight && spaced) {
        lower_error(lowerer, tight->span,
                    "the comma before this could be a decimal mark; write decimals with a point, "
                    "as in 1.5, and put a blank after every comma");
    }
}

static void read_list(const AxisReader *reader, const Tree *list) {
    Lowerer *lowerer = reader->lowerer;
    Axis whole = *reader->axis;
    double *values = NULL;
    size_t count = 0;
    refuse_decimal_commas(lowerer, list);
    for (int i = 0; i < list->count && !lowerer->failed; i++) {
        const Axis part = read_item(reader, list->items[i]);
        if (list->count == 1) whole = part;
        if (part.kind != AXIS_VALUES ||
            (part.count > 1 && count + part.count > MAX_STORED_VALUES)) {
            if (list->count > 1)
                lower_error(lowerer, list->items[i]->span,
                            "this must be the whole axis, not one item of a list");
            break;
        }
        for (size_t k = 0; k < part.count && !lowerer->failed; k++) {
            *ARENA_PUSH(lowerer->arena, values, count) = axis_value(&part, k);
        }
    }
    whole.values = values;
    if (values) whole.count = count;
    *reader->axis = whole;
}

void read_axes(Reader *reader, Entries sweep) {
    Lowerer *lowerer = &reader->lowerer;
    for (int i = 0; i < sweep.count && !lowerer->failed; i++) {
        const Entry *entry = &sweep.items[i];
        const Key key = lower_key(lowerer, entry->key, KEY_UNIT);
        Symbol *parameter = names_find(&lowerer->values, key.name);
        if (parameter->index < 0) continue;
        Axis *axis = &reader->study->axes[parameter->index];
        Tree *where = NULL;
        Tree *parsed = parse_axis(lowerer->arena, entry->value, &where, lowerer->diag);
        lowerer->failed |= !parsed;
        lower_expand(lowerer, parsed);
        lower_expand(lowerer, where);
        const Tree *list = parsed;
        AxisReader axis_reader = {lowerer, axis, parameter_as_given(reader, parameter), NULL};
        if (!list || lowerer->failed) return;
        if (list->count == 1 && list->items[0]->kind == TREE_LIST) list = list->items[0];
        if (entry->semicolon.source) {
            lower_warning(lowerer, entry->semicolon,
                          "';' starts a comment, so this is no part of the axis; separate values "
                          "with commas");
        }
        axis->text = span_text(lowerer->arena, entry->value);
        choose_unit(&axis_reader, list, key.unit);
        read_list(&axis_reader, list);

        axis->declared = unit_from_si(&axis->unit, parameter->declared);
        if (where && axis->kind != AXIS_MAXIMIZE && axis->kind != AXIS_MINIMIZE)
            lower_error(lowerer, where->span, "only maximize and minimize can have a 'where'");
        reader->wheres[parameter->index] = where;
        if (!lowerer->failed && axis->kind >= AXIS_BOUNDARY && axis->kind <= AXIS_MINIMIZE)
            reader->objectives[parameter->index] = list->items[0]->items[2];
    }
}

void read_objectives(Reader *reader, Entries sweep) {
    (void)sweep;
    Lowerer *lowerer = &reader->lowerer;
    const Scope scope = {.realm = REALM_RESULTS};
    for (int i = 0; i < reader->study->axis_count; i++) {
        Axis *axis = &reader->study->axes[i];
        const Tree *tree = reader->objectives[i];
        if (!tree) continue;
        reader->owner = arena_printf(lowerer->arena, "the search for '%s'", axis->name);
        axis->objective = axis->kind == AXIS_BOUNDARY ? lower_condition(lowerer, &scope, tree)
                                                      : lower(lowerer, &scope, tree).id;
        if (!reader->wheres[i]) continue;
        axis->where = lower_condition(lowerer, &scope, reader->wheres[i]);
        axis->margin = margin_of_condition(reader, reader->wheres[i]);
    }
}
