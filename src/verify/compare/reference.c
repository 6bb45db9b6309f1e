#include "verify/compare/reference.h"

#include <string.h>

void comparison_fail(Comparison *comparison, Arena *arena, const char *format, ...) {
    if (comparison->detail_count >= COMPARISON_DETAILS) return;
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    if (comparison->grade != GRADE_FAIL) {
        comparison->message = reason;
    } else {
        *ARENA_PUSH(arena, comparison->details, comparison->detail_count) = reason;
    }
    comparison->grade = GRADE_FAIL;
}

const Sheet *reference_read(Comparison *comparison, const char *const *text_columns, Arena *arena) {
    Diagnostics diag = {0};
    const Sheet *sheet = sheet_read(arena, comparison->path, text_columns, (Span){0}, &diag);
    if (!sheet) {
        const char *text = text_string(&diag.text);
        const char *label = strstr(text, "error: ");
        const char *cause = label ? label + strlen("error: ") : text;
        const int place = label && strstr(text, comparison->path) == text ? (int)(label - text) : 0;
        comparison_fail(comparison, arena, "%.*s%.*s", place, text, (int)strcspn(cause, "\n"),
                        cause);
    }
    diag_free(&diag);
    return sheet;
}

bool reference_unit(Comparison *comparison, const SheetColumn *column, const Unit *expected,
                    const Unit *otherwise, Unit *unit, Arena *arena) {
    *unit = *otherwise;
    // The unit that is expected settles a doubt, but not the loss of one.
    if (column->doubt == DOUBT_UNIT && (!*column->unit || !*expected->text)) {
        comparison_fail(comparison, arena, "%s: %s", comparison->path, column->doubt_text);
        return false;
    }
    if (!*column->unit) return true;
    const char *problem = unit_parse(arena, column->unit, unit);
    if (problem) {
        comparison_fail(comparison, arena, "column '%s' of %s: %s", column->name, comparison->path,
                        problem);
        return false;
    }
    if (!*expected->text || dimension_equal(unit->dimension, expected->dimension)) return true;
    comparison_fail(comparison, arena, "column '%s' of %s is in %s, which does not convert to %s",
                    column->name, comparison->path, column->unit, expected->text);
    return false;
}
