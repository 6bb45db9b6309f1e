// For tests whose studies state what mathematics gives as their own checks.
#ifndef SWEEP_TESTS_LINEAR_STUDIES_H
#define SWEEP_TESTS_LINEAR_STUDIES_H

#include "support/study_run.h"

// The study must pass without a warning.
void expect_quiet_pass(const char *study);

#endif
