// The pictures of [plot], and the motion of a few telling runs.
#include "report/draft.h"
#include "report/motion.h"
#include "report/names.h"
#include "report/panels.h"
#include "report/trace.h"

#include <math.h>

enum {
    TELLING_RUNS = 3,
    STATE_PANELS = 9,
    TRACE_POINTS = 900,
    // Unasked, a run is traced only if it takes no more steps than this, and a share of the study's.
    FREE_STEPS = 20000,
    STUDY_SHARE = 500,
    PLOTTED_STEPS = 5000000,
};

typedef struct Telling {
    const Row *row;
    const char *why;
} Telling;

struct Motions {
    Telling telling[TELLING_RUNS];
    int telling_count;
    Motion *traced;
    int traced_count;
};

static void offer(Draft *draft, uint64_t run, const char *why) {
    struct Motions *motions = draft->motions;
    if (run == 0 || motions->telling_count == TELLING_RUNS) return;
    for (int i = 0; i < motions->telling_count; i++) {
        if (motions->telling[i].row->run == run) return;
    }
    const Row *row = draft_row(draft, run);
    if (!can_trace(draft->study, row)) return;
    motions->telling[motions->telling_count++] = (Telling){row, why};
}

// The run in the middle of those that end so: the first lies on a border, and is not typical.
static uint64_t typical_run(const Draft *draft, const OutcomeTally *outcome) {
    const Survey *survey = &draft->survey;
    const Region *region = &draft->statistics->outcomes[outcome->outcome + 1];
    uint64_t best = outcome->first_run;
    double least = INFINITY;
    for (const Row *row = survey->rows; row < survey->rows + survey->row_count; row++) {
        if (!row->solved || row->outcome != outcome->outcome) continue;
        double distance = 0;
        for (int a = 0; a < draft->study->axis_count; a++) {
            const Interval range = region->axes[a];
            if (!(range.high > range.low)) continue;
            const double place = (row->parameters[a] - range.low) / (range.high - range.low) - 0.5;
            distance += place * place;
        }
        if (distance < least) {
            least = distance;
            best = row->run;
        }
    }
    return best;
}

static void choose_telling_runs(Draft *draft) {
    const Findings *findings = draft->findings;
    if (draft->motions) return;
    draft->motions = ARENA_NEW(draft->arena, struct Motions, 1);
    for (int c = 0; c < draft->study->check_count; c++) {
        if (findings->checks[c].failed == 0) continue;
        offer(draft, findings->checks[c].worst->run,
              arena_printf(draft->arena, "worst for %s", draft->study->checks[c].name));
    }
    offer(draft, draft->statistics->errors.first_run, "error");
    for (int o = 0; o < findings->outcome_count && findings->outcome_count > 1; o++) {
        offer(draft, typical_run(draft, &findings->outcomes[o]), findings->outcomes[o].name);
    }
    if (draft->motions->telling_count > 1) return;
    if (draft->survey.response_count > 0) {
        const Variable first = draft->survey.responses[0];
        const ColumnStatistics *column = variable_statistics(&draft->survey, first);
        const char *name = variable_name(draft->study, first);
        offer(draft, column->min_run, arena_printf(draft->arena, "lowest %s", name));
        offer(draft, column->max_run, arena_printf(draft->arena, "highest %s", name));
    } else {
        offer(draft, 1, NULL);
        offer(draft, findings->runs, NULL);
    }
}

static int shown_states(const Study *study) {
    return study->model->state_count < STATE_PANELS ? study->model->state_count : STATE_PANELS;
}

static Motion motion_of(Draft *draft, Telling chosen) {
    struct Motions *motions = draft->motions;
    int index = 0;
    while (index < motions->traced_count && motions->traced[index].row->run != chosen.row->run) {
        index++;
    }
    if (index == motions->traced_count) {
        const Motion traced =
            motion_trace(draft->study, draft->request->solver, chosen.row, draft->study->state_signals,
                         shown_states(draft->study), TRACE_POINTS, draft->arena);
        *ARENA_PUSH(draft->arena, motions->traced, motions->traced_count) = traced;
    }
    Motion motion = motions->traced[index];
    motion.label = describe_run(draft->study, chosen.row, draft->arena);
    if (chosen.why) motion.label = arena_printf(draft->arena, "%s, %s", chosen.why, motion.label);
    return motion;
}

// Distances are shares of each axis's range; an axis that is not named pulls gently to its middle.
static const Row *nearest_row(const Draft *draft, const double *targets) {
    const Survey *survey = &draft->survey;
    const Row *best = survey->rows;
    double least = INFINITY;
    for (const Row *row = survey->rows; row < survey->rows + survey->row_count; row++) {
        double distance = 0;
        for (int a = 0; a < draft->study->axis_count; a++) {
            const ColumnStatistics *column = &draft->statistics->axes[a];
            if (!(column->max > column->min)) continue;
            const bool named = !isnan(targets[a]);
            const double target = named ? targets[a] : column->quantiles[QUANTILE_COUNT / 2];
            distance += fabs(row->parameters[a] - target) / (column->max - column->min) *
                        (named ? 1 : 1e-9);
        }
        if (distance < least) {
            least = distance;
            best = row;
        }
    }
    return best;
}

