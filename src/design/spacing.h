// Points in a range that may span many decades, evenly or by their orders of magnitude.
#ifndef SWEEP_DESIGN_SPACING_H
#define SWEEP_DESIGN_SPACING_H

// From `a` to `b`, asinh(x/knee) is even: x is spaced linearly within `knee` of zero, and
// logarithmically beyond. An infinite knee is linear throughout.
typedef struct Spacing {
    double a, b, knee;
} Spacing;

// The orders of magnitude that the range spans. One that reaches zero counts as nine.
double decades_between(double a, double b);
// Logarithmic over this share of those, from the top.
Spacing spacing_of_depth(double a, double b, double depth);

// Shares 0 and 1 give the ends exactly.
double spacing_value(Spacing spacing, double share);
double spacing_share(Spacing spacing, double value);

#endif
