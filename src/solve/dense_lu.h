// The step's matrix of one lane, factorised with row exchanges: for when the fixed pivots are poor.
#ifndef SWEEP_SOLVE_DENSE_LU_H
#define SWEEP_SOLVE_DENSE_LU_H

#include "solve/pool.h"

void dense_factorise(const Lane *lane);
// On the lane's part of two arrays of states. A singular matrix gives NaN.
void dense_solve(const Lane *lane, const double *rhs, double *x);

// A square matrix, by rows, with room for its factors.
DenseSystem *dense_system_new(Arena *arena, int size);
// Zeroes the matrix and gives it to be filled in.
double *dense_system_clear(DenseSystem *system);
void dense_system_factorise(DenseSystem *system);
// In place. False, with NaN in `x`, if the matrix is singular.
bool dense_system_solve(const DenseSystem *system, double *x);

#endif
