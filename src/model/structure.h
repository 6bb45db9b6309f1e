// Which equation determines which state.
#ifndef SWEEP_MODEL_STRUCTURE_H
#define SWEEP_MODEL_STRUCTURE_H

#include "expr/jumps.h"
#include "model/model.h"

// Pairs each state that is not held with an equation that contains its rate or, for an algebraic
// state, with an algebraic equation that contains it. Gives the equation by state, -1 for a held
// one; or NULL, after saying which equation or state is left over (as at an index above 1).
// Builds in `graph`, which is the model's or a copy of it.
int *model_pair_equations(const Model *model, Graph *graph, Arena *arena, Diagnostics *diag);

// Replaces each INPUT leaf by its formula.
void model_expand_inputs(const Model *model, Graph *graph, ExprId *roots, int count);

// Makes an unknown that only equations with rates have the rate of its state.
void model_make_multiplier(Model *model, int state);

// Where a formula jumps between events. Builds in the model's graph.
Jumps model_jumps(const Model *model, Arena *arena, ExprId formula);

#endif
