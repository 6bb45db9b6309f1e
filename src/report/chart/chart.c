// A chart's layout: its heading, legend and panels, with their axes.
#include "report/chart/chart.h"

#include "report/chart/heading.h"
#include "report/chart/spots.h"

#include <math.h>
#include <string.h>

enum {
    BELOW_PANEL = 46,
    COLOUR_BAR = 12,
    LONGEST_TICK = 130,
    LONGEST_SLANTED = 100,
    PANEL_TITLE_LINES = 3,
    TALLEST_NARROW_PANEL = 220,
};

typedef struct Paper {
    int width, margin;
} Paper;

static const Paper WIDE = {860, 14}, NARROW = {360, 4};

Panel *chart_add_panel(Chart *chart, Scale x, Scale y) {
    Panel *panel = ARENA_NEW(chart->arena, Panel, 1);
    *panel = (Panel){.x = x, .y = y};
    *ARENA_PUSH(chart->arena, chart->panels, chart->panel_count) = panel;
    return panel;
}

void chart_add_legend(Chart *chart, LegendEntry entry) {
    for (int i = 0; i < chart->legend_count; i++) {
        if (strcmp(chart->legend[i].label, entry.label) == 0) return;
    }
    *ARENA_PUSH(chart->arena, chart->legend, chart->legend_count) = entry;
}

void chart_add_series(Chart *chart, Panel *panel, Series series) {
    if (series.count == 0) return;
    *ARENA_PUSH(chart->arena, panel->series, panel->series_count) = series;
    if (series.label && series.mark != MARK_RULES && series.mark != MARK_LEVELS) {
        chart_add_legend(chart, (LegendEntry){series.mark, series.colour, series.label});
    }
}

static void include_series(Panel *panel, const Series *series) {
    if (series->mark == MARK_GROUND) return;
    for (size_t i = 0; i < series->count; i++) {
        if (series->mark != MARK_LEVELS) scale_include(&panel->x, series->x[i]);
        if (mark_reads_y(series->mark)) scale_include(&panel->y, series->y[i]);
    }
}

static void include_cells(Panel *panel) {
    const Cells *cells = panel->cells;
    scale_include(&panel->x, cell_edge(&panel->x, cells->x, cells->columns, 0));
    scale_include(&panel->x, cell_edge(&panel->x, cells->x, cells->columns, cells->columns));
    scale_include(&panel->y, cell_edge(&panel->y, cells->y, cells->rows, 0));
    scale_include(&panel->y, cell_edge(&panel->y, cells->y, cells->rows, cells->rows));
    for (size_t i = 0; cells->values && i < cells->columns * cells->rows; i++) {
        scale_include(&panel->colour, cells->values[i]);
    }
}

static void share_range(Scale *scale, const Scale *other) {
    if (scale->group == 0 || scale->group != other->group || !other->has_range) return;
    scale_include(scale, other->low);
    scale_include(scale, other->high);
}

static void settle_scales(Chart *chart) {
    for (int p = 0; p < chart->panel_count; p++) {
        Panel *panel = chart->panels[p];
        if (panel->cells) include_cells(panel);
        for (int s = 0; s < panel->series_count; s++) {
            include_series(panel, &panel->series[s]);
        }
    }
    for (int p = 0; p < chart->panel_count; p++) {
        for (int q = 0; q < chart->panel_count; q++) {
            share_range(&chart->panels[p]->x, &chart->panels[q]->x);
            share_range(&chart->panels[p]->y, &chart->panels[q]->y);
        }
    }
    for (int p = 0; p < chart->panel_count; p++) {
        Panel *panel = chart->panels[p];
        scale_pad(&panel->x, panel->cells ? 0 : 0.025);
        scale_pad(&panel->y, panel->cells ? 0 : 0.07);
        scale_pad(&panel->colour, 0);
    }
}

