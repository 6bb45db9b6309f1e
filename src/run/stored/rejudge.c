// Where a formula's results were not stored, a stored measure or verdict takes its place, as a
// further result of a copy of the study.
#include "run/stored/stored.h"

#include "expr/evaluate.h"
#include "expr/walk.h"
#include "study/overall.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 16, JOURNAL_BUFFER_BYTES = 1 << 18, RESULTS_OF_A_CHECK = 2 };
static const char BETWEEN_REMARKS[] = "; ";

typedef struct Rejudging {
    Job *job;
    const StoredRuns *stored;
    Study study; // the copy
    bool *copied_measures;
    ExprId *stand_ins; // by node
    int node_count;
    Judge *judge;
    double *results, *parameters;
    const int *kept; // the results that go into the new rows, for [overall]
    int kept_count;
    double *kept_values;
    Text note;
} Rejudging;

static int *unknown_places(int count, Arena *arena) {
    return memset(ARENA_NEW(arena, int, count), -1, (size_t)count * sizeof(int));
}

StoredRuns stored_runs_new(const Study *study, Arena *arena) {
    return (StoredRuns){.result_places = unknown_places(study->result_count, arena),
                        .measure_places = unknown_places(study->measure_count, arena),
                        .check_places = unknown_places(study->check_count, arena),
                        .copied_checks = ARENA_NEW(arena, bool, study->check_count)};
}

bool refuse_stored_runs(Job *job, Diagnostics *diag, const char *cause, ...) {
    va_list arguments;
    va_start(arguments, cause);
    const char *text = arena_vprintf(&job->arena, cause, arguments);
    va_end(arguments);
    return diag_error(diag, (Span){0},
                      "the runs in '%s' must be solved again: %s. Run the study, or undo the edit",
                      job->execution.folder, text);
}

static bool are_known(const Rejudging *judging, const ExprId *roots, int count) {
    const Study *study = judging->job->study;
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(study->model->graph, &scratch, roots, count, USES_RESULT);
    bool known = true;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &study->model->graph->nodes[nodes.ids[i]];
        if (node->op != OP_RESULT || node->index == RESULT_OUTCOME) continue;
        known &=
            node->index >= study->result_count || judging->stored->result_places[node->index] >= 0;
    }
    arena_free(&scratch);
    return known;
}

static ExprId stand_in(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    (void)graph;
    const Rejudging *judging = context;
    const bool has_one = original < judging->node_count && judging->stand_ins[original] != 0;
    return has_one ? judging->stand_ins[original] : rebuilt;
}

// False if the formulas cannot be made of what is stored.
static bool restate(Rejudging *judging, ExprId *roots, int count) {
    if (are_known(judging, roots, count)) return true;
    expr_rewrite(judging->study.model->graph, roots, count, USES_RESULT, stand_in, judging);
    return are_known(judging, roots, count);
}

static int result_of_measure(const Study *study, int measure) {
    return study->result_count + measure;
}

static int result_of_check(const Study *study, int check) {
    return study->result_count + study->measure_count + RESULTS_OF_A_CHECK * check;
}

static bool restate_measures(Rejudging *judging, Diagnostics *diag) {
    const Study *study = judging->job->study;
    Measure *measures = judging->study.measures;
    for (int m = 0; m < study->measure_count; m++) {
        if (judging->stored->measure_places[m] < 0 || are_known(judging, &measures[m].value, 1))
            continue;
        const ExprId leaf = expr_leaf(study->model->graph, OP_RESULT, result_of_measure(study, m));
        judging->copied_measures[m] = true;
        judging->stand_ins[measures[m].value] = leaf;
        measures[m].value = leaf;
    }
    for (int m = 0; m < study->measure_count; m++) {
        if (restate(judging, &measures[m].value, 1)) continue;
        return refuse_stored_runs(judging->job, diag,
                                  "measure '%s' needs a value of the motion that was not stored",
                                  measures[m].name);
    }
    return true;
}

static void forget_sides(Check *check) {
    check->margin = check->value = check->reference = EXPR_NONE;
    check->is_close = false;
}

void forget_unknown_sides(Study *study, const StoredRuns *stored) {
    for (int c = 0; c < study->check_count; c++) {
        if (stored->copied_checks[c]) forget_sides(&study->checks[c]);
    }
}

