#include "linear/freedoms.h"

#include <math.h>
#include <string.h>

// A row that has lost all but this share of its size follows from the others.
static const double IMPLIED = 1e-6;
// A later coordinate becomes dependent rather than an earlier one, unless its entry is so small a
// share.
static const double POOR_PIVOT = 0.1;
static const double CANCELLED = 1e-12;

Freedoms freedoms_new(const OperatingPoint *point, Arena *arena) {
    const Tangent *tangent = &point->plan->tangent;
    const int rows = 2 * point->model->mechanism.constraint_count;
    return (Freedoms){evaluator_new(point->model->graph, arena, tangent->formulas, tangent->count),
                      ARENA_NEW(arena, double, tangent->count),
                      matrix_zero(arena, rows, point->model->state_count),
                      ARENA_NEW(arena, int, rows)};
}

static void take_off(double *row, const double *pivot_row, int pivot, int count) {
    const double factor = row[pivot];
    for (int i = 0; factor != 0 && i < count; i++) {
        const double after = row[i] - factor * pivot_row[i];
        row[i] = fabs(after) <= CANCELLED * fabs(row[i]) ? 0 : after;
    }
}

static int choose_dependent(const Mechanism *mechanism, const double *row, bool is_speed,
                            double size) {
    double largest = 0;
    for (int j = 0; j < mechanism->count; j++) {
        largest = fmax(largest, fabs(row[mechanism->coordinates[j] + is_speed]));
    }
    for (int j = mechanism->count - 1; largest > IMPLIED * size; j--) {
        const int state = mechanism->coordinates[j] + is_speed;
        if (fabs(row[state]) >= POOR_PIVOT * largest) return state;
    }
    return -1;
}

const Constraint *freedoms_find(Freedoms *freedoms, const OperatingPoint *point) {
    const Mechanism *mechanism = &point->model->mechanism;
    const int m = mechanism->constraint_count;
    const DenseMatrix rows = freedoms->rows;
    if (m == 0) return NULL;
    const Leaves leaves = {
        .parameter = point->parameters, .time = point->time, .state = point->states};
    evaluator_run(freedoms->evaluator, &leaves, freedoms->values);
    for (int r = 0; r < 2 * m; r++) {
        if (freedoms->values[r] != 1) return &mechanism->constraints[r % m];
    }
    memset(rows.entries, 0, (size_t)rows.rows * (size_t)rows.columns * sizeof(double));
    const Partials slopes = point->plan->tangent.slopes;
    for (int e = 0; e < slopes.count; e++) {
        matrix_row(rows, slopes.entries[e].root)[slopes.entries[e].index] =
            freedoms->values[3 * m + e];
    }
    for (int r = 0; r < 2 * m; r++) {
        double *row = matrix_row(rows, r);
        const int pivot = freedoms->dependent[r] =
            choose_dependent(mechanism, row, r >= m, sqrt(freedoms->values[2 * m + r % m]));
        if (pivot < 0) continue;
        const double scale = row[pivot];
        for (int i = 0; i < rows.columns; i++) {
            row[i] /= scale;
        }
        for (int other = 0; other < 2 * m; other++) {
            if (other != r) take_off(matrix_row(rows, other), row, pivot, rows.columns);
        }
    }
    return NULL;
}

bool freedoms_are_singular(const Freedoms *freedoms, const OperatingPoint *point) {
    return freedoms->rows.rows > 0 && freedoms->values[point->plan->tangent.count - 1] == 0;
}

void freedoms_substitute(const Freedoms *freedoms, double *slopes, double filler) {
    for (int r = 0; r < freedoms->rows.rows; r++) {
        if (freedoms->dependent[r] < 0) continue;
        take_off(slopes, matrix_row(freedoms->rows, r), freedoms->dependent[r],
                 freedoms->rows.columns);
        slopes[freedoms->dependent[r]] = filler;
    }
}

int freedoms_list(const Freedoms *freedoms, const Model *model, int *states) {
    int count = 0;
    for (int i = 0; i < model->state_count; i++) {
        const State *state = &model->states[i];
        bool is_free = state->kind == STATE_DIFFERENTIAL && !state->is_multiplier;
        for (int r = 0; is_free && r < freedoms->rows.rows; r++) {
            is_free = freedoms->dependent[r] != i;
        }
        if (is_free) states[count++] = i;
    }
    return count;
}
