#include "report/chart/marks.h"

#include <math.h>

enum { RAMP_LEVELS = 48, RULE_LABEL_ROWS = 3 };

static const char *const STROKES[] = {
    [MARK_LINE] = "stroke-width=\"1.8\" stroke-linejoin=\"round\" stroke-linecap=\"round\"",
    [MARK_DASHES] = "stroke-width=\"1.8\" stroke-linejoin=\"round\" stroke-dasharray=\"6 4\"",
    [MARK_DOTS] = "stroke-width=\"5.5\" stroke-linecap=\"round\"",
    [MARK_SPECKS] = "stroke-width=\"1.7\" stroke-linecap=\"round\"",
    [MARK_HALOS] = "stroke-width=\"13\" stroke-linecap=\"round\" stroke-opacity=\".3\"",
    [MARK_CROSSES] = "stroke-width=\"1.4\"",
    [MARK_MISSING] = "stroke-width=\"1.1\"",
    [MARK_BELOW] = "stroke-width=\"1.4\"",
    [MARK_GROUND] = "stroke-width=\"1.4\" stroke-linejoin=\"round\"",
    [MARK_BOXES] = "",
    [MARK_RULES] = "stroke-dasharray=\"2 3\"",
    [MARK_LEVELS] = "stroke-dasharray=\"5 3\"",
    [MARK_THIN_LINE] = "stroke-width=\"1.1\" stroke-linejoin=\"round\"",
};

double frame_x(const PlotArea *frame, double value) {
    return frame->box.left + frame->box.width * scale_share(&frame->panel->x, value);
}

double frame_y(const PlotArea *frame, double value) {
    return frame->box.top + frame->box.height * (1 - scale_share(&frame->panel->y, value));
}

bool mark_reads_y(Mark mark) {
    return mark != MARK_MISSING && mark != MARK_BELOW && mark != MARK_RULES;
}

bool frame_place(const PlotArea *frame, const Series *series, size_t i, double *x, double *y) {
    const bool reads_x = series->mark != MARK_LEVELS;
    const bool reads_y = mark_reads_y(series->mark);
    if (reads_x && !scale_can_show(&frame->panel->x, series->x[i])) return false;
    if (reads_y && !scale_can_show(&frame->panel->y, series->y[i])) return false;
    *x = reads_x ? frame_x(frame, series->x[i]) : frame->box.left;
    *y = reads_y ? frame_y(frame, series->y[i]) : frame->box.top + frame->box.height - 5;
    return true;
}

double cell_edge(const Scale *scale, const double *centres, size_t count, size_t i) {
    if (count == 1) return centres[0] + (i == 0 ? -0.5 : 0.5);
    size_t below = i == 0 ? 0 : i - 1;
    if (i == count) below = count - 2;
    const Scale pair = {
        .logarithmic = scale->logarithmic, .low = centres[below], .high = centres[below + 1]};
    return scale_value(&pair, (double)i - (double)below - 0.5);
}

static Colour cell_colour(const Panel *panel, const Colour *ramp, size_t cell) {
    if (panel->cells->colours) return panel->cells->colours[cell];
    const double value = panel->cells->values[cell];
    if (!scale_can_show(&panel->colour, value)) return COLOUR_MISSING;
    const double level = scale_share(&panel->colour, value) * RAMP_LEVELS;
    return ramp[level >= RAMP_LEVELS ? RAMP_LEVELS : level > 0 ? (int)(level + 0.5) : 0];
}

static Text *path_of_colour(Colour colour, Colour *colours, Text *paths, int *count) {
    for (int i = 0; i < *count; i++) {
        if (colours[i] == colour) return &paths[i];
    }
    if (*count == RAMP_LEVELS + 2) return &paths[0];
    colours[*count] = colour;
    return &paths[(*count)++];
}

