// A free body gives a defective pair of zero eigenvalues, which rounding splits by the square root
// of the precision: as far as a true slow mode may lie from zero. So zeros are not recognised by
// their size. They are taken out of the matrix beforehand by rank decisions, which are good to the
// precision itself (Kublanovskaya's staircase reduction).
#include "linear/spectrum.h"

#include "base/arena.h"

#include <float.h>
#include <gsl/gsl_blas.h>
#include <gsl/gsl_eigen.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// No zero of a multiplicity up to four is split further than this share of the matrix's norm.
static const double CLEAR_OF_ZERO = 1e-3;
// A pair this close to the real axis is a repeated real eigenvalue, split by rounding.
static const double NEARLY_REAL = 2e-5;
static const double ROUNDING = 8 * DBL_EPSILON;

struct EigenSolver {
    Arena arena;
    int size;
    double *core; // what is left of the matrix, `order` by `order`
    int order;
    double *factors, *basis, *product;
    double *tau, *norms;
    size_t *permutation;
    bool *isolated;
    double *values; // real and imaginary parts in turn
    int value_count;
    gsl_eigen_nonsymm_workspace **workspaces; // by order, made when first needed
    Spectrum spectrum;
};

EigenSolver *eigen_solver_new(int size) {
    Arena arena = {0};
    EigenSolver *solver = ARENA_NEW(&arena, EigenSolver, 1);
    const size_t square = (size_t)size * (size_t)size;
    solver->size = size;
    solver->core = ARENA_NEW(&arena, double, square);
    solver->factors = ARENA_NEW(&arena, double, square);
    solver->basis = ARENA_NEW(&arena, double, square);
    solver->product = ARENA_NEW(&arena, double, square);
    solver->tau = ARENA_NEW(&arena, double, size);
    solver->norms = ARENA_NEW(&arena, double, size);
    solver->permutation = ARENA_NEW(&arena, size_t, size);
    solver->isolated = ARENA_NEW(&arena, bool, size);
    solver->values = ARENA_NEW(&arena, double, 2 * size);
    solver->workspaces = ARENA_NEW(&arena, gsl_eigen_nonsymm_workspace *, size + 1);
    solver->spectrum.modes = ARENA_NEW(&arena, Mode, size);
    solver->spectrum.poles = ARENA_NEW(&arena, double, size);
    solver->arena = arena;
    return solver;
}

void eigen_solver_free(EigenSolver *solver) {
    if (!solver) return;
    for (int i = 0; i <= solver->size; i++) {
        if (solver->workspaces[i]) gsl_eigen_nonsymm_free(solver->workspaces[i]);
    }
    Arena arena = solver->arena;
    arena_free(&arena);
}

static bool stands_alone(const EigenSolver *solver, const double *matrix, int state) {
    const int n = solver->size;
    bool reads = false;
    bool is_read = false;
    for (int other = 0; other < n && !(reads && is_read); other++) {
        if (other == state || solver->isolated[other]) continue;
        reads |= matrix[state * n + other] != 0;
        is_read |= matrix[other * n + state] != 0;
    }
    return !reads || !is_read;
}

// A state that reads no other, or that no other reads, has its diagonal entry as an exact
// eigenvalue. The rest form the core.
static void isolate(EigenSolver *solver, const double *matrix) {
    const int n = solver->size;
    memset(solver->isolated, 0, (size_t)n * sizeof(bool));
    solver->value_count = 0;
    for (int before = -1; before < solver->value_count;) {
        before = solver->value_count;
        for (int i = 0; i < n; i++) {
            if (solver->isolated[i] || !stands_alone(solver, matrix, i)) continue;
            solver->isolated[i] = true;
            double *value = &solver->values[2 * (size_t)solver->value_count++];
            value[0] = matrix[i * n + i];
            value[1] = 0;
        }
    }
    solver->order = n - solver->value_count;
    double *next = solver->core;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n && !solver->isolated[i]; j++) {
            if (!solver->isolated[j]) *next++ = matrix[i * n + j];
        }
    }
}

// Evens out the states' scales, exactly, and gives the largest entry.
static double balance(EigenSolver *solver) {
    const size_t n = (size_t)solver->order;
    gsl_matrix_view core = gsl_matrix_view_array(solver->core, n, n);
    gsl_vector_view scales = gsl_vector_view_array(solver->norms, n);
    gsl_linalg_balance_matrix(&core.matrix, &scales.vector);
    double largest = 0;
    for (size_t i = 0; i < n * n; i++)
        largest = fmax(largest, fabs(solver->core[i]));
    return largest;
}

