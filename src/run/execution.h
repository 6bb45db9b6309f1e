// The facts of one execution of a study: how it was started, on what, and how long it took.
#ifndef SWEEP_RUN_EXECUTION_H
#define SWEEP_RUN_EXECUTION_H

#include "compile/solver.h"

#include <time.h>

// Part `index` of `count`, from 1. The whole study is the zeroed shard.
typedef struct Shard {
    uint32_t index, count;
} Shard;

typedef struct Execution {
    const char *command; // the whole command line, quoted for a shell
    // The study's path with its --set and --cases, quoted for a shell, so that
    // "sweep ARGUMENTS" repeats the study and "sweep trace ARGUMENTS --run N" replays a run.
    const char *study_arguments;
    const char *folder; // where the output ends up
    bool record;        // --record
    bool no_report;     // --no-report
    int threads;        // of this process
    int ranks;          // 1 without MPI
    Shard shard;
    int merged_shards;     // 0 unless the rows come from `sweep merge`
    uint64_t resumed_runs; // rows taken over from an earlier execution
    bool judged_again;     // the rows are stored ones, under `sweep report`
    SolverFacts solver;
    time_t started;
    double load_seconds;  // reading the study and making it ready to solve
    double solve_seconds; // by the clock; with earlier executions' and all shards' time added
} Execution;

// Seconds on a clock that never goes back.
double clock_seconds(void);

#endif
