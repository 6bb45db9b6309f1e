// An active-set method (Stark and Parker, 1995), which stays within the bounds and only descends.
#include "numerics/bounded_squares.h"

#include "numerics/lapack.h"

#include <math.h>
#include <stdbool.h>

enum { MOST = MOST_BOUNDED_UNKNOWNS, ROUNDS_PER_UNKNOWN = 4 };

static void find_misfit(const BoundedSquares *problem, const double *x, double *misfit) {
    for (int i = 0; i < problem->size; i++) {
        misfit[i] = problem->b[i];
        for (int k = 0; k < problem->size; k++)
            misfit[i] += problem->a[k * problem->size + i] * x[k];
    }
}

// The move from x to the least value over the free unknowns.
static void find_move(const BoundedSquares *problem, const bool *is_free, const double *x,
                      double *move) {
    const int n = problem->size;
    const int rows = 2 * n;
    const double root = sqrt(problem->damping);
    double matrix[2 * MOST * MOST];
    double side[2 * MOST];
    find_misfit(problem, x, side);
    for (int k = 0; k < n; k++) {
        for (int i = 0; i < n; i++) {
            matrix[k * rows + i] = is_free[k] ? problem->a[k * n + i] / problem->weights[k] : 0;
            matrix[k * rows + n + i] = i == k ? root : 0;
        }
        side[n + k] = is_free[k] ? root * problem->weights[k] * x[k] : 0;
    }
    double work[2 * MOST];
    const int work_size = 2 * MOST;
    const int one = 1;
    int info = 0;
    dgels_("N", &rows, &n, &one, matrix, &rows, side, &rows, work, &work_size, &info, 1);
    for (int k = 0; k < n; k++)
        move[k] = is_free[k] && info == 0 && isfinite(side[k]) ? -side[k] / problem->weights[k] : 0;
}

// Goes as far as the first bound. Gives the unknown that meets it, or -1.
static int take_move(const BoundedSquares *problem, const double *move, double *x) {
    double share = 1;
    int blocked = -1;
    for (int k = 0; k < problem->size; k++) {
        const double room = (move[k] > 0 ? problem->upper[k] : problem->lower[k]) - x[k];
        if (fabs(room) >= share * fabs(move[k])) continue;
        share = fabs(room / move[k]);
        blocked = k;
    }
    for (int k = 0; k < problem->size; k++)
        x[k] += share * move[k];
    if (blocked >= 0) x[blocked] = (move[blocked] > 0 ? problem->upper : problem->lower)[blocked];
    return blocked;
}

// The unknown on a bound that pulls inwards most, or -1.
static int find_eager(const BoundedSquares *problem, const bool *is_free, const double *x) {
    double misfit[MOST];
    find_misfit(problem, x, misfit);
    double strongest = 0;
    int eager = -1;
    for (int k = 0; k < problem->size; k++) {
        const double weight = problem->weights[k];
        if (is_free[k] || !(weight > 0)) continue;
        double slope = problem->damping * weight * x[k];
        for (int i = 0; i < problem->size; i++)
            slope += problem->a[k * problem->size + i] / weight * misfit[i];
        const double pull = x[k] == problem->lower[k] ? -slope : slope;
        if (pull <= strongest) continue;
        strongest = pull;
        eager = k;
    }
    return eager;
}

double bounded_squares_solve(const BoundedSquares *problem, double *x) {
    const int n = problem->size;
    bool is_free[MOST] = {0};
    for (int k = 0; k < n; k++) {
        x[k] = 0;
        is_free[k] = problem->weights[k] > 0;
    }
    for (int round = 0; round < ROUNDS_PER_UNKNOWN * n; round++) {
        double move[MOST] = {0};
        find_move(problem, is_free, x, move);
        const int blocked = take_move(problem, move, x);
        const int changed = blocked >= 0 ? blocked : find_eager(problem, is_free, x);
        if (changed < 0) break;
        is_free[changed] = blocked < 0;
    }
    double misfit[MOST];
    find_misfit(problem, x, misfit);
    double gain = 0;
    for (int i = 0; i < n; i++)
        gain += (problem->b[i] - misfit[i]) * (problem->b[i] + misfit[i]);
    return gain;
}
