// What the solver takes from the motion of a run. Every measure is a formula of RESULT leaves,
// and reducers fill those in as the run goes.
#ifndef SWEEP_STUDY_REDUCER_H
#define SWEEP_STUDY_REDUCER_H

#include "base/diagnostics.h"
#include "model/model.h"
#include "system/reduction.h"

typedef struct Moment {
    MomentKind kind;
    ExprId time; // of parameters, and of results of earlier passes
    int event;
    ExprId nth; // which firing, from 1; -1 is the last. Only REDUCE_AT may count from the end
} Moment;

// A signal may use the leaves of the motion, parameters, the results of earlier passes and of
// linear analysis, and the running values of integrals that come earlier in the same pass.
// If a result that it needs is missing, its own results are missing.
typedef struct Reducer {
    ReducerKind kind;
    ExprId signal;
    int event;
    Moment from, until;
    int pass;
    int result;
    bool timed;           // the time of its maximum is wanted
    bool only_for_traces; // a plot needs it, and no measure or check does
    const char *owner;    // for notes: "measure 'apex'"
} Reducer;

// One integration of a run. Pass 0 always exists, uses the study's own model and gives the outcome.
// A pass for linear(x) uses that model with the linearised states added after its own.
typedef struct Pass {
    const Model *model;
} Pass;

// A formula of the motion to trace, valid in the given pass.
typedef struct Signal {
    const char *name;
    Unit unit;
    ExprId value;
    int pass;
} Signal;

#endif
