// The parts of a step in which a reducer's window is open and its signal is smooth.
#ifndef SWEEP_SOLVE_MEASURES_STRETCH_H
#define SWEEP_SOLVE_MEASURES_STRETCH_H

#include "solve/dense/probe.h"

typedef struct Stretches {
    const Lane *lane;
    const Observer *observer;
    double from, until; // the present stretch
    double next, last;
    bool more;
    int count; // so far
} Stretches;

// Those up to `until`, which lies within the step.
Stretches stretches_of(const Lane *lane, const Observer *observer, double until);
// Moves to the next one. False if there is none.
bool stretches_next(Stretches *stretches);

POOL_INLINE double *observer_slot(const Lane *lane, const Observer *observer, int slot) {
    return lane_slot(lane, observer->accumulator + slot);
}

#endif
