// The two sides of each check, in its worst run.
#ifndef SWEEP_REPORT_PARTS_COMPARED_H
#define SWEEP_REPORT_PARTS_COMPARED_H

#include "report/parts/draft.h"

// By check: "7.2 against 4 m", a list of such for `and` and `or`, or "".
const char **compared_texts(const Draft *draft);

#endif
