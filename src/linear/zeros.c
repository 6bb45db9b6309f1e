// The output is differentiated until the input shows in it, and each time it takes the place of one
// state. That is done by elimination: rotations would mix fast states into slow ones, and lose
// them.
#include "linear/zeros.h"

#include "linear/eigenvalues.h"
#include "linear/hessenberg.h"
#include "numerics/lapack.h"

#include <math.h>

// A sum below this share of its terms is what rounding left of zero.
static const double CANCELLED = 1e-13;

static double unless_cancelled(double sum, double terms) {
    return fabs(sum) > CANCELLED * terms ? sum : 0;
}

static double minus(double a, double b) {
    return unless_cancelled(a - b, fabs(a) + fabs(b));
}

// The last of the `size` rows and columns take the place of those of `state`.
static void remove_state(DenseMatrix system, int size, int state) {
    for (int j = 0; j < size; j++)
        matrix_row(system, state)[j] = matrix_row(system, size - 1)[j];
    for (int i = 0; i < size - 1; i++)
        matrix_row(system, i)[state] = matrix_row(system, i)[size - 1];
}

// The output's rate becomes the output, with the old one held at zero by the state `pivot`.
static void differentiate_output(DenseMatrix system, int size, int pivot) {
    Arena scratch = {0};
    double *output = matrix_row(system, 0);
    double *shares = ARENA_NEW(&scratch, double, size);
    double *sums = ARENA_NEW(&scratch, double, size);
    double *terms = ARENA_NEW(&scratch, double, size);
    for (int k = 1; k < size; k++) {
        shares[k] = output[k] / output[pivot];
        for (int j = 0; j < size && shares[k] != 0; j++) {
            sums[j] += shares[k] * matrix_row(system, k)[j];
            terms[j] += fabs(shares[k] * matrix_row(system, k)[j]);
        }
    }
    for (int j = 0; j < size; j++)
        output[j] = unless_cancelled(sums[j], terms[j]);
    for (int i = 0; i < size; i++) {
        double *row = matrix_row(system, i);
        const double weight = row[pivot];
        for (int k = 1; k < size && weight != 0; k++)
            row[k] = minus(row[k], weight * shares[k]);
    }
    remove_state(system, size, pivot);
    arena_free(&scratch);
}

static void take_factor(Numerator *numerator, double factor) {
    numerator->log_gain += log(fabs(factor));
    numerator->is_negative ^= factor < 0;
}

Numerator numerator_of(Arena *arena, DenseMatrix system, double negligible) {
    Arena scratch = {0};
    const DenseMatrix rest = matrix_copy(&scratch, system);
    const double *output = rest.entries;
    Numerator numerator = {.count = rest.rows - 1};
    while (fabs(output[0]) <= negligible && isfinite(numerator.log_gain)) {
        int pivot = 1;
        for (int k = 2; k <= numerator.count; k++) {
            if (fabs(output[k]) > fabs(output[pivot])) pivot = k;
        }
        take_factor(&numerator, numerator.count > 0 ? output[pivot] : 0);
        if (isfinite(numerator.log_gain)) differentiate_output(rest, 1 + numerator.count--, pivot);
    }
    take_factor(&numerator, output[0]);
    // The zeros are the poles of what is left while the input holds that output at zero.
    const int count = numerator.count = isfinite(numerator.log_gain) ? numerator.count : 0;
    const DenseMatrix held = matrix_block(&scratch, rest, 1, count, 1, count);
    for (int i = 0; i < count; i++) {
        const double gain = matrix_row(rest, i + 1)[0] / output[0];
        for (int j = 0; j < count; j++)
            matrix_row(held, i)[j] = minus(matrix_row(held, i)[j], gain * output[j + 1]);
    }
    numerator.zeros = characteristic_roots(arena, held);
    arena_free(&scratch);
    return numerator;
}

// Of [d c; b A - shift]. Its first entry is 1 over the transfer function's value at the shift, and
// the eigenvalues of the rest are 1/(zero - shift). No entries if that is singular.
static DenseMatrix shifted_inverse(Arena *arena, DenseMatrix system, double shift) {
    const int n = system.rows;
    const DenseMatrix shifted = matrix_copy(arena, system);
    matrix_balance(arena, shifted);
    for (int i = 1; i < n; i++)
        matrix_row(shifted, i)[i] -= shift;
    const DenseMatrix inverse = matrix_identity(arena, n);
    int info = 0;
    dgesv_(&n, &n, shifted.entries, &n, ARENA_NEW(arena, int, n), inverse.entries, &n, &info);
    return info == 0 ? inverse : (DenseMatrix){0};
}

Numerator numerator_from_below(Arena *arena, DenseMatrix system, const double complex *poles) {
    const int order = system.rows - 1;
    const double slowest = slowest_of(poles, order);
    const double shift = M_SQRT1_2 * (isinf(slowest) ? 1 : slowest);
    Arena scratch = {0};
    const DenseMatrix inverse = shifted_inverse(&scratch, system, shift);
    Numerator numerator = {0};
    if (inverse.entries) {
        take_factor(&numerator, 1 / inverse.entries[0]);
        numerator.zeros =
            characteristic_roots(arena, matrix_block(&scratch, inverse, 1, order, 1, order));
    }
    for (int i = 0; numerator.zeros && i < order; i++) {
        // A complex pair's factors are positive together, and so are their sizes with either sign.
        take_factor(&numerator, copysign(cabs(shift - poles[i]), shift - creal(poles[i])));
        const double complex reciprocal = numerator.zeros[i];
        if (reciprocal == 0) continue;
        take_factor(&numerator, copysign(cabs(reciprocal), -creal(reciprocal)));
        numerator.zeros[numerator.count++] = shift + 1 / reciprocal;
    }
    arena_free(&scratch);
    return numerator;
}
