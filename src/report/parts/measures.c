// The measures: their extremes and spread, what moves them, and the pictures that the design
// allows.
#include "report/parts/draft.h"
#include "report/plots/panels.h"

#include <math.h>

enum {
    PANEL_LIMIT = 12,   // of a picture with a panel for each measure
    PICTURE_LIMIT = 16, // where each measure has a picture
    OPEN_PICTURES = 4,  // of those, how many are shown before the fold
    MAPPED_LEVELS = 4,  // a second factor with fewer is told well enough by curves
    RANKED_LIMIT = 64,
};

static void add_value(Draft *draft, Block *table, Variable variable, double value) {
    page_phrase(draft->page, table, STYLE_NUMBER, variable_figure(&draft->survey, variable, value));
}

static void add_single_run(Draft *draft) {
    Block *table = page_table(draft->page, "Measure|Value|Formula");
    for (int m = 0; m < draft->study->measure_count; m++) {
        const double value = draft->statistics->measures[m].min;
        page_phrase(draft->page, table, STYLE_PLAIN,
                    variable_label(&draft->survey, draft->study->axis_count + m));
        page_phrase(draft->page, table, STYLE_NUMBER,
                    isnan(value) ? "missing" : figure(draft->arena, value, 10));
        page_phrase(draft->page, table, STYLE_CODE, draft->study->measures[m].text);
    }
}

static bool is_response(const Survey *survey, Variable variable) {
    for (int r = 0; r < survey->response_count && r < RANKED_LIMIT; r++) {
        if (survey->responses[r] == variable) return true;
    }
    return false;
}

static const char *influence_text(const Survey *survey, Variable variable) {
    if (!is_response(survey, variable)) return "";
    const Influence *order = survey_influences(survey, variable);
    const char *text = "";
    for (int f = 0; f < survey->factor_count && f < 3 && order[f].share >= 0.01; f++) {
        text = arena_printf(survey->arena, "%s%s%s %.0f %%", text, f ? ", " : "",
                            order[f].factor->name, 100 * order[f].share);
    }
    return *text ? text : "no axis alone";
}

static void add_extreme(Draft *draft, Block *table, Variable variable, double value, uint64_t run) {
    const ColumnStatistics *column = variable_statistics(&draft->survey, variable);
    add_value(draft, table, variable, value);
    page_phrase(draft->page, table, STYLE_NUMBER,
                column->min < column->max
                    ? arena_printf(draft->arena, "%llu", (unsigned long long)run)
                    : "");
}

static void add_ranges(Draft *draft) {
    const Survey *survey = &draft->survey;
    const bool ranks = survey->factor_count > 1 && survey->response_count > 0;
    bool some_missing = false;
    for (int m = 0; m < draft->study->measure_count; m++) {
        some_missing |= draft->statistics->measures[m].count < draft->statistics->runs;
    }
    Block *table = page_table(
        draft->page, arena_printf(draft->arena, "Measure|Lowest|Run|Highest|Run%s%s",
                                  some_missing ? "|Missing" : "", ranks ? "|Depends on" : ""));
    for (int m = 0; m < draft->study->measure_count; m++) {
        const Variable variable = draft->study->axis_count + m;
        const ColumnStatistics *column = &draft->statistics->measures[m];
        page_phrase(draft->page, table, STYLE_PLAIN, variable_label(survey, variable));
        add_extreme(draft, table, variable, column->min, column->min_run);
        add_extreme(draft, table, variable, column->max, column->max_run);
        if (some_missing) {
            page_phrase(draft->page, table, STYLE_NUMBER,
                        count_text(draft->arena, draft->statistics->runs - column->count));
        }
        if (ranks) page_phrase(draft->page, table, STYLE_PLAIN, influence_text(survey, variable));
    }
    if (!ranks) return;
    page_paragraph(
        draft->page,
        "\"Depends on\" is the share of a measure's variance over the design that each "
        "axis explains alone%s.%s",
        survey->is_grid ? "" : ", roughly estimated from bins",
        draft->study->correlation_count == 0
            ? ""
            : " Of correlated axes, the strongest is also credited with what they share.");
}

static void add_extreme_runs(Draft *draft) {
    page_add(draft->page, BLOCK_FOLD, "Each measure's formula, and its lowest and highest run");
    Block *table = page_table(draft->page, "Measure|Formula|Lowest|Highest");
    for (int m = 0; m < draft->study->measure_count; m++) {
        const ColumnStatistics *column = &draft->statistics->measures[m];
        const bool varies = column->min < column->max;
        page_phrase(draft->page, table, STYLE_PLAIN, draft->study->measures[m].name);
        page_phrase(draft->page, table, STYLE_CODE, draft->study->measures[m].text);
        page_phrase(draft->page, table, STYLE_PLAIN,
                    varies ? draft_run_text(draft, column->min_run) : "");
        page_phrase(draft->page, table, STYLE_PLAIN,
                    varies ? draft_run_text(draft, column->max_run) : "");
    }
    page_add(draft->page, BLOCK_UNFOLD, NULL);
}

