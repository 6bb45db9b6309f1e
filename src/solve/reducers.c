#include "solve/reducers.h"

#include "solve/extremes.h"
#include "solve/notes.h"
#include "solve/quadrature.h"
#include "solve/recorder.h"
#include "solve/roots.h"
#include "solve/stretch.h"

#include <float.h>
#include <math.h>

// Crossings are even while the longest and the shortest interval differ by this share of the mean.
static const double UNEVEN = 0.05;

// The window of a run that has ended.
typedef struct Ending {
    const Lane *lane;
    const Watch *watch;
    double from, until;
    double *results;
} Ending;

typedef struct ReducerRule {
    void (*take_stretch)(const Lane *lane, const Watch *watch, double from, double until);
    void (*take_step)(const Lane *lane, const Watch *watch);
    void (*finish)(const Ending *ending);
} ReducerRule;

static double signal_at(const Lane *lane, const Watch *watch, const Leaves *leaves) {
    const Pool *pool = lane->pool;
    double value = NAN;
    lane_evaluate(lane, &pool->formulas->signals[watch - pool->problem->watches], &watch->signal, 1,
                  leaves, &value);
    return value;
}

static double signal_now(const Lane *lane, const Watch *watch) {
    const Leaves leaves = lane_leaves(lane);
    return signal_at(lane, watch, &leaves);
}

static double tally(const Ending *ending, int slot) {
    return *watch_slot(ending->lane, ending->watch, slot);
}

static double without_limit(double value) {
    return fabs(value) >= 0.1 * PROBE_LIMIT ? value * INFINITY : value;
}

static void take_max(const Lane *lane, const Watch *watch, double from, double until) {
    Peak best = {*watch_slot(lane, watch, TALLY_VALUE), *watch_slot(lane, watch, TALLY_OTHER)};
    if (!isnan(best.value)) climb(lane, watch_channel(watch), 1, from, until, &best);
    if (!isnan(best.value) && watch->of_size)
        climb(lane, watch_channel(watch), -1, from, until, &best);
    *watch_slot(lane, watch, TALLY_VALUE) = best.value;
    *watch_slot(lane, watch, TALLY_OTHER) = best.time;
}

// The run's last moment may follow an action or a switch, or be all there is of the window.
static bool sees_last_moment(const Ending *ending) {
    const double now = *lane_slot(ending->lane, RUN_TIME);
    return ending->from == now ||
           (tally(ending, TALLY_UNTIL) > now && ending->lane->job->cuts.last_time == now &&
            ending->lane->job->cuts.changed);
}

static void finish_max(const Ending *ending) {
    Peak best = {without_limit(tally(ending, TALLY_VALUE)), tally(ending, TALLY_OTHER)};
    if (sees_last_moment(ending) && !isnan(best.value)) {
        const double last = signal_now(ending->lane, ending->watch);
        if (!(last <= best.value)) best = (Peak){last, ending->until};
    }
    ending->results[0] = ending->watch->of_size ? best.value + 0.0 : best.value; // never -0
    ending->results[1] = best.time;
}

static void take_drift(const Lane *lane, const Watch *watch, double from, double until) {
    double *drift = watch_slot(lane, watch, TALLY_VALUE);
    double *origin = watch_slot(lane, watch, TALLY_OTHER);
    if (isnan(*drift)) return;
    const Channel channel = watch_channel(watch);
    const double noise = *watch_slot(lane, watch, TALLY_NOISE) = probe_noise(lane, channel, until);
    Piece piece;
    probe_piece(lane, channel, from, until, &piece);
    if (isnan(*origin)) *origin = piece.value[0];
    Peak sides[2] = {{piece.high, from}, {-piece.low, from}};
    for (int side = 0; side < 2 && piece.high - piece.low > 100 * noise; side++) {
        const double sign = side == 0 ? 1 : -1;
        sides[side].value = fmax(sides[side].value, sign * *origin + *drift);
        climb(lane, channel, sign, from, until, &sides[side]);
    }
    const double reach = fmax(sides[0].value - *origin, sides[1].value + *origin);
    const bool lost =
        isnan(piece.tail + sides[0].value + sides[1].value) || fabs(*origin) >= PROBE_LIMIT;
    *drift = lost ? NAN : fmax(*drift, reach);
}

static void finish_drift(const Ending *ending) {
    double drift = without_limit(tally(ending, TALLY_VALUE));
    double origin = tally(ending, TALLY_OTHER);
    if (sees_last_moment(ending) && !isnan(drift)) {
        const double last = signal_now(ending->lane, ending->watch);
        if (isnan(origin)) origin = last;
        if (!(fabs(last - origin) <= drift)) drift = fabs(last - origin);
    }
    ending->results[0] = drift;
    ending->results[1] = origin;
}

static void finish_integral(const Ending *ending) {
    ending->results[0] = tally(ending, TALLY_VALUE);
    ending->results[1] = ending->until - ending->from;
}

