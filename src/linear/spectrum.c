#include "linear/spectrum.h"

#include "linear/eigenvalues.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Of the largest eigenvalue, the share that the others may be wrong by.
static const double ROUNDING = 8 * DBL_EPSILON;
static const double NEARLY_UNDAMPED = 1e-6;

static int compare_modes(const void *left, const void *right) {
    const Mode *a = left;
    const Mode *b = right;
    return (a->frequency > b->frequency) - (a->frequency < b->frequency);
}

// The nudge keeps rounding from deciding the order of a saddle's two poles.
static double pole_rank(double pole) {
    return pole > 0 ? pole * (1 + 1e-9) : -pole;
}

static int compare_poles(const void *left, const void *right) {
    const double a = pole_rank(*(const double *)left);
    const double b = pole_rank(*(const double *)right);
    return (a > b) - (a < b);
}

// A stiffness that is zero but for rounding, on a coordinate that is coupled to no other, escapes
// the rank decisions. It leaves an undamped pair, or a saddle, whose square is rounding beside the
// highest mode's.
static void drop_rounded_stiffness(Spectrum *spectrum) {
    if (spectrum->mode_count == 0) return;
    const double least = sqrt(ROUNDING) * spectrum->modes[spectrum->mode_count - 1].frequency;
    while (spectrum->modes[0].frequency < least &&
           fabs(spectrum->modes[0].damping) < NEARLY_UNDAMPED) {
        memmove(spectrum->modes, spectrum->modes + 1,
                (size_t)--spectrum->mode_count * sizeof(Mode));
    }
    double *poles = spectrum->poles;
    while (spectrum->pole_count >= 2 && fabs(poles[1]) < least &&
           fabs(poles[0] + poles[1]) < NEARLY_UNDAMPED * fabs(poles[1])) {
        spectrum->pole_count -= 2;
        memmove(poles, poles + 2, (size_t)spectrum->pole_count * sizeof(double));
    }
}

const Spectrum *spectrum_of(Arena *arena, DenseMatrix matrix) {
    const double complex *values = matrix_eigenvalues(arena, matrix);
    if (!values) return NULL;
    const int count = matrix.rows;
    Spectrum *spectrum = ARENA_NEW(arena, Spectrum, 1);
    spectrum->modes = ARENA_NEW(arena, Mode, count);
    spectrum->poles = ARENA_NEW(arena, double, count);
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, cabs(values[i]));
    for (int i = 0; i < count; i++) {
        const double real = creal(values[i]);
        const double imaginary = cimag(values[i]);
        const double modulus = cabs(values[i]);
        if (modulus <= DBL_EPSILON * largest) continue;
        if (imaginary == 0) {
            spectrum->poles[spectrum->pole_count++] = real;
        } else if (imaginary > 0) {
            const bool undamped = fabs(real) <= ROUNDING * sqrt(count) * largest;
            spectrum->modes[spectrum->mode_count++] =
                (Mode){undamped ? 0 : real, imaginary, modulus, undamped ? 0 : -real / modulus};
        }
    }
    qsort(spectrum->modes, (size_t)spectrum->mode_count, sizeof(Mode), compare_modes);
    qsort(spectrum->poles, (size_t)spectrum->pole_count, sizeof(double), compare_poles);
    drop_rounded_stiffness(spectrum);
    spectrum->zero_count = count - 2 * spectrum->mode_count - spectrum->pole_count;
    return spectrum;
}
