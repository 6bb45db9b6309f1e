// A study's rows against those recorded earlier, or their recording. The file holds the columns of
// results.csv that describe the model's behaviour: parameters, measures and outcome.
#ifndef SWEEP_VERIFY_COMPARE_BASELINE_H
#define SWEEP_VERIFY_COMPARE_BASELINE_H

#include "verify/context.h"

typedef struct Baseline Baseline;

// NULL if the study has no baseline.
Baseline *baseline_new(Verifier *verifier);
void baseline_add(Baseline *baseline, const Row *row);
// Gives the result, and writes the file if it is being recorded. False after a fault.
bool baseline_finish(Baseline *baseline, Comparison *comparison);

// The two halves of recording. The second gives false after a fault.
void baseline_record_row(const Study *study, const Row *row, Text *out);
bool baseline_record(Verifier *verifier, const Text *rows, Comparison *comparison);

#endif
