// Linear analysis of each run: the results that do not need the motion.
#ifndef SWEEP_LINEAR_ANALYSIS_H
#define SWEEP_LINEAR_ANALYSIS_H

#include "study/study.h"

// One thread's working space. Making one only reads the study.
typedef struct LinearAnalysis LinearAnalysis;

// NULL if the study asks for no linear results.
LinearAnalysis *linear_analysis_new(const Study *study);
void linear_analysis_free(LinearAnalysis *analysis);

// Fills in the results of the plan's queries, and the operating point that linear(x)
// needs. Gives NULL, or why it failed; that text lasts until the next call.
const char *linear_analysis_run(LinearAnalysis *analysis, const double *parameters,
                                double *results);

#endif
