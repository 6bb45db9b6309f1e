// Solves M y' = f for the rates, as formulas. Nothing is ever differentiated through the result,
// and whatever part of M is constant is factorised once a run like any other constant.
#ifndef SWEEP_COMPILE_MASS_MASS_H
#define SWEEP_COMPILE_MASS_MASS_H

#include "expr/derivative.h"
#include "kernel/target.h"
#include "mass/row_operations.h"
#include "numerics/sparse.h"

typedef struct MassSystem {
    int size;
    Partials mass;          // row i is the equation paired with state i; an algebraic row is empty
    ExprId *forces;         // f; for an algebraic row, what must be zero
    const bool *definite;   // by row: whether it comes from a kinetic energy; may be NULL
    const Target *loops_on; // for large blocks; if NULL, they too are written out
    // By row, or NULL. Where it is not EXPR_ZERO the row is a constraint's, with a negative pivot.
    // If that is smaller than this, the others imply the constraint, and its multiplier fades out.
    const ExprId *least_pivots;
} MassSystem;

MassSystem mass_system(Graph *graph, Arena *arena, const ExprId *residuals, int size);

// What turns any forces into rates, and leaves an algebraic row as it is. A singular matrix gives
// rates that are not finite. The arena must outlive the graph.
RowOperations mass_factorise(Graph *graph, Arena *arena, const MassSystem *system);
// The same, applied to the system's own forces.
ExprId *mass_solve(Graph *graph, Arena *arena, const MassSystem *system);

// The order of elimination for a matrix with these entries and the system's rows.
SparsePattern mass_pattern(const MassSystem *system, Partials entries, Arena *arena);
Nonzeros nonzeros_of(Partials partials, Arena *arena);

// By row: whether each of its entries equals the one across the diagonal. Equal entries may be
// spelt differently, so they are compared at an arbitrary point.
bool *symmetric_rows(const Graph *graph, Arena *arena, Partials mass, int size);
// Equations may be written in any order. Gives the place of each row that makes the matrix
// symmetric, or NULL if none is found.
int *symmetric_places(const Graph *graph, Arena *arena, Partials mass, int size);

#endif
