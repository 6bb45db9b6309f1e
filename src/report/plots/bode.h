// Gain and phase against frequency, with the margins of the loop.
#ifndef SWEEP_REPORT_PLOTS_BODE_H
#define SWEEP_REPORT_PLOTS_BODE_H

#include "report/chart/chart.h"
#include "report/plots/chosen_runs.h"

// Fills in the chart, with the runs laid over each other. Gives NULL, or why none can be drawn.
const char *chart_bode(const Survey *survey, const Plot *plot, const ChosenRun *runs, int count,
                       Chart *chart);

#endif