// TALLY_VALUE counts the crossings that matter, or is NaN once the signal has been.
static void note_crossing(const Lane *lane, const void *context, double time, double value) {
    const Watch *watch = context;
    double *count = watch_slot(lane, watch, TALLY_VALUE);
    if (isnan(value)) *count = NAN;
    if ((value >= 0) != (watch->reducer->kind == REDUCE_PERIOD)) return;
    const double interval = time - *watch_slot(lane, watch, TALLY_OTHER);
    double *shortest = watch_slot(lane, watch, TALLY_SHORTEST);
    double *longest = watch_slot(lane, watch, TALLY_LONGEST);
    if (*count == 0) *watch_slot(lane, watch, TALLY_FIRST) = time;
    if (*count == 1 || interval < *shortest) *shortest = interval;
    if (*count == 1 || interval > *longest) *longest = interval;
    *watch_slot(lane, watch, TALLY_OTHER) = time;
    *count += 1;
}

void reducer_take_crossing(const Lane *lane, const Watch *watch, double time, double value) {
    note_crossing(lane, watch, time, value);
    lane_set_bounds(lane, watch->tally + TALLY_BOUNDS, bounds_of_sign(value));
}

static void take_crossings(const Lane *lane, const Watch *watch, double from, double until) {
    Bounds bounds = lane_bounds(lane, watch->tally + TALLY_BOUNDS);
    if (bounds.lower == bounds.upper) {
        Piece piece;
        probe_piece(lane, watch_channel(watch), from, until, &piece);
        bounds = bounds_of_sign(piece.value[0]);
        if (isnan(piece.value[0])) *watch_slot(lane, watch, TALLY_VALUE) = NAN;
    }
    bounds =
        each_sign_change(lane, watch_channel(watch), bounds, from, until, note_crossing, watch);
    lane_set_bounds(lane, watch->tally + TALLY_BOUNDS, bounds);
}

static void finish_period(const Ending *ending) {
    const double count = tally(ending, TALLY_VALUE);
    const double mean = (tally(ending, TALLY_OTHER) - tally(ending, TALLY_FIRST)) / (count - 1);
    const bool even = tally(ending, TALLY_LONGEST) - tally(ending, TALLY_SHORTEST) <= UNEVEN * mean;
    if (isnan(count) || (count >= 2 && even)) ending->results[0] = mean;
}

static void finish_settle(const Ending *ending) {
    const double count = tally(ending, TALLY_VALUE);
    bool outside = tally(ending, TALLY_BOUNDS + BOUND_LOWER) == 0;
    if (sees_last_moment(ending)) outside = !(signal_now(ending->lane, ending->watch) <= 0);
    if (isnan(count)) {
        ending->results[0] = NAN;
    } else if (!outside) {
        ending->results[0] = count > 0 ? tally(ending, TALLY_OTHER) : ending->from;
    }
}

static void finish_count(const Ending *ending) {
    ending->results[0] = tally(ending, TALLY_VALUE);
}

