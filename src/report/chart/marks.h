// What is drawn inside a panel. However many points there are, the size of the result is bounded
// by the panel's pixels.
#ifndef SWEEP_REPORT_CHART_MARKS_H
#define SWEEP_REPORT_CHART_MARKS_H

#include "report/chart/chart.h"
#include "report/chart/svg.h"

// A panel with its scales settled, and its place.
typedef struct PlotArea {
    const Panel *panel;
    Box box;
} PlotArea;

double frame_x(const PlotArea *frame, double value);
double frame_y(const PlotArea *frame, double value);
// Whether a point of the series has a place; it may lie outside the box.
bool frame_place(const PlotArea *frame, const Series *series, size_t i, double *x, double *y);

bool mark_reads_y(Mark mark);

// The edge before cell `i` of `count`; `i` may be `count`.
double cell_edge(const Scale *scale, const double *centres, size_t count, size_t i);

void draw_cells(Text *out, const PlotArea *frame, Arena *arena);
void draw_series(Text *out, const PlotArea *frame, const Series *series, Arena *arena);
// The names of the panel's rules and levels, where there is room for them.
void draw_rule_labels(Text *out, const PlotArea *frame, Arena *arena);
// A sample of the mark for a legend, 18 pixels wide, from `x` on and centred on `y`.
void draw_swatch(Text *out, const LegendEntry *entry, double x, double y);

#endif
