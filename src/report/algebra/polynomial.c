#include "report/algebra/polynomial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HIGHEST_POWER = 1000 };

const Atom *algebra_atom(Algebra *algebra, Atom atom) {
    const size_t length = strlen(atom.formula.text);
    algebra->effort -= (long)length;
    if (length > algebra->longest) algebra->effort = -1;
    Atom *known = names_find(&algebra->atoms, atom.formula.text);
    if (known) return known;
    if (atom.order == 0) atom.order = INT32_MAX / 2 + (int)algebra->atoms.count;
    known = arena_copy(algebra->arena, &atom, 1, sizeof atom);
    names_put(algebra->arena, &algebra->atoms, known->formula.text, known);
    return known;
}

Polynomial polynomial_of_term(Algebra *algebra, Term term) {
    return (Polynomial){arena_copy(algebra->arena, &term, 1, sizeof term), term.coefficient != 0};
}

Polynomial polynomial_of_number(Algebra *algebra, double number) {
    return polynomial_of_term(algebra, (Term){.coefficient = number});
}

Polynomial polynomial_of_atom(Algebra *algebra, const Atom *atom) {
    const AtomPower *factor = arena_copy(algebra->arena, &(AtomPower){atom, 1}, 1, sizeof *factor);
    return polynomial_of_term(algebra, (Term){1, factor, 1});
}

static bool precedes(const Atom *a, const Atom *b) {
    return a->rank != b->rank ? a->rank < b->rank : a->order < b->order;
}

