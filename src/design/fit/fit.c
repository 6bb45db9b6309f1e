// Starts come in waves, each from a scan of its own, until the best optimum is beyond doubt.
#include "design/fit/fit.h"

#include "design/fit/descent.h"
#include "design/fit/deviations.h"
#include "design/spacing.h"
#include "expr/evaluate.h"

#include <math.h>
#include <stdlib.h>

enum { WAVE = 8, SCAN_PER_AXIS = 16, LEAST_SCAN = 64, DEPTHS = 4 };
enum { FEW_WAVES = 6, USUAL_WAVES = 16, MOST_WAVES = 32, MOST_STARTS = WAVE * MOST_WAVES };
// A far corner of wide bounds may oscillate a million times, so a start's runs get only so many
// steps, and so many for each time in the data. If few of a scan can do with that, all get more.
static const double STEPS_OF_A_START = 10000;
static const double STEPS_PER_TIME = 30;
static const double MORE_STEPS = 30;
enum { STEP_RAISES = 2, FEW_OF_SCAN = 16 };

// The tolerance of the starts. Looser ones count as this, since the runs of a difference share most
// of their error.
static const double LOOSEST = 1e-5;

// Shares of the data's variation that are left by a fit that is good, and by one that is exact.
static const double GOOD_FIT = 0.1;
static const double EXACT_FIT = 1e-9;
static const double NOISE_PATTERN = 0.3;
// Of the sum of squares: a promise so small that the linear model says where it leads.
static const double NEAR_ENOUGH = 1e-6;
// Of the sum of squares, and of each parameter: two starts have found the same.
static const double SAME_RSS = 1e-3;
static const double SAME_PLACE = 5e-2;

struct Fitter {
    Arena arena;
    FitProblem problem;
    const char *method;
    double tolerance_scale;
    double tolerance; // the solver's relative error
    double slack;     // by which the starts loosen it
    // By how often their steps were raised, and then by experiment. The last have the study's own.
    Solver **solvers[STEP_RAISES + 1];
};

// It loosens atol too, which must stay small beside the data.
static double slack_of_starts(const FitProblem *problem) {
    const Study *study = problem->design->study;
    const Node rtol = study->model->graph->nodes[study->solver.rtol];
    const Node atol = study->model->graph->nodes[study->solver.atol];
    if (rtol.op != OP_CONST || atol.op != OP_CONST) return 1;
    return fmax(LOOSEST / fmax(rtol.value, atol.value / problem->least_size), 1);
}

Fitter *fitter_new(const Design *design, const char *method, double tolerance_scale) {
    Fitter *fitter = heap_resize(NULL, 1, sizeof *fitter);
    *fitter = (Fitter){
        .problem = fit_problem_new(design), .method = method, .tolerance_scale = tolerance_scale};
    fitter->slack = slack_of_starts(&fitter->problem);
    return fitter;
}

void fitter_free(Fitter *fitter) {
    if (!fitter) return;
    for (int level = 0; level <= STEP_RAISES; level++) {
        const int count = fitter->problem.design->study->fit->experiment_count;
        for (int e = 0; fitter->solvers[level] && e < count; e++)
            solver_free(fitter->solvers[level][e]);
    }
    text_free(&fitter->problem.failure);
    arena_free(&fitter->arena);
    free(fitter);
}

Solver *fitter_solver(const Fitter *fitter, int experiment) {
    return fitter->solvers[STEP_RAISES][experiment];
}

// False if the method cannot take an experiment.
static bool use_solvers(Fitter *fitter, int level) {
    const FitPlan *plan = fitter->problem.design->study->fit;
    if (!fitter->solvers[level])
        fitter->solvers[level] = ARENA_NEW(&fitter->arena, Solver *, plan->experiment_count);
    const double slack = level < STEP_RAISES ? fitter->slack : 1;
    fitter->problem.tolerance = fitter->tolerance * slack;
    Solver **solvers = fitter->problem.solvers = fitter->solvers[level];
    for (int e = 0; e < plan->experiment_count; e++) {
        if (solvers[e]) continue;
        const Study *experiment = plan->experiments[e];
        SolverSettings settings = experiment->solver;
        settings.tolerance_scale = fitter->tolerance_scale * slack;
        if (fitter->method) settings.method = fitter->method;
        if (level < STEP_RAISES && settings.max_steps == 0) {
            settings.max_steps =
                (STEPS_OF_A_START + STEPS_PER_TIME * (double)experiment->data->time_count) *
                pow(MORE_STEPS, level);
        }
        Diagnostics diag = {0};
        solvers[e] = solver_new(experiment, &settings, &diag);
        if (!solvers[e]) text_add(&fitter->problem.failure, text_string(&diag.text));
        diag_free(&diag);
        if (!solvers[e]) return false;
        solver_keep_signals(solvers[e], experiment->data->signals, experiment->data->column_count);
    }
    return true;
}

