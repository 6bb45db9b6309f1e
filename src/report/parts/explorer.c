// The drawn rows as JSON, for the script of report.html. web/data.js describes the format.
#include "report/page/escape.h"
#include "report/parts/draft.h"

#include <string.h>

static void begin_column(Text *out, const char *label, const char *role) {
    text_add(out, "{\"label\":");
    escape_json(out, label);
    text_printf(out, ",\"role\":\"%s\",", role);
}

static Text format_column(const Survey *survey, Variable variable) {
    const ColumnStatistics *column = variable_statistics(survey, variable);
    const int digits = digits_to_tell_apart(column->min, column->max) + 2;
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

static void add_numbers(Text *out, const Survey *survey, Variable variable, const Text *numbers) {
    const bool is_measure = variable >= survey->study->axis_count;
    const char *role =
        is_measure || axis_is_searched(&survey->study->axes[variable]) ? "result" : "parameter";
    const Factor *factor = survey_factor(survey, variable);
    begin_column(out, variable_label(survey, variable), factor ? "factor" : role);
    text_printf(out, "\"log\":%s,\"values\":[",
                variable_scale(survey, variable).logarithmic ? "true" : "false");
    text_add_bytes(out, numbers->data, numbers->length);
    text_add(out, "]},\n");
}

typedef const char *(*CellText)(const Survey *survey, size_t row, int index);

// A cell that repeats the one above is written as 0.
static void add_texts(Text *out, const Survey *survey, const char *label, const char *role,
                      CellText cell, int index) {
    begin_column(out, label, role);
    text_add(out, "\"texts\":[");
    const char *above = NULL;
    for (size_t r = 0; r < survey->row_count; r++) {
        const char *text = cell(survey, r, index);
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

static const char *case_cell(const Survey *survey, size_t row, int is_factor) {
    if (is_factor) return survey->factors[0].scale.names[survey->factors[0].levels[row]];
    return survey->rows[row].case_name ? survey->rows[row].case_name : "";
}

static const char *check_cell(const Survey *survey, size_t row, int check) {
    static const char *const VERDICTS[] = {
        [VERDICT_NONE] = "", [VERDICT_PASS] = "pass", [VERDICT_FAIL] = "fail"};
    return VERDICTS[survey->rows[row].checks[check].verdict];
}

static const char *ending_cell(const Survey *survey, size_t index, Variable variable) {
    const Row *row = &survey->rows[index];
    if (variable == VARIABLE_OUTCOME) return row_outcome_name(survey->study, row);
    return variable == VARIABLE_STATUS ? status_name(row->status) : row->note;
}

void part_explorer(Draft *draft) {
    const Survey *survey = &draft->survey;
    const Study *study = draft->study;
    Text out = {0};
    text_printf(&out, "{\"total\":%llu,\"grid\":%s,\"columns\":[\n",
                (unsigned long long)draft->statistics->runs, survey->is_grid ? "true" : "false");
    begin_column(&out, "run", "run");
    text_add(&out, "\"values\":[");
    for (size_t r = 0; r < survey->row_count; r++) {
        if (r > 0) text_add_bytes(&out, ",", 1);
        figure_add_whole(&out, survey->rows[r].run);
    }
    text_add(&out, "]},\n");
    const bool cases_are_factor = survey->factor_count > 0 && survey->factors[0].scale.names;
    if (cases_are_factor || study->case_names) {
        add_texts(&out, survey, "case", cases_are_factor ? "factor" : "parameter", case_cell,
                  cases_are_factor);
    }
#pragma omp taskwait
    for (Variable v = 0; v < study->axis_count + study->measure_count; v++) {
        add_numbers(&out, survey, v, &draft->columns[v]);
    }
    for (int c = 0; c < study->check_count; c++) {
        add_texts(&out, survey, arena_printf(draft->arena, "check:%s", study->checks[c].name),
                  "check", check_cell, c);
    }
    add_texts(&out, survey, "outcome", "ending", ending_cell, VARIABLE_OUTCOME);
    add_texts(&out, survey, "status", "ending", ending_cell, VARIABLE_STATUS);
    add_texts(&out, survey, "note", "note", ending_cell, VARIABLE_NONE);
    out.length -= 2; // the last comma
    text_add(&out, "],\"replay\":");
    escape_json(&out, arena_printf(draft->arena, "sweep trace %s --run ",
                                   draft->request->execution->study_arguments));
    text_add(&out, "}");
    draft->page->data = out;
    if (survey->row_count > 1) page_add(draft->page, BLOCK_EXPLORER, NULL);
}
