#include "report/algebra/atoms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// An id is the rank, the order and the place among the items, so that ids ascend as atoms are
// written.
enum { FIELD_SIZE = 1 << 28 };

AtomId atom_add(Algebra *algebra, Atom atom) {
    Atoms *atoms = algebra->context;
    const size_t length = strlen(atom.formula.text);
    algebra->effort -= (long)length;
    if (length > atoms->longest) algebra->effort = -1;
    const AtomId *known = names_find(&atoms->ids, atom.formula.text);
    if (known) return *known;
    const AtomId order = atom.order > 0 ? atom.order : FIELD_SIZE - 1;
    const AtomId id = ((AtomId)atom.rank * FIELD_SIZE + order) * FIELD_SIZE + atoms->count;
    *ARENA_PUSH(algebra->arena, atoms->items, atoms->count) = atom;
    names_put(algebra->arena, &atoms->ids, atom.formula.text,
              arena_copy(algebra->arena, &id, 1, sizeof id));
    return id;
}

const Atom *atom_of(const Algebra *algebra, AtomId id) {
    return &((const Atoms *)algebra->context)->items[id % FIELD_SIZE];
}

Rank atom_rank(AtomId id) {
    return (Rank)(id / FIELD_SIZE / FIELD_SIZE);
}

int term_power_of(Term term, AtomId atom) {
    for (int i = 0; i < term.count; i++) {
        if (term.factors[i].atom == atom) return term.factors[i].power;
    }
    return 0;
}

unsigned polynomial_uses(const Algebra *algebra, Polynomial polynomial) {
    unsigned uses = 0;
    for (int i = 0; i < polynomial.count; i++) {
        const Term *term = &polynomial.terms[i];
        for (int k = 0; k < term->count; k++)
            uses |= atom_of(algebra, term->factors[k].atom)->uses;
    }
    return uses;
}

Polynomial polynomial_select(Algebra *algebra, Polynomial polynomial, unsigned uses, bool having) {
    Term *terms = ARENA_NEW(algebra->arena, Term, polynomial.count);
    int count = 0;
    for (int i = 0; i < polynomial.count; i++) {
        const bool has = polynomial_uses(algebra, (Polynomial){&polynomial.terms[i], 1}) & uses;
        if (has == having) terms[count++] = polynomial.terms[i];
    }
    return (Polynomial){terms, count};
}

Polynomial polynomial_coefficient(Algebra *algebra, Polynomial polynomial, AtomId atom) {
    Term *terms = ARENA_NEW(algebra->arena, Term, polynomial.count);
    int count = 0;
    for (int i = 0; i < polynomial.count; i++) {
        if (term_power_of(polynomial.terms[i], atom) != 1) continue;
        terms[count++] = term_times_atom(algebra, polynomial.terms[i], atom, -1);
    }
    return (Polynomial){terms, count};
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

static void multiply_by_factor(Arena *arena, Product *product, const Atom *atom, int power) {
    Formula bare = atom->formula;
    Formula written = atom->is_sum ? notation_bracketed(arena, bare) : bare;
    if (power > 1) {
        const int split = (int)strlen(op_is_sinusoid(atom->op) ? "\\sin" : written.latex);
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
static Formula write_term(Algebra *algebra, Term term) {
    Arena *arena = algebra->arena;
    Product sides[2] = {{.count = 0}, {.count = 0}};
    const int denominator = small_denominator(fabs(term.coefficient));
    const double numbers[2] = {fabs(term.coefficient) * denominator, denominator};
    for (int side = 0; side < 2; side++) {
        const Formula number = notation_number(arena, numbers[side]);
        if (strcmp(number.text, "1") != 0) multiply_by(arena, &sides[side], number, number);
    }
    for (int i = 0; i < term.count; i++) {
        multiply_by_factor(arena, &sides[term.factors[i].power < 0],
                           atom_of(algebra, term.factors[i].atom), abs(term.factors[i].power));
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
        return atom_of(algebra, terms->factors->atom)->formula;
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
        const Formula written = write_term(algebra, term);
        text_printf(&text, "%s%s", sign, written.text);
        text_printf(&latex, "%s%s", sign, written.latex);
    }
    return (Formula){text_keep(&text, algebra->arena), text_keep(&latex, algebra->arena)};
}
