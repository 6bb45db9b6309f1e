#include "design/fit/jacobian.h"

#include "numerics/lapack.h"

#include <math.h>
#include <string.h>

// A difference must move the residuals by so many of the solver's errors, however small the
// parameter itself is; but it takes no more than this share of the range.
static const double ABOVE_NOISE[] = {[DIFFERENCES_ROUGH] = 1e2, [DIFFERENCES_FINE] = 1e3};
static const double LONGEST_STEP = 1e-3;
// Of the range, for a parameter at zero of which nothing is known yet.
static const double FIRST_LENGTH = 1e-3;

// Balances the solver's error against the curvature. Over `reach` the parameter would change the
// model's values wholly, and over that or its own size it is taken to change their slope.
static double step_size(const FitProblem *problem, const LocalModel *model, int k,
                        Differences order) {
    const double range = problem->upper.at[k] - problem->lower.at[k];
    const double share = pow(problem->tolerance, 1.0 / (order + 1));
    const double own = fmin(fabs(model->point.at[k]), range);
    if (model->steps[k] == 0) return share * (own > 0 ? own : FIRST_LENGTH * range);
    const double reach = fmax(problem->data_norm, sqrt(model->rss)) / model->norms[k];
    const double least = fmin(ABOVE_NOISE[order] * problem->tolerance, share) * reach;
    const double bend = fmin(own, reach);
    const double balanced = share * bend * pow(reach / bend, 1.0 / (order + 1));
    const double step = fmax(fmin(fmax(balanced, least), LONGEST_STEP * range), share * bend);
    return fmax(step, 1e3 * problem->tolerance * share * fabs(model->point.at[k]));
}

// On both sides if there is room, and else twice on one.
static void place_points(const FitProblem *problem, LocalModel *model, int k, Differences order,
                         FitPoint *points) {
    const double x = model->point.at[k];
    const double above = problem->upper.at[k] - x;
    const double below = x - problem->lower.at[k];
    const double step = fmin(step_size(problem, model, k, order), fmax(above, below) / 2);
    const bool goes_down = model->backwards[k] ? below >= 2 * step : above < 2 * step;
    const double first = goes_down ? -step : step;
    model->steps[k] = step;
    points[0] = model->point;
    points[0].at[k] += first;
    if (order == DIFFERENCES_ROUGH) return;
    points[1] = model->point;
    points[1].at[k] += fmin(above, below) >= step && !model->backwards[k] ? -first : 2 * first;
}

// The slope at the point of the polynomial through it and the others. False if it is not finite.
static bool fill_column(const FitProblem *problem, const LocalModel *model, int k,
                        Differences order, const FitPoint *points, const double *residuals,
                        double *column) {
    const size_t count = problem->residual_count;
    const double a = points[0].at[k] - model->point.at[k];
    const double b = points[order - 1].at[k] - model->point.at[k];
    const double of_a = order == DIFFERENCES_ROUGH ? 1 / a : b / a / (b - a);
    const double of_b = order == DIFFERENCES_ROUGH ? 0 : a / b / (a - b);
    const double *last = residuals + count * (order - 1);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        column[i] =
            of_a * (residuals[i] - model->residuals[i]) + of_b * (last[i] - model->residuals[i]);
        squares += column[i] * column[i];
    }
    return isfinite(squares);
}

static void factorise(const FitProblem *problem, LocalModel *model, double *matrix, int rows) {
    const int n = problem->dimension;
    const int columns = n + 1;
    double tau[FIT_AXIS_LIMIT + 1];
    double work[FIT_AXIS_LIMIT + 1];
    int info = 0;
    dgeqr2_(&rows, &columns, matrix, &rows, tau, work, &info);
    for (int k = 0; k < n; k++) {
        model->projected[k] = matrix[(size_t)n * (size_t)rows + (size_t)k];
        model->norms[k] = 0;
        for (int i = 0; i < n; i++) {
            model->triangle[k * n + i] = i <= k ? matrix[(size_t)k * (size_t)rows + (size_t)i] : 0;
            model->norms[k] = hypot(model->norms[k], model->triangle[k * n + i]);
        }
    }
    model->is_current = true;
}

static void take_differences(const FitProblem *problem, LocalModel *model, Differences order,
                             const FitPoint *points, const double *residuals) {
    const size_t count = problem->residual_count;
    const size_t n = (size_t)problem->dimension;
    const size_t rows = count > n ? count : n + 1;
    Arena arena = {0};
    double *matrix = ARENA_NEW(&arena, double, rows *(n + 1));
    model->has_gaps = false;
    for (size_t k = 0; k < n; k++) {
        if (fill_column(problem, model, (int)k, order, points + k * order,
                        residuals + k * order * count, matrix + k * rows))
            continue;
        memset(matrix + k * rows, 0, rows * sizeof *matrix);
        model->backwards[k] = !model->backwards[k];
        model->has_gaps = true;
    }
    memcpy(matrix + n * rows, model->residuals, count * sizeof *matrix);
    factorise(problem, model, matrix, (int)rows);
    arena_free(&arena);
}

void find_jacobians(FitProblem *problem, LocalModel **models, int count, Differences order) {
    const int each = problem->dimension * (int)order;
    Arena arena = {0};
    FitPoint *points = ARENA_NEW(&arena, FitPoint, count * each);
    double *rss = ARENA_NEW(&arena, double, count *each);
    double *residuals = ARENA_NEW(&arena, double, problem->residual_count *(size_t)(count * each));
    for (int m = 0; m < count; m++) {
        for (int k = 0; k < problem->dimension; k++)
            place_points(problem, models[m], k, order, &points[m * each + k * (int)order]);
    }
    find_residuals(problem, points, count * each, residuals, rss);
    for (int m = 0; m < count; m++) {
        take_differences(problem, models[m], order, &points[m * each],
                         residuals + problem->residual_count * (size_t)(m * each));
    }
    arena_free(&arena);
}
