// A stage that only the interpolant needs is under no step control. If it falls beside a singular
// position of a mechanism, it throws the nodes of a sound step far off the constraints.
#ifndef SWEEP_SOLVE_STEPPERS_LANES_SINGULAR_NODES_H
#define SWEEP_SOLVE_STEPPERS_LANES_SINGULAR_NODES_H

#include "solve/steppers/lanes/stages.h"

// Takes such nodes from the step's ends instead. Repeating the step would let a measure change it.
void mend_singular_nodes(Pool *pool, const Lanes *end_slopes) PER_TARGET(mend_singular_nodes);

#endif