static void begin_fit(Fitter *fitter, const double *values, Pace pace, Estimate *estimate) {
    static const double TIGHTEST = 1e-13;
    FitProblem *problem = &fitter->problem;
    const Study *study = problem->design->study;
    problem->values = values;
    problem->pace = pace;
    problem->stopped = false;
    problem->runs = 0;
    problem->unsolved = 0;
    text_clear(&problem->failure);
    Arena arena = {0};
    double *parameters = ARENA_NEW(&arena, double, study->axis_count);
    design_to_si(problem->design, values, parameters);
    const double rtol =
        expr_evaluate(study->model->graph, study->solver.rtol, &(Leaves){.parameter = parameters});
    arena_free(&arena);
    fitter->tolerance = fmin(fmax(rtol * fitter->tolerance_scale, TIGHTEST), LOOSEST);
    *estimate = (Estimate){.rss = NAN, .residual_count = problem->residual_count};
    for (int k = 0; k < problem->dimension; k++) {
        estimate->verdicts[k] = SEARCH_BLOCKED;
        estimate->point.at[k] = estimate->deviations.at[k] = NAN;
    }
}

static void end_fit(const FitProblem *problem, Estimate *estimate) {
    estimate->runs = problem->runs;
    estimate->unsolved = problem->unsolved;
    estimate->failure = problem->failure.length > 0 ? problem->failure.data : NULL;
}

// It is so short that it needs no trial. But along what the data do not determine, it may be long.
static void take_last_step(const FitProblem *problem, Estimate *estimate) {
    for (int k = 0; k < problem->dimension; k++) {
        if (estimate->verdicts[k] == SEARCH_UNDETERMINED) return;
    }
    for (int k = 0; k < problem->dimension; k++) {
        const double moved = estimate->point.at[k] + estimate->remaining.at[k];
        if (estimate->verdicts[k] == SEARCH_FOUND)
            estimate->point.at[k] = fmin(fmax(moved, problem->lower.at[k]), problem->upper.at[k]);
    }
}

static void refine(Fitter *fitter, FitPoint start, double enough, Estimate *estimate) {
    static const double UNSETTLED_PROMISE = 1e-3; // of the sum of squares
    FitProblem *problem = &fitter->problem;
    if (!use_solvers(fitter, STEP_RAISES)) return;
    Arena arena = {0};
    FitDescent *descent = descents_new(problem, &start, 1, &arena);
    const LocalModel *model = &descent->model;
    descent->enough = enough;
    if (isfinite(model->rss)) descend_finely(problem, descent);
    if (descent->state == DESCENT_SPENT && descent->promise > UNSETTLED_PROMISE * model->rss) {
        for (int k = 0; k < problem->dimension; k++)
            estimate->verdicts[k] = SEARCH_UNSETTLED;
    } else if (isfinite(model->rss)) {
        estimate->point = model->point;
        estimate->remaining = descent->distance;
        estimate->rss = model->rss;
        estimate->is_exact = model->rss < EXACT_FIT * problem->data_variation;
        const double pattern = residual_pattern(problem, model->residuals);
        const double chance = NOISE_PATTERN + 2 / sqrt((double)problem->residual_count);
        estimate->pattern = pattern > chance && !estimate->is_exact ? pattern : 0;
        find_deviations(problem, model, estimate);
        if (descent->promise <= enough * model->rss) take_last_step(problem, estimate);
    }
    arena_free(&arena);
}

void fit_locally(Fitter *fitter, const double *values, Estimate *estimate) {
    FitProblem *problem = &fitter->problem;
    begin_fit(fitter, values, (Pace){.threads = 1}, estimate);
    FitPoint start = {0};
    for (int k = 0; k < problem->dimension; k++)
        start.at[k] = values[problem->design->searched[k]];
    refine(fitter, start, NEAR_ENOUGH, estimate);
    end_fit(problem, estimate);
}

typedef struct Optimum {
    FitPoint point;
    double rss;
    bool settled;
} Optimum;

