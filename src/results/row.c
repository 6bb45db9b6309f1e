#include "results/row.h"

#include <string.h>

const char *status_name(Status status) {
    static const char *const NAMES[] = {"pass", "fail", "error"};
    return NAMES[status];
}

const char *row_outcome_name(const Study *study, const Row *row) {
    if (!row->solved) return "";
    return row->outcome < 0 ? "end" : study->model->events[row->outcome].name;
}

const int *kept_results(const Study *study, Arena *arena, int *count) {
    const int *results = judged_results(study, arena, count);
    if (*count > KEPT_RESULT_LIMIT) *count = 0;
    return results;
}

Row *row_copy(const Study *study, const Row *row, Arena *arena) {
    Row *copy = arena_copy(arena, row, 1, sizeof *row);
    copy->parameters =
        arena_copy(arena, row->parameters, (size_t)study->axis_count, sizeof(double));
    copy->measures = arena_copy(arena, row->measures, (size_t)study->measure_count, sizeof(double));
    copy->checks = arena_copy(arena, row->checks, (size_t)study->check_count, sizeof(CheckResult));
    copy->note = arena_string(arena, row->note, strlen(row->note));
    copy->results = NULL;
    copy->result_count = 0;
    if (row->searches) {
        size_t count = 0;
        for (int i = 0; i < study->axis_count; i++)
            count += axis_is_searched(&study->axes[i]);
        copy->searches = arena_copy(arena, row->searches, count, sizeof(SearchResult));
    }
    return copy;
}
