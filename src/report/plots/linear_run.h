// A run's linearised model, found again for a picture.
#ifndef SWEEP_REPORT_PLOTS_LINEAR_RUN_H
#define SWEEP_REPORT_PLOTS_LINEAR_RUN_H

#include "linear/dynamics.h"
#include "report/plots/survey.h"

typedef struct LinearRun {
    const Study *study; // of the run's shape
    Dynamics dynamics;
    const char *failure; // NULL if it was found
    const char *caveat;  // if one was asked for; see describe_doubt
} LinearRun;

LinearRun linear_run_of(const Survey *survey, const Row *row, bool with_caveat, Arena *arena);

#endif
