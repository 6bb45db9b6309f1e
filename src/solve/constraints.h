// Consistent values for algebraic states, at the start of a run and after every cut.
#ifndef SWEEP_SOLVE_CONSTRAINTS_H
#define SWEEP_SOLVE_CONSTRAINTS_H

#include "solve/pool.h"

// Moves the lane's algebraic states, from their present values, to where their equations hold.
// False, with the states left as they were, if it finds no such place.
bool satisfy_constraints(const Lane *lane);

#endif
