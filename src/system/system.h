// All that the solver knows of a model and its measures. It is constant, and shared by all threads.
//
// What is needed in every step is a kernel, for many runs at once; the rest are functions of one
// run. Either may be made from formulas, or be native code. Parts that a system lacks stay zero.
#ifndef SWEEP_SYSTEM_SYSTEM_H
#define SWEEP_SYSTEM_SYSTEM_H

#include "base/text.h"
#include "kernel/kernel.h"
#include "numerics/methods/method.h"
#include "numerics/sparse.h"
#include "numerics/underflow.h"
#include "system/contacts.h"
#include "system/hidden_state.h"
#include "system/observer.h"
#include "system/record.h"

// Where things are in a run's record, after the slots of record.h and the held states.
typedef struct RecordLayout {
    int size;
    int first_mode;   // a slot for each switch
    int atol, rtol;   // a slot for each state
    int direction;    // likewise: the vector of the power method
    int kernel_slots; // kernels read no slot from here on
} RecordLayout;

// The states whose "rates" are residuals that must be zero.
typedef struct AlgebraicPart {
    int *states;
    int count;
    Nonzeros slopes;       // by place in `states`
    RunFunction residuals; // and then their slopes
    const bool *given;     // by place: its initial value is no guess. May be NULL
} AlgebraicPart;

// What a mechanism's states are projected onto after each step. The kernel writes their new values,
// and then 0, or the number from 1 of a constraint that they have strayed from.
typedef struct ConstraintPart {
    Kernel *projection;
    int *states;
    int count;
    const char **names; // by constraint
} ConstraintPart;

// W = M*shift - J, with row i the equation of state i. Its kernel writes W's entries in the layout
// of `pattern`, then the entries of `mass`, then df/dt if there is any.
typedef struct JacobianPlan {
    Kernel *kernel;
    Kernel *solve_kernel; // its frame is the factors, and its states are the right side
    Kernel *step_kernel;  // see rosenbrock_layout.h; may be NULL
    int step_block;       // the size of stage that it was built for
    SparsePattern pattern;
    Nonzeros mass;                // without the rows that are rows of the identity, or empty
    int mass_output, time_output; // the latter is -1 if time does not appear
    int outputs;
} JacobianPlan;

// The share of (the defect of a series' slope times the step) that counts as its error.
#define SHARE_OF_DEFECT 0.25

// Row k of the kernel's output holds the k-th terms of the states, and then those of formulas that
// bound the step: the series holds only while each moves less than its entry in row 0.
typedef struct SeriesPlan {
    Kernel *kernel;
    int row_size;
} SeriesPlan;

typedef enum FailureKind {
    FAILURE_STUCK,
    FAILURE_TOO_MANY_STEPS,
    FAILURE_CHATTER,
    FAILURE_POLE,
} FailureKind;

// What the solver saw of a failure that only the model can explain.
typedef struct Failure {
    FailureKind kind;
    Point point;      // with the whole record
    int switch_index; // at fault, or -1
    int state;        // of a pole
    double span;      // of the last step
    bool fixed_step, diverged;
} Failure;

typedef struct System {
    const Target *target;
    const Method *methods[METHOD_ROLES]; // NULL where there is none
    MethodRole first_method;
    double max_steps;
    Underflow underflow;

    int size; // states that are not held
    const char **state_names;
    StatePlace *places; // of all states, in the model's order
    int place_count;
    RecordLayout record;

    RunFunction start; // the record, then the states
    Kernel *rates;
    RunFunction run_rates;   // the same for one run
    RunFunction plain_rates; // as written, without modes; of algebraic states too
    AlgebraicPart algebraic;
    ConstraintPart constraints;
    JacobianPlan jacobian;
    SeriesPlan series;
    // Its kernel also takes the step, whose length is in RUN_SPAN. Row 0 begins with the states at
    // its end, and after the last row comes a number that is above 0 if its error is too large.
    SeriesPlan short_series;

    Switch *switches; // the model's, then the guards of measures
    int switch_count, guard_count;
    bool has_nested_switches; // some signal depends on the mode of a switch that is searched for
    // Gives the modes of the switches of time, and then when the next of them changes. May be NULL.
    Kernel *timing;
    int *timed_modes, timed_count; // their slots
    EventRule *events;
    int event_count;
    const char **requirements; // the note for each, should it not hold
    int requirement_count;
    RunFunction conditions; // of events, then requirements

    Contact *contacts;
    int contact_count;
    RunFunction contact_values, first_sides;

    Observer *observers;
    int observer_count, integral_count;
    SamplePlan samples;
    HiddenState hidden;
    RunFunction wanted; // optional: 0 if every observer lacks a result of an earlier pass

    void (*explain)(const void *context, const Failure *failure, Text *note);
    const void *context;
    int function_count;
    int most_registers; // vectors that a kernel needs
} System;

#endif
