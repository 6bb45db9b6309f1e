// A grid's cells, sorted into named columns of numbers and text.
#ifndef SWEEP_SHEET_COLUMNS_H
#define SWEEP_SHEET_COLUMNS_H

#include "sheet/grid.h"
#include "sheet/sheet.h"

// Completes a sheet that has its path and tab. The grid must have a row.
bool columns_read(Arena *arena, Sheet *sheet, const Grid *grid, const char *const *text_columns,
                  Diagnostics *diag);

#endif
