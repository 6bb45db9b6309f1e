// A study given as text, run by the program as study.ini with its output in out/.
#ifndef SWEEP_TESTS_SUPPORT_STUDY_RUN_H
#define SWEEP_TESTS_SUPPORT_STUDY_RUN_H

#include "support/csv_table.h"
#include "support/files.h"
#include "support/process.h"

// RUN_STUDY(text), or RUN_STUDY(text, "--record").
#define RUN_STUDY(...) run_study_text(COMMAND(__VA_ARGS__))
Finished run_study_text(const char *const *text_and_options);

// What follows the last of these keys in out/summary.json, each looked for after the one before.
#define SUMMARY_TEXT(...) summary_text(COMMAND(__VA_ARGS__))
const char *summary_text(const char *const *keys);
// The same as a number; NaN for null.
#define SUMMARY_NUMBER(...) summary_number(COMMAND(__VA_ARGS__))
double summary_number(const char *const *keys);

#endif
