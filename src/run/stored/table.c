// Stored runs without results.bin, as the first release left them. Such a folder does not say what
// the model was, so after an edit some runs are solved again, to see that they still come out so.
#include "run/stored/stored.h"

#include "base/count.h"
#include "base/missing.h"
#include "base/names.h"
#include "run/single.h"
#include "run/stored/found.h"
#include "run/stored/saved.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLED_RUNS = 256 };
static const double SAMPLED_STEPS = 1e6;
static const double RUNS_OF_A_SEARCH = 100;
// Another release may take other steps, and differ by so many times the solver's error.
static const double ERRORS_ALLOWED = 10;
static const double SAME_PARAMETER = 1e-12;
// The margin of a conserved quantity is itself a solver's error.
static const double SAME_MARGIN = 0.01;
// So much of a bracket's width is rounding.
static const double SAME_END = 0.01;
// How the warning begins, by which it is known again in the folder's summary.
#define DOUBT "the folder has no results.bin, so it is not certain"

// A stored column, in the unit that the study now gives it.
typedef struct Numbers {
    const double *numbers;
    double scale; // for the differences that the summary has in the stored unit
} Numbers;

typedef struct TableReader {
    Job *job;
    SavedOutput saved;
    StoredRuns stored;
    Numbers *axes, *measures;
    const SheetColumn **checks; // NULL where the table has none
    const SheetColumn *outcomes, *notes;
    const cJSON **check_summaries;
    uint64_t steps, stiff_steps; // of all runs
    double *parameters, *values, *designed;
    uint8_t *verdicts;
    SearchResult *searches;
    int *reversals; // by axis: the boundaries stored on the side that fails, less the others
} TableReader;

// Its numbers are NULL if the table has no such column, or one of another kind of unit.
static Numbers column_in_unit(TableReader *reader, const char *name, const Unit *unit) {
    Arena *arena = &reader->job->arena;
    const SheetColumn *column = saved_column(&reader->saved, name);
    Unit stored = UNIT_NONE;
    if (!column || (*column->unit && unit_parse(arena, column->unit, &stored)) ||
        !saved_unit_converts(&stored, unit))
        return (Numbers){0};
    if (stored.factor == unit->factor && stored.offset == unit->offset)
        return (Numbers){column->numbers, 1};
    double *numbers = ARENA_NEW(arena, double, reader->saved.table->row_count);
    for (size_t row = 0; row < reader->saved.table->row_count; row++)
        numbers[row] = unit_from_si(unit, unit_to_si(&stored, column->numbers[row]));
    return (Numbers){numbers, stored.factor / unit->factor};
}

static void match_check(TableReader *reader, int index) {
    const Check *check = &reader->job->study->checks[index];
    const cJSON *old = NULL;
    cJSON_ArrayForEach(old, member(reader->saved.summary, "checks")) {
        if (strcmp(member_text(old, "condition"), check->text) != 0) continue;
        const char *name = arena_printf(&reader->job->arena, "check:%s", member_text(old, "name"));
        reader->checks[index] = saved_column(&reader->saved, name);
        reader->check_summaries[index] = old;
    }
    if (reader->checks[index]) reader->stored.check_places[index] = index;
}

static uint64_t count_in(const cJSON *object, const char *key) {
    const double count = member_number(object, key);
    return count >= 0 && count < 0x1p63 ? (uint64_t)count : 0;
}