static bool restate_check(Rejudging *judging, int index, Diagnostics *diag) {
    Study *study = judging->job->study;
    Check *check = &judging->study.checks[index];
    ExprId parts[] = {check->condition, check->where, check->margin, check->value,
                      check->reference};
    if (restate(judging, parts, sizeof parts / sizeof *parts)) {
        check->condition = parts[0];
        check->where = parts[1];
        check->margin = parts[2];
        check->value = parts[3];
        check->reference = parts[4];
        return true;
    }
    if (judging->stored->check_places[index] < 0) {
        return refuse_stored_runs(judging->job, diag,
                                  "check '%s' needs a value of the motion that was not stored",
                                  check->name);
    }
    forget_sides(check);
    check->condition = expr_leaf(study->model->graph, OP_RESULT, result_of_check(study, index));
    check->where = expr_leaf(study->model->graph, OP_RESULT, result_of_check(study, index) + 1);
    judging->stored->copied_checks[index] = true;
    return true;
}

static bool keep_for_overall(Rejudging *judging, Diagnostics *diag) {
    Job *job = judging->job;
    const Overall *overall = job->study->overall;
    if (overall->result_count == 0) return true;
    for (int i = 0; i < overall->result_count; i++) {
        if (judging->stored->result_places[overall->results[i]] >= 0) continue;
        return refuse_stored_runs(job, diag,
                                  "[overall] needs a value of the motion that was not stored");
    }
    judging->kept = kept_results(job->study, &job->arena, &judging->kept_count);
    judging->kept_values = ARENA_NEW(&job->arena, double, judging->kept_count);
    return true;
}

static bool prepare(Rejudging *judging, Diagnostics *diag) {
    const Study *study = judging->job->study;
    Arena *arena = &judging->job->arena;
    Study *copy = &judging->study;
    *copy = *study;
    copy->result_count = result_of_check(study, study->check_count);
    copy->measures =
        arena_copy(arena, study->measures, (size_t)study->measure_count, sizeof(Measure));
    copy->checks = arena_copy(arena, study->checks, (size_t)study->check_count, sizeof(Check));
    judging->copied_measures = ARENA_NEW(arena, bool, study->measure_count);
    judging->node_count = study->model->graph->count;
    judging->stand_ins = ARENA_NEW(arena, ExprId, judging->node_count);
    judging->results = ARENA_NEW(arena, double, copy->result_count);
    judging->parameters = ARENA_NEW(arena, double, study->axis_count);
    if (!restate_measures(judging, diag)) return false;
    for (int c = 0; c < study->check_count; c++) {
        if (!restate_check(judging, c, diag)) return false;
    }
    judging->judge = judge_new(copy, arena);
    return keep_for_overall(judging, diag);
}

// A table has an empty cell for all three. Only the note tells them apart.
static double absent_measure(const char *name, const char *note) {
    static const char START[] = "measure '";
    for (const char *at = note; (at = strstr(at, START));) {
        at += strlen(START);
        if (strncmp(at, name, strlen(name)) != 0) continue;
        if (strncmp(at + strlen(name), "' is NaN", strlen("' is NaN")) == 0) return NAN;
        if (strncmp(at + strlen(name), "' is inf", strlen("' is inf")) == 0) return INFINITY;
    }
    return missing_value();
}

static void fill_results(Rejudging *judging, const StoredRun *run) {
    const Study *study = judging->job->study;
    const StoredRuns *stored = judging->stored;
    double *results = judging->results;
    results[RESULT_OUTCOME] = run->row.outcome;
    for (int r = RESULT_FIRST_FREE; r < study->result_count; r++) {
        if (stored->result_places[r] >= 0) results[r] = run->row.results[stored->result_places[r]];
    }
    for (int m = 0; m < study->measure_count; m++) {
        if (!judging->copied_measures[m]) continue;
        const Measure *measure = &study->measures[m];
        const double value = run->row.measures[stored->measure_places[m]];
        results[result_of_measure(study, m)] = isnan(value)
                                                   ? absent_measure(measure->name, run->row.note)
                                                   : unit_to_si(&measure->unit, value);
    }
    for (int c = 0; c < study->check_count; c++) {
        if (!judging->stored->copied_checks[c]) continue;
        const Verdict verdict = run->verdicts[stored->check_places[c]];
        results[result_of_check(study, c)] = verdict == VERDICT_PASS;
        results[result_of_check(study, c) + 1] = verdict != VERDICT_NONE;
    }
}

static size_t remark_length(const char *remark) {
    const char *end = strstr(remark, BETWEEN_REMARKS);
    return end ? (size_t)(end - remark) : strlen(remark);
}

static const char *next_remark(const char *remark) {
    remark += remark_length(remark);
    return *remark ? remark + strlen(BETWEEN_REMARKS) : remark;
}

