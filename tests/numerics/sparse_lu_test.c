#include "numerics/sparse_lu.h"
#include "support/files.h"

#include <criterion/criterion.h>
#include <math.h>

// A ring, whose factors fill in. With a zero diagonal it needs rows exchanged.
Test(sparse_system, solves_a_ring_with_sound_and_with_zero_pivots) {
    enum { SIZE = 101, COUNT = 3 * SIZE };
    Nonzero entries[COUNT];
    for (int i = 0; i < COUNT; i++) {
        entries[i] = (Nonzero){i / 3, (i / 3 + i % 3 + SIZE - 1) % SIZE};
    }
    SparseSystem *system = sparse_system_new(test_arena(), SIZE, (Nonzeros){entries, COUNT});
    for (int diagonal = 5; diagonal >= 0; diagonal -= 5) {
        double values[COUNT];
        double x[SIZE] = {0};
        for (int i = 0; i < COUNT; i++) {
            values[i] = (double[]){1, diagonal, -2}[i % 3];
            x[entries[i].row] += values[i] * sin(entries[i].column);
        }
        sparse_system_factorise(system, values);
        sparse_system_solve(system, x);
        for (int i = 0; i < SIZE; i++) {
            cr_expect_float_eq(x[i], sin(i), 1e-12, "diagonal %d, row %d", diagonal, i);
        }
    }
}
