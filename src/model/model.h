// A dynamic system as formulas: M(t, y) y' = f(t, y), algebraic equations, and events.
#ifndef SWEEP_MODEL_MODEL_H
#define SWEEP_MODEL_MODEL_H

#include "base/diagnostics.h"
#include "expr/derivative.h"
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
    Span periodic;      // where it is declared so, which makes `initial` a guess; else zeroed
    int start_result;   // if above 0, the result that a run starts it from
    bool is_kept;       // its initial value is stated, and not as a guess
    bool is_hidden;     // a pass added it for its own use. Such states come last
    bool is_tally;      // hidden and held; only measures read it
    bool is_multiplier; // only its rate means anything, and that is what its name stands for
    ExprId usual_pivot; // of a constraint's multiplier: its size away from singular positions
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
    bool is_impulse; // a pass added it; its actions see the switches as its condition did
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

// An entry of [constraints].
typedef struct Constraint {
    const char *name;
    Span span;
    ExprId written; // left minus right
    ExprId value;   // the same with its inputs written out, as they are in what follows
    bool on_speeds;
    ExprId speed_form; // what is zero and linear in the speeds: the value, or else its rate
    int multiplier;    // the state whose rate is the reaction
    ExprId reaction;   // that rate, and missing where redundant constraints leave it open
    ExprId is_open;    // whether they do; of parameters
    ExprId curvature;  // the speed form's rate, without the accelerations
    ExprId driving;    // has the INPUT leaves whose rates the equations need
    // Held states, or 0 if it takes no impulses: their sum, and how many were more than noise.
    int impulse_sum, impulse_count;
} Constraint;

// How heavy the coordinates are. A zeroed one weighs them all alike.
typedef struct MassMetric {
    Partials mass;         // by coordinate, twice
    const ExprId *weights; // by coordinate: about the inverse of its mass; of parameters
    bool is_singular;      // without the constraints, as with a massless link
} MassMetric;

// The part of a model that [energy] states.
typedef struct Mechanism {
    int *coordinates; // their states; each one's speed is the next
    int count;
    ExprId kinetic, potential;
    ExprId *momenta; // by coordinate
    Span kinetic_span, potential_span;
    Constraint *constraints;
    int constraint_count;
    Partials directions; // of the constraints' forces: by constraint, then coordinate
    MassMetric metric;   // of the kinetic energy, where constraints or impulses need it
} Mechanism;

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
    Mechanism mechanism;
    struct FmuBinding *fmu; // NULL for a model that is all formulas
} Model;

// How many states there are before the hidden ones.
int model_shown_states(const Model *model);

#endif
