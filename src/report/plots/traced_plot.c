#include "report/plots/traced_plot.h"

#include "report/plots/firings.h"
#include "report/plots/spectrum.h"

Chart chart_traced_plot(const Study *study, const Plot *plot, const Motion *motions, int count,
                        Arena *arena) {
    if (plot->kind == PLOT_SPECTRUM) return chart_spectrum(study, plot, motions, count, arena);
    if (plot->kind == PLOT_POINTS) return chart_section(study, plot, motions, count, arena);
    return chart_motion_plot(study, plot, motions, count, arena);
}
