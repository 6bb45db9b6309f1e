// Reducers, one lane at a time: all that the screens in lanes/observe.c leave undone.
#ifndef SWEEP_SOLVE_MEASURES_REDUCERS_H
#define SWEEP_SOLVE_MEASURES_REDUCERS_H

#include "solve/pool.h"

void reducers_begin(const Lane *lane);
// Takes in the lane's step.
void reducer_examine(const Lane *lane, const Observer *observer);
// The run has ended, at the lane's present time.
void reducers_finish(const Lane *lane);

#endif
