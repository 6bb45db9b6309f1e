// The eigenvalues of a matrix, without what rounding makes of those that are zero or repeated.
#ifndef SWEEP_LINEAR_EIGENVALUES_H
#define SWEEP_LINEAR_EIGENVALUES_H

#include "linear/matrix.h"

#include <complex.h>

// One for each row, in no order. NULL if the matrix is not finite or they were not found.
double complex *matrix_eigenvalues(Arena *arena, DenseMatrix matrix);
// The same with repeated ones left split as rounding has it, which keeps their product accurate.
double complex *characteristic_roots(Arena *arena, DenseMatrix matrix);

// The least modulus that is not zero, or infinity.
double slowest_of(const double complex *values, int count);

#endif
