// Which equation determines which state.
#ifndef SWEEP_MODEL_STRUCTURE_H
#define SWEEP_MODEL_STRUCTURE_H

#include "model/model.h"

// Pairs each state that is not held with an equation that contains its rate or, for an algebraic
// state, with an algebraic equation that contains it. Gives the equation by state, -1 for a held
// one; or NULL, after saying which equation or state is left over (as at an index above 1).
// Builds in `graph`, which is the model's or a copy of it.
int *model_pair_equations(const Model *model, Graph *graph, Arena *arena, Diagnostics *diag);

// Replaces each INPUT leaf by its formula.
void model_expand_inputs(const Model *model, Graph *graph, ExprId *roots, int count);

#endif