// One path for each colour, with neighbours of a colour joined, on whole pixels.
void draw_cells(Text *out, const PlotArea *frame, Arena *arena) {
    const Panel *panel = frame->panel;
    const Cells *cells = panel->cells;
    double *edges = ARENA_NEW(arena, double, cells->columns + 1);
    for (size_t i = 0; i <= cells->columns; i++) {
        edges[i] = rint(frame_x(frame, cell_edge(&panel->x, cells->x, cells->columns, i)));
    }
    Colour ramp[RAMP_LEVELS + 1];
    for (int level = 0; level <= RAMP_LEVELS; level++) {
        ramp[level] = colour_ramp((double)level / RAMP_LEVELS);
    }
    Colour colours[RAMP_LEVELS + 2];
    Text paths[RAMP_LEVELS + 2] = {0};
    int count = 0;
    for (size_t j = 0; j < cells->rows; j++) {
        const double bottom = rint(frame_y(frame, cell_edge(&panel->y, cells->y, cells->rows, j)));
        const double top = rint(frame_y(frame, cell_edge(&panel->y, cells->y, cells->rows, j + 1)));
        const size_t row = j * cells->columns;
        for (size_t i = 0, end = 1; i < cells->columns && top < bottom; i = end++) {
            const Colour colour = cell_colour(panel, ramp, row + i);
            while (end < cells->columns && cell_colour(panel, ramp, row + end) == colour) {
                end++;
            }
            if (edges[end] == edges[i]) continue;
            svg_path_box(path_of_colour(colour, colours, paths, &count),
                         (Box){edges[i], top, edges[end] - edges[i], bottom - top});
        }
    }
    for (int i = 0; i < count; i++) {
        svg_path_begin(out);
        text_add(out, text_string(&paths[i]));
        svg_path_fill(out, colours[i], "shape-rendering=\"crispEdges\"");
        text_free(&paths[i]);
    }
}

// Follows a line. Points that stay within one column of pixels give only their extremes.
typedef struct Pen {
    Text *out;
    bool down;
    int points; // in the open column
    double x, first, low, high, last_x, last_y;
} Pen;

static void close_column(Pen *pen) {
    if (pen->points > 2) {
        if (pen->low < fmin(pen->first, pen->last_y)) svg_path_to(pen->out, ' ', pen->x, pen->low);
        if (pen->high > fmax(pen->first, pen->last_y)) {
            svg_path_to(pen->out, ' ', pen->x, pen->high);
        }
    }
    if (pen->points > 1 && fabs(pen->last_y - pen->first) > 1) {
        svg_path_to(pen->out, ' ', pen->last_x, pen->last_y);
    }
    pen->points = 0;
}

static void pen_to(Pen *pen, double x, double y, double column_width) {
    if (pen->points == 0 || fabs(x - pen->x) >= column_width) {
        close_column(pen);
        // A point on its own shows as a line of no length.
        if (!pen->down) svg_path_to(pen->out, 'M', x, y);
        svg_path_to(pen->out, ' ', x, y);
        pen->x = x;
        pen->first = pen->low = pen->high = y;
    }
    pen->down = true;
    pen->points++;
    pen->low = fmin(pen->low, y);
    pen->high = fmax(pen->high, y);
    pen->last_x = x;
    pen->last_y = y;
}

static void trace_line(Text *out, const PlotArea *frame, const Series *series) {
    const double column_width = series->mark == MARK_THIN_LINE ? 0 : 0.8;
    Pen pen = {.out = out};
    for (size_t i = 0; i < series->count; i++) {
        double x = 0, y = 0;
        if (frame_place(frame, series, i, &x, &y)) {
            pen_to(&pen, x, y, column_width);
        } else {
            pen.down = false;
        }
        if (!pen.down && series->mark == MARK_THIN_LINE) close_column(&pen);
    }
    close_column(&pen);
}

static void add_point(Text *out, Mark mark, double x, double y) {
    if (mark == MARK_DOTS || mark == MARK_HALOS) {
        svg_path_to(out, 'M', x, y);
        text_add(out, "h0");
    } else if (mark == MARK_BELOW) {
        svg_path_to(out, 'M', rint(x) - 3, rint(y) - 2);
        text_add(out, "l3 4l3-4");
    } else {
        svg_path_to(out, 'M', rint(x) - 2.5, rint(y) - 2.5);
        text_add(out, "l5 5m0-5l-5 5");
    }
}

