// What guards and observers take from a step in all lanes at once.
#ifndef SWEEP_SOLVE_MEASURES_LANES_SCREEN_H
#define SWEEP_SOLVE_MEASURES_LANES_SCREEN_H

#include "solve/dense/lanes/course.h"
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

// Where a sample changes its sign once, as u from -1 to 1, to `share_of_tolerance`.
Mask find_root(Pool *pool, int v, int sample, const Lanes *samples, Mask wanted, Lanes *u)
    PER_TARGET(find_root);
// Among `lanes`, in which a guard is broken, takes those where that is plain, and gives them.
LaneSet take_split_integral(Pool *pool, const Observer *observer, LaneSet lanes)
    PER_TARGET(take_split_integral);

// As in numerics/extremes.c, peaks and roots are found to a hundredth of rtol.
LANES_INLINE Lanes share_of_tolerance(const Pool *pool, int v) {
    return lanes_higher(0.01 * record_of(pool, v)[RUN_RTOL], lanes_of(16 * DBL_EPSILON));
}

LANES_INLINE Lanes integral_to(const Course *course, const Pool *pool, int node, Lanes span,
                               const int count) {
    Lanes sum = lanes_of(0);
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        sum = lanes_fma(course->sample[j], lanes_of(pool->step.nodes.integral[node][j]), sum);
    }
    return sum * span;
}

// The rule is exact to nearly twice the tail's degree, so where the coefficients fall off quickly
// its error is about the tail's square over the range.
LANES_INLINE Mask integral_in_doubt(const Course *course, Lanes span, Lanes tolerance,
                                    Lanes noise) {
    const double share_of_noise = 0.01;
    const Lanes allowed = lanes_fma(noise, share_of_noise * span, tolerance);
    const Lanes range = course->high - course->low;
    const Lanes error = course->tail * span * lanes_lower(100.0 * course->tail, range);
    return is_broken(course) | (Mask)(error > allowed * range);
}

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
