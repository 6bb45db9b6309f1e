// Signals at the nodes of every lane's step, and the polynomial through the states there.
#ifndef SWEEP_SOLVE_DENSE_LANES_SAMPLE_H
#define SWEEP_SOLVE_DENSE_LANES_SAMPLE_H

#include "solve/lanes/common.h"

void sample_nodes(Pool *pool, int level, LaneSet lanes) PER_TARGET(sample_nodes);
// A sample of the first level at up to three places in each lane's step, given from -1 to 1.
void sample_within_step(Pool *pool, int v, int sample, int count, const Lanes *places,
                        Lanes *values) PER_TARGET(sample_within_step);
// Both give all samples of the first level for one vector, and leave the states in the probe: at a
// time within each lane's step, and at its end with each state moved by about its tolerance, in
// which no rtol counts above `loosest`.
const Lanes *sample_at_times(Pool *pool, int v, Lanes time) PER_TARGET(sample_at_times);
const Lanes *sample_shaken(Pool *pool, int v, double loosest) PER_TARGET(sample_shaken);
void load_probe(const Lane *lane) PER_TARGET(load_probe);

// The dense output of a stepper that has no better one.
void interpolate_lane(const Lane *lane) PER_TARGET(interpolate_lane);
void interpolate_vector(const Pool *pool, int v, const double *share, double *states)
    PER_TARGET(interpolate_vector);
#define INTERPOLATES_NODES                                                                         \
    .interpolate_lane = interpolate_lane, .interpolate_vector = interpolate_vector

#endif
