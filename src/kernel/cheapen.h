// Rewrites that make formulas cheaper to evaluate, and move their values by a rounding at most.
#ifndef SWEEP_KERNEL_CHEAPEN_H
#define SWEEP_KERNEL_CHEAPEN_H

#include "expr/graph.h"

typedef enum Cheapening {
    CHEAPEN_EXACTLY,    // leaves quotients as they are: floor(49/49) must be 1
    CHEAPEN_SEPARATELY, // each formula comes out the same whatever stands beside it
    CHEAPEN_TOGETHER,   // also shares work between the formulas
} Cheapening;

void cheapen(Graph *graph, ExprId *roots, int count, Cheapening how);

#endif
