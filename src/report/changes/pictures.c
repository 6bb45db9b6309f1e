#include "report/changes/pictures.h"

#include "report/page/number_text.h"

#include <math.h>
#include <stdlib.h>

enum { DRAWN_PAIRS = 4000, AXES_DRAWN = 3, PLACE_BINS = 16 };

// The pairs to draw: all or, of too many, some of those that moved and some of the others.
typedef struct DrawnPairs {
    const OutputComparison *comparison;
    const PairedColumn *column;
    Arena *arena;
    RunPair *pairs[2]; // those that stayed, and those that moved
    size_t counts[2];
} DrawnPairs;

static void choose_pairs(DrawnPairs *drawing) {
    const OutputComparison *comparison = drawing->comparison;
    const size_t moved = drawing->column->moved;
    const size_t totals[2] = {comparison->pair_count - moved, moved};
    for (size_t p = 0; p < comparison->pair_count; p++) {
        const bool kind = pair_moved(comparison, drawing->column, comparison->pairs[p]);
        // An irrational stride does not keep time with a grid.
        const bool drawn = fmod((double)p * M_SQRT2, 1) * (double)totals[kind] < DRAWN_PAIRS;
        if (!drawn && p != drawing->column->worst) continue;
        *ARENA_PUSH(drawing->arena, drawing->pairs[kind], drawing->counts[kind]) =
            comparison->pairs[p];
    }
}

typedef struct DrawnAxis {
    const char *label;
    const double *values; // by row of the first output
    double bearing;       // on the change
} DrawnAxis;

static double size_of_change(const DrawnPairs *drawing, RunPair pair) {
    const PairedColumn *column = drawing->column;
    if (column->role == COLUMN_WORD) return pair_moved(drawing->comparison, column, pair);
    const double change =
        column->numbers[AFTER][pair.rows[AFTER]] - column->numbers[BEFORE][pair.rows[BEFORE]];
    return isnan(change) ? 0 : change;
}

// How much the mean change varies along the axis. Negative if the axis has only one value.
static double bearing_of(const DrawnPairs *drawing, const double *values) {
    const OutputComparison *comparison = drawing->comparison;
    Scale range = {0};
    for (size_t p = 0; p < comparison->pair_count; p++)
        scale_include(&range, values[comparison->pairs[p].rows[BEFORE]]);
    if (!(range.low < range.high)) return -1;
    double sums[PLACE_BINS] = {0};
    double counts[PLACE_BINS] = {0};
    for (size_t p = 0; p < comparison->pair_count; p++) {
        const RunPair pair = comparison->pairs[p];
        const double share = scale_share(&range, values[pair.rows[BEFORE]]);
        const int bin = (int)fmin(share * PLACE_BINS, PLACE_BINS - 1);
        sums[bin] += size_of_change(drawing, pair);
        counts[bin]++;
    }
    double bearing = 0;
    for (int bin = 0; bin < PLACE_BINS; bin++)
        bearing += counts[bin] > 0 ? sums[bin] * sums[bin] / counts[bin] : 0;
    return bearing;
}

static int more_bearing(const void *left, const void *right) {
    const DrawnAxis *a = left;
    const DrawnAxis *b = right;
    return (a->bearing < b->bearing) - (a->bearing > b->bearing);
}

// Those that bear most on the change come first. The run's number stands in if none varies.
static DrawnAxis *axes_to_draw(const DrawnPairs *drawing, int *count) {
    const OutputComparison *comparison = drawing->comparison;
    DrawnAxis *axes = ARENA_NEW(drawing->arena, DrawnAxis, comparison->column_count + 1);
    *count = 0;
    for (int c = 0; c < comparison->column_count; c++) {
        const PairedColumn *key = &comparison->columns[c];
        if (key->role != COLUMN_KEY || !key->sides[BEFORE]) continue;
        axes[*count] = (DrawnAxis){name_with_unit(drawing->arena, key->name, key->unit.text),
                                   key->numbers[BEFORE], bearing_of(drawing, key->numbers[BEFORE])};
        *count += axes[*count].bearing >= 0;
    }
    qsort(axes, (size_t)*count, sizeof *axes, more_bearing);
    axes[*count] = (DrawnAxis){"run", saved_column(comparison->outputs[BEFORE], "run")->numbers, 0};
    return axes;
}

static Scale scale_of(const DrawnAxis *axis) {
    return (Scale){.label = axis->label};
}

static double *gathered(const DrawnPairs *drawing, int kind, const double *values, int side) {
    double *points = ARENA_NEW(drawing->arena, double, drawing->counts[kind]);
    for (size_t i = 0; i < drawing->counts[kind]; i++)
        points[i] = values[drawing->pairs[kind][i].rows[side]];
    return points;
}

