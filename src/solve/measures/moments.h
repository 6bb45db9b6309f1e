// Observers that take a value at one moment: the start, the end, a time or a firing.
#ifndef SWEEP_SOLVE_MEASURES_MOMENTS_H
#define SWEEP_SOLVE_MEASURES_MOMENTS_H

#include "solve/pool.h"

// Once the windows of observers that cannot be taken are closed.
void moments_begin(const Lane *lane);
// Takes the values that are wanted at times within the lane's step.
void moments_take_due(const Lane *lane);
void moment_take_present(const Lane *lane, const Observer *observer);
// The run has ended, at `end`.
void moment_finish(const Lane *lane, const Observer *observer, const Point *end);

#endif
