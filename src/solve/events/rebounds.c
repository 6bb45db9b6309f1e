#include "solve/events/rebounds.h"

#include "solve/dense/bounds.h"
#include "solve/events/contacts.h"
#include "solve/lane_ops.h"

#include <math.h>

// A rate below this share of another is its rounding.
static const double ROUNDING = 1e-12;

static double signal_of(const Lane *lane, int index) {
    return *lane_sample(lane, 0, lane->pool->system->switches[index].channel.sample);
}

// Of the rate just evaluated: positive if the signal moves further into the side of its mode.
static double deepening(const Lane *lane, int index) {
    return (*lane_mode(lane, index) == 1 ? 1 : -1) * lane_result(lane, 1, 0);
}

// The number after zero is subnormal, and may itself count as zero.
static double just_above(double depth) {
    return fmax(nextafter(depth, INFINITY), DBL_MIN);
}

bool note_impacts(Pool *pool, int event, LaneSet lanes, Impacts *impacts) {
    const EventRule *rule = &pool->system->events[event];
    impacts->event = event;
    impacts->lanes = 0;
    for (int k = 0; k < rule->switch_count; k++) {
        const int index = rule->switches[k];
        LaneSet struck = pool->instant.crossed[index] & lanes & ~impacts->lanes;
        if (!struck) continue;
        impacts->lanes |= struck;
        pool->ops->evaluate(pool, &pool->system->switches[index].rate, 1, struck);
        while (struck) {
            const Lane lane = pool_lane(pool, take_lane(&struck));
            impacts->in_lane[lane.index] =
                (Impact){index, *lane_mode(&lane, index), fabs(signal_of(&lane, index))};
            impacts->approach[lane.index] = deepening(&lane, index);
        }
    }
    return impacts->lanes != 0;
}

static void turn_back(const Lane *lane, int index) {
    const double signal = signal_of(lane, index);
    const bool above = *lane_mode(lane, index) == 0;
    *lane_mode(lane, index) = above;
    lane->pool->instant.crossed[index] ^= lane_bit(lane->index);
    lane_set_bounds(lane, lane->pool->system->switches[index].bounds,
                    above ? (Bounds){fmin(signal, 0), INFINITY}
                          : (Bounds){-INFINITY, signal < 0 ? 0 : just_above(signal)});
    if (rests_on(lane, index))
        lane_set_bounds(lane, lane->pool->system->switches[index].bounds,
                        (Bounds){-INFINITY, INFINITY});
    lane_disturb(lane);
}

LaneSet turn_switches_back(Pool *pool, LaneSet lanes) {
    Instant *instant = &pool->instant;
    LaneSet turned = 0;
    for (int i = 0; i < pool->system->switch_count; i++) {
        LaneSet left = instant->turning[i] & lanes;
        instant->turning[i] &= ~lanes;
        while (left) {
            const Lane lane = pool_lane(pool, take_lane(&left));
            // Another action may have moved it since.
            const bool moved =
                signal_of(&lane, i) != lane.run->rearmings[i].depth && !rests_on(&lane, i);
            if (moved || (instant->ended & lane_bit(lane.index))) continue;
            turn_back(&lane, i);
            turned |= lane_bit(lane.index);
        }
    }
    instant->any_turning &= ~lanes;
    return turned;
}

static void mark_turning(const Lane *lane, int index) {
    Rearming *armed = &lane->run->rearmings[index];
    *armed = (Rearming){-1, false, signal_of(lane, index), armed->hardest};
    lane->pool->instant.turning[index] |= lane_bit(lane->index);
    lane->pool->instant.any_turning |= lane_bit(lane->index);
}

static void follow_impact(const Lane *lane, int event, int index, double approach) {
    const double retreat = deepening(lane, index);
    Rearming *armed = &lane->run->rearmings[index];
    armed->hardest = fmax(armed->hardest, fabs(approach));
    // A plastic impact on a slanted wall leaves a rounding of the speed, of either sign.
    const bool halted = fabs(retreat) < ROUNDING * armed->hardest;
    if (!halted && retreat < 0 && retreat != approach) {
        mark_turning(lane, index);
        return;
    }
    // A crossing against the signal's rate is rounding, and the action may have turned it inwards.
    if (halted || ((retreat <= 0 || approach < 0) && retreat != approach)) {
        *armed = (Rearming){event, retreat != 0, signal_of(lane, index), armed->hardest};
        lane->run->armed = true;
    }
}

LaneSet follow_impacts(Pool *pool, const Impacts *impacts, LaneSet lanes) {
    LaneSet all_resting = 0;
    for (lanes &= impacts->lanes; lanes;) {
        const int index = impacts->in_lane[lowest_lane(lanes)].index;
        LaneSet struck = 0;
        for (LaneSet left = lanes; left;) {
            const int lane = take_lane(&left);
            if (impacts->in_lane[lane].index == index) struck |= lane_bit(lane);
        }
        lanes &= ~struck;
        const LaneSet resting =
            come_to_rest(pool, impacts->event, index, struck, impacts->approach);
        pool->ops->evaluate(pool, &pool->system->switches[index].rate, 1, struck);
        while (struck) {
            const Lane lane = pool_lane(pool, take_lane(&struck));
            const Impact *impact = &impacts->in_lane[lane.index];
            const bool inside = *lane_mode(&lane, index) == impact->mode;
            if (resting & lane_bit(lane.index)) {
                lane_set_bounds(&lane, pool->system->switches[index].bounds,
                                (Bounds){-INFINITY, INFINITY});
                if (inside) mark_turning(&lane, index);
            } else if (inside && fabs(signal_of(&lane, index)) <= impact->depth) {
                follow_impact(&lane, impacts->event, index, impacts->approach[lane.index]);
            }
        }
        all_resting |= resting;
    }
    return all_resting;
}

void lay_rearmings(const Lane *lane) {
    const System *system = lane->pool->system;
    for (int i = 0; lane->run->armed && i < system->switch_count; i++) {
        const Rearming *armed = &lane->run->rearmings[i];
        if (armed->event < 0) continue;
        lane_set_bounds(lane, system->switches[i].bounds,
                        armed->depth < 0 ? (Bounds){armed->depth, 0}
                                         : (Bounds){0, just_above(armed->depth)});
    }
}

bool check_rearmings(const Lane *lane) {
    Pool *pool = lane->pool;
    bool tripped = false;
    lane->run->armed = false;
    for (int i = 0; i < pool->system->switch_count; i++) {
        Rearming *armed = &lane->run->rearmings[i];
        if (armed->event < 0) continue;
        const double signal = signal_of(lane, i);
        const bool same_side = (signal < 0) == (armed->depth < 0);
        const bool deeper = same_side && fabs(signal) > fabs(armed->depth);
        if (deeper) {
            pool->batch.holds[armed->event] &= ~lane_bit(lane->index);
            pool->instant.crossed[i] |= lane_bit(lane->index);
            tripped = true;
        }
        if (deeper || !same_side || !armed->lasting) armed->event = -1;
        lane->run->armed = lane->run->armed || armed->event >= 0;
        lane_set_bounds(lane, pool->system->switches[i].bounds, bounds_of_sign(signal));
    }
    return tripped;
}
