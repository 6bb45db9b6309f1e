// What a fit found: its values and deviations, each experiment over its fit, and the correlations.
#include "design/fit/fit.h"
#include "report/parts/draft.h"
#include "report/plots/motion.h"
#include "report/plots/panels.h"

#include <math.h>

enum { DRAWN_EXPERIMENTS = 24, OPEN_EXPERIMENTS = 4, DRAWN_COLUMNS = 8 };
enum { CURVE_POINTS = 600, MOST_DOTS = 1500, TABLED_CORRELATIONS = 12 };

static const char *const REMARKS[SEARCH_VERDICT_COUNT] = {
    [SEARCH_FOUND] = "",
    [SEARCH_AT_END] = "on a bound",
    [SEARCH_UNDETERMINED] = "not determined by the data",
};

static const char *shift_text(const Draft *draft, int k, const char *unit) {
    const AuditedSearch *seen = &draft->findings->audit.searches[k];
    return seen->compared > 0 ? figure_with_unit(draft->arena, seen->shift, 2, unit) : "";
}

static void list_parameters(Draft *draft, const Row *row) {
    const Design *design = draft->statistics->design;
    Page *page = draft->page;
    Arena *arena = draft->arena;
    Block *table =
        page_table(page, "Parameter|Value|Deviation|Of the value|Moved in the audit|Bounds|Remark");
    for (int k = 0; k < design->searched_count; k++) {
        const Axis *axis = &draft->study->axes[design->searched[k]];
        const int measure = draft->study->fit->first_measure + k;
        const char *unit = draft->study->measures[measure].unit.text;
        const double value = row->parameters[design->searched[k]];
        const double deviation = row->measures[measure];
        const double percent = 100 * deviation / fabs(value);
        const bool has_share = isfinite(percent) && axis->unit.offset == 0;
        page_phrase(page, table, STYLE_CODE, axis->name);
        page_phrase(page, table, STYLE_NUMBER, figure_with_unit(arena, value, 6, axis->unit.text));
        page_phrase(page, table, STYLE_NUMBER,
                    isnan(deviation) ? "" : figure_with_unit(arena, deviation, 2, unit));
        page_phrase(page, table, STYLE_NUMBER,
                    has_share ? figure_with_unit(arena, percent, 2, "%") : "");
        page_phrase(page, table, STYLE_NUMBER, shift_text(draft, k, unit));
        page_phrase(page, table, STYLE_NUMBER,
                    arena_printf(arena, "%s to %s", figure(arena, axis->a, FIGURE_DIGITS),
                                 figure(arena, axis->b, FIGURE_DIGITS)));
        page_phrase(page, table, STYLE_PLAIN, REMARKS[row->searches[k].verdict]);
    }
}

static void describe_fit(Draft *draft, const Row *row, const Estimate *estimate) {
    Arena *arena = draft->arena;
    const SearchResult *search = row->searches;
    Block *list = page_add(draft->page, BLOCK_LIST, NULL);
    page_phrase(
        draft->page, list, STYLE_PLAIN,
        arena_printf(arena, "%s of %s leave a sum of squares of %s, with %s of freedom.",
                     counted(arena, estimate->residual_count, "value"),
                     counted(arena, (uint64_t)draft->study->fit->experiment_count, "experiment"),
                     figure(arena, search->objective, FIGURE_DIGITS),
                     counted(arena, (uint64_t)estimate->freedom, "degree")));
    page_phrase(
        draft->page, list, STYLE_PLAIN,
        arena_printf(
            arena, "The fit descended from %d starts, out of a scan of %s points, and took %s.",
            fit_start_count(draft->statistics->design, search->scanned),
            count_text(arena, (uint64_t)search->scanned), figure_runs(arena, search->runs)));
    if (search->unsolved > 0) {
        page_phrase(draft->page, list, STYLE_PLAIN,
                    arena_printf(arena, "%s that it tried could not be solved.",
                                 counted(arena, (uint64_t)search->unsolved, "point")));
    }
    if (row->status == STATUS_PASS && *row->note)
        page_phrase(draft->page, list, STYLE_PLAIN, arena_printf(arena, "Note: %s.", row->note));
}

typedef struct Fitted {
    const Study *experiment;
    bool has_units;
    Trace curve, at_data;
} Fitted;

