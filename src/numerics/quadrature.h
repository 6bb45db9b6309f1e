// Integrals of a sampled signal, refined until they meet the tolerance.
#ifndef SWEEP_NUMERICS_QUADRATURE_H
#define SWEEP_NUMERICS_QUADRATURE_H

#include "numerics/sampled.h"

// Start it with the first five fields, and with NaN for the last two numbers.
typedef struct Quadrature {
    const Sampled *signal;
    const double *times; // increasing, at which the running integral is wanted
    double *values;      // by time
    int done;            // of the times
    double sum, size;    // so far; the second adds up the pieces' sizes
    double noise;        // NaN until it is needed
    double unsettled_at; // where it could not meet the tolerance
    double expected_size;
    Rounding rounding;
} Quadrature;

// Adds a stretch that follows those before it. The sum is NaN if the signal is infinite there.
void quadrature_add(Quadrature *integral, double from, double until);
// Gives the times that are left the sum.
void quadrature_finish(Quadrature *integral);

#endif
