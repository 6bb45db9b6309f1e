// A great multiplier brings noise that may swamp the others. How far it reaches each of them shows
// when the matrix is shaken by that noise.
#include "linear/multipliers.h"

#include "base/missing.h"
#include "linear/eigenvalues.h"

#include <float.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

enum { SHAKES = 3 };
// The doubt that a multiplier may have as a share of itself, or else in all: beside one that is
// GREAT, and where none is.
static const double TWO_DIGITS = 1e-2, SLIGHT_BESIDE_GREAT = 1e-6, SLIGHT = 1e-3;
static const double GREAT = 2;
// Of the greatest, for each row: what the eigensolver may take for zero.
static const double ROUNDING = 8 * DBL_EPSILON;

static double *sorted_moduli(Arena *arena, DenseMatrix matrix) {
    const double complex *values = matrix_eigenvalues(arena, matrix);
    if (!values) return NULL;
    double *moduli = ARENA_NEW(arena, double, matrix.rows);
    for (int i = 0; i < matrix.rows; i++)
        moduli[i] = -cabs(values[i]);
    gsl_sort(moduli, 1, (size_t)matrix.rows);
    for (int i = 0; i < matrix.rows; i++)
        moduli[i] = -moduli[i];
    return moduli;
}

static void find_doubts(DenseMatrix matrix, DenseMatrix noise, const double *moduli,
                        double *doubts) {
    const int n = matrix.rows;
    for (int shake = 0; shake < SHAKES; shake++) {
        Arena scratch = {0};
        const DenseMatrix shaken = matrix_copy(&scratch, matrix);
        for (int i = 0; i < n * n; i++) {
            const double draw = 1.0 + i + shake * n * n;
            // An exact zero is a state that does not act on another.
            if (shaken.entries[i] != 0) shaken.entries[i] += sin(draw * draw) * noise.entries[i];
        }
        const double *moved = sorted_moduli(&scratch, shaken);
        for (int i = 0; i < n; i++) {
            const double change = moved ? fabs(moved[i] - moduli[i]) : (double)INFINITY;
            doubts[i] = fmax(doubts[i], change + ROUNDING * n * moduli[0]);
        }
        arena_free(&scratch);
    }
}

double *resolved_multipliers(Arena *arena, DenseMatrix matrix, DenseMatrix noise) {
    const int n = matrix.rows;
    double *moduli = sorted_moduli(arena, matrix);
    if (!moduli) return NULL;
    const double slight = moduli[0] > GREAT ? SLIGHT_BESIDE_GREAT : SLIGHT;
    double plain_doubt = ROUNDING * n * moduli[0];
    for (int i = 0; i < n; i++)
        plain_doubt = fmax(plain_doubt, matrix_row(noise, i)[i]);
    double *doubts = ARENA_NEW(arena, double, n);
    if (plain_doubt > slight) find_doubts(matrix, noise, moduli, doubts);
    for (int i = 0; i < n; i++) {
        const double doubt = plain_doubt > slight ? doubts[i] : plain_doubt;
        if (doubt > fmax(slight, TWO_DIGITS * moduli[i])) {
            moduli[i] = missing_value();
        } else if (moduli[i] <= doubt) {
            moduli[i] = 0;
        }
    }
    return moduli;
}
