// Reading a few columns of a file, whatever the others hold.
#ifndef SWEEP_SHEET_PICKS_H
#define SWEEP_SHEET_PICKS_H

#include "sheet/grid.h"
#include "sheet/sheet.h"

// As columns_read, for the request's picks. The grid keeps only them.
bool picks_read(Arena *arena, Sheet *sheet, Grid *grid, const SheetRequest *request,
                Diagnostics *diag);

#endif
