// The audit: a few runs solved again, and how far their measures move.
#include "expr/evaluate.h"
#include "verify/audit_budget.h"
#include "verify/magnitude.h"
#include "verify/selection.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE_SCALE = 1e-4;
static const double LOOSEST_RTOL = 1e-10;
static const double TWO_DIGITS = 1e-2;
// An error below this share of a measure's terms is no news, where the measure itself is zero.
static const double SMALL_RESIDUE = 1e-3;

typedef struct AuditedRun {
    const Row *row;
    Arena arena;
    Rerun again;
    AuditedBoundary *boundaries;
    double effort; // of all its reruns
} AuditedRun;

typedef struct Probe {
    SecondOpinion *opinion;
    const Row *row;
    int axis;
    double *values;
    AuditedRun *audited;
} Probe;

// Whether a boundary's condition holds at `value`: 1, 0, or -1 if that could not be found.
// The run that is compared is the last one where it held, as a search's own row is.
static int probe_condition(Probe *probe, double value) {
    const Study *study = probe->opinion->design->study;
    probe->values[probe->axis] = value;
    const Rerun again =
        second_opinion_solve(probe->opinion, probe->row, probe->values, &probe->audited->arena);
    probe->audited->effort += again.effort;
    if (!again.row->solved) return -1;
    const double truth =
        expr_evaluate(study->model->graph, study->axes[probe->axis].objective,
                      &(Leaves){.parameter = again.parameters, .result = again.results});
    const bool holds = truth != 0 && !isnan(truth);
    if (holds || !probe->audited->again.row) probe->audited->again = again;
    return holds;
}

// Steps away from the study's boundary, ever further, until the condition changes; then halves.
static void refind_boundary(Probe *probe, const SearchResult *search, AuditedBoundary *found) {
    const Axis *axis = &probe->opinion->design->study->axes[probe->axis];
    const double value = probe->row->parameters[probe->axis];
    const double outward = (value == search->low ? search->high : search->low) - value;
    const int here = probe_condition(probe, value);
    if (here < 0 || !(fabs(outward) > 0)) return;
    const double least = fmin(axis->a, axis->b);
    const double most = fmax(axis->a, axis->b);
    double same = value;
    double changed = NAN;
    for (int k = 0; isnan(changed) && (k == 0 || (same > least && same < most)); k++) {
        const double trial =
            fmin(fmax(value + ldexp(here ? outward : -outward, 3 * k), least), most);
        const int there = probe_condition(probe, trial);
        if (there < 0) break;
        *(there == here ? &same : &changed) = trial;
    }
    while (fabs(changed - same) > 1.5 * fabs(outward)) {
        const double middle = (same + changed) / 2;
        const int there = probe_condition(probe, middle);
        if (there < 0) break;
        *(there == here ? &same : &changed) = middle;
    }
    found->at_least = isnan(changed);
    found->shift = fabs((found->at_least ? same : changed) - value);
    found->compared = found->shift > 0;
}

static void solve_again(const Audit *audit, SecondOpinion *opinion, AuditedRun *audited) {
    const Row *row = audited->row;
    const Design *design = opinion->design;
    audited->boundaries = ARENA_NEW(&audited->arena, AuditedBoundary, audit->boundary_count);
    for (int s = 0, b = 0; s < design->searched_count; s++) {
        if (design->study->axes[design->searched[s]].kind != AXIS_BOUNDARY) continue;
        Probe probe = {opinion, row, design->searched[s],
                       arena_copy(&audited->arena, row->parameters,
                                  (size_t)design->study->axis_count, sizeof(double)),
                       audited};
        refind_boundary(&probe, &row->searches[s], &audited->boundaries[b++]);
    }
    if (!audited->again.row) {
        audited->again = second_opinion_solve(opinion, row, row->parameters, &audited->arena);
        audited->effort += audited->again.effort;
    }
}

typedef struct Auditor {
    Verifier *verifier;
    Audit *audit;
    SecondOpinion opinion;
    uint64_t *runs;
    double *magnitudes; // by measure, from the last run that needed it
    bool *has_digits;   // by measure: it was more than noise in some run
    bool *warned;       // by check
} Auditor;

// Tracing costs a run, so the last magnitude is tried first.
static bool is_residue(Auditor *auditor, const Rerun *again, int measure, double difference) {
    const Verifier *verifier = auditor->verifier;
    double *size = &auditor->magnitudes[measure];
    for (int attempt = 0; attempt < 2; attempt++) {
        if (attempt > 0) {
            *size = measure_magnitude(verifier->study, verifier->request->solver, again, measure);
        }
        if (difference <= SMALL_RESIDUE * *size &&
            second_opinion_is_noise(&auditor->opinion, again, measure, *size)) {
            return true;
        }
    }
    return false;
}

