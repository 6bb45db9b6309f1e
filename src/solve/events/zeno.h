// Notices when a run's events have become endless: events that pile up, or a switch that chatters.
#ifndef SWEEP_SOLVE_EVENTS_ZENO_H
#define SWEEP_SOLVE_EVENTS_ZENO_H

#include "solve/pool.h"

// After each instant, with whether a re-armed event fired and whether any acted. False if the run
// has failed.
bool keep_event_history(const Lane *lane, bool tripped, bool fired);

#endif
