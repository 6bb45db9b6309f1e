// The stages of a small model's Rosenbrock step as one kernel, which keeps in registers what
// lanes/rosenbrock.c passes through memory. It does the same operations in the same order, so that
// either may take any step. It is only ever used compiled, and only where its pivots are sound.
#ifndef SWEEP_SOLVE_STIFF_STEP_H
#define SWEEP_SOLVE_STIFF_STEP_H

#include "solve/problem.h"

// A solution is sound if it solves a system whose entries differ from the matrix's by this share.
#define SOUND_SOLUTION 1e-9
// A row whose terms are below those of this many tolerances of its own state is let off.
#define TOLERANCES_LET_OFF 1e3

// The node at which the interpolant is checked.
enum { CHECKED_NODE = 1 };

// The pool's first stage is the slope at the start, and the method's k_i is stage i + 1. These
// follow the last of them.
enum {
    STIFF_POINT,  // the last stage's
    STIFF_NODE,   // the interpolant at the checked node
    STIFF_DEFECT, // its defect there, solved with the step's matrix
    STIFF_SPAN,   // in the place of the first state, as are the next two
    STIFF_END,
    STIFF_POOR, // 1 where the pivots were too poor
    STIFF_STAGES
};

// The weights on the k_i of the interpolant's rise to the share s of the step or, if `slope`, of
// minus its derivative by s.
void rosenbrock_interpolant(const Rosenbrock *method, double s, bool slope, StageWeights weights);

// Its outputs are the stages of a pool with `block` vectors to a stage. NULL where it would
// not pay, as for a large model.
Kernel *stiff_step_kernel(const Problem *problem, Arena *arena, const Method *method, int block);

#endif
