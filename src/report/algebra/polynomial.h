// Sums of products of whole powers of atoms: the form in which formulas are tidied for a reader.
// Nothing that is computed passes through here.
#ifndef SWEEP_REPORT_ALGEBRA_POLYNOMIAL_H
#define SWEEP_REPORT_ALGEBRA_POLYNOMIAL_H

#include "base/names.h"
#include "expr/graph.h"
#include "report/algebra/notation.h"

typedef struct Atom Atom;

typedef struct AtomPower {
    const Atom *atom;
    int power;
} AtomPower;

typedef struct Term {
    double coefficient;
    const AtomPower *factors; // in the order in which they are written
    int count;
} Term;

// Never changed once made. The terms are unlike, and in the order in which they arose.
typedef struct Polynomial {
    const Term *terms;
    int count;
} Polynomial;

// Where an atom stands in a product.
typedef enum Rank { RANK_PARAMETER, RANK_CONSTANT, RANK_RATE, RANK_VARIABLE, RANK_FUNCTION } Rank;

// A name, a call, or a sum in brackets. Atoms that read the same are one.
struct Atom {
    Formula formula; // of a sum, without its brackets
    bool is_sum;
    Rank rank;
    int order;     // within its rank
    unsigned uses; // as in Node
    Op op;         // OP_SIN or OP_COS for those, which keep their argument
    Polynomial argument;
};

// Start it as {.arena, .longest}.
typedef struct Algebra {
    Arena *arena;
    size_t longest; // in bytes, of any atom
    NameMap atoms;
    // Each operation spends some. Below zero, results are meaningless and quick to come.
    long effort;
} Algebra;

const Atom *algebra_atom(Algebra *algebra, Atom atom);

Polynomial polynomial_of_term(Algebra *algebra, Term term);
Polynomial polynomial_of_number(Algebra *algebra, double number);
Polynomial polynomial_of_atom(Algebra *algebra, const Atom *atom);
// a + factor*b
Polynomial polynomial_add(Algebra *algebra, Polynomial a, double factor, Polynomial b);
Polynomial polynomial_multiply(Algebra *algebra, Polynomial a, Polynomial b);
// With the terms in the order of their atoms, so that equal sums read the same.
Polynomial polynomial_sorted(Algebra *algebra, Polynomial polynomial);
unsigned polynomial_uses(Polynomial polynomial);
// The terms that have, or that lack, an atom with one of these uses.
Polynomial polynomial_select(Algebra *algebra, Polynomial polynomial, unsigned uses, bool having);
// The terms that hold `atom` once, without it.
Polynomial polynomial_coefficient(Algebra *algebra, Polynomial polynomial, const Atom *atom);

// a times b to a power.
Term term_product(Algebra *algebra, Term a, Term b, int power);
int term_power_of(Term term, const Atom *atom);
// Whether two terms have the same powers of the atoms ranked from `first` to `last`.
bool terms_agree(Term a, Term b, Rank first, Rank last);

Formula polynomial_write(Algebra *algebra, Polynomial polynomial);

#endif
