// Holds a step to the length over which its samples follow the arguments of nonlinear operations.
// See compile/discontinuities/narrow_features.h.
#include "solve/events/lanes/events.h"

// Of the room that a signal has, so much is planned for when it comes nearer, and when it recedes.
static const double APPROACHING = 0.55;
static const double RECEDING = 0.8 * DISTANCE_SHARE;
// The shares of a rejected step that the next may have.
static const double LEAST_SHARE = 1e-3;
static const double MOST_SHARE = 0.7;
// Nothing is resolved within so many times its noise, which counts no looser rtol than this.
static const double NOISES = 8;
static const double LOOSEST_RTOL = 1e-9;
// Nor by steps below these shares of the time, and of the run.
static const double FINEST_OF_TIME = 1e-12;
static const double FINEST_OF_RUN = 1e-20;

typedef struct Reach {
    Lanes first, last;
    Lanes range, width;
    Lanes room;  // the range that is allowed
    Mask passes; // through zero
} Reach;

LANES_INLINE Reach reach_of(const Pool *pool, int v, const Switch *own, const int count) {
    const Lanes *samples =
        as_lanes(pool->step.samples) + v * pool->sample_count + own->channel.sample;
    const long stride = pool->capacity / LANE_WIDTH * pool->sample_count;
    Lanes low = samples[0];
    Lanes high = low;
#pragma GCC unroll 9
    for (int j = 1; j < count; j++) {
        low = lanes_lower(samples[j * stride], low);
        high = lanes_higher(samples[j * stride], high);
    }
    // Five samples follow a quarter of a turn, and nine follow half.
    const bool turns = own->role == ROLE_TURNS;
    const Lanes width = lanes_of(turns ? (count - 1) / 16.0 : own->width);
    const Lanes least = lanes_higher(lanes_higher(low, -high), lanes_of(0));
    return (Reach){samples[0],
                   samples[(count - 1) * stride],
                   high - low,
                   width,
                   turns ? width : lanes_fma(least, lanes_of(DISTANCE_SHARE), width),
                   (Mask)(least == 0)};
}

LANES_INLINE Mask is_unresolved(const Reach *reach, const Switch *own) {
    const Mask excused =
        own->may_pass ? reach->passes : (Mask)(reach->first == 0) & (Mask)(reach->width == 0);
    return (Mask)(reach->range > reach->room) & (Mask)(reach->range < __builtin_inf()) & ~excused;
}

LaneSet screen_feature(Pool *pool, const Switch *guard, LaneSet lanes) {
    LaneSet unresolved = 0;
    EACH_VECTOR(v, lanes) {
        const Reach reach = BY_NODES(pool, reach_of, v, guard);
        unresolved |= set_of(is_unresolved(&reach, guard), v);
    }
    return unresolved & lanes;
}

// The step that suits the signal when it starts from `value`, as a share of the present one.
LANES_INLINE Lanes fitting_share(const Reach *reach, const Switch *own, Lanes value, Mask recedes) {
    const Lanes share = lanes_choose(recedes, lanes_of(RECEDING), lanes_of(APPROACHING));
    const Lanes distance = own->role == ROLE_TURNS ? lanes_of(0) : share * lanes_abs(value);
    return lanes_fma(reach->width, lanes_of(0.8), distance) / reach->range;
}

LANES_INLINE void resolve_vector(Pool *pool, int v, const int count) {
    const System *system = pool->system;
    Lanes *record = record_of(pool, v);
    const Lanes span = as_lanes(pool->step.span)[v];
    const Mask accepted = mask_of(pool->step.accepted, v);
    const Lanes finest = lanes_fma(lanes_abs(record[RUN_TIME]), lanes_of(FINEST_OF_TIME),
                                   FINEST_OF_RUN * (record[RUN_STOP] - record[RUN_START]));
    const Lanes *shaken = NULL;
    Mask rejected = {0};
    Lanes again = lanes_of(MOST_SHARE);
    Lanes next = lanes_of(__builtin_inf());
    for (int i = 0; i < system->switch_count; i++) {
        const Switch *own = &system->switches[i];
        if (own->role < ROLE_DISTANCE) continue;
        const Reach reach = reach_of(pool, v, own, count);
        // The next step, however much longer, will be checked in turn.
        const Mask notable = accepted & (Mask)(8.0 * reach.range > reach.room);
        if (!mask_bits(notable)) continue;
        if (own->is_divisor) pool->step.at_pole |= set_of(accepted & reach.passes, v);
        if (own->may_pass && !own->is_divisor)
            pool->step.at_edge |= set_of(notable & reach.passes, v);
        Mask unresolved = notable & is_unresolved(&reach, own) & (Mask)(span > finest);
        if (pool->method->fixed_step) {
            pool->step.broken[i] |= set_of(unresolved, v);
            continue;
        }
        const Mask recedes = (Mask)(lanes_abs(reach.last) > lanes_abs(reach.first));
        const Mask plans =
            notable & (Mask)(reach.range <= reach.room) & (own->may_pass ? recedes : notable);
        next = lanes_choose(
            plans, lanes_lower(fitting_share(&reach, own, reach.last, recedes), next), next);
        if (!mask_bits(unresolved)) continue;
        if (!shaken) shaken = sample_shaken(pool, v, LOOSEST_RTOL);
        unresolved &=
            ~(Mask)(reach.range <= NOISES * lanes_abs(shaken[own->channel.sample] - reach.last));
        rejected |= unresolved;
        again = lanes_choose(
            unresolved,
            lanes_lower(fitting_share(&reach, own, reach.first, recedes & ~reach.passes), again),
            again);
    }
    const Lanes planned = lanes_lower(lanes_higher(next * span, finest), record[RUN_STEP]);
    record[RUN_STEP] =
        lanes_choose(rejected, span * lanes_higher(again, lanes_of(LEAST_SHARE)), planned);
    record[RUN_GROWTH] = lanes_choose(rejected, lanes_of(0), record[RUN_GROWTH]);
    pool->step.accepted &= ~set_of(rejected, v);
    pool->batch.stale_slopes |= pool->stepper->takes_one_run ? set_of(rejected, v) : 0;
}

void resolve_features(Pool *pool) {
    for (int i = 0; pool->method->fixed_step && i < pool->system->switch_count; i++) {
        pool->step.broken[i] = 0;
    }
    EACH_VECTOR(v, pool->step.accepted) {
        BY_NODES(pool, resolve_vector, v);
    }
}
