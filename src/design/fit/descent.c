#include "design/fit/descent.h"

#include "numerics/bounded_squares.h"

#include <math.h>
#include <string.h>

_Static_assert((int)FIT_AXIS_LIMIT <= (int)MOST_BOUNDED_UNKNOWNS, "a step is a bounded problem");

// Each metric is tried at its damping, and at one so much lighter.
enum { TRIALS_PER_METRIC = 2, TRIALS = METRIC_COUNT * TRIALS_PER_METRIC };
static const double LIGHTER = 8;
static const double FIRST_DAMPING = 1e-2;
static const double LEAST_DAMPING = 1e-18;
static const double MOST_DAMPING = 1e6;
// The logarithm of the largest factor by which one step changes a parameter.
static const double LARGEST_FACTOR = 4;

// As shares of the sum of squares: a promise at which a descent has arrived, roughly and finely,
// and the gains of steps that creep and that crawl.
static const double ARRIVED[] = {[DIFFERENCES_ROUGH] = 1e-4, [DIFFERENCES_FINE] = 1e-13};
static const double CREEP = 2e-2;
static const double CRAWL[] = {[DIFFERENCES_ROUGH] = 1e-5, [DIFFERENCES_FINE] = 1e-9};
static const double WORTH_PATIENCE = 1e-7;
enum { PATIENCE = 4 };
static const double FAR_ABOVE = 2;
// As shares of each parameter, and of the sum of squares above the bowl's floor.
static const double BOWL_WIDTH = 0.3;
static const double BOWL_ERROR = 0.3;
static const int MOST_ROUNDS[] = {[DIFFERENCES_ROUGH] = 200, [DIFFERENCES_FINE] = 1000};

double rss_resolution(const FitProblem *problem, double rss) {
    const double error = problem->tolerance * problem->data_norm;
    return error * (2 * sqrt(rss) + error);
}

FitDescent *descents_new(FitProblem *problem, const FitPoint *points, int count, Arena *arena) {
    FitDescent *descents = ARENA_NEW(arena, FitDescent, count);
    double *residuals = ARENA_NEW(arena, double, problem->residual_count *(size_t)count);
    double *rss = ARENA_NEW(arena, double, count);
    find_residuals(problem, points, count, residuals, rss);
    for (int d = 0; d < count; d++, residuals += problem->residual_count) {
        descents[d] =
            (FitDescent){.model = {.point = points[d], .residuals = residuals, .rss = rss[d]},
                         .damping = {FIRST_DAMPING, FIRST_DAMPING}};
    }
    return descents;
}

typedef struct StepLimits {
    double weights[FIT_AXIS_LIMIT], lower[FIT_AXIS_LIMIT], upper[FIT_AXIS_LIMIT];
} StepLimits;

// The linear step that stands for the factor which takes x to `bound`.
static double step_for_factor(double x, double bound) {
    const double exponent = bound / x > 0 ? log(bound / x) : -INFINITY;
    return x * fmin(fmax(exponent, -LARGEST_FACTOR), LARGEST_FACTOR);
}

static StepLimits limits_of_step(const FitProblem *problem, const FitDescent *descent,
                                 Metric metric) {
    const LocalModel *model = &descent->model;
    StepLimits limits = {0};
    double strongest = 0;
    for (int k = 0; k < problem->dimension; k++) {
        const double x = model->point.at[k];
        const double lower = problem->lower.at[k];
        const double upper = problem->upper.at[k];
        if (metric == METRIC_EFFECT) {
            limits.weights[k] = descent->largest_norms[k];
            limits.lower[k] = lower - x;
            limits.upper[k] = upper - x;
        } else if (isnormal(x)) {
            limits.weights[k] = 1 / fmin(fabs(x), upper - lower);
            limits.lower[k] = step_for_factor(x, lower);
            limits.upper[k] = step_for_factor(x, upper);
            strongest = fmax(strongest, model->norms[k] / limits.weights[k]);
        }
    }
    for (int k = 0; k < problem->dimension && metric == METRIC_FACTOR; k++)
        limits.weights[k] *= strongest;
    return limits;
}

// Gives what the linear model promises that it gains.
static double find_step(const FitProblem *problem, const FitDescent *descent, Metric metric,
                        double damping, FitPoint *point) {
    const LocalModel *model = &descent->model;
    const StepLimits limits = limits_of_step(problem, descent, metric);
    double step[FIT_AXIS_LIMIT];
    const double gain = bounded_squares_solve(
        &(BoundedSquares){problem->dimension, model->triangle, model->projected, limits.weights,
                          limits.lower, limits.upper, damping},
        step);
    *point = model->point;
    for (int k = 0; k < problem->dimension; k++) {
        if (step[k] == 0) continue;
        const double x = model->point.at[k];
        const double moved = metric == METRIC_EFFECT ? x + step[k] : x * exp(step[k] / x);
        const double bound = (step[k] > 0 ? problem->upper : problem->lower).at[k];
        const bool arrives =
            metric == METRIC_EFFECT ? step[k] == bound - x : step[k] == x * log(bound / x);
        point->at[k] = arrives || (moved - bound) * step[k] > 0 ? bound : moved;
    }
    return gain;
}

