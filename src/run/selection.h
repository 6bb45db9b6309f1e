// The runs that --run names: "17", "1,4,10-20" or "all".
#ifndef SWEEP_RUN_SELECTION_H
#define SWEEP_RUN_SELECTION_H

#include "results/block.h"

// In increasing order, each run once.
typedef struct RunSelection {
    RunRange *ranges;
    int range_count;
    uint64_t run_count;
} RunSelection;

// False after an error, such as a run beyond the last.
bool selection_read(const char *text, uint64_t last, RunSelection *list, Arena *arena,
                    Diagnostics *diag);
// The run at a place in the list, from 0.
uint64_t selection_at(const RunSelection *list, uint64_t place);

#endif
