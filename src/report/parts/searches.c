// What boundary, maximize, minimize and many fits found, and how far it can be trusted.
#include "report/parts/draft.h"

enum { LISTED_SEARCHES = 24 };

static const char *const VERDICTS[] = {
    [SEARCH_FOUND] = "found",
    [SEARCH_AT_END] = "best at an end of the range",
    [SEARCH_FLAT] = "the same all over the range",
    [SEARCH_ALWAYS] = "no change: the condition holds all along the scan",
    [SEARCH_NEVER] = "the condition holds nowhere in the scan",
    [SEARCH_BLOCKED] = "blocked by runs that could not be solved",
    [SEARCH_UNSETTLED] = "not settled",
    [SEARCH_UNDETERMINED] = "not determined by the data",
};

static const char *accuracy_text(const Draft *draft, int axis) {
    const Audit *audit = &draft->findings->audit;
    const Axis *searched = &draft->study->axes[axis];
    for (int s = 0; s < audit->search_count; s++) {
        const AuditedSearch *seen = &audit->searches[s];
        if (seen->axis != axis || seen->compared == 0) continue;
        return arena_printf(draft->arena, "%s %s %s (seen in %zu of %s searches).",
                            searched->kind == AXIS_BOUNDARY || searched->kind == AXIS_FIT
                                ? "In the audit, at a tighter tolerance, it moved by"
                                : "In the audit, the solver's error left it uncertain by",
                            seen->at_least ? "more than" : "up to",
                            figure_with_unit(draft->arena, seen->shift, 2, searched->unit.text),
                            seen->compared, count_text(draft->arena, draft->statistics->runs));
    }
    return "It was not audited, so its accuracy is not known.";
}

// Searches that were read back from results.csv have no runs.
static const char *effort_text(const Draft *draft, const SearchStatistics *search) {
    if (search->runs == 0) {
        return "Each search began with a scan; what lies between two of its points can be missed. "
               "The runs that it took were not stored.";
    }
    return arena_printf(draft->arena,
                        "Each search began with a scan of %d points; what lies between two of them "
                        "can be missed. It took %s%s.",
                        search->scanned, draft->statistics->runs > 1 ? "on average " : "",
                        figure_runs(draft->arena, search->runs / draft->statistics->runs));
}

static void describe_search(Draft *draft, int axis_index, const SearchStatistics *search) {
    const Axis *axis = &draft->study->axes[axis_index];
    Page *page = draft->page;
    Block *line = page_paragraph(page, "%s", effort_text(draft, search));
    page_phrase(page, line, STYLE_CODE,
                arena_printf(draft->arena, "%s = %s", axis->name, axis->text));
    Block *list = page_add(page, BLOCK_LIST, NULL);
    for (int v = 0; v < SEARCH_VERDICT_COUNT; v++) {
        if (search->by_verdict[v] == 0) continue;
        page_phrase(page, list, STYLE_PLAIN,
                    arena_printf(draft->arena, "%s of %s: %s.",
                                 count_text(draft->arena, search->by_verdict[v]),
                                 count_text(draft->arena, draft->statistics->runs), VERDICTS[v]));
    }
    const bool is_boundary = axis->kind == AXIS_BOUNDARY;
    if (search->several > 0) {
        page_phrase(page, list, STYLE_PLAIN,
                    arena_printf(draft->arena, "%s saw several %s.",
                                 count_text(draft->arena, search->several),
                                 is_boundary ? "changes, and give the one nearest the range's start"
                                             : "optima, and give the best that was refined"));
    }
    if (search->by_verdict[SEARCH_FOUND] == 0) return;
    if (search->runs == 0) {
        page_phrase(page, list, STYLE_PLAIN, accuracy_text(draft, axis_index));
        return;
    }
    const char *width = figure_with_unit(draft->arena, search->widest_bracket, 2, axis->unit.text);
    page_phrase(page, list, STYLE_PLAIN,
                arena_printf(draft->arena,
                             "The bracket is at most %s wide. That is how finely the search "
                             "looked, not how accurate the value is. %s",
                             width, accuracy_text(draft, axis_index)));
}

static const char *result_remark(const Draft *draft, const Row *row) {
    const Design *design = draft->statistics->design;
    const SearchResult *result = &row->searches[0];
    for (int s = 0; s < design->searched_count; s++) {
        if (row->searches[s].verdict != SEARCH_FOUND) return VERDICTS[row->searches[s].verdict];
    }
    if (result->seen < 2) return "found";
    const bool is_boundary = draft->study->axes[design->searched[0]].kind == AXIS_BOUNDARY;
    return arena_printf(draft->arena, "one of %d %s seen", result->seen,
                        is_boundary ? "changes" : "optima");
}

static void list_searches(Draft *draft) {
    const Study *study = draft->study;
    Page *page = draft->page;
    Block *table = page_table(page, study->case_names ? "Run|Case" : "Run");
    for (int a = 0; a < study->axis_count; a++) {
        page_phrase(page, table, STYLE_PLAIN, variable_label(&draft->survey, a));
    }
    page_phrase(page, table, STYLE_PLAIN, "Search");
    const bool has_runs = draft->statistics->searches->runs > 0;
    if (has_runs) page_phrase(page, table, STYLE_PLAIN, "Runs it took");
    table->columns = table->phrase_count;
    for (size_t r = 0; r < draft->survey.row_count; r++) {
        const Row *row = &draft->survey.rows[r];
        page_phrase(page, table, STYLE_NUMBER, count_text(draft->arena, row->run));
        if (study->case_names) page_phrase(page, table, STYLE_PLAIN, row->case_name);
        for (int a = 0; a < study->axis_count; a++) {
            page_phrase(page, table, STYLE_NUMBER, figure(draft->arena, row->parameters[a], 6));
        }
        page_phrase(page, table, STYLE_PLAIN, result_remark(draft, row));
        if (has_runs)
            page_phrase(page, table, STYLE_NUMBER, count_text(draft->arena, row->searches->runs));
    }
}

void part_searches(Draft *draft) {
    const Design *design = draft->statistics->design;
    if (design->searched_count == 0 || (design_is_fit(design) && design->run_count == 1)) return;
    page_add(draft->page, BLOCK_HEADING, "Searches");
    if (draft->statistics->runs <= LISTED_SEARCHES) list_searches(draft);
    draw_responses(draft, true);
    for (int s = 0; s < design->searched_count; s++) {
        describe_search(draft, design->searched[s], &draft->statistics->searches[s]);
    }
}
