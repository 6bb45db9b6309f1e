// Trigonometric identities. Each puts one term for two, so none can cost accuracy, as writing
// 1 - cos^2 for sin^2 would near zero.
#include "expr/polynomial.h"

#include <math.h>
#include <stdlib.h>

// One round over a sum. A term that has been joined is left with a coefficient of zero.
typedef struct Joiner {
    Algebra *algebra;
    const Trigonometry *atoms;
    unsigned identities;
    Term *sorted;
    int count;
} Joiner;

static Term *find_like(const Joiner *joiner, Term term) {
    return bsearch(&term, joiner->sorted, (size_t)joiner->count, sizeof(Term), term_order);
}

// 1 or -1 if `partner` is another term with that multiple of the coefficient; else 0.
static double relative_sign(const Term *term, const Term *partner) {
    if (!partner || partner == term ||
        !coefficients_agree(fabs(term->coefficient), fabs(partner->coefficient)))
        return 0;
    return (partner->coefficient < 0) == (term->coefficient < 0) ? 1 : -1;
}

static bool join_with_one(const Joiner *joiner, const Term *term, Term rest, AtomId a,
                          Term *joined) {
    Algebra *algebra = joiner->algebra;
    Term *partner = find_like(joiner, rest);
    if (relative_sign(term, partner) != -1) return false;
    const Op other = joiner->atoms->function(algebra, a) == OP_SIN ? OP_COS : OP_SIN;
    *joined = term_product(algebra, *partner, joiner->atoms->of_sum(algebra, other, a, 0, a), 2);
    partner->coefficient = 0;
    return true;
}

// Joins `term` with the one that has the other function of the angles of its atoms a and b.
static bool join_pair(const Joiner *joiner, const Term *term, AtomId a, AtomId b, Term *joined) {
    Algebra *algebra = joiner->algebra;
    const Trigonometry *atoms = joiner->atoms;
    const Op f = atoms->function(algebra, a);
    const Op g = atoms->function(algebra, b);
    if (!op_is_sinusoid(f) || !op_is_sinusoid(g)) return false;
    const Term rest = term_times_atom(algebra, term_times_atom(algebra, *term, a, -1), b, -1);
    if (a == b && joiner->identities & IDENTITY_COMPLEMENT &&
        join_with_one(joiner, term, rest, a, joined))
        return true;
    if (f == OP_SIN && g == OP_SIN) return false;
    const Term half = term_times_atom(algebra, rest, atoms->cofunction(algebra, a), 1);
    Term *partner =
        find_like(joiner, term_times_atom(algebra, half, atoms->cofunction(algebra, b), 1));
    const double sign = relative_sign(term, partner);
    const unsigned of_squares = sign > 0 ? IDENTITY_PYTHAGORAS : IDENTITY_DOUBLE_ANGLE;
    if (sign == 0 || !(joiner->identities & (a == b ? of_squares : IDENTITY_ADDITION)))
        return false;
    const Term sum = f == g        ? atoms->of_sum(algebra, OP_COS, a, -sign, b)
                     : f == OP_SIN ? atoms->of_sum(algebra, OP_SIN, a, sign, b)
                                   : atoms->of_sum(algebra, OP_SIN, b, sign, a);
    *joined = term_product(algebra, rest, sum, 1);
    partner->coefficient = 0;
    return true;
}

static bool join_term(const Joiner *joiner, const Term *term, Term *joined) {
    const AtomPower *factors = term->factors;
    for (int j = 0; j < term->count && term->coefficient != 0; j++) {
        for (int i = 0; i <= j && factors[j].power > (i == j); i++) {
            if (factors[i].power > 0 &&
                join_pair(joiner, term, factors[i].atom, factors[j].atom, joined))
                return true;
        }
    }
    return false;
}

Polynomial polynomial_join_angles(Algebra *algebra, const Trigonometry *atoms, unsigned identities,
                                  Polynomial sum) {
    for (int before = 0; sum.count != before && algebra->effort >= 0;) {
        before = sum.count;
        Term *sorted = arena_copy(algebra->arena, sum.terms, (size_t)before, sizeof(Term));
        qsort(sorted, (size_t)before, sizeof(Term), term_order);
        const Joiner joiner = {algebra, atoms, identities, sorted, before};
        // The joined terms follow the others, and are looked at in the next round.
        Term *terms = ARENA_NEW(algebra->arena, Term, before + before / 2 + 1);
        int count = before;
        for (int i = 0; i < before && algebra->effort >= 0; i++) {
            Term *term = find_like(&joiner, sum.terms[i]);
            if (!join_term(&joiner, term, &terms[count])) continue;
            term->coefficient = 0;
            count++;
        }
        for (int i = 0; i < before; i++)
            terms[i] = *find_like(&joiner, sum.terms[i]);
        sum = polynomial_collect(algebra, terms, count);
    }
    return sum;
}
