#include "report/plots/bifurcation.h"

#include "report/page/number_text.h"
#include "report/plots/firings.h"
#include "report/plots/panels.h"
#include "report/plots/trace.h"

#include <math.h>

enum {
    DIAGRAM_POINTS = 250, // of a run
    DIAGRAM_RUNS = 800,   // a column of pixels each
    DIAGRAM_STEPS = 20000000,
    BATCH = 8,          // runs that are solved side by side
    OUTLINE_POINTS = 8, // of a trace that is only asked for its events and its ends
    FEW_RUNS = 60,      // are drawn as dots
};

static void solve_batch(const Study *study, Solver *solver, const Plot *plot,
                        const Row *const *rows, int count, Firings *firings) {
    Arena scratch = {0};
    Motion motions[BATCH] = {0};
    for (int m = 0; m < count; m++)
        motions[m].row = rows[m];
    const MotionRequest request = {plot->signals, 1, OUTLINE_POINTS, .without_plots = true};
    motions_trace(study, solver, motions, count, request, &scratch);
    sample_firings(study, plot, motions, count, firings, &scratch);
    arena_free(&scratch);
}

typedef struct DiagramRuns {
    const Row **rows;
    size_t count;
    size_t offered; // before thinning
} DiagramRuns;

static DiagramRuns choose_runs(const Survey *survey, const Factor *along, size_t through) {
    const size_t candidates = along ? along->level_count : survey->row_count;
    DiagramRuns runs = {ARENA_NEW(survey->arena, const Row *, candidates), 0, 0};
    double steps = 0;
    for (size_t i = 0; i < candidates; i++) {
        const Row *row = &survey->rows[along ? survey_move(through, along, i) : i];
        if (!can_trace(survey->study, row)) continue;
        runs.rows[runs.offered++] = row;
        steps += (double)row->steps;
    }
    const double affordable = (double)runs.offered * DIAGRAM_STEPS / fmax(steps, DIAGRAM_STEPS);
    runs.count = (size_t)fmin(affordable, DIAGRAM_RUNS);
    // Samples are spread already, and every nth of Sobol's would fall into one stripe.
    const bool are_samples = survey->statistics->design->sampled_count > 0;
    for (size_t i = 1; i < runs.count && !are_samples; i++) {
        runs.rows[i] = runs.rows[i * (runs.offered - 1) / (runs.count - 1)];
    }
    return runs;
}

static const char *diagram_subtitle(const Survey *survey, const Factor *along, size_t through,
                                    DiagramRuns runs, const char *lead) {
    Arena *arena = survey->arena;
    const char *held = along ? survey_held_text(survey, through, &along, 1) : NULL;
    if (held) lead = arena_printf(arena, "%s Held at %s.", lead, held);
    if (runs.count == runs.offered && survey->row_count == survey->statistics->runs) return lead;
    return arena_printf(arena, "%s Drawn from %s of the %s.", lead, count_text(arena, runs.count),
                        figure_runs(arena, survey->statistics->runs));
}

Chart chart_bifurcation(const Survey *survey, Solver *solver, const Plot *plot, size_t through) {
    const Study *study = survey->study;
    Arena *arena = survey->arena;
    Chart chart = {.arena = arena, .title = plot->title, .panel_height = 400};
    const Factor *along = survey->is_grid ? survey_factor(survey, plot->against) : NULL;
    const DiagramRuns runs = choose_runs(survey, along, through);
    if (runs.count == 0) return chart;
    Firings *firings = ARENA_NEW(arena, Firings, runs.count);
    for (size_t r = 0; r < runs.count; r++)
        firings[r] = firings_new(DIAGRAM_POINTS, arena);
#pragma omp taskgroup
    for (size_t first = 0; first < runs.count; first += BATCH) {
        const size_t left = runs.count - first;
#pragma omp task default(none) firstprivate(study, solver, plot, runs, firings, first, left)
        solve_batch(study, solver, plot, runs.rows + first, left < BATCH ? (int)left : BATCH,
                    firings + first);
    }
    Points points = points_new(runs.count * DIAGRAM_POINTS, arena);
    Points missing = points_new(runs.count, arena);
    bool cut_short = false;
    for (size_t r = 0; r < runs.count; r++) {
        const double x = runs.rows[r]->parameters[plot->against];
        for (size_t i = 0; i < firings[r].count; i++)
            points_add(&points, x, firings[r].y[i], 0);
        if (firings[r].count == 0) points_add(&missing, x, NAN, runs.rows[r]->run);
        cut_short |= firings[r].cut_short;
    }
    points.runs = NULL; // a point is told by its values, since a run has many
    Panel *panel = chart_add_panel(&chart, variable_scale(survey, plot->against),
                                   signal_scale(&plot->signals[0], arena));
    const Mark mark =
        points.count <= FEW_POINTS || runs.count <= FEW_RUNS ? MARK_DOTS : MARK_SPECKS;
    chart_add_series(&chart, panel, points_series(&points, mark, COLOUR_BLUE, NULL));
    chart_add_series(&chart, panel,
                     points_series(&missing, MARK_MISSING, COLOUR_GREY, "no firing"));
    chart.subtitle =
        diagram_subtitle(survey, along, through, runs,
                         firings_text(study, plot, cut_short ? DIAGRAM_POINTS : 0, arena));
    return chart;
}
