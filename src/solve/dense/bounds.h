// The bounds within which a signal keeps its mode, in a lane's record.
#ifndef SWEEP_SOLVE_DENSE_BOUNDS_H
#define SWEEP_SOLVE_DENSE_BOUNDS_H

#include "numerics/roots.h"
#include "solve/dense/probe.h"

Bounds lane_bounds(const Lane *lane, int slots);
void lane_set_bounds(const Lane *lane, int slots, Bounds bounds);
// A sign switch then keeps its mode until its signal is this far on the other side.
void lane_loosen_bounds(const Lane *lane, int slots, double band);
// The mode that a guard has at this value of its signal, and the bounds within which it stays.
double guard_mode(const Lane *lane, const Switch *guard, double value, Bounds *bounds);

#endif
