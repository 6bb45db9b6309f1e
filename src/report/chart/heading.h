// What stands above a chart's panels: its title, subtitle and legend.
#ifndef SWEEP_REPORT_CHART_HEADING_H
#define SWEEP_REPORT_CHART_HEADING_H

#include "report/chart/chart.h"
#include "report/chart/svg.h"

// Both draw from the top of `room` down, within its width, and give the place below what they drew.
double draw_heading(Text *out, const Chart *chart, Box room);
// The text is broken at spaces and at its own line ends, and cut short after `lines`.
double draw_wrapped(Text *out, const char *text, const char *classes, int lines, Box room,
                    Arena *arena);

#endif
