// A fit's residuals at many points at once, whose runs fill the lanes and the threads.
#ifndef SWEEP_DESIGN_FIT_RESIDUALS_H
#define SWEEP_DESIGN_FIT_RESIDUALS_H

#include "compile/solver.h"
#include "design/ranges.h"
#include "design/search.h"

// The fitted parameters, as Design.searched, in their axes' units.
typedef struct FitPoint {
    double at[FIT_AXIS_LIMIT];
} FitPoint;

typedef struct FitProblem {
    const Design *design;
    int dimension;
    FitPoint lower, upper;
    size_t residual_count; // experiment after experiment, column after column
    double data_norm;      // of the weighted data
    double data_variation; // their sum of squares about each column's mean
    double least_size;     // of the columns' largest values that are not zero
    double tolerance;      // the solver's relative error

    // Set for each fit.
    Solver **solvers;     // by experiment
    const double *values; // of the other axes
    Pace pace;
    bool stopped;
    uint64_t runs;
    int unsolved; // points
    Text failure; // of the first
} FitProblem;

FitProblem fit_problem_new(const Design *design);

// (model - data)/sigma for each point in turn, and its sum of squares: infinite where a run fails.
void find_residuals(FitProblem *problem, const FitPoint *points, int count, double *residuals,
                    double *rss);
// How many points' residuals to hold at once.
int points_that_fit(const FitProblem *problem);

#endif
