// Which single runs a report shows: those that [plot] names, and a few notable ones.
#ifndef SWEEP_REPORT_PLOTS_CHOSEN_RUNS_H
#define SWEEP_REPORT_PLOTS_CHOSEN_RUNS_H

#include "report/parts/draft.h"

typedef struct ChosenRun {
    const Row *row;
    const char *why; // may be NULL
} ChosenRun;

enum { NOTABLE_RUNS = 3 };

typedef struct ChosenRuns {
    ChosenRun items[NOTABLE_RUNS];
    int count;
} ChosenRuns;

// The worst failures, else one run of each outcome, else the extremes.
ChosenRuns notable_runs(Draft *draft);
// The row is NULL if the design has no such run.
ChosenRun chosen_run(Draft *draft, const RunChoice *choice);
// Of the drawn rows. `targets` are by axis, and NaN for the middle.
const Row *nearest_row(const Draft *draft, const double *targets);

#endif
