// What a study asks of its linearised model, and the derivatives that answer it.
#ifndef SWEEP_MODEL_LINEARIZATION_H
#define SWEEP_MODEL_LINEARIZATION_H

#include "expr/derivative.h"
#include "model/mechanism/mechanism.h"

typedef enum QueryKind {
    QUERY_MODE,
    QUERY_DAMPING,
    QUERY_POLE,
    QUERY_GROWTH,
    QUERY_JACOBIAN, // this and those after it are about an output
    QUERY_GAIN,
    QUERY_PHASE,
    QUERY_PEAK_GAIN,
    QUERY_BANDWIDTH,
    QUERY_GAIN_MARGIN,
    QUERY_PHASE_MARGIN,
} QueryKind;

typedef struct LinearQuery {
    QueryKind kind;
    // Which eigenvalue, from 1, or a frequency: of parameters and earlier queries' results.
    ExprId argument;
    int output; // of a Jacobian's entry or a frequency response
    int column; // likewise: a state, or the number of states plus an input
    int result;
} LinearQuery;

// What a state that clocks set is to the sampled system, which has only the last two kinds.
typedef enum ClockRole {
    CLOCKED_NOT,
    CLOCKED_IDLE,     // a counter or a toggle that nothing reads
    CLOCKED_DRIVE,    // one that is read, as a set point is, but leaves the slopes alone
    CLOCKED_SWITCH,   // one that the slopes are formulas of
    CLOCKED_FOLLOWER, // it changes smoothly with the motion
} ClockRole;

typedef struct Linearization {
    ExprId *point; // every state, then every input; of parameters
    bool trim;
    bool is_drawn; // a plot needs it, if no run does
    Tangent tangent;
    Span span;      // of the first call that asks about the dynamics as a whole
    Named *outputs; // those that [linearize] lists, then the formulas that queries are about
    int output_count;
    int listed_output_count;
    LinearQuery *queries;
    int query_count;

    // For linear(x): the study's model with a linearised twin of each state that moves or is
    // clocked, and the first of the results that hold the point's states, then inputs, then rates.
    // NULL and -1 where the study has no linear(x).
    Model *twinned;
    int point_result;

    // The equations' residuals, the outputs and then the clocks' actions, with their derivatives.
    // `rows` is NULL until linearization_differentiate has been called.
    ExprId *rows;
    int row_count;
    Partials by_state, by_rate, by_input;
    const ClockRole *clock_roles; // by state
    // With clocks, the model in which equilibria are sought, and its derivatives; else NULL.
    const Model *averaged_model;
    const struct Linearization *averaged;
} Linearization;

// Whether any measure, check or plot needs it. `plan` may be NULL.
bool linearization_is_used(const Linearization *plan);

// Call it after the last output has been added.
void linearization_differentiate(Linearization *plan, const Model *model, Arena *arena);

// A held state that the equations read and that an event other than a clock sets from the
// motion, or -1.
int linearization_find_open_loop(const Linearization *plan, const Model *model, const Event **by);

// Makes `twinned`, once the model is complete and `point_result` is set.
void linearization_add_twins(Linearization *plan, const Model *model, Arena *arena);

// A formula of the motion at the operating point, plus its first-order change in the twins.
ExprId linearization_first_order(const Linearization *plan, const Model *model, ExprId formula);

#endif