static void add_spread(Draft *draft) {
    const Statistics *statistics = draft->statistics;
    Block *table =
        page_table(draft->page, "Measure|Mean|Standard deviation|5 %|25 %|Median|75 %|95 %");
    for (Variable v = 0; v < draft->study->axis_count + draft->study->measure_count; v++) {
        if (v < draft->study->axis_count && !axis_is_searched(&draft->study->axes[v])) continue;
        const ColumnStatistics *column = variable_statistics(&draft->survey, v);
        page_phrase(draft->page, table, STYLE_PLAIN, variable_label(&draft->survey, v));
        add_value(draft, table, v, column->mean);
        page_phrase(draft->page, table, STYLE_NUMBER, figure(draft->arena, column->deviation, 4));
        for (int q = 0; q < QUANTILE_COUNT; q++) {
            add_value(draft, table, v, column->quantiles[q]);
        }
    }
    if (statistics->sample.count == statistics->runs) return;
    page_paragraph(draft->page, "The quantiles are those of %s chosen at random.",
                   figure_runs(draft->arena, statistics->sample.count));
}

// The responses that this part draws: the searched axes have their own.
typedef struct Shown {
    const Variable *variables;
    int count;
} Shown;

static void draw_along_one_axis(Draft *draft, Shown shown, const char *file) {
    const Survey *survey = &draft->survey;
    const Slice slice = {.against = &survey->factors[0]};
    Chart chart = {.arena = draft->arena, .subtitle = slice_subtitle(survey, slice)};
    chart.title =
        arena_printf(draft->arena, "%s against %s",
                     shown.count == 1 ? variable_name(draft->study, shown.variables[0]) : "Results",
                     slice.against->name);
    for (int i = 0; i < shown.count; i++) {
        panel_curves(survey, &chart, shown.variables[i], slice);
    }
    draft_picture(draft, file, NULL, &chart);
}

static void draw_over_grid(Draft *draft, Variable variable) {
    const Survey *survey = &draft->survey;
    const double *values = survey_column(survey, variable);
    Slice slice = slice_for_curves(survey, survey_influences(survey, variable));
    slice = slice_with_values(survey, slice, values);
    slice = slice_without_idle(survey, slice, values, variable_scale(survey, variable));
    const char *name = variable_name(draft->study, variable);
    Chart chart = {.arena = draft->arena, .subtitle = slice_subtitle(survey, slice)};
    chart.title = arena_printf(draft->arena, "%s against %s%s%s", name, slice.against->name,
                               slice.by ? " and " : "", slice.by ? slice.by->name : "");
    panel_curves(survey, &chart, variable, slice);
    if (slice.by && slice.by->level_count >= MAPPED_LEVELS &&
        slice.against->level_count >= MAPPED_LEVELS) {
        panel_map(survey, &chart, variable, slice);
    }
    chart.panel_height = 250;
    draft_picture(draft, "measure", name, &chart);
}

static void draw_scattered(Draft *draft, Shown shown, const char *file) {
    const Survey *survey = &draft->survey;
    const KeptRows *sample = &draft->statistics->sample;
    Chart spread = {.arena = draft->arena, .title = "How the results are spread"};
    if (sample->count < draft->statistics->runs) {
        spread.subtitle = arena_printf(draft->arena, "Drawn from %s chosen at random.",
                                       figure_runs(draft->arena, sample->count));
    }
    Chart scatter = {.arena = draft->arena,
                     .title = "Each result against the axis that moves it most",
                     .subtitle = scatter_subtitle(survey)};
    for (int i = 0; i < shown.count; i++) {
        const Variable variable = shown.variables[i];
        panel_histogram(survey, &spread, variable);
        const Influence *order = survey_influences(survey, variable);
        // A lone result has room for the runners-up too.
        for (int f = 0; f < survey->factor_count && f < (shown.count == 1 ? 3 : 1); f++) {
            panel_scatter(survey, &scatter, order[f].factor->variable, variable, VARIABLE_STATUS);
            if (f > 0) scatter.title = "The result against the axes that move it most";
        }
    }
    draft_picture(draft, file, "histograms", &spread);
    draft_picture(draft, file, "scatter", &scatter);
}

void draw_responses(Draft *draft, bool searched) {
    const Survey *survey = &draft->survey;
    int axes = 0;
    while (axes < survey->response_count && survey->responses[axes] < draft->study->axis_count) {
        axes++;
    }
    const int count = searched ? axes : survey->response_count - axes;
    if (count == 0 || survey->factor_count == 0) return;
    const bool one_each = survey->is_grid && survey->factor_count > 1;
    const int limit = one_each ? PICTURE_LIMIT : PANEL_LIMIT;
    const Shown shown = {survey->responses + (searched ? 0 : axes), count < limit ? count : limit};
    const char *file = searched ? "searches" : "measures";
    if (!survey->is_grid) draw_scattered(draft, shown, file);
    if (survey->is_grid && !one_each) draw_along_one_axis(draft, shown, file);
    const bool folds = one_each && shown.count > OPEN_PICTURES + 1;
    for (int i = 0; one_each && i < shown.count; i++) {
        if (folds && i == OPEN_PICTURES) page_add(draft->page, BLOCK_FOLD, "More measures");
        draw_over_grid(draft, shown.variables[i]);
    }
    if (folds) page_add(draft->page, BLOCK_UNFOLD, NULL);
    if (count == shown.count) return;
    page_paragraph(draft->page,
                   "Of the %d that vary, the first %d are drawn. report.html can draw "
                   "any of them.",
                   count, shown.count);
}

void part_measures(Draft *draft) {
    if (draft->study->measure_count == 0) return;
    page_add(draft->page, BLOCK_HEADING, "Measures");
    if (draft->statistics->runs == 1) {
        add_single_run(draft);
        return;
    }
    add_ranges(draft);
    add_extreme_runs(draft);
    if (!draft->survey.is_grid) add_spread(draft);
    draw_responses(draft, false);
}
