// What a model's equations leave free and what they conserve, wherever the states are.
#ifndef SWEEP_LINEAR_INVARIANTS_H
#define SWEEP_LINEAR_INVARIANTS_H

#include "linear/point.h"

// Each row is of length one, and has an entry for each moving state.
typedef struct Invariants {
    DenseMatrix free;   // the directions in which the states may move without changing an equation
    DenseMatrix totals; // the weights of the sums of states that never change
} Invariants;

// Takes an evaluated point at rest, and leaves it so. A total that only says where a free
// coordinate comes to rest, as that of a coasting cart does, is left out.
Invariants point_invariants(OperatingPoint *point, Arena *arena);

#endif
