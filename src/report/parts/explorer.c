// The drawn and the listed rows as JSON, for the script of report.html. web/data.js describes the
// format.
#include "report/page/escape.h"
#include "report/parts/draft.h"
#include "report/plots/panels.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The page keeps so many more digits than the report's tables show.
enum { SPARE_DIGITS = 2 };

// The survey's rows, and after them the listed ones.
typedef struct PageRows {
    const Survey *survey;
    const Row **rows;
    size_t count;
} PageRows;

static int compare_runs(const void *a, const void *b) {
    const uint64_t first = (*(const Row *const *)a)->run, second = (*(const Row *const *)b)->run;
    return (first > second) - (first < second);
}

static PageRows gather_rows(Draft *draft) {
    const Survey *survey = &draft->survey;
    const size_t listed = (size_t)draft->listed_count;
    PageRows all = {survey, ARENA_NEW(draft->arena, const Row *, survey->row_count + listed), 0};
    for (size_t r = 0; r < survey->row_count; r++) {
        all.rows[all.count++] = &survey->rows[r];
    }
    if (listed == 0) return all;
    const Row **sorted = arena_copy(draft->arena, draft->listed, listed, sizeof(Row *));
    qsort(sorted, listed, sizeof(Row *), compare_runs);
    for (size_t i = 0; i < listed; i++) {
        if (i == 0 || sorted[i]->run != sorted[i - 1]->run) all.rows[all.count++] = sorted[i];
    }
    return all;
}

static void add_member(Text *out, const char *key, const char *text) {
    text_printf(out, "\"%s\":", key);
    escape_json(out, text);
    text_add(out, ",");
}

static void begin_column(Text *out, const char *label, const char *role) {
    text_add(out, "{");
    add_member(out, "label", label);
    add_member(out, "role", role);
}

static int shown_digits(const Survey *survey, Variable variable) {
    const ColumnStatistics *column = variable_statistics(survey, variable);
    return digits_to_tell_apart(column->min, column->max);
}

static Text format_column(const Survey *survey, Variable variable) {
    const int digits = shown_digits(survey, variable) + SPARE_DIGITS;
    const double *values = survey_column(survey, variable);
    Text numbers = {0};
    for (size_t r = 0; r < survey->row_count; r++) {
        if (r > 0) text_add_bytes(&numbers, ",", 1);
        figure_add_json(&numbers, values[r], digits);
    }
    return numbers;
}

void draft_format_columns(Draft *draft) {
    const int count = draft->study->axis_count + draft->study->measure_count;
    draft->columns = ARENA_NEW(draft->arena, Text, count);
    for (Variable variable = 0; variable < count; variable++) {
#pragma omp task default(none) firstprivate(draft, variable)
        draft->columns[variable] = format_column(&draft->survey, variable);
    }
}

static void add_numbers(Text *out, const PageRows *all, Variable variable, const Text *drawn) {
    const Survey *survey = all->survey;
    const bool is_measure = variable >= survey->study->axis_count;
    const char *role =
        is_measure || axis_is_searched(&survey->study->axes[variable]) ? "result" : "parameter";
    const Factor *factor = survey_factor(survey, variable);
    const int digits = shown_digits(survey, variable);
    begin_column(out, variable_label(survey, variable), factor ? "factor" : role);
    add_member(out, "unit", variable_unit(survey->study, variable)->text);
    text_printf(out, "\"digits\":[%d,%d],\"log\":%s,\"values\":[", digits, digits + SPARE_DIGITS,
                variable_scale(survey, variable).logarithmic ? "true" : "false");
    text_add_bytes(out, drawn->data, drawn->length);
    for (size_t r = survey->row_count; r < all->count; r++) {
        text_add_bytes(out, ",", 1);
        figure_add_json(out, variable_value(survey->study, all->rows[r], variable),
                        digits + SPARE_DIGITS);
    }
    text_add(out, "]},\n");
}

typedef const char *(*CellText)(const Survey *survey, const Row *row, int index);

// A cell that repeats the one above is written as 0.
static void add_texts(Text *out, const PageRows *all, const char *label, const char *role,
                      CellText cell, int index) {
    begin_column(out, label, role);
    text_add(out, "\"texts\":[");
    const char *above = NULL;
    for (size_t r = 0; r < all->count; r++) {
        const char *text = cell(all->survey, all->rows[r], index);
        if (r > 0) text_add_bytes(out, ",", 1);
        if (above && (text == above || strcmp(text, above) == 0)) {
            text_add_bytes(out, "0", 1);
        } else {
            escape_json(out, text);
        }
        above = text;
    }
    text_add(out, "]},\n");
}

