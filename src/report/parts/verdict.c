// Whether the study passed, and how each check fared.
#include "report/parts/compared.h"

#include <math.h>
#include <string.h>

enum { AXES_NAMED = 6 };

static Phrase grade_phrase(Grade grade) {
    if (grade == GRADE_SKIPPED) return (Phrase){STYLE_PLAIN, "skipped"};
    return grade == GRADE_PASS ? (Phrase){STYLE_GOOD, "pass"} : (Phrase){STYLE_BAD, "fail"};
}

static void add_reasons(Draft *draft) {
    const Findings *findings = draft->findings;
    Page *page = draft->page;
    Block *list = page_add(page, BLOCK_LIST, NULL);
    for (int c = 0; c < draft->study->check_count; c++) {
        if (findings->checks[c].grade == GRADE_PASS) continue;
        page_phrase(page, list, STYLE_PLAIN,
                    arena_printf(draft->arena, "Check %s: %s", draft->study->checks[c].name,
                                 findings->checks[c].message));
    }
    for (int c = 0; c < findings->overall_count; c++) {
        const OverallTally *tally = &findings->overall[c];
        if (tally->grade == GRADE_PASS) continue;
        page_phrase(page, list, STYLE_PLAIN,
                    arena_printf(draft->arena, "Overall check %s: %s", tally->check->check.name,
                                 tally->message));
    }
    for (int c = 0; c < findings->comparison_count; c++) {
        const Comparison *comparison = &findings->comparisons[c];
        if (comparison->grade == GRADE_PASS) continue;
        page_phrase(
            page, list, STYLE_PLAIN,
            arena_printf(draft->arena, "The %s: %s", comparison->name, comparison->message));
    }
    if (findings->first_error) {
        page_phrase(page, list, STYLE_PLAIN,
                    arena_printf(draft->arena, "First error: %s (%s)", findings->first_error->note,
                                 draft_run_text(draft, findings->first_error->run)));
    }
    for (int w = 0; w < findings->warning_count; w++) {
        page_phrase(page, list, STYLE_PLAIN,
                    arena_printf(draft->arena, "Warning: %s", findings->warnings[w]));
    }
    if (list->phrase_count == 0) page->block_count--;
}

static const char *count_runs(const Draft *draft) {
    const Findings *findings = draft->findings;
    Arena *arena = draft->arena;
    if (findings->passed_runs == findings->runs) {
        const bool checked = draft->study->check_count > 0;
        if (findings->runs == 1) return checked ? "The one run passed." : "The one run was solved.";
        return arena_printf(arena, "All %s %s.", figure_runs(arena, findings->runs),
                            checked ? "passed" : "were solved");
    }
    const char *text = arena_printf(arena, "Of %s, %s passed", figure_runs(arena, findings->runs),
                                    count_text(arena, findings->passed_runs));
    if (findings->failed_runs > 0) {
        text = arena_printf(arena, "%s%s %s failed a check", text,
                            findings->error_runs > 0 ? "," : " and",
                            count_text(arena, findings->failed_runs));
    }
    if (findings->error_runs == 0) return arena_printf(arena, "%s.", text);
    return arena_printf(arena, "%s and %s ended in an error.", text,
                        count_text(arena, findings->error_runs));
}

static const char *varied_text(const Draft *draft, int index) {
    const Axis *axis = &draft->study->axes[index];
    const ColumnStatistics *column = &draft->statistics->axes[index];
    if (!(column->min <= column->max)) return arena_printf(draft->arena, "no %s", axis->name);
    const char *high = figure_with_unit(
        draft->arena, column->max, digits_to_tell_apart(column->min, column->max), axis->unit.text);
    if (column->min == column->max) return arena_printf(draft->arena, "%s = %s", axis->name, high);
    return arena_printf(draft->arena, "%s from %s to %s", axis->name,
                        variable_figure(&draft->survey, index, column->min), high);
}

// A sentence that lists the axes that were searched, or the others; or nothing.
static const char *axes_text(const Draft *draft, const char *lead, bool searched) {
    const char *text = "";
    for (int a = 0, named = 0; a < draft->study->axis_count; a++) {
        if (axis_is_searched(&draft->study->axes[a]) != searched) continue;
        if (named++ == AXES_NAMED) return arena_printf(draft->arena, "%s and more. ", text);
        text = arena_printf(draft->arena, "%s%s %s", *text ? text : lead, *text ? "," : "",
                            varied_text(draft, a));
    }
    return *text ? arena_printf(draft->arena, "%s. ", text) : "";
}

