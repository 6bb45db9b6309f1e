// What a search found, looked for again by the second method: its accuracy, as against its bracket.
#ifndef SWEEP_VERIFY_AUDIT_SEARCH_ACCURACY_H
#define SWEEP_VERIFY_AUDIT_SEARCH_ACCURACY_H

#include "verify/audit/reference_solver.h"

// Only the innermost search can be repeated by single runs. `search` is a place in Design.searched.
bool can_refind(const Design *design, int search);

// Gives the run to compare with `row`, with the effort of all that were solved, in `arena`.
Rerun refind(ReferenceSolver *opinion, const Row *row, int search, AuditedSearch *found,
             Arena *arena);

// Fits again from the row's values, at the tighter tolerance, and solves the run that this finds.
// `found` is as Design.searched. `is_exact` is set if the residuals are only a solver's error.
Rerun refit(ReferenceSolver *opinion, const Row *row, AuditedSearch *found, bool *is_exact,
            Arena *arena);

#endif
