// A model with hidden state has no formulas in which to find the sines behind its switches, as
// lanes/resolution.c needs. So its steps are held to the signals themselves.
#ifndef SWEEP_SOLVE_EVENTS_HIDDEN_SIGNALS_H
#define SWEEP_SOLVE_EVENTS_HIDDEN_SIGNALS_H

#include "solve/pool.h"

// Has an accepted step repeated if a switch's signal swings between its samples, and keeps the next
// from growing that long.
void resolve_hidden_signals(Pool *pool);

#endif
