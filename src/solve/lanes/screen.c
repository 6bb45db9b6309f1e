// Decides, in all lanes at once, whether a step's samples show all that a guard or a reducer needs.
// Nearly always they do. A plain peak or root is then found in refine.c. The other lanes are
// examined one by one, in reducers.c and roots.c.
#include "solve/lanes/common.h"

// What the samples of a signal say about its course between them.
typedef struct Shape {
    Lanes sample[MOST_NODES];
    Lanes low, high;
    Lanes tail;  // the highest Legendre coefficient's size; not finite if any sample is not
    Lanes slack; // how far the signal may reach beyond its samples
} Shape;

// `count` is a constant at each call.
LANES_INLINE void find_shape(Shape *shape, const Pool *pool, int v, int slot, Mask sharp,
                             const int count) {
    const Lanes *samples = as_lanes(pool->samples) + v * pool->sample_count + slot;
    const long stride = pool->capacity / LANE_WIDTH * pool->sample_count;
    shape->low = shape->high = shape->sample[0] = samples[0];
    Lanes tail = lanes_of(0);
    Lanes least = tail;
    Lanes most = tail;
#pragma GCC unroll 9
    for (int j = 1; j < count; j++) {
        shape->sample[j] = samples[j * stride];
        const Lanes rise = shape->sample[j] - shape->sample[j - 1];
        const Lanes slope = rise * pool->nodes.inverse_gap[j - 1];
        tail = lanes_fma(rise, lanes_of(pool->nodes.tail[j - 1]), tail);
        least = j == 1 ? slope : lanes_lower(least, slope);
        most = j == 1 ? slope : lanes_higher(most, slope);
        shape->low = lanes_lower(shape->low, shape->sample[j]);
        shape->high = lanes_higher(shape->high, shape->sample[j]);
    }
    shape->tail = lanes_abs(tail);
    // A kink between two nodes reaches 0.08 of the slopes' spread beyond them, a parabola less.
    const Lanes doubt = 20.0 * shape->tail;
    const Mask monotonic =
        (Mask)(lanes_higher(least, -most) > lanes_fma(most - least, lanes_of(0.5), doubt));
    // A kink close to an end turns no slope round, and shows in the tail alone.
    shape->slack = lanes_choose(monotonic, (Lanes)(sharp & (Mask)(5.0 * shape->tail)),
                                lanes_fma(most - least, lanes_of(0.1), doubt));
}

LANES_INLINE Mask is_broken(const Shape *shape) {
    return ~(Mask)(shape->tail < 1e300);
}

LANES_INLINE Mask may_leave(const Shape *shape, const Lanes *bounds, const int count) {
    const Mask stays = (Mask)(shape->low - shape->slack >= bounds[BOUND_LOWER]) &
                       (Mask)(shape->high + shape->slack < bounds[BOUND_UPPER]) & ~is_broken(shape);
    const Mask undefined = lanes_nan(bounds[BOUND_LOWER]) & lanes_nan(shape->sample[count - 1]);
    return ~(stays | undefined);
}

LANES_INLINE LaneSet screen_guard_at(Pool *pool, const Switch *guard, LaneSet lanes,
                                     const int count) {
    LaneSet unclear = 0;
    for (int v = 0; v < pool->vectors; v++) {
        Shape shape;
        find_shape(&shape, pool, v, guard->sample, (Mask){0} - (long)guard->sharp, count);
        // Five samples follow a quarter of a turn, and nine follow half.
        const Mask hurried = (Mask)(shape.high - shape.low > (count - 1) / 16.0);
        const Mask leaves = may_leave(&shape, record_of(pool, v) + guard->bounds, count);
        unclear |= set_of(guard->role == ROLE_TURNS ? hurried : leaves, v);
    }
    return unclear & lanes;
}

LaneSet screen_guard(Pool *pool, const Switch *guard, LaneSet lanes) {
    return pool->nodes.count == MOST_NODES ? screen_guard_at(pool, guard, lanes, MOST_NODES)
                                           : screen_guard_at(pool, guard, lanes, 5);
}

