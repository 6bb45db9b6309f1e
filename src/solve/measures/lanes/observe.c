// Decides, in all lanes at once, whether a step's samples show all that an observer needs. Nearly
// always they do. A plain peak or root is then found in refine.c. The other lanes are examined one
// by one, in reducers.c.
#include "solve/dense/lanes/course.h"
#include "solve/measures/lanes/screen.h"
#include "solve/measures/reducers.h"

#include <math.h>

// A peak that may exceed the samples by this share of the tolerance is looked for.
static const double PEAK_SHARE = 1e-3;
// A drift's ripples are sampled, not chased, up to this many times its noise.
static const double RIPPLE = 1e3;
// A step's integral may be out by this share of the noise.
static const double NOISE_SHARE = 0.01;

// One vector's step, as a reducer sees it.
typedef struct View {
    Pool *pool;
    int vector;
    const Observer *observer;
    Lanes *accumulator;
    Lanes rtol;
    Mask inside; // the lanes to take in, whose whole step lies within the window
} View;

// The lanes among `unclear` that refine.c may be asked about.
LANES_INLINE Mask refinable(const View *view, const Course *course, Mask unclear) {
    const bool smooth = !view->observer->sharp && view->observer->channel.level == 0;
    return smooth ? unclear & view->inside & ~is_broken(course) : (Mask){0};
}

// Each of these takes in the lanes it can, and gives the others. Here the course is that of the
// signal times `sign`.
LANES_INLINE Mask screen_max(const View *view, const Course *course, double sign, const int count) {
    const Lanes begin = as_lanes(view->pool->step.begin)[view->vector];
    if (view->observer->timed) {
        const Mask fresh = view->inside & (Mask)(view->accumulator[ACC_VALUE] == -INFINITY);
        const Lanes first = course->sample[0];
        view->accumulator[ACC_VALUE] =
            lanes_choose(fresh, view->observer->of_size ? lanes_abs(first) : first,
                         view->accumulator[ACC_VALUE]);
        view->accumulator[ACC_OTHER] = lanes_choose(fresh, begin, view->accumulator[ACC_OTHER]);
    }
    const Lanes best = view->accumulator[ACC_VALUE];
    const Mask unclear =
        is_broken(course) |
        ((Mask)(course->high + course->slack > best) &
         (Mask)(course->slack > PEAK_SHARE * view->rtol * lanes_abs(course->high)));
    const Mask better = view->inside & ~unclear & (Mask)(course->high > best);
    const Mask falling = (Mask)(course->sample[0] >= course->sample[count - 1]);
    raise_peak(view->pool, view->vector, view->observer, better, course->high,
               lanes_choose(falling, begin, as_lanes(view->pool->step.end)[view->vector]));
    const Mask wanted = refinable(view, course, unclear);
    if (!mask_bits(wanted)) return unclear;
    const Course copy = *course; // so that the course itself can stay in registers
    return unclear &
           ~take_peak(view->pool, view->vector, view->observer, sign, copy.sample, wanted);
}

LANES_INLINE Mask screen_maxima(const View *view, const Course *course, const int count) {
    const Mask unclear = screen_max(view, course, 1, count);
    if (!view->observer->of_size) return unclear;
    Course mirrored = {
        .low = -course->high, .high = -course->low, .tail = course->tail, .slack = course->slack};
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        mirrored.sample[j] = -course->sample[j];
    }
    return unclear | screen_max(view, &mirrored, -1, count);
}

LANES_INLINE Mask screen_crossings(const View *view, const Course *course, const int count) {
    const Mask unclear =
        may_leave(course, view->accumulator + ACC_BOUNDS, count) | is_broken(course);
    const Mask wanted = refinable(view, course, unclear);
    if (!mask_bits(wanted)) return unclear;
    const Course copy = *course;
    return unclear & ~take_root(view->pool, view->vector, view->observer, copy.sample, wanted);
}

// A step needs no closer look if it goes straight on, or neither turns nor goes further.
LANES_INLINE Mask screen_turns(const View *view, const Course *course, const int count) {
    Lanes *furthest = &view->accumulator[ACC_VALUE];
    const Lanes direction = view->accumulator[TURN_DIRECTION];
    const Lanes first = direction * course->sample[0];
    const Lanes last = direction * course->sample[count - 1];
    const Lanes floor = *furthest - view->accumulator[TURN_DEPTH];
    const Lanes low = lanes_lower(direction * course->low, direction * course->high);
    const Lanes high = lanes_higher(direction * course->low, direction * course->high);
    const Mask onward = (Mask)(course->slack == 0) & (Mask)(last > first) & (Mask)(first >= floor);
    const Mask idle =
        (Mask)(low - course->slack >= floor) & (Mask)(high + course->slack <= *furthest);
    const Mask plain = (onward | idle) & (Mask)(direction != 0) & ~is_broken(course);
    const Mask further = view->inside & plain & (Mask)(last > *furthest);
    *furthest = lanes_choose(further, last, *furthest);
    view->accumulator[ACC_OTHER] = lanes_choose(
        further, as_lanes(view->pool->step.end)[view->vector], view->accumulator[ACC_OTHER]);
    return ~plain;
}

