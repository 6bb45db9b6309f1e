#include "report/algebra/tidy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static Rank rank_of_compound(unsigned uses) {
    return uses & USES_MOTION ? RANK_FUNCTION : RANK_CONSTANT;
}

Polynomial tidy_opaque(Algebra *algebra, Formula formula, unsigned uses) {
    const Atom atom = {.formula = formula, .rank = rank_of_compound(uses), .uses = uses};
    return polynomial_of_atom(algebra, atom_add(algebra, atom));
}

static bool is_negative(Polynomial polynomial) {
    for (int i = 0; i < polynomial.count; i++) {
        if (polynomial.terms[i].coefficient > 0) return false;
    }
    return true;
}

Term tidy_trigonometric(Algebra *algebra, Op op, Polynomial argument) {
    if (argument.count == 0) return (Term){.coefficient = op == OP_COS};
    const bool flipped = is_negative(argument);
    if (flipped) argument = polynomial_add(algebra, (Polynomial){0}, -1, argument);
    const Formula written = polynomial_write(algebra, argument);
    const unsigned uses = polynomial_uses(algebra, argument);
    const Atom atom = {notation_call(algebra->arena, op == OP_SIN ? "sin" : "cos", &written, 1),
                       .rank = rank_of_compound(uses), .uses = uses, .op = op,
                       .argument = argument};
    const Term sign = {.coefficient = flipped && op == OP_SIN ? -1 : 1};
    return term_times_atom(algebra, sign, atom_add(algebra, atom), 1);
}

static Op function_of(Algebra *algebra, AtomId id) {
    return atom_of(algebra, id)->op;
}

static const char *angle_text(const Algebra *algebra, AtomId id) {
    return atom_of(algebra, id)->formula.text + strlen("sin");
}

static AtomId cofunction_of(Algebra *algebra, AtomId id) {
    const char *other = function_of(algebra, id) == OP_SIN ? "cos" : "sin";
    const AtomId *known =
        names_find(&((Atoms *)algebra->context)->ids,
                   arena_printf(algebra->arena, "%s%s", other, angle_text(algebra, id)));
    return known ? *known : -1;
}

// The angles are taken in alphabetical order, so that each difference is written one way.
static Term function_of_sum(Algebra *algebra, Op op, AtomId a, double sign, AtomId b) {
    const bool swapped = strcmp(angle_text(algebra, a), angle_text(algebra, b)) > 0;
    const Polynomial angle = polynomial_add(algebra, atom_of(algebra, swapped ? b : a)->argument,
                                            sign, atom_of(algebra, swapped ? a : b)->argument);
    Term term = tidy_trigonometric(algebra, op, angle);
    if (swapped && op == OP_SIN) term.coefficient *= sign;
    return term;
}

// Squares go first: taking them with another factor would hide a 1.
Polynomial tidy_identities(Algebra *algebra, Polynomial polynomial) {
    static const Trigonometry OF_NOTATION = {function_of, cofunction_of, function_of_sum};
    static const unsigned STAGES[] = {IDENTITY_PYTHAGORAS | IDENTITY_DOUBLE_ANGLE,
                                      IDENTITY_ADDITION, IDENTITY_COMPLEMENT};
    for (int before = -1; before != polynomial.count;) {
        before = polynomial.count;
        for (size_t i = 0; i < sizeof STAGES / sizeof *STAGES; i++)
            polynomial = polynomial_join_angles(algebra, &OF_NOTATION, STAGES[i], polynomial);
    }
    return polynomial;
}

static double common_number(Polynomial polynomial) {
    double least = INFINITY;
    for (int i = 0; i < polynomial.count; i++)
        least = fmin(least, fabs(polynomial.terms[i].coefficient));
    for (int i = 0; i < polynomial.count; i++) {
        const double ratio = polynomial.terms[i].coefficient / least;
        if (fabs(ratio) > 12 || fabs(ratio - round(ratio)) > 1e-13) return 1;
    }
    return least;
}

