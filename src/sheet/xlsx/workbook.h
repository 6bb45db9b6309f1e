// An .xlsx workbook: finding its parts, and the sheet that holds the table.
#ifndef SWEEP_SHEET_XLSX_WORKBOOK_H
#define SWEEP_SHEET_XLSX_WORKBOOK_H

#include "sheet/grid.h"
#include "sheet/sheet.h"

bool workbook_recognise(const char *bytes, size_t length);

// Reads the worksheet that sheet->tab names. If that is NULL, chooses one and sets it.
bool workbook_read(Arena *arena, Sheet *sheet, char *bytes, size_t length, Grid *grid,
                   Diagnostics *diag);

#endif
