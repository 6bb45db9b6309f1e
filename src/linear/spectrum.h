// The eigenvalues of a state matrix, sorted into modes, poles and rigid-body motions.
#ifndef SWEEP_LINEAR_SPECTRUM_H
#define SWEEP_LINEAR_SPECTRUM_H

#include "linear/matrix.h"

// A complex pair, real +/- i*imaginary.
typedef struct Mode {
    double real, imaginary;
    double frequency; // the modulus, in rad/s
    double damping;
} Mode;

typedef struct Spectrum {
    Mode *modes; // lowest first
    int mode_count;
    double *poles; // the real eigenvalues but zero, slowest first; of +/- a, the negative first
    int pole_count;
    int zero_count; // eigenvalues that are zero but for rounding
} Spectrum;

// NULL if the eigenvalues were not found.
const Spectrum *spectrum_of(Arena *arena, DenseMatrix matrix);

#endif
