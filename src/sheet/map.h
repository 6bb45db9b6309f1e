// A map saved as a grid: one argument down its side, and another along its top.
#ifndef SWEEP_SHEET_MAP_H
#define SWEEP_SHEET_MAP_H

#include "sheet/grid.h"
#include "sheet/sheet.h"

// Rewrites such a grid as three columns under a header. Any other table stays as it is.
bool map_unfold(const Sheet *sheet, Grid *grid, Diagnostics *diag);

#endif
