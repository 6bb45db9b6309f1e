// Formulas multiplied out, for the engine's own use. (Those for readers are in src/algebra.)
#ifndef SWEEP_EXPR_EXPANSION_H
#define SWEEP_EXPR_EXPANSION_H

#include "expr/graph.h"

enum { MOST_ATOMS = 13 };

// A number times nodes that are taken as they are.
typedef struct Monomial {
    double factor;
    int count;
    ExprId atoms[MOST_ATOMS]; // ascending, and repeated for a power
} Monomial;

// A sum. Once collected, its terms are unlike and in the order of monomial_order.
typedef struct Expansion {
    Monomial *terms;
    int count;
} Expansion;

// False if there is no room for the atom.
bool monomial_include(Monomial *term, ExprId atom);
void monomial_exclude(Monomial *term, int position);
// Compares the atoms alone, for qsort and bsearch.
int monomial_order(const void *a, const void *b);
// Whether two factors differ by no more than the roundings of their sums and products.
bool factors_agree(double a, double b);

Expansion expansion_of(Arena *arena, double factor, ExprId atom); // the atom may be EXPR_NONE
// Sorts the terms, joins like ones, and drops those that cancel.
Expansion expansion_collect(Expansion sum);
// a + factor*b, both collected
Expansion expansion_add(Arena *arena, Expansion a, double factor, Expansion b);
// False if a term would have too many atoms.
bool expansion_multiply(Arena *arena, Expansion a, Expansion b, Expansion *product);

// Applies sin^2 + cos^2 = 1 and the addition theorems wherever two terms become one.
Expansion expansion_join_angles(Graph *graph, Expansion sum);

#endif
