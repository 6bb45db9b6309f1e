// Why two solutions of one run disagree: what differed first, and what to do about it.
#ifndef SWEEP_VERIFY_AUDIT_ADVICE_H
#define SWEEP_VERIFY_AUDIT_ADVICE_H

#include "verify/audit/reference_solver.h"

typedef struct Divergence {
    const char *advice;    // from the motions; NULL if they agree throughout
    const double *results; // the study's own
} Divergence;

// Traces the run by both methods, which costs as much as three runs.
Divergence find_divergence(const Verifier *verifier, const Rerun *again);

// The advice for one formula of results that the two disagree on; EXPR_NONE for none in particular.
const char *advice_for(const Verifier *verifier, const Rerun *again, Divergence divergence,
                       ExprId formula);

#endif
