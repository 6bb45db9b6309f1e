// An integral over a step in which its signal has one jump or kink, in all lanes at once: the
// guard's root is found, and each side is taken like a step of its own.
#include "solve/dense/lanes/course.h"
#include "solve/measures/lanes/screen.h"

enum { AT_ONCE = 3 }; // places that can be sampled

// The part of the step from u = `from` to `until`.
LANES_INLINE void sample_side(Pool *pool, int v, const Observer *observer, Lanes from, Lanes until,
                              Course *course, const int count) {
    Lanes places[MOST_NODES];
    for (int j = 0; j < count; j++) {
        places[j] = lanes_fma(until - from, lanes_of(pool->step.nodes.at[j]), from);
    }
    for (int j = 0; j < count; j += AT_ONCE) {
        sample_within_step(pool, v, observer->channel.sample,
                           count - j < AT_ONCE ? count - j : AT_ONCE, places + j,
                           course->sample + j);
    }
    describe_course(course, &pool->step.nodes, (Mask){0}, count);
}

// Where the guard changes its sign, or the middle where it has done so before the step.
LANES_INLINE Mask find_split(Pool *pool, int v, const Switch *guard, Mask wanted, Lanes *u,
                             const int count) {
    Course course;
    find_course(&course, pool, v, guard->channel.sample, (Mask){0}, count);
    wanted &= ~is_broken(&course);
    const Mask clear =
        (Mask)(course.low - course.slack > 0) | (Mask)(course.high + course.slack < 0);
    const Mask found = find_root(pool, v, guard->channel.sample, course.sample, wanted & ~clear, u);
    *u = lanes_choose(found, *u, lanes_of(0));
    return found | (wanted & clear);
}

LANES_INLINE Mask take_sides(Pool *pool, int v, const Observer *observer, const Switch *guard,
                             Mask wanted, const int count) {
    Lanes u = lanes_of(0);
    Mask taken = find_split(pool, v, guard, wanted, &u, count);
    if (!mask_bits(taken)) return taken;
    Lanes *record = record_of(pool, v);
    Lanes *accumulator = record + observer->accumulator;
    const Lanes half = 0.5 * as_lanes(pool->step.span)[v];
    // The root's own error lies in this gap, so each side's samples are of that side.
    const Lanes gap = 2.0 * share_of_tolerance(pool, v);
    const Lanes ends[2][2] = {{lanes_of(-1), lanes_higher(u - gap, lanes_of(-1))},
                              {lanes_lower(u + gap, lanes_of(1)), lanes_of(1)}};
    Lanes sum = accumulator[ACC_VALUE];
    Lanes size = accumulator[ACC_OTHER];
    for (int side = 0; side < 2; side++) {
        Course course;
        sample_side(pool, v, observer, ends[side][0], ends[side][1], &course, count);
        const Lanes span = (ends[side][1] - ends[side][0]) * half;
        const Lanes rest = side == 0 ? (u - ends[0][1]) * course.sample[count - 1]
                                     : (ends[1][0] - u) * course.sample[0];
        const Lanes part =
            lanes_fma(rest, half, integral_to(&course, pool, count - 1, span, count));
        sum += part;
        size += lanes_abs(part);
        taken &= ~integral_in_doubt(&course, span, record[RUN_RTOL] * size, accumulator[ACC_NOISE]);
    }
    accumulator[ACC_VALUE] = lanes_choose(taken, sum, accumulator[ACC_VALUE]);
    accumulator[ACC_OTHER] = lanes_choose(taken, size, accumulator[ACC_OTHER]);
    return taken;
}

LaneSet take_split_integral(Pool *pool, const Observer *observer, LaneSet lanes) {
    LaneSet once = 0;
    for (int k = 0; k < observer->guard_count; k++) {
        lanes &= ~(once & pool->step.broken[observer->guards[k]]);
        once |= pool->step.broken[observer->guards[k]];
    }
    LaneSet taken = 0;
    for (int k = 0; k < observer->guard_count; k++) {
        const Switch *guard = &pool->system->switches[observer->guards[k]];
        const LaneSet own = lanes & pool->step.broken[observer->guards[k]];
        if (!own || guard->role != ROLE_JUMP || guard->kind != SWITCH_SIGN || guard->sharp)
            continue;
        for (int v = 0; v < pool->batch.vectors; v++) {
            if (mask_bits(mask_of(own, v)))
                taken |= set_of(BY_NODES(pool, take_sides, v, observer, guard, mask_of(own, v)), v);
        }
    }
    return taken;
}
