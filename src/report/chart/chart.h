// Charts, described as data and drawn as SVG. Nothing here knows of studies.
// All that a chart points to must last until it is drawn.
#ifndef SWEEP_REPORT_CHART_CHART_H
#define SWEEP_REPORT_CHART_CHART_H

#include "base/arena.h"
#include "report/chart/colour.h"
#include "report/chart/scale.h"

#include <stdint.h>

typedef enum Mark {
    MARK_LINE, // broken at NaN
    MARK_DASHES,
    MARK_DOTS,
    MARK_SPECKS, // dots of one pixel, for very many
    MARK_CROSSES,
    MARK_HALOS,     // wide and faint, to go under other marks
    MARK_MISSING,   // small crosses on the panel's floor; y is not read
    MARK_BELOW,     // arrowheads on the floor, for what is too small to show; y is not read
    MARK_GROUND,    // a line with all below it shaded; it does not widen the scales
    MARK_BOXES,     // each two points are opposite corners
    MARK_RULES,     // an upright line at each x, with the label; y is not read
    MARK_LEVELS,    // a level line at each y, with the label; x is not read
    MARK_THIN_LINE, // for poses and error bars
} Mark;

typedef struct Series {
    Mark mark;
    Colour colour;
    const char *label; // for the legend; may be NULL
    const double *x, *y;
    size_t count;
    const uint64_t *runs; // what each point stands for; may be NULL
} Series;

// A map. Its cells reach halfway to their neighbours.
typedef struct Cells {
    const double *x, *y; // increasing centres
    size_t columns, rows;
    const uint64_t *runs; // row after row, like the next two
    const double *values; // shown on the panel's colour scale, or
    const Colour *colours;
} Cells;

// Shapes that the page can set in motion over a panel of true shape.
typedef struct Poses {
    double start, end; // the times of the first and the last, with equal steps between
    const char *time_unit;
    int count;
    // How many numbers each shape has: 3 are a circle's x, y and radius, more are a line's points.
    const int *shapes;
    int shape_count;
    const double *numbers; // shape after shape, pose after pose
} Poses;

typedef struct Panel {
    const char *title;
    Scale x, y, colour;
    bool true_shape; // a unit is as long on x as on y
    Cells *cells;
    const Poses *poses;
    Series *series;
    int series_count;
} Panel;

typedef struct LegendEntry {
    Mark mark;
    Colour colour;
    const char *label;
} LegendEntry;

typedef struct Chart {
    Arena *arena;
    const char *title;
    const char *subtitle; // what is held fixed, or left out; may be NULL, or have lines
    Panel **panels;
    int panel_count;
    int columns;      // of panels; 0 to choose
    int panel_height; // in pixels; 0 to choose
    const char *legend_title;
    LegendEntry *legend;
    int legend_count;
} Chart;

Panel *chart_add_panel(Chart *chart, Scale x, Scale y);
// A label is entered in the legend, once.
void chart_add_series(Chart *chart, Panel *panel, Series series);
void chart_add_legend(Chart *chart, LegendEntry entry);

// Adds the picture to `svg`. `spots` gets a JSON array of the places that have something to say
// on hover: [x, y, run] or [x, y, label of x, value, label of y, value], in pixels, with the
// labels as indices into the array's first item. A map of cells gives {x, y, runs}: its columns and
// rows, and its runs row by row as stretches [first, stride, count], with 0 where there is none.
// A panel with poses gives {box, start, end, unit, poses}; a pose lists its shapes, in pixels.
void chart_draw(const Chart *chart, Text *svg, Text *spots);
// The same for a phone: one panel below the other, with text of the same size.
void chart_draw_narrow(const Chart *chart, Text *svg, Text *spots);

#endif