// Runs can pass every check and still end in a crash.
static void add_gist(Draft *draft) {
    const Findings *findings = draft->findings;
    const char *outcomes = "";
    for (int o = 0; o < findings->outcome_count && findings->outcome_count > 1; o++) {
        outcomes = arena_printf(
            draft->arena, "%s %s %s%s",
            o ? outcomes : "Outcomes:", count_text(draft->arena, findings->outcomes[o].count),
            findings->outcomes[o].name, o + 1 < findings->outcome_count ? "," : ". ");
    }
    const char *text = arena_printf(draft->arena, "%s%s%s", axes_text(draft, "Varied:", false),
                                    axes_text(draft, "Found:", true), outcomes);
    if (*text) page_paragraph(draft->page, "%.*s", (int)strlen(text) - 1, text);
}

// The share of all runs counts those that `where` leaves out as passes.
static void add_partial_shares(Draft *draft) {
    const Statistics *statistics = draft->statistics;
    for (int c = 0; c < draft->study->check_count; c++) {
        const CheckTally *tally = &draft->findings->checks[c];
        const uint64_t applied = tally->passed + tally->failed;
        if (draft->study->checks[c].where == EXPR_ONE || applied == 0 ||
            applied == statistics->runs)
            continue;
        const double share = (double)tally->passed / (double)applied;
        const Interval interval = share_interval(statistics, share, applied);
        page_paragraph(draft->page,
                       "Check %s applies to %s only. Among those the share that pass it is %s, "
                       "with a 95 %% interval of %s to %s.",
                       draft->study->checks[c].name, figure_runs(draft->arena, applied),
                       figure_percent(draft->arena, share),
                       figure_percent(draft->arena, interval.low),
                       figure_percent(draft->arena, interval.high));
    }
}

static bool has_checks(const Draft *draft) {
    const Findings *findings = draft->findings;
    return draft->study->check_count + findings->overall_count + findings->comparison_count > 0;
}

void part_verdict(Draft *draft) {
    const Findings *findings = draft->findings;
    const Statistics *statistics = draft->statistics;
    Block *verdict =
        page_paragraph(draft->page, "%s%s", count_runs(draft),
                       has_checks(draft) ? "" : " The study has no check and no baseline.");
    page_phrase(draft->page, verdict, findings->passed ? STYLE_GOOD : STYLE_BAD,
                findings->passed ? "Passed." : "Failed.");
    add_reasons(draft);
    add_gist(draft);
    if (statistics->draws == 0 || draft->study->check_count == 0) return;
    // Beside a stated yield, a share of 100 % would be taken for that.
    if (findings->overall_count > 0 && findings->passed_runs == findings->runs) return;
    page_paragraph(draft->page,
                   "The share of runs that pass is %s, with a 95 %% interval of %s to %s "
                   "(Wilson's, for %s independent draws).",
                   figure_percent(draft->arena, statistics->pass_share),
                   figure_percent(draft->arena, statistics->pass_interval.low),
                   figure_percent(draft->arena, statistics->pass_interval.high),
                   count_text(draft->arena, statistics->draws));
    add_partial_shares(draft);
}

// More nines or noughts than these say nothing.
static const char *margin_text(const Draft *draft, double margin) {
    if (margin > 0.9999 && margin < 1) return "> 99.99 %";
    return margin < -100 ? "< -10,000 %" : figure_percent(draft->arena, margin);
}

// Where all runs pass and none has a margin, none is worse than another.
static bool has_worst_run(const CheckTally *tally, int index) {
    return tally->worst && (tally->failed > 0 || !isnan(tally->worst->checks[index].margin));
}

