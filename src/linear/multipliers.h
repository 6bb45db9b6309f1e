// The moduli of a map's eigenvalues, as far as the noise in its matrix lets them be known.
#ifndef SWEEP_LINEAR_MULTIPLIERS_H
#define SWEEP_LINEAR_MULTIPLIERS_H

#include "linear/matrix.h"

// Greatest first. One that is lost in the noise is 0 if that is slight, and else missing. NULL if
// they were not found.
double *resolved_multipliers(Arena *arena, DenseMatrix matrix, DenseMatrix noise);

#endif
