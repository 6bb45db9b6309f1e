// The greatest value of a signal within one lane's step, on the continuous solution.
#ifndef SWEEP_SOLVE_EXTREMES_H
#define SWEEP_SOLVE_EXTREMES_H

#include "solve/probe.h"

typedef struct Peak {
    double value, time;
} Peak;

// Raises `best` to the greatest of sign*signal from `from` to `until`; NaN if the signal ever is.
void climb(const Lane *lane, Channel channel, double sign, double from, double until, Peak *best);

#endif
