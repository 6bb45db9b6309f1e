// A convergence study: a few runs at a ladder of tolerances or steps, against a second opinion.
#include "verify/audit/magnitude.h"
#include "verify/audit/selection.h"

#include <gsl/gsl_fit.h>
#include <math.h>
#include <string.h>

enum { TOLERANCE_LEVELS = 10, STEP_LEVELS = 7 };
// Outside these errors, rounding or the want of any accuracy hides a method's order.
static const double LEAST_FITTED = 1e-12;
static const double MOST_FITTED = 0.05;
// A mean step that is not this much shorter is held by max_step, stability or rejections.
static const double LEAST_REFINEMENT = 0.1;

typedef struct Ladder {
    Verifier *verifier;
    Convergence *convergence;
    bool by_step;
    double own; // the study's rtol or step
    KeptRows rows;
    Rerun *references; // by row
    double **scales;   // by row and measure: what an error is relative to, in the measure's unit
} Ladder;

static void choose_levels(Ladder *ladder, const ConvergencePlan *plan) {
    Convergence *convergence = ladder->convergence;
    const int chosen = ladder->by_step ? STEP_LEVELS : TOLERANCE_LEVELS;
    convergence->level_count = plan->setting_count > 0 ? plan->setting_count : chosen;
    convergence->levels =
        ARENA_NEW(ladder->verifier->arena, ConvergenceLevel, convergence->level_count);
    for (int i = 0; i < convergence->level_count; i++) {
        const double usual = ladder->by_step ? ldexp(ladder->own, 3 - i) : 1 / pow(10, 3 + i);
        convergence->levels[i].setting = plan->setting_count > 0 ? plan->settings[i] : usual;
    }
}

// Gives NULL, or why a run has no reference.
static const char *solve_references(Ladder *ladder) {
    const Verifier *verifier = ladder->verifier;
    const Study *study = verifier->study;
    ReferenceSolver opinion = reference_solver_new(verifier, &ladder->rows, 0);
    ladder->references = ARENA_NEW(verifier->arena, Rerun, ladder->rows.count);
    ladder->scales = ARENA_NEW(verifier->arena, double *, ladder->rows.count);
    const char *failure = NULL;
    for (size_t r = 0; r < ladder->rows.count && !failure; r++) {
        const Row *row = &ladder->rows.rows[r];
        Rerun *reference = &ladder->references[r];
        *reference = reference_solver_solve(&opinion, row, row->parameters, verifier->arena);
        if (!reference->row->solved) failure = reference->row->note;
        ladder->scales[r] = ARENA_NEW(verifier->arena, double, study->measure_count);
        Arena scratch = {0};
        Gauge *gauge = gauge_new(study, reference, &scratch);
        for (int m = 0; m < study->measure_count && !failure; m++) {
            const Unit *unit = &study->measures[m].unit;
            double scale = terms_magnitude(gauge, study->measures[m].value);
            if (!reference_solver_is_noise(&opinion, reference, m, scale)) {
                scale = unit_to_si(unit, reference->row->measures[m]);
            }
            ladder->scales[r][m] = fabs(scale / unit->factor);
        }
        arena_free(&scratch);
    }
    reference_solver_free(&opinion);
    return failure;
}

static void add_errors(const Ladder *ladder, size_t r, const Row *row, ConvergenceLevel *level) {
    const Row *reference = ladder->references[r].row;
    if (!row->solved || row->outcome != reference->outcome) level->error = NAN;
    for (int m = 0; m < ladder->verifier->study->measure_count && !isnan(level->error); m++) {
        const double value = row->measures[m];
        const double exact = reference->measures[m];
        if (value == exact || (isnan(value) && isnan(exact))) continue;
        const double error = fabs(value - exact) / ladder->scales[r][m];
        if (error <= level->error) continue;
        level->error = error;
        level->worst_measure = m;
    }
}

static bool solve_level(const Ladder *ladder, ConvergenceLevel *level) {
    const Verifier *verifier = ladder->verifier;
    SolverSettings settings = verifier->study->solver;
    *(ladder->by_step ? &settings.step_scale : &settings.tolerance_scale) =
        level->setting / ladder->own;
    Solver *solver = solver_new(verifier->study, &settings, verifier->diag);
    if (!solver) return false;
    level->method = arena_printf(verifier->arena, "%s", solver_facts(solver).method);
    level->worst_measure = -1;
    for (size_t r = 0; r < ladder->rows.count; r++) {
        const Row *row = &ladder->rows.rows[r];
        Arena scratch = {0};
        const Rerun again = rerun(verifier->design, solver, row, row->parameters, &scratch);
        level->steps += (double)again.row->steps / (double)ladder->rows.count;
        level->evaluations += (double)again.evaluations / (double)ladder->rows.count;
        add_errors(ladder, r, again.row, level);
        arena_free(&scratch);
    }
    solver_free(solver);
    return true;
}

