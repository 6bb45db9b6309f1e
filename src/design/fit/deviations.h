// How well the data determine the parameters at an optimum.
#ifndef SWEEP_DESIGN_FIT_DEVIATIONS_H
#define SWEEP_DESIGN_FIT_DEVIATIONS_H

#include "design/fit/fit.h"
#include "design/fit/jacobian.h"

// Fills in the verdicts, deviations, correlations and freedom, from a fine Jacobian.
void find_deviations(const FitProblem *problem, const LocalModel *model, Estimate *estimate);

// The correlation of each residual with the next in its column: about 0 for noise, and near 1 where
// the model misses the data's shape.
double residual_pattern(const FitProblem *problem, const double *residuals);

#endif
