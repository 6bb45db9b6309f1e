// Consistent values for algebraic states, at the start of a run and after every cut.
#ifndef SWEEP_SOLVE_CONSISTENT_STATES_H
#define SWEEP_SOLVE_CONSISTENT_STATES_H

#include "solve/pool.h"

// Moves the lane's algebraic states, from their present values, to where their equations hold.
// False, with the states left as they were, if it finds no such place.
// Without `polish`, states that are within their tolerances already stay as they are.
bool satisfy_constraints(const Lane *lane, bool polish);

// States with dependent rates are solved for like algebraic ones, but their initial values were no
// guesses. False, and the run has failed, if that has moved one.
bool keeps_initial_values(const Lane *lane);
// A law that is continuous across its switch may be solved on the wrong side of it by a rounding,
// whichever side is taken (hard/algebraic/two_slope_diode). Loosens the bounds of such a switch.
void keep_modes_within_rounding(const Lane *lane);

#endif