static double widest_label(Ticks ticks) {
    double widest = 0;
    for (int i = 0; i < ticks.count; i++) {
        widest = fmax(widest, text_width(ticks.items[i].label));
    }
    return fmin(widest, LONGEST_TICK);
}

static Ticks upright_ticks(const Scale *scale, double height, Arena *arena) {
    return scale_ticks(scale, (int)(height / (scale->names ? 14 : 28)), arena);
}

// As many as leave a gap between their labels.
static Ticks level_ticks(const Scale *scale, double width, Arena *arena) {
    for (int most = (int)(width / (scale->names ? 14 : 42));; most--) {
        const Ticks ticks = scale_ticks(scale, most, arena);
        double gap = width;
        for (int i = 1; i < ticks.count; i++) {
            gap = fmin(gap, width * (scale_share(scale, ticks.items[i].value) -
                                     scale_share(scale, ticks.items[i - 1].value)));
        }
        if (most <= 2 || gap >= widest_label(ticks) + 8) return ticks;
    }
}

// Names cannot be guessed from their neighbours, so they are slanted before any is left out. Gives
// the room that this takes below the panel, or 0 for level labels.
static double slant_depth(const Scale *scale, double width, Arena *arena) {
    if (!scale->names || width < 16.0 * (double)scale->name_count) return 0;
    const double widest = widest_label(scale_ticks(scale, (int)scale->name_count, arena));
    if (widest + 8 <= width / (double)scale->name_count) return 0;
    return ceil(0.71 * fmin(widest, LONGEST_SLANTED));
}

static void draw_axes(Text *out, const PlotArea *frame, Box cell, Arena *arena) {
    const Panel *panel = frame->panel;
    const Box box = frame->box;
    const double bottom = box.top + box.height;
    const double slant = slant_depth(&panel->x, box.width, arena);
    const Ticks across = slant > 0 ? scale_ticks(&panel->x, (int)panel->x.name_count, arena)
                                   : level_ticks(&panel->x, box.width, arena);
    const Ticks up = upright_ticks(&panel->y, box.height, arena);
    const int y_ticks = panel->y.has_range || panel->y.names ? up.count : 0;
    svg_path_begin(out);
    for (int i = 0; i < across.count; i++) {
        svg_path_to(out, 'M', frame_x(frame, across.items[i].value), bottom + 4);
        svg_path_to(out, 'l', 0, panel->cells ? -4 : -box.height - 4);
    }
    for (int i = 0; i < y_ticks; i++) {
        svg_path_to(out, 'M', box.left - 4, frame_y(frame, up.items[i].value));
        svg_path_to(out, 'l', panel->cells || panel->y.names ? 4 : box.width + 4, 0);
    }
    svg_path_class(out, panel->cells ? "frame" : "grid");
    for (int i = 0; i < across.count; i++) {
        const char *label =
            text_fitted(across.items[i].label, slant > 0 ? LONGEST_SLANTED : LONGEST_TICK, arena);
        const double x = frame_x(frame, across.items[i].value);
        if (slant > 0) {
            svg_text_slanted(out, x + 3, bottom + 12, label);
        } else {
            svg_text(out, fmin(x, cell.left + cell.width + 2 - text_width(label) / 2), bottom + 17,
                     "mid muted", label);
        }
    }
    for (int i = 0; i < y_ticks; i++) {
        svg_text(out, box.left - 7, frame_y(frame, up.items[i].value) + 4, "end muted",
                 text_fitted(up.items[i].label, LONGEST_TICK, arena));
    }
    if (panel->x.label) {
        svg_text(out, box.left + box.width / 2, bottom + 33 + slant, "mid",
                 text_fitted(panel->x.label, box.width, arena));
    }
    if (panel->y.label) {
        svg_text_upright(out, cell.left + 10, box.top + box.height / 2,
                         text_fitted(panel->y.label, box.height + 30, arena));
    }
}

