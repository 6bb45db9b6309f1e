// The matrix W of an implicit step, and the solve with it.
#ifndef SWEEP_SOLVE_STEPPERS_LANES_STEP_MATRIX_H
#define SWEEP_SOLVE_STEPPERS_LANES_STEP_MATRIX_H

#include "numerics/dense_lu.h"
#include "solve/lanes/common.h"

typedef struct StepMatrix {
    Lanes *entries, *factors; // laid out as the outputs of the Jacobian's kernel
    Lanes *row;
    LaneSet poor_pivots;
    DenseSystem *dense[MOST_LANES]; // for those; made when first needed
} StepMatrix;

StepMatrix step_matrix_new(const Pool *pool) PER_TARGET(step_matrix_new);
// Evaluates and factorises it at the start of the step.
void step_matrix_factorise(Pool *pool, StepMatrix *matrix) PER_TARGET(step_matrix_factorise);
// The first solve after that also finds the lanes whose pivots are poor, and exchanges rows there.
void step_matrix_solve(Pool *pool, StepMatrix *matrix, const Lanes *rhs, Lanes *x, bool is_first)
    PER_TARGET(step_matrix_solve);

#endif