// A point is left out where one of the same series covers its place.
static void trace_points(Text *out, const PlotArea *frame, const Series *series, Arena *arena) {
    const double grain = series->mark == MARK_DOTS ? 1.5 : 4;
    const size_t columns = (size_t)(frame->box.width / grain) + 1;
    const size_t rows = (size_t)(frame->box.height / grain) + 1;
    bool *taken = series->count > 64 ? ARENA_NEW(arena, bool, columns *rows) : NULL;
    for (size_t i = 0; i < series->count; i++) {
        double x = 0, y = 0;
        if (!frame_place(frame, series, i, &x, &y)) continue;
        const double column = (x - frame->box.left) / grain, row = (y - frame->box.top) / grain;
        if (column < 0 || row < 0 || column >= (double)columns || row >= (double)rows) continue;
        const size_t place = (size_t)row * columns + (size_t)column;
        if (taken && taken[place]) continue;
        if (taken) taken[place] = true;
        add_point(out, series->mark, x, y);
    }
}

// On whole pixels, with those above each other joined.
static void trace_specks(Text *out, const PlotArea *frame, const Series *series, Arena *arena) {
    const Box box = frame->box;
    const size_t columns = (size_t)box.width + 1, rows = (size_t)box.height + 2;
    bool *taken = ARENA_NEW(arena, bool, (columns * rows));
    for (size_t i = 0; i < series->count; i++) {
        double x = 0, y = 0;
        if (!frame_place(frame, series, i, &x, &y)) continue;
        if (x < box.left || y < box.top || x > box.left + box.width || y > box.top + box.height)
            continue;
        taken[(size_t)(x - box.left) * rows + (size_t)(y - box.top)] = true;
    }
    size_t pen_column = 0, pen_row = 0;
    svg_path_to(out, 'M', box.left + 0.5, box.top + 0.5);
    for (size_t first = 0, end = 1; first < columns * rows; first = end++) {
        if (!taken[first]) continue;
        while (taken[end])
            end++; // the last row is always free
        const size_t column = first / rows, row = first % rows, length = end - first - 1;
        svg_path_to(out, 'm', (double)column - (double)pen_column, (double)row - (double)pen_row);
        text_add(out, "v");
        svg_number(out, (double)length);
        pen_column = column;
        pen_row = row + length;
    }
}

static void trace_straight(Text *out, const PlotArea *frame, const Series *series) {
    const Box box = frame->box;
    for (size_t i = 0; i < series->count; i++) {
        double x = 0, y = 0, far_x = 0, far_y = 0;
        if (!frame_place(frame, series, i, &x, &y)) continue;
        if (series->mark == MARK_RULES) {
            svg_path_to(out, 'M', x, box.top);
            svg_path_to(out, 'v', box.height, 0);
        } else if (series->mark == MARK_LEVELS) {
            svg_path_to(out, 'M', x, y);
            svg_path_to(out, 'h', box.width, 0);
        } else if (i % 2 == 1 && frame_place(frame, series, i - 1, &far_x, &far_y)) {
            svg_path_box(out, (Box){x, y, far_x - x, far_y - y});
        }
    }
}

// Cut to the panel here, since a track may run on for many times the panel's width.
static void trace_ground(Text *out, const PlotArea *frame, const Series *series, bool shade) {
    const Scale *scale = &frame->panel->x;
    const double floor_y = frame->box.top + frame->box.height;
    Pen pen = {.out = out};
    for (size_t i = 0; i + 1 < series->count; i++) {
        const double x0 = series->x[i], x1 = series->x[i + 1];
        if (!(x1 > x0) || x1 < scale->low || x0 > scale->high) continue;
        const double slope = (series->y[i + 1] - series->y[i]) / (x1 - x0);
        const double ends[] = {fmax(x0, scale->low), fmin(x1, scale->high)};
        if (shade && !pen.down) pen_to(&pen, frame_x(frame, ends[0]), floor_y, 0);
        for (int e = 0; e < 2; e++) {
            pen_to(&pen, frame_x(frame, ends[e]),
                   frame_y(frame, series->y[i] + slope * (ends[e] - x0)), 0.3);
        }
    }
    close_column(&pen);
    if (shade && pen.down) svg_path_to(out, ' ', pen.last_x, floor_y);
}

