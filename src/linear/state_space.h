// A model linearised about its operating point: x' = A x + B u, y = C x + D u.
#ifndef SWEEP_LINEAR_STATE_SPACE_H
#define SWEEP_LINEAR_STATE_SPACE_H

#include "linear/freedoms.h"
#include "linear/trim.h"
#include "study/study.h"

// One thread's working space, and the last result. Making one only reads the study.
typedef struct StateSpace {
    Arena arena;
    OperatingPoint point;
    OperatingPoint *averaged; // the same point in the plan's averaged model, if there is one
    int *states;              // the differential ones that are free, which A is about
    int order;
    // The derivative of each moving state's rate (of its value, if it is algebraic) and then of
    // each of the plan's further rows, by each state and then each input. Algebraic states' columns
    // are not used.
    double *slopes;
    int column_count;
    Trimmed trimmed;
    Freedoms freedoms;

    Evaluator *given;
    double *unknowns; // the equations' derivatives by the rates and algebraic states, factorised
    double *work;
    int *pivots;
    Text failure;
} StateSpace;

// The study's linearization must have been differentiated.
StateSpace *state_space_new(const Study *study);
void state_space_free(StateSpace *space);

// Gives NULL, or why it failed; that text lasts until the next call. `parameters` are SI.
const char *state_space_find(StateSpace *space, const double *parameters);

// Entries of A and B, and of C and D. A column is a state, or the number of states plus an input.
double state_space_rate_slope(const StateSpace *space, int state, int column);
double state_space_output_slope(const StateSpace *space, int output, int column);
// Of A and B, or of C and D, as they are shown: where no outputs are listed, the states are those.
// Missing for an input that acts through a constraint.
double state_space_entry(const StateSpace *space, bool of_outputs, int row, int column);

// Why the linearised model may mislead: the point is no equilibrium, or one of many, or the
// equations are not smooth there. NULL if none of these.
const char *state_space_caveat(StateSpace *space, Arena *arena);

#endif