static void add_column_panels(Chart *chart, const Fitted *fitted, int index) {
    static const double ZERO = 0;
    Arena *arena = chart->arena;
    const DataSet *data = fitted->experiment->data;
    const DataColumn *column = &data->columns[index];
    const Signal *signal = &data->signals[index];
    const size_t stride = column->count / MOST_DOTS + 1;
    Points measured = points_new(column->count / stride + 1, arena);
    Points residuals = points_new(column->count / stride + 1, arena);
    for (size_t i = 0; i < column->count; i += stride) {
        const Observation *seen = &column->observations[i];
        const double time = data->times[seen->time];
        const double miss = seen->value - fitted->at_data.values[index][seen->time];
        points_add(&measured, time, unit_from_si(&signal->unit, seen->value), 0);
        points_add(&residuals, time, miss / signal->unit.factor, 0);
    }
    double *curve = ARENA_NEW(arena, double, fitted->curve.count);
    for (size_t i = 0; i < fitted->curve.count; i++)
        curve[i] = unit_from_si(&signal->unit, fitted->curve.values[index][i]);
    const Scale time = {.label = fitted->has_units ? "t [s]" : "t", .group = 1};
    Panel *panel = chart_add_panel(chart, time, signal_scale(signal, arena));
    chart_add_series(
        chart, panel,
        (Series){MARK_DOTS, COLOUR_BLUE, "data", measured.x, measured.y, measured.count, NULL});
    chart_add_series(chart, panel,
                     (Series){MARK_LINE, COLOUR_ORANGE, "fit", fitted->curve.times, curve,
                              fitted->curve.count, NULL});
    panel = chart_add_panel(
        chart, time, (Scale){.label = name_with_unit(arena, "data - fit", signal->unit.text)});
    chart_add_series(chart, panel,
                     (Series){MARK_LEVELS, COLOUR_ORANGE, NULL, NULL, &ZERO, 1, NULL});
    chart_add_series(
        chart, panel,
        (Series){MARK_DOTS, COLOUR_BLUE, NULL, residuals.x, residuals.y, residuals.count, NULL});
    if (stride > 1) panel->title = arena_printf(arena, "One point in %zu", stride);
    if (!column->has_sigma) return;
    double *band = ARENA_NEW(arena, double, 2);
    band[0] = column->sigma / signal->unit.factor;
    band[1] = -band[0];
    chart_add_series(chart, panel,
                     (Series){MARK_LEVELS, COLOUR_GREY, "sigma", NULL, band, 2, NULL});
}

static void draw_experiment(Draft *draft, Fitter *fitter, const Row *row, int index) {
    Fitted fitted = {.experiment = draft->study->fit->experiments[index],
                     .has_units = draft->study->has_units};
    const DataSet *data = fitted.experiment->data;
    double *parameters = ARENA_NEW(draft->arena, double, draft->study->axis_count);
    design_to_si(draft->statistics->design, row->parameters, parameters);
    TraceRequest request = {.parameters = parameters,
                            .signals = data->signals,
                            .signal_count = data->column_count,
                            .count = CURVE_POINTS,
                            .after_jumps = true};
    fitted.curve = solver_trace(fitter_solver(fitter, index), &request, draft->arena);
    request.times = data->times;
    request.count = data->time_count;
    fitted.at_data = solver_trace(fitter_solver(fitter, index), &request, draft->arena);
    Chart chart = {.arena = draft->arena,
                   .title = arena_printf(draft->arena, "Experiment %s over its fit", data->name),
                   .subtitle = data->text,
                   .columns = 2,
                   .panel_height = 190};
    for (int c = 0; c < data->column_count && c < DRAWN_COLUMNS; c++)
        add_column_panels(&chart, &fitted, c);
    draft_picture(draft, "fit", data->name, &chart);
}

// Of the parameters that have a deviation.
typedef struct Correlations {
    int count;
    const char **names;
    double *places, *values;
} Correlations;

