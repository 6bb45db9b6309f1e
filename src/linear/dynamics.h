// The linearised model as a whole: as it is, or sampled if it has clocks.
#ifndef SWEEP_LINEAR_DYNAMICS_H
#define SWEEP_LINEAR_DYNAMICS_H

#include "linear/spectrum.h"
#include "linear/state_space.h"

// x' = A x + B u and y = C x + D u, with a row of y for each of the plan's outputs. Where there is
// a period, x' stands for the change of x over it, divided by it: unlike the step from one sample
// to the next, that loses no digits when the period is short. The inputs are then constant over
// each period, and the outputs are taken just after the ticks that begin it.
typedef struct Dynamics {
    DenseMatrix a, b, c, d;
    double period;     // common to all clocks; 0 without any
    const int *states; // the model's, for each of x
    // With a period: whether each input is read, and each output changes, between its beginnings.
    const bool *is_read_between, *changes_between;
} Dynamics;

// Of a space that has been found. Gives NULL, or why it failed.
const char *dynamics_find(const StateSpace *space, Arena *arena, Dynamics *dynamics);

#endif
