// The greatest value of a signal over a stretch of time.
#ifndef SWEEP_NUMERICS_EXTREMES_H
#define SWEEP_NUMERICS_EXTREMES_H

#include "numerics/sampled.h"

typedef struct Peak {
    double value, time;
} Peak;

// Raises `best` to the greatest of sign*signal from `from` to `until`; NaN if the signal ever is.
void climb(const Sampled *signal, double sign, double from, double until, Peak *best);

#endif
