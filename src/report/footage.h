// The runs whose motion a report draws, solved again all at once.
#ifndef SWEEP_REPORT_FOOTAGE_H
#define SWEEP_REPORT_FOOTAGE_H

#include "report/motion.h"
#include "report/telling.h"

// The runs of one picture.
typedef struct Reel {
    Motion *motions;
    int count;
    bool too_long; // some run is left out for the steps that it takes
} Reel;

// The motions' own signals are states: all, or those that the measures and checks look at most.
typedef struct Footage {
    TellingRuns telling;
    Reel unasked; // of the telling runs
    Reel *plots;  // by plot
} Footage;

// Made when first asked for.
const Footage *draft_footage(Draft *draft);

#endif
