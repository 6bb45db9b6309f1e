// One sparse linear system at a time, for Newton's method on algebraic equations. A large one is
// factorised on its pattern. A small one, or one with poor pivots there, exchanges rows.
#ifndef SWEEP_NUMERICS_SPARSE_LU_H
#define SWEEP_NUMERICS_SPARSE_LU_H

#include "numerics/sparse.h"

typedef struct SparseSystem SparseSystem;

SparseSystem *sparse_system_new(Arena *arena, int size, Nonzeros entries);
// `values` are by entry.
void sparse_system_factorise(SparseSystem *system, const double *values);
// In place. A singular matrix gives NaN.
void sparse_system_solve(const SparseSystem *system, double *x);

#endif
