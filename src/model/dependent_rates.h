// Equations whose constant mass matrix is singular although none of its columns is empty, as at a
// capacitor between two nodes: C*(u' - v') = ... Only u - v has a rate of its own there.
#ifndef SWEEP_MODEL_DEPENDENT_RATES_H
#define SWEEP_MODEL_DEPENDENT_RATES_H

#include "model/model.h"

// The same system with each such combination added as a state, after the model's own, and the
// states in it made algebraic. It is built in `graph`, and is `model` itself if there is none.
const Model *separate_dependent_rates(const Model *model, Graph *graph, Arena *arena);

#endif