Term term_product(Algebra *algebra, Term a, Term b, int power) {
    AtomPower *factors = ARENA_NEW(algebra->arena, AtomPower, a.count + b.count);
    Term product = {a.coefficient * pow(b.coefficient, power), factors, 0};
    algebra->effort -= 10 + a.count + b.count;
    for (int i = 0, j = 0; i < a.count || j < b.count;) {
        const bool from_a =
            j == b.count || (i < a.count && !precedes(b.factors[j].atom, a.factors[i].atom));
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

int term_power_of(Term term, const Atom *atom) {
    for (int i = 0; i < term.count; i++) {
        if (term.factors[i].atom == atom) return term.factors[i].power;
    }
    return 0;
}

bool terms_agree(Term a, Term b, Rank first, Rank last) {
    int i = 0;
    int j = 0;
    while (i < a.count && a.factors[i].atom->rank < first)
        i++;
    while (j < b.count && b.factors[j].atom->rank < first)
        j++;
    for (;; i++, j++) {
        const bool a_ended = i == a.count || a.factors[i].atom->rank > last;
        const bool b_ended = j == b.count || b.factors[j].atom->rank > last;
        if (a_ended || b_ended) return a_ended && b_ended;
        if (a.factors[i].atom != b.factors[j].atom || a.factors[i].power != b.factors[j].power) {
            return false;
        }
    }
}

// Adds a term to the first `count` of `terms`, which has room for it, and gives the new count.
static int gather(Algebra *algebra, Term *terms, int count, Term term) {
    algebra->effort -= 1 + count;
    for (int i = 0; i < count; i++) {
        if (terms[i].count != term.count ||
            !terms_agree(terms[i], term, RANK_PARAMETER, RANK_FUNCTION)) {
            continue;
        }
        terms[i].coefficient += term.coefficient;
        if (fabs(terms[i].coefficient) > 1e-14 * fabs(term.coefficient)) return count;
        memmove(&terms[i], &terms[i + 1], (size_t)(count - i - 1) * sizeof *terms);
        return count - 1;
    }
    terms[count] = term;
    return count + 1;
}

Polynomial polynomial_add(Algebra *algebra, Polynomial a, double factor, Polynomial b) {
    algebra->effort -= a.count;
    if (algebra->effort < 0 || b.count == 0) return a;
    Term *terms = ARENA_NEW(algebra->arena, Term, a.count + b.count);
    int count = 0;
    for (; count < a.count; count++)
        terms[count] = a.terms[count];
    for (int i = 0; i < b.count && algebra->effort >= 0; i++) {
        Term term = b.terms[i];
        term.coefficient *= factor;
        count = gather(algebra, terms, count, term);
    }
    return (Polynomial){terms, count};
}

Polynomial polynomial_multiply(Algebra *algebra, Polynomial a, Polynomial b) {
    algebra->effort -= 10L * a.count * b.count;
    if (algebra->effort < 0) return a;
    Term *terms = ARENA_NEW(algebra->arena, Term, (a.count * b.count));
    int count = 0;
    for (int i = 0; i < a.count && algebra->effort >= 0; i++) {
        for (int j = 0; j < b.count; j++) {
            count = gather(algebra, terms, count, term_product(algebra, a.terms[i], b.terms[j], 1));
        }
    }
    return (Polynomial){terms, count};
}

unsigned polynomial_uses(Polynomial polynomial) {
    unsigned uses = 0;
    for (int i = 0; i < polynomial.count; i++) {
        const Term *term = &polynomial.terms[i];
        for (int k = 0; k < term->count; k++)
            uses |= term->factors[k].atom->uses;
    }
    return uses;
}

Polynomial polynomial_select(Algebra *algebra, Polynomial polynomial, unsigned uses, bool having) {
    Term *terms = ARENA_NEW(algebra->arena, Term, polynomial.count);
    int count = 0;
    for (int i = 0; i < polynomial.count; i++) {
        const bool has = polynomial_uses((Polynomial){&polynomial.terms[i], 1}) & uses;
        if (has == having) terms[count++] = polynomial.terms[i];
    }
    return (Polynomial){terms, count};
}

Polynomial polynomial_coefficient(Algebra *algebra, Polynomial polynomial, const Atom *atom) {
    Term *terms = ARENA_NEW(algebra->arena, Term, polynomial.count);
    int count = 0;
    const AtomPower factor = {atom, 1};
    for (int i = 0; i < polynomial.count; i++) {
        if (term_power_of(polynomial.terms[i], atom) != 1) continue;
        terms[count++] = term_product(algebra, polynomial.terms[i], (Term){1, &factor, 1}, -1);
    }
    return (Polynomial){terms, count};
}

static int compare_terms(const void *left, const void *right) {
    const Term *a = left;
    const Term *b = right;
    for (int i = 0; i < a->count && i < b->count; i++) {
        const AtomPower f = a->factors[i];
        const AtomPower g = b->factors[i];
        if (f.atom != g.atom) return precedes(f.atom, g.atom) ? -1 : 1;
        if (f.power != g.power) return f.power - g.power;
    }
    return a->count - b->count;
}

Polynomial polynomial_sorted(Algebra *algebra, Polynomial polynomial) {
    Term *terms =
        arena_copy(algebra->arena, polynomial.terms, (size_t)polynomial.count, sizeof(Term));
    qsort(terms, (size_t)polynomial.count, sizeof(Term), compare_terms);
    return (Polynomial){terms, polynomial.count};
}

// One side of a fraction.
typedef struct Product {
    Formula formula;
    Formula unbracketed; // the same, but without the brackets of a sum that stands alone
    int count;
} Product;

static void multiply_by(Arena *arena, Product *product, Formula bare, Formula factor) {
    product->unbracketed = bare;
    if (product->count++ > 0) {
        factor = (Formula){arena_printf(arena, "%s*%s", product->formula.text, factor.text),
                           arena_printf(arena, "%s \\, %s", product->formula.latex, factor.latex)};
        product->unbracketed = factor;
    }
    product->formula = factor;
}

static void multiply_by_factor(Arena *arena, Product *product, AtomPower factor) {
    Formula bare = factor.atom->formula;
    Formula written = factor.atom->is_sum ? notation_bracketed(arena, bare) : bare;
    const int power = abs(factor.power);
    if (power > 1) {
        const bool is_trigonometric = factor.atom->op == OP_SIN || factor.atom->op == OP_COS;
        const int split = (int)strlen(is_trigonometric ? "\\sin" : written.latex);
        written = (Formula){
            arena_printf(arena, "%s^%d", written.text, power),
            arena_printf(arena, "%.*s^{%d}%s", split, written.latex, power, written.latex + split)};
        bare = written;
    }
    multiply_by(arena, product, bare, written);
}

// The least small whole number that makes `number` whole, or 1. Tenths read better as 0.3.
static int small_denominator(double number) {
    for (int denominator = 1; denominator <= 24; denominator++) {
        const double numerator = number * denominator;
        const bool is_whole = fabs(numerator - round(numerator)) <= 1e-13 * numerator;
        if (is_whole) return numerator < 12 && denominator % 10 != 0 ? denominator : 1;
    }
    return 1;
}

// Without its sign.
static Formula write_term(Arena *arena, Term term) {
    Product sides[2] = {{.count = 0}, {.count = 0}};
    const int denominator = small_denominator(fabs(term.coefficient));
    const double numbers[2] = {fabs(term.coefficient) * denominator, denominator};
    for (int side = 0; side < 2; side++) {
        const Formula number = notation_number(arena, numbers[side]);
        if (strcmp(number.text, "1") != 0) multiply_by(arena, &sides[side], number, number);
    }
    for (int i = 0; i < term.count; i++) {
        multiply_by_factor(arena, &sides[term.factors[i].power < 0], term.factors[i]);
    }
    if (sides[0].count == 0)
        multiply_by(arena, &sides[0], (Formula){"1", "1"}, (Formula){"1", "1"});
    if (sides[1].count == 0) return sides[0].formula;
    return (Formula){arena_printf(arena, sides[1].count > 1 ? "%s/(%s)" : "%s/%s",
                                  sides[0].formula.text, sides[1].formula.text),
                     arena_printf(arena, "\\frac{%s}{%s}", sides[0].unbracketed.latex,
                                  sides[1].unbracketed.latex)};
}

// The first positive term leads.
Formula polynomial_write(Algebra *algebra, Polynomial polynomial) {
    if (polynomial.count == 0 || algebra->effort < 0) return (Formula){"0", "0"};
    const Term *terms = polynomial.terms;
    if (polynomial.count == 1 && terms->coefficient == 1 && terms->count == 1 &&
        terms->factors->power == 1) {
        return terms->factors->atom->formula;
    }
    int lead = 0;
    while (lead < polynomial.count && terms[lead].coefficient < 0)
        lead++;
    if (lead == polynomial.count) lead = 0;
    Text text = {0};
    Text latex = {0};
    for (int i = 0; i < polynomial.count; i++) {
        const Term term = terms[i == 0 ? lead : i - (i <= lead)];
        const char *sign = term.coefficient < 0 ? " - " : " + ";
        if (i == 0) sign = term.coefficient < 0 ? "-" : "";
        const Formula written = write_term(algebra->arena, term);
        text_printf(&text, "%s%s", sign, written.text);
        text_printf(&latex, "%s%s", sign, written.latex);
    }
    const Formula formula = {arena_string(algebra->arena, text.data, text.length),
                             arena_string(algebra->arena, latex.data, latex.length)};
    text_free(&text);
    text_free(&latex);
    return formula;
}
