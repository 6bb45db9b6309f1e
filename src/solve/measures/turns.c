// The period of a swing that decays, grows or drifts, from the times of its peaks or its troughs.
//
// ACC_VALUE is the furthest that the signal has gone in its present direction, times that
// direction, and ACC_OTHER is when. That becomes a turn once the signal has come back by
// TURN_DEPTH.
#include "numerics/extremes.h"
#include "solve/measures/rules.h"

#include <math.h>

// A turn is so many times deeper than the noise and, after a whole cycle, this share of the
// greatest swing: fainter ones are too ill-timed to help (hard/measures/periods).
static const double ABOVE_NOISE = 100;
static const double FADED = 0.01;
// The heights of turns may go to and fro by this share of the swings; more is another mode.
static const double ZIGZAG = 0.004;

static double *side_slot(const Observed *at, double direction, int slot) {
    return observer_slot(at->lane, at->observer, TURN_SIDES + (direction < 0) * SIDE_SLOTS + slot);
}

static double *own_slot(const Observed *at, int slot) {
    return observer_slot(at->lane, at->observer, slot);
}

static void add_to_side(const Observed *at, double direction, Peak turn) {
    const double count = (*side_slot(at, direction, SIDE_COUNT))++;
    const double interval = turn.time - *side_slot(at, direction, SIDE_TIME);
    const double rise = turn.value - *side_slot(at, direction, SIDE_HEIGHT);
    double *shortest = side_slot(at, direction, SIDE_SHORTEST);
    double *longest = side_slot(at, direction, SIDE_LONGEST);
    if (count == 0) *side_slot(at, direction, SIDE_FIRST) = turn.time;
    if (count > 0) *side_slot(at, direction, rise > 0 ? SIDE_RISES : SIDE_FALLS) += fabs(rise);
    if (count == 1 || interval < *shortest) *shortest = interval;
    if (count == 1 || interval > *longest) *longest = interval;
    *side_slot(at, direction, SIDE_TIME) = turn.time;
    *side_slot(at, direction, SIDE_HEIGHT) = turn.value;
}

static void add_turn(const Observed *at, double direction, Peak turn) {
    const double before = *side_slot(at, 1, SIDE_COUNT) + *side_slot(at, -1, SIDE_COUNT);
    const double swing = turn.value + *side_slot(at, -direction, SIDE_HEIGHT);
    // The window's start is no turn, but the first swing is taken from there.
    if (before == 0 && !(swing > *own_slot(at, TURN_DEPTH))) {
        *side_slot(at, direction, SIDE_HEIGHT) = turn.value;
        return;
    }
    add_to_side(at, direction, turn);
    if (before == 0) return;
    *own_slot(at, TURN_SWINGS) += swing;
    *own_slot(at, TURN_WIDEST) = fmax(*own_slot(at, TURN_WIDEST), swing);
    if (before >= 2)
        *own_slot(at, TURN_DEPTH) =
            fmax(*own_slot(at, TURN_DEPTH), FADED * *own_slot(at, TURN_WIDEST));
}

static double noise_near(const Observed *at, double time) {
    const Sampled *signal = LANE_SIGNAL(at->lane, &at->observer->channel);
    const unsigned draw = (unsigned)*lane_slot(at->lane, RUN_STEPS) + 1;
    return signal->noise(signal->context, time) + signal->rounding(signal->context, NAN, draw);
}

static void visit(const void *context, double time, double value) {
    const Observed *at = context;
    double *direction = own_slot(at, TURN_DIRECTION);
    double *furthest = own_slot(at, ACC_VALUE);
    double *depth = own_slot(at, TURN_DEPTH);
    if (*direction == 0) {
        *direction = 1;
        *side_slot(at, -1, SIDE_HEIGHT) = -value;
    }
    const double ahead = *direction * value;
    if (*furthest - ahead > *depth) *depth = fmax(*depth, ABOVE_NOISE * noise_near(at, time));
    if (*furthest - ahead > *depth) {
        add_turn(at, *direction, (Peak){*furthest, *own_slot(at, ACC_OTHER)});
        *direction = -*direction;
    } else if (!(ahead > *furthest)) {
        return;
    }
    *furthest = *direction * value;
    *own_slot(at, ACC_OTHER) = time;
}

void take_turns(const Lane *lane, const Observer *observer, double from, double until) {
    each_turning_point(LANE_SIGNAL(lane, &observer->channel), from, until, visit,
                       &(Observed){lane, observer});
}

// With one interval, its two halves are all that can be compared.
static double unevenness(const Observed *at, double side, double mean) {
    const double count = *side_slot(at, side, SIDE_COUNT);
    if (count > 2)
        return (*side_slot(at, side, SIDE_LONGEST) - *side_slot(at, side, SIDE_SHORTEST)) / mean;
    if (count < 2 || *side_slot(at, -side, SIDE_COUNT) > 2) return INFINITY;
    const double first = *side_slot(at, side, SIDE_FIRST);
    const double other = *side_slot(at, -side, SIDE_FIRST);
    const double between = other > first ? other : *side_slot(at, -side, SIDE_TIME);
    return fabs(2 * (between - first) / mean - 1);
}

void finish_turns(const Ending *ending) {
    const Observed at = {ending->lane, ending->observer};
    double zigzag = 0;
    for (int side = 1; side >= -1; side -= 2) {
        zigzag += fmin(*side_slot(&at, side, SIDE_RISES), *side_slot(&at, side, SIDE_FALLS));
    }
    ending->results[1] = INFINITY;
    for (int side = 1; side >= -1 && zigzag <= ZIGZAG * *own_slot(&at, TURN_SWINGS); side -= 2) {
        const double intervals = *side_slot(&at, side, SIDE_COUNT) - 1;
        const double mean =
            (*side_slot(&at, side, SIDE_TIME) - *side_slot(&at, side, SIDE_FIRST)) / intervals;
        const double uneven = unevenness(&at, side, mean);
        if (!(uneven <= UNEVEN_INTERVALS && uneven / intervals < ending->results[1])) continue;
        ending->results[0] = mean;
        ending->results[1] = uneven / intervals;
    }
}
