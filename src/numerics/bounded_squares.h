// Small linear least squares, damped and within bounds.
#ifndef SWEEP_NUMERICS_BOUNDED_SQUARES_H
#define SWEEP_NUMERICS_BOUNDED_SQUARES_H

enum { MOST_BOUNDED_UNKNOWNS = 30 };

// |a x + b|^2 + damping*|weights*x|^2, to be made least for lower <= x <= upper. The bounds enclose
// 0, the damping is above 0, and an unknown without weight stays 0.
typedef struct BoundedSquares {
    int size;
    const double *a; // square, by columns
    const double *b;
    const double *weights, *lower, *upper;
    double damping;
} BoundedSquares;

// Gives by how much |a x + b|^2 is less than |b|^2.
double bounded_squares_solve(const BoundedSquares *problem, double *x);

#endif
