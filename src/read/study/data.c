#include "read/study/data.h"

#include "expr/evaluate.h"
#include "read/formula/quantity.h"
#include "read/model/build.h"
#include "read/study/stages.h"
#include "read/study/verification_sections.h"

#include <gsl/gsl_sort.h>
#include <math.h>
#include <string.h>

// Of `sweep trace`, whose files serve as data.
static const char EVENT_COLUMN[] = "event";

typedef struct ExperimentText {
    const Entry *entry;
    const Sheet *sheet;
    size_t *order;  // of the rows, by time
    double *times;  // by row
    Entries sigmas; // each named for its column
} ExperimentText;

// Takes the text up to the first comma outside brackets, quotes and comments from `rest`.
static Span take_item(Span *rest) {
    const char *text = rest->source->text + rest->offset;
    size_t first = SIZE_MAX;
    size_t end = 0;
    size_t at = 0;
    int depth = 0;
    for (bool quoted = false; at < rest->length && (quoted || depth > 0 || text[at] != ','); at++) {
        const bool after_blank = at > 0 && strchr(" \t\n", text[at - 1]);
        if (!quoted && after_blank && strchr("#;", text[at])) at += strcspn(text + at, "\n");
        if (at >= rest->length || strchr(" \t\n", text[at])) continue;
        quoted ^= text[at] == '"' && (quoted || first == SIZE_MAX);
        if (!quoted) depth += !!strchr("([", text[at]) - !!strchr(")]", text[at]);
        if (first == SIZE_MAX) first = at;
        end = at + 1;
    }
    if (first == SIZE_MAX) first = 0;
    const Span item = {rest->source, rest->offset + first, end - first};
    const size_t taken = at < rest->length ? at + 1 : rest->length;
    *rest = (Span){rest->source, rest->offset + taken, rest->length - taken};
    return item;
}

static void declare_option(Reader *reader, ExperimentText *text, Span item) {
    Lowerer *lowerer = &reader->lowerer;
    Entry *entry = ARENA_NEW(lowerer->arena, Entry, 1);
    if (!entry_split(lowerer->arena, item, entry) ||
        entry->value.offset >= item.offset + item.length) {
        lower_error(lowerer, item,
                    "after the file come any of 'PARAMETER = value' and 'sigma(COLUMN) = value'");
        return;
    }
    entry->value.length = item.offset + item.length - entry->value.offset;
    entry->comment = "";
    const Tree *call =
        strchr(span_text(lowerer->arena, entry->key), '(') && strcmp(entry->name, "sigma") == 0
            ? lower_parse(lowerer, entry->key, UNITS_BRACKETED)
            : NULL;
    if (call) {
        if (!lower_check_call(lowerer, call, 1, 1, NULL, "sigma(COLUMN) = value")) return;
        entry->name = span_text(lowerer->arena, call->items[0]->span);
        if (entries_find(text->sigmas, entry->name))
            lower_error(lowerer, entry->key, "'%s' already has a sigma", entry->name);
        *ARENA_PUSH(lowerer->arena, text->sigmas.items, text->sigmas.count) = *entry;
        return;
    }
    const Key key = lower_key(lowerer, entry->key, KEY_UNIT);
    const Symbol *parameter = reader_need_parameter(reader, key.name, key.span);
    // --set changes what is measured, but not what the data were taken at.
    if (!parameter || (parameter_is_fixed(reader, parameter) && !reader->experiment_number)) return;
    if (!reader->overrides.cases && entries_find(reader_entries(reader, "sweep"), key.name)) {
        lower_error(lowerer, key.span, "'%s' is an axis, so an experiment cannot set it", key.name);
    }
    if (names_find(&reader->counts.read, key.name))
        lower_error(lowerer, key.span, "'%s' shapes the model, so it cannot vary", key.name);
    model_declare(lowerer, SYMBOL_PARAMETER, entry);
}

