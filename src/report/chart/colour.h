// Colours that colour-blind readers can tell apart, on a light page or a dark one.
#ifndef SWEEP_REPORT_CHART_COLOUR_H
#define SWEEP_REPORT_CHART_COLOUR_H

#include <stdbool.h>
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
    COLOUR_ORDERED,         // and those above it: see colour_ordered
};

enum { DISTINCT_COLOURS = 7 };

// For things without an order. They repeat after DISTINCT_COLOURS.
Colour colour_distinct(int index);
// For a value from 0 to 1.
Colour colour_ramp(double share);
// For one of a family of curves. Each end of the ramp vanishes into one of the two pages, so it is
// another part of the ramp on each.
Colour colour_ordered(int index, int count);
// 0xRRGGBB of an ordered colour, with a contrast of at least 3 to the page.
Colour colour_on_page(Colour ordered, bool dark);

#endif
