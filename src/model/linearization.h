// What a study asks of its linearised model, and the derivatives that answer it.
#ifndef SWEEP_MODEL_LINEARIZATION_H
#define SWEEP_MODEL_LINEARIZATION_H

#include "expr/derivative.h"
#include "model/model.h"

typedef enum QueryKind {
    QUERY_MODE,
    QUERY_DAMPING,
    QUERY_POLE,
    QUERY_JACOBIAN,
} QueryKind;

typedef struct LinearQuery {
    QueryKind kind;
    ExprId nth; // which mode or pole, from 1; of parameters
    int output; // of a Jacobian's entry
    int column; // likewise: a state, or the number of states plus an input
    int result;
} LinearQuery;

typedef struct Linearization {
    ExprId *point; // every state, then every input; of parameters
    bool trim;
    Span span;      // of the first call that asks about the dynamics as a whole
    Named *outputs; // those that [linearize] lists, then the formulas given to jacobian()
    int output_count;
    int listed_output_count;
    LinearQuery *queries;
    int query_count;

    // For linear(x): the study's model with a linearised twin of each state that is not held,
    // and the first of the results that hold the point's states, then inputs, then rates.
    // NULL and -1 where the study has no linear(x).
    Model *twinned;
    int point_result;

    // The equations' residuals and then the outputs, with their derivatives.
    // `rows` is NULL until linearization_differentiate has been called.
    ExprId *rows;
    Partials by_state, by_rate, by_input;
} Linearization;

// Whether any measure, check or plot needs it. `plan` may be NULL.
bool linearization_is_used(const Linearization *plan);

// Call it after the last output has been added.
void linearization_differentiate(Linearization *plan, const Model *model, Arena *arena);

// A held state that the equations read and that an event sets from the motion, or -1.
int linearization_find_open_loop(const Linearization *plan, const Model *model, const Event **by);

// Makes `twinned`, once the model is complete and `point_result` is set.
void linearization_add_twins(Linearization *plan, const Model *model, Arena *arena);

// A formula of the motion at the operating point, plus its first-order change in the twins.
ExprId linearization_first_order(const Linearization *plan, const Model *model, ExprId formula);

#endif
