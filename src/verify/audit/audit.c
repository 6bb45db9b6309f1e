// The audit: a few runs solved again, and how far their measures move.
#include "fmu/binding.h"
#include "verify/audit/advice.h"
#include "verify/audit/budget.h"
#include "verify/audit/magnitude.h"
#include "verify/audit/search_accuracy.h"
#include "verify/audit/selection.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE_SCALE = 1e-4;
static const double FRUGAL_TOLERANCE_SCALE = 1e-2;
static const double LOOSEST_RTOL = 1e-10;
// Of a measure's terms: what a search leaves of a measure that it drives to zero.
static const double SEARCHED_ZERO = 1e-4;

// Finding what differed first costs three more runs, so only the first few get it.
enum { MOST_EXPLAINED_RUNS = 3 };

typedef struct AuditedRun {
    const Row *row;
    Arena arena;
    Rerun again;
    AuditedSearch *searches;
    bool is_exact_fit;
} AuditedRun;

static void solve_again(ReferenceSolver *opinion, AuditedRun *audited) {
    const Design *design = opinion->design;
    const Row *row = audited->row;
    audited->searches = ARENA_NEW(&audited->arena, AuditedSearch, design->searched_count);
    if (design_is_fit(design)) {
        audited->again =
            refit(opinion, row, audited->searches, &audited->is_exact_fit, &audited->arena);
        return;
    }
    if (design->searched_count == 0) {
        audited->again = reference_solver_solve(opinion, row, row->parameters, &audited->arena);
    }
    for (int s = 0; s < design->searched_count; s++) {
        if (!can_refind(design, s)) continue;
        const double spent = audited->again.effort;
        const Rerun again = refind(opinion, row, s, &audited->searches[s], &audited->arena);
        if (!audited->again.row || !again.breaks_limit) audited->again = again;
        audited->again.effort = spent + again.effort;
    }
}

typedef struct Auditor {
    Verifier *verifier;
    Audit *audit;
    ReferenceSolver opinion;
    uint64_t *runs;
    double *magnitudes; // by measure, from the last run that needed it
    bool *has_digits;   // by measure: it was more than noise in some run
    bool *warned;       // by check
    Budget budget;
    const double *gauged; // the results of the run that `gauge` is of
    Gauge *gauge;
    Arena gauge_arena;
    const Rerun *explained; // the run that `divergence` is of
    Divergence divergence;
    int explained_count;
    bool has_begun;
} Auditor;

// "; " and what to do, or nothing.
static const char *advise(Auditor *auditor, const Rerun *again, ExprId formula) {
    const Verifier *verifier = auditor->verifier;
    if (auditor->explained != again) {
        if (auditor->explained_count++ >= MOST_EXPLAINED_RUNS) return "";
        auditor->explained = again;
        auditor->divergence = find_divergence(verifier, again);
    }
    return arena_printf(verifier->arena, "; %s",
                        advice_for(verifier, again, auditor->divergence, formula));
}

// A search drives a misfit or a margin as near to zero as the study's own error and its bracket let
// it, which is far above the second method's noise.
static bool is_zero(const Auditor *auditor, const Rerun *again, int measure, double size) {
    const Verifier *verifier = auditor->verifier;
    if (verifier->design->searched_count == 0) {
        return reference_solver_is_noise(&auditor->opinion, again, measure, size);
    }
    const Unit *unit = &verifier->study->measures[measure].unit;
    return fabs(unit_to_si(unit, again->row->measures[measure])) <= SEARCHED_ZERO * size;
}

static Gauge *gauge_of(Auditor *auditor, const Rerun *again) {
    if (auditor->gauged == again->results) return auditor->gauge;
    const Verifier *verifier = auditor->verifier;
    arena_free(&auditor->gauge_arena);
    auditor->gauged = again->results;
    auditor->gauge = gauge_new(verifier->study, again, &auditor->gauge_arena);
    return auditor->gauge;
}

