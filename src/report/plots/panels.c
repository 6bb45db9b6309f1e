#include "report/plots/panels.h"

#include "report/page/number_text.h"

#include <math.h>

enum {
    FAMILY_LIMIT = 6,
    DOTTED_CURVE = 25, // a curve with more points shows no dots
    NAMED_LEVELS = 6,  // a map with no more levels than this names each
    SCATTER_POINTS = 2000,
    RARE_FAILURES = 200, // up to so many, a scatter shows them all
    COLOUR_CLASSES = 6,
};

Points points_new(size_t most, Arena *arena) {
    return (Points){.x = ARENA_NEW(arena, double, most),
                    .y = ARENA_NEW(arena, double, most),
                    .runs = ARENA_NEW(arena, uint64_t, most)};
}

void points_add(Points *points, double x, double y, uint64_t run) {
    points->x[points->count] = x;
    points->y[points->count] = y;
    points->runs[points->count++] = run;
}

Series points_series(const Points *points, Mark mark, Colour colour, const char *label) {
    return (Series){mark, colour, label, points->x, points->y, points->count, points->runs};
}

Slice slice_for_curves(const Survey *survey, const Influence *order) {
    Slice slice = {order[0].factor, survey->factor_count > 1 ? order[1].factor : NULL, 0, NULL};
    if (!survey->is_grid) return slice;
    slice.through = survey_middle(survey);
    // A few levels make a better family than a curve.
    if (slice.by && !slice.by->scale.names && slice.against->level_count <= FAMILY_LIMIT &&
        slice.by->level_count > slice.against->level_count && order[1].share > 1e-6) {
        return (Slice){slice.by, slice.against, slice.through, NULL};
    }
    return slice;
}

Slice slice_with_values(const Survey *survey, Slice slice, const double *values) {
    if (survey->factor_count < 3) return slice;
    size_t *counts = ARENA_NEW(survey->arena, size_t, survey->row_count);
    const size_t own = survey_move(survey_move(slice.through, slice.against, 0), slice.by, 0);
    size_t fullest = own;
    for (size_t r = 0; r < survey->row_count; r++) {
        if (isnan(values[r])) continue;
        const size_t corner = survey_move(survey_move(r, slice.against, 0), slice.by, 0);
        if (++counts[corner] > counts[fullest]) fullest = corner;
    }
    if (2 * counts[own] < counts[fullest]) slice.through = fullest;
    return slice;
}

Slice slice_without_idle(const Survey *survey, Slice slice, const double *values, Scale scale) {
    if (!slice.by) return slice;
    const size_t columns = slice.against->level_count;
    for (size_t level = 0; level < columns; level++) {
        scale_include(&scale, values[survey_move(slice.through, slice.against, level)]);
    }
    for (size_t i = 0; i < columns * slice.by->level_count; i++) {
        const size_t row = survey_move(slice.through, slice.against, i % columns);
        const size_t other = survey_move(row, slice.by, i / columns);
        if (survey->rows[row].status != survey->rows[other].status) return slice;
        if (values[row] == values[other] || (isnan(values[row]) && isnan(values[other]))) continue;
        const double gap = scale_share(&scale, values[row]) - scale_share(&scale, values[other]);
        if (!(fabs(gap) < 1.0 / 250)) return slice;
    }
    return (Slice){slice.against, NULL, slice.through, slice.by};
}

// Equal steps between the members, if some size gives them.
int family_size(const Factor *by) {
    static const size_t SIZES[] = {FAMILY_LIMIT, FAMILY_LIMIT + 1, 5, 4};
    if (!by) return 1;
    if (by->level_count <= FAMILY_LIMIT + 1) return (int)by->level_count;
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
        if ((by->level_count - 1) % (SIZES[i] - 1) == 0) return (int)SIZES[i];
    }
    return FAMILY_LIMIT;
}

static size_t family_level(const Factor *by, int member) {
    return (size_t)lround(member * (double)(by->level_count - 1) / (family_size(by) - 1));
}

