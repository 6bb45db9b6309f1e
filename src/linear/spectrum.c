#include "linear/spectrum.h"

#include "linear/eigenvalues.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Of the largest eigenvalue, the share that the others may be wrong by.
static const double ROUNDING = 8 * DBL_EPSILON;
// A motion that shrinks to this share in one period is gone at once, and is neither mode nor pole.
static const double GONE = 1e-13;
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
        spectrum->zero_count += 2;
        memmove(spectrum->modes, spectrum->modes + 1,
                (size_t)--spectrum->mode_count * sizeof(Mode));
    }
    double *poles = spectrum->poles;
    while (spectrum->pole_count >= 2 && fabs(poles[1]) < least &&
           fabs(poles[0] + poles[1]) < NEARLY_UNDAMPED * fabs(poles[1])) {
        spectrum->pole_count -= 2;
        spectrum->zero_count += 2;
        memmove(poles, poles + 2, (size_t)spectrum->pole_count * sizeof(double));
    }
}

static int compare_falling(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a < b) - (a > b);
}

static void list_growths(Spectrum *spectrum) {
    double *next = spectrum->growths + spectrum->zero_count;
    for (int i = 0; i < spectrum->pole_count; i++)
        *next++ = spectrum->poles[i];
    for (int i = 0; i < spectrum->mode_count; i++) {
        *next++ = spectrum->modes[i].real;
        if (!spectrum->modes[i].alternates) *next++ = spectrum->modes[i].real;
    }
    spectrum->growth_count = (int)(next - spectrum->growths);
    qsort(spectrum->growths, (size_t)spectrum->growth_count, sizeof(double), compare_falling);
}

// log(1 + change), without the loss of digits of a small change.
static double complex log_of_one_plus(double complex change) {
    const double x = creal(change);
    const double y = fabs(cimag(change));
    const double real = cabs(change) < 0.5 ? log1p(x * (2 + x) + y * y) / 2 : log(hypot(1 + x, y));
    return real + I * atan2(y, 1 + x);
}

static void add_eigenvalue(Spectrum *spectrum, double complex value, double period,
                           double rounding) {
    if (cimag(value) < 0 || cabs(1 + period * value) <= GONE) return;
    const double complex rate = period > 0 ? log_of_one_plus(period * value) / period : value;
    if (cimag(rate) == 0) {
        spectrum->poles[spectrum->pole_count++] = creal(rate);
        return;
    }
    const double real = fabs(creal(rate)) <= rounding ? 0 : creal(rate);
    spectrum->modes[spectrum->mode_count++] =
        (Mode){real, cimag(rate), cabs(rate), 0 - real / cabs(rate), cimag(value) == 0};
}

const Spectrum *spectrum_of(Arena *arena, DenseMatrix matrix, double period) {
    const double complex *values = matrix_eigenvalues(arena, matrix);
    if (!values) return NULL;
    const int count = matrix.rows;
    Spectrum *spectrum = ARENA_NEW(arena, Spectrum, 1);
    spectrum->modes = ARENA_NEW(arena, Mode, count);
    spectrum->poles = ARENA_NEW(arena, double, count);
    spectrum->growths = ARENA_NEW(arena, double, count);
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, cabs(values[i]));
    for (int i = 0; i < count; i++) {
        if (cabs(values[i]) <= DBL_EPSILON * largest) {
            spectrum->zero_count++;
        } else {
            add_eigenvalue(spectrum, values[i], period, ROUNDING * sqrt(count) * largest);
        }
    }
    qsort(spectrum->modes, (size_t)spectrum->mode_count, sizeof(Mode), compare_modes);
    qsort(spectrum->poles, (size_t)spectrum->pole_count, sizeof(double), compare_poles);
    drop_rounded_stiffness(spectrum);
    list_growths(spectrum);
    // A deadbeat loop is as stable as can be told.
    if (spectrum->growth_count == 0 && count > 0)
        spectrum->growths[spectrum->growth_count++] = log(GONE) / period;
    return spectrum;
}
