#include "linear/spectrum.h"
#include "support/files.h"

#include <complex.h>
#include <criterion/criterion.h>
#include <math.h>

static const Spectrum *spectrum_of_rows(int size, double *entries) {
    return spectrum_of(test_arena(), (DenseMatrix){size, size, entries}, 0);
}

// Of the equation of this order whose characteristic polynomial has these roots.
static const Spectrum *spectrum_with_roots(const double complex *roots, int order) {
    double complex *coefficients = ARENA_NEW(test_arena(), double complex, order + 1);
    coefficients[0] = 1;
    for (int i = 0; i < order; i++) {
        for (int j = i + 1; j > 0; j--)
            coefficients[j] -= roots[i] * coefficients[j - 1];
    }
    const DenseMatrix matrix = matrix_zero(test_arena(), order, order);
    for (int i = 0; i < order; i++) {
        if (i > 0) matrix_row(matrix, i - 1)[i] = 1;
        matrix_row(matrix, order - 1)[i] = -creal(coefficients[order - i]);
    }
    return spectrum_of(test_arena(), matrix, 0);
}

// Masses in a row between springs, free at both ends.
static double *free_chain(const double *masses, const double *springs, int count) {
    const int n = 2 * count;
    double *a = ARENA_NEW(test_arena(), double, (n * n));
    for (int i = 0; i < count; i++)
        a[2 * i * n + 2 * i + 1] = 1;
    for (int i = 0; i + 1 < count; i++) {
        for (int side = 0; side < 2; side++) {
            const int own = i + side;
            const int other = i + 1 - side;
            a[(2 * own + 1) * n + 2 * own] -= springs[i] / masses[own];
            a[(2 * own + 1) * n + 2 * other] += springs[i] / masses[own];
        }
    }
    return a;
}

static double next_random(unsigned *state) {
    *state = *state * 1664525U + 1013904223U;
    return (double)(*state >> 8U) / (1U << 24U);
}

Test(spectrum, a_free_chain_has_one_rigid_motion_at_any_scale) {
    unsigned seed = 1;
    for (int trial = 0; trial < 600; trial++) {
        const int count = 2 + trial % 7;
        const double scale = pow(10, 16 * next_random(&seed) - 8);
        double masses[8];
        double springs[8];
        for (int i = 0; i < count; i++) {
            masses[i] = pow(10, 4 * next_random(&seed) - 2);
            springs[i] = scale * pow(10, 4 * next_random(&seed) - 2);
        }
        const Spectrum *spectrum = spectrum_of_rows(2 * count, free_chain(masses, springs, count));
        cr_assert_eq(spectrum->zero_count, 2, "trial %d: %d zeros", trial, spectrum->zero_count);
        cr_assert_eq(spectrum->mode_count, count - 1, "trial %d", trial);
    }
}

Test(spectrum, a_slow_mode_beside_a_rigid_one_and_a_fast_one_is_kept) {
    const Spectrum *spectrum =
        spectrum_of_rows(6, free_chain((double[]){1, 1, 1}, (double[]){1e-2, 1e8}, 3));
    cr_assert_eq(spectrum->mode_count, 2);
    cr_expect_float_eq(spectrum->modes[0].frequency, sqrt(1.5e-2), 1e-6);
    cr_expect_float_eq(spectrum->modes[1].frequency, sqrt(2e8), 1e-4);
}

Test(spectrum, critical_damping_is_a_double_pole) {
    for (int i = 1; i <= 200; i++) {
        const double w = 0.37 * i;
        const Spectrum *spectrum = spectrum_of_rows(2, (double[]){0, 1, -w * w, -2 * w});
        cr_assert_eq(spectrum->pole_count, 2);
        cr_expect_float_eq(spectrum->poles[0], -w, 1e-14 * w);
    }
}

Test(spectrum, a_stiffness_left_by_rounding_is_no_mode) {
    for (int sign = -1; sign <= 1; sign += 2) {
        const Spectrum *spectrum = spectrum_of_rows(
            4, (double[]){0, 1, 0, 0, -9, 0, 0, 0, 0, 0, 0, 1, 0, 0, sign * 2e-15, 0});
        cr_assert_eq(spectrum->zero_count, 2);
        cr_expect_float_eq(spectrum->modes[0].frequency, 3, 1e-14);
    }
}

Test(spectrum, poles_of_a_stiff_cascade_are_exact_and_slowest_first) {
    const Spectrum *spectrum =
        spectrum_of_rows(3, (double[]){-1e7, 0, 0, 1e7, -1e-6, 0, 0, 1e-6, 0});
    cr_assert_eq(spectrum->pole_count, 2);
    cr_expect_eq(spectrum->poles[0], -1e-6);
    cr_expect_eq(spectrum->poles[1], -1e7);
}

Test(spectrum, a_pole_repeated_any_number_of_times_is_a_pole_at_any_scale) {
    unsigned seed = 2;
    for (int trial = 0; trial < 700; trial++) {
        const int repeats = 2 + trial % 7;
        const double w = pow(10, 8 * next_random(&seed) - 4);
        // Beside it, a faster pole and a mode with the same real part.
        double complex roots[11] = {-w * (3 + 100 * next_random(&seed)), w * (-1 + 0.9 * I),
                                    w * (-1 - 0.9 * I)};
        for (int i = 0; i < repeats; i++)
            roots[3 + i] = -w;
        const Spectrum *spectrum = spectrum_with_roots(roots, 3 + repeats);
        cr_assert_eq(spectrum->mode_count, 1, "trial %d", trial);
        for (int i = 0; i < repeats; i++)
            cr_assert_float_eq(spectrum->poles[i], -w, 1e-9 * w, "trial %d", trial);
    }
}

Test(spectrum, what_rounding_can_tell_apart_stays_apart) {
    const Spectrum *close = spectrum_with_roots((double complex[]){-1, -1.00001}, 2);
    cr_expect_float_eq(close->poles[0], -1, 1e-9);
    const double complex slight = -1 + 1e-5 * I;
    cr_expect_eq(spectrum_with_roots((double complex[]){slight, conj(slight)}, 2)->mode_count, 1);
    const double complex twice = -1 + 0.1 * I;
    cr_expect_eq(spectrum_with_roots((double complex[]){twice, twice, conj(twice), conj(twice)}, 4)
                     ->mode_count,
                 2);
    const Spectrum *coupled = spectrum_of_rows(2, (double[]){-1, 1e-12, 1e-12, -1});
    cr_expect_float_eq(coupled->poles[0] - coupled->poles[1], 2e-12, 1e-15);
}

Test(spectrum, a_cascade_of_equal_sections_has_each_ones_mode) {
    enum { SECTIONS = 30 };
    const DenseMatrix matrix = matrix_zero(test_arena(), 2 * SECTIONS, 2 * SECTIONS);
    for (int i = 0; i < 2 * SECTIONS; i += 2) {
        matrix_row(matrix, i)[i + 1] = 1;
        matrix_row(matrix, i + 1)[i] = -4;
        matrix_row(matrix, i + 1)[i + 1] = -3.6;
        if (i > 0) matrix_row(matrix, i + 1)[i - 2] = 4;
    }
    const Spectrum *spectrum = spectrum_of(test_arena(), matrix, 0);
    cr_assert_eq(spectrum->mode_count, SECTIONS);
    for (int i = 0; i < SECTIONS; i++)
        cr_expect_float_eq(spectrum->modes[i].damping, 0.9, 1e-14);
}
