// LAPACK's routines that work by blocks are slower on the reference BLAS, and are kept out.
#include "linear/hessenberg.h"

#include "numerics/lapack.h"

#include <math.h>

static const double GOLDEN_RATIO = 1.618033988749895;

const double *matrix_balance(Arena *arena, DenseMatrix matrix) {
    const int n = matrix.rows;
    double *scales = ARENA_NEW(arena, double, n);
    if (n == 0) return scales;
    int first = 0;
    int last = 0;
    int info = 0;
    dgebal_("S", &n, matrix.entries, &n, &first, &last, scales, &info, 1);
    for (int i = 0; i < n; i++)
        scales[i] = 1 / scales[i]; // LAPACK saw the transpose
    return scales;
}

Hessenberg hessenberg_new(Arena *arena, DenseMatrix matrix) {
    const int n = matrix.rows;
    Hessenberg hessenberg = {matrix_zero(arena, n, n), ARENA_NEW(arena, double complex, 3 * n)};
    if (n == 0) return hessenberg;
    Arena scratch = {0};
    const DenseMatrix by_columns = matrix_transpose(&scratch, matrix);
    const int work_size = n;
    double *work = ARENA_NEW(&scratch, double, work_size);
    double *tau = ARENA_NEW(&scratch, double, n);
    int info = 0;
    dgehrd_(&n, &(int){1}, &n, by_columns.entries, &n, tau, work, &work_size, &info);
    for (int i = 0; i < n; i++) {
        for (int j = i > 0 ? i - 1 : 0; j < n; j++)
            matrix_row(hessenberg.form, i)[j] = matrix_row(by_columns, j)[i];
    }
    arena_free(&scratch);
    return hessenberg;
}

// Columns are combined from the last to the first, with pivoting, so that only one is kept: each
// step finishes a column of the triangular factor, and uses it at once.
void hessenberg_solve(const Hessenberg *hessenberg, double complex z, double complex *x) {
    const DenseMatrix h = hessenberg->form;
    const int n = h.rows;
    if (n == 0) return;
    double complex *kept = hessenberg->work;
    // Step k took factors[k] times the pivot's column from the other one.
    double complex *factors = kept + n;
    Arena scratch = {0};
    bool *swapped = ARENA_NEW(&scratch, bool, n);
    for (int i = 0; i < n; i++)
        kept[i] = (i == n - 1 ? z : 0) - matrix_row(h, i)[n - 1];
    for (int k = n - 1; k > 0; k--) {
        const double below = -matrix_row(h, k)[k - 1];
        swapped[k] = fabs(below) > taxicab(kept[k]);
        factors[k] = swapped[k] ? kept[k] / below : below / kept[k];
        x[k] /= swapped[k] ? below : kept[k];
        for (int i = 0; i < k; i++) {
            const double complex fresh = (i == k - 1 ? z : 0) - matrix_row(h, i)[k - 1];
            const double complex pivot = swapped[k] ? fresh : kept[i];
            kept[i] = (swapped[k] ? kept[i] : fresh) - factors[k] * pivot;
            x[i] -= x[k] * pivot;
        }
    }
    x[0] /= kept[0];
    for (int k = 1; k < n; k++) {
        const double complex other = x[k - 1];
        const double complex pivot = x[k] - factors[k] * other;
        x[k - 1] = swapped[k] ? pivot : other;
        x[k] = swapped[k] ? other : pivot;
    }
    arena_free(&scratch);
}

// One step of inverse iteration, from a vector that no structure is likely to be orthogonal to.
double hessenberg_distance(const Hessenberg *hessenberg, double complex z) {
    const int n = hessenberg->form.rows;
    double complex *x = hessenberg->work + 2 * (size_t)n;
    for (int i = 0; i < n; i++)
        x[i] = 2 * fmod(GOLDEN_RATIO * (i + 1) * (i + 1), 1) - 1 + (i % 3 == 1 ? -I : I);
    hessenberg_solve(hessenberg, z, x);
    double largest = 0;
    for (int i = 0; i < n; i++) {
        if (!isfinite(taxicab(x[i]))) return 0;
        largest = fmax(largest, taxicab(x[i]));
    }
    return 1 / largest;
}

bool hessenberg_eigenvalues(const Hessenberg *hessenberg, double complex *values) {
    const int n = hessenberg->form.rows;
    if (n == 0) return true;
    Arena scratch = {0};
    const DenseMatrix by_columns = matrix_transpose(&scratch, hessenberg->form);
    double *real = ARENA_NEW(&scratch, double, 2 * n);
    int info = 0;
    dlahqr_(&(int){0}, &(int){0}, &n, &(int){1}, &n, by_columns.entries, &n, real, real + n,
            &(int){1}, &n, &(double){0}, &(int){1}, &info);
    for (int i = 0; i < n; i++)
        values[i] = real[i] + I * real[n + i];
    arena_free(&scratch);
    return info == 0;
}
