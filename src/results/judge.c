#include "results/row.h"

#include "design/ranges.h"
#include "expr/evaluate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NOTE_SIZE = 1024 };

// The evaluator gives the measures, and then these for each check.
enum { PART_CONDITION, PART_WHERE, PART_MARGIN, PART_VALUE, PART_REFERENCE, PART_COUNT };

struct Judge {
    const Study *study;
    Evaluator *evaluator;
    double *values;
    const int *kept;
    int kept_count;
    double *kept_values;
    Row row;
    char note[NOTE_SIZE];
    size_t note_length;
};

Judge *judge_new(const Study *study, Arena *arena) {
    const int count = study->measure_count + PART_COUNT * study->check_count;
    ExprId *roots = ARENA_NEW(arena, ExprId, count);
    for (int i = 0; i < study->measure_count; i++)
        roots[i] = study->measures[i].value;
    for (int i = 0; i < study->check_count; i++) {
        const Check *check = &study->checks[i];
        const ExprId parts[PART_COUNT] = {check->condition, check->where, check->margin,
                                          check->value, check->reference};
        memcpy(&roots[study->measure_count + PART_COUNT * i], parts, sizeof parts);
    }
    Judge *judge = ARENA_NEW(arena, Judge, 1);
    judge->study = study;
    judge->evaluator = evaluator_new(study->model->graph, arena, roots, count);
    judge->values = ARENA_NEW(arena, double, count);
    judge->row.parameters = ARENA_NEW(arena, double, study->axis_count);
    judge->row.measures = ARENA_NEW(arena, double, study->measure_count);
    judge->row.checks = ARENA_NEW(arena, CheckResult, study->check_count);
    judge->kept = kept_results(study, arena, &judge->kept_count);
    judge->row.results = judge->kept_values = ARENA_NEW(arena, double, judge->kept_count);
    judge->row.note = judge->note;
    return judge;
}

// Adds one remark to the note. One that does not fit is left out whole.
__attribute__((format(printf, 2, 3))) static void remark(Judge *judge, const char *format, ...) {
    const size_t start = judge->note_length ? judge->note_length + 2 : 0;
    if (start >= NOTE_SIZE) return;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(judge->note + start, NOTE_SIZE - start, format, arguments);
    va_end(arguments);
    if (start + length >= NOTE_SIZE) {
        if (start > 0) return;
        // The first is cut instead, between two characters.
        length = NOTE_SIZE - 2;
        while (((unsigned char)judge->note[length] & 0xc0U) == 0x80U)
            length--;
        judge->note[length] = '\0';
    }
    if (start > 0) {
        judge->note[start - 2] = ';';
        judge->note[start - 1] = ' ';
    }
    judge->note_length = start + length;
}

static void begin_row(Judge *judge, uint64_t run, const double *parameters) {
    const Study *study = judge->study;
    Row *row = &judge->row;
    row->run = run;
    for (int i = 0; i < study->axis_count; i++)
        row->parameters[i] = parameters[i];
    row->status = STATUS_PASS;
    row->solved = true;
    row->searches = NULL;
    row->result_count = 0;
    row->steps = row->stiff_steps = 0;
    judge->note[0] = '\0';
    judge->note_length = 0;
}

static void mark_unsolved(Judge *judge) {
    Row *row = &judge->row;
    row->solved = false;
    row->status = STATUS_ERROR;
    row->outcome = -1;
    for (int i = 0; i < judge->study->measure_count; i++)
        row->measures[i] = missing_value();
    for (int i = 0; i < judge->study->check_count; i++) {
        row->checks[i] = (CheckResult){VERDICT_NONE, NAN, NAN, NAN};
    }
}

static void take_measure(Judge *judge, int index) {
    const Measure *measure = &judge->study->measures[index];
    const double si = judge->values[index];
    const double value = unit_from_si(&measure->unit, si);
    judge->row.measures[index] = isfinite(value) ? value : missing_value();
    if (isfinite(value) || is_missing(si)) return;
    judge->row.status = STATUS_ERROR;
    remark(judge, "measure '%s' is %s", measure->name, isnan(value) ? "NaN" : "infinite");
}

