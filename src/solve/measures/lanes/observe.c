// Decides, in all lanes at once, whether a step's samples show all that an observer needs. Nearly
// always they do. A plain peak or root is then found in refine.c. The other lanes are examined one
// by one, in reducers.c.
//
// Each screen takes in the lanes that it can among those `inside` the window, and gives the others.
// None branches on its data, so that the processor can overlap one vector with the next.
#include "solve/dense/lanes/course.h"
#include "solve/measures/lanes/screen.h"
#include "solve/measures/reducers.h"

#include <math.h>

// A peak that may exceed the samples by this share of the tolerance is looked for.
static const double PEAK_SHARE = 1e-3;
// A drift's ripples are sampled, not chased, up to this many times its noise.
static const double RIPPLE = 1e3;

// One vector's step, as an observer sees it.
typedef struct View {
    Pool *pool;
    int vector;
    const Observer *observer;
    Lanes *accumulator;
    Lanes rtol;
    Mask inside;
    Course course;
} View;

LANES_INLINE Lanes *samples_of(const Pool *pool, int v, int node) {
    return as_lanes(pool_samples(pool, node)) + v * pool->sample_count;
}

LANES_INLINE Mask may_have_kink_at_end(const Pool *pool, int v, const Observer *observer,
                                       const int count) {
    if (observer->sides < 0) return ~(Mask){0};
    const int sides = observer->sides;
    return (Mask)(samples_of(pool, v, 0)[sides] != samples_of(pool, v, 1)[sides]) |
           (Mask)(samples_of(pool, v, count - 2)[sides] != samples_of(pool, v, count - 1)[sides]);
}

// Here the course is that of the signal times `sign`.
LANES_INLINE Mask screen_max(const View *view, const double sign, const bool timed,
                             const int count) {
    const Course *course = &view->course;
    Lanes *best = &view->accumulator[ACC_VALUE];
    const Lanes begin = as_lanes(view->pool->step.begin)[view->vector];
    if (timed) {
        const Mask fresh = view->inside & (Mask)(*best == -INFINITY);
        const Lanes first = course->sample[0];
        *best = lanes_choose(fresh, view->observer->of_size ? lanes_abs(first) : first, *best);
        view->accumulator[ACC_OTHER] = lanes_choose(fresh, begin, view->accumulator[ACC_OTHER]);
    }
    const Lanes high = sign > 0 ? course->high : -course->low;
    const Mask unclear =
        is_broken(course) | ((Mask)(high + course->slack > *best) &
                             (Mask)(course->slack > PEAK_SHARE * view->rtol * lanes_abs(high)));
    const Mask better = view->inside & ~unclear & (Mask)(high > *best);
    if (timed) {
        const Mask falling = (Mask)(sign * course->sample[0] >= sign * course->sample[count - 1]);
        raise_peak(view->pool, view->vector, view->observer, better, high,
                   lanes_choose(falling, begin, as_lanes(view->pool->step.end)[view->vector]));
    } else {
        *best = lanes_choose(better, high, *best);
    }
    return unclear;
}