typedef struct Waves {
    FitProblem *problem;
    Sampler sampler;
    int scan_size, count;
    Optimum found[MOST_STARTS];
    int start_count;
    const Optimum *best;
    double pattern; // of the best's residuals
} Waves;

// Some points are spread evenly, and some over more and more of the decades. The first has the
// values that the model declares, where they lie within the bounds.
static FitPoint scan_point(const Waves *waves, int index) {
    const FitProblem *problem = waves->problem;
    const double depth = (double)(index % DEPTHS) / (DEPTHS - 1);
    FitPoint point = {0};
    for (int k = 0; k < problem->dimension; k++) {
        const double lower = problem->lower.at[k];
        const double upper = problem->upper.at[k];
        const double declared = problem->design->study->axes[problem->design->searched[k]].declared;
        const double share = sampler_draw(&waves->sampler, (uint32_t)(index / DEPTHS),
                                          k + problem->dimension * (index % DEPTHS));
        point.at[k] = spacing_value(spacing_of_depth(lower, upper, depth), share);
        if (index == 0 && declared >= lower && declared <= upper) point.at[k] = declared;
    }
    return point;
}

// Gives how many could be solved.
static int scan(const Waves *waves, FitPoint *points, double *rss) {
    FitProblem *problem = waves->problem;
    const int at_once = (int)fmin(points_that_fit(problem), waves->scan_size);
    double *residuals =
        heap_resize(NULL, problem->residual_count * (size_t)at_once, sizeof(double));
    for (int i = 0; i < waves->scan_size; i++)
        points[i] = scan_point(waves, waves->count * waves->scan_size + i);
    for (int first = 0; first < waves->scan_size; first += at_once) {
        find_residuals(problem, points + first, (int)fmin(waves->scan_size - first, at_once),
                       residuals, rss + first);
    }
    free(residuals);
    int solved = 0;
    for (int i = 0; i < waves->scan_size; i++)
        solved += isfinite(rss[i]) != 0;
    return solved;
}

// The best points often lie together on one plateau, so every other start is simply the next.
static int choose_starts(const FitPoint *points, double *rss, int count, FitPoint *starts) {
    int chosen = 0;
    for (; chosen < WAVE; chosen++) {
        int taken = -1;
        for (int i = count - 1; i >= 0; i--) {
            if (isfinite(rss[i]) && (taken < 0 || chosen % 2 || rss[i] <= rss[taken])) taken = i;
        }
        if (taken < 0) break;
        starts[chosen] = points[taken];
        rss[taken] = INFINITY;
    }
    return chosen;
}

static void descend_wave(Waves *waves, const FitPoint *starts, int count, Arena *arena) {
    FitDescent *descents = descents_new(waves->problem, starts, count, arena);
    descend_roughly(waves->problem, descents, count, waves->best ? waves->best->rss : INFINITY);
    for (int d = 0; d < count; d++) {
        const LocalModel *model = &descents[d].model;
        Optimum *found = &waves->found[waves->start_count++];
        *found = (Optimum){model->point, model->rss, descents[d].state == DESCENT_SETTLED};
        if (waves->best && found->rss >= waves->best->rss) continue;
        waves->best = found;
        waves->pattern = residual_pattern(waves->problem, model->residuals);
    }
    waves->count++;
}

static bool is_as_good(const FitProblem *problem, double rss, double other) {
    return fabs(rss - other) <= SAME_RSS * other + EXACT_FIT * EXACT_FIT * problem->data_variation +
                                    100 * rss_resolution(problem, other);
}

// A fit that leaves only noise cannot be bettered by much. Any other must be found again and again.
static bool is_beyond_doubt(const Waves *waves) {
    if (!waves->best) return waves->count >= USUAL_WAVES;
    int hits = 0;
    for (int s = 0; s < waves->start_count; s++)
        hits += is_as_good(waves->problem, waves->found[s].rss, waves->best->rss);
    const double left = waves->best->rss / waves->problem->data_variation;
    if (left < EXACT_FIT) return true;
    if (left < GOOD_FIT && waves->pattern < NOISE_PATTERN && hits >= 3) return true;
    if (left < GOOD_FIT && waves->count >= FEW_WAVES && 2 * hits >= waves->start_count) return true;
    return waves->count >= USUAL_WAVES && hits >= 3;
}

static bool is_same_place(const FitProblem *problem, const FitPoint *a, const FitPoint *b,
                          const FitPoint *deviations) {
    for (int k = 0; k < problem->dimension; k++) {
        const double size =
            fmin(fmax(fabs(a->at[k]), fabs(b->at[k])), problem->upper.at[k] - problem->lower.at[k]);
        if (fabs(a->at[k] - b->at[k]) > SAME_PLACE * size + deviations->at[k]) return false;
    }
    return true;
}