int telling_digits(double value, double reference) {
    int digits = 6;
    double resolution = 1e-4 * fabs(reference);
    for (; value != reference && digits < 17 && fabs(value - reference) < resolution; digits++) {
        resolution /= 10;
    }
    return digits;
}

static void explain_failure(Judge *judge, const Check *check, const double *parts) {
    const bool undecided = isnan(parts[PART_WHERE]);
    const double truth = parts[undecided ? PART_WHERE : PART_CONDITION];
    if (isnan(truth)) {
        remark(judge, "check '%s' failed: %s a value that is %s", check->name,
               undecided ? "its 'where' needs" : "it needs", is_missing(truth) ? "missing" : "NaN");
    } else if (isnan(parts[PART_VALUE]) || isnan(parts[PART_REFERENCE])) {
        remark(judge, "check '%s' failed", check->name);
    } else {
        const bool has_unit = check->unit.text && *check->unit.text;
        double value = parts[PART_VALUE];
        double reference = parts[PART_REFERENCE];
        if (has_unit) {
            value = unit_from_si(&check->unit, value);
            reference = unit_from_si(&check->unit, reference);
        }
        const int digits = telling_digits(value, reference);
        remark(judge, "check '%s' failed: %.*g against %.*g%s%s", check->name, digits, value,
               digits, reference, has_unit ? " " : "", has_unit ? check->unit.text : "");
    }
}

static void take_check(Judge *judge, int index) {
    const double *parts = &judge->values[judge->study->measure_count + PART_COUNT * index];
    CheckResult *result = &judge->row.checks[index];
    if (parts[PART_WHERE] == 0) {
        *result = (CheckResult){VERDICT_NONE, NAN, NAN, NAN};
        return;
    }
    const bool decided = !isnan(parts[PART_WHERE]) && !isnan(parts[PART_CONDITION]);
    result->verdict = decided && parts[PART_CONDITION] != 0 ? VERDICT_PASS : VERDICT_FAIL;
    result->margin = decided ? parts[PART_MARGIN] : (double)NAN;
    result->value = parts[PART_VALUE];
    result->reference = parts[PART_REFERENCE];
    if (result->verdict == VERDICT_PASS) return;
    if (judge->row.status == STATUS_PASS) judge->row.status = STATUS_FAIL;
    explain_failure(judge, &judge->study->checks[index], parts);
}

Row *judge_solution(Judge *judge, uint64_t run, const double *parameters,
                    const Solution *solution) {
    Row *row = &judge->row;
    begin_row(judge, run, parameters);
    row->steps = solution->steps;
    row->stiff_steps = solution->stiff_steps;
    if (solution->failure) {
        mark_unsolved(judge);
        remark(judge, "%s", solution->failure);
        return row;
    }
    row->outcome = (int)solution->results[RESULT_OUTCOME];
    for (row->result_count = 0; row->result_count < judge->kept_count; row->result_count++)
        judge->kept_values[row->result_count] = solution->results[judge->kept[row->result_count]];
    const Leaves leaves = {.parameter = solution->parameters, .result = solution->results};
    evaluator_run(judge->evaluator, &leaves, judge->values);
    for (int i = 0; i < judge->study->measure_count; i++)
        take_measure(judge, i);
    for (int i = 0; i < judge->study->check_count; i++)
        take_check(judge, i);
    if (solution->was_let_off) {
        remark(judge, "the run is so stiff that rounding kept some steps from meeting rtol and "
                      "atol, so its fastest states are less accurate than asked");
    }
    return row;
}

