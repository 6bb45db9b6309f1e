// The eigenvalues of the runs along an axis: in their plane, and their growth against the axis.
#ifndef SWEEP_REPORT_PLOTS_POLES_H
#define SWEEP_REPORT_PLOTS_POLES_H

#include "report/chart/chart.h"
#include "report/plots/survey.h"

// On a grid, the other axes are held at the row `through`. Gives NULL, or why there is no chart.
const char *chart_poles(const Survey *survey, const Plot *plot, size_t through, Chart *chart);

#endif