static void add_check_row(Draft *draft, Block *table, int index, const char *compared) {
    const Check *check = &draft->study->checks[index];
    const CheckTally *tally = &draft->findings->checks[index];
    const CheckResult worst =
        tally->worst ? tally->worst->checks[index] : (CheckResult){VERDICT_NONE, NAN, NAN, NAN};
    Page *page = draft->page;
    const Phrase grade = grade_phrase(tally->grade);
    page_phrase(page, table, STYLE_PLAIN, check->name);
    page_phrase(page, table, grade.style, grade.text);
    page_phrase(page, table, STYLE_NUMBER,
                arena_printf(draft->arena, "%s of %s", count_text(draft->arena, tally->passed),
                             count_text(draft->arena, tally->passed + tally->failed)));
    page_phrase(page, table, STYLE_NUMBER, margin_text(draft, worst.margin));
    page_phrase(page, table, STYLE_PLAIN, compared);
    const char *no_worst = tally->worst ? "" : "applies to no run";
    page_phrase(page, table, STYLE_PLAIN,
                has_worst_run(tally, index) ? draft_run_text(draft, tally->worst->run) : no_worst);
}

static void add_check_table(Draft *draft) {
    Page *page = draft->page;
    Block *table = page_table(page, "Check|Verdict|Runs passing|Margin|Compared|Worst run");
    Text commands = {0};
    const char **compared = compared_texts(draft);
    for (int c = 0; c < draft->study->check_count; c++) {
        add_check_row(draft, table, c, compared[c]);
        const Row *worst = draft->findings->checks[c].worst;
        if (!has_worst_run(&draft->findings->checks[c], c)) continue;
        text_printf(&commands, "%s%s  # %s", commands.length ? "\n" : "",
                    draft_replay(draft, worst->run), draft->study->checks[c].name);
    }
    page_paragraph(page,
                   "The margin is the share of its allowance that the worst run leaves "
                   "unused: below 0, it fails.%s",
                   commands.length ? " To replay each check's worst run:" : "");
    if (commands.length) {
        page_add(page, BLOCK_COMMANDS, arena_string(draft->arena, commands.data, commands.length));
    }
    text_free(&commands);
    page_add(page, BLOCK_FOLD, "What each check asks");
    table = page_table(page, "Check|Condition");
    for (int c = 0; c < draft->study->check_count; c++) {
        page_phrase(page, table, STYLE_PLAIN, draft->study->checks[c].name);
        page_phrase(page, table, STYLE_CODE, draft->study->checks[c].text);
    }
    page_add(page, BLOCK_UNFOLD, NULL);
}

static void add_overall_table(Draft *draft) {
    Page *page = draft->page;
    Block *table = page_table(page, "Overall check|Verdict|Margin|Condition|Found");
    for (int c = 0; c < draft->findings->overall_count; c++) {
        const OverallTally *tally = &draft->findings->overall[c];
        const Phrase grade = grade_phrase(tally->grade);
        Text found = {0};
        text_printf(&found, "Over %s:", figure_runs(draft->arena, tally->aggregates[0].runs));
        for (int a = 0; a < tally->check->aggregate_count; a++)
            text_printf(&found, " %s.", tally->aggregates[a].message);
        page_phrase(page, table, STYLE_PLAIN, tally->check->check.name);
        page_phrase(page, table, grade.style, grade.text);
        page_phrase(page, table, STYLE_NUMBER, margin_text(draft, tally->margin));
        page_phrase(page, table, STYLE_CODE, tally->check->check.text);
        page_phrase(page, table, STYLE_PLAIN, arena_string(draft->arena, found.data, found.length));
        text_free(&found);
    }
}

static void add_comparison(Draft *draft, const Comparison *comparison) {
    Block *line = page_paragraph(draft->page, "The %s (%s): %s", comparison->name, comparison->path,
                                 comparison->message);
    const Phrase grade = grade_phrase(comparison->grade);
    if (comparison->grade != GRADE_SKIPPED) page_phrase(draft->page, line, grade.style, grade.text);
    if (comparison->detail_count == 0) return;
    Block *list = page_add(draft->page, BLOCK_LIST, NULL);
    for (int d = 0; d < comparison->detail_count; d++) {
        page_phrase(draft->page, list, STYLE_PLAIN, comparison->details[d]);
    }
}

void part_checks(Draft *draft) {
    if (!has_checks(draft)) return;
    page_add(draft->page, BLOCK_HEADING, "Checks");
    if (draft->findings->overall_count > 0) add_overall_table(draft);
    if (draft->study->check_count > 0) add_check_table(draft);
    for (int c = 0; c < draft->findings->comparison_count; c++) {
        add_comparison(draft, &draft->findings->comparisons[c]);
    }
}