// One vector's step, as a reducer sees it.
typedef struct View {
    Pool *pool;
    int vector;
    const Watch *watch;
    Lanes *tally;
    Lanes rtol;
    Mask inside; // the lanes to take in, whose whole step lies within the window
} View;

// The lanes among `unclear` that refine.c may be asked about.
LANES_INLINE Mask refinable(const View *view, const Shape *shape, Mask unclear) {
    const bool smooth = !view->watch->sharp && view->watch->level == 0;
    return smooth ? unclear & view->inside & ~is_broken(shape) : (Mask){0};
}

// Each of these takes in the lanes it can, and gives the others. Here the shape is that of the
// signal times `sign`.
LANES_INLINE Mask take_max(const View *view, const Shape *shape, double sign, const int count) {
    const Lanes best = view->tally[TALLY_VALUE];
    const Mask unclear =
        is_broken(shape) | ((Mask)(shape->high + shape->slack > best) &
                            (Mask)(shape->slack > 1e-3 * view->rtol * lanes_abs(shape->high)));
    const Mask better = view->inside & ~unclear & (Mask)(shape->high > best);
    const Mask falling = (Mask)(shape->sample[0] >= shape->sample[count - 1]);
    const Lanes when = lanes_choose(falling, as_lanes(view->pool->begin)[view->vector],
                                    as_lanes(view->pool->end)[view->vector]);
    view->tally[TALLY_VALUE] = lanes_choose(better, shape->high, best);
    view->tally[TALLY_OTHER] = lanes_choose(better, when, view->tally[TALLY_OTHER]);
    const Mask wanted = refinable(view, shape, unclear);
    if (!mask_bits(wanted)) return unclear;
    const Shape copy = *shape; // so that the shape itself can stay in registers
    return unclear & ~take_peak(view->pool, view->vector, view->watch, sign, copy.sample, wanted);
}

LANES_INLINE Mask take_maxima(const View *view, const Shape *shape, const int count) {
    const Mask unclear = take_max(view, shape, 1, count);
    if (!view->watch->of_size) return unclear;
    Shape mirrored = {
        .low = -shape->high, .high = -shape->low, .tail = shape->tail, .slack = shape->slack};
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        mirrored.sample[j] = -shape->sample[j];
    }
    return unclear | take_max(view, &mirrored, -1, count);
}

LANES_INLINE Mask take_crossings(const View *view, const Shape *shape, const int count) {
    const Mask unclear = may_leave(shape, view->tally + TALLY_BOUNDS, count) | is_broken(shape);
    const Mask wanted = refinable(view, shape, unclear);
    if (!mask_bits(wanted)) return unclear;
    const Shape copy = *shape;
    return unclear & ~take_root(view->pool, view->vector, view->watch, copy.sample, wanted);
}

// Ripples of the size of the solver's own error are sampled, not chased.
LANES_INLINE Mask take_drift(const View *view, const Shape *shape) {
    const Lanes origin = view->tally[TALLY_OTHER];
    const Lanes drift = view->tally[TALLY_VALUE];
    const Lanes reach = lanes_higher(shape->high - origin, origin - shape->low);
    const Mask unclear = is_broken(shape) | lanes_nan(origin) |
                         ((Mask)(reach + shape->slack > drift) &
                          (Mask)(shape->slack > 1e3 * view->tally[TALLY_NOISE]));
    view->tally[TALLY_VALUE] =
        lanes_choose(view->inside & ~unclear, lanes_higher(reach, drift), drift);
    return unclear;
}

LANES_INLINE Lanes integral_to(const View *view, const Shape *shape, int node, const int count) {
    Lanes sum = lanes_of(0);
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        sum = lanes_fma(shape->sample[j], lanes_of(view->pool->nodes.integral[node][j]), sum);
    }
    return sum * as_lanes(view->pool->span)[view->vector];
}

