// The filled cells of a file, row by row, before anything is known of their meaning.
#ifndef SWEEP_SHEET_GRID_H
#define SWEEP_SHEET_GRID_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

enum { GRID_MAX_COLUMNS = 16384 };

typedef enum CellKind {
    CELL_TYPED,        // text, which may spell a number in any country's way
    CELL_STORED,       // a workbook's number, written with a point, and any unit that it shows
    CELL_PERCENTAGE,   // the same, shown as a hundred times as much
    CELL_UNCALCULATED, // a workbook's formula that was saved without its value
} CellKind;

// Also a cursor: for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)).
typedef struct Cell {
    const char *text; // trimmed, never empty, NUL-terminated
    size_t length;
    int position;
    CellKind kind;
    int remaining; // in its row
} Cell;

typedef struct GridRow {
    size_t offset;
    uint32_t line;
    uint16_t filled : 15;
    uint16_t is_totals : 1; // as a workbook marks it
    uint16_t width : 15;    // fields in a line of text, the empty ones too; 0 in a workbook
    uint16_t is_quoted : 1; // its first cell is
} GridRow;

// Zero-initialise before use. Empty rows and rules such as "---" are not kept.
typedef struct Grid {
    Text cells;
    GridRow *rows;
    size_t row_count;
    size_t row_capacity;
    GridRow open_row;
    char separator; // 0 for a workbook
} Grid;

// Positions must increase within a row, and stay below GRID_MAX_COLUMNS.
void grid_add_cell(Grid *grid, int position, CellKind kind, const char *text, size_t length);
void grid_end_row(Grid *grid, uint32_t line, int width);
void grid_free(Grid *grid);

Cell grid_first(const Grid *grid, size_t row);
Cell grid_next(Cell cell);
// The cell at `position`, for positions that only increase. Its text is NULL if it is empty.
Cell grid_advance(Cell *cursor, int position);

// Drops the spaces of all kinds at both ends. Gives the new start.
const char *trim_spaces(const char *text, size_t *length);

#endif
