#include "report/chart/spots.h"

#include "report/page/escape.h"
#include "report/page/number_text.h"

#include <math.h>

// Pixels between the spots of a curve that stands for no runs, such as a motion.
static const double CURVE_SPACING = 12;
enum { CURVE_SPOT_LIMIT = 150 };

static void begin_spot(Text *out, double x, double y) {
    text_add(out, ",[");
    svg_number(out, rint(x));
    text_add(out, ",");
    svg_number(out, rint(y));
    text_add(out, ",");
}

static void add_run_spot(Text *out, double x, double y, uint64_t run) {
    if (run == 0) return;
    begin_spot(out, x, y);
    figure_add_whole(out, run);
    text_add(out, "]");
}

static void list_places(Text *out, const PlotArea *frame, double (*place)(const PlotArea *, double),
                        const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i > 0) text_add(out, ",");
        svg_number(out, rint(place(frame, values[i])));
    }
}

static void list_cells(Text *out, const PlotArea *frame) {
    const Cells *cells = frame->panel->cells;
    text_add(out, ",{\"x\":[");
    list_places(out, frame, frame_x, cells->x, cells->columns);
    text_add(out, "],\"y\":[");
    list_places(out, frame, frame_y, cells->y, cells->rows);
    text_add(out, "],\"runs\":[");
    const uint64_t *runs = cells->runs;
    const size_t count = cells->rows * cells->columns;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        const uint64_t stride = end < count ? runs[end] - runs[first] : 0;
        while (end < count && runs[end] - runs[end - 1] == stride) {
            end++;
        }
        text_printf(out, "%s[%llu,%lld,%zu]", first > 0 ? "," : "", (unsigned long long)runs[first],
                    (long long)stride, end - first);
    }
    text_add(out, "]}");
}

static void list_runs(Text *out, const PlotArea *frame, const Series *series) {
    double last_x = -1, last_y = -1;
    for (size_t i = 0; i < series->count; i++) {
        double x = 0, y = 0;
        if (!frame_place(frame, series, i, &x, &y)) continue;
        if (fabs(x - last_x) + fabs(y - last_y) < 1) continue;
        add_run_spot(out, x, y, series->runs[i]);
        last_x = x;
        last_y = y;
    }
}

// One point of each square of the panel that has any.
static Series thin_points(const PlotArea *frame, const Series *series, Arena *arena) {
    const size_t columns = (size_t)(frame->box.width / CURVE_SPACING) + 1;
    const size_t rows = (size_t)(frame->box.height / CURVE_SPACING) + 1, room = columns * rows;
    bool *taken = ARENA_NEW(arena, bool, room);
    double *xs = ARENA_NEW(arena, double, room), *ys = ARENA_NEW(arena, double, room);
    size_t count = 0;
    for (size_t i = 0; i < series->count; i++) {
        double x = 0, y = 0;
        if (!frame_place(frame, series, i, &x, &y)) continue;
        const size_t place = (size_t)fmax((y - frame->box.top) / CURVE_SPACING, 0) * columns +
                             (size_t)fmax((x - frame->box.left) / CURVE_SPACING, 0);
        if (place >= room || taken[place]) continue;
        taken[place] = true;
        xs[count] = series->x[i];
        ys[count++] = series->y[i];
    }
    return (Series){series->mark, .x = xs, .y = ys, .count = count};
}

static bool is_line(const Series *series) {
    return series->mark == MARK_LINE || series->mark == MARK_DASHES;
}

