// Panels that show the results of many runs. Each function adds one to a chart.
#ifndef SWEEP_REPORT_PLOTS_PANELS_H
#define SWEEP_REPORT_PLOTS_PANELS_H

#include "report/chart/chart.h"
#include "report/plots/survey.h"

// Two directions of the grid, and a row that gives all the others. `by` may be NULL.
typedef struct Slice {
    const Factor *against, *by;
    size_t through;
    const Factor *idle; // taken out of `by`, since its curves would hide each other; or NULL
} Slice;

// Along the factors that matter most, through the middle of the others.
Slice slice_for_curves(const Survey *survey, const Influence *order);

// Moved to where the values (by row) exist, if most of them are missing from it.
Slice slice_with_values(const Survey *survey, Slice slice, const double *values);
// Without `by` if, on this scale, no two curves of the values (by row) are a pixel apart.
Slice slice_without_idle(const Survey *survey, Slice slice, const double *values, Scale scale);

// Points gathered for a series.
typedef struct Points {
    double *x, *y;
    uint64_t *runs;
    size_t count;
} Points;

Points points_new(size_t most, Arena *arena);
void points_add(Points *points, double x, double y, uint64_t run);
Series points_series(const Points *points, Mark mark, Colour colour, const char *label);

// The levels that a family of curves shows: all, or a few evenly spread. One if `by` is NULL.
int family_size(const Factor *by);
size_t family_row(Slice slice, int member);
Colour family_colour(const Factor *by, int member);
const char *family_label(const Survey *survey, const Factor *by, int member);

// What a picture of the slice holds fixed and leaves out, or NULL.
const char *slice_subtitle(const Survey *survey, Slice slice);
// These say so if only some of the runs are drawn, on the grid or in a scatter; else NULL.
const char *thinning_subtitle(const Survey *survey);
const char *scatter_subtitle(const Survey *survey);
// A scatter shows a bounded number of the rows: at most so many, and these.
size_t scatter_limit(const Survey *survey);
bool is_scattered(const Survey *survey, size_t row);

// As maps and scatters show them.
Colour outcome_colour(const Survey *survey, const OutcomeTally *outcome);
Colour status_colour(const Survey *survey, Status status);

Panel *panel_curves(const Survey *survey, Chart *chart, Variable shown, Slice slice);
// Of a number, the outcome or the status.
Panel *panel_map(const Survey *survey, Chart *chart, Variable shown, Slice slice);
// `colour` is a number, the outcome or the status.
Panel *panel_scatter(const Survey *survey, Chart *chart, Variable x, Variable y, Variable colour);
Panel *panel_histogram(const Survey *survey, Chart *chart, Variable shown);

#endif
