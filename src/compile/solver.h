// Runs of a study, solved in SIMD lanes. A run's result depends on its parameters alone.
#ifndef SWEEP_COMPILE_SOLVER_H
#define SWEEP_COMPILE_SOLVER_H

#include "study/study.h"
#include "system/feed.h"
#include "system/trace.h"

// A study made ready to solve. Shared by all threads.
typedef struct Solver Solver;

// `settings` is NULL for the study's own. NULL after an error, such as an unknown method.
Solver *solver_new(const Study *study, const SolverSettings *settings, Diagnostics *diag);
void solver_free(Solver *solver);

typedef struct SolverFacts {
    const char *method; // "auto (vern9, rodas5p)"
    int order;          // of the method that runs start with
    bool fixed_step;
    const char *instruction_set; // "avx512", "avx2", "baseline"
    const char *arithmetic;      // "fused" or "unfused": results have the same bits within a class
    const char *kernel;          // "compiled" or "interpreted", so far
} SolverFacts;

SolverFacts solver_facts(const Solver *solver);

// Whether any of its runs may take steps by the method of this name.
bool solver_may_use(const Solver *solver, const char *method);

// The work of all calls of solver_run that have returned.
SolverCounters solver_counters(const Solver *solver);

// Solves on the calling thread until the feed has no run ready and none is in flight.
// Any number of threads may call it at once, each with its own feed.
void solver_run(Solver *solver, const Feed *feed);

// The same for runs whose parameters (SI) follow one another. Their solutions are in `arena`.
Solution *solver_solve(Solver *solver, const double *parameters, int run_count, Arena *arena);

typedef struct TraceRequest {
    const double *parameters; // SI
    const Signal *signals;
    int signal_count;
    // Increasing times to sample at, with NaN values outside the run. If NULL, the solver's own
    // points are taken, thinned or filled in to about `count`.
    const double *times;
    size_t count;
    // A given time that falls on a tick or a jump sees what follows it, as a logger would.
    bool after_jumps;
} TraceRequest;

// One run's motion, in `arena`. It takes the same steps as the run does in the study.
Trace solver_trace(Solver *solver, const TraceRequest *request, Arena *arena);
// The same for formulas in the graph of the run's own shape; see study/shapes.h.
Trace solver_trace_own(Solver *solver, const TraceRequest *request, Arena *arena);
// The same for runs whose parameters follow one another in the request. Side by side in one vector,
// a few cost little more than one.
Trace *solver_trace_runs(Solver *solver, const TraceRequest *request, int run_count, Arena *arena);

// For signals that will be traced very often: they are made ready once, and compiled when that
// pays. Later requests must give the very same array. Call it once, before threads share the
// solver.
void solver_keep_signals(Solver *solver, const Signal *signals, int signal_count);

#endif
