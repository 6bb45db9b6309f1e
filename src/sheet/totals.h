// Rows that sum up the others, and so are no data.
#ifndef SWEEP_SHEET_TOTALS_H
#define SWEEP_SHEET_TOTALS_H

#include "sheet/place.h"

// Leaves out each row that has the label and the numbers of a total. `lines` are the sheet's.
void totals_drop(Sheet *sheet, uint32_t *lines, Diagnostics *diag);
void totals_warn(Diagnostics *diag, CellPlace place);

#endif
