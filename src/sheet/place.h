// Messages about a place in a table's file, for use before its rows and columns are settled.
#ifndef SWEEP_SHEET_PLACE_H
#define SWEEP_SHEET_PLACE_H

#include "sheet/sheet.h"

typedef struct CellPlace {
    const Sheet *sheet;
    uint32_t line;
    int position; // of the cell in its row, from 0
} CellPlace;

// Returns false.
__attribute__((format(printf, 3, 4))) bool place_error(Diagnostics *diag, CellPlace place,
                                                       const char *format, ...);
void place_warning(Diagnostics *diag, CellPlace place, const char *message);

#endif