// The unit that a column's numbers are in: its own, or SI.
static Unit read_column_unit(Lowerer *lowerer, const Sheet *sheet, int index,
                             const Unit *expected) {
    const SheetColumn *column = &sheet->columns[index];
    Unit unit = UNIT_NONE;
    const char *problem = *column->unit ? unit_parse(lowerer->arena, column->unit, &unit) : NULL;
    if (!problem && *column->unit && *expected->text &&
        (!dimension_equal(unit.dimension, expected->dimension) || unit_clash(&unit, expected))) {
        problem = arena_printf(lowerer->arena, "'%s' is in %s, which does not convert to %s",
                               column->name, column->unit, expected->text);
    }
    if (index == 0 && column->doubt == DOUBT_IN_NAME) problem = column->doubt_text;
    // The unit that is expected settles a doubt, but not the loss of one.
    if (column->doubt == DOUBT_UNIT && (!*column->unit || !*expected->text))
        problem = column->doubt_text;
    if (problem && !lowerer->failed)
        lowerer->failed =
            !sheet_error(lowerer->diag, sheet, sheet->row_count, index, "%s", problem);
    return unit;
}

static void read_times(Lowerer *lowerer, ExperimentText *text) {
    const Sheet *sheet = text->sheet;
    const Unit unit = read_column_unit(lowerer, sheet, 0, &UNIT_SECOND);
    text->times = ARENA_NEW(lowerer->arena, double, sheet->row_count);
    for (size_t r = 0; r < sheet->row_count && !lowerer->failed; r++) {
        text->times[r] = unit_to_si(&unit, sheet->columns[0].numbers[r]);
        if (!isfinite(text->times[r]))
            lowerer->failed = !sheet_error(lowerer->diag, sheet, r, 0, "expected a time");
    }
    if (lowerer->failed) return;
    text->order = ARENA_NEW(lowerer->arena, size_t, sheet->row_count);
    gsl_sort_index(text->order, text->times, 1, sheet->row_count);
}

void declare_experiment(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const Entries entries = reader_entries(reader, "data");
    if (entries.count == 0 || lowerer->failed) return;
    if (!reader->experiment_number) reader->study->fit = ARENA_NEW(lowerer->arena, FitPlan, 1);
    ExperimentText *text = reader->experiment = ARENA_NEW(lowerer->arena, ExperimentText, 1);
    text->entry = &entries.items[reader->experiment_number ? reader->experiment_number - 1 : 0];
    lower_key(lowerer, text->entry->key, KEY_PLAIN);
    Span rest = text->entry->value;
    Entry file = *text->entry;
    file.value = take_item(&rest);
    const char *path = reader_path(reader, &file);
    // As if from a later file, so that they replace this file's own [parameters].
    Source *later = arena_copy(lowerer->arena, rest.source, 1, sizeof(Source));
    later->text = arena_string(lowerer->arena, later->text, later->length);
    rest.source = later;
    while (rest.length > 0 && !lowerer->failed)
        declare_option(reader, text, take_item(&rest));
    if (lowerer->failed) return;
    text->sheet = sheet_read(lowerer->arena, path, (const char *const[]){EVENT_COLUMN, NULL},
                             file.value, lowerer->diag);
    lowerer->failed = !text->sheet;
    if (!text->sheet) return;
    reader_add_file(reader, text->sheet->path, text->sheet->hash);
    if (text->sheet->row_count == 0) lower_error(lowerer, file.value, "%s has no rows", path);
    if (!lowerer->failed) read_times(lowerer, text);
    if (lowerer->failed) return;
    const double last = text->times[text->order[text->sheet->row_count - 1]];
    reader->end_of_data = expr_const(lowerer->graph, last);
}

void end_experiment(Reader *reader) {
    // A periodic state's run is one period, however much of it was recorded.
    if (!reader->experiment_number || reader->study->variations.is_periodic) return;
    // A moment longer, for the last row to see a jump that it lies on. An FMU may refuse so short a
    // step.
    Graph *graph = reader->lowerer.graph;
    const double last = graph->nodes[reader->end_of_data].value;
    const double moment = reader->study->model->fmu ? 0 : 1e-13 * fabs(last);
    reader->study->solver.stop = expr_const(graph, last + moment);
}

static bool read_signal(Reader *reader, int index, Signal *signal) {
    Lowerer *lowerer = &reader->lowerer;
    const Sheet *sheet = reader->experiment->sheet;
    const char *name = sheet->columns[index].name;
    Diagnostics unheard = {0};
    Tree *tree = parse_formula(lowerer->arena, span_of_text(lowerer->arena, sheet->path, name),
                               UNITS_BRACKETED, &unheard);
    diag_free(&unheard);
    lowerer->quiet = true;
    lower_expand(lowerer, tree);
    if (tree && !lowerer->failed) *signal = reader_signal(reader, tree);
    lowerer->quiet = false;
    if (tree && !lowerer->failed && (expr_uses(lowerer->graph, signal->value) & USES_MOTION))
        return true;
    Spelling spelling = {.typed = name};
    spelling_offer_map(&spelling, &lowerer->values);
    lowerer->failed = true;
    return sheet_error(
        lowerer->diag, sheet, sheet->row_count, index,
        "column '%s' is no state, input or definition that changes with time%s", name,
        names_find(&lowerer->values, name) ? "" : spelling_hint(lowerer->arena, &spelling));
}

