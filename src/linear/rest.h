// How a transfer function behaves at rest, from the states as they were given.
#ifndef SWEEP_LINEAR_REST_H
#define SWEEP_LINEAR_REST_H

#include "linear/matrix.h"

// Of the system [0 c; b A] with the direct path d, whose A must not be singular: how many of its
// zeros, up to `most`, lie at the origin but for rounding.
int zeros_at_origin(Arena *arena, DenseMatrix system, double d, int most);

#endif