static Correlations gather_correlations(const Draft *draft, const Estimate *estimate) {
    const Design *design = draft->statistics->design;
    const int n = design->searched_count;
    Correlations found = {0, ARENA_NEW(draft->arena, const char *, n),
                          ARENA_NEW(draft->arena, double, n),
                          ARENA_NEW(draft->arena, double, n *n)};
    double *value = found.values;
    for (int a = 0; a < n; a++) {
        if (isnan(estimate->deviations.at[a])) continue;
        found.places[found.count] = found.count;
        found.names[found.count++] = draft->study->axes[design->searched[a]].name;
        for (int b = 0; b < n; b++) {
            if (!isnan(estimate->deviations.at[b])) *value++ = estimate->correlations[a][b];
        }
    }
    return found;
}

static void tabulate_correlations(Draft *draft, const Correlations *found) {
    Block *table = page_table(draft->page, "Correlation");
    for (int a = 0; a < found->count; a++)
        page_phrase(draft->page, table, STYLE_PLAIN, found->names[a]);
    table->columns = table->phrase_count;
    for (int a = 0; a < found->count; a++) {
        page_phrase(draft->page, table, STYLE_CODE, found->names[a]);
        for (int b = 0; b < found->count; b++) {
            page_phrase(draft->page, table, STYLE_NUMBER,
                        arena_printf(draft->arena, "%.3f", found->values[a * found->count + b]));
        }
    }
}

static void map_correlations(Draft *draft, const Correlations *found) {
    const size_t n = (size_t)found->count;
    double *sizes = ARENA_NEW(draft->arena, double, n *n);
    // From the top down, as in the table, and without the ones that would outshine the rest.
    const char **rows = ARENA_NEW(draft->arena, const char *, n);
    for (size_t a = 0; a < n; a++) {
        rows[n - 1 - a] = found->names[a];
        for (size_t b = 0; b < n; b++)
            sizes[(n - 1 - a) * n + b] = a == b ? (double)NAN : fabs(found->values[a * n + b]);
    }
    Chart chart = {.arena = draft->arena,
                   .title = "Correlations of the fitted parameters",
                   .subtitle = "Near 1, the data fix a combination of the two better than either"};
    const Scale side = {.names = found->names, .name_count = n};
    Panel *panel = chart_add_panel(&chart, side, (Scale){.names = rows, .name_count = n});
    panel->colour = (Scale){.label = "size of the correlation", .has_range = true, .high = 1};
    panel->cells = ARENA_NEW(draft->arena, Cells, 1);
    *panel->cells = (Cells){
        found->places, found->places, n, n, ARENA_NEW(draft->arena, uint64_t, n * n), sizes, NULL};
    draft_picture(draft, "correlations", NULL, &chart);
}

static void draw_fit(Draft *draft, Fitter *fitter, const Row *row, const Estimate *estimate) {
    const int count = (int)fmin(draft->study->fit->experiment_count, DRAWN_EXPERIMENTS);
    for (int e = 0; e < count; e++) {
        if (e == OPEN_EXPERIMENTS) page_add(draft->page, BLOCK_FOLD, "More experiments");
        draw_experiment(draft, fitter, row, e);
    }
    if (count > OPEN_EXPERIMENTS) page_add(draft->page, BLOCK_UNFOLD, NULL);
    if (count < draft->study->fit->experiment_count)
        page_paragraph(draft->page, "Only the first %d experiments are drawn.", count);
    const Correlations found = gather_correlations(draft, estimate);
    if (found.count > 1 && found.count <= TABLED_CORRELATIONS) tabulate_correlations(draft, &found);
    if (found.count > 2) map_correlations(draft, &found);
}

void part_fit(Draft *draft) {
    const Design *design = draft->statistics->design;
    const Row *row = draft->survey.rows;
    const Row *end = row + draft->survey.row_count;
    while (row < end && !row->solved)
        row++;
    if (!design_is_fit(design) || row == end) return;
    page_add(draft->page, BLOCK_HEADING, "Fit");
    if (design->run_count > 1)
        page_paragraph(draft->page, "This is %s.", draft_run_text(draft, row->run));
    list_parameters(draft, row);
    // A row keeps no correlations, so the fit's last step is taken again.
    Fitter *fitter = fitter_new(design, NULL, 1);
    Estimate *estimate = ARENA_NEW(draft->arena, Estimate, 1);
    fit_locally(fitter, row->parameters, estimate);
    if (!isnan(estimate->rss)) {
        describe_fit(draft, row, estimate);
        draw_fit(draft, fitter, row, estimate);
    }
    fitter_free(fitter);
}
