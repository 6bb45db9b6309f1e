// A solver whose model is an FMU does its work in workers.
#ifndef SWEEP_COMPILE_FMU_ISOLATION_H
#define SWEEP_COMPILE_FMU_ISOLATION_H

#include "compile/solver.h"
#include "system/system.h"

// The solver as a worker finds it: made before its isolation, and so working in that process.
typedef struct InProcess {
    Solver *solver;
    void (*run)(Solver *solver, const Feed *feed);
    void (*keep_signals)(Solver *solver, const Signal *signals, int signal_count);
    Trace (*trace)(Solver *solver, const TraceRequest *request, Arena *arena);
} InProcess;

typedef struct Isolation Isolation;

// Unpacks the FMU, and makes sure that it may be run and can be loaded. `system` is that of the
// first pass. A `patience` above 1 lengthens the time limit. NULL after an error.
Isolation *isolation_new(const Study *study, const System *system, InProcess work, double patience,
                         Diagnostics *diag);
// Takes NULL.
void isolation_free(Isolation *isolation);

// As solver_run and solver_trace_runs.
SolverCounters isolation_run(const Isolation *isolation, const Feed *feed);
Trace *isolation_trace(const Isolation *isolation, const TraceRequest *request, int run_count,
                       Arena *arena);

#endif