static void add_remark(Text *note, const char *remark) {
    if (note->length > 0) text_add(note, BETWEEN_REMARKS);
    text_add_bytes(note, remark, remark_length(remark));
}

static bool is_of_judge(const char *remark) {
    return strncmp(remark, "check '", strlen("check '")) == 0 ||
           strncmp(remark, "measure '", strlen("measure '")) == 0;
}

// The judge's remarks, and then what the solver and the searches had to say. A check whose verdict
// was copied keeps the figures of its old remark.
static const char *joined_note(Rejudging *judging, const char *judged, const char *old) {
    if (!*old) return judged;
    text_clear(&judging->note);
    const bool copied =
        memchr(judging->stored->copied_checks, true, (size_t)judging->study.check_count) != NULL;
    for (const char *remark = judged; *remark; remark = next_remark(remark)) {
        const size_t length = remark_length(remark);
        const char *fuller = memmem(old, strlen(old), remark, length);
        add_remark(&judging->note, copied && fuller && fuller[length] == ':' ? fuller : remark);
    }
    for (const char *remark = old; *remark; remark = next_remark(remark)) {
        if (!is_of_judge(remark)) add_remark(&judging->note, remark);
    }
    return text_string(&judging->note);
}

static Row judge_run(Rejudging *judging, const StoredRun *run) {
    const Row *old = &run->row;
    design_to_si(judging->job->design, old->parameters, judging->parameters);
    if (old->solved) fill_results(judging, run);
    const Solution solution = {.parameters = judging->parameters,
                               .results = judging->results,
                               .failure = old->solved ? NULL : old->note,
                               .steps = old->steps,
                               .stiff_steps = old->stiff_steps};
    Row row = *judge_solution(judging->judge, old->run, old->parameters, &solution);
    row.searches = old->searches;
    row.result_count = 0;
    if (!old->solved) return row;
    row.results = judging->kept_values;
    for (; row.result_count < judging->kept_count; row.result_count++)
        judging->kept_values[row.result_count] = judging->results[judging->kept[row.result_count]];
    // To SI and back might change a last digit.
    for (int m = 0; m < judging->study.measure_count; m++) {
        if (judging->copied_measures[m])
            row.measures[m] = old->measures[judging->stored->measure_places[m]];
    }
    row.note = joined_note(judging, row.note, old->note);
    return row;
}

// The journal lies among the staged files, and goes with them.
static bool open_journal(Job *job, Diagnostics *diag) {
    const JournalLabel label = {
        .identity.release = SWEEP_VERSION, .directory = "", .study_path = ""};
    const char *path = arena_printf(&job->arena, "%s/judged.journal", job->folder->staging);
    job->retired = journal_create(path, &label, &job->arena, diag);
    return job->retired != NULL;
}

static bool deliver(Job *job, const BlockHeader *block, Diagnostics *diag) {
    Journal *journal = job->retired;
    rows_add(&job->rows, journal, journal_append(journal, block), block);
    return (journal->waiting.length < JOURNAL_BUFFER_BYTES || journal_flush(journal, diag)) &&
           results_table_offer(&job->table, block, diag);
}

bool judge_stored_runs(Job *job, const StoredRuns *stored, Diagnostics *diag) {
    Rejudging judging = {.job = job, .stored = stored};
    if (!prepare(&judging, diag) || !open_journal(job, diag)) return false;
    results_table_open(&job->table, &job->rows, job->folder);
    const RowLayout *layout = &job->rows.layout;
    const uint64_t total = job->design->run_count;
    const uint64_t most = 1 + BLOCK_BYTES / layout->size;
    char *rows = arena_alloc(&job->arena, most, layout->size);
    BlockWriter writer = {layout, ARENA_NEW(&job->arena, CsvNumber, job->study->axis_count), {0}};
    Text notes = {0};
    bool sound = true;
    for (RunRange runs = {1, 0}; sound && runs.first <= total; runs.first += runs.count) {
        text_clear(&notes);
        for (runs.count = 0; runs.count < most && runs.first + runs.count <= total; runs.count++) {
            StoredRun run = {.row.run = runs.first + runs.count};
            sound = stored->next(stored->context, &run, diag);
            if (!sound) break;
            const Row row = judge_run(&judging, &run);
            row_store(layout, &row, rows + runs.count * layout->size, &notes);
        }
        if (!sound) break;
        block_write(&writer, runs, rows, notes.data);
        sound = deliver(job, (const BlockHeader *)writer.block.data, diag);
    }
    text_free(&notes);
    text_free(&writer.block);
    text_free(&judging.note);
    return sound && rows_sort(&job->rows, diag);
}