size_t family_row(Slice slice, int member) {
    if (!slice.by) return slice.through;
    return survey_move(slice.through, slice.by, family_level(slice.by, member));
}

Colour family_colour(const Factor *by, int member) {
    if (!by || by->scale.names) return colour_distinct(member);
    return colour_ordered(member, family_size(by));
}

const char *family_label(const Survey *survey, const Factor *by, int member) {
    if (!by) return NULL;
    const size_t level = family_level(by, member);
    if (by->scale.names) return by->scale.names[level];
    return variable_figure(survey, by->variable, by->values[level]);
}

static const char *drawn_from(const Survey *survey, size_t drawn) {
    if (drawn == survey->statistics->runs) return NULL;
    return arena_printf(survey->arena, "Drawn from %s of the %s.", count_text(survey->arena, drawn),
                        figure_runs(survey->arena, survey->statistics->runs));
}

const char *thinning_subtitle(const Survey *survey) {
    return drawn_from(survey, survey->row_count);
}

const char *slice_subtitle(const Survey *survey, Slice slice) {
    const Factor *const shown[] = {slice.against, slice.by};
    const char *held = survey_held_text(survey, slice.through, shown, 2);
    const char *thinned = thinning_subtitle(survey);
    if (!held) return thinned;
    const char *idle =
        slice.idle
            ? arena_printf(survey->arena, " Here %s makes no visible difference.", slice.idle->name)
            : "";
    return arena_printf(survey->arena, "Held at %s.%s %s", held, idle, thinned ? thinned : "");
}

static size_t scatter_stride(const Survey *survey) {
    return (survey->row_count + SCATTER_POINTS - 1) / SCATTER_POINTS;
}

size_t scatter_limit(const Survey *survey) {
    return survey->row_count / scatter_stride(survey) + 1 + RARE_FAILURES;
}

// Rows are thinned by a hash: every nth of Sobol's points would fall into one stripe.
bool is_scattered(const Survey *survey, size_t row) {
    const size_t stride = scatter_stride(survey);
    if (survey->findings->runs - survey->findings->passed_runs <= RARE_FAILURES &&
        survey->rows[row].status != STATUS_PASS) {
        return true;
    }
    return (row / stride * UINT64_C(0x9E3779B97F4A7C15) >> 40U) % stride == row % stride;
}

const char *scatter_subtitle(const Survey *survey) {
    size_t count = 0;
    for (size_t r = 0; r < survey->row_count; r++) {
        count += is_scattered(survey, r);
    }
    return drawn_from(survey, count);
}

// Under the runs that do not pass.
static void add_halos(const Survey *survey, Chart *chart, Panel *panel, Variable shown,
                      Slice slice) {
    if (survey->findings->passed_runs == survey->findings->runs) return;
    const size_t levels = slice.against->level_count,
                 count = levels * (size_t)family_size(slice.by);
    Points points = points_new(count, survey->arena);
    for (size_t i = 0; i < count; i++) {
        const size_t row =
            survey_move(family_row(slice, (int)(i / levels)), slice.against, i % levels);
        const double y = survey_column(survey, shown)[row];
        if (survey->rows[row].status == STATUS_PASS || isnan(y)) continue;
        points_add(&points, slice.against->values[i % levels], y, 0);
    }
    chart_add_series(chart, panel, points_series(&points, MARK_HALOS, COLOUR_VERMILION, NULL));
}

