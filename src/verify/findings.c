#include "verify/findings.h"

#include "base/count.h"
#include "base/names.h"
#include "linear/doubts.h"
#include "linear/state_space.h"
#include "results/store.h"
#include "study/shapes.h"
#include "verify/compare/baseline.h"
#include "verify/drive.h"
#include "verify/sensitivity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// All that reads every row does so in one pass.
typedef struct Readers {
    Statistics *statistics;
    Baseline *baseline;
    SobolSums *sobol;
} Readers;

static void read_row(void *context, const Row *row) {
    const Readers *readers = context;
    statistics_add(readers->statistics, row);
    if (readers->baseline) baseline_add(readers->baseline, row);
    if (readers->sobol) sobol_add(readers->sobol, row);
}

static const char *describe_sides(const Check *check, const CheckResult *result, Arena *arena) {
    if (check->value == EXPR_NONE) return "";
    if (isnan(result->value) || isnan(result->reference)) return ": a value is missing";
    const double value = unit_from_si(&check->unit, result->value);
    const double reference = unit_from_si(&check->unit, result->reference);
    const int digits = telling_digits(value, reference);
    return arena_printf(arena, ": %s against %s",
                        describe_value(value, digits, &check->unit, arena),
                        describe_value(reference, digits, &check->unit, arena));
}

// A row holds the results of all checks, so those that have one worst run share one copy of it.
static const Row *shared_row(Verifier *verifier, NameMap *rows, uint64_t run) {
    const char *key = count_text(verifier->arena, run);
    Row *row = names_find(rows, key);
    if (row) return row;
    row = rows_get(verifier->request->rows, run, verifier->arena, verifier->diag);
    if (row) names_put(verifier->arena, rows, key, row);
    return row;
}

static bool tally_check(Verifier *verifier, int index, NameMap *worst_rows) {
    const Study *study = verifier->study;
    const CheckStatistics *seen = &verifier->findings->statistics->checks[index];
    CheckTally *tally = &verifier->findings->checks[index];
    Arena *arena = verifier->arena;
    tally->failed = seen->failed.count;
    tally->passed = seen->applied - tally->failed;
    if (seen->applied == 0) {
        tally->grade = study->design_changed ? GRADE_SKIPPED : GRADE_FAIL;
        tally->message = study->design_changed ? "applies to no run of the changed design"
                                               : "applied to no run, so nothing was compared";
        return true;
    }
    tally->worst = shared_row(verifier, worst_rows, seen->worst_run);
    if (!tally->worst) return false;
    if (tally->failed == 0) {
        tally->message = arena_printf(arena, "passed in %s", counted(arena, seen->applied, "run"));
        return true;
    }
    tally->grade = GRADE_FAIL;
    tally->message =
        arena_printf(arena, "failed in %s of %s; worst is %s%s", count_text(arena, tally->failed),
                     counted(arena, seen->applied, "run"), cite_run(study, tally->worst, arena),
                     describe_sides(&study->checks[index], &seen->worst, arena));
    return true;
}

static int more_frequent(const void *left, const void *right) {
    const OutcomeTally *a = left;
    const OutcomeTally *b = right;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    return a->outcome - b->outcome;
}

static void tally_outcomes(Verifier *verifier) {
    Findings *findings = verifier->findings;
    const Model *model = verifier->study->model;
    findings->outcomes = ARENA_NEW(verifier->arena, OutcomeTally, model->event_count + 1);
    for (int outcome = -1; outcome < model->event_count; outcome++) {
        const Region *region = &findings->statistics->outcomes[outcome + 1];
        if (region->count == 0) continue;
        findings->outcomes[findings->outcome_count++] =
            (OutcomeTally){outcome < 0 ? "end" : model->events[outcome].name, outcome,
                           region->count, region->first_run};
    }
    qsort(findings->outcomes, (size_t)findings->outcome_count, sizeof(OutcomeTally), more_frequent);
}

static bool tally(Verifier *verifier) {
    Findings *findings = verifier->findings;
    const Statistics *statistics = findings->statistics;
    findings->runs = statistics->runs;
    findings->passed_runs = statistics->by_status[STATUS_PASS];
    findings->failed_runs = statistics->by_status[STATUS_FAIL];
    findings->error_runs = statistics->by_status[STATUS_ERROR];
    findings->steps = statistics->steps;
    findings->stiff_steps = statistics->stiff_steps;
    tally_outcomes(verifier);
    findings->checks = ARENA_NEW(verifier->arena, CheckTally, verifier->study->check_count);
    NameMap worst_rows = {0};
    for (int c = 0; c < verifier->study->check_count; c++) {
        if (!tally_check(verifier, c, &worst_rows)) return false;
    }
    if (findings->error_runs == 0) return true;
    findings->first_error = rows_get(verifier->request->rows, statistics->errors.first_run,
                                     verifier->arena, verifier->diag);
    return findings->first_error != NULL;
}