static bool match_columns(TableReader *reader, Diagnostics *diag) {
    Job *job = reader->job;
    const Study *study = job->study;
    Arena *arena = &job->arena;
    reader->stored = stored_runs_new(study, arena);
    reader->reversals = ARENA_NEW(arena, int, study->axis_count);
    reader->axes = ARENA_NEW(arena, Numbers, study->axis_count);
    reader->measures = ARENA_NEW(arena, Numbers, study->measure_count);
    reader->checks = ARENA_NEW(arena, const SheetColumn *, study->check_count);
    reader->check_summaries = ARENA_NEW(arena, const cJSON *, study->check_count);
    reader->parameters = ARENA_NEW(arena, double, study->axis_count);
    reader->designed = ARENA_NEW(arena, double, study->axis_count);
    reader->values = ARENA_NEW(arena, double, study->measure_count);
    reader->verdicts = ARENA_NEW(arena, uint8_t, study->check_count);
    reader->outcomes = saved_column(&reader->saved, "outcome");
    reader->notes = saved_column(&reader->saved, "note");
    reader->steps = count_in(member(reader->saved.summary, "solver"), "steps");
    reader->stiff_steps = count_in(member(reader->saved.summary, "solver"), "stiff_steps");
    reader->searches = ARENA_NEW(arena, SearchResult, job->design->searched_count);
    if (design_is_fit(job->design)) {
        return diag_error(diag, (Span){0},
                          "'%s' has no results.bin, and results.csv alone does not tell how a fit "
                          "went. Run the study again",
                          job->execution.folder);
    }
    if (job->design->run_count != reader->saved.table->row_count) {
        return refuse_stored_runs(job, diag,
                                  "they are %s, and the study has %s (if they were made with --set "
                                  "or --cases, give those again)",
                                  counted(arena, reader->saved.table->row_count, "run"),
                                  count_text(arena, job->design->run_count));
    }
    for (int a = 0; a < study->axis_count; a++) {
        const Axis *axis = &study->axes[a];
        reader->axes[a] = column_in_unit(reader, axis->name, &axis->unit);
        if (!reader->axes[a].numbers)
            return refuse_stored_runs(job, diag, "the axis '%s' or its unit is new", axis->name);
    }
    for (int m = 0; m < study->measure_count; m++) {
        const Measure *measure = &study->measures[m];
        reader->measures[m] = column_in_unit(reader, measure->name, &measure->unit);
        if (reader->measures[m].numbers) reader->stored.measure_places[m] = m;
    }
    for (int c = 0; c < study->check_count; c++)
        match_check(reader, c);
    return true;
}

static Verdict stored_verdict(const SheetColumn *column, size_t row) {
    const char *text = saved_text(column, row);
    if (!*text) return VERDICT_NONE;
    return strcmp(text, "pass") == 0 ? VERDICT_PASS : VERDICT_FAIL;
}

// The sum is known, and is shared out evenly.
static uint64_t share_of(uint64_t sum, uint64_t count, uint64_t row) {
    return sum / count + (row < sum % count);
}

static bool read_run(void *context, StoredRun *run, Diagnostics *diag) {
    TableReader *reader = context;
    Job *job = reader->job;
    const Study *study = job->study;
    const size_t row = run->row.run - 1;
    design_values(job->design, run->row.run, reader->designed);
    SearchResult *search = reader->searches;
    for (int a = 0; a < study->axis_count; a++) {
        const double value = reader->parameters[a] = reader->axes[a].numbers[row];
        if (axis_is_searched(&study->axes[a])) {
            if (isnan(value)) reader->parameters[a] = missing_value();
            *search++ = search_from_row(&study->axes[a], value, saved_text(reader->notes, row));
            continue;
        }
        if (reader->axes[a].scale != 1) reader->parameters[a] = reader->designed[a];
        if (fabs(value - reader->designed[a]) <= SAME_PARAMETER * fabs(value)) continue;
        return refuse_stored_runs(job, diag, "'%s' was %.15g in run %" PRIu64 ", and is now %.15g",
                                  study->axes[a].name, value, run->row.run, reader->designed[a]);
    }
    for (int m = 0; m < study->measure_count; m++)
        reader->values[m] = reader->measures[m].numbers ? reader->measures[m].numbers[row] : NAN;
    for (int c = 0; c < study->check_count; c++)
        reader->verdicts[c] = (uint8_t)stored_verdict(reader->checks[c], row);
    const char *outcome = saved_text(reader->outcomes, row);
    int event = *outcome && strcmp(outcome, "end") != 0 ? study->model->event_count - 1 : -1;
    while (event >= 0 && strcmp(study->model->events[event].name, outcome) != 0)
        event--;
    if (event < 0 && *outcome && strcmp(outcome, "end") != 0)
        return refuse_stored_runs(job, diag, "the event '%s' is gone", outcome);
    run->verdicts = reader->verdicts;
    run->row = (Row){
        .run = run->row.run,
        .parameters = reader->parameters,
        .measures = reader->values,
        .outcome = event,
        .solved = *outcome != '\0',
        .note = saved_text(reader->notes, row),
        .searches = job->design->searched_count > 0 ? reader->searches : NULL,
        .steps = share_of(reader->steps, job->design->run_count, row),
        .stiff_steps = share_of(reader->stiff_steps, job->design->run_count, row),
    };
    return true;
}

static double fixed_setting(const Study *study, ExprId setting) {
    const Graph *graph = study->model->graph;
    return expr_is_const(graph, setting) ? graph->nodes[setting].value : NAN;
}

