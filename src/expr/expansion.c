#include "expr/expansion.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

bool monomial_include(Monomial *term, ExprId atom) {
    if (term->count == MOST_ATOMS) return false;
    int place = term->count++;
    for (; place > 0 && term->atoms[place - 1] > atom; place--) {
        term->atoms[place] = term->atoms[place - 1];
    }
    term->atoms[place] = atom;
    return true;
}

void monomial_exclude(Monomial *term, int position) {
    term->count--;
    for (int i = position; i < term->count; i++) {
        term->atoms[i] = term->atoms[i + 1];
    }
}

int monomial_order(const void *a, const void *b) {
    const Monomial *first = a;
    const Monomial *second = b;
    for (int i = 0; i < first->count && i < second->count; i++) {
        if (first->atoms[i] != second->atoms[i]) return first->atoms[i] - second->atoms[i];
    }
    return first->count - second->count;
}

bool factors_agree(double a, double b) {
    return isfinite(a) && fabs(a - b) <= 128 * DBL_EPSILON * fabs(a);
}

Expansion expansion_of(Arena *arena, double factor, ExprId atom) {
    Monomial *term = ARENA_NEW(arena, Monomial, 1);
    *term = (Monomial){factor, atom != EXPR_NONE, {atom}};
    return (Expansion){term, factor != 0};
}

// By their factors too, so that like terms are added in the same order with any qsort.
static int total_order(const void *a, const void *b) {
    const int order = monomial_order(a, b);
    const double first = ((const Monomial *)a)->factor;
    const double second = ((const Monomial *)b)->factor;
    return order != 0 ? order : (first > second) - (first < second);
}

static Expansion join_neighbours(Expansion sum) {
    int kept = 0;
    for (int i = 0; i < sum.count;) {
        Monomial term = sum.terms[i];
        double gain = 0;
        double loss = 0;
        for (; i < sum.count && monomial_order(&term, &sum.terms[i]) == 0; i++) {
            *(sum.terms[i].factor < 0 ? &loss : &gain) += fabs(sum.terms[i].factor);
        }
        term.factor = gain - loss;
        if (!factors_agree(gain, loss)) sum.terms[kept++] = term;
    }
    return (Expansion){sum.terms, kept};
}

Expansion expansion_collect(Expansion sum) {
    qsort(sum.terms, (size_t)sum.count, sizeof(Monomial), total_order);
    return join_neighbours(sum);
}

Expansion expansion_add(Arena *arena, Expansion a, double factor, Expansion b) {
    const Expansion sum = {ARENA_NEW(arena, Monomial, a.count + b.count), a.count + b.count};
    for (int i = 0, j = 0; i + j < sum.count;) {
        Monomial *term = &sum.terms[i + j];
        const bool first =
            j == b.count || (i < a.count && monomial_order(&a.terms[i], &b.terms[j]) <= 0);
        *term = first ? a.terms[i++] : b.terms[j++];
        if (!first) term->factor *= factor;
    }
    return join_neighbours(sum);
}

bool expansion_multiply(Arena *arena, Expansion a, Expansion b, Expansion *product) {
    const Expansion all = {ARENA_NEW(arena, Monomial, a.count * b.count), a.count * b.count};
    for (int i = 0; i < all.count; i++) {
        const Monomial *other = &b.terms[i % b.count];
        Monomial *term = &all.terms[i];
        *term = a.terms[i / b.count];
        term->factor *= other->factor;
        if (!isnormal(term->factor)) return false;
        for (int k = 0; k < other->count; k++) {
            if (!monomial_include(term, other->atoms[k])) return false;
        }
    }
    *product = expansion_collect(all);
    return true;
}
