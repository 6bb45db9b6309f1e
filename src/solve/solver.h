// Runs of a study, solved in SIMD lanes. A run's result depends on its parameters alone.
#ifndef SWEEP_SOLVE_SOLVER_H
#define SWEEP_SOLVE_SOLVER_H

#include "study/study.h"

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
typedef struct SolverCounters {
    uint64_t lane_steps;    // taken by runs, rejected ones included
    uint64_t offered_steps; // the same with idle lanes counted
    uint64_t evaluations;
    uint64_t
        operations; // arithmetic in the runs' evaluations and stage sums; a multiply-add is two
} SolverCounters;

SolverCounters solver_counters(const Solver *solver);

typedef struct Solution {
    uint64_t tag;
    const double *parameters; // SI, one for each axis
    const double *results;    // for the RESULT leaves; all missing after a failure
    const char *failure;      // why the run could not be solved, or NULL
    uint64_t steps;           // rejected ones and all passes included
    uint64_t stiff_steps;     // those of them that an implicit method took
    uint64_t evaluations;
} Solution;

// Where a thread gets its runs and leaves its solutions. Runs finish in any order.
typedef struct Feed {
    // Fills in the next run's parameters (SI) and a tag, or returns false if none is ready now.
    // It is asked again after each solution, so a search can propose more.
    bool (*next)(void *context, double *parameters, uint64_t *tag);
    // The solution is valid during the call only.
    void (*done)(void *context, const Solution *solution);
    // Optional. Called every few milliseconds; false abandons the runs in flight.
    bool (*keep_going)(void *context);
    void *context;
} Feed;

// Solves on the calling thread until the feed has no run ready and none is in flight.
// Any number of threads may call it at once, each with its own feed.
void solver_run(Solver *solver, const Feed *feed);

typedef struct TracedEvent {
    int event;
    double time;
} TracedEvent;

typedef struct Trace {
    size_t count;
    double *times;   // never decreasing; an action gives two points at one time
    double **values; // by signal, then point; SI
    TracedEvent *events;
    size_t event_count;
    double *results;     // the same bits as in the study
    const char *failure; // the trace then reaches as far as the run did
} Trace;

typedef struct TraceRequest {
    const double *parameters; // SI
    const Signal *signals;
    int signal_count;
    // Increasing times to sample at, with NaN values outside the run. If NULL, the solver's own
    // points are taken, thinned or filled in to about `count`.
    const double *times;
    size_t count;
} TraceRequest;

// One run's motion, in `arena`. It takes the same steps as the run does in the study.
Trace solver_trace(Solver *solver, const TraceRequest *request, Arena *arena);
// The same for runs whose parameters follow one another in the request. Side by side in one vector,
// a few cost little more than one.
Trace *solver_trace_runs(Solver *solver, const TraceRequest *request, int run_count, Arena *arena);

#endif
