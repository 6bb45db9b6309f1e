// A clock that starts late, as one in seconds since 1970 does, has few digits left for the run. So
// runs are solved in the time since an origin, which formulas add back as late as they can.
#ifndef SWEEP_MODEL_LATE_CLOCK_H
#define SWEEP_MODEL_LATE_CLOCK_H

#include "model/model.h"

// The start, if the run is short beside it, and else zero. Subtracting it from a time is exact.
ExprId clock_origin(Graph *graph, ExprId start, ExprId stop);

// A time that is fixed over the run, counted from the origin.
ExprId clock_since(Graph *graph, ExprId origin, ExprId time);

// Rewrites formulas of the model so that their TIME leaf counts from the origin. Whatever is added
// to the start, as a reducer's time is, is kept apart from it too.
void clock_shift(const Model *model, Graph *graph, ExprId origin, ExprId *roots, int count);

#endif