// With a new Jacobian: whether there is anything left to gain.
static void look_ahead(const FitProblem *problem, FitDescent *descent, Differences order) {
    const LocalModel *model = &descent->model;
    for (int k = 0; k < problem->dimension; k++) {
        // A parameter that has just lost its effect must not fly off, nor be held for ever.
        descent->largest_norms[k] = fmax(descent->largest_norms[k] / 2, model->norms[k]);
    }
    const double before = descent->promise;
    FitPoint goal;
    descent->promise = find_step(problem, descent, METRIC_EFFECT, LEAST_DAMPING, &goal);
    for (int k = 0; k < problem->dimension; k++)
        descent->distance.at[k] = goal.at[k] - model->point.at[k];
    const bool in_noise = descent->promise <= rss_resolution(problem, model->rss);
    // In a curved valley the promise may rise for a step, which matters if it is not small.
    const int patience = descent->promise > WORTH_PATIENCE * model->rss ? PATIENCE : 0;
    descent->stalls += in_noise && descent->promise > before / 2;
    const bool is_stalled = order == DIFFERENCES_ROUGH
                                ? descent->promise <= rss_resolution(problem, 0)
                                : in_noise && descent->stalls > patience;
    if (!model->has_gaps &&
        (descent->promise <= fmax(ARRIVED[order], descent->enough) * model->rss || is_stalled))
        descent->state = DESCENT_SETTLED;
}

static void adapt_damping(FitDescent *descent, const double rss[TRIALS]) {
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        const double heavy = rss[metric * TRIALS_PER_METRIC];
        const double light = rss[metric * TRIALS_PER_METRIC + 1];
        double factor = LIGHTER * LIGHTER;
        if (fmin(heavy, light) < descent->model.rss) factor = light <= heavy ? 0.5 / LIGHTER : 1.5;
        descent->damping[metric] =
            fmin(fmax(descent->damping[metric] * factor, LEAST_DAMPING), MOST_DAMPING);
    }
}

// The trial to go on from, or -1. Where sums of squares can no longer tell, the Jacobian still can.
static int choose_trial(const FitProblem *problem, const FitDescent *descent,
                        const double rss[TRIALS], bool undamped) {
    const double now = descent->model.rss;
    if (undamped && rss[0] <= now + rss_resolution(problem, now)) return 0;
    int best = 0;
    for (int t = 1; t < TRIALS; t++) {
        if (rss[t] < rss[best]) best = t;
    }
    return rss[best] < now ? best : -1;
}

static bool is_undamped(const FitProblem *problem, const FitDescent *descent, Differences order) {
    return order == DIFFERENCES_FINE &&
           descent->promise <= rss_resolution(problem, descent->model.rss);
}

static void take_trials(const FitProblem *problem, FitDescent *descent, Differences order,
                        const FitPoint *points, const double *residuals, const double *rss) {
    LocalModel *model = &descent->model;
    const bool undamped = is_undamped(problem, descent, order);
    const int chosen = choose_trial(problem, descent, rss, undamped);
    adapt_damping(descent, rss);
    if (++descent->rounds >= MOST_ROUNDS[order]) descent->state = DESCENT_SPENT;
    if (chosen < 0) {
        const double lightest = fmin(descent->damping[0], descent->damping[1]);
        const bool is_done = undamped && descent->promise <= WORTH_PATIENCE * model->rss;
        if (is_done || lightest == MOST_DAMPING) descent->state = DESCENT_SETTLED;
        return;
    }
    const double gain = 1 - rss[chosen] / model->rss;
    descent->creeping = gain < CREEP ? descent->creeping + 1 : 0;
    descent->crawling = gain < CRAWL[order] ? descent->crawling + 1 : 0;
    if (descent->crawling > PATIENCE) descent->state = DESCENT_SETTLED;
    model->point = points[chosen];
    model->rss = rss[chosen];
    memcpy(model->residuals, residuals + problem->residual_count * (size_t)chosen,
           problem->residual_count * sizeof *residuals);
    model->is_current = false;
}

