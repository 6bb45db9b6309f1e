// What the solver takes from the motion of a run. Every measure is a formula of RESULT leaves,
// and reducers fill those in as the run goes.
#ifndef SWEEP_STUDY_REDUCER_H
#define SWEEP_STUDY_REDUCER_H

#include "base/diagnostics.h"
#include "model/model.h"

// Results that every run has. The outcome is the index of the event that stopped it, or -1.
enum { RESULT_OUTCOME, RESULT_FIRST_FREE };

typedef enum MomentKind { MOMENT_START, MOMENT_END, MOMENT_TIME, MOMENT_EVENT } MomentKind;

typedef struct Moment {
    MomentKind kind;
    ExprId time; // of parameters, and of results of earlier passes
    int event;
    ExprId nth; // which firing, from 1; -1 is the last. Only REDUCE_AT may count from the end
} Moment;

// Each kind fills two results, `result` and `result + 1`.
typedef enum ReducerKind {
    REDUCE_AT,       // the signal at the moment `from`; that time
    REDUCE_COUNT,    // firings of `event` in the window; unused
    REDUCE_MAX,      // the greatest value; when it is first reached. A minimum is -max(-x)
    REDUCE_DRIFT,    // the greatest distance from the value at the window's start; that value
    REDUCE_INTEGRAL, // over the window; the window's length
    REDUCE_PERIOD,   // the time between upward crossings of zero; unused
    REDUCE_SETTLE,   // when the signal falls to zero or below for good; unused
    REDUCE_RECORD,   // nothing: made by the solver to trace a signal
    REDUCER_KIND_COUNT
} ReducerKind;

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
