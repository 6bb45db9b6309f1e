// Where the header, the units and the data lie among titles, notes and export details.
#ifndef SWEEP_SHEET_LAYOUT_H
#define SWEEP_SHEET_LAYOUT_H

#include "sheet/grid.h"

// The header must lie within this many filled rows.
enum { LAYOUT_ROWS = 200 };

typedef struct Layout {
    bool has_header; // without one, `header` is the first row of data
    bool has_units;  // in the row after the header
    size_t header;
    size_t first_data;
} Layout;

// The grid must have a row.
Layout layout_find(const Grid *grid);

// How much the start of a grid looks like a table, to choose among ways of reading a file.
typedef struct Likeness {
    bool has_header;
    size_t numbers; // in rows that fit the header
    size_t misfits; // rows that do not
    int width;
} Likeness;

Likeness layout_likeness(const Grid *grid);

// With or without a unit after it.
bool cell_is_number(Cell cell);
size_t row_count_numbers(const Grid *grid, size_t row);
bool row_is_comment(const Grid *grid, size_t row);
// "-" and the like, which stand for no unit.
bool is_no_unit(const char *text);

#endif
