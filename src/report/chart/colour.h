// Colours that colour-blind readers can tell apart, on a light page or a dark one.
#ifndef SWEEP_REPORT_CHART_COLOUR_H
#define SWEEP_REPORT_CHART_COLOUR_H

#include <stdint.h>

// 0xRRGGBB, or one of the names below.
typedef uint32_t Colour;

enum {
    COLOUR_BLUE = 0x2B8CCB,
    COLOUR_ORANGE = 0xE69F00,
    COLOUR_VERMILION = 0xD55E00,
    COLOUR_PURPLE = 0xCC79A7,
    COLOUR_GREY = 0x8A929B,
    COLOUR_INK = 0x1000000, // that of the text
    COLOUR_MISSING,         // hatching
};

enum { DISTINCT_COLOURS = 7 };

// For things without an order. They repeat after DISTINCT_COLOURS.
Colour colour_distinct(int index);
// For a value from 0 to 1.
Colour colour_ramp(double share);
// For one of a family of curves: the ramp, without the ends that vanish into a page.
Colour colour_ordered(int index, int count);

#endif
