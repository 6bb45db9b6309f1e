// A constrained mechanism has fewer freedoms than states. Its linearised model is written in as
// many of the states as are free, so that it has no modes but the mechanism's.
#ifndef SWEEP_LINEAR_FREEDOMS_H
#define SWEEP_LINEAR_FREEDOMS_H

#include "linear/point.h"

typedef struct Freedoms {
    Evaluator *evaluator; // of the plan's tangent
    double *values;
    DenseMatrix rows; // each gives one dependent state in terms of the others
    int *dependent;   // by row; -1 for one that the others imply
} Freedoms;

Freedoms freedoms_new(const OperatingPoint *point, Arena *arena);

// Gives a constraint that the point breaks, or NULL.
const Constraint *freedoms_find(Freedoms *freedoms, const OperatingPoint *point);
// After that: whether the constraints allow more there than beside it.
bool freedoms_are_singular(const Freedoms *freedoms, const OperatingPoint *point);

// Puts the dependent states' share into the other columns of derivatives by the states, and then
// `filler` into their own.
void freedoms_substitute(const Freedoms *freedoms, double *slopes, double filler);

// Lists the differential states that are free, and gives their number.
int freedoms_list(const Freedoms *freedoms, const Model *model, int *states);

#endif
