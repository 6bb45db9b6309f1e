// Operations that kernels call instead of inlining.
#ifndef SWEEP_KERNEL_LANES_LIBRARY_H
#define SWEEP_KERNEL_LANES_LIBRARY_H

#include "kernel/lanes/vector.h"
#include "kernel/target.h"

Lanes lane_library(int op, Lanes a, Lanes b) PER_TARGET(lane_library);

#endif
