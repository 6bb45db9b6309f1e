#include "run/stored/saved.h"

#include "base/count.h"
#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUMMARY_BYTE_LIMIT = 1 << 28 };

const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

double member_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(member(object, key));
}

const char *member_text(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(member(object, key));
    return text ? text : "";
}

cJSON *saved_summary_read(const char *folder, Diagnostics *diag) {
    Arena scratch = {0};
    const char *path = arena_printf(&scratch, "%s/summary.json", folder);
    size_t length = 0;
    const char *text = file_read(&scratch, path, SUMMARY_BYTE_LIMIT, &length, (Span){0}, diag);
    cJSON *summary = text ? cJSON_ParseWithLength(text, length) : NULL;
    if (text && !cJSON_IsObject(member(summary, "measures"))) {
        diag_error(diag, (Span){0}, "'%s' is damaged, or is not a summary of sweep", path);
        cJSON_Delete(summary);
        summary = NULL;
    }
    arena_free(&scratch);
    return summary;
}

uint64_t saved_fingerprint(const cJSON *summary) {
    return strtoull(member_text(summary, "fingerprint"), NULL, 16);
}

bool saved_output_read(SavedOutput *saved, const char *folder, Arena *arena, Diagnostics *diag) {
    static const char *const TEXT_COLUMNS[] = {"case", "outcome", "status", "note", NULL};
    *saved = (SavedOutput){.folder = folder};
    const char *path = arena_printf(arena, "%s/results.csv", folder);
    if (access(path, F_OK) != 0) {
        return diag_error(diag, (Span){0},
                          "'%s' is not the output folder of a finished study: it has no "
                          "results.csv",
                          folder);
    }
    saved->summary = saved_summary_read(folder, diag);
    saved->table = saved->summary ? sheet_read(arena, path, TEXT_COLUMNS, (Span){0}, diag) : NULL;
    if (!saved->table) return false;
    if (!saved_column(saved, "run") || !saved_column(saved, "status")) {
        return diag_error(diag, (Span){0}, "'%s' is damaged: it lacks the column 'run' or 'status'",
                          path);
    }
    const size_t count = saved->table->row_count;
    const double total = member_number(member(saved->summary, "runs"), "total");
    if (total != (double)count) {
        return diag_error(diag, (Span){0},
                          "'%s' is damaged: it has %s, and its summary tells of %g", path,
                          counted(arena, count, "run"), total);
    }
    const SheetColumn *status = saved_column(saved, "status");
    for (size_t row = 0; row < count; row++) {
        if (*saved_text(status, row)) continue;
        return sheet_error(diag, saved->table, row, -1, "this row is cut short: it has no status");
    }
    return true;
}

void saved_output_free(SavedOutput *saved) {
    cJSON_Delete(saved->summary);
    saved->summary = NULL;
}

const SheetColumn *saved_column(const SavedOutput *saved, const char *name) {
    for (int i = 0; i < saved->table->column_count; i++) {
        if (strcmp(saved->table->columns[i].name, name) == 0) return &saved->table->columns[i];
    }
    return NULL;
}

const char *saved_text(const SheetColumn *column, size_t row) {
    return column && column->text ? column->text[row] : "";
}

bool saved_unit_converts(const Unit *from, const Unit *to) {
    return !*from->text || !*to->text ||
           (dimension_equal(from->dimension, to->dimension) && !unit_clash(from, to));
}
