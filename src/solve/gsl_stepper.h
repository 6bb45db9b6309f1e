// GSL's steppers, in one lane. GSL has no dense output, so it integrates from node to node of a
// stretch, with steps of its own; the stretch is kept short enough for one polynomial to span it.
#ifndef SWEEP_SOLVE_GSL_STEPPER_H
#define SWEEP_SOLVE_GSL_STEPPER_H

#include "solve/pool.h"

// Fills in all nodes of the planned step, and its error. A disturbed run starts afresh.
void gsl_stepper_attempt(Pool *pool, bool disturbed);
void gsl_stepper_close(Pool *pool);

#endif
