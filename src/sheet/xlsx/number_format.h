// A cell's number format matters: a spreadsheet turns a typed 1.5 into a date and 5% into 0.05,
// and may show a unit that is not in the cell.
#ifndef SWEEP_SHEET_XLSX_NUMBER_FORMAT_H
#define SWEEP_SHEET_XLSX_NUMBER_FORMAT_H

#include "base/arena.h"
#include "sheet/grid.h"

typedef enum Display { DISPLAY_NUMBER, DISPLAY_PERCENTAGE, DISPLAY_DATE, DISPLAY_DURATION } Display;

// Zeroed, it shows a plain number.
typedef struct NumberFormat {
    Display display;
    const char *unit; // or NULL
    int thousands;    // how often the number is divided by 1000 to be shown with its unit
} NumberFormat;

NumberFormat number_format_built_in(size_t id);
NumberFormat number_format_read(Arena *arena, const char *code);
// Replaces a stored number by the cell that it is shown as, and gives that cell's kind.
CellKind number_format_apply(NumberFormat format, bool dates_from_1904, Text *value);

#endif