Term tidy_common_factor(Algebra *algebra, Polynomial polynomial) {
    if (polynomial.count == 0) return (Term){.coefficient = 1};
    const Term first = polynomial.terms[0];
    AtomPower *factors = ARENA_NEW(algebra->arena, AtomPower, first.count);
    Term common = {common_number(polynomial) * (is_negative(polynomial) ? -1 : 1),
                   .factors = factors};
    for (int k = 0; k < first.count; k++) {
        AtomPower factor = first.factors[k];
        for (int i = 1; i < polynomial.count && factor.power != 0; i++) {
            const int power = term_power_of(polynomial.terms[i], factor.atom);
            if (power * factor.power <= 0) factor.power = 0;
            if (abs(power) < abs(factor.power)) factor.power = power;
        }
        if (factor.power != 0) factors[common.count++] = factor;
    }
    return common;
}

static Term factor_out(Algebra *algebra, Polynomial polynomial, bool collect_rest) {
    if (polynomial.count <= 1) return polynomial.count ? polynomial.terms[0] : (Term){0};
    const Term common = tidy_common_factor(algebra, polynomial);
    const Term inverse = term_product(algebra, (Term){.coefficient = 1}, common, -1);
    Polynomial rest =
        polynomial_multiply(algebra, polynomial, polynomial_of_term(algebra, inverse));
    if (collect_rest) rest = tidy_collected(algebra, rest);
    if (rest.count == 1) return term_product(algebra, common, rest.terms[0], 1);
    const unsigned uses = polynomial_uses(algebra, rest);
    if (!(uses & USES_MOTION)) {
        // So that equal sums read the same.
        Term *sorted = arena_copy(algebra->arena, rest.terms, (size_t)rest.count, sizeof(Term));
        qsort(sorted, (size_t)rest.count, sizeof(Term), term_order);
        rest.terms = sorted;
    }
    const Atom sum = {.formula = polynomial_write(algebra, rest),
                      .is_sum = true,
                      .rank = rank_of_compound(uses),
                      .uses = uses};
    return term_times_atom(algebra, common, atom_add(algebra, sum), 1);
}

Term tidy_factored(Algebra *algebra, Polynomial polynomial) {
    return factor_out(algebra, polynomial, true);
}

// The factors with the ranks from `first` to `last`.
static Term ranked_part(Term term, Rank first, Rank last) {
    for (; term.count > 0 && atom_rank(term.factors->atom) < first; term.count--)
        term.factors++;
    while (term.count > 0 && atom_rank(term.factors[term.count - 1].atom) > last)
        term.count--;
    return term;
}

// Joins the terms that agree in the atoms of these ranks. Those that have none are joined only if
// they are constants with something in common.
static Polynomial join_agreeing(Algebra *algebra, Polynomial polynomial, Rank first, Rank last) {
    algebra->effort -= (long)polynomial.count * polynomial.count / 2;
    if (algebra->effort < 0 || polynomial.count < 2) return polynomial;
    Term *joined = ARENA_NEW(algebra->arena, Term, polynomial.count);
    Term *alike = ARENA_NEW(algebra->arena, Term, polynomial.count);
    bool *taken = ARENA_NEW(algebra->arena, bool, polynomial.count);
    int count = 0;
    for (int i = 0; i < polynomial.count; i++) {
        if (taken[i]) continue;
        Polynomial group = {alike, 0};
        const Term part = ranked_part(polynomial.terms[i], first, last);
        const bool shares = part.count > 0;
        const int end = shares || first > RANK_CONSTANT ? polynomial.count : i + 1;
        for (int j = i; j < end; j++) {
            const Term other = ranked_part(polynomial.terms[j], first, last);
            if (term_order(&part, &other) != 0) continue;
            alike[group.count++] = polynomial.terms[j];
            taken[j] = true;
        }
        if (shares || tidy_common_factor(algebra, group).count > 0) {
            joined[count++] = factor_out(algebra, group, false);
        } else {
            memcpy(&joined[count], alike, (size_t)group.count * sizeof *alike);
            count += group.count;
        }
    }
    return (Polynomial){joined, count};
}

Polynomial tidy_collected(Algebra *algebra, Polynomial polynomial) {
    polynomial = join_agreeing(algebra, polynomial, RANK_RATE, RANK_FUNCTION);
    return join_agreeing(algebra, polynomial, RANK_PARAMETER, RANK_CONSTANT);
}
