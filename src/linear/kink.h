// Whether a model has derivatives at its operating point at all.
#ifndef SWEEP_LINEAR_KINK_H
#define SWEEP_LINEAR_KINK_H

#include "linear/point.h"

// The first equation that jumps at the point, or whose slope does, or -1. Leaves the point
// evaluated.
int point_find_kink(OperatingPoint *point);

#endif
