// The names and units of a table's columns.
#ifndef SWEEP_SHEET_HEADER_H
#define SWEEP_SHEET_HEADER_H

#include "sheet/layout.h"
#include "sheet/sheet.h"

// Fills in the sheet's columns, but for their cells.
bool header_read(Arena *arena, Sheet *sheet, const Grid *grid, Layout layout, Diagnostics *diag);

#endif
