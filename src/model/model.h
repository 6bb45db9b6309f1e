// A dynamic system as formulas: M(t, y) y' = f(t, y), algebraic equations, and events.
#ifndef SWEEP_MODEL_MODEL_H
#define SWEEP_MODEL_MODEL_H

#include "base/diagnostics.h"
#include "expr/graph.h"
#include "syntax/unit.h"

typedef struct Parameter {
    const char *name;
    const char *description;
    const char *text; // its value as written
    Unit unit;
    ExprId value; // SI: a constant, a PARAMETER leaf if it is varied, or a formula of those
} Parameter;

typedef enum StateKind { STATE_DIFFERENTIAL, STATE_ALGEBRAIC, STATE_HELD } StateKind;

// A second-order unknown x is two differential states, "x" and then "x'".
typedef struct State {
    const char *name;
    StateKind kind;
    Unit unit;      // to show it in, where known
    ExprId initial; // of parameters; for an algebraic state, a first guess
    ExprId rtol;    // of parameters; EXPR_NONE for the study's
    ExprId atol;
    Span periodic;    // where it is declared so, which makes `initial` a guess; else zeroed
    int start_result; // if above 0, the result that a run starts it from
} State;

// residual = 0. It is linear in the RATE leaves, and one without any is algebraic.
// There is one equation for each state that is not held, in any order.
typedef struct Equation {
    ExprId residual;
    int definite_in; // for one of Lagrange's equations, its velocity state (its pivot); else -1
    Span span;
} Equation;

// A formula with a name that users know.
typedef struct Named {
    const char *name;
    ExprId value;
    Unit unit; // to show it in, where known
} Named;

typedef struct Action {
    int state;
    ExprId value;
} Action;

typedef struct Event {
    const char *name;
    ExprId condition; // EXPR_ZERO for a clock
    // A clock ticks at first + k*period, for k = 0, 1, ... Both are formulas of parameters, and
    // `period` is EXPR_NONE for any other event.
    ExprId period, first;
    Action *actions;
    int action_count;
    bool stops;
} Event;

// A condition that must hold all along the motion, such as staying within a table's range.
// The run ends as an error with this note if it does not.
typedef struct Requirement {
    ExprId condition;
    const char *note;
} Requirement;

// Where a node was written, so that a note can quote it.
typedef struct Origin {
    ExprId node;
    Span span;
} Origin;

typedef struct Model {
    Graph *graph;
    Parameter *parameters;
    int parameter_count;
    State *states;
    int state_count;
    Equation *equations;
    int equation_count;
    Named *inputs; // what each INPUT leaf stands for; these formulas use no INPUT leaves
    int input_count;
    Named *definitions; // those without arguments, with kinetic, potential and energy
    int definition_count;
    Event *events;
    int event_count;
    Requirement *requirements;
    int requirement_count;
    Origin *origins; // of every call, comparison, division and power that depends on the motion
    int origin_count;
} Model;

#endif
