// A formula at each firing of an event, against an axis.
#ifndef SWEEP_REPORT_PLOTS_BIFURCATION_H
#define SWEEP_REPORT_PLOTS_BIFURCATION_H

#include "report/chart/chart.h"
#include "report/plots/survey.h"

// The runs along the plot's axis are solved again, as many as a bounded number of steps allows. On
// a grid they are those that share the other axes with the row `through`. If not even one run can
// be afforded, the chart has no panel.
Chart chart_bifurcation(const Survey *survey, Solver *solver, const Plot *plot, size_t through);

#endif