// The starts' tolerance cannot tell which of two near-equal optima is better, nor whether they are
// two.
static void refine_rivals(Fitter *fitter, Waves *waves, Estimate *estimate, Arena *arena) {
    enum { MOST_REFINED = 4 };
    const FitProblem *problem = waves->problem;
    FitProblem rough = *problem;
    rough.tolerance *= fitter->slack;
    Estimate *rival = ARENA_NEW(arena, Estimate, 1);
    const double best = waves->best->rss;
    int refined = 0;
    for (Optimum *own = waves->found; own < waves->found + waves->start_count; own++) {
        if (!is_as_good(&rough, own->rss, best)) continue;
        if (own == waves->best ||
            is_same_place(problem, &own->point, &estimate->point, &estimate->deviations)) {
            own->settled = false;
            continue;
        }
        *rival = *estimate;
        rival->rss = NAN;
        if (refined++ < MOST_REFINED) refine(fitter, own->point, fitter->tolerance / 10, rival);
        *own = (Optimum){rival->point, rival->rss, !isnan(rival->rss)};
        if (!(rival->rss < estimate->rss - rss_resolution(problem, estimate->rss))) continue;
        *own = (Optimum){estimate->point, estimate->rss, true};
        *estimate = *rival;
    }
}

// Optima are told apart by their sums of squares; those as good as the best, by their places.
static void count_optima(const Waves *waves, Estimate *estimate) {
    const FitProblem *problem = waves->problem;
    for (const Optimum *own = waves->found; own < waves->found + waves->start_count; own++) {
        if (!own->settled) continue;
        const bool is_best = is_as_good(problem, own->rss, estimate->rss);
        bool is_new = !is_best ||
                      !is_same_place(problem, &own->point, &estimate->point, &estimate->deviations);
        for (const Optimum *other = waves->found; other < own && is_new; other++) {
            is_new = !other->settled || !is_as_good(problem, own->rss, other->rss) ||
                     (is_best &&
                      !is_same_place(problem, &own->point, &other->point, &estimate->deviations));
        }
        estimate->seen += is_new;
        estimate->tied += is_new && is_best;
    }
    estimate->seen++;
}

static int scan_size(int dimension) {
    return (int)fmax(SCAN_PER_AXIS * dimension, LEAST_SCAN);
}

int fit_start_count(const Design *design, int scanned) {
    return WAVE * (scanned / scan_size(design->searched_count));
}

bool fit_from_many_starts(Fitter *fitter, const double *values, Pace pace, Estimate *estimate) {
    FitProblem *problem = &fitter->problem;
    begin_fit(fitter, values, pace, estimate);
    Arena arena = {0};
    Waves *waves = ARENA_NEW(&arena, Waves, 1);
    waves->problem = problem;
    waves->scan_size = scan_size(problem->dimension);
    waves->sampler = sampler_new(SAMPLING_SOBOL, 0, (uint32_t)(waves->scan_size * MOST_WAVES),
                                 problem->dimension * DEPTHS, &arena);
    FitPoint *points = ARENA_NEW(&arena, FitPoint, waves->scan_size);
    double *rss = ARENA_NEW(&arena, double, waves->scan_size);
    for (int level = 0; use_solvers(fitter, level) && !problem->stopped;) {
        const int solved = scan(waves, points, rss);
        if (solved < waves->scan_size / FEW_OF_SCAN && waves->count == 0 && level < STEP_RAISES) {
            level++;
            problem->unsolved = 0;
            text_clear(&problem->failure);
            continue;
        }
        FitPoint starts[WAVE];
        Arena scratch = {0};
        descend_wave(waves, starts, choose_starts(points, rss, waves->scan_size, starts), &scratch);
        arena_free(&scratch);
        if (waves->count == MOST_WAVES || is_beyond_doubt(waves)) break;
    }
    if (waves->best && !problem->stopped)
        refine(fitter, waves->best->point, fitter->tolerance / 10, estimate);
    if (waves->best && !isnan(estimate->rss)) {
        refine_rivals(fitter, waves, estimate, &arena);
        count_optima(waves, estimate);
    }
    estimate->scanned = (int)fmax(waves->count, 1) * waves->scan_size;
    end_fit(problem, estimate);
    arena_free(&arena);
    return !problem->stopped;
}
