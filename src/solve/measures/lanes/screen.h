// What guards and observers take from a step in all lanes at once.
#ifndef SWEEP_SOLVE_MEASURES_LANES_SCREEN_H
#define SWEEP_SOLVE_MEASURES_LANES_SCREEN_H

#include "solve/dense/lanes/sample.h"

LaneSet screen_guard(Pool *pool, const Switch *guard, LaneSet lanes) PER_TARGET(screen_guard);
LaneSet screen_observer(Pool *pool, const Observer *observer, LaneSet lanes)
    PER_TARGET(screen_observer);
void note_firing(Pool *pool, int event, LaneSet lanes) PER_TARGET(note_firing);

// These take in the step of those `wanted` lanes where that is plain, and give them. `samples` are
// at the nodes; for a peak, times `sign`.
Mask take_peak(Pool *pool, int v, const Observer *observer, double sign, const Lanes *samples,
               Mask wanted) PER_TARGET(take_peak);
Mask take_root(Pool *pool, int v, const Observer *observer, const Lanes *samples, Mask wanted)
    PER_TARGET(take_root);

#endif
