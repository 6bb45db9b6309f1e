// Whether a mass matrix is symmetric. Equal entries may be spelt differently, so they are compared
// at an arbitrary point.
#ifndef SWEEP_COMPILE_MASS_SYMMETRY_H
#define SWEEP_COMPILE_MASS_SYMMETRY_H

#include "expr/derivative.h"

// By row: whether each of its entries equals the one across the diagonal.
bool *symmetric_rows(const Graph *graph, Arena *arena, Partials mass, int size);

// Equations may be written in any order. Gives the place of each row that makes the matrix
// symmetric, or NULL if none is found.
int *symmetric_places(const Graph *graph, Arena *arena, Partials mass, int size);

#endif
