// Finds where a signal leaves its bounds, even if it comes back before the
// next sample.
#ifndef SWEEP_NUMERICS_ROOTS_H
#define SWEEP_NUMERICS_ROOTS_H

#include "numerics/sampled.h"

#include <stdbool.h>

// lower <= value < upper; or, if `lower` is NaN, no value at all.
typedef struct Bounds {
    double lower, upper;
} Bounds;

bool bounds_hold(Bounds bounds, double value);
Bounds bounds_of_sign(double value);

// Neighbouring times, as far as rounding allows.
typedef struct Crossing {
    double inside, outside;
    double value; // at the second
} Crossing;

// The first crossing from `from` to `until`. False if there is none.
bool first_crossing(const Sampled *signal, Bounds bounds, double from, double until,
                    Crossing *crossing);

// Reports every change of sign in order, starting from `bounds`, only as exactly as the tolerance
// asks. Gives the bounds that hold at the end.
typedef void (*SignChange)(const void *context, double time, double value);
Bounds each_sign_change(const Sampled *signal, Bounds bounds, double from, double until,
                        SignChange report, const void *context);

#endif
