#include "solve/sparse_system.h"

#include "solve/dense_lu.h"
#include "solve/sparse.h"

#include <math.h>
#include <string.h>

enum { LARGEST_ALWAYS_DENSE = 32 };
// As a share of the largest number that its row has held.
static const double POOR_PIVOT = 1e-6;

struct SparseSystem {
    Arena *arena;
    int size;
    Partials entries;
    SparsePattern pattern;
    double *factors, *row;
    DenseSystem *dense; // made when first needed
    bool is_dense;
};

SparseSystem *sparse_system_new(Arena *arena, int size, Partials entries) {
    SparseSystem *system = ARENA_NEW(arena, SparseSystem, 1);
    *system =
        (SparseSystem){arena, size, entries,
                       .pattern = sparse_analyse(arena, size, entries.entries, entries.count)};
    system->factors = ARENA_NEW(arena, double, system->pattern.start[size]);
    system->row = ARENA_NEW(arena, double, size);
    return system;
}

// False if the row's pivot is poor.
static bool eliminate_row(const SparseSystem *system, int k) {
    const SparsePattern *p = &system->pattern;
    double *factors = system->factors;
    double *row = system->row;
    double largest = 0;
    for (int e = p->start[k]; e < p->start[k + 1]; e++) {
        row[p->column[e]] = factors[e];
    }
    for (int e = p->start[k]; e < p->start[k + 1]; e++) {
        factors[e] = row[p->column[e]];
        largest = fmax(largest, fabs(factors[e]));
        if (e >= p->diagonal[k]) continue;
        const int above = p->rank[p->column[e]];
        factors[e] /= factors[p->diagonal[above]];
        for (int u = p->diagonal[above] + 1; u < p->start[above + 1]; u++) {
            row[p->column[u]] -= factors[e] * factors[u];
        }
    }
    return fabs(factors[p->diagonal[k]]) > POOR_PIVOT * largest;
}

static bool factorise_on_pattern(const SparseSystem *system, const double *values) {
    const Partial *entries = system->entries.entries;
    memset(system->factors, 0, (size_t)system->pattern.start[system->size] * sizeof(double));
    for (int i = 0; i < system->entries.count; i++) {
        system->factors[sparse_entry(&system->pattern, entries[i].root, entries[i].index)] =
            values[i];
    }
    for (int k = 0; k < system->size; k++) {
        if (!eliminate_row(system, k)) return false;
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
        const Partial *entry = &system->entries.entries[i];
        matrix[entry->root * system->size + entry->index] = values[i];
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
