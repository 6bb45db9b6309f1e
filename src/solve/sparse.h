// Where the non-zeros of a matrix's LU factors lie, for pivots taken from the diagonal.
#ifndef SWEEP_SOLVE_SPARSE_H
#define SWEEP_SOLVE_SPARSE_H

#include "expr/derivative.h"

// Entries are stored row by row, in the order of elimination; within a row, those of L, then the
// pivot, then those of U. Rows and columns keep their own numbers.
typedef struct SparsePattern {
    int size;
    int *order;    // the k-th pivot
    int *rank;     // the inverse of `order`
    int *start;    // by k: the row's first entry; one more at the end
    int *diagonal; // by k: its pivot's entry
    int *column;   // by entry
} SparsePattern;

// `entries` give rows as `root` and columns as `index`, and may repeat. Markowitz's rule orders
// the pivots, to keep the factors sparse.
SparsePattern sparse_analyse(Arena *arena, int size, const Partial *entries, int count);

// Where an entry of the matrix is stored.
int sparse_entry(const SparsePattern *pattern, int row, int column);

#endif
