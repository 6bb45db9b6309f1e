// What guards and observers take from a step in all lanes at once.
#ifndef SWEEP_SOLVE_MEASURES_LANES_SCREEN_H
#define SWEEP_SOLVE_MEASURES_LANES_SCREEN_H

#include "solve/dense/lanes/sample.h"
#include "solve/measures/rules.h"

LaneSet observe_level(Pool *pool, int level) PER_TARGET(observe_level);
void note_firing(Pool *pool, int event, LaneSet lanes) PER_TARGET(note_firing);

// These take in the step of those `wanted` lanes where that is plain, and give them. `samples` are
// at the nodes; for a peak, times `sign`.
Mask take_peak(Pool *pool, int v, const Observer *observer, double sign, const Lanes *samples,
               Mask wanted) PER_TARGET(take_peak);
Mask take_root(Pool *pool, int v, const Observer *observer, const Lanes *samples, Mask wanted)
    PER_TARGET(take_root);

// A maximum is beaten in the lanes `better`.
LANES_INLINE void raise_peak(Pool *pool, int v, const Observer *observer, Mask better, Lanes value,
                             Lanes time) {
    Lanes *accumulator = record_of(pool, v) + observer->accumulator;
    Mask later = better;
    if (observer->timed) {
        later &= (Mask)(value - accumulator[ACC_VALUE] > PEAK_ROUNDING * lanes_abs(value));
        const Mask apart = (Mask)(accumulator[ACC_OTHER] != as_lanes(pool->step.begin)[v]);
        for (LaneSet lanes = set_of(later & apart, v); lanes;) {
            const Lane lane = pool_lane(pool, take_lane(&lanes));
            begin_new_peak(&lane, observer, time[lane.place]);
        }
    }
    accumulator[ACC_VALUE] = lanes_choose(better, value, accumulator[ACC_VALUE]);
    accumulator[ACC_OTHER] = lanes_choose(later, time, accumulator[ACC_OTHER]);
}

#endif
