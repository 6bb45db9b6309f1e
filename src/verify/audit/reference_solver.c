#include "verify/audit/reference_solver.h"

#include "design/fit/fit.h"
#include "expr/evaluate.h"
#include "fmu/binding.h"
#include "study/shapes.h"

#include <math.h>

enum { GSL_EXPLICIT, GSL_STIFF, OWN_EXPLICIT, OWN_OTHER_EXPLICIT, OWN_STIFF };
static const char *const METHODS[OPINION_METHODS] = {
    [GSL_EXPLICIT] = "gsl:rk8pd",   [GSL_STIFF] = "gsl:msbdf", [OWN_EXPLICIT] = "vern9",
    [OWN_OTHER_EXPLICIT] = "vern8", [OWN_STIFF] = "rodas5p",
};

// The study's own method would only repeat itself at much the same tolerance.
static const double LOOSEST_FOR_OWN_METHOD = 0.1;
// Below this, rounding drowns a stepper's estimate of its error.
static const double TIGHTEST_RTOL = 2e-14;
// The second method may take so many times the study's steps, and these more.
static const double STEP_FACTOR = 40;
static const double SPARE_STEPS = 50000;
// GSL's matrices are dense. With more states than this, one stiff run takes it many seconds.
enum { MOST_STATES_FOR_GSL_STIFF = 48 };

Rerun rerun(const Design *design, Solver *solver, const Row *like, const double *values,
            Arena *arena) {
    double *parameters = ARENA_NEW(arena, double, design->study->axis_count);
    design_to_si(design, values, parameters);
    Solution *solution = solver_solve(solver, parameters, 1, arena);
    if (design_is_fit(design))
        solution->results = results_with_fit(design, solution->results, like->measures, arena);
    Arena scratch = {0};
    const Row *row =
        judge_solution(judge_new(design->study, &scratch), like->run, values, solution);
    row = row_copy(design->study, row, arena);
    arena_free(&scratch);
    return (Rerun){.row = row,
                   .parameters = parameters,
                   .results = solution->results,
                   .evaluations = solution->evaluations};
}

double setting_for(const Design *design, ExprId formula, const Row *row) {
    Arena scratch = {0};
    double *parameters = ARENA_NEW(&scratch, double, design->study->axis_count);
    design_to_si(design, row->parameters, parameters);
    const double value =
        expr_evaluate(design->study->model->graph, formula, &(Leaves){.parameter = parameters});
    arena_free(&scratch);
    return value;
}

static double tightest_rtol(const Design *design, const Row *row) {
    const Model *model = design->study->model;
    double tightest = setting_for(design, design->study->solver.rtol, row);
    for (int i = 0; i < model->state_count; i++) {
        if (model->states[i].rtol == EXPR_NONE) continue;
        const double rtol = setting_for(design, model->states[i].rtol, row);
        if (rtol > 0) tightest = fmin(tightest, rtol);
    }
    return tightest;
}

static bool has_single_precision(FmuPorts ports) {
    for (int i = 0; i < ports.count; i++) {
        const FmuPort *port = &ports.items[i];
        if (port->variable->type == FMU_FLOAT32 && port->variable->is_continuous &&
            !port->is_only_shown)
            return true;
    }
    return false;
}

// To a tighter tolerance, an FMU's Float32 is a staircase with millions of steps.
static double least_rtol(const FmuBinding *fmu) {
    static const double OF_SINGLE_PRECISION = 1e-8;
    const bool is_single = fmu && (has_single_precision(fmu->inputs.ports) ||
                                   has_single_precision(fmu->queries[QUERY_VARIABLES].ports) ||
                                   has_single_precision(fmu->queries[QUERY_FEEDBACK].ports));
    return is_single ? OF_SINGLE_PRECISION : TIGHTEST_RTOL;
}

ReferenceSolver reference_solver_new(const Verifier *verifier, const KeptRows *rows,
                                     double tolerance_scale) {
    const Design *design = verifier->design;
    ReferenceSolver opinion = {
        .design = design, .own = verifier->request->solver, .settings = design->study->solver};
    const double least = least_rtol(design->study->model->fmu);
    double steps = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const double rtol = tightest_rtol(design, &rows->rows[i]);
        tolerance_scale = fmax(tolerance_scale, rtol > 0 ? least / rtol : 1e-4);
        steps = fmax(steps, (double)rows->rows[i].steps);
    }
    opinion.settings.tolerance_scale = fmin(tolerance_scale, 1);
    opinion.settings.step = EXPR_NONE;
    opinion.settings.max_steps = STEP_FACTOR * steps + SPARE_STEPS;
    return opinion;
}

