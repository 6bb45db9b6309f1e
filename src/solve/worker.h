// One thread's pools, and the flow of runs through them: from the feed, between the methods of
// `auto`, from pass to pass, and back to the feed.
#ifndef SWEEP_SOLVE_WORKER_H
#define SWEEP_SOLVE_WORKER_H

#include "solve/job.h"
#include "solve/problem.h"
#include "solve/solver.h"

// `problems` has one for each pass. To trace, `recorder` has one for each run, by its tag.
SolverCounters work_through(const Study *study, Problem *const *problems, const Feed *feed,
                            Recorder *recorder);

#endif
