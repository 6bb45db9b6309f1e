// A run's first instant, as far as it differs from the others.
#ifndef SWEEP_SOLVE_EVENTS_START_H
#define SWEEP_SOLVE_EVENTS_START_H

#include "solve/pool.h"

// Before and after its switches take their modes. Each gives whether the run goes on.
bool begin_events(const Lane *lane);
bool begin_observing(const Lane *lane);

// An event without `then` never fires at the start, and one with it not if its condition is just
// ceasing to hold. Those count as having held before.
bool may_fire_at_start(const Lane *lane);
void arm_events_that_go_on_holding(const Lane *lane);

#endif
