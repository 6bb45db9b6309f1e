// Puts a mechanism back on its constraints after each step.
#ifndef SWEEP_SOLVE_LANES_PROJECTION_H
#define SWEEP_SOLVE_LANES_PROJECTION_H

#include "solve/lanes/common.h"

LaneSet project_lanes(Pool *pool) PER_TARGET(project_lanes);

#endif
