#include "expr/polynomial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { HIGHEST_POWER = 1000, EFFORT_OF_PRODUCT = 25, EFFORT_OF_SUMMAND = 8 };

Term term_product(Algebra *algebra, Term a, Term b, int power) {
    AtomPower *factors = ARENA_NEW(algebra->arena, AtomPower, a.count + b.count);
    Term product = {a.coefficient * (power == 1 ? b.coefficient : pow(b.coefficient, power)),
                    .factors = factors};
    algebra->effort -= EFFORT_OF_PRODUCT + a.count + b.count;
    for (int i = 0, j = 0; i < a.count || j < b.count;) {
        const bool from_a = j == b.count || (i < a.count && a.factors[i].atom <= b.factors[j].atom);
        AtomPower next = from_a ? a.factors[i++] : (AtomPower){b.factors[j].atom, 0};
        if (j < b.count && b.factors[j].atom == next.atom)
            next.power += power * b.factors[j++].power;
        if (abs(next.power) > HIGHEST_POWER) {
            algebra->effort = -1;
        } else if (next.power != 0) {
            factors[product.count++] = next;
        }
    }
    return product;
}

Term term_times_atom(Algebra *algebra, Term term, AtomId atom, int power) {
    return term_product(algebra, term, (Term){1, &(AtomPower){atom, power}, .count = 1}, 1);
}

// As in a dictionary, with each power spelt out: a, aa, aab, ab, b.
int term_order(const void *a, const void *b) {
    const Term *first = a;
    const Term *second = b;
    for (int i = 0; i < first->count && i < second->count; i++) {
        const AtomPower f = first->factors[i];
        const AtomPower g = second->factors[i];
        if (f.atom != g.atom) return f.atom < g.atom ? -1 : 1;
        if (f.power == g.power) continue;
        const bool lower_ends = (f.power < g.power ? first : second)->count == i + 1;
        return lower_ends ? f.power - g.power : g.power - f.power;
    }
    return first->count - second->count;
}

bool coefficients_agree(double a, double b) {
    return isfinite(a) && fabs(a - b) <= 128 * DBL_EPSILON * fabs(a);
}

Polynomial polynomial_of_term(Algebra *algebra, Term term) {
    return (Polynomial){arena_copy(algebra->arena, &term, 1, sizeof term), term.coefficient != 0};
}

Polynomial polynomial_of_number(Algebra *algebra, double number) {
    return polynomial_of_term(algebra, (Term){.coefficient = number});
}

Polynomial polynomial_of_atom(Algebra *algebra, AtomId atom) {
    return polynomial_of_term(algebra, term_times_atom(algebra, (Term){.coefficient = 1}, atom, 1));
}

// By their coefficients too, so that like terms are added in the same order with any qsort.
static int total_order(const void *a, const void *b) {
    const int order = term_order(a, b);
    const double first = ((const Term *)a)->coefficient;
    const double second = ((const Term *)b)->coefficient;
    return order != 0 ? order : (first > second) - (first < second);
}

static int place_order(const void *a, const void *b) {
    return ((const Term *)a)->place - ((const Term *)b)->place;
}

Polynomial polynomial_collect(const Algebra *algebra, Term *terms, int count) {
    for (int i = 0; i < count; i++)
        terms[i].place = i;
    qsort(terms, (size_t)count, sizeof(Term), total_order);
    int kept = 0;
    for (int i = 0; i < count;) {
        Term term = terms[i];
        double gain = 0;
        double loss = 0;
        for (; i < count && term_order(&term, &terms[i]) == 0; i++) {
            *(terms[i].coefficient < 0 ? &loss : &gain) += fabs(terms[i].coefficient);
            if (terms[i].place < term.place) term.place = terms[i].place;
        }
        term.coefficient = gain - loss;
        if (!coefficients_agree(gain, loss)) terms[kept++] = term;
    }
    if (algebra->keeps_order) qsort(terms, (size_t)kept, sizeof(Term), place_order);
    return (Polynomial){terms, kept};
}

Polynomial polynomial_add(Algebra *algebra, Polynomial a, double factor, Polynomial b) {
    const int count = a.count + b.count;
    algebra->effort -= (long)EFFORT_OF_SUMMAND * count;
    if (algebra->effort < 0 || b.count == 0) return a;
    Term *terms = ARENA_NEW(algebra->arena, Term, count);
    for (int i = 0; i < count; i++) {
        terms[i] = i < a.count ? a.terms[i] : b.terms[i - a.count];
        if (i >= a.count) terms[i].coefficient *= factor;
    }
    return polynomial_collect(algebra, terms, count);
}

Polynomial polynomial_multiply(Algebra *algebra, Polynomial a, Polynomial b) {
    algebra->effort -= (long)EFFORT_OF_PRODUCT * a.count * b.count;
    if (algebra->effort < 0) return a;
    const int count = a.count * b.count;
    Term *terms = ARENA_NEW(algebra->arena, Term, count);
    for (int i = 0; i < count && algebra->effort >= 0; i++)
        terms[i] = term_product(algebra, a.terms[i / b.count], b.terms[i % b.count], 1);
    return polynomial_collect(algebra, terms, count);
}