LANES_INLINE Mask take_integral(const View *view, const Shape *shape, const Watch *watch,
                                const int count) {
    const Pool *pool = view->pool;
    const Lanes span = as_lanes(pool->span)[view->vector];
    const Lanes before = view->tally[TALLY_VALUE];
    const Lanes whole = integral_to(view, shape, count - 1, count);
    const Lanes size = view->tally[TALLY_OTHER] + lanes_abs(whole);
    const Lanes allowed = lanes_fma(view->tally[TALLY_NOISE], 0.01 * span, view->rtol * size);
    // The rule is exact to nearly twice the tail's degree, so where the coefficients fall off
    // quickly its error is about the tail's square over the range.
    const Lanes range = shape->high - shape->low;
    const Lanes error = shape->tail * span * lanes_lower(100.0 * shape->tail, range);
    const Mask unclear = is_broken(shape) | (Mask)(error > allowed * range);
    const Mask taken = view->inside & ~unclear;
    view->tally[TALLY_VALUE] = lanes_choose(taken, before + whole, before);
    view->tally[TALLY_OTHER] = lanes_choose(taken, size, view->tally[TALLY_OTHER]);
    for (int node = 0; watch->running >= 0 && node < count; node++) {
        Lanes *running =
            &as_lanes(pool_samples(pool, node))[view->vector * pool->sample_count + watch->running];
        *running =
            node == 0 ? before
                      : lanes_choose(taken, before + integral_to(view, shape, node, count), before);
    }
    return unclear;
}

LANES_INLINE Mask may_have_kink_at_end(const Pool *pool, int v, const Watch *watch,
                                       const int count) {
    if (!watch->sharp || watch->sides < 0) return (Mask){0} - (long)watch->sharp;
    const Lanes *sides = as_lanes(pool->samples) + v * pool->sample_count + watch->sides;
    const long stride = pool->capacity / LANE_WIDTH * pool->sample_count;
    return (Mask)(sides[0] != sides[stride]) |
           (Mask)(sides[(count - 2) * stride] != sides[(count - 1) * stride]);
}

LANES_INLINE LaneSet screen_watch_at(Pool *pool, const Watch *watch, LaneSet lanes,
                                     const int count) {
    LaneSet broken = 0;
    for (int i = 0; i < watch->guard_count; i++) {
        broken |= pool->broken[watch->guards[i]];
    }
    LaneSet unclear = 0;
    for (int v = 0; v < pool->vectors; v++) {
        Lanes *tally = record_of(pool, v) + watch->tally;
        const Lanes begin = as_lanes(pool->begin)[v];
        const Lanes end = as_lanes(pool->end)[v];
        const Mask inside = (Mask)(tally[TALLY_FROM] <= begin) & (Mask)(end <= tally[TALLY_UNTIL]) &
                            mask_of(lanes & ~broken, v);
        const LaneSet touched =
            set_of((Mask)(tally[TALLY_FROM] <= end) & (Mask)(begin <= tally[TALLY_UNTIL]), v);
        if (!touched && watch->running < 0) continue;
        const View view = {pool, v, watch, tally, record_of(pool, v)[RUN_RTOL], inside};
        Shape shape;
        find_shape(&shape, pool, v, watch->sample, may_have_kink_at_end(pool, v, watch, count),
                   count);
        Mask open = inside;
        switch (watch->reducer->kind) {
        case REDUCE_MAX: open = take_maxima(&view, &shape, count); break;
        case REDUCE_DRIFT: open = take_drift(&view, &shape); break;
        case REDUCE_INTEGRAL: open = take_integral(&view, &shape, watch, count); break;
        case REDUCE_PERIOD:
        case REDUCE_SETTLE: open = take_crossings(&view, &shape, count); break;
        default: break;
        }
        unclear |= touched & set_of(open | ~inside, v);
    }
    return unclear & lanes;
}

LaneSet screen_watch(Pool *pool, const Watch *watch, LaneSet lanes) {
    return pool->nodes.count == MOST_NODES ? screen_watch_at(pool, watch, lanes, MOST_NODES)
                                           : screen_watch_at(pool, watch, lanes, 5);
}
