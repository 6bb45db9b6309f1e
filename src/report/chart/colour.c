#include "report/chart/colour.h"

#include <math.h>

// After Okabe and Ito's palette, with its blue lightened for dark pages.
static const Colour DISTINCT[DISTINCT_COLOURS] = {
    COLOUR_BLUE, COLOUR_ORANGE, COLOUR_PURPLE, 0x009E73, COLOUR_VERMILION, 0x8ED0F5, 0xC9BC1F,
};

// Even steps along viridis, by van der Walt and Smith (CC0).
static const Colour RAMP[] = {0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                              0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};

enum { ORDERED_STEPS = 600 };
static const double DARKEST_ON_DARK = 0.36, LIGHTEST_ON_LIGHT = 0.59;

Colour colour_distinct(int index) {
    return DISTINCT[index % DISTINCT_COLOURS];
}

Colour colour_ramp(double share) {
    const int last = (int)(sizeof RAMP / sizeof *RAMP) - 1;
    const double place = fmin(fmax(share, 0), 1) * last;
    const int below = place < last ? (int)place : last - 1;
    Colour colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        const double low = (RAMP[below] >> shift) & 0xFFU;
        const double high = (RAMP[below + 1] >> shift) & 0xFFU;
        colour |= (Colour)lround(low + (place - below) * (high - low)) << shift;
    }
    return colour;
}

Colour colour_ordered(int index, int count) {
    if (count <= 3) return colour_distinct(index);
    return COLOUR_ORDERED + (Colour)(ORDERED_STEPS * index / (count - 1));
}

Colour colour_on_page(Colour ordered, bool dark) {
    const double share = (double)(ordered - COLOUR_ORDERED) / ORDERED_STEPS;
    return colour_ramp(dark ? DARKEST_ON_DARK + (1 - DARKEST_ON_DARK) * share
                            : LIGHTEST_ON_LIGHT * share);
}
