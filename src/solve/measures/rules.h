// What the files of the reducers' rules share.
#ifndef SWEEP_SOLVE_MEASURES_RULES_H
#define SWEEP_SOLVE_MEASURES_RULES_H

#include "solve/measures/stretch.h"

#include <float.h>

// Intervals are even while the longest and the shortest differ by this share of their mean.
#define UNEVEN_INTERVALS 0.05
// A peak that is higher by this share keeps its time, so one at the start stays there.
#define PEAK_ROUNDING (4 * DBL_EPSILON)

// The window of a run that has ended.
typedef struct Ending {
    const Lane *lane;
    const Observer *observer;
    double from, until;
    double *results;
} Ending;

// A context for the numerics' callbacks.
typedef struct Observed {
    const Lane *lane;
    const Observer *observer;
} Observed;

double ending_slot(const Ending *ending, int slot);
// The run's last moment may follow an action or a switch, or be all there is of the window.
bool sees_last_moment(const Ending *ending);
double last_value(const Ending *ending);
// Infinity, for what comes of SAMPLE_LIMIT.
double without_limit(double value);

// peaks.c
void take_max(const Lane *lane, const Observer *observer, double from, double until);
void finish_max(const Ending *ending);
// A timed maximum is about to be beaten at `time`, within the step, after the signal has been
// lower.
void begin_new_peak(const Lane *lane, const Observer *observer, double time);

// crossings.c
void take_crossings(const Lane *lane, const Observer *observer, double from, double until);
// The signal changes its sign at `time`, to that of `value`, and only then in the lane's step.
void take_one_crossing(const Lane *lane, const Observer *observer, double time, double value);
void finish_period(const Ending *ending);
void finish_settle(const Ending *ending);

// turns.c
void take_turns(const Lane *lane, const Observer *observer, double from, double until);
void finish_turns(const Ending *ending);

#endif