// Tracing costs a run, so the last magnitude is tried first.
static bool is_residue(Auditor *auditor, const Rerun *again, int measure, double difference) {
    const Verifier *verifier = auditor->verifier;
    double *size = &auditor->magnitudes[measure];
    if (reference_solver_is_nothing(&auditor->opinion, again, measure, difference)) return true;
    for (int attempt = 0; attempt < 2; attempt++) {
        if (attempt > 0)
            *size =
                terms_magnitude(gauge_of(auditor, again), verifier->study->measures[measure].value);
        if (difference <= SMALL_RESIDUE * *size && is_zero(auditor, again, measure, *size)) {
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
                  "tolerance%s",
                  measure->name,
                  describe_value(row->measures[index], 4, &measure->unit, verifier->arena),
                  cite_run(verifier->study, row, verifier->arena),
                  describe_value(again->row->measures[index], 4, &measure->unit, verifier->arena),
                  again->method, advise(auditor, again, measure->value));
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
        verifier_warn(verifier, "audit: check '%s' %s in %s, but %s by %s at a tighter tolerance%s",
                      verifier->study->checks[c].name, first == VERDICT_PASS ? "passes" : "fails",
                      cite_run(verifier->study, row, verifier->arena),
                      second == VERDICT_PASS ? "passes" : "fails", again->method,
                      advise(auditor, again, verifier->study->checks[c].condition));
    }
    auditor->audit->verdict_changes += changed;
}

static void doubt_search(Verifier *verifier, const Row *row, const Axis *axis,
                         const AuditedSearch *found) {
    const char *run = cite_run(verifier->study, row, verifier->arena);
    const char *shift = describe_value(found->shift, 2, &axis->unit, verifier->arena);
    if (axis->kind == AXIS_BOUNDARY) {
        verifier_warn(verifier,
                      "audit: the boundary in '%s' of %s moves by %s%s at a tighter tolerance; "
                      "tighten rtol and atol",
                      axis->name, run, found->at_least ? "more than " : "", shift);
    } else if (axis->kind == AXIS_FIT) {
        verifier_warn(verifier,
                      "audit: the fitted '%s' of %s moves by %s at a tighter tolerance; tighten "
                      "rtol and atol",
                      axis->name, run, shift);
    } else if (found->no_digits) {
        verifier_warn(
            verifier,
            "audit: the best '%s' of %s cannot be trusted: not even two digits of the "
            "formula agree at a tighter tolerance; it may jump there, or the motion be chaotic",
            axis->name, run);
    } else {
        verifier_warn(verifier,
                      "audit: the best '%s' of %s is not determined: %s away, the formula is as "
                      "good, within the solver's error; tighten rtol and atol, and if that does "
                      "not help, the formula is flat or the motion chaotic",
                      axis->name, run, shift);
    }
}

