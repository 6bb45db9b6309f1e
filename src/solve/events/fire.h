// What happens between steps: switches take their modes, and events fire.
#ifndef SWEEP_SOLVE_EVENTS_FIRE_H
#define SWEEP_SOLVE_EVENTS_FIRE_H

#include "solve/pool.h"

// Each gives whether the run goes on. If not, it has either failed or met its outcome.
bool events_at_start(const Lane *lane);
bool events_at_step_end(const Lane *lane);

#endif
