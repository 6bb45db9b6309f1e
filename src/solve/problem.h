// One pass of a study, turned into kernels and the layout of a run's record. Shared by all threads.
//
// Formulas here are in the solver's own graph. States are numbered without the held ones, which
// are modes, and inputs and rates are spelt out.
#ifndef SWEEP_SOLVE_PROBLEM_H
#define SWEEP_SOLVE_PROBLEM_H

#include "kernel/kernel.h"
#include "solve/mass.h"
#include "solve/method.h"
#include "solve/record.h"
#include "solve/series.h"
#include "solve/sparse.h"
#include "solve/switches.h"
#include "solve/underflow.h"
#include "study/study.h"

// A reducer of this pass.
typedef struct Watch {
    const Reducer *reducer;
    ExprId signal; // as written, for single moments
    int tally;     // its slots in the record
    int sample;    // where its signal is among the samples; -1 if it is not followed
    int running;   // the same for its running integral
    int level;     // 0, or one more than that of the running integrals in its signal
    int *guards;   // the jumps in its signal
    int guard_count;
    bool of_size; // the maximum of abs(x), taken as those of x and -x, which have no kink
    bool sharp;   // its signal has kinks that matter
    int sides;    // the sample that changes at each of them; -1 if there is none
    int *needs;   // slots of the record that must not be missing
    int need_count;
} Watch;

// W = M*shift - J, with row i the equation of state i. Its kernel writes W's entries in the layout
// of `pattern`, then the entries of `mass`, then df/dt if there is any.
typedef struct Jacobian {
    Kernel *kernel;
    Kernel *solve_kernel; // its frame is the factors, and its states are the right side
    Kernel *step_kernel;  // see stiff_step.h; may be NULL
    int step_block;       // the size of stage that it was built for
    SparsePattern pattern;
    Partials mass;                // without the rows that are rows of the identity, or empty
    int mass_output, time_output; // the latter is -1 if time does not appear
    int outputs;
} Jacobian;

typedef struct Trigger {
    const Event *event;
    ExprId condition; // of modes
    ExprId *values;   // of its actions
    int *switches;    // in its condition
    int switch_count;
} Trigger;

typedef struct Problem {
    const Study *study;
    const Model *model;
    Graph *graph;
    const Target *target;
    KernelPolicy policy;
    const Method *methods[METHOD_ROLES]; // NULL where there is none
    MethodRole first_method;
    double max_steps;
    Underflow underflow;

    int size;        // states that are not held
    int *state_of;   // their indices in the model
    ExprId *leaf_of; // by the model's state: a STATE or a MODE leaf
    int *algebraic;
    int algebraic_count;
    Partials constraint_slopes; // of the algebraic rows, by place in `algebraic`

    MassSystem system;
    ExprId *rates;
    ExprId *plain_rates, *plain_forces; // as written, without modes for switches
    Kernel *rate_kernel;
    Jacobian jacobian;
    TaylorSeries series;
    Kernel *series_kernel;

    Switches guards; // the model's switches, then the guards of measures
    int switch_count;
    bool has_nested_switches; // some signal depends on a mode
    Trigger *triggers;
    ExprId *requirements;
    Watch *watches;
    int watch_count;
    Kernel **sample_kernels; // by level
    int level_count;
    int trace_level; // if not 0, a level that needs nothing from those below it
    int sample_count;

    Frame frame;
    int kernel_slots; // kernels read no slot from here on
    int atol, rtol;   // a slot for each state
    int direction;    // likewise: the vector of the power method
    ExprId *initial_states;
    Origin *origins;  // the model's, in this graph
    int most_scratch; // vectors that a kernel needs
} Problem;

// What all passes of a solver have in common.
typedef struct Setup {
    Arena *arena;
    const Study *study;
    const SolverSettings *settings;
    Graph *graph;
    const Target *target;
    KernelPolicy policy;
} Setup;

// NULL after an error.
Problem *problem_new(const Setup *setup, int pass, Diagnostics *diag);
// The same problem with reducers that record `signals`. It shares the kernels that take steps.
Problem *problem_for_trace(const Problem *problem, Arena *arena, int pass, const Signal *signals,
                           int count);
void problem_close(Problem *problem);

// For the files that build a problem.
void problem_adopt(const Problem *problem, ExprId *roots, int count);
Kernel *problem_kernel(Problem *problem, Bindings outputs, Bindings given);
// Writes each formula that is not EXPR_NONE to the slot of its place.
Kernel *problem_kernel_of(Problem *problem, const ExprId *formulas, int count);
bool problem_choose_methods(Problem *problem, const Setup *setup, Diagnostics *diag);
// Adds the series, if the study names it or it is likely to be the faster.
bool problem_choose_series(Problem *problem, const Setup *setup, Diagnostics *diag);
void problem_build_jacobian(Problem *problem, const ExprId *residuals);
void problem_build_watches(Problem *problem, int pass, const Reducer *extra, int extra_count);
// Adds a trace's watches on a level of their own, and keeps the kernels that there are, which may
// be compiled. False, with nothing changed, if the watches have to be built anew.
bool problem_extend_watches(Problem *problem, int pass, const Reducer *extra, int extra_count);

#endif
