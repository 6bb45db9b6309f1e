// A missing value is a NaN of its own kind, which formulas pass on.
#ifndef SWEEP_BASE_MISSING_H
#define SWEEP_BASE_MISSING_H

#include <stdbool.h>

double missing_value(void);
bool is_missing(double value);

#endif