static void finish_record(const Ending *ending) {
    if (sees_last_moment(ending))
        record_moment(ending->lane, ending->watch, signal_now(ending->lane, ending->watch));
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

void reducer_examine(const Lane *lane, const Watch *watch) {
    const ReducerRule *rule = &RULES[watch->reducer->kind];
    if (rule->take_step) {
        rule->take_step(lane, watch);
        return;
    }
    Stretches stretches = stretches_of(lane, watch, lane->pool->end[lane->index]);
    while (stretches_next(&stretches)) {
        rule->take_stretch(lane, watch, stretches.from, stretches.until);
    }
}

// A closed window is NaN at both ends: nothing is taken, and the results stay as they are.
static void close_window(const Lane *lane, const Watch *watch) {
    *watch_slot(lane, watch, TALLY_FROM) = *watch_slot(lane, watch, TALLY_UNTIL) = NAN;
}

static void take_moment(const Lane *lane, const Watch *watch, const Leaves *leaves) {
    double *results = &lane->job->results[watch->reducer->result];
    results[0] = signal_at(lane, watch, leaves);
    results[1] = leaves->time;
}

static bool awaits_time(const Lane *lane, const Watch *watch) {
    return watch->reducer->kind == REDUCE_AT && watch->reducer->from.kind == MOMENT_TIME &&
           !isnan(*watch_slot(lane, watch, TALLY_FROM));
}

static void schedule_moments(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    double next = INFINITY;
    for (int i = 0; i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        if (awaits_time(lane, watch)) next = fmin(next, *watch_slot(lane, watch, TALLY_FROM));
    }
    *lane_slot(lane, RUN_NEXT_MOMENT) = next;
}

// A time such as 3*0.1 means the stop, 0.3, though it lies a rounding beyond it.
static void snap_to_run(const Lane *lane, double *time) {
    const double start = *lane_slot(lane, RUN_START);
    const double stop = *lane_slot(lane, RUN_STOP);
    if (*time > stop && *time - stop <= 4 * DBL_EPSILON * fabs(stop)) *time = stop;
    if (*time < start && start - *time <= 4 * DBL_EPSILON * fabs(start)) *time = start;
}

static bool can_be_taken(const Lane *lane, const Watch *watch) {
    for (int i = 0; i < watch->need_count; i++) {
        if (is_missing(*lane_slot(lane, watch->needs[i]))) return false;
    }
    double *from = watch_slot(lane, watch, TALLY_FROM);
    double *until = watch_slot(lane, watch, TALLY_UNTIL);
    snap_to_run(lane, from);
    snap_to_run(lane, until);
    if ((isnan(*from) && !is_missing(*from)) || (isnan(*until) && !is_missing(*until))) {
        fail_run(lane, "a time in %s is not a number", watch->reducer->owner);
    }
    return *from >= *lane_slot(lane, RUN_START) && !isnan(*until);
}

void reducers_begin(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    bool timed = false;
    for (int i = 0; i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        if (!can_be_taken(lane, watch)) close_window(lane, watch);
        timed = timed || awaits_time(lane, watch);
        if (watch->reducer->kind != REDUCE_AT ||
            *watch_slot(lane, watch, TALLY_FROM) != *lane_slot(lane, RUN_START))
            continue;
        const Leaves leaves = lane_leaves(lane);
        take_moment(lane, watch, &leaves);
        close_window(lane, watch);
    }
    if (timed) schedule_moments(lane);
}

static Leaves leaves_within_step(const Lane *lane, double time, bool with_integrals) {
    const Problem *problem = lane->pool->problem;
    Formulas *formulas = lane->pool->formulas;
    const Leaves leaves = probe_leaves(lane, time);
    double times[PROBE_POINTS];
    for (int point = 0; point < PROBE_POINTS; point++) {
        times[point] = time;
    }
    for (int i = 0; with_integrals && i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        if (watch->running < 0) continue;
        double values[PROBE_POINTS];
        running_integral(lane, watch, times, values);
        formulas->integrals[watch->reducer - problem->study->reducers] = values[0];
    }
    return leaves;
}

void reducers_take_moments(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    for (int i = 0; i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        const double time = *watch_slot(lane, watch, TALLY_FROM);
        if (!awaits_time(lane, watch) || time > lane->pool->end[lane->index]) continue;
        const Leaves leaves = leaves_within_step(
            lane, time, expr_uses(problem->graph, watch->signal) & USES_INTEGRAL);
        take_moment(lane, watch, &leaves);
        close_window(lane, watch);
    }
    schedule_moments(lane);
}

// Which firing the edge waits for; NaN if it does not wait for this event.
static double awaited_firing(const Lane *lane, const Watch *watch, int edge, int event) {
    const Moment *moment = edge == TALLY_FROM ? &watch->reducer->from : &watch->reducer->until;
    if (moment->kind != MOMENT_EVENT || moment->event != event ||
        *watch_slot(lane, watch, edge) != INFINITY)
        return NAN;
    if (moment->nth == EXPR_NONE || moment->nth == EXPR_ZERO) return 1;
    const Pool *pool = lane->pool;
    const Leaves leaves = {.parameter = lane->job->parameters, .result = lane->job->results};
    double nth = NAN;
    lane_evaluate(lane,
                  &pool->formulas->firing_numbers[2 * (watch - pool->problem->watches) + edge],
                  &moment->nth, 1, &leaves, &nth);
    if (!is_missing(nth) && (nth != floor(nth) || nth == 0 || nth < -1)) {
        fail_run(lane, "%s asks for firing number %g; firings count from 1, and -1 is the last",
                 watch->reducer->owner, nth);
    }
    return nth;
}

void reducers_note_event(const Lane *lane, int event) {
    const Problem *problem = lane->pool->problem;
    const double now = *lane_slot(lane, RUN_TIME);
    const double firings = lane->job->firings[event];
    for (int i = 0; i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        const double opening = awaited_firing(lane, watch, TALLY_FROM, event);
        if (watch->reducer->kind == REDUCE_AT) {
            if (opening != firings && opening != -1) continue;
            const Leaves leaves = lane_leaves(lane);
            take_moment(lane, watch, &leaves);
            continue;
        }
        double *from = watch_slot(lane, watch, TALLY_FROM);
        double *until = watch_slot(lane, watch, TALLY_UNTIL);
        if (*from <= now && awaited_firing(lane, watch, TALLY_UNTIL, event) <= firings)
            *until = now;
        if (opening == firings) *from = now;
        if (watch->reducer->kind == REDUCE_COUNT && watch->reducer->event == event) {
            *watch_slot(lane, watch, TALLY_VALUE) += *from <= now && now <= *until;
        }
    }
}

void reducers_finish(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    const Leaves leaves = lane_leaves(lane);
    for (int i = 0; i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        const Reducer *reducer = watch->reducer;
        const double from = *watch_slot(lane, watch, TALLY_FROM);
        const double until = *watch_slot(lane, watch, TALLY_UNTIL);
        if (reducer->kind == REDUCE_AT) {
            if (reducer->from.kind == MOMENT_END && !isnan(from)) take_moment(lane, watch, &leaves);
            continue;
        }
        const Ending ending = {lane, watch, reducer->from.kind == MOMENT_END ? leaves.time : from,
                               until == INFINITY ? leaves.time : until,
                               &lane->job->results[reducer->result]};
        if (!isnan(from) && ending.from <= ending.until && ending.until <= leaves.time)
            RULES[reducer->kind].finish(&ending);
    }
}
