// Finds where a signal leaves its bounds within one lane's step, even if it comes back before the
// next sample.
#ifndef SWEEP_SOLVE_ROOTS_H
#define SWEEP_SOLVE_ROOTS_H

#include "solve/probe.h"

// lower <= value < upper; or, if `lower` is NaN, no value at all.
typedef struct Bounds {
    double lower, upper;
} Bounds;

bool bounds_hold(Bounds bounds, double value);
Bounds bounds_of_sign(double value);
Bounds lane_bounds(const Lane *lane, int slots);
void lane_set_bounds(const Lane *lane, int slots, Bounds bounds);
// The mode that a guard has at this value of its signal, and the bounds within which it stays.
double guard_mode(const Lane *lane, const Switch *guard, double value, Bounds *bounds);

// Neighbouring times, as far as rounding allows.
typedef struct Crossing {
    double inside, outside;
    double value; // at the second
} Crossing;

// The first crossing from `from` to `until`. False if there is none.
bool first_crossing(const Lane *lane, Channel channel, Bounds bounds, double from, double until,
                    Crossing *crossing);

// Reports every change of sign in order, starting from `bounds`, only as exactly as the tolerance
// asks. Gives the bounds that hold at the end.
typedef void (*SignChange)(const Lane *lane, const void *context, double time, double value);
Bounds each_sign_change(const Lane *lane, Channel channel, Bounds bounds, double from, double until,
                        SignChange report, const void *context);

#endif
