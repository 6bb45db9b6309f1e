#include "solve/measures/reducers.h"

#include "base/missing.h"
#include "numerics/extremes.h"
#include "solve/dense/bounds.h"
#include "solve/failure.h"
#include "solve/lane_ops.h"
#include "solve/measures/integrals.h"
#include "solve/measures/moments.h"
#include "solve/measures/recorder.h"
#include "solve/measures/stretch.h"

#include <float.h>
#include <math.h>

// Crossings are even while the longest and the shortest interval differ by this share of the mean.
static const double UNEVEN = 0.05;
// A drift's extremes are refined only where its range is this many times its noise.
static const double CLIMB_ABOVE_NOISE = 100;

// The window of a run that has ended.
typedef struct Ending {
    const Lane *lane;
    const Observer *observer;
    double from, until;
    double *results;
} Ending;

typedef struct ReducerRule {
    void (*take_stretch)(const Lane *lane, const Observer *observer, double from, double until);
    void (*take_step)(const Lane *lane, const Observer *observer);
    void (*finish)(const Ending *ending);
} ReducerRule;

static double signal_now(const Lane *lane, const Observer *observer) {
    const Point point = lane_point(lane);
    return lane_value(lane, &observer->channel.formula, &point);
}

static double accumulator(const Ending *ending, int slot) {
    return *observer_slot(ending->lane, ending->observer, slot);
}

static double without_limit(double value) {
    return fabs(value) >= 0.1 * SAMPLE_LIMIT ? value * INFINITY : value;
}

static void take_max(const Lane *lane, const Observer *observer, double from, double until) {
    Peak best = {*observer_slot(lane, observer, ACC_VALUE),
                 *observer_slot(lane, observer, ACC_OTHER)};
    if (!isnan(best.value)) climb(LANE_SIGNAL(lane, &observer->channel), 1, from, until, &best);
    if (!isnan(best.value) && observer->of_size)
        climb(LANE_SIGNAL(lane, &observer->channel), -1, from, until, &best);
    *observer_slot(lane, observer, ACC_VALUE) = best.value;
    *observer_slot(lane, observer, ACC_OTHER) = best.time;
}

// The run's last moment may follow an action or a switch, or be all there is of the window.
static bool sees_last_moment(const Ending *ending) {
    const double now = *lane_slot(ending->lane, RUN_TIME);
    return ending->from == now ||
           (accumulator(ending, ACC_UNTIL) > now && ending->lane->run->history.last_time == now &&
            ending->lane->run->history.changed);
}

static void finish_max(const Ending *ending) {
    Peak best = {without_limit(accumulator(ending, ACC_VALUE)), accumulator(ending, ACC_OTHER)};
    if (sees_last_moment(ending) && !isnan(best.value)) {
        const double last = signal_now(ending->lane, ending->observer);
        if (!(last <= best.value)) best = (Peak){last, ending->until};
    }
    ending->results[0] = ending->observer->of_size ? best.value + 0.0 : best.value; // never -0
    ending->results[1] = best.time;
}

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
    double drift = without_limit(accumulator(ending, ACC_VALUE));
    double origin = accumulator(ending, ACC_OTHER);
    if (sees_last_moment(ending) && !isnan(drift)) {
        const double last = signal_now(ending->lane, ending->observer);
        if (isnan(origin)) origin = last;
        if (!(fabs(last - origin) <= drift)) drift = fabs(last - origin);
    }
    ending->results[0] = drift;
    ending->results[1] = origin;
}

static void finish_integral(const Ending *ending) {
    ending->results[0] = accumulator(ending, ACC_VALUE);
    ending->results[1] = ending->until - ending->from;
}

typedef struct Observed {
    const Lane *lane;
    const Observer *observer;
} Observed;

// ACC_VALUE counts the crossings that matter, or is NaN once the signal has been.
static void note_crossing(const void *context, double time, double value) {
    const Lane *lane = ((const Observed *)context)->lane;
    const Observer *observer = ((const Observed *)context)->observer;
    double *count = observer_slot(lane, observer, ACC_VALUE);
    if (isnan(value)) *count = NAN;
    if ((value >= 0) != (observer->kind == REDUCE_PERIOD)) return;
    const double interval = time - *observer_slot(lane, observer, ACC_OTHER);
    double *shortest = observer_slot(lane, observer, ACC_SHORTEST);
    double *longest = observer_slot(lane, observer, ACC_LONGEST);
    if (*count == 0) *observer_slot(lane, observer, ACC_FIRST) = time;
    if (*count == 1 || interval < *shortest) *shortest = interval;
    if (*count == 1 || interval > *longest) *longest = interval;
    *observer_slot(lane, observer, ACC_OTHER) = time;
    *count += 1;
}

void reducer_take_crossing(const Lane *lane, const Observer *observer, double time, double value) {
    note_crossing(&(Observed){lane, observer}, time, value);
    lane_set_bounds(lane, observer->accumulator + ACC_BOUNDS, bounds_of_sign(value));
}

static void take_crossings(const Lane *lane, const Observer *observer, double from, double until) {
    Bounds bounds = lane_bounds(lane, observer->accumulator + ACC_BOUNDS);
    if (bounds.lower == bounds.upper) {
        Piece piece;
        probe_piece(lane, &observer->channel, from, until, &piece);
        bounds = bounds_of_sign(piece.value[0]);
        if (isnan(piece.value[0])) *observer_slot(lane, observer, ACC_VALUE) = NAN;
    }
    bounds = each_sign_change(LANE_SIGNAL(lane, &observer->channel), bounds, from, until,
                              note_crossing, &(Observed){lane, observer});
    lane_set_bounds(lane, observer->accumulator + ACC_BOUNDS, bounds);
}

static void finish_period(const Ending *ending) {
    const double count = accumulator(ending, ACC_VALUE);
    const double mean =
        (accumulator(ending, ACC_OTHER) - accumulator(ending, ACC_FIRST)) / (count - 1);
    const bool even =
        accumulator(ending, ACC_LONGEST) - accumulator(ending, ACC_SHORTEST) <= UNEVEN * mean;
    if (isnan(count) || (count >= 2 && even)) ending->results[0] = mean;
}

static void finish_settle(const Ending *ending) {
    const double count = accumulator(ending, ACC_VALUE);
    bool outside = accumulator(ending, ACC_BOUNDS + BOUND_LOWER) == 0;
    if (sees_last_moment(ending)) outside = !(signal_now(ending->lane, ending->observer) <= 0);
    if (isnan(count)) {
        ending->results[0] = NAN;
    } else if (!outside) {
        ending->results[0] = count > 0 ? accumulator(ending, ACC_OTHER) : ending->from;
    }
}

static void finish_count(const Ending *ending) {
    ending->results[0] = accumulator(ending, ACC_VALUE);
}

static void finish_record(const Ending *ending) {
    if (sees_last_moment(ending))
        record_moment(ending->lane, ending->observer, signal_now(ending->lane, ending->observer));
}

static const ReducerRule RULES[REDUCER_KIND_COUNT] = {
    [REDUCE_COUNT] = {.finish = finish_count},
    [REDUCE_MAX] = {.take_stretch = take_max, .finish = finish_max},
    [REDUCE_DRIFT] = {.take_stretch = take_drift, .finish = finish_drift},
    [REDUCE_INTEGRAL] = {.take_step = integrate_step, .finish = finish_integral},
    [REDUCE_PERIOD] = {.take_stretch = take_crossings, .finish = finish_period},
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

void reducers_note_event(const Lane *lane, int event) {
    lane->pool->ops->note_firing(lane->pool, event, lane_bit(lane->index));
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
