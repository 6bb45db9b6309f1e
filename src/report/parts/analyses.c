// What verify/ found beyond the checks: sensitivity, convergence and the audit.
#include "report/parts/draft.h"
#include "report/plots/panels.h"

#include <math.h>
#include <string.h>

enum { SENSITIVITY_PANELS = 6, SENSITIVITY_TABLES = 24, BARS_LIMIT = 16 };

static const char *sensitivity_subject(const Draft *draft, const MeasureSensitivity *entry) {
    const char *name = draft->study->measures[entry->measure].name;
    return *entry->point ? arena_printf(draft->arena, "%s at %s", name, entry->point) : name;
}

// "b1: front damper"
static const char *described_axis(const Draft *draft, int axis) {
    const Model *model = draft->study->model;
    const char *name = draft->study->axes[axis].name;
    for (const Parameter *p = model->parameters; p < model->parameters + model->parameter_count;
         p++) {
        if (strcmp(p->name, name) == 0 && p->description && *p->description)
            return arena_printf(draft->arena, "%s: %s", name, p->description);
    }
    return name;
}

// The sampled axes' places, by falling total index.
static int *order_by_total(const Draft *draft, const MeasureSensitivity *entry) {
    const int count = draft->findings->sensitivity->axis_count;
    int *order = ARENA_NEW(draft->arena, int, count);
    for (int i = 0; i < count; i++) {
        int place = i;
        for (; place > 0 && entry->total[order[place - 1]].value < entry->total[i].value; place--) {
            order[place] = order[place - 1];
        }
        order[place] = i;
    }
    return order;
}

static void add_bars(Draft *draft, Chart *chart, const MeasureSensitivity *entry) {
    const Sensitivity *sensitivity = draft->findings->sensitivity;
    const size_t count =
        (size_t)(sensitivity->axis_count < BARS_LIMIT ? sensitivity->axis_count : BARS_LIMIT);
    const int *order = order_by_total(draft, entry);
    const char **names = ARENA_NEW(draft->arena, const char *, count);
    Panel *panel = chart_add_panel(chart, (Scale){.label = "share of the variance", .group = 1},
                                   (Scale){.names = names, .name_count = count});
    panel->title = sensitivity_subject(draft, entry);
    Points whiskers = points_new(6 * count, draft->arena);
    for (int total = 0; total < 2; total++) {
        Points bars = points_new(2 * count, draft->arena);
        for (size_t i = 0; i < count; i++) {
            const SobolIndex index = (total ? entry->total : entry->first)[order[i]];
            const double middle = (double)(count - 1 - i) + (total ? -0.19 : 0.19);
            names[count - 1 - i] = described_axis(draft, sensitivity->axes[order[i]]);
            points_add(&bars, 0, middle - 0.17, 0);
            points_add(&bars, index.value, middle + 0.17, 0);
            points_add(&whiskers, index.low, middle, 0);
            points_add(&whiskers, index.high, middle, 0);
            points_add(&whiskers, NAN, NAN, 0);
        }
        chart_add_series(chart, panel,
                         points_series(&bars, MARK_BOXES, colour_distinct(total),
                                       total ? "total" : "first order"));
    }
    chart_add_series(chart, panel,
                     points_series(&whiskers, MARK_THIN_LINE, COLOUR_INK, "95 % interval"));
    chart->panel_height = 26 * (int)count + 20;
}

static void add_index(Draft *draft, Block *table, SobolIndex index) {
    // Adding 0 turns the -0.000 of a tiny negative estimate into 0.000.
    const double shown[] = {rint(1e3 * index.value) / 1e3 + 0, rint(1e3 * index.low) / 1e3 + 0,
                            rint(1e3 * index.high) / 1e3 + 0};
    page_phrase(draft->page, table, STYLE_NUMBER, arena_printf(draft->arena, "%.3f", shown[0]));
    page_phrase(draft->page, table, STYLE_NUMBER,
                arena_printf(draft->arena, "%.3f to %.3f", shown[1], shown[2]));
}

static void add_indices(Draft *draft) {
    const Sensitivity *sensitivity = draft->findings->sensitivity;
    Block *table =
        page_table(draft->page, "Measure|Parameter|First order|95 % interval|Total|95 % interval");
    for (int m = 0; m < sensitivity->measure_count && m < SENSITIVITY_TABLES; m++) {
        const MeasureSensitivity *entry = &sensitivity->measures[m];
        if (!entry->total) continue;
        const int *order = order_by_total(draft, entry);
        for (int i = 0; i < sensitivity->axis_count; i++) {
            page_phrase(draft->page, table, STYLE_PLAIN,
                        i ? "" : sensitivity_subject(draft, entry));
            page_phrase(draft->page, table, STYLE_PLAIN,
                        described_axis(draft, sensitivity->axes[order[i]]));
            add_index(draft, table, entry->first[order[i]]);
            add_index(draft, table, entry->total[order[i]]);
        }
    }
}

