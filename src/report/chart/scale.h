// From values to places along an axis, and the axis's ticks.
#ifndef SWEEP_REPORT_CHART_SCALE_H
#define SWEEP_REPORT_CHART_SCALE_H

#include "base/arena.h"
#include "base/text.h"

#include <stdbool.h>

// Zero-initialise, name it, and let it take in the values.
typedef struct Scale {
    const char *label;
    bool logarithmic;
    bool whole;               // a count: ticks fall on whole numbers, and nothing lies below 0
    bool in_degrees;          // ticks fall on simple parts of a turn
    const char *const *names; // if given, the values 0, 1, ... stand for these
    size_t name_count;
    int group; // the scales of a chart with the same group, other than 0, have the same range
    bool has_range;
    double low, high;
} Scale;

typedef struct Tick {
    double value;
    const char *label;
} Tick;

typedef struct Ticks {
    Tick *items;
    int count;
} Ticks;

// False for NaN, infinities and what a logarithm cannot show.
bool scale_can_show(const Scale *scale, double value);
void scale_include(Scale *scale, double value);
// Leaves the given share of the range free at each end. An empty range or a point is opened up.
void scale_pad(Scale *scale, double share);
// 0 at the low end and 1 at the high end, and the reverse.
double scale_share(const Scale *scale, double value);
double scale_value(const Scale *scale, double share);
// At round values within the range: no more than `most`, unless it takes more to have two.
Ticks scale_ticks(const Scale *scale, int most, Arena *arena);

// 1, 2 or 5 times a power of ten, and no less than `least`.
double round_step(double least);

#endif
