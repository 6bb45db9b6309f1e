// GSL's steppers, in one lane. GSL has no dense output, so it integrates from node to node of a
// stretch, with steps of its own; the stretch is kept short enough for one polynomial to span it.
#ifndef SWEEP_SOLVE_STEPPERS_GSL_STEPPER_H
#define SWEEP_SOLVE_STEPPERS_GSL_STEPPER_H

#include "solve/pool.h"

typedef struct GslState GslState;

GslState *gsl_stepper_new(Pool *pool);
// Fills in all nodes of the planned step, and its error. A disturbed run starts afresh.
void gsl_stepper_attempt(GslState *gsl, bool disturbed);
void gsl_stepper_close(GslState *gsl);

#endif
