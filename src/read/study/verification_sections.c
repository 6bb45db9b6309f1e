#include "read/study/verification_sections.h"

#include "base/file.h"
#include "model/structure.h"
#include "read/model/build.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const Allowance DEFAULT_ALLOWANCE = {.rtol = 1e-6};
enum { MAX_LEVELS = 100 };

double read_tolerance(Reader *reader, const Tree *tree, const Unit *subject) {
    Lowerer *lowerer = &reader->lowerer;
    const Value value = lower_deviation(lowerer, &(Scope){.realm = REALM_PARAMETERS}, tree);
    const double number = lowerer->graph->nodes[value.id].value;
    if (!expr_is_const(lowerer->graph, value.id) || !isfinite(number) || number < 0) {
        lower_error(lowerer, tree->span,
                    "this must be a number, 0 or more, and the same in every run");
    }
    if (!subject || !*subject->text || tree->kind != TREE_NUMBER) return number;
    if (tree->unit && !dimension_equal(tree->unit->dimension, subject->dimension)) {
        lower_error(lowerer, tree->span, "a tolerance in %s does not fit a value in %s",
                    tree->unit->text, subject->text);
    } else if (!tree->unit && number != 0 && subject->factor != 1) {
        lower_error(lowerer, tree->span, "give this tolerance its unit: %g [%s] or %g [%s]", number,
                    subject->text, number, unit_coherent(lowerer->arena, subject).text);
    }
    return number;
}

static double read_tolerance_entry(Reader *reader, const Entry *entry, double otherwise) {
    if (!entry) return otherwise;
    return read_tolerance(reader, lower_parse(&reader->lowerer, entry->value, UNITS_LOOSE), NULL);
}

// ignore, or any of rtol(X) and atol(X)
static void read_own_allowance(Reader *reader, const Entry *entry, const Unit *unit,
                               Allowance *allowance) {
    const Tree *list = lower_parse_list(&reader->lowerer, entry->value, UNITS_LOOSE);
    for (int i = 0; i < list->count; i++) {
        const Tree *item = list->items[i];
        const bool is_call = item->kind == TREE_CALL && item->count == 1 && !item->keyword;
        const char *name = is_call ? item->name : item->keyword;
        const Tree *value = is_call ? item->items[0] : item;
        if (!name && list->count == 1 && tree_is_name(item, "ignore")) {
            allowance->ignored = true;
        } else if (name && strcmp(name, "rtol") == 0) {
            allowance->rtol = read_tolerance(reader, value, NULL);
        } else if (name && strcmp(name, "atol") == 0) {
            allowance->atol = read_tolerance(reader, value, unit);
        } else {
            lower_error(&reader->lowerer, item->span,
                        "write '%s = rtol(1e-3), atol(1e-6)', or '%s = ignore'", entry->name,
                        entry->name);
        }
    }
}

static void read_baseline_entry(Reader *reader, BaselinePlan *plan, const Entry *entry) {
    static const char *const KEYS[] = {"file", "rtol", "atol", NULL};
    const Study *study = reader->study;
    if (names_index(KEYS, entry->name) >= 0) return;
    Spelling spelling = {.typed = entry->name};
    spelling_offer_list(&spelling, KEYS);
    for (int m = 0; m < study->measure_count; m++) {
        spelling_offer(&spelling, study->measures[m].name);
        if (strcmp(study->measures[m].name, entry->name) != 0) continue;
        read_own_allowance(reader, entry, &study->measures[m].unit, &plan->measures[m]);
        return;
    }
    for (int a = 0; a < study->axis_count; a++) {
        if (strcmp(study->axes[a].name, entry->name) != 0) continue;
        read_own_allowance(reader, entry, &study->axes[a].unit, &plan->axes[a]);
        return;
    }
    // --set may have taken a searched parameter's axis away.
    const Symbol *symbol = names_find(&reader->lowerer.values, entry->name);
    if (study->design_changed && symbol && symbol->kind == SYMBOL_PARAMETER) return;
    lower_error(&reader->lowerer, entry->key, "'%s' is not a measure, nor file, rtol or atol%s",
                entry->name, spelling_hint(reader->lowerer.arena, &spelling));
}

void read_baseline(Reader *reader, Entries entries) {
    if (entries.count == 0) return;
    Study *study = reader->study;
    Arena *arena = reader->lowerer.arena;
    BaselinePlan *plan = ARENA_NEW(arena, BaselinePlan, 1);
    const Allowance common = {
        .rtol = read_tolerance_entry(reader, entries_find(entries, "rtol"), DEFAULT_ALLOWANCE.rtol),
        .atol =
            read_tolerance_entry(reader, entries_find(entries, "atol"), DEFAULT_ALLOWANCE.atol)};
    plan->measures = ARENA_NEW(arena, Allowance, study->measure_count);
    plan->axes = ARENA_NEW(arena, Allowance, study->axis_count);
    for (int m = 0; m < study->measure_count; m++)
        plan->measures[m] = common;
    for (int a = 0; a < study->axis_count; a++)
        plan->axes[a] = common;
    for (int i = 0; i < entries.count; i++)
        read_baseline_entry(reader, plan, &entries.items[i]);
    const Entry *file = entries_find(entries, "file");
    if (!file) {
        lower_error(&reader->lowerer, entries.items[0].key,
                    "[baseline] needs a file, as in 'file = reference/%s.csv'", study->name);
        return;
    }
    plan->path = reader_path(reader, file);
    study->verification.baseline = plan;
}

