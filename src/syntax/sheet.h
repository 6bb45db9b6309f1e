// A table as a spreadsheet saves it (delimited text or .xlsx), with its header found.
#ifndef SWEEP_SYNTAX_SHEET_H
#define SWEEP_SYNTAX_SHEET_H

#include "base/arena.h"
#include "base/diagnostics.h"

#include <stdint.h>

typedef struct SheetColumn {
    const char *name;
    const char *unit;  // from "name [unit]" or a row of units; "" if there is none
    double *numbers;   // one a row; NaN where the cell is empty or is not a number
    const char **text; // one a row, "" where empty; NULL if every cell is a number or empty
} SheetColumn;

typedef struct Sheet {
    const char *path;
    SheetColumn *columns;
    int column_count;
    size_t row_count;
    const uint32_t *lines; // each row's line in the file, for messages
    uint32_t header_line;
    uint64_t hash; // of the file's bytes
} Sheet;

// Columns named in `text_columns` (NULL-terminated, may be NULL) keep their text as typed even if
// it looks like numbers. NULL after an error.
const Sheet *sheet_read(Arena *arena, const char *path, const char *const *text_columns,
                        Span named_at, Diagnostics *diag);

// Reports an error that names the cell: file, line and column. Returns false.
__attribute__((format(printf, 5, 6))) bool
sheet_error(Diagnostics *diag, const Sheet *sheet, size_t row, int column, const char *format, ...);

#endif
