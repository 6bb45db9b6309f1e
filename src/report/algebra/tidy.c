#include "report/algebra/tidy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static Rank rank_of_compound(unsigned uses) {
    return uses & USES_MOTION ? RANK_FUNCTION : RANK_CONSTANT;
}

Polynomial tidy_opaque(Algebra *algebra, Formula formula, unsigned uses) {
    const Atom atom = {.formula = formula, .rank = rank_of_compound(uses), .uses = uses};
    return polynomial_of_atom(algebra, algebra_atom(algebra, atom));
}

static bool is_negative(Polynomial polynomial) {
    for (int i = 0; i < polynomial.count; i++) {
        if (polynomial.terms[i].coefficient > 0) return false;
    }
    return true;
}

static const Atom *trigonometric_atom(Algebra *algebra, Op op, Polynomial argument) {
    const Formula written = polynomial_write(algebra, argument);
    const unsigned uses = polynomial_uses(argument);
    return algebra_atom(
        algebra,
        (Atom){.formula = notation_call(algebra->arena, op == OP_SIN ? "sin" : "cos", &written, 1),
               .rank = rank_of_compound(uses),
               .uses = uses,
               .op = op,
               .argument = argument});
}

Polynomial tidy_trigonometric(Algebra *algebra, Op op, Polynomial argument) {
    if (argument.count == 0) return polynomial_of_number(algebra, op == OP_COS);
    const Polynomial zero = {0};
    const bool flipped = is_negative(argument);
    if (flipped) argument = polynomial_add(algebra, zero, -1, argument);
    return polynomial_add(algebra, zero, flipped && op == OP_SIN ? -1 : 1,
                          polynomial_of_atom(algebra, trigonometric_atom(algebra, op, argument)));
}

static Term times_atom(Algebra *algebra, Term term, const Atom *atom, int power) {
    const AtomPower factor = {atom, 1};
    return term_product(algebra, term, (Term){1, &factor, 1}, power);
}

// The cosine for a sine and the reverse, if it has been written anywhere.
static const Atom *known_cofunction(Algebra *algebra, const Atom *atom) {
    const char *text = arena_printf(algebra->arena, "%s%s", atom->op == OP_SIN ? "cos" : "sin",
                                    atom->formula.text + strlen("sin"));
    return names_find(&algebra->atoms, text);
}

// 1 or -1 if the polynomial holds that multiple of `term`; else 0.
static double multiple_in(Algebra *algebra, Polynomial polynomial, Term term) {
    algebra->effort -= polynomial.count;
    for (int i = 0; i < polynomial.count; i++) {
        if (!terms_agree(polynomial.terms[i], term, RANK_PARAMETER, RANK_FUNCTION)) continue;
        const double ratio = polynomial.terms[i].coefficient / term.coefficient;
        return fabs(fabs(ratio) - 1) < 1e-14 ? copysign(1, ratio) : 0;
    }
    return 0;
}

// Puts `sum` in the place of term + sign*partner.
static void replace_pair(Algebra *algebra, Polynomial *polynomial, Term term, double sign,
                         Term partner, Polynomial sum) {
    *polynomial = polynomial_add(algebra, *polynomial, -1, polynomial_of_term(algebra, term));
    *polynomial = polynomial_add(algebra, *polynomial, -sign, polynomial_of_term(algebra, partner));
    *polynomial = polynomial_add(algebra, *polynomial, 1, sum);
}

// f^2 - 1 = -cof^2
static bool join_with_one(Algebra *algebra, Polynomial *polynomial, Term term, const Atom *f) {
    const Term rest = times_atom(algebra, term, f, -2);
    if (multiple_in(algebra, *polynomial, rest) != -1) return false;
    const Atom *other = trigonometric_atom(algebra, f->op == OP_SIN ? OP_COS : OP_SIN, f->argument);
    Term sum = times_atom(algebra, rest, other, 2);
    sum.coefficient = -sum.coefficient;
    replace_pair(algebra, polynomial, term, -1, rest, polynomial_of_term(algebra, sum));
    return true;
}

