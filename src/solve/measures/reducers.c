#include "solve/measures/reducers.h"

#include "base/missing.h"
#include "numerics/extremes.h"
#include "solve/failure.h"
#include "solve/lane_ops.h"
#include "solve/measures/integrals.h"
#include "solve/measures/moments.h"
#include "solve/measures/recorder.h"
#include "solve/measures/rules.h"

#include <float.h>
#include <math.h>

// A drift's extremes are refined only where its range is this many times its noise.
static const double CLIMB_ABOVE_NOISE = 100;

typedef struct ReducerRule {
    void (*take_stretch)(const Lane *lane, const Observer *observer, double from, double until);
    void (*take_step)(const Lane *lane, const Observer *observer);
    void (*finish)(const Ending *ending);
} ReducerRule;

static void take_drift(const Lane *lane, const Observer *observer, double from, double until) {
    double *drift = observer_slot(lane, observer, ACC_VALUE);
    double *origin = observer_slot(lane, observer, ACC_OTHER);
    if (isnan(*drift)) return;
    const Channel *channel = &observer->channel;
    const double noise = *observer_slot(lane, observer, ACC_NOISE) =
        probe_noise(lane, channel, until);
    Piece piece;
    probe_piece(lane, channel, from, until, &piece);
    if (isnan(*origin)) *origin = piece.value[0];
    Peak sides[2] = {{piece.high, from}, {-piece.low, from}};
    for (int side = 0; side < 2 && piece.high - piece.low > CLIMB_ABOVE_NOISE * noise; side++) {
        const double sign = side == 0 ? 1 : -1;
        sides[side].value = fmax(sides[side].value, sign * *origin + *drift);
        climb(LANE_SIGNAL(lane, channel), sign, from, until, &sides[side]);
    }
    const double reach = fmax(sides[0].value - *origin, sides[1].value + *origin);
    const bool lost =
        isnan(piece.tail + sides[0].value + sides[1].value) || fabs(*origin) >= SAMPLE_LIMIT;
    *drift = lost ? NAN : fmax(*drift, reach);
}

static void finish_drift(const Ending *ending) {
    double drift = without_limit(ending_slot(ending, ACC_VALUE));
    double origin = ending_slot(ending, ACC_OTHER);
    if (sees_last_moment(ending) && !isnan(drift)) {
        const double last = last_value(ending);
        if (isnan(origin)) origin = last;
        if (!(fabs(last - origin) <= drift)) drift = fabs(last - origin);
    }
    ending->results[0] = drift;
    ending->results[1] = origin;
}

static void finish_integral(const Ending *ending) {
    ending->results[0] = ending_slot(ending, ACC_VALUE);
    ending->results[1] = ending->until - ending->from;
}

static void finish_count(const Ending *ending) {
    ending->results[0] = ending_slot(ending, ACC_VALUE);
}

static void finish_record(const Ending *ending) {
    if (ending->lane->run->recorder->after_jumps || sees_last_moment(ending))
        record_moment(ending->lane, ending->observer, last_value(ending));
}

static const ReducerRule RULES[REDUCER_KIND_COUNT] = {
    [REDUCE_COUNT] = {.finish = finish_count},
    [REDUCE_MAX] = {.take_stretch = take_max, .finish = finish_max},
    [REDUCE_DRIFT] = {.take_stretch = take_drift, .finish = finish_drift},
    [REDUCE_INTEGRAL] = {.take_step = integrate_step, .finish = finish_integral},
    [REDUCE_PERIOD] = {.take_stretch = take_crossings, .finish = finish_period},
    [REDUCE_TURNS] = {.take_stretch = take_turns, .finish = finish_turns},
    [REDUCE_SETTLE] = {.take_stretch = take_crossings, .finish = finish_settle},
    [REDUCE_RECORD] = {.take_step = record_step, .finish = finish_record},
};

void reducer_examine(const Lane *lane, const Observer *observer) {
    const ReducerRule *rule = &RULES[observer->kind];
    if (rule->take_step) {
        rule->take_step(lane, observer);
        return;
    }
    Stretches stretches = stretches_of(lane, observer, lane->pool->step.end[lane->index]);
    while (stretches_next(&stretches)) {
        rule->take_stretch(lane, observer, stretches.from, stretches.until);
    }
}

// A closed window is NaN at both ends: nothing is taken, and the results stay as they are.
static void close_window(const Lane *lane, const Observer *observer) {
    *observer_slot(lane, observer, ACC_FROM) = *observer_slot(lane, observer, ACC_UNTIL) = NAN;
}

// A time such as 3*0.1 means the stop, 0.3, though it lies a rounding beyond it.
static void snap_to_run(const Lane *lane, double *time) {
    const double start = *lane_slot(lane, RUN_START);
    const double stop = *lane_slot(lane, RUN_STOP);
    if (*time > stop && *time - stop <= 4 * DBL_EPSILON * fabs(stop)) *time = stop;
    if (*time < start && start - *time <= 4 * DBL_EPSILON * fabs(start)) *time = start;
}

static bool can_be_taken(const Lane *lane, const Observer *observer) {
    for (int i = 0; i < observer->need_count; i++) {
        if (is_missing(*lane_slot(lane, observer->needs[i]))) return false;
    }
    double *from = observer_slot(lane, observer, ACC_FROM);
    double *until = observer_slot(lane, observer, ACC_UNTIL);
    snap_to_run(lane, from);
    snap_to_run(lane, until);
    if ((isnan(*from) && !is_missing(*from)) || (isnan(*until) && !is_missing(*until))) {
        fail_run(lane, "a time in %s is not a number", observer->owner);
    }
    return *from >= *lane_slot(lane, RUN_START) && !isnan(*until);
}

void reducers_begin(const Lane *lane) {
    const System *system = lane->pool->system;
    for (int i = 0; i < system->observer_count; i++) {
        const Observer *observer = &system->observers[i];
        if (!can_be_taken(lane, observer)) close_window(lane, observer);
    }
    moments_begin(lane);
}

void reducers_finish(const Lane *lane) {
    const System *system = lane->pool->system;
    const Point point = lane_point(lane);
    for (int i = 0; i < system->observer_count; i++) {
        const Observer *observer = &system->observers[i];
        const double from = *observer_slot(lane, observer, ACC_FROM);
        const double until = *observer_slot(lane, observer, ACC_UNTIL);
        if (observer->kind == REDUCE_AT) {
            moment_finish(lane, observer, &point);
            continue;
        }
        const Ending ending = {
            lane, observer, observer->from.kind == MOMENT_END ? point.time : from,
            until == INFINITY ? point.time : until, &lane->run->results[observer->result]};
        if (!isnan(from) && ending.from <= ending.until && ending.until <= point.time)
            RULES[observer->kind].finish(&ending);
    }
}
