// Whether a run that stands for one period spans whole periods of what drives it.
#ifndef SWEEP_VERIFY_DRIVE_H
#define SWEEP_VERIFY_DRIVE_H

#include "study/study.h"

// Says so if the run cuts a sine of time or a clock's period short; else NULL. `parameters` are SI.
const char *describe_broken_period(const Study *study, const double *parameters, Arena *arena);

#endif
