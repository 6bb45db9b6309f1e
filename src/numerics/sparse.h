// Where the non-zeros of a matrix's LU factors lie, for pivots taken from the diagonal.
#ifndef SWEEP_NUMERICS_SPARSE_H
#define SWEEP_NUMERICS_SPARSE_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct Nonzero {
    int row, column;
} Nonzero;

typedef struct Nonzeros {
    Nonzero *entries;
    int count;
} Nonzeros;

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

// Entries may repeat. Unless the pivots are taken `in_order`, Markowitz's rule orders them, to keep
// the factors sparse.
SparsePattern sparse_analyse(Arena *arena, int size, Nonzeros matrix, bool in_order);
// The same by Markowitz's rule, for a matrix with multipliers. Their pivots are next to nothing
// until the other rows in their columns are eliminated, and wait for that. `is_multiplier` is by
// row.
SparsePattern sparse_analyse_bordered(Arena *arena, int size, Nonzeros matrix,
                                      const bool *is_multiplier);

// Where an entry of the matrix is stored.
int sparse_entry(const SparsePattern *pattern, int row, int column);

// What elimination does to the row at hand, in numbers, lanes or instructions.
typedef struct RowArithmetic {
    void (*load)(void *context, int entry, int column);
    // Sets `entry` to what the row holds in `column`, over the pivot.
    void (*divide)(void *context, int entry, int column, int pivot);
    // Takes that multiple of `upper` off what the row holds in `column`.
    void (*subtract)(void *context, int column, int upper);
    void (*store)(void *context, int entry, int column, bool is_pivot);
} RowArithmetic;

// Doolittle's elimination of the k-th row. It is inlined, so that the calls are too.
static inline __attribute__((always_inline, unused)) void
sparse_eliminate_row(const SparsePattern *p, int k, const RowArithmetic with, void *context) {
    const int diagonal = p->diagonal[k];
    const int end = p->start[k + 1];
    for (int e = p->start[k]; e < end; e++) {
        with.load(context, e, p->column[e]);
    }
    for (int e = p->start[k]; e < diagonal; e++) {
        const int above = p->rank[p->column[e]];
        with.divide(context, e, p->column[e], p->diagonal[above]);
        for (int u = p->diagonal[above] + 1, last = p->start[above + 1]; u < last; u++) {
            with.subtract(context, p->column[u], u);
        }
    }
    with.store(context, diagonal, p->column[diagonal], true);
    for (int e = diagonal + 1; e < end; e++) {
        with.store(context, e, p->column[e], false);
    }
}

#endif
