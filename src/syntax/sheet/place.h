// Messages about a place in a table's file, for use before its rows and columns are settled.
#ifndef SWEEP_SYNTAX_SHEET_PLACE_H
#define SWEEP_SYNTAX_SHEET_PLACE_H

#include "syntax/sheet.h"

typedef struct Place {
    const Sheet *sheet;
    uint32_t line;
    int position; // of the cell in its row, from 0
} Place;

// Returns false.
__attribute__((format(printf, 3, 4))) bool place_error(Diagnostics *diag, Place place,
                                                       const char *format, ...);
void place_warning(Diagnostics *diag, Place place, const char *message);

#endif
