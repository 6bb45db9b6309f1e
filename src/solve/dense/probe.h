// A close look at one lane's step: its signals at any times, from the dense output.
#ifndef SWEEP_SOLVE_DENSE_PROBE_H
#define SWEEP_SOLVE_DENSE_PROBE_H

#include "numerics/sampled.h"
#include "solve/pool.h"

typedef struct LaneSignal {
    const Lane *lane;
    const Channel *channel;
    Sampled sampled;
} LaneSignal;

const Sampled *lane_signal(LaneSignal *signal);
// A channel over the lane's step. It lasts to the end of the block.
#define LANE_SIGNAL(of_lane, of_channel)                                                           \
    lane_signal(&(LaneSignal){.lane = (of_lane), .channel = (of_channel)})

// `times` never decrease, and lie within the step.
void probe_values(const Lane *lane, const Channel *channel, const double times[PIECE_POINTS],
                  double values[PIECE_POINTS]);
void probe_piece(const Lane *lane, const Channel *channel, double from, double until, Piece *piece);
// How much the signal changes at `time` when the states move by their tolerances.
double probe_noise(const Lane *lane, const Channel *channel, double time);
// And when they move by the rounding that many steps can gather.
double probe_rounding(const Lane *lane, const Channel *channel, double time);

// Leaves all samples of a level in the probe, for probe_sample.
void probe_level(const Lane *lane, int level, const double times[PIECE_POINTS]);
// Leaves the states at `times` in the probe, for probe_state.
void probe_states(const Lane *lane, const double times[PIECE_POINTS]);
// Valid until a point of the lane is next asked for.
Point probe_point(const Lane *lane, double time);
double probe_state(const Pool *pool, int point, int state);

double probe_sample(const Pool *pool, int point, int sample);

#endif
