// The first run of a design that breaks a condition on its parameters. Whole boxes of the grid are
// cleared at once by interval arithmetic, so billions of runs take no time.
#ifndef SWEEP_DESIGN_BOXES_H
#define SWEEP_DESIGN_BOXES_H

#include "design/design.h"

typedef struct RunCondition {
    ExprId formula;
    const bool *uses_extent;
    bool (*holds)(void *context, uint64_t run); // decides where the bounds do not
    void *context;
} RunCondition;

// 0 if there is none.
uint64_t first_run_outside(const Design *design, const RunCondition *condition);

#endif
