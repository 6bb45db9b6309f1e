// The switches of time: those whose instants can be worked out beforehand.
#ifndef SWEEP_COMPILE_TIMING_H
#define SWEEP_COMPILE_TIMING_H

#include "compile/builder.h"

// Once the record has its modes. Sets the system's `timing`, if it has such switches.
void build_timing(SystemBuilder *builder);

// For a clock's actions: a tick that is on a threshold on paper is on it, however it was rounded.
// So floor(t/T) counts the ticks of `every T`.
void snap_to_ticks(Graph *graph, ExprId *values, int count);

#endif
