// Solves M y' = f for the rates, as formulas. Nothing is ever differentiated through the result,
// and whatever part of M is constant is factorised once a run like any other constant.
#ifndef SWEEP_SOLVE_MASS_H
#define SWEEP_SOLVE_MASS_H

#include "expr/derivative.h"

typedef struct MassSystem {
    int size;
    Partials mass;        // row i is the equation paired with state i; an algebraic row is empty
    ExprId *forces;       // f; for an algebraic row, what must be zero
    const bool *definite; // by row: whether it comes from a kinetic energy; may be NULL
} MassSystem;

MassSystem mass_system(Graph *graph, Arena *arena, const ExprId *residuals, int size);

// The rate of each state; for an algebraic one, its row's force. A singular matrix gives rates
// that are not finite.
ExprId *mass_solve(Graph *graph, Arena *arena, const MassSystem *system);

#endif
