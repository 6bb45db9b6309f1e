// The plots of [plot] that show single runs, for reports and for traces.
#ifndef SWEEP_REPORT_PLOTS_TRACED_PLOT_H
#define SWEEP_REPORT_PLOTS_TRACED_PLOT_H

#include "report/plots/motion.h"

// Any plot that has signals, for these runs.
Chart chart_traced_plot(const Study *study, const Plot *plot, const Motion *motions, int count,
                        Arena *arena);

#endif
