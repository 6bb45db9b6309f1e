// Least squares of a study's `fit` axes against its [data].
#ifndef SWEEP_DESIGN_FIT_FIT_H
#define SWEEP_DESIGN_FIT_FIT_H

#include "design/fit/residuals.h"

// All arrays are as Design.searched, and in the axes' units.
typedef struct Estimate {
    SearchVerdict verdicts[FIT_AXIS_LIMIT];
    FitPoint point;      // NaN if none was found
    FitPoint remaining;  // the last step, of which a small part may be left
    FitPoint deviations; // NaN where there is none
    double correlations[FIT_AXIS_LIMIT][FIT_AXIS_LIMIT];
    double rss;
    size_t residual_count;
    int freedom;    // the residuals less the parameters that they determine
    bool is_exact;  // the residuals are no more than a solver's error
    double pattern; // the correlation of neighbouring residuals, if more than chance; else 0
    int scanned;
    int seen, tied; // separate optima, and those of them that are as good as the best
    int unsolved;
    uint64_t runs;
    const char *failure; // of one of the unsolved points; valid until the fitter is next used
} Estimate;

// The solvers of a study's experiments. For one thread, which may bring others: see Pace.
typedef struct Fitter Fitter;

// `method` is NULL for the study's own; `tolerance_scale` multiplies its tolerances.
Fitter *fitter_new(const Design *design, const char *method, double tolerance_scale);
void fitter_free(Fitter *fitter);

// `values` are by axis. The best optimum from many starts; false if `pace` said to stop.
bool fit_from_many_starts(Fitter *fitter, const double *values, Pace pace, Estimate *estimate);
// The starts that go with so many points scanned, if enough of those can be solved.
int fit_start_count(const Design *design, int scanned);
// The optimum next to the fitted axes' own `values`.
void fit_locally(Fitter *fitter, const double *values, Estimate *estimate);

// That of an experiment, once a fit has been found.
Solver *fitter_solver(const Fitter *fitter, int experiment);

// The measures that a fit adds to its row, from FitPlan.first_measure on.
void estimate_fill_measures(const Design *design, const Estimate *estimate, double *measures);
// The results of a run, with those that stand for such measures filled in.
double *results_with_fit(const Design *design, const double *results, const double *measures,
                         Arena *arena);

#endif
