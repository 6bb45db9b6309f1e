// A model's parameters and its linearisation, for programs to read.
#ifndef SWEEP_REPORT_EXPORT_MODEL_JSON_H
#define SWEEP_REPORT_EXPORT_MODEL_JSON_H

#include "study/study.h"

enum { LINEARISED_STATE_LIMIT = 2000 };

// `parameters` are SI. With `swept`, the same study with its design, that one's axes take the place
// of the linear model. What makes the latter doubtful or impossible is a warning.
void model_json_render(Study *study, const double *parameters, const Study *swept, Text *out,
                       Diagnostics *diag);

#endif
