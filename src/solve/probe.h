// A close look at one lane's step: its signals at any times, from the dense output.
#ifndef SWEEP_SOLVE_PROBE_H
#define SWEEP_SOLVE_PROBE_H

#include "solve/chebyshev.h"

// Infinite values come back as this, so that they can be compared and subtracted.
#define PROBE_LIMIT 1e300

// A sampled signal.
typedef struct Channel {
    int sample;
    int level;
} Channel;

// `times` never decrease, and lie within the step.
void probe_values(const Lane *lane, Channel channel, const double times[PROBE_POINTS],
                  double values[PROBE_POINTS]);
void probe_piece(const Lane *lane, Channel channel, double from, double until, Piece *piece);
// How much the signal changes at `time` when the states move by their tolerances.
double probe_noise(const Lane *lane, Channel channel, double time);

// Leaves the states at `times` in the probe, for probe_state.
void probe_states(const Lane *lane, const double times[PROBE_POINTS]);
// That moment, for formulas. Valid until the lane's leaves are next asked for.
Leaves probe_leaves(const Lane *lane, double time);
double probe_state(const Pool *pool, int point, int state);

// Samples level 0 at the lane's present time and states, between steps, for probe_sample.
void probe_present(const Lane *lane);
double probe_sample(const Pool *pool, int point, int sample);

#endif