Panel *panel_curves(const Survey *survey, Chart *chart, Variable shown, Slice slice) {
    const Factor *against = slice.against;
    const int members = family_size(slice.by);
    Panel *panel = chart_add_panel(chart, against->scale, variable_scale(survey, shown));
    if (slice.by) chart->legend_title = slice.by->scale.label;
    add_halos(survey, chart, panel, shown, slice);
    Points missing = points_new(against->level_count * (size_t)members, survey->arena);
    const double *values = survey_column(survey, shown);
    for (int member = 0; member < members; member++) {
        Points curve = points_new(against->level_count, survey->arena);
        const size_t through = family_row(slice, member);
        for (size_t level = 0; level < against->level_count; level++) {
            const size_t index = survey_move(through, against, level);
            const Row *row = &survey->rows[index];
            const double x = against->values[level], y = values[index];
            points_add(&curve, x, y, row->run);
            if (isnan(y)) points_add(&missing, x, y, row->run);
        }
        Series series =
            points_series(&curve, against->scale.names ? MARK_DOTS : MARK_LINE,
                          family_colour(slice.by, member), family_label(survey, slice.by, member));
        chart_add_series(chart, panel, series);
        if (series.mark == MARK_LINE && curve.count * (size_t)members <= 2 * DOTTED_CURVE &&
            curve.count <= DOTTED_CURVE) {
            chart_add_series(chart, panel, points_series(&curve, MARK_DOTS, series.colour, NULL));
        }
    }
    if (panel->series[0].mark == MARK_HALOS) {
        chart_add_legend(chart, (LegendEntry){MARK_HALOS, COLOUR_VERMILION, "does not pass"});
    }
    chart_add_series(chart, panel, points_series(&missing, MARK_MISSING, COLOUR_GREY, "missing"));
    return panel;
}

// The kinds of outcome, the commonest first and "not solved" last; or the kinds of status.
static int kind_count(const Survey *survey, Variable variable) {
    return variable == VARIABLE_STATUS ? STATUS_ERROR + 1 : survey->findings->outcome_count + 1;
}

static int kind_of(const Survey *survey, Variable variable, const Row *row) {
    if (variable == VARIABLE_STATUS) return (int)row->status;
    const Findings *findings = survey->findings;
    int kind = 0;
    while (kind < findings->outcome_count &&
           !(row->solved && findings->outcomes[kind].outcome == row->outcome)) {
        kind++;
    }
    return kind;
}

static LegendEntry kind_legend(const Survey *survey, Variable variable, int kind) {
    if (kind == kind_count(survey, variable) - 1) {
        return (LegendEntry){MARK_BOXES, COLOUR_MISSING, "error"};
    }
    const char *label = variable == VARIABLE_STATUS ? status_name((Status)kind)
                                                    : survey->findings->outcomes[kind].name;
    return (LegendEntry){MARK_BOXES, colour_distinct(kind), label};
}

Colour outcome_colour(const Survey *survey, const OutcomeTally *outcome) {
    return kind_legend(survey, VARIABLE_OUTCOME, (int)(outcome - survey->findings->outcomes))
        .colour;
}

Colour status_colour(const Survey *survey, Status status) {
    return kind_legend(survey, VARIABLE_STATUS, (int)status).colour;
}

// A few levels may be spaced anyhow, so they are given equal room and named.
static const double *map_side(const Survey *survey, const Factor *factor, Scale *scale) {
    static const char *const BLANK[] = {""};
    const size_t count = factor ? factor->level_count : 1;
    *scale = factor ? factor->scale : (Scale){.names = BLANK, .name_count = 1};
    if (factor && (count > NAMED_LEVELS || scale->names)) return factor->values;
    double *places = ARENA_NEW(survey->arena, double, count);
    if (!factor) return places;
    const char **names = ARENA_NEW(survey->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        places[i] = (double)i;
        names[i] = variable_figure(survey, factor->variable, factor->values[i]);
    }
    *scale = (Scale){.label = scale->label, .names = names, .name_count = count};
    return places;
}

static Colour *colour_kinds(const Survey *survey, Chart *chart, Variable shown, const size_t *rows,
                            size_t count) {
    Colour *colours = ARENA_NEW(survey->arena, Colour, count);
    for (int kind = 0; kind < kind_count(survey, shown); kind++) {
        const LegendEntry entry = kind_legend(survey, shown, kind);
        bool seen = false;
        for (size_t i = 0; i < count; i++) {
            if (kind_of(survey, shown, &survey->rows[rows[i]]) != kind) continue;
            colours[i] = entry.colour;
            seen = true;
        }
        if (seen) chart_add_legend(chart, entry);
    }
    return colours;
}