static void try_steps(FitProblem *problem, FitDescent **going, int count, Differences order) {
    Arena arena = {0};
    FitPoint *points = ARENA_NEW(&arena, FitPoint, count * TRIALS);
    double *rss = ARENA_NEW(&arena, double, count *TRIALS);
    double *residuals =
        ARENA_NEW(&arena, double, problem->residual_count *(size_t)(count * TRIALS));
    for (int i = 0; i < count * TRIALS; i++) {
        const FitDescent *descent = going[i / TRIALS];
        const Metric metric = (Metric)(i % TRIALS / TRIALS_PER_METRIC);
        double damping = descent->damping[metric] / (i % TRIALS_PER_METRIC ? LIGHTER : 1);
        if (i % TRIALS == 0 && is_undamped(problem, descent, order)) damping = LEAST_DAMPING;
        find_step(problem, descent, metric, damping, &points[i]);
    }
    find_residuals(problem, points, count * TRIALS, residuals, rss);
    for (int d = 0; d < count; d++) {
        take_trials(problem, going[d], order, &points[d * TRIALS],
                    residuals + problem->residual_count * (size_t)(d * TRIALS), &rss[d * TRIALS]);
    }
    arena_free(&arena);
}

// One round for those of the descents that are going. False if there are none.
static bool take_round(FitProblem *problem, FitDescent *descents, int count, Differences order) {
    Arena arena = {0};
    LocalModel **moved = ARENA_NEW(&arena, LocalModel *, count);
    FitDescent **going = ARENA_NEW(&arena, FitDescent *, count);
    int moved_count = 0;
    for (int d = 0; d < count; d++) {
        if (descents[d].state != DESCENT_GOING || descents[d].model.is_current) continue;
        going[moved_count] = &descents[d];
        moved[moved_count++] = &descents[d].model;
    }
    find_jacobians(problem, moved, moved_count, order);
    for (int d = 0; d < moved_count; d++)
        look_ahead(problem, going[d], order);
    int going_count = 0;
    for (int d = 0; d < count; d++) {
        if (descents[d].state == DESCENT_GOING) going[going_count++] = &descents[d];
    }
    try_steps(problem, going, going_count, order);
    arena_free(&arena);
    return going_count > 0 && !problem->stopped;
}

// Whether the linear model of a descent that has settled tells the residuals at another's point, so
// that the other lies in its bowl.
static bool lies_in_bowl(const FitProblem *problem, const LocalModel *bowl,
                         const LocalModel *other) {
    const int n = problem->dimension;
    double expected = 0;
    for (int i = 0; i < n; i++) {
        double change = 0;
        for (int k = i; k < n; k++)
            change += bowl->triangle[k * n + i] * (other->point.at[k] - bowl->point.at[k]);
        expected += change * change;
    }
    for (int k = 0; k < n; k++) {
        if (fabs(other->point.at[k] - bowl->point.at[k]) > BOWL_WIDTH * fabs(bowl->point.at[k]))
            return false;
    }
    const double excess = other->rss - bowl->rss;
    return excess >= 0 && fabs(excess - expected) <= BOWL_ERROR * excess;
}

// Most starts end at one optimum, and need not all take its last steps.
static void join_settled(const FitProblem *problem, FitDescent *descents, int count) {
    for (const FitDescent *first = descents; first < descents + count; first++) {
        if (first->state != DESCENT_SETTLED || !first->model.is_current) continue;
        for (FitDescent *d = descents; d < descents + count; d++) {
            if (d->state != DESCENT_GOING || !lies_in_bowl(problem, &first->model, &d->model))
                continue;
            d->model = first->model;
            d->state = DESCENT_SETTLED;
        }
    }
}

void descend_roughly(FitProblem *problem, FitDescent *descents, int count, double rival) {
    const int at_once = points_that_fit(problem) / (problem->dimension + TRIALS) + 1;
    for (bool going = true; going;) {
        going = false;
        for (int first = 0; first < count; first += at_once) {
            going |=
                take_round(problem, descents + first,
                           count - first < at_once ? count - first : at_once, DIFFERENCES_ROUGH);
        }
        join_settled(problem, descents, count);
        for (int d = 0; d < count; d++)
            rival = fmin(rival, descents[d].model.rss);
        for (FitDescent *d = descents; d < descents + count; d++) {
            // The promise shows whether a long valley leads anywhere.
            const bool hopeless = d->model.rss - d->promise > FAR_ABOVE * rival;
            if (d->state == DESCENT_GOING && d->model.rss > FAR_ABOVE * rival &&
                d->creeping > (hopeless ? PATIENCE : 4 * PATIENCE))
                d->state = DESCENT_OUTRUN;
        }
    }
}

void descend_finely(FitProblem *problem, FitDescent *descent) {
    LocalModel *model = &descent->model;
    // The fine differences are sized by a Jacobian.
    if (!model->is_current) find_jacobians(problem, &model, 1, DIFFERENCES_ROUGH);
    model->is_current = false;
    descent->state = DESCENT_GOING;
    descent->promise = INFINITY;
    descent->rounds = descent->crawling = descent->stalls = 0;
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        descent->damping[metric] = fmin(descent->damping[metric], FIRST_DAMPING);
    while (take_round(problem, descent, 1, DIFFERENCES_FINE))
        continue;
    if (!model->is_current || model->has_gaps) find_jacobians(problem, &model, 1, DIFFERENCES_FINE);
}
