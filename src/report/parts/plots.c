// The pictures of [plot]. Each function that draws one gives NULL, or why it could not.
#include "report/parts/pareto.h"
#include "report/plots/bifurcation.h"
#include "report/plots/bode.h"
#include "report/plots/panels.h"
#include "report/plots/poles.h"
#include "report/plots/traced_plot.h"
#include "report/plots/traced_runs.h"

static const char *draw_motion_plot(Draft *draft, const Plot *plot) {
    const PictureRuns *picture_runs = &draft_traced_runs(draft)->plots[plot - draft->study->plots];
    if (picture_runs->count == 0) {
        return picture_runs->too_long
                   ? "its runs take too many steps to solve again here; sweep trace draws it"
                   : "the design has none of its runs";
    }
    Chart chart = chart_traced_plot(draft->study, plot, picture_runs->motions, picture_runs->count,
                                    draft->arena);
    draft_picture(draft, "plot", plot->name, &chart);
    return NULL;
}

// The row of the drawn grid that is the chosen run, or the nearest to it.
static size_t slice_row(Draft *draft, const RunChoice *choice) {
    const Row *row = chosen_run(draft, choice).row;
    if (!row) return survey_middle(&draft->survey);
    return (size_t)(nearest_row(draft, row->parameters) - draft->survey.rows);
}

static void add_scatters(const Survey *survey, Chart *chart, const Plot *plot) {
    chart->subtitle = scatter_subtitle(survey);
    for (int i = 0; i < plot->shown_count; i++) {
        if (plot->kind == PLOT_MAP) {
            panel_scatter(survey, chart, plot->against, plot->by, plot->shown[i]);
        } else {
            panel_scatter(survey, chart, plot->against, plot->shown[i],
                          plot->by == VARIABLE_NONE ? VARIABLE_STATUS : plot->by);
        }
    }
}

static const char *draw_result_plot(Draft *draft, const Plot *plot) {
    const Survey *survey = &draft->survey;
    if (plot->against == VARIABLE_NONE || (plot->kind == PLOT_MAP && plot->by == VARIABLE_NONE) ||
        plot->shown_count == 0) {
        return "one of its parameters is not varied";
    }
    Chart chart = {.arena = draft->arena, .title = plot->title};
    Slice slice = {survey_factor(survey, plot->against), survey_factor(survey, plot->by), 0, NULL};
    if (survey->is_grid && slice.against && (slice.by || plot->by == VARIABLE_NONE)) {
        slice.through = slice_row(draft, &plot->through);
        chart.subtitle = slice_subtitle(survey, slice);
        for (int i = 0; i < plot->shown_count; i++) {
            (plot->kind == PLOT_MAP ? panel_map : panel_curves)(survey, &chart, plot->shown[i],
                                                                slice);
        }
    } else {
        add_scatters(survey, &chart, plot);
    }
    draft_picture(draft, "plot", plot->name, &chart);
    return NULL;
}

static const char *draw_points(Draft *draft, const Plot *plot) {
    if (plot->against == VARIABLE_NONE) return draw_motion_plot(draft, plot);
    const size_t through = draft->survey.is_grid ? slice_row(draft, &plot->through) : 0;
    Chart chart = chart_bifurcation(&draft->survey, draft->request->solver, plot, through);
    draft_picture(draft, "plot", plot->name, &chart);
    return chart.panel_count > 0
               ? NULL
               : "none of its runs can be solved again in the steps that a report may take";
}

static const char *draw_bode(Draft *draft, const Plot *plot) {
    const ChosenRuns *notable = &draft_traced_runs(draft)->notable;
    ChosenRun *runs = NULL;
    int count = 0;
    for (int i = 0; i < (plot->run_count > 0 ? plot->run_count : notable->count); i++) {
        const ChosenRun run =
            plot->run_count > 0 ? chosen_run(draft, &plot->runs[i]) : notable->items[i];
        bool is_new = run.row != NULL;
        for (int k = 0; is_new && k < count; k++)
            is_new = runs[k].row->run != run.row->run;
        if (is_new) *ARENA_PUSH(draft->arena, runs, count) = run;
    }
    Chart chart;
    const char *obstacle = chart_bode(&draft->survey, plot, runs, count, &chart);
    draft_picture(draft, "plot", plot->name, &chart);
    return obstacle;
}

static const char *draw_poles(Draft *draft, const Plot *plot) {
    if (plot->against == VARIABLE_NONE) return "its parameter is not varied";
    const size_t through = draft->survey.is_grid ? slice_row(draft, &plot->through) : 0;
    Chart chart;
    const char *obstacle = chart_poles(&draft->survey, plot, through, &chart);
    draft_picture(draft, "plot", plot->name, &chart);
    return obstacle;
}

static const char *(*const DRAW_PLOT[PLOT_KIND_COUNT])(Draft *draft, const Plot *plot) = {
    [PLOT_CURVES] = draw_result_plot, [PLOT_MAP] = draw_result_plot,
    [PLOT_PARETO] = draw_pareto,      [PLOT_MOTION] = draw_motion_plot,
    [PLOT_PATH] = draw_motion_plot,   [PLOT_SPECTRUM] = draw_motion_plot,
    [PLOT_POINTS] = draw_points,      [PLOT_BODE] = draw_bode,
    [PLOT_POLES] = draw_poles,
};

void part_plots(Draft *draft) {
    if (draft->study->plot_count == 0) return;
    page_add(draft->page, BLOCK_HEADING, "Plots");
    for (int p = 0; p < draft->study->plot_count; p++) {
        const Plot *plot = &draft->study->plots[p];
        const char *obstacle = DRAW_PLOT[plot->kind](draft, plot);
        if (obstacle) page_paragraph(draft->page, "%s is not drawn: %s.", plot->name, obstacle);
    }
}