static void read_sigma(Reader *reader, const Signal *signal, DataColumn *column) {
    const Entry *entry = entries_find(reader->experiment->sigmas, signal->name);
    column->has_sigma = entry != NULL;
    column->sigma = 1;
    if (!entry) return;
    const Tree *tree = lower_parse(&reader->lowerer, entry->value, UNITS_LOOSE);
    column->sigma = read_tolerance(reader, tree, &signal->unit);
    if (column->sigma == 0) lower_error(&reader->lowerer, entry->value, "a sigma must be above 0");
}

static void read_column(Reader *reader, DataSet *data, int index, const size_t *places) {
    Lowerer *lowerer = &reader->lowerer;
    const Sheet *sheet = reader->experiment->sheet;
    const SheetColumn *cells = &sheet->columns[index];
    Signal *signal = &data->signals[data->column_count];
    DataColumn *column = &data->columns[data->column_count];
    if (!read_signal(reader, index, signal)) return;
    const Unit unit = read_column_unit(lowerer, sheet, index, &signal->unit);
    const Symbol *named = names_find(&lowerer->values, cells->name);
    const char *fault = named ? quantity_column_fault(lowerer, named->value, &unit) : NULL;
    if (fault && !lowerer->failed)
        lowerer->failed = !sheet_error(lowerer->diag, sheet, sheet->row_count, index, "%s", fault);
    if (*unit.text) {
        signal->unit = unit;
    } else if (unit_is_scaled(&signal->unit)) {
        const char *declared = signal->unit.text;
        signal->unit = unit_coherent(lowerer->arena, &signal->unit);
        lower_warning(lowerer, reader->experiment->entry->key,
                      "column '%s' has no unit, so it is taken in %s, not in %s; head it '%s [%s]' "
                      "if that is wrong",
                      cells->name, signal->unit.text, declared, cells->name, declared);
    }
    column->has_dimension = *signal->unit.text;
    read_sigma(reader, signal, column);
    column->observations = ARENA_NEW(lowerer->arena, Observation, sheet->row_count);
    for (size_t i = 0; i < sheet->row_count && !lowerer->failed; i++) {
        const size_t row = reader->experiment->order[i];
        if (!isnan(cells->numbers[row])) {
            column->observations[column->count++] =
                (Observation){places[i], unit_to_si(&unit, cells->numbers[row])};
        } else if (cells->text && *cells->text[row]) {
            lowerer->failed =
                !sheet_error(lowerer->diag, sheet, row, index,
                             "expected a number or an empty cell, not '%s'", cells->text[row]);
        }
    }
    data->column_count += column->count > 0;
}

static void refuse_stray_sigmas(Lowerer *lowerer, const ExperimentText *text) {
    for (const Entry *e = text->sigmas.items; e && e < text->sigmas.items + text->sigmas.count;
         e++) {
        Spelling spelling = {.typed = e->name};
        bool known = false;
        for (int c = 1; c < text->sheet->column_count; c++) {
            spelling_offer(&spelling, text->sheet->columns[c].name);
            known |= strcmp(text->sheet->columns[c].name, e->name) == 0;
        }
        if (known) continue;
        lower_error(lowerer, e->key, "%s has no column '%s'%s", text->sheet->path, e->name,
                    spelling_hint(lowerer->arena, &spelling));
    }
}

