// Keeps a model with hidden state abreast of its run.
#ifndef SWEEP_SOLVE_HIDDEN_STATE_H
#define SWEEP_SOLVE_HIDDEN_STATE_H

#include "solve/pool.h"

// Tells the model of the step that these lanes have taken, once its events have fired. Gives the
// lanes whose runs end there.
LaneSet accept_hidden_steps(Pool *pool, LaneSet lanes);

#endif
