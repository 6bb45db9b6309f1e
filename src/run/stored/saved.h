// The results.csv and summary.json in a study's output folder, read back.
#ifndef SWEEP_RUN_STORED_SAVED_H
#define SWEEP_RUN_STORED_SAVED_H

#include "sheet/sheet.h"
#include "syntax/unit.h"

#include <cjson/cJSON.h>

typedef struct SavedOutput {
    const char *folder;
    const Sheet *table;
    cJSON *summary;
} SavedOutput;

// False after an error. End it with saved_output_free either way.
bool saved_output_read(SavedOutput *saved, const char *folder, Arena *arena, Diagnostics *diag);
void saved_output_free(SavedOutput *saved);
// Only the summary, to be freed by cJSON_Delete. NULL after an error.
cJSON *saved_summary_read(const char *folder, Diagnostics *diag);
uint64_t saved_fingerprint(const cJSON *summary);

// NULL if there is none.
const SheetColumn *saved_column(const SavedOutput *saved, const char *name);
// "" where the cell is empty or the column is NULL.
const char *saved_text(const SheetColumn *column, size_t row);
// Whether a column in the one unit can be given in the other. One without a unit is in SI.
bool saved_unit_converts(const Unit *from, const Unit *to);

// These take NULL for an object, and give NULL, NaN or "" for what is absent or of another type.
const cJSON *member(const cJSON *object, const char *key);
double member_number(const cJSON *object, const char *key);
const char *member_text(const cJSON *object, const char *key);

#endif
