// The names and units of a table's columns.
#ifndef SWEEP_SYNTAX_SHEET_HEADER_H
#define SWEEP_SYNTAX_SHEET_HEADER_H

#include "syntax/sheet.h"
#include "syntax/sheet/layout.h"

// Fills in the sheet's columns, but for their cells.
bool header_read(Arena *arena, Sheet *sheet, const Grid *grid, Layout layout, Diagnostics *diag);

// "kg" from "kg", "[kg]" or "(kg)"; "" from "-".
const char *header_unit(Arena *arena, const char *text);

#endif