// The row is NULL if the design has no such run.
static Telling chosen_run(Draft *draft, const RunChoice *choice) {
    uint64_t run = 0;
    const char *why = NULL;
    if (choice->kind == CHOICE_NEAREST) return (Telling){nearest_row(draft, choice->targets), NULL};
    if (choice->kind == CHOICE_NUMBER && choice->run <= draft->statistics->runs) run = choice->run;
    if (choice->kind == CHOICE_TYPICAL) {
        for (int o = 0; o < draft->findings->outcome_count; o++) {
            const OutcomeTally *outcome = &draft->findings->outcomes[o];
            if (outcome->outcome != choice->outcome) continue;
            run = typical_run(draft, outcome);
            why = outcome->name;
        }
    }
    if ((choice->kind == CHOICE_HIGHEST || choice->kind == CHOICE_LOWEST) && choice->variable >= 0) {
        const ColumnStatistics *column = variable_statistics(&draft->survey, choice->variable);
        const bool highest = choice->kind == CHOICE_HIGHEST;
        run = highest ? column->max_run : column->min_run;
        why = arena_printf(draft->arena, "%s %s", highest ? "highest" : "lowest",
                           variable_name(draft->study, choice->variable));
    }
    return (Telling){run ? draft_row(draft, run) : NULL, why};
}

static bool is_affordable(const Draft *draft, const Row *row) {
    return row->steps <= FREE_STEPS + draft->statistics->steps / STUDY_SHARE;
}

static const char *draw_motion_plot(Draft *draft, const Plot *plot) {
    choose_telling_runs(draft);
    const int wanted = plot->run_count > 0 ? plot->run_count : draft->motions->telling_count;
    Motion *motions = ARENA_NEW(draft->arena, Motion, wanted);
    int count = 0;
    const char *obstacle = "the design has none of its runs";
    for (int i = 0; i < wanted; i++) {
        const Telling chosen =
            plot->run_count > 0 ? chosen_run(draft, &plot->runs[i]) : draft->motions->telling[i];
        if (!chosen.row || !can_trace(draft->study, chosen.row)) continue;
        bool is_new = true;
        for (int m = 0; m < count; m++) {
            is_new &= motions[m].row->run != chosen.row->run;
        }
        if (chosen.row->steps > PLOTTED_STEPS) {
            obstacle = "its runs take too many steps to solve again here; sweep trace draws it";
        } else if (is_new) {
            motions[count++] = motion_of(draft, chosen);
        }
    }
    if (count == 0) return obstacle;
    Chart chart = chart_motion_plot(draft->study, plot, motions, count, draft->arena);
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
    Slice slice = {survey_factor(survey, plot->against), survey_factor(survey, plot->by), 0};
    if (survey->is_grid && slice.against && (slice.by || plot->by == VARIABLE_NONE)) {
        slice.through = slice_row(draft, &plot->through);
        chart.subtitle = slice_subtitle(survey, slice);
        for (int i = 0; i < plot->shown_count; i++) {
            (plot->kind == PLOT_MAP ? panel_map : panel_curves)(survey, &chart, plot->shown[i], slice);
        }
    } else {
        add_scatters(survey, &chart, plot);
    }
    draft_picture(draft, "plot", plot->name, &chart);
    return NULL;
}

void part_plots(Draft *draft) {
    if (draft->study->plot_count == 0) return;
    page_add(draft->page, BLOCK_HEADING, "Plots");
    for (int p = 0; p < draft->study->plot_count; p++) {
        const Plot *plot = &draft->study->plots[p];
        const char *obstacle = plot->kind == PLOT_MOTION || plot->kind == PLOT_PATH
                                   ? draw_motion_plot(draft, plot)
                                   : draw_result_plot(draft, plot);
        if (obstacle) page_paragraph(draft->page, "%s is not drawn: %s.", plot->name, obstacle);
    }
}

void part_motion(Draft *draft) {
    const Study *study = draft->study;
    choose_telling_runs(draft);
    if (study->model->state_count == 0 || draft->motions->telling_count == 0) return;
    Motion motions[TELLING_RUNS];
    int count = 0;
    Text commands = {0};
    for (int i = 0; i < draft->motions->telling_count; i++) {
        const Telling telling = draft->motions->telling[i];
        text_printf(&commands, "%s%s", i ? "\n" : "", draft_replay(draft, telling.row->run));
        if (telling.why) text_printf(&commands, "  # %s", telling.why);
        if (!is_affordable(draft, telling.row)) continue;
        motions[count] = motion_of(draft, telling);
        count += motions[count].trace.count > 1;
    }
    page_add(draft->page, BLOCK_HEADING, "Motion");
    if (count > 0) {
        Chart chart = chart_signals(study, motions, count, shown_states(study), draft->arena);
        chart.title = count == 1 ? "The motion" : "The motion of a few telling runs";
        if (shown_states(study) < study->model->state_count) {
            chart.subtitle = arena_printf(draft->arena, "The first %d of %d states.",
                                          shown_states(study), study->model->state_count);
        }
        draft_picture(draft, "motion", NULL, &chart);
    }
    page_paragraph(draft->page, "%sFor every state and event of a run, as CSV and pictures:",
                   count < draft->motions->telling_count
                       ? "Runs that take very many steps, or none, are not drawn here. "
                       : "");
    page_add(draft->page, BLOCK_COMMANDS, arena_string(draft->arena, commands.data, commands.length));
    text_free(&commands);
}
