// Where in the design the runs fail, and where they end in one way or another.
#include "report/parts/region.h"
#include "report/plots/panels.h"

enum { MAP_SLICES = 3 };

// The first drawn row that does not pass, or does not end as most do; `row_count` if there is none.
static size_t find_unusual_row(const Survey *survey, Variable shown) {
    const double usual =
        shown == VARIABLE_STATUS ? STATUS_PASS : survey->findings->outcomes[0].outcome + 1.0;
    size_t row = 0;
    while (row < survey->row_count &&
           variable_value(survey->study, &survey->rows[row], shown) == usual) {
        row++;
    }
    return row;
}

// The ends and, between them, the level that is wanted or else the middle.
static size_t slice_level(const Factor *factor, size_t i, size_t count, size_t wanted) {
    const size_t last = factor->level_count - 1;
    const bool is_inner = i > 0 && i + 1 < count && wanted > 0 && wanted < last;
    return is_inner ? wanted : i * last / (count - 1);
}

// Maps across the two factors that matter most, at a few values of the third. The slices go through
// a run that did not pass, or did not end as most do, so that there is something to see.
static void draw_kinds(Draft *draft, Variable shown, const char *title) {
    const Survey *survey = &draft->survey;
    const size_t unusual = find_unusual_row(survey, shown);
    if (survey->factor_count == 0 || unusual == survey->row_count) return;
    const Influence *order = survey_influences(survey, shown);
    const Factor *second = survey->factor_count > 1 ? order[1].factor : NULL;
    Chart chart = {.arena = draft->arena, .title = title};
    if (!survey->is_grid) {
        if (!second) return;
        panel_scatter(survey, &chart, order[0].factor->variable, second->variable, shown);
        chart.subtitle = scatter_subtitle(survey);
        draft_picture(draft, variable_name(draft->study, shown), NULL, &chart);
        return;
    }
    Slice slice = {order[0].factor, second, unusual, NULL};
    chart.subtitle = slice_subtitle(survey, slice);
    if (survey->factor_count < 3) {
        panel_map(survey, &chart, shown, slice);
        chart.panel_height = second ? 260 : 44;
    } else {
        const Factor *third = order[2].factor;
        const size_t count = third->level_count < MAP_SLICES ? third->level_count : MAP_SLICES;
        const Factor *const spread[] = {slice.against, second, third};
        const char *held = survey_held_text(survey, slice.through, spread, 3);
        const char *thinned = thinning_subtitle(survey);
        chart.subtitle =
            held ? arena_printf(draft->arena, "Held at %s. %s", held, thinned ? thinned : "")
                 : thinned;
        for (size_t i = 0; i < count; i++) {
            const size_t level = slice_level(third, i, count, third->levels[unusual]);
            slice.through = survey_move(slice.through, third, level);
            panel_map(survey, &chart, shown, slice)->title =
                survey_level_text(survey, third, level);
        }
    }
    draft_picture(draft, variable_name(draft->study, shown), NULL, &chart);
}

static bool fails_check(const Row *row, int check) {
    return row->checks[check].verdict == VERDICT_FAIL;
}

static bool has_status(const Row *row, int status) {
    return (int)row->status == status;
}

static bool has_outcome(const Row *row, int outcome) {
    return row->solved && row->outcome == outcome;
}

static void add_region(Draft *draft, Block *table, const char *what, RunSet set) {
    const Region *region = set.region;
    page_phrase(draft->page, table, STYLE_PLAIN, what);
    page_phrase(draft->page, table, STYLE_NUMBER, count_text(draft->arena, region->count));
    page_phrase(
        draft->page, table, STYLE_NUMBER,
        figure_percent(draft->arena, (double)region->count / (double)draft->statistics->runs));
    page_phrase(draft->page, table, STYLE_PLAIN, region_text(draft, set));
    page_phrase(draft->page, table, STYLE_PLAIN, draft_run_text(draft, region->first_run));
}

static void add_notes(Draft *draft) {
    const Statistics *statistics = draft->statistics;
    Block *table = page_table(draft->page, "Runs|Error, in the first of them|Replay");
    uint64_t listed = 0;
    for (const NoteStatistics *n = statistics->notes;
         n < statistics->notes + statistics->note_count; n++) {
        page_phrase(draft->page, table, STYLE_NUMBER, count_text(draft->arena, n->count));
        page_phrase(draft->page, table, STYLE_PLAIN, n->note);
        page_phrase(draft->page, table, STYLE_CODE, draft_replay(draft, n->first_run));
        listed += n->count;
    }
    if (listed == statistics->errors.count) return;
    page_paragraph(draft->page, "The notes of the other %s are in results.csv.",
                   figure_runs(draft->arena, statistics->errors.count - listed));
}

void part_failures(Draft *draft) {
    const Statistics *statistics = draft->statistics;
    if (statistics->by_status[STATUS_PASS] == statistics->runs) return;
    page_add(draft->page, BLOCK_HEADING, "Where it breaks");
    Block *table = page_table(draft->page, "Fault|Runs|Share|Where|First");
    for (int c = 0; c < draft->study->check_count; c++) {
        const Region *failed = &statistics->checks[c].failed;
        if (failed->count == 0) continue;
        add_region(draft, table,
                   arena_printf(draft->arena, "fails %s", draft->study->checks[c].name),
                   (RunSet){failed, fails_check, c});
    }
    if (statistics->errors.count > 0) {
        add_region(draft, table, "error", (RunSet){&statistics->errors, has_status, STATUS_ERROR});
        add_notes(draft);
    }
    if (statistics->by_status[STATUS_FAIL] < statistics->runs &&
        statistics->errors.count < statistics->runs) {
        draw_kinds(draft, VARIABLE_STATUS, "Which runs pass");
    }
}

void part_outcomes(Draft *draft) {
    const Findings *findings = draft->findings;
    const int count = findings->outcome_count;
    if (count == 0 || (count == 1 && findings->outcomes[0].outcome < 0)) return;
    page_add(draft->page, BLOCK_HEADING, "Outcomes");
    if (count == 1) {
        page_paragraph(draft->page, "Every solved run was stopped by the event %s.",
                       findings->outcomes[0].name);
        return;
    }
    Block *table = page_table(draft->page, "Outcome|Runs|Share|Where|First");
    for (int o = 0; o < count; o++) {
        const int outcome = findings->outcomes[o].outcome;
        add_region(draft, table, findings->outcomes[o].name,
                   (RunSet){&draft->statistics->outcomes[outcome + 1], has_outcome, outcome});
    }
    draw_kinds(draft, VARIABLE_OUTCOME, "How the runs end");
}
