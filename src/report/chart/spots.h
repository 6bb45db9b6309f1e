// The places of a chart that have something to say on hover. See chart_draw for the format.
#ifndef SWEEP_REPORT_CHART_SPOTS_H
#define SWEEP_REPORT_CHART_SPOTS_H

#include "report/chart/marks.h"

void list_spots(Text *out, const PlotArea *frames, int count, Arena *arena);

#endif