// A step needs no closer look if it goes straight on, or neither turns nor goes further.
LANES_INLINE Mask screen_turns(const View *view, const int count) {
    const Course *course = &view->course;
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

LANES_INLINE Mask screen_drift(const View *view) {
    const Course *course = &view->course;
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

LANES_INLINE Mask screen_integral(const View *view, const int count) {
    const Course *course = &view->course;
    const Lanes span = as_lanes(view->pool->step.span)[view->vector];
    const Lanes before = view->accumulator[ACC_VALUE];
    const Lanes whole = integral_to(course, view->pool, count - 1, span, count);
    const Lanes size = view->accumulator[ACC_OTHER] + lanes_abs(whole);
    const Mask unclear =
        integral_in_doubt(course, span, view->rtol * size, view->accumulator[ACC_NOISE]);
    const Mask taken = view->inside & ~unclear;
    view->accumulator[ACC_VALUE] = lanes_choose(taken, before + whole, before);
    view->accumulator[ACC_OTHER] = lanes_choose(taken, size, view->accumulator[ACC_OTHER]);
    const int running = view->observer->running;
    if (running < 0) return unclear;
    samples_of(view->pool, view->vector, 0)[running] = before;
#pragma GCC unroll 9
    for (int node = 1; node < count; node++) {
        const Lanes rise =
            node == count - 1 ? whole : integral_to(course, view->pool, node, span, count);
        samples_of(view->pool, view->vector, node)[running] =
            lanes_choose(taken, before + rise, before);
    }
    return unclear;
}

typedef enum Screen {
    SCREEN_MAX,
    SCREEN_SHARP_MAX,
    SCREEN_ANY_MAX,
    SCREEN_DRIFT,
    SCREEN_INTEGRAL,
    SCREEN_CROSSINGS,
    SCREEN_TURNS
} Screen;

// The lanes that are left open, and those left by a maximum of the signal upside down.
typedef struct OpenLanes {
    LaneSet upright, mirrored;
} OpenLanes;

LANES_INLINE OpenLanes screen_all(Pool *pool, const Observer *observer, LaneSet inside,
                                  const Screen screen, const int count) {
    OpenLanes open = {0};
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes *record = record_of(pool, v);
        View view = {pool,
                     v,
                     observer,
                     record + observer->accumulator,
                     record[RUN_RTOL],
                     .inside = mask_of(inside, v)};
        const bool sharp =
            screen == SCREEN_SHARP_MAX || (screen == SCREEN_ANY_MAX && observer->sharp);
        find_course(&view.course, pool, v, observer->channel.sample,
                    sharp ? may_have_kink_at_end(pool, v, observer, count) : (Mask){0}, count);
        const bool timed = screen == SCREEN_ANY_MAX && observer->timed;
        Mask unclear;
        switch (screen) {
        case SCREEN_DRIFT: unclear = screen_drift(&view); break;
        case SCREEN_INTEGRAL: unclear = screen_integral(&view, count); break;
        case SCREEN_TURNS: unclear = screen_turns(&view, count); break;
        case SCREEN_CROSSINGS:
            unclear = may_leave(&view.course, view.accumulator + ACC_BOUNDS, count) |
                      is_broken(&view.course);
            break;
        default: unclear = screen_max(&view, 1, timed, count);
        }
        open.upright |= set_of(unclear, v);
        if (screen == SCREEN_ANY_MAX && observer->of_size)
            open.mirrored |= set_of(screen_max(&view, -1, timed, count), v);
    }
    return open;
}

LANES_INLINE OpenLanes screen_by_kind(Pool *pool, const Observer *observer, LaneSet inside,
                                      const int count) {
    switch (observer->kind) {
    case REDUCE_MAX:
        if (observer->of_size || observer->timed)
            return screen_all(pool, observer, inside, SCREEN_ANY_MAX, count);
        return observer->sharp ? screen_all(pool, observer, inside, SCREEN_SHARP_MAX, count)
                               : screen_all(pool, observer, inside, SCREEN_MAX, count);
    case REDUCE_DRIFT: return screen_all(pool, observer, inside, SCREEN_DRIFT, count);
    case REDUCE_INTEGRAL: return screen_all(pool, observer, inside, SCREEN_INTEGRAL, count);
    case REDUCE_TURNS: return screen_all(pool, observer, inside, SCREEN_TURNS, count);
    case REDUCE_PERIOD:
    case REDUCE_SETTLE: return screen_all(pool, observer, inside, SCREEN_CROSSINGS, count);
    default: return (OpenLanes){inside, 0};
    }
}

// Takes the plain peaks or roots among the `open` lanes, and gives the other lanes.
LANES_INLINE LaneSet refine(Pool *pool, const Observer *observer, double sign, LaneSet open,
                            const int count) {
    for (int v = 0; v < pool->batch.vectors; v++) {
        if (!mask_bits(mask_of(open, v))) continue;
        Lanes samples[MOST_NODES];
        Mask wanted = mask_of(open, v);
#pragma GCC unroll 9
        for (int j = 0; j < count; j++) {
            samples[j] = sign * samples_of(pool, v, j)[observer->channel.sample];
            wanted &= (Mask)(lanes_abs(samples[j]) < NEARLY_INFINITE);
        }
        open &= ~set_of(observer->kind == REDUCE_MAX
                            ? take_peak(pool, v, observer, sign, samples, wanted)
                            : take_root(pool, v, observer, samples, wanted),
                        v);
    }
    return open;
}

// Gives the lanes that it examined.
static __attribute__((noinline)) LaneSet look_closer(Pool *pool, const Observer *observer,
                                                     OpenLanes open, LaneSet partly_inside) {
    const ReducerKind kind = observer->kind;
    if ((kind == REDUCE_MAX || kind == REDUCE_PERIOD || kind == REDUCE_SETTLE) &&
        !observer->sharp && observer->channel.level == 0) {
        if (open.upright) open.upright = BY_NODES(pool, refine, observer, 1, open.upright);
        if (open.mirrored) open.mirrored = BY_NODES(pool, refine, observer, -1, open.mirrored);
    }
    const LaneSet examined = open.upright | open.mirrored | partly_inside;
    for (LaneSet lanes = examined; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        reducer_examine(&lane, observer);
    }
    return examined;
}

// Narrows the lanes to those whose step lies within the window, and to those whose step touches it.
LANES_INLINE void find_window(const Pool *pool, const Observer *observer, LaneSet *inside,
                              LaneSet *touched) {
    LaneSet within = 0;
    LaneSet touching = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *edges = record_of(pool, v) + observer->accumulator;
        const Lanes begin = as_lanes(pool->step.begin)[v];
        const Lanes end = as_lanes(pool->step.end)[v];
        within |= set_of((Mask)(edges[ACC_FROM] <= begin) & (Mask)(end <= edges[ACC_UNTIL]), v);
        touching |= set_of((Mask)(edges[ACC_FROM] <= end) & (Mask)(begin <= edges[ACC_UNTIL]), v);
    }
    *inside &= within;
    *touched &= touching;
}

LANES_INLINE LaneSet observe_at(Pool *pool, int level, const int count) {
    const ObserverList followers = pool->scratch->roster.by_level[level];
    LaneSet examined = 0;
    for (int i = 0; i < followers.count; i++) {
        const Observer *observer = followers.items[i];
        LaneSet touched = pool->step.accepted;
        LaneSet inside = touched;
        if (observer->from.kind != MOMENT_START || observer->until.kind != MOMENT_END ||
            observer->need_count > 0)
            find_window(pool, observer, &inside, &touched);
        if (!touched && observer->running < 0) continue;
        LaneSet broken = 0;
        for (int k = 0; k < observer->guard_count; k++) {
            broken |= inside & pool->step.broken[observer->guards[k]];
        }
        inside &= ~broken;
        if (broken && observer->kind == REDUCE_INTEGRAL && level == 0 && observer->running < 0)
            touched &= ~take_split_integral(pool, observer, broken);
        OpenLanes open = screen_by_kind(pool, observer, inside, count);
        open = (OpenLanes){open.upright & inside, open.mirrored & inside};
        if (open.upright | open.mirrored | (touched & ~inside))
            examined |= look_closer(pool, observer, open, touched & ~inside);
    }
    return examined;
}

LaneSet observe_level(Pool *pool, int level) {
    return BY_NODES(pool, observe_at, level);
}
