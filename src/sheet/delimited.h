// Text with a separator between its fields, which is found by trying each.
#ifndef SWEEP_SHEET_DELIMITED_H
#define SWEEP_SHEET_DELIMITED_H

#include "base/diagnostics.h"
#include "sheet/grid.h"

bool delimited_read(const Source *source, Grid *grid, Diagnostics *diag);

#endif