static Series dots(const DrawnPairs *drawing, int moved, const double *x, const double *y) {
    return (Series){.mark = MARK_DOTS,
                    .colour = moved ? COLOUR_VERMILION : COLOUR_GREY,
                    .label = moved ? "moved" : "did not move",
                    .x = x,
                    .y = y,
                    .count = drawing->counts[moved]};
}

static void draw_values(Chart *chart, const DrawnPairs *drawing, const DrawnAxis *axis) {
    const PairedColumn *column = drawing->column;
    const char *label = name_with_unit(drawing->arena, column->name, column->unit.text);
    Panel *panel = chart_add_panel(chart, scale_of(axis), (Scale){.label = label});
    for (int side = BEFORE; side < SIDE_COUNT; side++) {
        for (int kind = 0; kind < 2; kind++) {
            Series series = dots(drawing, kind, gathered(drawing, kind, axis->values, BEFORE),
                                 gathered(drawing, kind, column->numbers[side], side));
            series.mark = side == BEFORE ? MARK_DOTS : MARK_CROSSES;
            series.colour = side == BEFORE ? COLOUR_BLUE : COLOUR_ORANGE;
            series.label = drawing->comparison->outputs[side]->folder;
            if (series.count > 0) chart_add_series(chart, panel, series);
        }
    }
}

static void draw_change(Chart *chart, const DrawnPairs *drawing, const DrawnAxis *axis) {
    const PairedColumn *column = drawing->column;
    const char *label = name_with_unit(drawing->arena, "change", column->unit.text);
    Scale change = {.label = label, .group = 1};
    scale_include(&change, 0);
    Panel *panel = chart_add_panel(chart, scale_of(axis), change);
    for (int kind = 0; kind < 2; kind++) {
        const size_t count = drawing->counts[kind];
        const double *x = gathered(drawing, kind, axis->values, BEFORE);
        const double *before = gathered(drawing, kind, column->numbers[BEFORE], BEFORE);
        double *y = gathered(drawing, kind, column->numbers[AFTER], AFTER);
        double *lone = ARENA_NEW(drawing->arena, double, count);
        size_t lone_count = 0;
        for (size_t i = 0; i < count; i++) {
            y[i] -= before[i];
            if (kind && isnan(y[i])) lone[lone_count++] = x[i];
        }
        if (count > lone_count) chart_add_series(chart, panel, dots(drawing, kind, x, y));
        if (lone_count == 0) continue;
        chart_add_series(
            chart, panel,
            (Series){MARK_MISSING, COLOUR_PURPLE, "missing in one", lone, lone, lone_count, NULL});
    }
}

static void draw_places(Chart *chart, const DrawnPairs *drawing, const DrawnAxis *axes) {
    Panel *panel = chart_add_panel(chart, scale_of(&axes[0]), scale_of(&axes[1]));
    for (int kind = 0; kind < 2; kind++) {
        if (drawing->counts[kind] == 0) continue;
        chart_add_series(chart, panel,
                         dots(drawing, kind, gathered(drawing, kind, axes[0].values, BEFORE),
                              gathered(drawing, kind, axes[1].values, BEFORE)));
    }
}

Chart chart_of_change(const OutputComparison *comparison, const PairedColumn *column,
                      Arena *arena) {
    DrawnPairs drawing = {.comparison = comparison, .column = column, .arena = arena};
    choose_pairs(&drawing);
    int axis_count = 0;
    const DrawnAxis *axes = axes_to_draw(&drawing, &axis_count);
    Chart chart = {.arena = arena};
    if (column->role == COLUMN_WORD) {
        chart.title = arena_printf(arena, "Where %s changed", column->name);
        if (axis_count > 2) chart.subtitle = "A place is marked if any run there moved.";
        if (axis_count > 1) draw_places(&chart, &drawing, axes);
    } else {
        chart.title = arena_printf(arena, "How %s moved", column->name);
        draw_values(&chart, &drawing, axes);
        for (int a = 0; a == 0 || (a < axis_count && a < AXES_DRAWN); a++)
            draw_change(&chart, &drawing, &axes[a]);
    }
    const size_t drawn = drawing.counts[0] + drawing.counts[1];
    if (drawn < comparison->pair_count) {
        chart.subtitle = arena_printf(arena, "%s of %s are drawn. %s", count_text(arena, drawn),
                                      counted(arena, comparison->pair_count, "run"),
                                      chart.subtitle ? chart.subtitle : "");
    }
    return chart;
}
