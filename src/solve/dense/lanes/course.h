// What the samples of a signal say about its course between them.
#ifndef SWEEP_SOLVE_DENSE_LANES_COURSE_H
#define SWEEP_SOLVE_DENSE_LANES_COURSE_H

#include "numerics/sampled.h"
#include "solve/lanes/common.h"

// In units of a signal's tail: how far its polynomial may be from it, and how far a kink close to
// an end, which turns no slope round, may reach (hard/measures/kinked_signal).
static const double DOUBT = 20;
static const double HIDDEN_KINK = 5;
// A kink between two nodes reaches 0.08 of the slopes' spread beyond them, a parabola less.
static const double OVERSHOOT = 0.1;

typedef struct Course {
    Lanes sample[MOST_NODES];
    Lanes low, high;
    Lanes tail;  // the highest Legendre coefficient's size; not finite if any sample is not
    Lanes slack; // how far the signal may reach beyond its samples
} Course;

// From its samples. `count` is a constant at each call.
LANES_INLINE void describe_course(Course *course, const Nodes *nodes, Mask sharp, const int count) {
    course->low = course->high = course->sample[0];
    Lanes tail = lanes_of(0);
    Lanes least = tail;
    Lanes most = tail;
#pragma GCC unroll 9
    for (int j = 1; j < count; j++) {
        const Lanes rise = course->sample[j] - course->sample[j - 1];
        const Lanes slope = rise * nodes->inverse_gap[j - 1];
        tail = lanes_fma(rise, lanes_of(nodes->tail[j - 1]), tail);
        least = j == 1 ? slope : lanes_lower(least, slope);
        most = j == 1 ? slope : lanes_higher(most, slope);
        course->low = lanes_lower(course->low, course->sample[j]);
        course->high = lanes_higher(course->high, course->sample[j]);
    }
    course->tail = lanes_abs(tail);
    const Lanes doubt = DOUBT * course->tail;
    const Mask monotonic =
        (Mask)(lanes_higher(least, -most) > lanes_fma(most - least, lanes_of(0.5), doubt));
    course->slack = lanes_choose(monotonic, (Lanes)(sharp & (Mask)(HIDDEN_KINK * course->tail)),
                                 lanes_fma(most - least, lanes_of(OVERSHOOT), doubt));
}

LANES_INLINE void find_course(Course *course, const Pool *pool, int v, int slot, Mask sharp,
                              const int count) {
    const Lanes *samples = as_lanes(pool->step.samples) + v * pool->sample_count + slot;
    const long stride = pool->capacity / LANE_WIDTH * pool->sample_count;
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        course->sample[j] = samples[j * stride];
    }
    describe_course(course, &pool->step.nodes, sharp, count);
}

LANES_INLINE Mask is_broken(const Course *course) {
    return ~(Mask)(course->tail < SAMPLE_LIMIT);
}

LANES_INLINE Mask may_leave(const Course *course, const Lanes *bounds, const int count) {
    const Mask stays = (Mask)(course->low - course->slack >= bounds[BOUND_LOWER]) &
                       (Mask)(course->high + course->slack < bounds[BOUND_UPPER]) &
                       ~is_broken(course);
    const Mask undefined = lanes_nan(bounds[BOUND_LOWER]) & lanes_nan(course->sample[count - 1]);
    return ~(stays | undefined);
}

#endif
