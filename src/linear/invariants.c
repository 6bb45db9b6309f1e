// With F(x, x') = 0 the equations, a direction d is free if (dF/dx) d = 0 everywhere. A combination
// w of the equations with w' dF/dx = 0 and w' F(x, 0) = 0 everywhere says that w' (dF/dx') x is
// constant. "Everywhere" is tried at the point and at others around it, near and far.
#include "linear/invariants.h"

#include <math.h>
#include <string.h>

// How far the other points lie, as shares of each state plus 1 in SI.
static const double SPREADS[] = {1e-3, -1e-3, 0.5, -0.5, 30, -30};
enum { SAMPLE_COUNT = 1 + sizeof SPREADS / sizeof *SPREADS };
// What is left of terms that cancel, as a share of the largest.
static const double CANCELLED = 1e-12;
// The entries of a vector of length one that are taken for rounding.
static const double NEGLIGIBLE = 1e-13;

// Conditions on a vector, one in each row.
typedef struct Conditions {
    DenseMatrix *sets;
    int count;
} Conditions;

static void add_conditions(Conditions *conditions, DenseMatrix set, Arena *arena) {
    *ARENA_PUSH(arena, conditions->sets, conditions->count) = set;
}

static void scale_rows(DenseMatrix matrix) {
    for (int i = 0; i < matrix.rows; i++) {
        double *row = matrix_row(matrix, i);
        const double largest = matrix_largest((DenseMatrix){1, matrix.columns, row});
        for (int j = 0; j < matrix.columns && largest > 0; j++)
            row[j] /= largest;
    }
}

static void normalize_rows(DenseMatrix matrix) {
    for (int i = 0; i < matrix.rows; i++) {
        double *row = matrix_row(matrix, i);
        double length = 0;
        for (int j = 0; j < matrix.columns; j++)
            length = hypot(length, row[j]);
        for (int j = 0; j < matrix.columns && length > 0; j++)
            row[j] /= length;
    }
}

// Brings each row's largest entry to one, and each column's among all sets, so that no choice of
// units hides a term. Gives what each column was divided by.
static const double *equilibrate(Conditions conditions, int n, Arena *arena) {
    double *scales = ARENA_NEW(arena, double, n);
    for (const DenseMatrix *set = conditions.sets; set < conditions.sets + conditions.count;
         set++) {
        scale_rows(*set);
        for (int i = 0; i < set->rows * n; i++)
            scales[i % n] = fmax(scales[i % n], fabs(set->entries[i]));
    }
    for (int j = 0; j < n; j++)
        scales[j] = scales[j] > 0 ? scales[j] : 1;
    for (const DenseMatrix *set = conditions.sets; set < conditions.sets + conditions.count;
         set++) {
        for (int i = 0; i < set->rows * n; i++)
            set->entries[i] /= scales[i % n];
    }
    return scales;
}

// The vectors that meet all conditions, which it overwrites.
static DenseMatrix solve_conditions(Conditions conditions, int n, Arena *arena) {
    const double *scales = equilibrate(conditions, n, arena);
    DenseMatrix basis = matrix_subspaces(arena, conditions.sets[0], CANCELLED).null_space;
    for (int i = 1; i < conditions.count && basis.rows > 0; i++) {
        const DenseMatrix unmet =
            matrix_product(arena, conditions.sets[i], matrix_transpose(arena, basis));
        basis = matrix_product(arena, matrix_subspaces(arena, unmet, CANCELLED).null_space, basis);
    }
    for (int i = 0; i < basis.rows * n; i++) {
        if (fabs(basis.entries[i]) < NEGLIGIBLE) basis.entries[i] = 0;
        basis.entries[i] /= scales[i % n];
    }
    normalize_rows(basis);
    return basis;
}

// False if the model is not finite there.
static bool move_to_sample(OperatingPoint *point, const double *origin, int sample, bool at_rest) {
    for (int i = 0; i < point->model->equation_count; i++) {
        const int state = point->moving[i];
        // Unequal, so that differences of states move too.
        const double weight = 0.5 + fmod(0.6180339887498949 * (i + 1) * (sample + 1), 1);
        const double change = sample == 0 ? 0 : SPREADS[sample - 1] * weight;
        point->states[state] = origin[state] + change * (fabs(origin[state]) + 1);
        point->rates[state] = at_rest ? 0 : change;
    }
    return point_evaluate(point) < 0;
}

// Whether the next state is this one's speed.
static bool is_coordinate(const Model *model, int state) {
    if (state + 1 == model->state_count) return false;
    const char *name = model->states[state].name;
    const char *next = model->states[state + 1].name;
    const size_t length = strlen(name);
    return strncmp(name, next, length) == 0 && strcmp(next + length, "'") == 0;
}

// That a combination of equations gives a total which no free coordinate changes.
static DenseMatrix apart_from_coordinates(const OperatingPoint *point, DenseMatrix free,
                                          DenseMatrix mass, Arena *arena) {
    const DenseMatrix coordinates = matrix_zero(arena, free.rows, free.columns);
    for (int j = 0; j < free.columns; j++) {
        if (!is_coordinate(point->model, point->moving[j])) continue;
        for (int i = 0; i < free.rows; i++)
            matrix_row(coordinates, i)[j] = matrix_row(free, i)[j];
    }
    return matrix_product(arena, coordinates, matrix_transpose(arena, mass));
}

Invariants point_invariants(OperatingPoint *point, Arena *arena) {
    const int n = point->model->equation_count;
    const double *origin =
        arena_copy(arena, point->states, (size_t)point->model->state_count, sizeof(double));
    Conditions on_directions = {0};
    Conditions on_equations = {0};
    for (int sample = 0; sample < SAMPLE_COUNT; sample++) {
        if (!move_to_sample(point, origin, sample, false)) continue;
        const DenseMatrix slopes = point_slopes(point, OP_STATE, arena);
        add_conditions(&on_directions, slopes, arena);
        add_conditions(&on_equations, matrix_transpose(arena, slopes), arena);
        // At the point itself, the residuals may be nothing but rounding.
        if (sample == 0 || !move_to_sample(point, origin, sample, true)) continue;
        double *residuals = arena_copy(arena, point->rows, (size_t)n, sizeof(double));
        add_conditions(&on_equations, (DenseMatrix){1, n, residuals}, arena);
    }
    move_to_sample(point, origin, 0, true);
    if (on_directions.count == 0) return (Invariants){{0, n, NULL}, {0, n, NULL}};

    Invariants invariants = {.free = solve_conditions(on_directions, n, arena)};
    const DenseMatrix mass = point_slopes(point, OP_RATE, arena);
    add_conditions(&on_equations, apart_from_coordinates(point, invariants.free, mass, arena),
                   arena);
    invariants.totals = matrix_product(arena, solve_conditions(on_equations, n, arena), mass);
    normalize_rows(invariants.totals);
    return invariants;
}
