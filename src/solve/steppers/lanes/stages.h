// The workspace of a stepper that takes stages, and their sums, where small models spend their
// time.
#ifndef SWEEP_SOLVE_STEPPERS_LANES_STAGES_H
#define SWEEP_SOLVE_STEPPERS_LANES_STAGES_H

#include "solve/steppers/lanes/control.h"

// A linear combination of stages, without its zeros.
typedef struct Combination {
    int count;
    int offset[MOST_STAGES]; // in vectors, from the first stage
    double weight[MOST_STAGES];
    // While the stages are at hand, they may also be summed for the next combination, into here.
    int ahead_offset; // 0 if they are not
    double ahead_weight[MOST_STAGES];
} Combination;

// Each array is a block of states. A workspace with more in it begins with this.
typedef struct Stages {
    Lanes *stages; // the first is the rates at the start of the step
    Lanes *scales; // by which a sum is multiplied: the step, or its inverse
    Lanes *work[3];
    Combination *sums;
} Stages;

LANES_INLINE Stages *stages_of(const Pool *pool) {
    return pool->workspace;
}
LANES_INLINE Lanes *stage_of(const Pool *pool, int stage) {
    return stages_of(pool)->stages + stage * pool->block;
}
LANES_INLINE Lanes *work_of(const Pool *pool, int which) {
    return stages_of(pool)->work[which];
}

// Gives the pool a workspace of `size` bytes.
Stages *stages_new(Pool *pool, size_t size, int stages, int sums) PER_TARGET(stages_new);
// The operations in a step's sums, for each state.
int tableau_operations(const Tableau *tableau) PER_TARGET(tableau_operations);

Combination combination_of(const Pool *pool, const double *weights, int stages)
    PER_TARGET(combination_of);
// Has `first` begin the sum of `next`, in the stage `spare`, if that begins with the same stages.
// No bit of either changes. Gives whether it does, which is only for a large model.
bool share_loads(const Pool *pool, Combination *first, Combination *next, int spare)
    PER_TARGET(share_loads);
// out = base + scale*(the combination of the stages). Scale may be NULL, and then base too.
void combine(const Pool *pool, const Combination *terms, const Lanes *base, const Lanes *scale,
             Lanes *out) PER_TARGET(combine);

// Brings the first stage up to date, and plans the step.
void plan_step(Pool *pool) PER_TARGET(plan_step);
// The same, and makes the steps the scales.
void plan_scaled_step(Pool *pool) PER_TARGET(plan_scaled_step);
// Makes `slopes`, at the end of the step, the first stage of the accepted lanes. NULL if unknown.
void carry_slopes(Pool *pool, const Lanes *slopes) PER_TARGET(carry_slopes);

#endif
