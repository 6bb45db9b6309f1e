// Decides, in all lanes at once, whether a step's samples show all that a guard or a reducer needs.
// Nearly always they do. A plain peak or root is then found in refine.c. The other lanes are
// examined one by one, in reducers.c and roots.c.
#include "solve/measures/lanes/screen.h"

#include "numerics/sampled.h"

// In units of a signal's tail: how far its polynomial may be from it, and how far a kink close to
// an end, which turns no slope round, may reach (hard/measures/kinked_signal).
static const double DOUBT = 20;
static const double HIDDEN_KINK = 5;
// A kink between two nodes reaches 0.08 of the slopes' spread beyond them, a parabola less.
static const double OVERSHOOT = 0.1;
// A peak that may exceed the samples by this share of the tolerance is looked for.
static const double PEAK_SHARE = 1e-3;
// A drift's ripples are sampled, not chased, up to this many times its noise.
static const double RIPPLE = 1e3;
// A step's integral may be out by this share of the noise.
static const double NOISE_SHARE = 0.01;

// What the samples of a signal say about its course between them.
typedef struct Course {
    Lanes sample[MOST_NODES];
    Lanes low, high;
    Lanes tail;  // the highest Legendre coefficient's size; not finite if any sample is not
    Lanes slack; // how far the signal may reach beyond its samples
} Course;

// `count` is a constant at each call.
LANES_INLINE void find_course(Course *course, const Pool *pool, int v, int slot, Mask sharp,
                              const int count) {
    const Lanes *samples = as_lanes(pool->step.samples) + v * pool->sample_count + slot;
    const long stride = pool->capacity / LANE_WIDTH * pool->sample_count;
    course->low = course->high = course->sample[0] = samples[0];
    Lanes tail = lanes_of(0);
    Lanes least = tail;
    Lanes most = tail;
#pragma GCC unroll 9
    for (int j = 1; j < count; j++) {
        course->sample[j] = samples[j * stride];
        const Lanes rise = course->sample[j] - course->sample[j - 1];
        const Lanes slope = rise * pool->step.nodes.inverse_gap[j - 1];
        tail = lanes_fma(rise, lanes_of(pool->step.nodes.tail[j - 1]), tail);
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

LANES_INLINE LaneSet screen_guard_at(Pool *pool, const Switch *guard, LaneSet lanes,
                                     const int count) {
    LaneSet unclear = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        Course course;
        find_course(&course, pool, v, guard->channel.sample, (Mask){0} - (long)guard->sharp, count);
        // Five samples follow a quarter of a turn, and nine follow half.
        const Mask hurried = (Mask)(course.high - course.low > (count - 1) / 16.0);
        const Mask point = may_leave(&course, record_of(pool, v) + guard->bounds, count);
        unclear |= set_of(guard->role == ROLE_TURNS ? hurried : point, v);
    }
    return unclear & lanes;
}

LaneSet screen_guard(Pool *pool, const Switch *guard, LaneSet lanes) {
    return pool->step.nodes.count == MOST_NODES ? screen_guard_at(pool, guard, lanes, MOST_NODES)
                                                : screen_guard_at(pool, guard, lanes, 5);
}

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
LANES_INLINE Mask take_max(const View *view, const Course *course, double sign, const int count) {
    const Lanes best = view->accumulator[ACC_VALUE];
    const Mask unclear =
        is_broken(course) |
        ((Mask)(course->high + course->slack > best) &
         (Mask)(course->slack > PEAK_SHARE * view->rtol * lanes_abs(course->high)));
    const Mask better = view->inside & ~unclear & (Mask)(course->high > best);
    const Mask falling = (Mask)(course->sample[0] >= course->sample[count - 1]);
    const Lanes when = lanes_choose(falling, as_lanes(view->pool->step.begin)[view->vector],
                                    as_lanes(view->pool->step.end)[view->vector]);
    view->accumulator[ACC_VALUE] = lanes_choose(better, course->high, best);
    view->accumulator[ACC_OTHER] = lanes_choose(better, when, view->accumulator[ACC_OTHER]);
    const Mask wanted = refinable(view, course, unclear);
    if (!mask_bits(wanted)) return unclear;
    const Course copy = *course; // so that the course itself can stay in registers
    return unclear &
           ~take_peak(view->pool, view->vector, view->observer, sign, copy.sample, wanted);
}

LANES_INLINE Mask take_maxima(const View *view, const Course *course, const int count) {
    const Mask unclear = take_max(view, course, 1, count);
    if (!view->observer->of_size) return unclear;
    Course mirrored = {
        .low = -course->high, .high = -course->low, .tail = course->tail, .slack = course->slack};
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        mirrored.sample[j] = -course->sample[j];
    }
    return unclear | take_max(view, &mirrored, -1, count);
}

LANES_INLINE Mask take_crossings(const View *view, const Course *course, const int count) {
    const Mask unclear =
        may_leave(course, view->accumulator + ACC_BOUNDS, count) | is_broken(course);
    const Mask wanted = refinable(view, course, unclear);
    if (!mask_bits(wanted)) return unclear;
    const Course copy = *course;
    return unclear & ~take_root(view->pool, view->vector, view->observer, copy.sample, wanted);
}

LANES_INLINE Mask take_drift(const View *view, const Course *course) {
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

LANES_INLINE Mask take_integral(const View *view, const Course *course, const Observer *observer,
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
        case REDUCE_MAX: open = take_maxima(&view, &course, count); break;
        case REDUCE_DRIFT: open = take_drift(&view, &course); break;
        case REDUCE_INTEGRAL: open = take_integral(&view, &course, observer, count); break;
        case REDUCE_PERIOD:
        case REDUCE_SETTLE: open = take_crossings(&view, &course, count); break;
        default: break;
        }
        unclear |= touched & set_of(open | ~inside, v);
    }
    return unclear & lanes;
}

LaneSet screen_observer(Pool *pool, const Observer *observer, LaneSet lanes) {
    return pool->step.nodes.count == MOST_NODES
               ? screen_observer_at(pool, observer, lanes, MOST_NODES)
               : screen_observer_at(pool, observer, lanes, 5);
}
