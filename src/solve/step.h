// One step of every lane of a pool, and all that is observed in it.
#ifndef SWEEP_SOLVE_STEP_H
#define SWEEP_SOLVE_STEP_H

#include "solve/pool.h"

// The lanes whose runs must leave the pool.
typedef struct Departures {
    LaneSet ended;    // solved, or failed
    LaneSet changing; // to their runs' next method
} Departures;

// Sets a run off in a free lane. False if it has ended there and then.
bool begin_run(Pool *pool, RunState *run, Lane *lane);

Departures pool_step(Pool *pool);

#endif