static bool same_settings(TableReader *reader, Diagnostics *diag) {
    Job *job = reader->job;
    const cJSON *old = member(reader->saved.summary, "solver");
    const char *const keys[] = {"rtol", "atol"};
    const ExprId settings[] = {job->study->solver.rtol, job->study->solver.atol};
    for (int i = 0; i < 2; i++) {
        const double was = member_number(old, keys[i]);
        const double is = fixed_setting(job->study, settings[i]);
        if (was != is && !(isnan(was) && isnan(is)))
            return refuse_stored_runs(job, diag, "'%s' in [study] has changed", keys[i]);
    }
    // What follows "auto" is the release's choice.
    const char *method = job->execution.solver.method;
    return strncmp(method, member_text(old, "method"), strcspn(method, " ") + 1) == 0 ||
           refuse_stored_runs(job, diag, "'method' in [study] has changed");
}

// In the measure's unit: the tolerance, or the error that the audit saw if that is more.
static double allowed_difference(const TableReader *reader, int index, double value) {
    const Measure *measure = &reader->job->study->measures[index];
    const cJSON *summary = reader->saved.summary;
    const cJSON *solver = member(summary, "solver");
    const double tolerance = fmax(member_number(solver, "rtol"), SAME_PARAMETER) * fabs(value) +
                             fmax(member_number(solver, "atol"), 0) / fabs(measure->unit.factor);
    const cJSON *audited = member(member(member(summary, "audit"), "measures"), measure->name);
    return ERRORS_ALLOWED *
           fmax(tolerance, reader->measures[index].scale * member_number(audited, "difference"));
}

// NULL if the run still comes out as it was stored, else what differs.
static const char *difference_in(const TableReader *reader, const Row *row, Arena *arena) {
    const Study *study = reader->job->study;
    const size_t place = row->run - 1;
    if (strcmp(row_outcome_name(study, row), saved_text(reader->outcomes, place)) != 0)
        return "the outcome";
    for (int m = 0; m < study->measure_count; m++) {
        if (!reader->measures[m].numbers) continue;
        const double was = reader->measures[m].numbers[place];
        if (!(isnan(was) && isnan(row->measures[m])) &&
            !(fabs(row->measures[m] - was) <= allowed_difference(reader, m, was)))
            return arena_printf(arena, "measure '%s'", study->measures[m].name);
    }
    for (int c = 0; c < study->check_count; c++) {
        if (!reader->stored.copied_checks[c]) continue;
        const cJSON *old = reader->check_summaries[c];
        const double margin = member_number(old, "margin");
        const bool moved = count_in(old, "fail") > 0 && count_in(old, "worst_run") == row->run &&
                           fabs(row->checks[c].margin - margin) > SAME_MARGIN * fabs(margin);
        if (moved || row->checks[c].verdict != stored_verdict(reader->checks[c], place))
            return arena_printf(arena, "check '%s'", study->checks[c].name);
    }
    return NULL;
}

static bool search_agrees(const TableReader *reader, const Row *row, int a,
                          const SearchResult *search) {
    const Axis *axis = &reader->job->study->axes[a];
    const double was = reader->axes[a].numbers[row->run - 1];
    const double is = row->parameters[a];
    if (isnan(was) && isnan(is)) {
        const char *note = saved_text(reader->notes, row->run - 1);
        return (search_from_row(axis, was, note).verdict == SEARCH_ALWAYS) ==
               (search->verdict == SEARCH_ALWAYS);
    }
    if (axis->kind == AXIS_BOUNDARY) {
        const double width = fabs(search->high - search->low);
        const double failing = fabs(is - search->low) < width / 2 ? search->high : search->low;
        reader->reversals[a] += fabs(was - failing) < SAME_END * width ? 1 : -1;
    }
    const cJSON *audited = member(member(reader->saved.summary, "audit"), "searches");
    const double shift =
        reader->axes[a].scale * member_number(member(audited, axis->name), "shift");
    return fabs(is - was) <= ERRORS_ALLOWED * fmax(search_resolution(axis, was), shift);
}

