// Which single runs a report shows: those that [plot] names, and a few telling ones.
#ifndef SWEEP_REPORT_TELLING_H
#define SWEEP_REPORT_TELLING_H

#include "report/draft.h"

typedef struct Telling {
    const Row *row;
    const char *why; // may be NULL
} Telling;

enum { TELLING_RUNS = 3 };

typedef struct TellingRuns {
    Telling items[TELLING_RUNS];
    int count;
} TellingRuns;

// The worst failures, else one run of each outcome, else the extremes.
TellingRuns telling_runs(Draft *draft);
// The row is NULL if the design has no such run.
Telling chosen_run(Draft *draft, const RunChoice *choice);
// Of the drawn rows. `targets` are by axis, and NaN for the middle.
const Row *nearest_row(const Draft *draft, const double *targets);

#endif