void part_sensitivity(Draft *draft) {
    const Sensitivity *sensitivity = draft->findings->sensitivity;
    if (!sensitivity) return;
    page_add(draft->page, BLOCK_HEADING, "Sensitivity");
    page_paragraph(draft->page,
                   "Sobol's first-order index is the share of a measure's variance that a "
                   "parameter causes alone. The total index adds its interactions with the "
                   "others. All of them are in sensitivity.csv.");
    Chart chart = {.arena = draft->arena, .title = "Which parameters matter"};
    for (int m = 0; m < sensitivity->measure_count && m < SENSITIVITY_TABLES; m++) {
        const MeasureSensitivity *entry = &sensitivity->measures[m];
        if (*entry->remark) {
            page_paragraph(draft->page, "%s: %s", sensitivity_subject(draft, entry), entry->remark);
        }
        if (entry->total && chart.panel_count < SENSITIVITY_PANELS) add_bars(draft, &chart, entry);
    }
    if (chart.panel_count == 0) return;
    draft_picture(draft, "sensitivity", NULL, &chart);
    add_indices(draft);
}

static void draw_convergence(Draft *draft, const Convergence *convergence) {
    Chart chart = {.arena = draft->arena};
    chart.title = arena_printf(draft->arena, "Convergence of %s", convergence->method);
    for (int by_cost = 0; by_cost < 2; by_cost++) {
        Points points = points_new((size_t)convergence->level_count, draft->arena);
        for (int l = 0; l < convergence->level_count; l++) {
            const ConvergenceLevel *level = &convergence->levels[l];
            points_add(&points, by_cost ? level->evaluations : level->setting, level->error, 0);
        }
        points.runs = NULL;
        const Scale x = {.label = by_cost ? "evaluations a run" : convergence->setting,
                         .logarithmic = true};
        Panel *panel = chart_add_panel(
            &chart, x, (Scale){.label = "largest relative error", .logarithmic = true});
        chart_add_series(&chart, panel, points_series(&points, MARK_LINE, COLOUR_BLUE, NULL));
        chart_add_series(&chart, panel, points_series(&points, MARK_DOTS, COLOUR_BLUE, NULL));
        chart_add_series(&chart, panel,
                         (Series){MARK_LEVELS, COLOUR_VERMILION, "wanted", NULL,
                                  &convergence->accuracy, 1, NULL});
    }
    draft_picture(draft, "convergence", NULL, &chart);
}

void part_convergence(Draft *draft) {
    const Convergence *convergence = draft->findings->convergence;
    if (!convergence) return;
    Page *page = draft->page;
    page_add(page, BLOCK_HEADING, "Convergence");
    page_paragraph(page, "%s.", convergence->message); // it may begin with a key's name
    if (convergence->level_count == 0) return;
    draw_convergence(draft, convergence);
    Block *table =
        page_table(page, arena_printf(draft->arena,
                                      "%s|Method|Largest relative error|In|Steps|Evaluations|Order",
                                      convergence->setting));
    for (int l = 0; l < convergence->level_count; l++) {
        const ConvergenceLevel *level = &convergence->levels[l];
        page_phrase(page, table, STYLE_NUMBER, figure(draft->arena, level->setting, 3));
        page_phrase(page, table, STYLE_PLAIN, level->method);
        page_phrase(page, table, STYLE_NUMBER, figure(draft->arena, level->error, 2));
        page_phrase(page, table, STYLE_PLAIN,
                    level->worst_measure < 0 ? ""
                                             : draft->study->measures[level->worst_measure].name);
        page_phrase(page, table, STYLE_NUMBER, figure(draft->arena, level->steps, 4));
        page_phrase(page, table, STYLE_NUMBER, figure(draft->arena, level->evaluations, 4));
        page_phrase(page, table, STYLE_NUMBER, figure(draft->arena, level->order, 3));
    }
}

static void add_audited(Draft *draft, Block *table, int index) {
    const AuditedMeasure *measure = &draft->findings->audit.measures[index];
    Page *page = draft->page;
    const bool compared = measure->compared > 0;
    const double none = NAN;
    page_phrase(page, table, STYLE_PLAIN,
                variable_label(&draft->survey, draft->study->axis_count + index));
    page_phrase(page, table, STYLE_NUMBER,
                figure(draft->arena, compared ? measure->difference : none, 2));
    page_phrase(
        page, table, STYLE_NUMBER,
        figure(draft->arena, compared && !measure->negligible ? measure->relative : none, 2));
    page_phrase(page, table, STYLE_PLAIN,
                compared ? arena_printf(draft->arena, "seen in %zu of %s", measure->compared,
                                        figure_runs(draft->arena, draft->findings->runs))
                         : "not audited");
    if (measure->doubtful) {
        page_phrase(page, table, STYLE_BAD, "not even two digits agree");
    } else {
        page_phrase(page, table, STYLE_PLAIN,
                    measure->negligible ? "zero, but for the solver's error" : "");
    }
}

void part_audit(Draft *draft) {
    const Audit *audit = &draft->findings->audit;
    page_add(draft->page, BLOCK_HEADING, "Audit");
    page_paragraph(draft->page, "%s", as_sentence(audit->message, draft->arena));
    if (audit->run_count == 0 || draft->study->measure_count == 0) return;
    Block *table = page_table(draft->page, "Measure|Largest difference|Relative|Audited|Remark");
    for (int m = 0; m < draft->study->measure_count; m++) {
        add_audited(draft, table, m);
    }
    if (audit->run_count >= draft->findings->runs) return;
    page_paragraph(draft->page, "These are the differences seen, not bounds: a run that was not "
                                "audited may be further off.");
}