static void list_curve(Text *out, const PlotArea *frame, const Series *series, int x_label) {
    const Panel *panel = frame->panel;
    const size_t stride = is_line(series) ? series->count / CURVE_SPOT_LIMIT + 1 : 1;
    const int x_digits = digits_to_tell_apart(panel->x.low, panel->x.high);
    const int y_digits = digits_to_tell_apart(panel->y.low, panel->y.high);
    double last_x = -CURVE_SPACING, last_y = 0;
    for (size_t i = 0; i < series->count; i += stride) {
        double x = 0, y = 0;
        if (!frame_place(frame, series, i, &x, &y)) continue;
        if (is_line(series) && fabs(x - last_x) + fabs(y - last_y) < CURVE_SPACING) continue;
        begin_spot(out, x, y);
        svg_number(out, x_label);
        text_add(out, ",");
        figure_add(out, series->x[i], x_digits);
        text_add(out, ",");
        svg_number(out, x_label + 1);
        text_add(out, ",");
        figure_add(out, series->y[i], y_digits);
        text_add(out, "]");
        last_x = x;
        last_y = y;
    }
}

static void list_shape(Text *out, const PlotArea *frame, const double *numbers, int count) {
    enum { RADIUS = 2, OF_A_CIRCLE = 3 };
    for (int i = 0; i < count; i++) {
        double pixels = i % 2 ? frame_y(frame, numbers[i]) : frame_x(frame, numbers[i]);
        if (count == OF_A_CIRCLE && i == RADIUS) pixels = fabs(pixels - frame_x(frame, 0));
        if (i > 0) text_add(out, ",");
        if (isfinite(pixels)) {
            svg_number(out, pixels);
        } else {
            text_add(out, "null");
        }
    }
}

static void list_poses(Text *out, const PlotArea *frame) {
    const Poses *poses = frame->panel->poses;
    const Box box = frame->box;
    text_printf(out, ",{\"box\":[%d,%d,%d,%d],\"start\":", (int)box.left, (int)box.top,
                (int)box.width, (int)box.height);
    figure_add_json(out, poses->start, ALL_DIGITS);
    text_add(out, ",\"end\":");
    figure_add_json(out, poses->end, ALL_DIGITS);
    text_add(out, ",\"unit\":");
    escape_json(out, poses->time_unit);
    text_add(out, ",\"poses\":[");
    const double *numbers = poses->numbers;
    for (int pose = 0; pose < poses->count; pose++) {
        text_add(out, pose > 0 ? ",[" : "[");
        for (int s = 0; s < poses->shape_count; numbers += poses->shapes[s++]) {
            text_add(out, s > 0 ? ",[" : "[");
            list_shape(out, frame, numbers, poses->shapes[s]);
            text_add(out, "]");
        }
        text_add(out, "]");
    }
    text_add(out, "]}");
}

static void add_labels(Text *labels, const Panel *panel, const Series *series, Arena *arena) {
    const char *y = panel->y.label ? panel->y.label : "";
    if (labels->length > 0) text_add(labels, ",");
    escape_json(labels, panel->x.label ? panel->x.label : "");
    text_add(labels, ",");
    escape_json(labels, series->label ? arena_printf(arena, "%s: %s", series->label, y) : y);
}

void list_spots(Text *out, const PlotArea *frames, int count, Arena *arena) {
    Text labels = {0}, spots = {0};
    int label_count = 0;
    for (const PlotArea *frame = frames; frame < frames + count; frame++) {
        const Panel *panel = frame->panel;
        if (panel->cells) list_cells(&spots, frame);
        if (panel->poses) list_poses(&spots, frame);
        for (const Series *s = panel->series; s < panel->series + panel->series_count; s++) {
            if (s->runs) {
                list_runs(&spots, frame, s);
            } else if (is_line(s) || s->mark == MARK_DOTS || s->mark == MARK_SPECKS) {
                const Series thinned = is_line(s) ? *s : thin_points(frame, s, arena);
                add_labels(&labels, panel, s, arena);
                list_curve(&spots, frame, &thinned, label_count);
                label_count += 2;
            }
        }
    }
    text_printf(out, "[[%s]", text_string(&labels));
    text_add(out, text_string(&spots));
    text_add(out, "]");
    text_free(&labels);
    text_free(&spots);
}
