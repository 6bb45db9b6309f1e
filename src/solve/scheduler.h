// Takes a feed's runs through their passes and methods on one thread, and keeps the lanes full.
#ifndef SWEEP_SOLVE_SCHEDULER_H
#define SWEEP_SOLVE_SCHEDULER_H

#include "solve/run_state.h"
#include "system/feed.h"
#include "system/system.h"

typedef struct RunPlan {
    const System *const *systems; // by pass
    int pass_count, parameter_count, result_count;
    // Optional. Fills in the results that need no motion. Gives NULL, or why the run fails.
    const char *(*prepare)(void *context, const double *parameters, double *results);
    void *context;
    Recorder *recorders; // by the runs' tags, for a trace; else NULL
} RunPlan;

SolverCounters solve_runs(const RunPlan *plan, const Feed *feed);

#endif
