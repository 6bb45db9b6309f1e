// How many runs the audit can afford. Work is counted and never timed, so the number is the same on
// every machine.
#ifndef SWEEP_VERIFY_AUDIT_BUDGET_H
#define SWEEP_VERIFY_AUDIT_BUDGET_H

#include "verify/context.h"

enum { MOST_AUDITED_RUNS = 200 };

typedef struct Budget {
    double share; // a tenth of the study, in evaluations of the second method
    double size;  // the cost of one of them
    // The runs to begin with, side by side, by a guess from the study's own steps: 0, 1 or 2.
    size_t first_runs;
    bool frugal; // the usual method and tolerance would cost too much for even one run
} Budget;

Budget audit_budget(const Verifier *verifier);

// The number of runs in all, if one takes the second method `effort` (as in Rerun). At least 1.
size_t audit_affordable_runs(const Budget *budget, double effort);

#endif
