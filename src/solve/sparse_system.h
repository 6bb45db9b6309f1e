// One sparse linear system at a time, for Newton's method on algebraic equations. A large one is
// factorised on its pattern. A small one, or one with poor pivots there, exchanges rows.
#ifndef SWEEP_SOLVE_SPARSE_SYSTEM_H
#define SWEEP_SOLVE_SPARSE_SYSTEM_H

#include "expr/derivative.h"

typedef struct SparseSystem SparseSystem;

// `entries` give rows as `root` and columns as `index`.
SparseSystem *sparse_system_new(Arena *arena, int size, Partials entries);
// `values` are by entry.
void sparse_system_factorise(SparseSystem *system, const double *values);
// In place. A singular matrix gives NaN.
void sparse_system_solve(const SparseSystem *system, double *x);

#endif
