// Levenberg and Marquardt's method within bounds, for several starts side by side.
#ifndef SWEEP_DESIGN_FIT_DESCENT_H
#define SWEEP_DESIGN_FIT_DESCENT_H

#include "design/fit/jacobian.h"

// Each round tries steps that are short by their effect on the residuals, and steps that change
// each parameter by a small factor. The first reach zero and cross it; the second cross decades.
typedef enum Metric { METRIC_EFFECT, METRIC_FACTOR, METRIC_COUNT } Metric;

typedef enum DescentState {
    DESCENT_GOING,
    DESCENT_SETTLED,
    DESCENT_OUTRUN, // creeping, far above another
    DESCENT_SPENT,  // its rounds
} DescentState;

typedef struct FitDescent {
    LocalModel model;
    DescentState state;
    double damping[METRIC_COUNT];
    double largest_norms[FIT_AXIS_LIMIT];
    double promise;    // what an undamped step would gain
    double enough;     // a promise, as a share of the sum of squares, at which it may stop early
    FitPoint distance; // how far that step would go
    int rounds;
    int stalls;             // steps that left a promise within the solver's error hardly smaller
    int creeping, crawling; // steps in a row that gained little, and next to nothing
} FitDescent;

// One from each point. Only those whose sum of squares is finite may descend.
FitDescent *descents_new(FitProblem *problem, const FitPoint *points, int count, Arena *arena);

// Until all have ended. Those that creep along far above `rival`, or one another, are given up.
void descend_roughly(FitProblem *problem, FitDescent *descents, int count, double rival);
// As far as the solver's error allows. Ends with a fine Jacobian at its point.
void descend_finely(FitProblem *problem, FitDescent *descent);

// The least difference between two sums of squares that the solver's error cannot cause.
double rss_resolution(const FitProblem *problem, double rss);

#endif
