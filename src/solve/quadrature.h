// Integrals over one lane's step, refined until they meet the tolerance.
#ifndef SWEEP_SOLVE_QUADRATURE_H
#define SWEEP_SOLVE_QUADRATURE_H

#include "solve/pool.h"

// Adds the step to the watch's integral.
void integrate_step(const Lane *lane, const Watch *watch);

// The integral from the start of its window to each of `times`, once the step has been added.
void running_integral(const Lane *lane, const Watch *watch, const double times[PROBE_POINTS],
                      double values[PROBE_POINTS]);

#endif
