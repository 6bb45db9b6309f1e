// How a study uses an FMU: which variables it sets, and which it reads.
#ifndef SWEEP_FMU_BINDING_H
#define SWEEP_FMU_BINDING_H

#include "expr/graph.h"
#include "fmu/selection.h"

// Variables that are given the values of formulas. A port's place is that of its formula.
typedef struct FmuSettings {
    FmuPorts ports;
    ExprId *formulas;
} FmuSettings;

typedef enum FmuQueryKind {
    QUERY_RATES,
    QUERY_INDICATORS,
    QUERY_VARIABLES,
    QUERY_FEEDBACK, // variables that the inputs are made of, and that do not depend on them
    QUERY_KINDS
} FmuQueryKind;

// What formulas ask of a model for exchange: the plan of a routine. Its arguments are the phase,
// the time, the FMU's states and, but for feedback, the inputs.
enum { ARGUMENT_PHASE, ARGUMENT_TIME, ARGUMENT_STATES };
typedef struct FmuQuery {
    struct FmuBinding *binding;
    FmuQueryKind kind;
    ExprId node;    // of the routine; EXPR_ZERO until it is needed
    FmuPorts ports; // of variables; their places are those of the outcomes
} FmuQuery;

typedef struct FmuBinding {
    Fmu *fmu;
    FmuInterface interface;
    Span named_at;
    double time_limit;  // of a run, in seconds of the clock
    bool has_tolerance; // the study gives one
    int width;          // of the routines' vectors

    FmuSettings starts; // parameters and start values: formulas of parameters
    FmuPorts promised;  // those of them that a run must be seen to start from
    FmuSettings inputs;
    bool has_inputs; // all have been lowered
    int first_state; // of the model's states, the first that is a continuous one of the FMU
    // Other variables that are states of the model, whose indices are their places.
    FmuPorts held;    // they change only at events
    FmuPorts sampled; // the others, under co-simulation
    FmuQuery queries[QUERY_KINDS];

    struct FmuRun *run; // only in a worker
} FmuBinding;

#endif
