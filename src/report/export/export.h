// A study's findings for programs to read. Each function adds a whole file's text to `out`.
#ifndef SWEEP_REPORT_EXPORT_EXPORT_H
#define SWEEP_REPORT_EXPORT_EXPORT_H

#include "verify/findings.h"

// How the study was run.
typedef struct RunFacts {
    SolverFacts solver;
    int threads;
    double solve_seconds;
    double total_seconds;
} RunFacts;

// junit.xml: one case for each check and comparison, and one for "every run was solved".
void junit_render(const Study *study, const Findings *findings, const RunFacts *facts, Text *out);

// summary.json
void summary_render(const Study *study, const Findings *findings, const RunFacts *facts, Text *out);

// sensitivity.csv. The findings must hold a sensitivity analysis.
void sensitivity_render(const Study *study, const Findings *findings, Text *out);

#endif
