// The greatest value of a signal over a stretch of time.
#ifndef SWEEP_NUMERICS_EXTREMES_H
#define SWEEP_NUMERICS_EXTREMES_H

#include "numerics/sampled.h"

typedef struct Peak {
    double value, time;
} Peak;

// Raises `best` to the greatest of sign*signal from `from` to `until`; NaN if the signal ever is.
void climb(const Sampled *signal, double sign, double from, double until, Peak *best);

// Visits points of the signal in order, among which are all its peaks and troughs.
typedef void (*PointVisitor)(const void *context, double time, double value);
void each_turning_point(const Sampled *signal, double from, double until, PointVisitor visit,
                        const void *context);

#endif
