// The two sides of a pole cancel, so step control can let a step pass right over a weak one.
#ifndef SWEEP_SOLVE_EVENTS_POLES_H
#define SWEEP_SOLVE_EVENTS_POLES_H

#include "solve/pool.h"

// For a lane whose step takes a divisor through zero.
bool fails_at_a_pole(const Lane *lane);

#endif
