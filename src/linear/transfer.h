// The transfer function from one input to one output, at any frequency w in rad/s.
#ifndef SWEEP_LINEAR_TRANSFER_H
#define SWEEP_LINEAR_TRANSFER_H

#include "linear/dynamics.h"

#include <complex.h>

// A pole or a zero, in the plane of the eigenvalues of Dynamics.a.
typedef struct TransferRoot {
    double complex place;
    int power;        // 1 for a zero, -1 for a pole
    bool is_unstable; // or, of a zero, not of minimum phase
    bool is_undamped; // it lies on the path of the frequencies
} TransferRoot;

typedef struct FrequencyRange {
    double low, high;
} FrequencyRange;

typedef struct Transfer {
    double period;
    bool is_zero;       // the output does not respond at all
    DenseMatrix system; // [d c; b A], with only the states between the input and the output
    double d;           // zero if it is negligible

    TransferRoot *roots; // but those at the origin
    int root_count;
    int power_at_origin;      // zeros there, less poles
    double complex log_scale; // what the logarithms of the roots' factors are added to
    // Where the roots agree with the matrix. Below, they know better what lies at the origin.
    // Above, the gain is negligible, and the phase is lost.
    FrequencyRange checked;
} Transfer;

// Gives NULL, or why it failed.
const char *transfer_find(Arena *arena, const Dynamics *dynamics, int output, int input,
                          const Transfer **found);

// The logarithm of the gain, and as its imaginary part the phase, which is continuous in w >= 0.
double complex transfer_log(const Transfer *transfer, double w);
// False where the gain is so small that the count of turns is lost.
bool transfer_knows_phase(const Transfer *transfer, double w);
// The logarithm from the poles and zeros alone, which is quicker and may be less accurate.
double complex transfer_rough_log(const Transfer *transfer, double w);
// Its derivative by w.
double complex transfer_slope(const Transfer *transfer, double w);

// How far the nearest pole or zero is from w: within that, the response has no feature.
double transfer_clearance(const Transfer *transfer, double w);
// Half the rate of sampling, or infinity.
double transfer_highest_frequency(const Transfer *transfer);
// No more than that: up to where the roots are known to be right.
double transfer_reach(const Transfer *transfer);

// The frequencies of the roots, and the factor `beyond` on either side.
FrequencyRange transfer_range(const Transfer *transfer, double beyond);

#endif
