// The values of drawn axes, and the Gaussian copula that ties them together.
#ifndef SWEEP_DESIGN_DISTRIBUTIONS_H
#define SWEEP_DESIGN_DISTRIBUTIONS_H

#include "study/study.h"

// The value below which this share of the draws falls. It lies strictly between 0 and 1.
double axis_quantile(const Axis *axis, double share);
// No draw lies outside these.
void axis_reach(const Axis *axis, double *least, double *most);

typedef struct Copula {
    int *axes; // those that are correlated with another
    int count;
    double *factor; // Cholesky's, of their correlations, row by row
} Copula;

// False after an error: the correlations contradict each other, or sensitivity was asked for.
bool copula_make(Copula *copula, const Study *study, Arena *arena, Diagnostics *diag);
// Turns independent shares, by axis, into correlated ones.
void copula_tie(const Copula *copula, double *shares);

#endif