void reference_solver_free(ReferenceSolver *opinion) {
    for (int i = 0; i < OPINION_METHODS; i++) {
        if (opinion->solvers[i]) solver_free(opinion->solvers[i]);
    }
}

// NULL if the method cannot take the model.
static Solver *solver_for(ReferenceSolver *opinion, int method) {
    Solver *solver = NULL;
#pragma omp critical(reference_solver)
    {
        if (!opinion->tried[method]) {
            SolverSettings settings = opinion->settings;
            settings.method = METHODS[method];
            Diagnostics unheard = {0};
            opinion->solvers[method] = solver_new(opinion->design->study, &settings, &unheard);
            opinion->tried[method] = true;
            diag_free(&unheard);
        }
        solver = opinion->solvers[method];
    }
    return solver;
}

static bool has_algebraic_states(const Model *model) {
    for (int i = 0; i < model->state_count; i++) {
        if (model->states[i].kind == STATE_ALGEBRAIC) return true;
    }
    return false;
}

// An implicit method's evaluation comes with its share of Jacobians and factorisations. These fit
// the times of 2 to 128 states.
static double effort_of_evaluation(int method, const Model *model) {
    if (method == GSL_STIFF) return 2 + model->state_count / 3.0;
    return method == OWN_STIFF ? 3 : 1;
}

static const int *methods_to_try(const Model *model, const Row *like) {
    static const int FOR_SOFT[] = {GSL_EXPLICIT, OWN_EXPLICIT, OWN_OTHER_EXPLICIT, OWN_STIFF, -1};
    static const int FOR_STIFF[] = {GSL_STIFF, OWN_STIFF, -1};
    static const int WITHOUT_GSL[] = {OWN_STIFF, -1};
    if (has_algebraic_states(model)) return WITHOUT_GSL;
    if (like->stiff_steps == 0) return FOR_SOFT;
    return model->state_count <= MOST_STATES_FOR_GSL_STIFF ? FOR_STIFF : WITHOUT_GSL;
}

Rerun reference_solver_solve(ReferenceSolver *opinion, const Row *like, const double *values,
                             Arena *arena) {
    const Study *study = opinion->design->study;
    double *parameters = ARENA_NEW(arena, double, study->axis_count);
    design_to_si(opinion->design, values, parameters);
    const Model *model = study_of_run(study, parameters)->model;
    const int *method = methods_to_try(model, like);
    Rerun again = {0};
    for (; *method >= 0 && !(again.row && again.row->solved); method++) {
        const bool is_last_resort =
            method[1] < 0 && opinion->settings.tolerance_scale <= LOOSEST_FOR_OWN_METHOD;
        if (solver_may_use(opinion->own, METHODS[*method]) && !is_last_resort) continue;
        if (opinion->frugal && (*method == GSL_EXPLICIT || *method == GSL_STIFF)) continue;
        Solver *solver = solver_for(opinion, *method);
        if (!solver) continue;
        const double spent = again.effort;
        again = rerun(opinion->design, solver, like, values, arena);
        again.effort = spent + (double)again.evaluations * effort_of_evaluation(*method, model);
        again.method = METHODS[*method];
        again.solver = solver;
    }
    if (!again.row)
        again.row =
            arena_copy(arena, &(Row){.note = "no other method suits the model"}, 1, sizeof(Row));
    return again;
}

bool reference_solver_is_noise(const ReferenceSolver *opinion, const Rerun *again, int measure,
                               double size) {
    const Design *design = opinion->design;
    const SolverSettings *settings = &opinion->settings;
    const double tolerance = setting_for(design, settings->rtol, again->row) * size +
                             setting_for(design, settings->atol, again->row) * fmin(size, 1);
    const double each_step = fmax(tolerance * settings->tolerance_scale, TIGHTEST_RTOL * size);
    const double value =
        unit_to_si(&design->study->measures[measure].unit, again->row->measures[measure]);
    return fabs(value) <= each_step * (30 + (double)again->row->steps);
}

bool reference_solver_is_nothing(const ReferenceSolver *opinion, const Rerun *again, int measure,
                                 double difference) {
    // Of atol: a body that starts on its floor sinks less before its event is located.
    static const double NOTHING = 1e-20;
    const Design *design = opinion->design;
    const double value =
        unit_to_si(&design->study->measures[measure].unit, again->row->measures[measure]);
    return fabs(value) + difference <=
           NOTHING * setting_for(design, opinion->settings.atol, again->row);
}
