// The steps by which one shortens a formula by hand.
#ifndef SWEEP_REPORT_ALGEBRA_TIDY_H
#define SWEEP_REPORT_ALGEBRA_TIDY_H

#include "report/algebra/atoms.h"

// A call, or anything else that is written as a whole and depends on `uses`.
Polynomial tidy_opaque(Algebra *algebra, Formula formula, unsigned uses);
// sin or cos.
Term tidy_trigonometric(Algebra *algebra, Op op, Polynomial argument);

// Applies sin^2 + cos^2 = 1 and the addition theorems wherever they save a term.
Polynomial tidy_identities(Algebra *algebra, Polynomial polynomial);
// What all terms share, with the sign if all are negative.
Term tidy_common_factor(Algebra *algebra, Polynomial polynomial);
// As one term: the common factor times the rest in brackets.
Term tidy_factored(Algebra *algebra, Polynomial polynomial);
// Joins the terms that differ only in parameters, and then those that have the same parameters.
Polynomial tidy_collected(Algebra *algebra, Polynomial polynomial);

#endif