static void read_data_set(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const ExperimentText *text = reader->experiment;
    const Sheet *sheet = text->sheet;
    DataSet *data = reader->study->data = ARENA_NEW(lowerer->arena, DataSet, 1);
    *data = (DataSet){.name = text->entry->name,
                      .text = span_text(lowerer->arena, text->entry->value),
                      .path = sheet->path,
                      .hash = sheet->hash,
                      .times = ARENA_NEW(lowerer->arena, double, sheet->row_count),
                      .signals = ARENA_NEW(lowerer->arena, Signal, sheet->column_count),
                      .columns = ARENA_NEW(lowerer->arena, DataColumn, sheet->column_count)};
    size_t *places = ARENA_NEW(lowerer->arena, size_t, sheet->row_count);
    for (size_t i = 0; i < sheet->row_count; i++) {
        const double time = text->times[text->order[i]];
        if (i == 0 || time > data->times[data->time_count - 1])
            data->times[data->time_count++] = time;
        places[i] = data->time_count - 1;
    }
    const ExprId first = expr_const(lowerer->graph, data->times[0]);
    if (expr_binary(lowerer->graph, OP_LESS, first, reader->study->solver.start) == EXPR_ONE) {
        lowerer->failed = !sheet_error(lowerer->diag, sheet, text->order[0], 0,
                                       "this time lies before the run's start; set 'start' in "
                                       "[study], or leave the row out");
    }
    const char *name = sheet->columns[0].name;
    const Symbol *symbol = names_find(&lowerer->values, name);
    if (symbol && symbol->kind != SYMBOL_PARAMETER && !lowerer->failed &&
        strcmp(name, "time") != 0) {
        lowerer->failed = !sheet_error(lowerer->diag, sheet, sheet->row_count, 0,
                                       "the first column must be time, not '%s'", name);
    }
    for (int c = 1; c < sheet->column_count && !lowerer->failed; c++) {
        if (strcmp(sheet->columns[c].name, "t") != 0) continue;
        lowerer->failed =
            !sheet_error(lowerer->diag, sheet, sheet->row_count, c,
                         "the first column must be time, not '%s'; put 't' first", name);
    }
    refuse_stray_sigmas(lowerer, text);
    reader->owner = "[data]";
    for (int c = 1; c < sheet->column_count && !lowerer->failed; c++) {
        if (strcmp(sheet->columns[c].name, EVENT_COLUMN) != 0) read_column(reader, data, c, places);
    }
    if (data->column_count == 0)
        lower_error(lowerer, text->entry->value, "%s holds nothing to fit to", sheet->path);
}

// A column without a sigma has one of 1 in SI, which beside 0.02 all but leaves it out.
static void warn_of_uneven_sigmas(Reader *reader) {
    const FitPlan *plan = reader->study->fit;
    const char *weighted = NULL;
    const char *bare = NULL;
    int bare_in = 0;
    for (int e = 0; e < plan->experiment_count; e++) {
        const DataSet *data = plan->experiments[e]->data;
        for (int c = 0; c < data->column_count; c++) {
            if (data->columns[c].has_sigma) weighted = data->signals[c].name;
            if (bare || data->columns[c].has_sigma) continue;
            bare = data->signals[c].name;
            bare_in = e;
        }
    }
    if (!weighted || !bare) return;
    lower_warning(&reader->lowerer, reader_entries(reader, "data").items[bare_in].value,
                  "'%s' has no sigma here, so it is weighted as if that were 1 (in SI), beside "
                  "columns that have one; add 'sigma(%s) = ...'",
                  bare, bare);
}

// Amperes and radians a second cannot be added up.
void require_sigmas(Reader *reader) {
    const FitPlan *plan = reader->study->fit;
    const Signal *first = NULL;
    const Signal *other = NULL;
    const Signal *bare = NULL;
    int bare_in = 0;
    for (int e = 0; e < plan->experiment_count; e++) {
        const DataSet *data = plan->experiments[e]->data;
        for (int c = 0; c < data->column_count; c++) {
            const Signal *signal = &data->signals[c];
            if (!data->columns[c].has_dimension) continue;
            if (!first) first = signal;
            if (!dimension_equal(first->unit.dimension, signal->unit.dimension)) other = signal;
            if (bare || data->columns[c].has_sigma) continue;
            bare = signal;
            bare_in = e;
        }
    }
    if (!other || !bare) {
        warn_of_uneven_sigmas(reader);
        return;
    }
    lower_error(&reader->lowerer, reader_entries(reader, "data").items[bare_in].value,
                "'%s' is in %s and '%s' in %s, so each needs the size of its errors, as in "
                "'sigma(%s) = 0.1 [%s]'",
                first->name, first->unit.text, other->name, other->unit.text, bare->name,
                bare->unit.text);
}

static FitPlan *plan_with_results(Reader *reader) {
    FitPlan *plan = reader->study->fit;
    if (plan && plan->rss == 0) {
        plan->rss = reader_new_results(reader, 1);
        plan->deviations = reader_new_results(reader, reader->study->axis_count);
    }
    return plan;
}

