// Factorises a block of the mass matrix by a loop. Written out, the factorisation of a full block
// would grow with the cube of its size; this way, set-up grows with the entries of its factors.
#ifndef SWEEP_COMPILE_MASS_MASS_LOOP_H
#define SWEEP_COMPILE_MASS_MASS_LOOP_H

#include "expr/derivative.h"
#include "kernel/target.h"
#include "mass/row_operations.h"
#include "numerics/sparse.h"

typedef struct MassBlock {
    int size;
    int *members;     // its rows, in the order of elimination
    Partials entries; // by place in `members`, in any order
    bool definite, symmetric;
} MassBlock;

// The loop's slots: the entries, row by row, on a symmetric pattern; then the diagonal as it was;
// then, if rows are exchanged, whether they were, for each entry below the diagonal. The loop
// leaves the multipliers below the diagonal, and the pivots' inverses on it.
typedef struct MassLoop {
    SparsePattern pattern; // with the pivots in order
    int *mirror;           // by entry above the diagonal: the one across it
    bool definite;
    bool symmetric; // only the entries on and above the diagonal are given
    bool exchanges;
} MassLoop;

// Adds the block's solve to `operations`, whose arena must outlive the graph.
void mass_loop_add(RowOperations *operations, Graph *graph, const Target *target,
                   const MassBlock *block);

// The loop itself, for one vector of lanes.
typedef void MassFactoriser(const void *plan, double *slots);

#endif
