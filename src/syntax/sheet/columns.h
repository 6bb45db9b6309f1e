// A grid's cells, sorted into named columns of numbers and text.
#ifndef SWEEP_SYNTAX_SHEET_COLUMNS_H
#define SWEEP_SYNTAX_SHEET_COLUMNS_H

#include "syntax/sheet.h"
#include "syntax/sheet/grid.h"

// Completes a sheet that has its path and tab.
bool columns_read(Arena *arena, Sheet *sheet, const Grid *grid, const char *const *text_columns,
                  Diagnostics *diag);

#endif
