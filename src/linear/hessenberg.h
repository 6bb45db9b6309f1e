// Hessenberg's form H of a square matrix, in which z - H is solved for any z in quadratic time.
#ifndef SWEEP_LINEAR_HESSENBERG_H
#define SWEEP_LINEAR_HESSENBERG_H

#include "linear/matrix.h"

#include <complex.h>

typedef struct Hessenberg {
    DenseMatrix form; // zero below its first subdiagonal
    double complex *work;
} Hessenberg;

// Evens out the scales of a finite matrix's states, in place and by powers of two. Gives the
// scales: the entry in row i and column j was multiplied by scales[j]/scales[i].
const double *matrix_balance(Arena *arena, DenseMatrix matrix);

// The first state stays as it is; the others are combined.
Hessenberg hessenberg_new(Arena *arena, DenseMatrix matrix);

// Replaces `x` by (z - H)^-1 x, which is not finite if z is exactly an eigenvalue.
void hessenberg_solve(const Hessenberg *hessenberg, double complex z, double complex *x);

// An estimate, from above, of how much the matrix must change for z to be an eigenvalue.
double hessenberg_distance(const Hessenberg *hessenberg, double complex z);

// Of a complex pair, the one above the real axis comes first. False if they were not found.
bool hessenberg_eigenvalues(const Hessenberg *hessenberg, double complex *values);

#endif
