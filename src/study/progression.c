// Evenly spaced values, computed in whole numbers where they can be, so that 0:0.1:0.3 gives the
// doubles that 0.1, 0.2 and 0.3 would if they were typed.
#include "study/progression.h"

#include <float.h>
#include <math.h>

enum { EXACT_DECADES = 22 }; // the powers of ten that a double holds exactly
static const double EXACT_LIMIT = 0x1p53;

double tidy_number(double value) {
    if (!isnormal(value)) return value;
    const double decades = 11 - floor(log10(fabs(value)));
    if (fabs(decades) > EXACT_DECADES) return value;
    const double scale = pow(10, fabs(decades));
    const double tidy = decades >= 0 ? round(value * scale) / scale : round(value / scale) * scale;
    return fabs(tidy - value) <= 16 * DBL_EPSILON * fabs(value) ? tidy : value;
}

// The least power of ten that makes both whole numbers, or 0.
static double common_scale(double a, double b) {
    double scale = 1;
    for (int i = 0; i <= EXACT_DECADES && fmax(fabs(a), fabs(b)) * scale < 1e14; i++) {
        if (round(a * scale) / scale == a && round(b * scale) / scale == b) return scale;
        scale *= 10;
    }
    return 0;
}

void axis_set_linspace(Axis *axis, double a, double b, size_t count) {
    const double gaps = count > 1 ? (double)(count - 1) : 1;
    const double scale = common_scale(a, b);
    axis->count = count;
    axis->progression = (Progression){
        .first = a, .step = b / gaps - a / gaps, .divisor = 1, .last = count > 1 ? b : a};
    if (scale == 0 || (fabs(a) + fabs(b) + 1) * scale * gaps >= EXACT_LIMIT) return;
    axis->progression.first = round(a * scale) * gaps;
    axis->progression.step = round(b * scale) - round(a * scale);
    axis->progression.divisor = scale * gaps;
}

void axis_set_geomspace(Axis *axis, double a, double b, size_t count) {
    axis_set_linspace(axis, 0, log10(fabs(b)) - log10(fabs(a)), count);
    axis->progression.base = a;
    axis->progression.last = count > 1 ? b : a;
    axis->logarithmic = a > 0;
}

double axis_set_range(Axis *axis, double start, double step, double end) {
    const double scale = common_scale(start, step);
    Progression *range = &axis->progression;
    *range = scale > 0 ? (Progression){.first = round(start * scale),
                                       .step = round(step * scale),
                                       .divisor = scale}
                       : (Progression){.first = start, .step = step, .divisor = 1};
    const double slack = 4 * DBL_EPSILON * fmax(fabs(start), fabs(end));
    const double gaps = floor((end - start) / step + fmin(slack / fabs(step), 0.25));
    range->last = (range->first + gaps * range->step) / range->divisor;
    if (fabs(range->last - end) <= slack) range->last = end;
    axis->count = gaps >= 0 && gaps < EXACT_LIMIT ? (size_t)gaps + 1 : 0;
    return gaps + 1;
}

double axis_value(const Axis *axis, size_t index) {
    if (axis->values) return axis->values[index];
    const Progression *range = &axis->progression;
    if (index + 1 == axis->count) return range->last;
    const double value = (range->first + (double)index * range->step) / range->divisor;
    if (range->base == 0) return value;
    return index == 0 ? range->base : tidy_number(range->base * pow(10, value));
}
