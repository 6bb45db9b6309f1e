// The numerator of a transfer function, over the characteristic polynomial of its A.
#ifndef SWEEP_LINEAR_ZEROS_H
#define SWEEP_LINEAR_ZEROS_H

#include "linear/matrix.h"

#include <complex.h>
#include <stdbool.h>

typedef struct Numerator {
    double complex *zeros; // NULL if they were not found
    int count;
    double log_gain; // of the size of its leading coefficient; -inf if it is zero throughout
    bool is_negative;
} Numerator;

// Of the system [d c; b A]. A path from the input to a derivative of the output counts as missing
// if its weight is at most `negligible`.
Numerator numerator_of(Arena *arena, DenseMatrix system, double negligible);

// The same for a system whose output feels its input only faintly at first, as across a beam, which
// makes its slow zeros drown in the fast ones. Here they are exact, and the fast ones blurred.
Numerator numerator_from_below(Arena *arena, DenseMatrix system, const double complex *poles);

#endif
