// The values of an axis that is a range.
#ifndef SWEEP_STUDY_PROGRESSION_H
#define SWEEP_STUDY_PROGRESSION_H

#include "study/study.h"

// These fill in the axis's progression and count.
void axis_set_linspace(Axis *axis, double a, double b, size_t count);
void axis_set_geomspace(Axis *axis, double a, double b, size_t count);
// The count is given as a number too, since it may be far too large.
double axis_set_range(Axis *axis, double start, double step, double end);
// The nearby number of 12 digits, if rounding is all that sets `value` apart from it.
double tidy_number(double value);

#endif
