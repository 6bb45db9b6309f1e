// Where in the design some of the runs lie, in words.
#ifndef SWEEP_REPORT_PARTS_REGION_H
#define SWEEP_REPORT_PARTS_REGION_H

#include "report/parts/draft.h"

typedef struct RunSet {
    const Region *region;
    bool (*holds)(const Row *row, int index);
    int index; // of a check or an outcome
} RunSet;

// "k from 1 to 3 N/m, m = 2 kg": the axes along which the runs are narrower than the design. Runs
// that lie far apart get up to four such boxes. Every run of the set lies in one of them.
const char *region_text(const Draft *draft, RunSet set);

#endif
