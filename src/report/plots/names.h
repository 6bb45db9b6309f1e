// What reports and traces call a run and a picture's file.
#ifndef SWEEP_REPORT_PLOTS_NAMES_H
#define SWEEP_REPORT_PLOTS_NAMES_H

#include "results/row.h"

// "run 17: theta0 = 45 deg, L = 0.5 m"
const char *describe_run(const Study *study, const Row *row, Arena *arena);

// "PREFIX-NAME", fit for a file and a link. `name` may be NULL.
const char *picture_stem(const char *prefix, const char *name, Arena *arena);

#endif