Panel *panel_map(const Survey *survey, Chart *chart, Variable shown, Slice slice) {
    Panel *panel = chart_add_panel(chart, (Scale){0}, (Scale){0});
    Cells *cells = panel->cells = ARENA_NEW(survey->arena, Cells, 1);
    cells->x = map_side(survey, slice.against, &panel->x);
    cells->y = map_side(survey, slice.by, &panel->y);
    cells->columns = slice.against->level_count;
    cells->rows = slice.by ? slice.by->level_count : 1;
    const size_t count = cells->columns * cells->rows;
    size_t *rows = ARENA_NEW(survey->arena, size_t, count);
    uint64_t *runs = ARENA_NEW(survey->arena, uint64_t, count);
    double *values = ARENA_NEW(survey->arena, double, count);
    bool some_missing = false;
    for (size_t i = 0; i < count; i++) {
        rows[i] = survey_move(slice.through, slice.against, i % cells->columns);
        if (slice.by) rows[i] = survey_move(rows[i], slice.by, i / cells->columns);
        runs[i] = survey->rows[rows[i]].run;
        values[i] = variable_value(survey->study, &survey->rows[rows[i]], shown);
        some_missing |= isnan(values[i]);
    }
    cells->runs = runs;
    if (shown < 0) {
        cells->colours = colour_kinds(survey, chart, shown, rows, count);
        return panel;
    }
    cells->values = values;
    panel->colour = variable_scale(survey, shown);
    if (some_missing) {
        chart_add_legend(chart, (LegendEntry){MARK_BOXES, COLOUR_MISSING, "missing on the map"});
    }
    return panel;
}

// How the points of a scatter are sorted into colours. The last class is for what has no value.
typedef struct Classes {
    Variable variable;
    int count;
    Scale range; // of a number
} Classes;

static int class_of(const Survey *survey, const Classes *classes, const Row *row) {
    if (classes->variable < 0) return kind_of(survey, classes->variable, row);
    const double value = variable_value(survey->study, row, classes->variable);
    if (isnan(value)) return COLOUR_CLASSES;
    return (int)fmin(fmax(scale_share(&classes->range, value) * COLOUR_CLASSES, 0),
                     COLOUR_CLASSES - 1);
}

static LegendEntry class_legend(const Survey *survey, const Classes *classes, int index) {
    if (index == classes->count - 1) {
        return (LegendEntry){MARK_CROSSES, COLOUR_INK, classes->variable < 0 ? "error" : "missing"};
    }
    if (classes->variable < 0) {
        LegendEntry entry = kind_legend(survey, classes->variable, index);
        entry.mark = MARK_DOTS;
        if (survey->findings->passed_runs == survey->findings->runs &&
            classes->variable == VARIABLE_STATUS) {
            entry.label = NULL;
        }
        return entry;
    }
    const int digits = digits_to_tell_apart(classes->range.low, classes->range.high) - 2;
    const double low = scale_value(&classes->range, (double)index / COLOUR_CLASSES);
    const double high = scale_value(&classes->range, (index + 1.0) / COLOUR_CLASSES);
    return (LegendEntry){MARK_DOTS, colour_ordered(index, COLOUR_CLASSES),
                         arena_printf(survey->arena, "%s to %s", figure(survey->arena, low, digits),
                                      figure(survey->arena, high, digits))};
}

