// The integral of an observer's signal over one lane's step.
#ifndef SWEEP_SOLVE_MEASURES_INTEGRALS_H
#define SWEEP_SOLVE_MEASURES_INTEGRALS_H

#include "solve/pool.h"

// Adds the step to the observer's integral.
void integrate_step(const Lane *lane, const Observer *observer);

// The integral from the start of its window to each of `times`, once the step has been added.
void running_integral(const Lane *lane, const Observer *observer, const double times[PIECE_POINTS],
                      double values[PIECE_POINTS]);

#endif
