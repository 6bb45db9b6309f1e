// Polynomials whose atoms are pieces of notation: the form in which formulas are tidied for a
// reader. Nothing that is computed passes through here.
#ifndef SWEEP_REPORT_ALGEBRA_ATOMS_H
#define SWEEP_REPORT_ALGEBRA_ATOMS_H

#include "base/names.h"
#include "expr/polynomial.h"
#include "report/algebra/notation.h"

// Where an atom stands in a product.
typedef enum Rank { RANK_PARAMETER, RANK_CONSTANT, RANK_RATE, RANK_VARIABLE, RANK_FUNCTION } Rank;

// A name, a call, or a sum in brackets. Atoms that read the same are one.
typedef struct Atom {
    Formula formula; // of a sum, without its brackets
    bool is_sum;
    Rank rank;
    int order;     // within its rank; 0 for after those so far
    unsigned uses; // as in Node
    Op op;         // OP_SIN or OP_COS for those, which keep their argument
    Polynomial argument;
} Atom;

// The context of the algebra. Start it as {.longest}.
typedef struct Atoms {
    size_t longest; // in bytes, of any atom
    NameMap ids;    // by text
    Atom *items;
    int count;
} Atoms;

AtomId atom_add(Algebra *algebra, Atom atom);
const Atom *atom_of(const Algebra *algebra, AtomId id);
Rank atom_rank(AtomId id);

unsigned polynomial_uses(const Algebra *algebra, Polynomial polynomial);
// The terms that have, or that lack, an atom with one of these uses.
Polynomial polynomial_select(Algebra *algebra, Polynomial polynomial, unsigned uses, bool having);
// The terms that hold `atom` once, without it.
Polynomial polynomial_coefficient(Algebra *algebra, Polynomial polynomial, AtomId atom);
int term_power_of(Term term, AtomId atom);

Formula polynomial_write(Algebra *algebra, Polynomial polynomial);

#endif