static const char *case_cell(const Survey *survey, const Row *row, int is_factor) {
    if (row->case_name && *row->case_name) return row->case_name;
    if (!is_factor) return "";
    return count_text(survey->arena, design_place(survey->statistics->design, row->run, 0) + 1);
}

static const char *check_cell(const Survey *survey, const Row *row, int check) {
    static const char *const VERDICTS[] = {
        [VERDICT_NONE] = "", [VERDICT_PASS] = "pass", [VERDICT_FAIL] = "fail"};
    (void)survey;
    return VERDICTS[row->checks[check].verdict];
}

static const char *ending_cell(const Survey *survey, const Row *row, Variable variable) {
    if (variable == VARIABLE_OUTCOME) return row_outcome_name(survey->study, row);
    return variable == VARIABLE_STATUS ? status_name(row->status) : row->note;
}

static void add_columns(Text *out, const Draft *draft, const PageRows *all) {
    const Survey *survey = &draft->survey;
    const Study *study = draft->study;
    text_add(out, "\"columns\":[\n");
    begin_column(out, "run", "run");
    text_add(out, "\"values\":[");
    for (size_t r = 0; r < all->count; r++) {
        if (r > 0) text_add_bytes(out, ",", 1);
        figure_add_whole(out, all->rows[r]->run);
    }
    text_add(out, "]},\n");
    const bool cases_are_factor = survey->factor_count > 0 && survey->factors[0].scale.names;
    if (cases_are_factor || study->case_names) {
        add_texts(out, all, "case", cases_are_factor ? "factor" : "parameter", case_cell,
                  cases_are_factor);
    }
#pragma omp taskwait
    for (Variable v = 0; v < study->axis_count + study->measure_count; v++) {
        add_numbers(out, all, v, &draft->columns[v]);
    }
    for (int c = 0; c < study->check_count; c++) {
        add_texts(out, all, arena_printf(draft->arena, "check:%s", study->checks[c].name), "check",
                  check_cell, c);
    }
    add_texts(out, all, "outcome", "outcome", ending_cell, VARIABLE_OUTCOME);
    add_texts(out, all, "status", "status", ending_cell, VARIABLE_STATUS);
    add_texts(out, all, "note", "note", ending_cell, VARIABLE_NONE);
    out->length -= 2; // the last comma
    text_add(out, "]");
}

static void add_colours(Text *out, const Survey *survey) {
    text_printf(out, "\"verdicts\":[[\"pass\",\"#%06x\"],[\"fail\",\"#%06x\"]],\"outcomes\":[",
                status_colour(survey, STATUS_PASS), status_colour(survey, STATUS_FAIL));
    for (int o = 0; o < survey->findings->outcome_count; o++) {
        const OutcomeTally *outcome = &survey->findings->outcomes[o];
        text_add(out, o > 0 ? ",[" : "[");
        escape_json(out, outcome->name);
        text_printf(out, ",\"#%06x\"]", outcome_colour(survey, outcome));
    }
    text_add(out, "],");
}

// A page below the working folder finds that from its own address, and so holds no path that would
// be wrong or private once it is passed on.
static void add_command(Text *out, const Execution *execution) {
    add_member(out, "study", execution->study_arguments);
    add_member(out, "folder", execution->folder);
    char home[PATH_MAX];
    const bool lies_below = execution->folder[0] != '/' && !strstr(execution->folder, "..");
    if (!lies_below && getcwd(home, sizeof home)) add_member(out, "home", home);
}

void part_explorer(Draft *draft) {
    const Survey *survey = &draft->survey;
    const Statistics *statistics = draft->statistics;
    const PageRows all = gather_rows(draft);
    Text *out = &draft->page->data;
    text_printf(out, "{\"total\":%llu,\"failed\":%llu,\"drawn\":%zu,\"grid\":%s,",
                (unsigned long long)statistics->runs,
                (unsigned long long)(statistics->runs - statistics->by_status[STATUS_PASS]),
                survey->row_count, survey->is_grid ? "true" : "false");
    add_command(out, draft->request->execution);
    add_colours(out, survey);
    add_columns(out, draft, &all);
    text_add(out, "}");
    if (survey->row_count > 1) page_add(draft->page, BLOCK_EXPLORER, NULL);
}