// Dots on one spot count once, as do the many of a periodic orbit's section.
static bool is_crowded(const PlotArea *frame) {
    enum { ROOMY = 150 };
    double xs[ROOMY], ys[ROOMY];
    int spots = 0;
    const Panel *panel = frame->panel;
    for (const Series *series = panel->series; series < panel->series + panel->series_count;
         series++) {
        for (size_t i = 0; series->mark == MARK_DOTS && i < series->count; i++) {
            double x = 0, y = 0;
            if (!frame_place(frame, series, i, &x, &y)) continue;
            int spot = 0;
            while (spot < spots && fabs(x - xs[spot]) + fabs(y - ys[spot]) > 0.25)
                spot++;
            if (spot < spots) continue;
            if (spots == ROOMY) return true;
            xs[spots] = x;
            ys[spots++] = y;
        }
    }
    return false;
}

void draw_series(Text *out, const PlotArea *frame, const Series *series, Arena *arena) {
    if (series->count == 0) return;
    const char *stroke = STROKES[series->mark];
    svg_path_begin(out);
    switch (series->mark) {
    case MARK_GROUND:
        trace_ground(out, frame, series, true);
        svg_path_fill(out, series->colour, "fill-opacity=\".25\"");
        svg_path_begin(out);
        trace_ground(out, frame, series, false);
        break;
    case MARK_SPECKS: trace_specks(out, frame, series, arena); break;
    case MARK_DOTS:
    case MARK_HALOS:
    case MARK_CROSSES:
    case MARK_BELOW:
    case MARK_MISSING: trace_points(out, frame, series, arena); break;
    case MARK_BOXES:
    case MARK_RULES:
    case MARK_LEVELS: trace_straight(out, frame, series); break;
    default: trace_line(out, frame, series);
    }
    if (series->mark == MARK_DOTS && is_crowded(frame)) {
        stroke = "stroke-width=\"3.2\" stroke-linecap=\"round\"";
    }
    if (series->mark == MARK_BOXES) {
        svg_path_fill(out, series->colour, "");
    } else {
        svg_path_stroke(out, series->colour, stroke);
    }
}

void draw_rule_labels(Text *out, const PlotArea *frame, Arena *arena) {
    const Box box = frame->box;
    double row_ends[RULE_LABEL_ROWS] = {0};
    for (int s = 0; s < frame->panel->series_count; s++) {
        const Series *series = &frame->panel->series[s];
        double x = 0, y = 0;
        if (!series->label || series->count == 0) continue;
        if (series->mark != MARK_RULES && series->mark != MARK_LEVELS) continue;
        if (!frame_place(frame, series, 0, &x, &y)) continue;
        const char *label = text_fitted(series->label, box.width / 2, arena);
        if (series->mark == MARK_LEVELS) {
            svg_text(out, x + 5, y < box.top + 13 ? y + 13 : y - 3, "muted over", label);
            continue;
        }
        const double width = text_width(label) + 6;
        const double left = x + width > box.left + box.width ? x - width : x;
        for (int row = 0; row < RULE_LABEL_ROWS; row++) {
            if (left < row_ends[row]) continue;
            svg_text(out, left + 3, box.top + 13 * (row + 1), "muted over", label);
            row_ends[row] = left + width;
            break;
        }
    }
}

void draw_swatch(Text *out, const LegendEntry *entry, double x, double y) {
    svg_path_begin(out);
    if (entry->mark == MARK_BOXES || entry->mark == MARK_GROUND) {
        svg_path_box(out, (Box){x + 4, y - 6, 14, 12});
        svg_path_fill(out, entry->colour, entry->mark == MARK_GROUND ? "fill-opacity=\".4\"" : "");
        return;
    }
    if (entry->mark == MARK_DOTS || entry->mark == MARK_HALOS || entry->mark == MARK_CROSSES ||
        !mark_reads_y(entry->mark)) {
        add_point(out, entry->mark, x + 12, y);
    } else {
        svg_path_to(out, 'M', x, y);
        text_add(out, "h18");
    }
    svg_path_stroke(out, entry->colour, STROKES[entry->mark]);
}
