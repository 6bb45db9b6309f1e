// Sums of products of whole powers of atoms. What an atom stands for is up to the user: a node of
// the graph in simplify.c, and a piece of notation in report/algebra.
#ifndef SWEEP_EXPR_POLYNOMIAL_H
#define SWEEP_EXPR_POLYNOMIAL_H

#include "expr/graph.h"

typedef int64_t AtomId;

typedef struct AtomPower {
    AtomId atom;
    int power;
} AtomPower;

typedef struct Term {
    double coefficient;
    const AtomPower *factors; // by ascending atom
    int count;
    int place; // where it stood, while the terms are sorted
} Term;

// Never changed once made. The terms are unlike.
typedef struct Polynomial {
    const Term *terms;
    int count;
} Polynomial;

typedef struct Algebra {
    Arena *arena;
    long effort;      // each operation spends some; below zero, results are meaningless and quick
    bool keeps_order; // terms stay in the order in which they arose, and not in that of term_order
    void *context;    // the user's knowledge of the atoms
} Algebra;

// a times b to a power.
Term term_product(Algebra *algebra, Term a, Term b, int power);
Term term_times_atom(Algebra *algebra, Term term, AtomId atom, int power);
// Compares the factors alone, for qsort and bsearch.
int term_order(const void *a, const void *b);
// Whether two coefficients differ by no more than the roundings of their sums and products.
bool coefficients_agree(double a, double b);

Polynomial polynomial_of_term(Algebra *algebra, Term term);
Polynomial polynomial_of_number(Algebra *algebra, double number);
Polynomial polynomial_of_atom(Algebra *algebra, AtomId atom);
// Joins like terms and drops those that cancel, in place.
Polynomial polynomial_collect(const Algebra *algebra, Term *terms, int count);
// a + factor*b
Polynomial polynomial_add(Algebra *algebra, Polynomial a, double factor, Polynomial b);
Polynomial polynomial_multiply(Algebra *algebra, Polynomial a, Polynomial b);

// What the identities need to know of the atoms.
typedef struct Trigonometry {
    Op (*function)(Algebra *algebra, AtomId atom); // OP_SIN or OP_COS; any other is left alone
    // The cosine for a sine and the reverse. It may be -1 if no term has it.
    AtomId (*cofunction)(Algebra *algebra, AtomId atom);
    // The sine or cosine of a's angle + sign*b's angle, where the sign is -1, 0 or 1.
    Term (*of_sum)(Algebra *algebra, Op op, AtomId a, double sign, AtomId b);
} Trigonometry;

enum {
    IDENTITY_PYTHAGORAS = 1,   // cos^2 + sin^2 = 1
    IDENTITY_DOUBLE_ANGLE = 2, // cos^2 - sin^2 = cos 2a
    IDENTITY_ADDITION = 4,     // cos a cos b - sin a sin b = cos(a + b), and the like
    IDENTITY_COMPLEMENT = 8,   // 1 - cos^2 = sin^2, and the reverse
};

// Applies these identities wherever two terms become one.
Polynomial polynomial_join_angles(Algebra *algebra, const Trigonometry *atoms, unsigned identities,
                                  Polynomial sum);

#endif