static double colour_bar_width(const Panel *panel, double height, Arena *arena) {
    if (!panel->cells || !panel->cells->values) return 0;
    return 8 + COLOUR_BAR + 4 + widest_label(upright_ticks(&panel->colour, height, arena)) + 12;
}

static void draw_colour_bar(Text *out, const PlotArea *frame, Arena *arena) {
    enum { STEPS = 32 };
    const Scale *scale = &frame->panel->colour;
    const Box box = frame->box;
    const double left = box.left + box.width + 8;
    for (int i = 0; i < STEPS; i++) {
        svg_path_begin(out);
        svg_path_box(out, (Box){left, box.top, COLOUR_BAR, box.height * (STEPS - i) / STEPS});
        svg_path_fill(out, colour_ramp((i + 0.5) / STEPS), "");
    }
    const Ticks ticks = upright_ticks(scale, box.height, arena);
    for (int i = 0; i < ticks.count && scale->has_range; i++) {
        const double y = box.top + box.height * (1 - scale_share(scale, ticks.items[i].value));
        svg_text(out, left + COLOUR_BAR + 4, y + 4, "muted", ticks.items[i].label);
    }
    svg_text_upright(out, left + COLOUR_BAR + widest_label(ticks) + 20, box.top + box.height / 2,
                     text_fitted(scale->label, box.height + 30, arena));
}

// `cell` is the room across for the panel with its labels.
static void draw_panel(Text *out, const PlotArea *frame, Box cell, Arena *arena) {
    const Panel *panel = frame->panel;
    const Box box = frame->box;
    draw_axes(out, frame, cell, arena);
    // A nested picture clips what is drawn in it.
    text_printf(out, "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" viewBox=\"%d %d %d %d\">\n",
                (int)box.left, (int)box.top, (int)box.width, (int)box.height, (int)box.left,
                (int)box.top, (int)box.width, (int)box.height);
    if (panel->cells) draw_cells(out, frame, arena);
    for (int s = 0; s < panel->series_count; s++) {
        draw_series(out, frame, &panel->series[s], arena);
    }
    svg_end(out);
    draw_rule_labels(out, frame, arena);
    if (!panel->y.has_range && !panel->y.names) {
        svg_text(out, box.left + box.width / 2, box.top + box.height / 2, "mid muted", "no values");
    }
    if (panel->cells && panel->cells->values) draw_colour_bar(out, frame, arena);
    svg_path_begin(out);
    svg_path_box(out, (Box){box.left - 0.5, box.top - 0.5, box.width + 1, box.height + 1});
    text_add(out, "z");
    svg_path_class(out, "frame");
}

// Gives the height that the panel needs, up to `tallest`, and widens one of its scales to fit.
static double keep_true_shape(Panel *panel, double width, double tallest) {
    const double across = panel->x.high - panel->x.low, up = panel->y.high - panel->y.low;
    const double height = rint(fmin(fmax(width * up / across, 90), tallest));
    const double per_pixel = fmax(across / width, up / height);
    scale_pad(&panel->x, (per_pixel * width / across - 1) / 2);
    scale_pad(&panel->y, (per_pixel * height / up - 1) / 2);
    return height;
}

static double left_margin(const Chart *chart, int column, double height) {
    double widest = 0;
    for (int p = column; p < chart->panel_count; p += chart->columns) {
        const Panel *panel = chart->panels[p];
        const double labels = widest_label(upright_ticks(&panel->y, height, chart->arena));
        widest = fmax(widest, labels + (panel->true_shape ? 8 : 0));
    }
    return ceil(widest) + 25;
}

static void choose_layout(Chart *chart) {
    static const int HEIGHTS[] = {0, 320, 250, 170};
    const int count = chart->panel_count;
    if (chart->columns == 0) chart->columns = count == 1 ? 1 : 3 - (count == 2 || count == 4);
    if (chart->panel_height == 0) {
        chart->panel_height = HEIGHTS[chart->columns > 3 ? 3 : chart->columns];
        if (count > chart->columns && chart->columns < 3) chart->panel_height = 180;
    }
}