// Puts the core's eigenvalues after the isolated ones, and gives the least modulus, or NaN.
static double core_eigenvalues(EigenSolver *solver) {
    const size_t n = (size_t)solver->order;
    if (n == 0) return INFINITY;
    if (!solver->workspaces[n]) solver->workspaces[n] = gsl_eigen_nonsymm_alloc(n);
    double *found = &solver->values[2 * (size_t)solver->value_count];
    memcpy(solver->factors, solver->core, n * n * sizeof(double));
    gsl_matrix_view copy = gsl_matrix_view_array(solver->factors, n, n);
    gsl_vector_complex_view values = gsl_vector_complex_view_array(found, n);
    if (gsl_eigen_nonsymm(&copy.matrix, &values.vector, solver->workspaces[n]) != 0) return NAN;
    double least = INFINITY;
    for (size_t i = 0; i < n; i++)
        least = fmin(least, fabs(found[2 * i]) + fabs(found[2 * i + 1]));
    return least;
}

// Projects the core onto the complement of its null space. False if it has none.
static bool remove_null_space(EigenSolver *solver, double threshold) {
    const size_t n = (size_t)solver->order;
    if (n == 0) return false;
    gsl_matrix_view core = gsl_matrix_view_array(solver->core, n, n);
    gsl_matrix_view factors = gsl_matrix_view_array(solver->factors, n, n);
    gsl_vector_view tau = gsl_vector_view_array(solver->tau, n);
    gsl_vector_view norms = gsl_vector_view_array(solver->norms, n);
    gsl_permutation permutation = {n, solver->permutation};
    int sign = 0;
    gsl_matrix_transpose_memcpy(&factors.matrix, &core.matrix);
    gsl_linalg_QRPT_decomp(&factors.matrix, &tau.vector, &permutation, &sign, &norms.vector);
    size_t rank = n;
    while (rank > 0 && fabs(solver->factors[(rank - 1) * (n + 1)]) <= threshold)
        rank--;
    if (rank == n) return false;
    solver->order = (int)rank;
    if (rank == 0) return true;

    gsl_matrix_view basis = gsl_matrix_view_array(solver->basis, n, n);
    gsl_matrix_view triangle = gsl_matrix_view_array(solver->product, n, n);
    gsl_linalg_QR_unpack(&factors.matrix, &tau.vector, &basis.matrix, &triangle.matrix);
    gsl_matrix_view kept = gsl_matrix_submatrix(&basis.matrix, 0, 0, n, rank);
    gsl_matrix_view product = gsl_matrix_view_array(solver->product, n, rank);
    gsl_matrix_view smaller = gsl_matrix_view_array(solver->core, rank, rank);
    gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, &core.matrix, &kept.matrix, 0, &product.matrix);
    gsl_blas_dgemm(CblasTrans, CblasNoTrans, 1, &kept.matrix, &product.matrix, 0, &smaller.matrix);
    return true;
}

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
    while (spectrum->modes[0].frequency < least && fabs(spectrum->modes[0].damping) < 1e-6) {
        memmove(spectrum->modes, spectrum->modes + 1,
                (size_t)--spectrum->mode_count * sizeof(Mode));
    }
    double *poles = spectrum->poles;
    while (spectrum->pole_count >= 2 && fabs(poles[1]) < least &&
           fabs(poles[0] + poles[1]) < 1e-6 * fabs(poles[1])) {
        spectrum->pole_count -= 2;
        memmove(poles, poles + 2, (size_t)spectrum->pole_count * sizeof(double));
    }
}

static void classify(EigenSolver *solver) {
    Spectrum *spectrum = &solver->spectrum;
    const size_t count = (size_t)solver->value_count + (size_t)solver->order;
    double largest = 0;
    for (size_t i = 0; i < 2 * count; i++)
        largest = fmax(largest, fabs(solver->values[i]));
    spectrum->mode_count = 0;
    spectrum->pole_count = 0;
    for (size_t i = 0; i < count; i++) {
        const double real = solver->values[2 * i];
        const double imaginary = solver->values[2 * i + 1];
        const double modulus = hypot(real, imaginary);
        if (modulus <= DBL_EPSILON * largest) continue;
        if (fabs(imaginary) <= NEARLY_REAL * modulus) {
            spectrum->poles[spectrum->pole_count++] = real;
        } else if (imaginary > 0) {
            const bool undamped = fabs(real) <= ROUNDING * largest;
            spectrum->modes[spectrum->mode_count++] =
                (Mode){undamped ? 0 : real, imaginary, modulus, undamped ? 0 : -real / modulus};
        }
    }
    qsort(spectrum->modes, (size_t)spectrum->mode_count, sizeof(Mode), compare_modes);
    qsort(spectrum->poles, (size_t)spectrum->pole_count, sizeof(double), compare_poles);
    drop_rounded_stiffness(spectrum);
    spectrum->zero_count = solver->size - 2 * spectrum->mode_count - spectrum->pole_count;
}

const Spectrum *eigen_solver_run(EigenSolver *solver, const double *matrix) {
    isolate(solver, matrix);
    const int order = solver->order;
    if (order > 0) {
        const double norm = balance(solver);
        double least = core_eigenvalues(solver);
        if (!(least > CLEAR_OF_ZERO * norm)) {
            while (remove_null_space(solver, ROUNDING * order * norm)) {
            }
            if (solver->order < order) least = core_eigenvalues(solver);
        }
        if (isnan(least)) return NULL;
    }
    classify(solver);
    return &solver->spectrum;
}
