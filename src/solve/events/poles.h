// The two sides of a pole cancel, so step control can let a step pass right over a weak one.
#ifndef SWEEP_SOLVE_EVENTS_POLES_H
#define SWEEP_SOLVE_EVENTS_POLES_H

#include "solve/pool.h"

// Fails the run if a watched divisor passes zero in its step before `until`, and a rate soars
// there.
bool fails_at_a_pole(const Lane *lane, double until);

#endif
