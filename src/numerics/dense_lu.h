// LU factors of a full matrix, with row exchanges.
#ifndef SWEEP_NUMERICS_DENSE_LU_H
#define SWEEP_NUMERICS_DENSE_LU_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct DenseSystem DenseSystem;

// A square matrix, by rows, with room for its factors.
DenseSystem *dense_system_new(Arena *arena, int size);
// Zeroes the matrix and gives it to be filled in.
double *dense_system_clear(DenseSystem *system);
void dense_system_factorise(DenseSystem *system);
// In place. False, with NaN in `x`, if the matrix is singular.
bool dense_system_solve(const DenseSystem *system, double *x);

#endif
