// The greatest value, and when it is first reached. Peaks that the tolerance cannot tell apart are
// equal, so the first of them is kept beside the highest.
#include "numerics/extremes.h"
#include "numerics/roots.h"
#include "solve/measures/rules.h"

#include <math.h>

// The error between two peaks grows by about so many tolerances a step, and is trusted up to the
// second (hard/measures/equal_peaks).
static const double ERROR_OF_A_STEP = 0.5;
static const double MOST_TOLERANCES = 1000;

static Peak peak_in(const Lane *lane, const Observer *observer, int slots) {
    return (Peak){*observer_slot(lane, observer, slots), *observer_slot(lane, observer, slots + 1)};
}

static void keep_peak(const Lane *lane, const Observer *observer, int slots, Peak peak) {
    *observer_slot(lane, observer, slots) = peak.value;
    *observer_slot(lane, observer, slots + 1) = peak.time;
}

static double tolerance_at(const Lane *lane, const Observer *observer, double value) {
    return fmax(*observer_slot(lane, observer, ACC_NOISE),
                *lane_slot(lane, RUN_RTOL) * fabs(value));
}

// `peak` is complete. It takes the first one's place only if it is clearly higher.
static void compare_with_first(const Lane *lane, const Observer *observer, Peak peak, double now) {
    const Peak first = peak_in(lane, observer, ACC_FIRST_PEAK);
    const double steps = *lane_slot(lane, RUN_STEPS) * (peak.time - first.time) /
                         (now - *lane_slot(lane, RUN_START));
    const double tolerances = fmin(1 + ERROR_OF_A_STEP * fabs(steps), MOST_TOLERANCES);
    if (!(peak.value - first.value <= tolerances * tolerance_at(lane, observer, first.value)) ||
        first.value == -INFINITY)
        keep_peak(lane, observer, ACC_FIRST_PEAK, peak);
}

void begin_new_peak(const Lane *lane, const Observer *observer, double time) {
    compare_with_first(lane, observer, peak_in(lane, observer, ACC_VALUE), time);
    *observer_slot(lane, observer, ACC_NOISE) = probe_noise(lane, &observer->channel, time);
}

// When the first of the peaks from `from` on is reached that are as high as `best`.
static double first_as_high(const Lane *lane, const Observer *observer, double from, Peak best) {
    const Sampled *signal = LANE_SIGNAL(lane, &observer->channel);
    const double level = best.value - tolerance_at(lane, observer, best.value);
    Crossing up;
    Crossing down;
    if (!first_crossing(signal, (Bounds){observer->of_size ? -level : -INFINITY, level}, from,
                        best.time, &up))
        return best.time;
    const bool above = up.value >= level;
    if (!first_crossing(signal, above ? (Bounds){level, INFINITY} : (Bounds){-INFINITY, -level},
                        up.outside, best.time, &down))
        return best.time;
    Peak first = {-INFINITY, best.time};
    climb(signal, above ? 1 : -1, up.outside, down.outside, &first);
    return first.time;
}

static void climb_stretch(const Lane *lane, const Observer *observer, double from, double until,
                          Peak *best) {
    const Sampled *signal = LANE_SIGNAL(lane, &observer->channel);
    if (!isnan(best->value)) climb(signal, 1, from, until, best);
    if (!isnan(best->value) && observer->of_size) climb(signal, -1, from, until, best);
}

void take_max(const Lane *lane, const Observer *observer, double from, double until) {
    Peak before = peak_in(lane, observer, ACC_VALUE);
    if (observer->timed && before.value == -INFINITY) {
        climb_stretch(lane, observer, from, from, &before);
        keep_peak(lane, observer, ACC_VALUE, before);
    }
    Peak best = before;
    climb_stretch(lane, observer, from, until, &best);
    if (observer->timed && best.value > before.value) {
        if (best.value - before.value <= PEAK_ROUNDING * fabs(best.value)) {
            best.time = before.time;
        } else {
            if (before.time != from) begin_new_peak(lane, observer, best.time);
            if (best.time > from) best.time = first_as_high(lane, observer, from, best);
        }
    }
    keep_peak(lane, observer, ACC_VALUE, best);
}

void finish_max(const Ending *ending) {
    const Lane *lane = ending->lane;
    const Observer *observer = ending->observer;
    const double now = *lane_slot(lane, RUN_TIME);
    Peak best = {without_limit(ending_slot(ending, ACC_VALUE)), ending_slot(ending, ACC_OTHER)};
    if (observer->timed) compare_with_first(lane, observer, best, now);
    if (sees_last_moment(ending) && !isnan(best.value)) {
        const double last = last_value(ending);
        if (!(last <= best.value)) best = (Peak){last, ending->until};
        if (observer->timed) compare_with_first(lane, observer, best, now);
    }
    ending->results[0] = observer->of_size ? best.value + 0.0 : best.value; // never -0
    if (observer->timed) ending->results[1] = ending_slot(ending, ACC_FIRST_PEAK + 1);
}