Panel *panel_scatter(const Survey *survey, Chart *chart, Variable x, Variable y, Variable colour) {
    Panel *panel = chart_add_panel(chart, variable_scale(survey, x), variable_scale(survey, y));
    Classes classes = {colour, colour < 0 ? kind_count(survey, colour) : COLOUR_CLASSES + 1, {0}};
    if (colour >= 0) {
        classes.range = variable_scale(survey, colour);
        scale_include(&classes.range, variable_statistics(survey, colour)->min);
        scale_include(&classes.range, variable_statistics(survey, colour)->max);
        scale_pad(&classes.range, 0);
        chart->legend_title = classes.range.label;
    }
    const size_t most = scatter_limit(survey);
    Points *points = ARENA_NEW(survey->arena, Points, classes.count + 1);
    Points *missing = &points[classes.count];
    for (size_t r = 0; r < survey->row_count; r++) {
        if (!is_scattered(survey, r)) continue;
        const Row *row = &survey->rows[r];
        const double value = variable_value(survey->study, row, y);
        Points *into = isnan(value) ? missing : &points[class_of(survey, &classes, row)];
        if (!into->x) *into = points_new(most, survey->arena);
        points_add(into, variable_value(survey->study, row, x), value, row->run);
    }
    for (int c = 0; c < classes.count; c++) {
        const LegendEntry entry = class_legend(survey, &classes, c);
        chart_add_series(chart, panel,
                         points_series(&points[c], entry.mark, entry.colour, entry.label));
    }
    chart_add_series(chart, panel, points_series(missing, MARK_MISSING, COLOUR_GREY, "missing"));
    return panel;
}

// Bins of a round width, on the values or their logarithms.
typedef struct Bins {
    bool logarithmic;
    double first, width;
    size_t count;
} Bins;

static Bins choose_bins(const ColumnStatistics *column, bool logarithmic, size_t values) {
    const double low = logarithmic ? log10(column->min) : column->min;
    const double high = logarithmic ? log10(column->max) : column->max;
    const double wanted = fmin(fmax(1.5 * sqrt((double)values), 6), 50);
    const double width = round_step(fmax(high / wanted - low / wanted, 1e-290));
    const double first = floor(low / width) * width;
    return (Bins){logarithmic, first, width, (size_t)fmin(high / width - first / width, 60) + 1};
}

static double bin_edge(const Bins *bins, double place) {
    const double edge = bins->first + place * bins->width;
    return bins->logarithmic ? pow(10, edge) : edge;
}

Panel *panel_histogram(const Survey *survey, Chart *chart, Variable shown) {
    const KeptRows *sample = &survey->statistics->sample;
    const Scale scale = variable_scale(survey, shown);
    Panel *panel = chart_add_panel(chart, scale, (Scale){.label = "runs", .whole = true});
    const Bins bins =
        choose_bins(variable_statistics(survey, shown), scale.logarithmic, sample->count);
    double *all = ARENA_NEW(survey->arena, double, bins.count);
    double *failed = ARENA_NEW(survey->arena, double, bins.count);
    for (const Row *row = sample->rows; row < sample->rows + sample->count; row++) {
        double value = variable_value(survey->study, row, shown);
        if (!isfinite(value)) continue;
        if (bins.logarithmic) value = log10(value);
        const double place = (value - bins.first) / bins.width;
        const size_t bin = (size_t)fmin(fmax(place, 0), (double)bins.count - 1);
        all[bin]++;
        failed[bin] += row->status != STATUS_PASS;
    }
    Points boxes[2] = {points_new(2 * bins.count, survey->arena),
                       points_new(2 * bins.count, survey->arena)};
    for (size_t bin = 0; bin < bins.count; bin++) {
        const double heights[] = {all[bin], failed[bin], 0};
        for (int kind = 0; kind < 2; kind++) {
            if (heights[kind] == heights[kind + 1]) continue;
            points_add(&boxes[kind], bin_edge(&bins, (double)bin + 0.05), heights[kind + 1], 0);
            points_add(&boxes[kind], bin_edge(&bins, (double)bin + 0.95), heights[kind], 0);
        }
    }
    const bool all_pass = survey->findings->passed_runs == survey->findings->runs;
    chart_add_series(chart, panel,
                     points_series(&boxes[0], MARK_BOXES, COLOUR_BLUE, all_pass ? NULL : "pass"));
    chart_add_series(chart, panel, points_series(&boxes[1], MARK_BOXES, COLOUR_ORANGE, "fail"));
    return panel;
}
