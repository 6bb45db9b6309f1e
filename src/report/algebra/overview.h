// What `sweep show` prints: a model's equations, its linearisation and its modes.
#ifndef SWEEP_REPORT_ALGEBRA_OVERVIEW_H
#define SWEEP_REPORT_ALGEBRA_OVERVIEW_H

#include "study/study.h"

// Adds plain text to `out`, or a fragment of LaTeX that needs amsmath. `parameters` are SI, by
// axis. What cannot be found is left out, with a warning.
void overview_render(Study *study, const double *parameters, bool latex, Text *out,
                     Diagnostics *diag);

#endif
