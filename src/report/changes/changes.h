// What `sweep compare` has to say: sentences, pictures and files.
#ifndef SWEEP_REPORT_CHANGES_CHANGES_H
#define SWEEP_REPORT_CHANGES_CHANGES_H

#include "report/report.h"
#include "verify/compare/outputs.h"

// "12 of 204 matched runs moved, beyond rtol = 1e-6"
const char *changes_headline(const OutputComparison *comparison, Arena *arena);
// "in 3 of 204 runs; most in run 17 (L = 1 m): from 2 to 2.1 s, +5 %". The column must have moved.
const char *change_of_column(const OutputComparison *comparison, const PairedColumn *column,
                             Arena *arena);
// Runs and columns that only one output has, and inputs that differ. Ends in NULL.
const char **other_differences(const OutputComparison *comparison, Arena *arena);

// Hands compare.md, compare.csv and the pictures to the sink. False after a fault.
bool changes_write(const OutputComparison *comparison, const FileSink *sink);

#endif
