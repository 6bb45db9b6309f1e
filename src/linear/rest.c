// They are as many as the leading terms of its series in s that vanish: d - c/A b, -c/A^2 b, ...
// Each is held against what the rounding of single entries could do, so scales do not matter.
#include "linear/rest.h"

#include "numerics/dense_lu.h"

#include <math.h>
#include <string.h>

static const double ENTRY_ROUNDING = 1e-14;

static const DenseSystem *factors_of(Arena *arena, DenseMatrix matrix) {
    DenseSystem *factors = dense_system_new(arena, matrix.rows);
    memcpy(dense_system_clear(factors), matrix.entries,
           (size_t)matrix.rows * (size_t)matrix.rows * sizeof(double));
    dense_system_factorise(factors);
    return factors;
}

int zeros_at_origin(Arena *arena, DenseMatrix system, double d, int most) {
    const int n = system.rows - 1;
    if (most == 0) return 0;
    const DenseMatrix a = matrix_block(arena, system, 1, n, 1, n);
    const DenseSystem *factors = factors_of(arena, a);
    const double *c = system.entries + 1;
    double *weights = arena_copy(arena, c, (size_t)n, sizeof(double)); // c/A
    dense_system_solve(factors_of(arena, matrix_transpose(arena, a)), weights);
    const double *last = matrix_block(arena, system, 1, n, 0, 1).entries;
    for (int count = 0; count < most; count++) {
        double *x = arena_copy(arena, last, (size_t)n, sizeof(double));
        dense_system_solve(factors, x);
        double term = count == 0 ? -d : 0;
        double doubt = ENTRY_ROUNDING * fabs(term);
        for (int i = 0; i < n; i++) {
            double residual = last[i];
            double size = 0;
            for (int j = 0; j < n; j++) {
                residual -= matrix_row(a, i)[j] * x[j];
                size += fabs(matrix_row(a, i)[j] * x[j]);
            }
            term += c[i] * x[i];
            doubt += fabs(weights[i]) * (2 * fabs(residual) + ENTRY_ROUNDING * size);
        }
        if (!(fabs(term) <= doubt)) return count;
        last = x;
    }
    return most;
}