LANES_INLINE Mask screen_drift(const View *view, const Course *course) {
    const Lanes origin = view->accumulator[ACC_OTHER];
    const Lanes drift = view->accumulator[ACC_VALUE];
    const Lanes reach = lanes_higher(course->high - origin, origin - course->low);
    const Mask unclear = is_broken(course) | lanes_nan(origin) |
                         ((Mask)(reach + course->slack > drift) &
                          (Mask)(course->slack > RIPPLE * view->accumulator[ACC_NOISE]));
    view->accumulator[ACC_VALUE] =
        lanes_choose(view->inside & ~unclear, lanes_higher(reach, drift), drift);
    return unclear;
}

LANES_INLINE Lanes integral_to(const View *view, const Course *course, int node, const int count) {
    Lanes sum = lanes_of(0);
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        sum = lanes_fma(course->sample[j], lanes_of(view->pool->step.nodes.integral[node][j]), sum);
    }
    return sum * as_lanes(view->pool->step.span)[view->vector];
}

LANES_INLINE Mask screen_integral(const View *view, const Course *course, const Observer *observer,
                                  const int count) {
    const Pool *pool = view->pool;
    const Lanes span = as_lanes(pool->step.span)[view->vector];
    const Lanes before = view->accumulator[ACC_VALUE];
    const Lanes whole = integral_to(view, course, count - 1, count);
    const Lanes size = view->accumulator[ACC_OTHER] + lanes_abs(whole);
    const Lanes allowed =
        lanes_fma(view->accumulator[ACC_NOISE], NOISE_SHARE * span, view->rtol * size);
    // The rule is exact to nearly twice the tail's degree, so where the coefficients fall off
    // quickly its error is about the tail's square over the range.
    const Lanes range = course->high - course->low;
    const Lanes error = course->tail * span * lanes_lower(100.0 * course->tail, range);
    const Mask unclear = is_broken(course) | (Mask)(error > allowed * range);
    const Mask taken = view->inside & ~unclear;
    view->accumulator[ACC_VALUE] = lanes_choose(taken, before + whole, before);
    view->accumulator[ACC_OTHER] = lanes_choose(taken, size, view->accumulator[ACC_OTHER]);
    for (int node = 0; observer->running >= 0 && node < count; node++) {
        Lanes *running = &as_lanes(
            pool_samples(pool, node))[view->vector * pool->sample_count + observer->running];
        *running = node == 0 ? before
                             : lanes_choose(taken, before + integral_to(view, course, node, count),
                                            before);
    }
    return unclear;
}

LANES_INLINE Mask may_have_kink_at_end(const Pool *pool, int v, const Observer *observer,
                                       const int count) {
    if (!observer->sharp || observer->sides < 0) return (Mask){0} - (long)observer->sharp;
    const Lanes *sides = as_lanes(pool->step.samples) + v * pool->sample_count + observer->sides;
    const long stride = pool->capacity / LANE_WIDTH * pool->sample_count;
    return (Mask)(sides[0] != sides[stride]) |
           (Mask)(sides[(count - 2) * stride] != sides[(count - 1) * stride]);
}

LANES_INLINE LaneSet screen_observer_at(Pool *pool, const Observer *observer, LaneSet lanes,
                                        const int count) {
    LaneSet broken = 0;
    for (int i = 0; i < observer->guard_count; i++) {
        broken |= pool->step.broken[observer->guards[i]];
    }
    LaneSet unclear = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes *accumulator = record_of(pool, v) + observer->accumulator;
        const Lanes begin = as_lanes(pool->step.begin)[v];
        const Lanes end = as_lanes(pool->step.end)[v];
        const Mask inside = (Mask)(accumulator[ACC_FROM] <= begin) &
                            (Mask)(end <= accumulator[ACC_UNTIL]) & mask_of(lanes & ~broken, v);
        const LaneSet touched = set_of(
            (Mask)(accumulator[ACC_FROM] <= end) & (Mask)(begin <= accumulator[ACC_UNTIL]), v);
        if (!touched && observer->running < 0) continue;
        const View view = {pool, v, observer, accumulator, record_of(pool, v)[RUN_RTOL], inside};
        Course course;
        find_course(&course, pool, v, observer->channel.sample,
                    may_have_kink_at_end(pool, v, observer, count), count);
        Mask open = inside;
        switch (observer->kind) {
        case REDUCE_MAX: open = screen_maxima(&view, &course, count); break;
        case REDUCE_DRIFT: open = screen_drift(&view, &course); break;
        case REDUCE_INTEGRAL: open = screen_integral(&view, &course, observer, count); break;
        case REDUCE_PERIOD:
        case REDUCE_SETTLE: open = screen_crossings(&view, &course, count); break;
        case REDUCE_TURNS: open = screen_turns(&view, &course, count); break;
        default: break;
        }
        unclear |= touched & set_of(open | ~inside, v);
    }
    return unclear & lanes;
}

LANES_INLINE LaneSet observe_at(Pool *pool, int level, const int count) {
    const ObserverList *followers = &pool->scratch->roster.by_level[level];
    LaneSet examined = 0;
    for (int i = 0; i < followers->count; i++) {
        LaneSet lanes = screen_observer_at(pool, followers->items[i], pool->step.accepted, count);
        examined |= lanes;
        while (lanes) {
            const Lane lane = pool_lane(pool, take_lane(&lanes));
            reducer_examine(&lane, followers->items[i]);
        }
    }
    return examined;
}

LaneSet observe_level(Pool *pool, int level) {
    return BY_NODES(pool, observe_at, level);
}
