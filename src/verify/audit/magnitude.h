// How large the terms of a measure are. A measure that is a small difference of large terms, such
// as a drift of energy, or a swing that ends at zero, can be judged only beside them.
#ifndef SWEEP_VERIFY_AUDIT_MAGNITUDE_H
#define SWEEP_VERIFY_AUDIT_MAGNITUDE_H

#include "verify/audit/reference_solver.h"

// A relative difference beyond which not even two digits agree.
static const double TWO_DIGITS = 1e-2;
// An error below this share of a formula's terms is no news, where the formula itself is zero.
static const double SMALL_RESIDUE = 1e-3;

// For one run of the reference solver, which traces it when first needed, once for each pass. The
// study's own solver would let a wild solution be the measure of its own error.
typedef struct Gauge Gauge;
Gauge *gauge_new(const Study *study, const Rerun *run, Arena *arena);
// In SI; 0 if it is not known.
double terms_magnitude(Gauge *gauge, ExprId formula);

#endif