// The error falls as the mean step to the power of the order. `auto` takes other methods at other
// tolerances, and only the levels of the study's own say anything of its order.
static void find_orders(const Ladder *ladder) {
    Convergence *convergence = ladder->convergence;
    double *log_steps = ARENA_NEW(ladder->verifier->arena, double, convergence->level_count);
    double *log_errors = ARENA_NEW(ladder->verifier->arena, double, convergence->level_count);
    size_t count = 0;
    for (int i = 0; i < convergence->level_count; i++) {
        ConvergenceLevel *level = &convergence->levels[i];
        level->order = NAN;
        if (!(level->error > LEAST_FITTED && level->error < MOST_FITTED)) continue;
        if (strcmp(level->method, convergence->method) != 0) continue;
        log_steps[count] = ladder->by_step ? log(level->setting) : -log(level->steps);
        log_errors[count] = log(level->error);
        if (count > 0 && !(log_steps[count] < log_steps[count - 1] - LEAST_REFINEMENT)) continue;
        if (count > 0) {
            level->order = (log_errors[count] - log_errors[count - 1]) /
                           (log_steps[count] - log_steps[count - 1]);
        }
        count++;
    }
    double unused[5];
    if (count < 2) return;
    gsl_fit_linear(log_steps, 1, log_errors, 1, count, &unused[0], &convergence->order, &unused[1],
                   &unused[2], &unused[3], &unused[4]);
}

static const char *conclude(Convergence *convergence, Arena *arena) {
    for (int i = convergence->level_count - 1; i >= 0; i--) {
        if (!(convergence->levels[i].error <= convergence->accuracy)) break;
        convergence->loosest = i;
    }
    const char *order = isnan(convergence->order)
                            ? ""
                            : arena_printf(arena, "; observed order %.1f for %s",
                                           convergence->order, convergence->method);
    if (convergence->loosest < 0) {
        return arena_printf(arena, "no %s tried reaches an accuracy of %g%s", convergence->setting,
                            convergence->accuracy, order);
    }
    return arena_printf(
        arena, "%s = %g is the loosest tried that reaches an accuracy of %g in %s%s",
        convergence->setting, convergence->levels[convergence->loosest].setting,
        convergence->accuracy, counted(arena, convergence->run_count, "run"), order);
}

// Gives NULL, or why there can be no convergence study.
static const char *prepare(Ladder *ladder, const ConvergencePlan *plan) {
    const Study *study = ladder->verifier->study;
    if (study->measure_count == 0) return "the study has no measure";
    if (ladder->rows.count == 0) return "no run was solved";
    if (plan->setting_count > 0 && plan->by_step != ladder->by_step) {
        return ladder->by_step ? "the method takes fixed steps, so list steps and not tolerances"
                               : "the method chooses its steps, so list tolerances and not steps";
    }
    ladder->own = setting_for(ladder->verifier->design,
                              ladder->by_step ? study->solver.step : study->solver.rtol,
                              &ladder->rows.rows[0]);
    if (!(ladder->own > 0)) return "the study's own setting is not above zero";
    return solve_references(ladder);
}

bool study_convergence(Verifier *verifier) {
    const ConvergencePlan *plan = verifier->study->verification.convergence;
    if (!plan) return true;
    const SolverFacts facts = solver_facts(verifier->request->solver);
    Convergence *convergence = ARENA_NEW(verifier->arena, Convergence, 1);
    Ladder ladder = {.verifier = verifier, .convergence = convergence, .by_step = facts.fixed_step};
    if (!select_runs(verifier, (size_t)plan->runs, &ladder.rows)) return false;
    const char *obstacle = prepare(&ladder, plan);
    if (obstacle) {
        verifier_warn(verifier, "no convergence study was made: %s", obstacle);
        return true;
    }
    *convergence = (Convergence){.setting = ladder.by_step ? "step" : "rtol",
                                 .method = facts.method,
                                 .run_count = ladder.rows.count,
                                 .order = NAN,
                                 .accuracy = plan->accuracy,
                                 .loosest = -1};
    choose_levels(&ladder, plan);
    for (int i = 0; i < convergence->level_count; i++) {
        if (!solve_level(&ladder, &convergence->levels[i])) return false;
    }
    find_orders(&ladder);
    convergence->message = conclude(convergence, verifier->arena);
    verifier->findings->convergence = convergence;
    return true;
}
