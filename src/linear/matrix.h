// Dense matrices, stored by rows in an arena. Any of them may have no rows or no columns.
#ifndef SWEEP_LINEAR_MATRIX_H
#define SWEEP_LINEAR_MATRIX_H

#include "base/arena.h"

#include <complex.h>
#include <math.h>

#include <stdbool.h>

typedef struct DenseMatrix {
    int rows, columns;
    double *entries;
} DenseMatrix;

static inline double *matrix_row(DenseMatrix matrix, int row) {
    return matrix.entries + (size_t)row * (size_t)matrix.columns;
}

// A size that is cheaper than the modulus.
static inline double taxicab(double complex z) {
    return fabs(creal(z)) + fabs(cimag(z));
}

DenseMatrix matrix_zero(Arena *arena, int rows, int columns);
DenseMatrix matrix_identity(Arena *arena, int size);
DenseMatrix matrix_transpose(Arena *arena, DenseMatrix matrix);
DenseMatrix matrix_product(Arena *arena, DenseMatrix left, DenseMatrix right);
DenseMatrix matrix_copy(Arena *arena, DenseMatrix matrix);
DenseMatrix matrix_block(Arena *arena, DenseMatrix matrix, int first_row, int rows,
                         int first_column, int columns);
// The rows and the columns that are listed.
DenseMatrix matrix_pick(Arena *arena, DenseMatrix matrix, const int *rows, int row_count,
                        const int *columns, int column_count);
// The largest absolute entry. NaN if any is.
double matrix_largest(DenseMatrix matrix);

// Orthonormal bases, a vector in each row, of the span of a matrix's rows and of the vectors that
// it takes to zero.
typedef struct Subspaces {
    DenseMatrix row_space, null_space;
} Subspaces;

// What is no larger than `threshold` counts as zero.
Subspaces matrix_subspaces(Arena *arena, DenseMatrix matrix, double threshold);

#endif
