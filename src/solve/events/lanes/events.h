// Switches and events, in all lanes at once. lane_ops.h says what each of these does.
#ifndef SWEEP_SOLVE_EVENTS_LANES_EVENTS_H
#define SWEEP_SOLVE_EVENTS_LANES_EVENTS_H

#include "solve/dense/lanes/sample.h"

LaneSet screen_guards(Pool *pool, int first, int end) PER_TARGET(screen_guards);
// Gives the lanes whose steps do not resolve a distance, or turns.
LaneSet screen_feature(Pool *pool, const Switch *guard, LaneSet lanes) PER_TARGET(screen_feature);
void resolve_features(Pool *pool) PER_TARGET(resolve_features);
LaneSet locate_in_lanes(Pool *pool, LaneSet lanes, LaneSet *shortened) PER_TARGET(locate_in_lanes);

void evaluate_present(Pool *pool, const RunFunction *function, int count, LaneSet lanes)
    PER_TARGET(evaluate_present);
// Has the switches take their modes, until these agree with one another, the contacts and the
// algebraic states. Gives the lanes in which they do; the other runs have failed.
LaneSet settle(Pool *pool, LaneSet lanes) PER_TARGET(settle);
// Of the switches of time alone.
void take_timed_modes(Pool *pool, LaneSet lanes) PER_TARGET(take_timed_modes);

LaneSet first_instant(Pool *pool, LaneSet lanes) PER_TARGET(first_instant);
LaneSet next_instant(Pool *pool, LaneSet lanes) PER_TARGET(next_instant);

#endif