static Unit unit_of_deviation(Arena *arena, const Unit *unit) {
    return unit->offset != 0 ? unit_coherent(arena, unit) : *unit;
}

static void add_column(Study *study, const char *name, const char *text, Unit unit, int result) {
    *ARENA_PUSH(&study->arena, study->measures, study->measure_count) =
        (Measure){name, text, unit, expr_leaf(study->model->graph, OP_RESULT, result)};
}

static void plan_fit(Reader *reader, int experiment_count) {
    Lowerer *lowerer = &reader->lowerer;
    Study *study = reader->study;
    const Axis *fitted = NULL;
    const Axis *searched = NULL;
    for (const Axis *axis = study->axes; axis && axis < study->axes + study->axis_count; axis++) {
        if (axis->kind == AXIS_FIT) fitted = axis;
        if (axis->objective != EXPR_NONE) searched = axis;
    }
    FitPlan *plan = plan_with_results(reader);
    if (plan) plan->first_measure = study->measure_count;
    if (fitted && !plan) {
        lower_error(
            lowerer, fitted->span,
            "there is nothing to fit to; name a table in [data], as in 'bench = bench.csv'");
    } else if (fitted && searched) {
        lower_error(lowerer, searched->span,
                    "a search cannot stand beside a fit; fit first, and search in another study");
    } else if (plan && !fitted && !study->design_changed) {
        lower_warning(lowerer, reader->experiment->entry->key,
                      "nothing is fitted to these data; write 'NAME = fit(a, b)' in [sweep], or "
                      "compare with them in [trajectory]");
    }
    if (!fitted || lowerer->failed) return;
    plan->experiment_count = experiment_count;
    plan->experiments = ARENA_NEW(lowerer->arena, Study *, experiment_count);
    for (int a = 0; a < study->axis_count; a++) {
        const Axis *axis = &study->axes[a];
        if (axis->kind != AXIS_FIT) continue;
        add_column(study, arena_printf(lowerer->arena, "sd:%s", axis->name),
                   arena_printf(lowerer->arena, "deviation(%s)", axis->name),
                   unit_of_deviation(lowerer->arena, &axis->unit), plan->deviations + a);
    }
    add_column(study, "fit:rss", "rss()", UNIT_NONE, plan->rss);
}

void read_data(Reader *reader, Entries entries) {
    if (reader->experiment_number) {
        read_data_set(reader);
    } else {
        plan_fit(reader, entries.count);
    }
}

// They are known only after the runs.
static void refuse_in_motion(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    if (scope->realm == REALM_RESULTS) return;
    lower_error(lowerer, call->span, "%s() cannot stand inside a formula of the motion",
                call->name);
}

Value lower_deviation_of_fit(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    refuse_in_motion(lowerer, scope, call);
    const Tree *name = call->items[0];
    const Symbol *symbol = names_find(&lowerer->values, span_text(lowerer->arena, name->span));
    const FitPlan *plan = plan_with_results(reader);
    const bool is_parameter = plan && symbol && symbol->kind == SYMBOL_PARAMETER;
    const bool is_fitted =
        is_parameter && symbol->index >= 0 && reader->study->axes[symbol->index].kind == AXIS_FIT;
    if (!is_fitted && !(is_parameter && reader->study->design_changed))
        return lower_error(lowerer, name->span, "only a parameter that is fitted has a deviation");
    const ExprId id = is_fitted
                          ? expr_leaf(lowerer->graph, OP_RESULT, plan->deviations + symbol->index)
                          : expr_const(lowerer->graph, missing_value());
    Value value = value_like(lower_in(lowerer, REALM_PARAMETERS, name), id);
    if (value.unit) {
        value.is_difference |= value.unit->offset != 0;
        const Unit unit = unit_of_deviation(lowerer->arena, value.unit);
        value.unit = arena_copy(lowerer->arena, &unit, 1, sizeof unit);
    }
    return value;
}

Value lower_rss(Reader *reader, const Scope *scope, const Tree *call) {
    refuse_in_motion(&reader->lowerer, scope, call);
    const FitPlan *plan = plan_with_results(reader);
    if (!plan) return lower_error(&reader->lowerer, call->span, "rss() needs [data] to fit to");
    return (Value){.id = expr_leaf(reader->lowerer.graph, OP_RESULT, plan->rss)};
}
