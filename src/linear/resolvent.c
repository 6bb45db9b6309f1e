// The error is bounded by the residual and by the rounding of single entries, so it does not depend
// on the states' scales, and a fast state costs a slow one no digits.
#include "linear/resolvent.h"

#include "numerics/lapack.h"

#include <float.h>
#include <math.h>

static const double ENTRY_ROUNDING = 4 * DBL_EPSILON;

// x = (s - A)^-1 b and weights = c (s - A)^-1. LAPACK sees the transpose.
static void solve_both_ways(Arena *arena, DenseMatrix system, double complex s, double complex *x,
                            double complex *weights) {
    const int n = system.rows - 1;
    double complex *factors = ARENA_NEW(arena, double complex, (size_t)n *(size_t)n);
    int *pivots = ARENA_NEW(arena, int, n);
    for (int i = 0; i < n; i++) {
        const double *row = matrix_row(system, i + 1);
        x[i] = row[0];
        weights[i] = system.entries[i + 1];
        for (int j = 0; j < n; j++)
            factors[(size_t)i * (size_t)n + (size_t)j] = (i == j ? s : 0) - row[j + 1];
    }
    int info = 0;
    zgetf2_(&n, &n, factors, &n, pivots, &info);
    zgetrs_("T", &n, &(int){1}, factors, &n, pivots, x, &n, &info, 1);
    zgetrs_("N", &n, &(int){1}, factors, &n, pivots, weights, &n, &info, 1);
}

TransferValue resolvent_at(DenseMatrix system, double complex s) {
    const int n = system.rows - 1;
    Arena scratch = {0};
    double complex *x = ARENA_NEW(&scratch, double complex, n);
    double complex *weights = ARENA_NEW(&scratch, double complex, n);
    if (n > 0) solve_both_ways(&scratch, system, s, x, weights);
    double complex value = system.entries[0];
    double error = ENTRY_ROUNDING * taxicab(value);
    for (int i = 0; i < n; i++) {
        const double *row = matrix_row(system, i + 1);
        double complex residual = row[0] - s * x[i];
        double size = taxicab(s * x[i]);
        for (int j = 0; j < n; j++) {
            residual += row[j + 1] * x[j];
            size += fabs(row[j + 1]) * taxicab(x[j]);
        }
        value += system.entries[i + 1] * x[i] + weights[i] * residual;
        error += taxicab(weights[i]) * (taxicab(residual) + ENTRY_ROUNDING * size);
    }
    arena_free(&scratch);
    const bool is_known = isnormal(cabs(value) * DBL_EPSILON) && isfinite(error);
    return (TransferValue){value, is_known ? error / cabs(value) : (double)INFINITY};
}
