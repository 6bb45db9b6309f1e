#include "numerics/sparse_lu.h"

#include "numerics/dense_lu.h"

#include <math.h>
#include <string.h>

enum { LARGEST_ALWAYS_DENSE = 32 };
// As a share of the largest number that its row has held.
static const double POOR_PIVOT = 1e-6;

struct SparseSystem {
    Arena *arena;
    int size;
    Nonzeros entries;
    SparsePattern pattern;
    double *factors, *row;
    double multiple, largest; // in the row at hand
    DenseSystem *dense;       // made when first needed
    bool is_dense;
};

SparseSystem *sparse_system_new(Arena *arena, int size, Nonzeros entries) {
    SparseSystem *system = ARENA_NEW(arena, SparseSystem, 1);
    *system = (SparseSystem){arena, size, entries,
                             .pattern = sparse_analyse(arena, size, entries, false)};
    system->factors = ARENA_NEW(arena, double, system->pattern.start[size]);
    system->row = ARENA_NEW(arena, double, size);
    return system;
}

// `system` is the context of these four.
static void load(void *context, int entry, int column) {
    SparseSystem *system = context;
    system->row[column] = system->factors[entry];
}

static void store(void *context, int entry, int column, bool is_pivot) {
    SparseSystem *system = context;
    (void)is_pivot;
    system->factors[entry] = system->row[column];
    system->largest = fmax(system->largest, fabs(system->row[column]));
}

static void divide(void *context, int entry, int column, int pivot) {
    SparseSystem *system = context;
    store(system, entry, column, false);
    system->multiple = system->factors[entry] /= system->factors[pivot];
}

static void subtract(void *context, int column, int upper) {
    SparseSystem *system = context;
    system->row[column] -= system->multiple * system->factors[upper];
}

static bool factorise_on_pattern(SparseSystem *system, const double *values) {
    const Nonzero *entries = system->entries.entries;
    memset(system->factors, 0, (size_t)system->pattern.start[system->size] * sizeof(double));
    for (int i = 0; i < system->entries.count; i++) {
        system->factors[sparse_entry(&system->pattern, entries[i].row, entries[i].column)] =
            values[i];
    }
    for (int k = 0; k < system->size; k++) {
        system->largest = 0;
        sparse_eliminate_row(&system->pattern, k, (RowArithmetic){load, divide, subtract, store},
                             system);
        const double pivot = system->factors[system->pattern.diagonal[k]];
        if (!(fabs(pivot) > POOR_PIVOT * system->largest)) return false;
    }
    return true;
}

void sparse_system_factorise(SparseSystem *system, const double *values) {
    system->is_dense =
        system->size <= LARGEST_ALWAYS_DENSE || !factorise_on_pattern(system, values);
    if (!system->is_dense) return;
    if (!system->dense) system->dense = dense_system_new(system->arena, system->size);
    double *matrix = dense_system_clear(system->dense);
    for (int i = 0; i < system->entries.count; i++) {
        const Nonzero *entry = &system->entries.entries[i];
        matrix[entry->row * system->size + entry->column] = values[i];
    }
    dense_system_factorise(system->dense);
}

void sparse_system_solve(const SparseSystem *system, double *x) {
    if (system->is_dense) {
        dense_system_solve(system->dense, x);
        return;
    }
    const SparsePattern *p = &system->pattern;
    for (int k = 0; k < p->size; k++) {
        for (int e = p->start[k]; e < p->diagonal[k]; e++) {
            x[p->order[k]] -= system->factors[e] * x[p->column[e]];
        }
    }
    for (int k = p->size - 1; k >= 0; k--) {
        for (int e = p->diagonal[k] + 1; e < p->start[k + 1]; e++) {
            x[p->order[k]] -= system->factors[e] * x[p->column[e]];
        }
        x[p->order[k]] /= system->factors[p->diagonal[k]];
    }
}
