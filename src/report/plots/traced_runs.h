// The runs whose motion a report draws, solved again all at once.
#ifndef SWEEP_REPORT_PLOTS_TRACED_RUNS_H
#define SWEEP_REPORT_PLOTS_TRACED_RUNS_H

#include "report/plots/chosen_runs.h"
#include "report/plots/motion.h"

// The runs of one picture.
typedef struct PictureRuns {
    Motion *motions;
    int count;
    bool too_long; // some run is left out for the steps that it takes
} PictureRuns;

// The motions' own signals are states: all, or those that the measures and checks look at most.
typedef struct TracedRuns {
    ChosenRuns notable;
    PictureRuns unasked; // of the notable runs
    PictureRuns *plots;  // by plot
} TracedRuns;

// Made when first asked for.
const TracedRuns *draft_traced_runs(Draft *draft);

#endif