// Of the row of panels that begins with `first`. Gives the place below the longest.
static double draw_panel_titles(Text *out, const Chart *chart, int first, Box cell,
                                const double *margins) {
    double bottom = cell.top;
    for (int p = first; p < first + chart->columns && p < chart->panel_count; p++) {
        const char *title = chart->panels[p]->title;
        if (!title) continue;
        const double margin = margins[p - first];
        const Box room = {cell.left + (p - first) * cell.width + margin, cell.top,
                          cell.width - margin - 6, 0};
        bottom =
            fmax(bottom, 3 + draw_wrapped(out, title, "", PANEL_TITLE_LINES, room, chart->arena));
    }
    return bottom;
}

static double draw_panels(Text *out, Chart *chart, PlotArea *frames, Paper paper, double top) {
    const int cell_width = (paper.width - paper.margin) / chart->columns;
    double *margins = ARENA_NEW(chart->arena, double, chart->columns);
    for (int column = 0; column < chart->columns; column++) {
        margins[column] = left_margin(chart, column, chart->panel_height);
    }
    double bottom = top;
    for (int p = 0; p < chart->panel_count; p++) {
        Panel *panel = chart->panels[p];
        const int column = p % chart->columns;
        const Box cell = {paper.margin + column * cell_width, bottom, cell_width, 0};
        if (column == 0) top = draw_panel_titles(out, chart, p, cell, margins);
        Box box = {cell.left + margins[column], top, 0, chart->panel_height};
        box.width = floor(fmax(40, cell_width - margins[column] - paper.margin - 4 -
                                       colour_bar_width(panel, box.height, chart->arena)));
        if (panel->true_shape) box.height = keep_true_shape(panel, box.width, box.height);
        frames[p] = (PlotArea){panel, box};
        draw_panel(out, &frames[p], cell, chart->arena);
        bottom = fmax(bottom, top + box.height + BELOW_PANEL +
                                  slant_depth(&panel->x, box.width, chart->arena));
    }
    return bottom;
}

// Drawing settles the panels' scales for one width, so it works on copies.
static void draw_on(Paper paper, Chart chart, Text *svg, Text *spots) {
    chart.panels =
        arena_copy(chart.arena, chart.panels, (size_t)chart.panel_count, sizeof(Panel *));
    for (int p = 0; p < chart.panel_count; p++) {
        chart.panels[p] = arena_copy(chart.arena, chart.panels[p], 1, sizeof(Panel));
    }
    settle_scales(&chart);
    PlotArea *frames = ARENA_NEW(chart.arena, PlotArea, chart.panel_count);
    Text body = {0};
    const Box room = {paper.margin, 12, paper.width - 2 * paper.margin, 0};
    const double height =
        draw_panels(&body, &chart, frames, paper, draw_heading(&body, &chart, room));
    svg_begin(svg, paper.width, (int)height, chart.title);
    text_add_bytes(svg, body.data, body.length);
    svg_end(svg);
    text_free(&body);
    if (spots) list_spots(spots, frames, chart.panel_count, chart.arena);
}

void chart_draw(const Chart *chart, Text *svg, Text *spots) {
    Chart wide = *chart;
    choose_layout(&wide);
    draw_on(WIDE, wide, svg, spots);
}

void chart_draw_narrow(const Chart *chart, Text *svg, Text *spots) {
    Chart narrow = *chart;
    choose_layout(&narrow);
    narrow.columns = 1;
    // Names need their room, where numbers can be thinned.
    const bool has_names = chart->panel_count > 0 && chart->panels[0]->y.names;
    if (narrow.panel_height > TALLEST_NARROW_PANEL && !has_names)
        narrow.panel_height = TALLEST_NARROW_PANEL;
    draw_on(NARROW, narrow, svg, spots);
}
