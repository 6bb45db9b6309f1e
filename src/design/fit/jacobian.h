// The residuals near a point as a linear model, by differences whose runs share the lanes.
#ifndef SWEEP_DESIGN_FIT_JACOBIAN_H
#define SWEEP_DESIGN_FIT_JACOBIAN_H

#include "design/fit/residuals.h"

typedef struct LocalModel {
    FitPoint point;
    double *residuals;
    double rss;
    // With the Jacobian J = Q R: R by columns, and the first rows of Q' times the residuals.
    double triangle[FIT_AXIS_LIMIT * FIT_AXIS_LIMIT];
    double projected[FIT_AXIS_LIMIT];
    double norms[FIT_AXIS_LIMIT];   // of J's columns, which also size the next differences
    double steps[FIT_AXIS_LIMIT];   // of the differences
    bool backwards[FIT_AXIS_LIMIT]; // the runs on the other side failed
    bool is_current;                // the Jacobian is that of `point`
    bool has_gaps;                  // a column is zero because a run failed
} LocalModel;

// The order of the differences, and so the runs that each column takes.
typedef enum Differences { DIFFERENCES_ROUGH = 1, DIFFERENCES_FINE = 2 } Differences;

void find_jacobians(FitProblem *problem, LocalModel **models, int count, Differences order);

#endif
