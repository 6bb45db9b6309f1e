// A table as a spreadsheet saves it (delimited text or .xlsx), with its header found.
#ifndef SWEEP_SHEET_SHEET_H
#define SWEEP_SHEET_SHEET_H

#include "base/arena.h"
#include "base/diagnostics.h"

#include <stdint.h>

// Why a column's unit may not be what its writer meant. That matters only if the column is used.
typedef enum UnitDoubt {
    DOUBT_NONE,
    DOUBT_REMARK,  // "force (left)": most likely no unit
    DOUBT_IN_NAME, // "time_ms": a unit, unless the formulas do their own converting
    DOUBT_UNIT,    // "p (psig)", "T (F)": a unit that is unknown, or one of two
} UnitDoubt;

typedef struct SheetColumn {
    const char *name;  // "column 1", "column 2" and so on if the table has no header
    const char *unit;  // from "name [unit]", a row of units or the cells; "" if there is none
    double *numbers;   // one a row; NaN where the cell is empty or is not a finite number
    const char **text; // one a row, "" where empty; NULL if every cell is a number or empty
    int position;      // in the file, from 0
    bool is_pure;      // it has no unit, and says so by "1"
    UnitDoubt doubt;
    const char *doubt_text; // the cause and its cure
} SheetColumn;

typedef struct Sheet {
    const char *path;
    const char *tab; // the worksheet's name; NULL for a text file
    SheetColumn *columns;
    int column_count;
    size_t row_count;
    const uint32_t *lines; // each row's line in the file, for messages
    uint32_t header_line;
    uint64_t hash; // of the file's bytes
} Sheet;

// Columns named in `text_columns` (NULL-terminated, may be NULL) keep their text as typed even if
// it looks like numbers. "book.xlsx#Name" chooses a worksheet. NULL after an error.
const Sheet *sheet_read(Arena *arena, const char *path, const char *const *text_columns,
                        Span named_at, Diagnostics *diag);

enum { SHEET_MAX_PICKS = 3 };

typedef struct SheetRequest {
    const char *const *text_columns;
    // Reads only these columns, each by its heading or its place in the file from 1, and gives them
    // in this order. A last one that is NULL is the next column of numbers.
    const char *picks[SHEET_MAX_PICKS];
    int pick_count;
    // A grid, with one argument down its side and another along its top, becomes three columns.
    bool unfolds_grid;
} SheetRequest;

const Sheet *sheet_read_as(Arena *arena, const char *path, const SheetRequest *request,
                           Span named_at, Diagnostics *diag);

// As sheet_read, from a file's bytes.
const Sheet *sheet_decode(Arena *arena, const char *path, const void *bytes, size_t length,
                          const char *const *text_columns, Diagnostics *diag);

// Reports an error that names the cell: file, line and column. A row beyond the last means the
// header, and a negative column the whole row. Returns false.
__attribute__((format(printf, 5, 6))) bool
sheet_error(Diagnostics *diag, const Sheet *sheet, size_t row, int column, const char *format, ...);
// Reports a column's doubt about its unit as an error, and returns false; or as a warning.
bool sheet_report_doubt(Diagnostics *diag, const Sheet *sheet, int column, bool is_error);

#endif