static const char *find_caveat(const Study *study, const double *parameters, Arena *arena) {
    const char *broken = describe_broken_period(study, parameters, arena);
    if (broken || !linearization_is_used(study->linearization)) return broken;
    StateSpace *space = state_space_new(study);
    const char *caveat = state_space_find(space, parameters) ? NULL : describe_doubt(space, arena);
    state_space_free(space);
    return caveat;
}

// Looks at runs spread over the design, fewer of a large model's.
static void check_operating_point(Verifier *verifier) {
    const Study *study = verifier->study;
    if (!linearization_is_used(study->linearization) && !study->variations.is_periodic &&
        study->variations.multiplier_count == 0)
        return;
    const KeptRows *sample = &verifier->findings->statistics->sample;
    const size_t wanted = study->model->state_count > 50 ? 3 : 101;
    const size_t count = sample->count < wanted ? sample->count : wanted;
    double *parameters = ARENA_NEW(verifier->arena, double, study->axis_count);
    for (size_t i = 0; i < count; i++) {
        const Row *row = &sample->rows[i == 0 ? 0 : i * (sample->count - 1) / (count - 1)];
        design_to_si(verifier->design, row->parameters, parameters);
        if (!row->solved) continue;
        const char *caveat =
            find_caveat(study_of_run(study, parameters), parameters, verifier->arena);
        if (!caveat) continue;
        verifier_warn(verifier, "in %s, %s", cite_run(study, row, verifier->arena), caveat);
        break;
    }
}

static bool compare(Verifier *verifier, Baseline *baseline) {
    const Verification *plans = &verifier->study->verification;
    Findings *findings = verifier->findings;
    findings->comparisons = ARENA_NEW(verifier->arena, Comparison, plans->trajectory_count + 1);
    if (plans->baseline) {
        if (!baseline_finish(baseline, &findings->comparisons[findings->comparison_count++])) {
            return false;
        }
    } else if (verifier->request->record) {
        verifier_warn(verifier, "nothing was recorded: the study has no [baseline] with a file");
    }
    for (int i = 0; i < plans->trajectory_count; i++) {
        Comparison *comparison = &findings->comparisons[findings->comparison_count++];
        if (!compare_trajectory(verifier, &plans->trajectories[i], comparison)) return false;
    }
    return true;
}

static void note_releases(Verifier *verifier) {
    const Rows *rows = verifier->request->rows;
    verifier->findings->releases = rows->releases;
    verifier->findings->release_count = rows->release_count;
    const char *all = rows->release_count > 0 ? rows->releases[0] : SWEEP_VERSION;
    for (int i = 1; i < rows->release_count; i++)
        all = arena_printf(verifier->arena, "%s and %s", all, rows->releases[i]);
    if (strcmp(all, SWEEP_VERSION) == 0) return;
    verifier_warn(verifier,
                  "the rows come from %s of sweep, %s; running the study afresh solves them all "
                  "with " SWEEP_VERSION,
                  rows->release_count == 1
                      ? "another release"
                      : counted(verifier->arena, (uint64_t)rows->release_count, "release"),
                  all);
}

static bool all_passed(const Study *study, const Findings *findings) {
    bool passed = findings->passed_runs == findings->runs;
    for (int c = 0; c < study->check_count; c++)
        passed &= findings->checks[c].grade != GRADE_FAIL;
    for (int c = 0; c < findings->overall_count; c++)
        passed &= findings->overall[c].grade != GRADE_FAIL;
    for (int i = 0; i < findings->comparison_count; i++) {
        passed &= findings->comparisons[i].grade != GRADE_FAIL;
    }
    return passed;
}

Findings *findings_gather(const FindingsRequest *request, Arena *arena, Diagnostics *diag) {
    const Study *study = request->study;
    Findings *findings = ARENA_NEW(arena, Findings, 1);
    Verifier verifier = {request, study, request->design, findings, arena, diag};
    findings->statistics = statistics_new(request->design, arena);
    Readers readers = {findings->statistics, baseline_new(&verifier), sobol_new(&verifier)};
    if (!rows_visit(request->rows, read_row, &readers, diag)) return NULL;
    statistics_finish(findings->statistics, request->threads);

    if (!tally(&verifier) || !judge_overall(&verifier)) return NULL;
    note_releases(&verifier);
    check_operating_point(&verifier);
    warn_of_start_events(&verifier);
    warn_of_impulses(&verifier);
    warn_of_idle_axes(&verifier);
    if (!audit_study(&verifier) || !study_convergence(&verifier)) return NULL;
    if (readers.sobol) findings->sensitivity = sobol_finish(readers.sobol);
    if (!compare(&verifier, readers.baseline)) return NULL;
    findings->passed = all_passed(study, findings);
    return findings;
}
