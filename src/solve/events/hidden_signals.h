// A model with hidden state has no formulas in which to find the sines behind its switches, as
// lanes/resolution.c needs. So its steps are held to the signals themselves.
#ifndef SWEEP_SOLVE_EVENTS_HIDDEN_SIGNALS_H
#define SWEEP_SOLVE_EVENTS_HIDDEN_SIGNALS_H

#include "solve/pool.h"

// Has an accepted step repeated if a switch's signal swings between its samples, and keeps the next
// from growing that long.
void resolve_hidden_signals(Pool *pool);
// Likewise if its states swing between its ends. A stage that only the interpolant needs may land
// in a pulse that the step's own stages missed, and no estimate of the error sees that.
void resolve_hidden_states(Pool *pool);

#endif