// cos a cos b +/- sin a sin b = cos(a -/+ b), and sin a cos b +/- cos a sin b = sin(a +/- b).
// The angles are taken in alphabetical order, so that each difference is written one way.
static bool join_angles(Algebra *algebra, Polynomial *polynomial, Term term, const Atom *f,
                        const Atom *g) {
    const int order = strcmp(f->formula.text + strlen("sin"), g->formula.text + strlen("cos"));
    if (g->op != OP_COS || order > 0 || (order == 0 && f != g)) return false;
    const Atom *co_f = known_cofunction(algebra, f);
    const Atom *co_g = known_cofunction(algebra, g);
    if (!co_f || !co_g) return false;
    const Term rest = times_atom(algebra, times_atom(algebra, term, f, -1), g, -1);
    const Term partner = times_atom(algebra, times_atom(algebra, rest, co_f, 1), co_g, 1);
    const double sign = multiple_in(algebra, *polynomial, partner);
    if (sign == 0) return false;
    const Polynomial angle =
        polynomial_add(algebra, f->argument, f->op == OP_SIN ? sign : -sign, g->argument);
    replace_pair(algebra, polynomial, term, sign, partner,
                 polynomial_multiply(algebra, polynomial_of_term(algebra, rest),
                                     tidy_trigonometric(algebra, f->op, angle)));
    return true;
}

static bool is_trigonometric(AtomPower factor, int least_power) {
    return (factor.atom->op == OP_SIN || factor.atom->op == OP_COS) && factor.power >= least_power;
}

// Squares go first: taking them for a double angle, or with another factor, would hide a 1.
enum { STAGE_SQUARES, STAGE_ANGLES, STAGE_ONES, STAGE_COUNT };

static bool join_term(Algebra *algebra, Polynomial *polynomial, Term term, int stage) {
    for (int i = 0; i < term.count; i++) {
        const Atom *f = term.factors[i].atom;
        if (!is_trigonometric(term.factors[i], stage == STAGE_ANGLES ? 1 : 2)) continue;
        if (stage == STAGE_SQUARES && join_angles(algebra, polynomial, term, f, f)) return true;
        if (stage == STAGE_ONES && join_with_one(algebra, polynomial, term, f)) return true;
        for (int j = 0; stage == STAGE_ANGLES && j < term.count; j++) {
            if (j == i || !is_trigonometric(term.factors[j], 1)) continue;
            if (join_angles(algebra, polynomial, term, f, term.factors[j].atom)) return true;
        }
    }
    return false;
}

Polynomial tidy_identities(Algebra *algebra, Polynomial polynomial) {
    for (int before = -1; before != polynomial.count;) {
        before = polynomial.count;
        for (int stage = 0; stage < STAGE_COUNT; stage++) {
            for (int i = 0; i < polynomial.count && algebra->effort >= 0;) {
                if (!join_term(algebra, &polynomial, polynomial.terms[i], stage)) i++;
            }
        }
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
    Term common = {common_number(polynomial) * (is_negative(polynomial) ? -1 : 1), factors, 0};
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
    const unsigned uses = polynomial_uses(rest);
    if (!(uses & USES_MOTION)) rest = polynomial_sorted(algebra, rest);
    const Atom sum = {.formula = polynomial_write(algebra, rest),
                      .is_sum = true,
                      .rank = rank_of_compound(uses),
                      .uses = uses};
    return times_atom(algebra, common, algebra_atom(algebra, sum), 1);
}

Term tidy_factored(Algebra *algebra, Polynomial polynomial) {
    return factor_out(algebra, polynomial, true);
}

static bool has_rank(Term term, Rank first, Rank last) {
    return !terms_agree(term, (Term){0}, first, last);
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
        const bool shares = has_rank(polynomial.terms[i], first, last);
        const int end = shares || first > RANK_CONSTANT ? polynomial.count : i + 1;
        for (int j = i; j < end; j++) {
            if (!terms_agree(polynomial.terms[i], polynomial.terms[j], first, last)) continue;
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
