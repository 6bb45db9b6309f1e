// A model's equations and outputs, with their derivatives, evaluated at one point.
#ifndef SWEEP_LINEAR_POINT_H
#define SWEEP_LINEAR_POINT_H

#include "expr/evaluate.h"
#include "linear/matrix.h"
#include "model/linearization.h"

// States nearer to zero than this, in SI, are given the allowance of one of this size.
#define LEAST_STATE 1e-6

typedef struct OperatingPoint {
    const Model *model;
    const Linearization *plan;
    const double *parameters;
    double time;
    double *states, *inputs, *rates; // one array, in this order
    // The states that are not held, one for each equation, and each state's place among them or -1.
    int *moving, *place;

    // Filled by point_evaluate, in the order of the plan's rows and partials.
    double *rows, *by_state, *by_rate, *by_input;
    Evaluator *evaluator;
} OperatingPoint;

OperatingPoint point_new(const Model *model, const Linearization *plan, Arena *arena);

// Gives the first equation whose residual or derivatives are not finite, or -1.
int point_evaluate(OperatingPoint *point);
// Sets those derivatives to 0 that are only the rounding of the point, as cos(90 deg) is.
void point_drop_rounding(OperatingPoint *point);

// Of an evaluated point: the equation that is furthest from holding, or -1 if each holds as well as
// changing the states and rates by the share `tolerance` could explain.
int point_worst_imbalance(const OperatingPoint *point, double tolerance, double *scratch);

// The equations' derivatives by the moving states (OP_STATE), or by their rates (OP_RATE).
DenseMatrix point_slopes(const OperatingPoint *point, Op by, Arena *arena);

#endif