// Two releases may end a search at points a little apart. So the values that it finds are compared,
// and its run, or the run at the stored values, must agree. On a boundary the latter may tip over.
static const char *difference_in_search(const TableReader *reader, const Row *row, Arena *arena) {
    const Job *job = reader->job;
    const SearchResult *search = row->searches;
    double *values = ARENA_NEW(arena, double, job->study->axis_count);
    bool found = true;
    for (int a = 0; a < job->study->axis_count; a++) {
        const Axis *axis = &job->study->axes[a];
        values[a] = reader->axes[a].numbers[row->run - 1];
        found &= !isnan(values[a]);
        if (axis_is_searched(axis) && !search_agrees(reader, row, a, search++))
            return arena_printf(arena, "the search for '%s'", axis->name);
    }
    if (!found || !difference_in(reader, row, arena)) return NULL;
    double *parameters = ARENA_NEW(arena, double, job->study->axis_count);
    design_to_si(job->design, values, parameters);
    const Solution *solution = solver_solve(job->solver, parameters, 1, arena);
    return difference_in(
        reader, judge_solution(judge_new(job->study, arena), row->run, values, solution), arena);
}

static bool still_holds(TableReader *reader, uint64_t run, Diagnostics *diag) {
    Job *job = reader->job;
    if (run < 1 || run > job->design->run_count) return true;
    Arena scratch = {0};
    const Row *row = solve_row(job->design, job->solver, run, &scratch);
    const char *what = row->searches ? difference_in_search(reader, row, &scratch)
                                     : difference_in(reader, row, &scratch);
    if (what) {
        refuse_stored_runs(job, diag,
                           "%s of run %" PRIu64 " no longer comes out as it is stored (if the runs "
                           "were made with --set, give that again)",
                           what, run);
    }
    arena_free(&scratch);
    return !what;
}

static bool sample_holds(TableReader *reader, Diagnostics *diag) {
    Job *job = reader->job;
    const uint64_t total = job->design->run_count;
    const double affordable = SAMPLED_STEPS * (double)total / (double)(reader->steps + 1) /
                              pow(RUNS_OF_A_SEARCH, job->design->searched_count);
    const uint64_t count = (uint64_t)fmin(fmin(1 + affordable, MOST_SAMPLED_RUNS), (double)total);
    for (uint64_t i = 0; i < count; i++) {
        // One from each stretch, at a place that does not keep time with a grid.
        const uint64_t first = i * total / count;
        const uint64_t length = (i + 1) * total / count - first;
        const double share = fmod((double)i * M_SQRT2, 1);
        if (!still_holds(reader, 1 + first + (uint64_t)(share * (double)length), diag))
            return false;
    }
    // A boundary is the end of its bracket at which the condition holds. Another release may tip
    // one over, but hardly most.
    for (int a = 0; a < job->study->axis_count; a++) {
        if (reader->reversals[a] <= 0) continue;
        return refuse_stored_runs(job, diag,
                                  "the condition of '%s' no longer holds at the stored values",
                                  job->study->axes[a].name);
    }
    if (count == total) return true;
    for (int c = 0; c < job->study->check_count; c++) {
        if (!still_holds(reader, count_in(reader->check_summaries[c], "worst_run"), diag))
            return false;
    }
    if (!still_holds(reader, total, diag)) return false;
    job->doubt = arena_printf(&job->arena,
                              DOUBT " that the study as edited gives every run as it is stored; %s "
                                    "of %s were solved again, and agree",
                              count_text(&job->arena, count), counted(&job->arena, total, "run"));
    return true;
}

// The summary has taken on the edited study's fingerprint, which proves nothing about the runs.
static void recall_doubt(TableReader *reader) {
    const cJSON *warning = NULL;
    cJSON_ArrayForEach(warning, member(reader->saved.summary, "warnings")) {
        if (cJSON_IsString(warning) && strncmp(warning->valuestring, DOUBT, strlen(DOUBT)) == 0)
            reader->job->doubt = arena_printf(&reader->job->arena, "%s", warning->valuestring);
    }
}

static bool judge_table(TableReader *reader, Diagnostics *diag) {
    Job *job = reader->job;
    if (!match_columns(reader, diag) || !same_settings(reader, diag)) return false;
    reader->stored.next = read_run;
    reader->stored.context = reader;
    const bool edited = saved_fingerprint(reader->saved.summary) != job->study->fingerprint;
    if (!edited) recall_doubt(reader);
    if (!judge_stored_runs(job, &reader->stored, diag)) return false;
    if (edited && !sample_holds(reader, diag)) return false;
    forget_unknown_sides(job->study, &reader->stored);
    return true;
}

bool job_judge_table(Job *job, const char *path, Diagnostics *diag) {
    TableReader reader = {.job = job};
    const bool judged = job_load(job, path, diag) &&
                        saved_output_read(&reader.saved, job->folder->path, &job->arena, diag) &&
                        judge_table(&reader, diag);
    saved_output_free(&reader.saved);
    return judged;
}