static double read_count(Reader *reader, const Tree *tree, double most) {
    const double count = lower_constant(&reader->lowerer, tree);
    if (count >= 1 && count <= most && count == floor(count)) return count;
    lower_error(&reader->lowerer, tree->span, "this must be a whole number from 1 to %.0f", most);
    return 1;
}

static void read_trajectory_option(Reader *reader, const Tree *item, TrajectoryPlan *plan) {
    const char *keyword = item->keyword ? item->keyword : "";
    if (strcmp(keyword, "rtol") == 0) {
        plan->allowance.rtol = read_tolerance(reader, item, NULL);
    } else if (strcmp(keyword, "atol") == 0) {
        plan->allowance.atol = read_tolerance(reader, item, NULL);
    } else if (strcmp(keyword, "time") == 0) {
        plan->time = read_tolerance(reader, item, &UNIT_SECOND);
    } else if (strcmp(keyword, "run") == 0) {
        plan->run = (uint64_t)read_count(reader, item, 4e9);
    } else {
        lower_error(&reader->lowerer, item->span,
                    "after the file come any of 'rtol =', 'atol =', 'time =' and 'run ='");
    }
}

// The length of the path at the start of "PATH, option = value, ...".
static size_t path_length(Span value) {
    const char *text = value.source->text + value.offset;
    bool quoted = false;
    size_t length = 0;
    for (; length < value.length && (quoted || text[length] != ','); length++) {
        quoted ^= text[length] == '"';
    }
    return length;
}

static ExprId *guard_named_signals(Lowerer *lowerer) {
    const Model *model = lowerer->model;
    const int count = model->definition_count + model->input_count;
    ExprId *signals = ARENA_NEW(lowerer->arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        const int input = i - model->definition_count;
        signals[i] = (input < 0 ? model->definitions[i] : model->inputs[input]).value;
    }
    model_expand_inputs(model, lowerer->graph, signals, count);
    for (int i = 0; i < count; i++)
        signals[i] = model_guard_tables(lowerer, signals[i]);
    return signals;
}

void read_trajectories(Reader *reader, Entries entries) {
    Verification *verification = &reader->study->verification;
    if (entries.count > 0) verification->signals = guard_named_signals(&reader->lowerer);
    verification->trajectories = ARENA_NEW(reader->lowerer.arena, TrajectoryPlan, entries.count);
    verification->trajectory_count = entries.count;
    for (int i = 0; i < entries.count; i++) {
        const Span value = entries.items[i].value;
        Entry file = entries.items[i];
        file.value.length = path_length(value);
        TrajectoryPlan *plan = &verification->trajectories[i];
        *plan = (TrajectoryPlan){file.name, reader_path(reader, &file), DEFAULT_ALLOWANCE, 0, 1};
        if (file.value.length == value.length) continue;
        const size_t skipped = file.value.length + 1;
        const Span rest = {value.source, value.offset + skipped, value.length - skipped};
        const Tree *options = lower_parse_list(&reader->lowerer, rest, UNITS_LOOSE);
        for (int k = 0; k < options->count; k++) {
            read_trajectory_option(reader, options->items[k], plan);
        }
    }
}

static int loosest_first(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a < b) - (a > b);
}

static void read_levels(Reader *reader, const Entry *entry, ConvergencePlan *plan) {
    Lowerer *lowerer = &reader->lowerer;
    const Tree *list = lower_parse_list(lowerer, entry->value, UNITS_LOOSE);
    if (list->count > MAX_LEVELS)
        lower_error(lowerer, entry->value, "at most %d values", MAX_LEVELS);
    plan->settings = ARENA_NEW(lowerer->arena, double, list->count);
    plan->setting_count = list->count;
    int with_unit = 0;
    for (int i = 0; i < list->count; i++)
        with_unit += list->items[i]->unit != NULL;
    const Unit *shared = with_unit == 1 ? list->items[list->count - 1]->unit : NULL;
    for (int i = 0; i < list->count; i++) {
        Tree item = *list->items[i];
        if (shared && item.kind == TREE_NUMBER) item.unit = shared;
        plan->settings[i] = read_tolerance(reader, &item, plan->by_step ? &UNIT_SECOND : NULL);
        if (plan->settings[i] == 0) lower_error(lowerer, item.span, "this must be above 0");
    }
    qsort(plan->settings, (size_t)list->count, sizeof(double), loosest_first);
}

void read_convergence(Reader *reader, Entries entries) {
    if (entries.count == 0) return;
    Lowerer *lowerer = &reader->lowerer;
    reader_check_keys(reader, entries,
                      (const char *const[]){"accuracy", "rtol", "step", "runs", NULL});
    ConvergencePlan *plan = ARENA_NEW(lowerer->arena, ConvergencePlan, 1);
    plan->accuracy = read_tolerance_entry(reader, entries_find(entries, "accuracy"), 1e-6);
    const Entry *runs = entries_find(entries, "runs");
    plan->runs =
        runs ? (int)read_count(reader, lower_parse(lowerer, runs->value, UNITS_LOOSE), 1000) : 3;
    const Entry *rtol = entries_find(entries, "rtol");
    const Entry *step = entries_find(entries, "step");
    if (rtol && step) lower_error(lowerer, step->key, "give tolerances or steps, not both");
    plan->by_step = step != NULL;
    if (rtol || step) read_levels(reader, step ? step : rtol, plan);
    reader->study->verification.convergence = plan;
}
