// The eigenvalues of a state matrix, sorted into modes, poles and rigid-body motions.
#ifndef SWEEP_LINEAR_SPECTRUM_H
#define SWEEP_LINEAR_SPECTRUM_H

#include "linear/matrix.h"

// A complex pair, real +/- i*imaginary.
typedef struct Mode {
    double real, imaginary;
    double frequency; // the modulus, in rad/s
    double damping;
    bool alternates; // one eigenvalue, of a sampled system, that changes its sign each period
} Mode;

typedef struct Spectrum {
    Mode *modes; // lowest first
    int mode_count;
    double *poles; // the real eigenvalues but zero, slowest first; of +/- a, the negative first
    int pole_count;
    int zero_count;  // eigenvalues that are zero but for rounding
    double *growths; // the real parts of all of these, greatest first
    int growth_count;
} Spectrum;

// With a period, the matrix gives the change over it, divided by it, and a factor z from one period
// to the next counts as log(z)/period. NULL if the eigenvalues were not found.
const Spectrum *spectrum_of(Arena *arena, DenseMatrix matrix, double period);

#endif
