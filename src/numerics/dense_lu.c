#include "numerics/dense_lu.h"

#include <gsl/gsl_linalg.h>
#include <math.h>
#include <string.h>

struct DenseSystem {
    size_t size;
    double *matrix;
    double *row_scales;
    gsl_permutation permutation;
    bool singular;
};

DenseSystem *dense_system_new(Arena *arena, int size) {
    DenseSystem *system = ARENA_NEW(arena, DenseSystem, 1);
    system->size = (size_t)size;
    system->matrix = ARENA_NEW(arena, double, system->size * system->size);
    system->row_scales = ARENA_NEW(arena, double, size);
    system->permutation = (gsl_permutation){system->size, ARENA_NEW(arena, size_t, size)};
    return system;
}

double *dense_system_clear(DenseSystem *system) {
    return memset(system->matrix, 0, system->size * system->size * sizeof(double));
}

void dense_system_factorise(DenseSystem *system) {
    const size_t size = system->size;
    gsl_matrix_view view = gsl_matrix_view_array(system->matrix, size, size);
    // Rows are brought to one size first, so that their units do not choose the pivots.
    for (size_t i = 0; i < size; i++) {
        double largest = 0;
        for (size_t j = 0; j < size; j++) {
            largest = fmax(largest, fabs(system->matrix[i * size + j]));
        }
        system->row_scales[i] = largest > 0 ? 1 / largest : 1;
        gsl_vector_view row = gsl_matrix_row(&view.matrix, i);
        gsl_vector_scale(&row.vector, system->row_scales[i]);
    }
    int sign = 0;
    gsl_linalg_LU_decomp(&view.matrix, &system->permutation, &sign);
    system->singular = false;
    for (size_t i = 0; i < size; i++) {
        system->singular = system->singular || !isnormal(system->matrix[i * size + i]);
    }
}

bool dense_system_solve(const DenseSystem *system, double *x) {
    for (size_t i = 0; i < system->size; i++) {
        x[i] = system->singular ? NAN : x[i] * system->row_scales[i];
    }
    if (system->singular) return false;
    gsl_matrix_const_view view =
        gsl_matrix_const_view_array(system->matrix, system->size, system->size);
    gsl_vector_view vector = gsl_vector_view_array(x, system->size);
    return gsl_linalg_LU_svx(&view.matrix, &system->permutation, &vector.vector) == 0;
}
