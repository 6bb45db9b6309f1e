// The value of a transfer function at one point, from the states as they were given.
#ifndef SWEEP_LINEAR_RESOLVENT_H
#define SWEEP_LINEAR_RESOLVENT_H

#include "linear/matrix.h"

#include <complex.h>

typedef struct TransferValue {
    double complex value;
    double doubt; // its error at most, as a share of it; infinite where nothing is known
} TransferValue;

// d + c (s - A)^-1 b, of the system [d c; b A].
TransferValue resolvent_at(DenseMatrix system, double complex s);

#endif
