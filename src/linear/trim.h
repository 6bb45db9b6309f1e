// Equilibria, and steady motions: those in which only free coordinates move, at constant speeds.
#ifndef SWEEP_LINEAR_TRIM_H
#define SWEEP_LINEAR_TRIM_H

#include "linear/point.h"

typedef struct Trimmed {
    int unbalanced;   // an equation that could not be brought to hold, or -1
    int undetermined; // a state that was moved, and whose value the equations leave open, or -1
    bool is_moving;
    bool is_degenerate; // an eigenvalue is zero there, but only nearly so at the point found
} Trimmed;

// Moves the states to the nearest equilibrium or steady motion, with the inputs, the held states
// and the conserved totals fixed. Takes an evaluated point at rest, and leaves it evaluated.
Trimmed point_trim(OperatingPoint *point);

// An equation that shows the point to be neither of these, or -1. Leaves the point as it is.
int point_unsteady_equation(OperatingPoint *point, double tolerance);

#endif
