// What is asked of an axis both when it is read and when it is drawn.
#include "study/study.h"

#include <math.h>

bool axis_is_sampled(const Axis *axis) {
    return axis->kind >= AXIS_UNIFORM && axis->kind < AXIS_BOUNDARY;
}

double axis_score(const Axis *axis, double value) {
    if (axis->kind == AXIS_NORMAL) return (value - axis->a) / axis->b;
    return value > 0 ? log(value / axis->a) / axis->b : -(double)INFINITY;
}