static void doubt_measure(Auditor *auditor, const Row *row, const Rerun *again, int index) {
    Verifier *verifier = auditor->verifier;
    const Measure *measure = &verifier->study->measures[index];
    if (auditor->audit->measures[index].doubtful) return;
    auditor->audit->measures[index].doubtful = true;
    verifier_warn(verifier,
                  "audit: not even two digits of '%s' agree: %s in %s, but %s by %s at a tighter "
                  "tolerance; tighten rtol and atol, and if that does not help, the motion may be "
                  "chaotic",
                  measure->name,
                  describe_value(row->measures[index], 4, &measure->unit, verifier->arena),
                  cite_run(verifier->study, row, verifier->arena),
                  describe_value(again->row->measures[index], 4, &measure->unit, verifier->arena),
                  again->method);
}

static void compare_measure(Auditor *auditor, const Row *row, const Rerun *again, int index) {
    AuditedMeasure *seen = &auditor->audit->measures[index];
    const Unit *unit = &auditor->verifier->study->measures[index].unit;
    const double first = row->measures[index];
    const double second = again->row->measures[index];
    if (!isfinite(first) || !isfinite(second)) {
        if (!isfinite(first) != !isfinite(second)) doubt_measure(auditor, row, again, index);
        return;
    }
    if (seen->compared++ == 0 || fabs(first - second) > seen->difference) {
        seen->difference = fabs(first - second);
        seen->run = row->run;
    }
    const double difference = fabs(first - second) * fabs(unit->factor);
    const double larger = fmax(fabs(unit_to_si(unit, first)), fabs(unit_to_si(unit, second)));
    const double relative = difference == 0 ? 0 : difference / larger;
    if (relative > TWO_DIGITS && !seen->doubtful && is_residue(auditor, again, index, difference)) {
        seen->negligible = !auditor->has_digits[index];
        return;
    }
    if (larger > 0) {
        auditor->has_digits[index] = true;
        seen->negligible = false;
    }
    seen->relative = fmax(seen->relative, relative);
    if (relative > TWO_DIGITS) doubt_measure(auditor, row, again, index);
}

static void compare_verdicts(Auditor *auditor, const Row *row, const Rerun *again) {
    Verifier *verifier = auditor->verifier;
    bool changed = false;
    for (int c = 0; c < verifier->study->check_count; c++) {
        const Verdict first = row->checks[c].verdict;
        const Verdict second = again->row->checks[c].verdict;
        if (first == second || first == VERDICT_NONE || second == VERDICT_NONE) continue;
        changed = true;
        if (auditor->warned[c]) continue;
        auditor->warned[c] = true;
        verifier_warn(verifier, "audit: check '%s' %s in %s, but %s by %s at a tighter tolerance",
                      verifier->study->checks[c].name, first == VERDICT_PASS ? "passes" : "fails",
                      cite_run(verifier->study, row, verifier->arena),
                      second == VERDICT_PASS ? "passes" : "fails", again->method);
    }
    auditor->audit->verdict_changes += changed;
}

static void merge_boundaries(Audit *audit, const AuditedBoundary *found, uint64_t run) {
    for (int b = 0; b < audit->boundary_count; b++) {
        AuditedBoundary *all = &audit->boundaries[b];
        all->compared += found[b].compared;
        all->at_least |= found[b].compared && found[b].at_least;
        if (found[b].shift <= all->shift) continue;
        all->shift = found[b].shift;
        all->run = run;
    }
}

static void compare_run(Auditor *auditor, const AuditedRun *audited) {
    const Row *row = audited->row;
    Verifier *verifier = auditor->verifier;
    Audit *audit = auditor->audit;
    const Study *study = verifier->study;
    const Rerun *again = &audited->again;
    if (!again->row->solved) {
        if (audit->unsolved++ > 0) return;
        verifier_warn(verifier, "audit: %s could not be solved again at a tighter tolerance: %s",
                      cite_run(study, row, verifier->arena), again->row->note);
        return;
    }
    auditor->runs[audit->run_count++] = row->run;
    if (!strstr(audit->method, again->method)) {
        audit->method = arena_printf(verifier->arena, "%s%s%s", audit->method,
                                     *audit->method ? " and " : "", again->method);
    }
    merge_boundaries(audit, audited->boundaries, row->run);
    if (row->outcome != again->row->outcome && audit->outcome_changes++ == 0) {
        verifier_warn(verifier,
                      "audit: the outcome of %s changes from '%s' to '%s' by %s at a tighter "
                      "tolerance",
                      cite_run(study, row, verifier->arena), row_outcome_name(study, row),
                      row_outcome_name(study, again->row), again->method);
    }
    for (int m = 0; m < study->measure_count; m++)
        compare_measure(auditor, row, again, m);
    compare_verdicts(auditor, row, again);
}

