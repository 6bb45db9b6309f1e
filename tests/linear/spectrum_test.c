#include "linear/spectrum.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>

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
        EigenSolver *solver = eigen_solver_new(2 * count);
        const Spectrum *spectrum = eigen_solver_run(solver, free_chain(masses, springs, count));
        cr_assert_eq(spectrum->zero_count, 2, "trial %d: %d zeros", trial, spectrum->zero_count);
        cr_assert_eq(spectrum->mode_count, count - 1, "trial %d", trial);
        eigen_solver_free(solver);
    }
}

Test(spectrum, a_slow_mode_beside_a_rigid_one_and_a_fast_one_is_kept) {
    EigenSolver *solver = eigen_solver_new(6);
    const Spectrum *spectrum =
        eigen_solver_run(solver, free_chain((double[]){1, 1, 1}, (double[]){1e-2, 1e8}, 3));
    cr_assert_eq(spectrum->mode_count, 2);
    cr_expect_float_eq(spectrum->modes[0].frequency, sqrt(1.5e-2), 1e-6);
    cr_expect_float_eq(spectrum->modes[1].frequency, sqrt(2e8), 1e-4);
    eigen_solver_free(solver);
}

Test(spectrum, critical_damping_is_a_double_pole) {
    EigenSolver *solver = eigen_solver_new(2);
    for (int i = 1; i <= 200; i++) {
        const double w = 0.37 * i;
        const Spectrum *spectrum = eigen_solver_run(solver, (double[]){0, 1, -w * w, -2 * w});
        cr_assert_eq(spectrum->pole_count, 2);
        cr_expect_float_eq(spectrum->poles[0], -w, 1e-6 * w);
    }
    eigen_solver_free(solver);
}

Test(spectrum, a_stiffness_left_by_rounding_is_no_mode) {
    EigenSolver *solver = eigen_solver_new(4);
    for (int sign = -1; sign <= 1; sign += 2) {
        const Spectrum *spectrum = eigen_solver_run(
            solver, (double[]){0, 1, 0, 0, -9, 0, 0, 0, 0, 0, 0, 1, 0, 0, sign * 2e-15, 0});
        cr_assert_eq(spectrum->zero_count, 2);
        cr_expect_float_eq(spectrum->modes[0].frequency, 3, 1e-14);
    }
    eigen_solver_free(solver);
}

Test(spectrum, poles_of_a_stiff_cascade_are_exact_and_slowest_first) {
    EigenSolver *solver = eigen_solver_new(3);
    const Spectrum *spectrum =
        eigen_solver_run(solver, (double[]){-1e7, 0, 0, 1e7, -1e-6, 0, 0, 1e-6, 0});
    cr_assert_eq(spectrum->pole_count, 2);
    cr_expect_eq(spectrum->poles[0], -1e-6);
    cr_expect_eq(spectrum->poles[1], -1e7);
    eigen_solver_free(solver);
}
