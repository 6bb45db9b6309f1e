// Changes of sign: the last one, for settling, and their rhythm, for a period.
//
// A slower mode shows in the lengths of the half cycles even where the upward crossings are even,
// so each half cycle is compared with those one to MOST_CYCLES cycles before it.
#include "solve/dense/bounds.h"
#include "solve/measures/rules.h"

#include <math.h>

// Shares of the period. Half cycles that change by more than the first, on average, are not alike;
// if they change by the second, they may repeat after several cycles, to the third of that change
// (hard/measures/periods).
static const double UNLIKE = 0.004;
static const double CLEARLY_UNLIKE = 1e-3;
static const double REPEATING = 0.01;
// A steady swing's half cycles change by so many times rtol, and the least and most of that.
static const double STEADY_TOLERANCES = 30;
static const double STEADIEST = 1e-11;
static const double LEAST_STEADY = 1e-4;

static void compare_half_cycles(const Lane *lane, const Observer *observer, double time) {
    const double count = (*observer_slot(lane, observer, ACC_CROSSINGS))++;
    double times[1 + KEPT_CROSSINGS] = {time};
    for (int back = 0; back < KEPT_CROSSINGS; back++) {
        double *kept = observer_slot(lane, observer, ACC_LATEST + back);
        times[back + 1] = *kept;
        *kept = times[back];
    }
    for (int cycles = 1; cycles <= MOST_CYCLES && count > 2 * cycles; cycles++) {
        *observer_slot(lane, observer, ACC_CHANGES + cycles - 1) +=
            fabs((times[0] - times[1]) - (times[2 * cycles] - times[2 * cycles + 1]));
    }
}

// ACC_VALUE counts the crossings that matter, or is NaN once the signal has been.
static void note_crossing(const void *context, double time, double value) {
    const Lane *lane = ((const Observed *)context)->lane;
    const Observer *observer = ((const Observed *)context)->observer;
    double *count = observer_slot(lane, observer, ACC_VALUE);
    if (isnan(value)) *count = NAN;
    if (observer->kind == REDUCE_PERIOD) compare_half_cycles(lane, observer, time);
    if ((value >= 0) != (observer->kind == REDUCE_PERIOD)) return;
    if (observer->kind == REDUCE_PERIOD) {
        const double interval = time - *observer_slot(lane, observer, ACC_OTHER);
        double *shortest = observer_slot(lane, observer, ACC_SHORTEST);
        double *longest = observer_slot(lane, observer, ACC_LONGEST);
        if (*count == 0) *observer_slot(lane, observer, ACC_FIRST) = time;
        if (*count == 1 || interval < *shortest) *shortest = interval;
        if (*count == 1 || interval > *longest) *longest = interval;
    }
    *observer_slot(lane, observer, ACC_OTHER) = time;
    *count += 1;
}

void take_one_crossing(const Lane *lane, const Observer *observer, double time, double value) {
    note_crossing(&(Observed){lane, observer}, time, value);
    lane_set_bounds(lane, observer->accumulator + ACC_BOUNDS, bounds_of_sign(value));
}

void take_crossings(const Lane *lane, const Observer *observer, double from, double until) {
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

// By how much a half cycle differs from the one so many cycles before; NaN without enough of them.
static double mean_change(const Ending *ending, int cycles) {
    const double compared = ending_slot(ending, ACC_CROSSINGS) - 1 - 2 * cycles;
    const double needed = cycles == 1 ? 1 : 2 * cycles;
    return compared >= needed ? ending_slot(ending, ACC_CHANGES + cycles - 1) / compared : NAN;
}

// The mean length of the whole groups of so many cycles.
static double mean_of_groups(const Ending *ending, int cycles) {
    const double intervals = ending_slot(ending, ACC_VALUE) - 1;
    const int left_over = (int)fmod(intervals, cycles);
    const int last_rise = ending_slot(ending, ACC_LATEST) != ending_slot(ending, ACC_OTHER);
    const double end = ending_slot(ending, ACC_LATEST + last_rise + 2 * left_over);
    return (end - ending_slot(ending, ACC_FIRST)) / ((intervals - left_over) / cycles);
}

void finish_period(const Ending *ending) {
    const double count = ending_slot(ending, ACC_VALUE);
    if (isnan(count)) ending->results[0] = NAN;
    ending->results[1] = isnan(count) ? 0 : INFINITY;
    if (!(count >= 2)) return;
    const double first = ending_slot(ending, ACC_FIRST);
    const double last = ending_slot(ending, ACC_OTHER);
    const double mean = (last - first) / (count - 1);
    const double change = mean_change(ending, 1) / mean;
    for (int cycles = 2; cycles <= MOST_CYCLES && change > CLEARLY_UNLIKE; cycles++) {
        if (!(mean_change(ending, cycles) / mean < fmin(REPEATING * change, CLEARLY_UNLIKE)))
            continue;
        ending->results[0] = mean_of_groups(ending, cycles);
        ending->results[1] = 0;
        return;
    }
    const double spread = ending_slot(ending, ACC_LONGEST) - ending_slot(ending, ACC_SHORTEST);
    // A ringing that dies away from the level leaves it for good.
    const double idle = fmax(first - ending->from, ending->until - last);
    if (spread > UNEVEN_INTERVALS * mean || change > UNLIKE ||
        (isnan(change) && idle > (1 + UNEVEN_INTERVALS) * mean))
        return;
    const double steady =
        fmin(fmax(STEADY_TOLERANCES * *lane_slot(ending->lane, RUN_RTOL), STEADIEST), LEAST_STEADY);
    ending->results[0] = mean;
    ending->results[1] = isnan(change) ? UNLIKE : change > steady ? change : 0;
}

void finish_settle(const Ending *ending) {
    const double count = ending_slot(ending, ACC_VALUE);
    bool outside = ending_slot(ending, ACC_BOUNDS + BOUND_LOWER) == 0;
    if (sees_last_moment(ending)) outside = !(last_value(ending) <= 0);
    if (isnan(count)) {
        ending->results[0] = NAN;
    } else if (!outside) {
        ending->results[0] = count > 0 ? ending_slot(ending, ACC_OTHER) : ending->from;
    }
}
