// The eigenvalues of a state matrix, sorted into modes, poles and rigid-body motions.
#ifndef SWEEP_LINEAR_SPECTRUM_H
#define SWEEP_LINEAR_SPECTRUM_H

#include <stdbool.h>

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

// Working space for matrices of one size.
typedef struct EigenSolver EigenSolver;

EigenSolver *eigen_solver_new(int size);
void eigen_solver_free(EigenSolver *solver);

// `matrix` is square, by rows, and finite. The spectrum lasts until the next call.
// NULL if the iteration did not converge.
const Spectrum *eigen_solver_run(EigenSolver *solver, const double *matrix);

#endif