static void solve_batch(Auditor *auditor, AuditedRun *audited, size_t count) {
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(auditor->verifier->request->threads) if (count > 1) default(none)                  \
        shared(auditor, audited, count)
    for (size_t i = 0; i < count; i++) {
        solve_again(auditor->audit, &auditor->opinion, &audited[i]);
    }
}

// What a run costs the second method shows only as it is solved, so the batches start small.
// Gives how many were solved.
static size_t solve_affordable(Auditor *auditor, AuditedRun *audited, size_t count) {
    enum { GROWTH = 4 };
    size_t done = 0;
    double effort = 0;
    for (size_t goal = 1; goal > done;) {
        solve_batch(auditor, audited + done, goal - done);
        for (; done < goal; done++)
            effort += audited[done].effort;
        goal = audit_affordable_runs(auditor->verifier, effort / (double)done);
        if (goal > GROWTH * done) goal = GROWTH * done;
        if (goal > count) goal = count;
    }
    return done;
}

static int by_run(const void *left, const void *right) {
    const uint64_t a = ((const AuditedRun *)left)->row->run;
    const uint64_t b = ((const AuditedRun *)right)->row->run;
    return (a > b) - (a < b);
}

static void audit_rows(Verifier *verifier, const KeptRows *rows) {
    const Study *study = verifier->study;
    Arena *arena = verifier->arena;
    Audit *audit = &verifier->findings->audit;
    const double rtol = setting_for(verifier->design, study->solver.rtol, &rows->rows[0]);
    Auditor auditor = {
        verifier,
        audit,
        second_opinion_new(verifier->design, rows, fmin(TOLERANCE_SCALE, LOOSEST_RTOL / rtol)),
        ARENA_NEW(arena, uint64_t, rows->count),
        ARENA_NEW(arena, double, study->measure_count),
        ARENA_NEW(arena, bool, study->measure_count),
        ARENA_NEW(arena, bool, study->check_count),
    };
    AuditedRun *audited = ARENA_NEW(arena, AuditedRun, rows->count);
    size_t count = rows->count;
    for (size_t i = 0; i < count; i++)
        audited[i].row = &rows->rows[i];
    if (study->audit >= 0) {
        solve_batch(&auditor, audited, count);
    } else {
        count = solve_affordable(&auditor, audited, count);
    }
    qsort(audited, count, sizeof *audited, by_run);
    for (size_t i = 0; i < count; i++) {
        compare_run(&auditor, &audited[i]);
        arena_free(&audited[i].arena);
    }
    audit->runs = auditor.runs;
    audit->tolerance_scale = auditor.opinion.settings.tolerance_scale;
    second_opinion_free(&auditor.opinion);
}

static const char *describe_audit(const Verifier *verifier, size_t wanted) {
    const Findings *findings = verifier->findings;
    const Audit *audit = &findings->audit;
    if (verifier->study->audit == 0) return "not audited: audit = 0";
    if (wanted == 0) return "not audited: its runs are long; ask for it with audit = 1 in [study]";
    if (audit->run_count == 0) {
        return audit->unsolved > 0 ? "not audited: no run could be solved again"
                                   : "not audited: no run was solved";
    }
    const char *tolerance = audit->tolerance_scale < 1
                                ? arena_printf(verifier->arena, "%.2g times the study's tolerances",
                                               audit->tolerance_scale)
                                : "the study's tolerances, which cannot be tightened";
    return arena_printf(verifier->arena, "%s of %s solved again by %s at %s",
                        count_text(verifier->arena, audit->run_count),
                        counted(verifier->arena, findings->runs, "run"), audit->method, tolerance);
}

bool audit_study(Verifier *verifier) {
    const Study *study = verifier->study;
    const double started = omp_get_wtime();
    Audit *audit = &verifier->findings->audit;
    audit->method = "";
    audit->measures = ARENA_NEW(verifier->arena, AuditedMeasure, study->measure_count);
    for (int a = 0; a < study->axis_count; a++) {
        if (study->axes[a].kind != AXIS_BOUNDARY) continue;
        ARENA_PUSH(verifier->arena, audit->boundaries, audit->boundary_count)->axis = a;
    }
    size_t wanted = (size_t)study->audit;
    if (study->audit < 0) wanted = audit_can_start(verifier) ? MOST_AUDITED_RUNS : 0;
    KeptRows rows = {0};
    if (wanted > 0 && !select_runs(verifier, wanted, &rows)) return false;
    if (rows.count > 0) audit_rows(verifier, &rows);
    audit->message = describe_audit(verifier, wanted);
    audit->seconds = omp_get_wtime() - started;
    return true;
}