static void explain_verdict(Judge *judge, const Axis *axis, const SearchResult *result) {
    const char *space = *axis->unit.text ? " " : "";
    switch (result->verdict) {
    case SEARCH_AT_END:
        remark(judge,
               axis->kind == AXIS_FIT ? "%s is on a bound, so it has no deviation"
                                      : "the best %s is at an end of its range",
               axis->name);
        break;
    case SEARCH_FLAT:
        remark(judge, "no best %s: the formula has the same value at all %d points scanned",
               axis->name, result->scanned);
        break;
    case SEARCH_ALWAYS:
    case SEARCH_NEVER:
        if (axis->kind != AXIS_BOUNDARY) {
            remark(judge, "no best %s: no point was found at which the 'where' holds", axis->name);
            break;
        }
        remark(judge,
               "no boundary in %s: no change from %g to %g%s%s, where the condition is %s "
               "throughout a scan of %d points",
               axis->name, axis->a, axis->b, space, axis->unit.text,
               result->verdict == SEARCH_ALWAYS ? "true" : "false", result->scanned);
        break;
    case SEARCH_BLOCKED: remark(judge, "no value of %s was found", axis->name); break;
    case SEARCH_UNSETTLED:
        remark(judge, "the search for %s did not settle; narrow the ranges or search fewer at once",
               axis->name);
        break;
    default: break;
    }
}

static void explain_fit(Judge *judge, const SearchEnd *end) {
    const Study *study = judge->study;
    const SearchResult *result = end->results;
    Text names = {0};
    int count = 0;
    for (const Axis *axis = study->axes; axis < study->axes + study->axis_count; axis++) {
        if (axis->kind != AXIS_FIT || (result++)->verdict != SEARCH_UNDETERMINED) continue;
        text_printf(&names, "%s%s", count++ > 0 ? ", " : "", axis->name);
    }
    if (count > 0) {
        remark(judge, "the data cannot determine %s: other values fit as well", names.data);
    }
    text_free(&names);
    if (end->pattern > 0) {
        remark(judge,
               "the residuals are not noise (neighbours correlate by %.2f), so the model may miss "
               "something, and the deviations are too small",
               end->pattern);
    }
}

// What goes for all the axes of one search.
static void explain_trials(Judge *judge, const Axis *axis, const SearchResult *result,
                           const char *failure) {
    if (axis->kind == AXIS_BOUNDARY && result->seen > 1) {
        remark(judge, "%d changes seen in %s, of which this is the nearest to the start",
               result->seen, axis->name);
    } else if (result->tied > 0) {
        remark(judge, "%d optima seen that are equally good, so %s not determine the parameters",
               result->tied + 1, axis->kind == AXIS_FIT ? "the data do" : "the formula does");
    } else if (result->seen > 1) {
        remark(judge, "%d local optima seen, of which this is the best", result->seen);
    }
    // A fit's wide bounds often have corners that cannot be solved.
    const bool is_usual = axis->kind == AXIS_FIT && result->verdict != SEARCH_BLOCKED &&
                          result->unsolved < result->scanned / 2;
    if (result->unsolved > 0 && !is_usual) {
        remark(judge, "%d of the trials in the search for %s gave no value (%s)", result->unsolved,
               axis->name, failure ? failure : "a measure is missing or NaN, or a search failed");
    }
}

Row *judge_search(Judge *judge, const SearchEnd *end) {
    const Study *study = judge->study;
    if (end->solution) {
        judge_solution(judge, end->run, end->values, end->solution);
    } else {
        begin_row(judge, end->run, end->values);
        mark_unsolved(judge);
    }
    judge->row.searches = end->results;
    const SearchResult *result = end->results;
    const Axis *previous = NULL;
    for (int i = 0; i < study->axis_count; i++) {
        const Axis *axis = &study->axes[i];
        if (!axis_is_searched(axis)) continue;
        if (result->scanned > 0) {
            explain_verdict(judge, axis, result);
            if (!previous || !axes_share_search(previous, axis)) {
                explain_trials(judge, axis, result, end->failure);
            }
        }
        previous = axis;
        result++;
    }
    explain_fit(judge, end);
    return &judge->row;
}