static void compare_searches(Verifier *verifier, const AuditedRun *audited) {
    Audit *audit = &verifier->findings->audit;
    for (int s = 0; s < audit->search_count; s++) {
        const AuditedSearch *found = &audited->searches[s];
        AuditedSearch *all = &audit->searches[s];
        all->compared += found->compared;
        all->at_least |= found->at_least;
        if (found->shift > all->shift) {
            all->shift = found->shift;
            all->run = audited->row->run;
        }
        const Axis *axis = &verifier->study->axes[all->axis];
        const bool far =
            axis->kind == AXIS_BOUNDARY && found->shift > TWO_DIGITS * fabs(axis->b - axis->a);
        if (all->doubtful || !(far || found->at_least || found->no_digits)) continue;
        all->doubtful = true;
        doubt_search(verifier, audited->row, axis, found);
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
    compare_searches(verifier, audited);
    if (row->outcome != again->row->outcome && audit->outcome_changes++ == 0) {
        verifier_warn(verifier,
                      "audit: the outcome of %s changes from '%s' to '%s' by %s at a tighter "
                      "tolerance%s",
                      cite_run(study, row, verifier->arena), row_outcome_name(study, row),
                      row_outcome_name(study, again->row), again->method,
                      advise(auditor, again, EXPR_NONE));
    }
    for (int m = 0; m < study->measure_count; m++) {
        if (audited->is_exact_fit && m >= study->fit->first_measure) {
            audit->measures[m].compared++;
            audit->measures[m].negligible = !auditor->has_digits[m];
        } else {
            compare_measure(auditor, row, again, m);
        }
    }
    compare_verdicts(auditor, row, again);
}

static void solve_batch(Auditor *auditor, AuditedRun *audited, size_t count) {
    // An FMU's solver forks as it is made, which is best done while no other thread is at work.
    if (auditor->verifier->study->model->fmu && count > 0 && !auditor->has_begun) {
        solve_again(&auditor->opinion, audited++);
        count--;
    }
    auditor->has_begun = true;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(auditor->verifier->request->threads) if (count > 1) default(none)                  \
        shared(auditor, audited, count)
    for (size_t i = 0; i < count; i++) {
        solve_again(&auditor->opinion, &audited[i]);
    }
}

// What a run costs the second method shows only as it is solved, so the batches start small.
// Gives how many were solved.
static size_t solve_affordable(Auditor *auditor, AuditedRun *audited, size_t count) {
    enum { GROWTH = 4 };
    size_t done = 0;
    double effort = 0;
    const size_t first = auditor->budget.first_runs;
    for (size_t goal = first < count ? first : count; goal > done;) {
        solve_batch(auditor, audited + done, goal - done);
        for (; done < goal; done++)
            effort += audited[done].again.effort;
        goal = audit_affordable_runs(&auditor->budget, effort / (double)done);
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

static void audit_rows(Verifier *verifier, const KeptRows *rows, Budget budget) {
    const Study *study = verifier->study;
    Arena *arena = verifier->arena;
    Audit *audit = &verifier->findings->audit;
    const double rtol = setting_for(verifier->design, study->solver.rtol, &rows->rows[0]);
    const double scale = budget.frugal ? FRUGAL_TOLERANCE_SCALE : TOLERANCE_SCALE;
    Auditor auditor = {
        .verifier = verifier,
        .audit = audit,
        .opinion = reference_solver_new(verifier, rows, fmin(scale, LOOSEST_RTOL / rtol)),
        .runs = ARENA_NEW(arena, uint64_t, rows->count),
        .magnitudes = ARENA_NEW(arena, double, study->measure_count),
        .has_digits = ARENA_NEW(arena, bool, study->measure_count),
        .warned = ARENA_NEW(arena, bool, study->check_count),
        .budget = budget,
    };
    auditor.opinion.frugal = budget.frugal;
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
    arena_free(&auditor.gauge_arena);
    reference_solver_free(&auditor.opinion);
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
    audit->search_count = verifier->design->searched_count;
    audit->searches = ARENA_NEW(verifier->arena, AuditedSearch, audit->search_count);
    for (int s = 0; s < audit->search_count; s++)
        audit->searches[s].axis = verifier->design->searched[s];
    if (study->model->fmu && study->model->fmu->interface == FMU_COSIMULATION) {
        audit->message = "not audited: the FMU solves itself, and may ignore a tolerance; measures "
                         "are sampled at the communication points";
        return true;
    }
    const Budget budget = study->audit < 0 ? audit_budget(verifier) : (Budget){0};
    size_t wanted = (size_t)study->audit;
    if (study->audit < 0) wanted = budget.first_runs > 0 ? MOST_AUDITED_RUNS : 0;
    KeptRows rows = {0};
    if (wanted > 0 && !select_runs(verifier, wanted, &rows)) return false;
    if (rows.count > 0) audit_rows(verifier, &rows, budget);
    audit->message = describe_audit(verifier, wanted);
    audit->seconds = omp_get_wtime() - started;
    return true;
}
