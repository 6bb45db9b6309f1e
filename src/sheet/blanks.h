// Where blanks separate the columns, a heading of several words must still stand over one.
#ifndef SWEEP_SHEET_BLANKS_H
#define SWEEP_SHEET_BLANKS_H

#include "base/diagnostics.h"
#include "sheet/grid.h"

// Joins the header's words into as many headings as there are columns. Refuses a header whose
// units cannot be told to their columns.
bool blanks_align_header(const Source *source, Grid *grid, Diagnostics *diag);

#endif
