// Formulas of a solver's runs, as a function of the runs' parameters and first results.
#ifndef SWEEP_COMPILE_SIDE_RUNS_RUN_FORMULAS_H
#define SWEEP_COMPILE_SIDE_RUNS_RUN_FORMULAS_H

#include "numerics/differences.h"
#include "study/study.h"
#include "system/feed.h"

typedef struct Solver Solver;

// `needed` marks the results that are wanted, or is NULL for all.
typedef void (*SolveNeeded)(Solver *solver, const Feed *feed, const bool *needed);

// For whom the runs are solved.
typedef struct Caller {
    SolveNeeded solve;
    const Feed *feed;
    bool has_stopped; // its feed has said so; no more runs are solved then
    Arena batch; // what lasts as long as one batch of its runs, such as the reasons of failures
} Caller;

bool caller_keeps_going(Caller *caller);

// A formula may be EXPR_NONE. Its inputs are the study's axes, and then `given` results from
// RESULT_FIRST_FREE on. A point that breaks a condition of [valid] has no values.
BatchFunction run_formulas_new(Caller *caller, Solver *solver, const Study *study,
                               const ExprId *formulas, int count, int given, Arena *arena);

#endif
