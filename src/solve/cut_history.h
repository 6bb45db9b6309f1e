// Notices when a run's cuts have become endless: events that pile up, or a switch that chatters.
#ifndef SWEEP_SOLVE_CUT_HISTORY_H
#define SWEEP_SOLVE_CUT_HISTORY_H

#include "solve/pool.h"

// After each cut, with whether it sprang a tripwire and whether an event acted. False if the run
// has failed.
bool keep_cut_history(const Lane *lane, bool tripped, bool fired);

#endif
