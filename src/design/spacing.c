#include "design/spacing.h"

#include <math.h>
#include <stdbool.h>

static const double DECADES_TO_ZERO = 9;

double decades_between(double a, double b) {
    const bool one_sign = (a > 0 && b > 0) || (a < 0 && b < 0);
    return one_sign ? fabs(log10(fabs(a)) - log10(fabs(b))) : DECADES_TO_ZERO;
}

Spacing spacing_of_depth(double a, double b, double depth) {
    const double top = fmax(fabs(a), fabs(b));
    return (Spacing){a, b, depth == 0 ? INFINITY : top * pow(10, -depth * decades_between(a, b))};
}

static double warp(Spacing spacing, double value) {
    return isinf(spacing.knee) ? value : asinh(value / spacing.knee);
}

double spacing_value(Spacing spacing, double share) {
    if (share == 0 || share == 1) return share == 0 ? spacing.a : spacing.b;
    const double first = warp(spacing, spacing.a);
    const double even = first + (warp(spacing, spacing.b) - first) * share;
    const double value = isinf(spacing.knee) ? even : spacing.knee * sinh(even);
    return fmin(fmax(value, fmin(spacing.a, spacing.b)), fmax(spacing.a, spacing.b));
}

double spacing_share(Spacing spacing, double value) {
    const double first = warp(spacing, spacing.a);
    return (warp(spacing, value) - first) / (warp(spacing, spacing.b) - first);
}
