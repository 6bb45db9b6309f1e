// What clocks and cut loops can hide from a linearised model.
#ifndef SWEEP_LINEAR_DOUBTS_H
#define SWEEP_LINEAR_DOUBTS_H

#include "linear/state_space.h"

// Of a space that has been found. Gives its own caveat or else the first such thing, or NULL.
const char *describe_doubt(StateSpace *space, Arena *arena);

#endif
