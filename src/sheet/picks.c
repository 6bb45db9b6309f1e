#include "sheet/picks.h"

#include "sheet/columns.h"
#include "sheet/heading.h"
#include "sheet/layout.h"
#include "sheet/place.h"

#include <stdlib.h>
#include <string.h>

enum { NOWHERE = -1 };

typedef struct Picks {
    int positions[SHEET_MAX_PICKS];
    int count;
    size_t first_row; // the header's, if a column was picked by its heading
    bool has_header;
} Picks;

static bool is_picked(const Picks *picks, int position) {
    for (int i = 0; i < picks->count; i++) {
        if (picks->positions[i] == position) return true;
    }
    return false;
}

static int position_in_row(const Grid *grid, size_t row, const char *heading) {
    Arena scratch = {0};
    int position = NOWHERE;
    for (Cell cell = grid_first(grid, row); cell.text && position == NOWHERE;
         cell = grid_next(cell)) {
        const char *text = cell.text + (cell.position == 0 ? strspn(cell.text, "# ") : 0);
        if (!strstr(text, heading)) continue;
        if (strcmp(text, heading) == 0 || strcmp(heading_split(&scratch, text).name, heading) == 0)
            position = cell.position;
    }
    arena_free(&scratch);
    return position;
}

static bool is_numbered(const char *pick) {
    return pick[0] != '\0' && pick[strspn(pick, "0123456789")] == '\0';
}

static bool heads_numbers(const Grid *grid, const Picks *picks) {
    bool all = picks->first_row + 1 < grid->row_count;
    for (int i = 0; i < picks->count && all; i++) {
        Cell cursor = grid_first(grid, picks->first_row + 1);
        all = cell_is_number(grid_advance(&cursor, picks->positions[i]));
    }
    return all;
}

// Export details may name the headings too, so the header is the row with numbers below them, or
// else the last row that has them all.
// Gives one that is in no such row, or NULL.
static const char *find_headings(const Grid *grid, const SheetRequest *request, Picks *picks) {
    const char *missing = NULL;
    int most_found = -1;
    for (size_t row = 0; row < grid->row_count && row < LAYOUT_ROWS; row++) {
        Picks here = {.first_row = row};
        const char *absent = NULL;
        int found = 0;
        for (; here.count < request->pick_count && request->picks[here.count]; here.count++) {
            const char *pick = request->picks[here.count];
            const long number = is_numbered(pick) ? strtol(pick, NULL, 10) : 0;
            const int position = number >= 1 && number <= GRID_MAX_COLUMNS
                                     ? (int)number - 1
                                     : position_in_row(grid, row, pick);
            here.positions[here.count] = position;
            here.has_header |= number == 0;
            found += position != NOWHERE;
            if (position == NOWHERE) absent = pick;
        }
        if (found < most_found) continue;
        most_found = found;
        missing = absent;
        *picks = here;
        if (!absent && (!here.has_header || heads_numbers(grid, &here))) break;
    }
    return missing;
}

// The first column of numbers after the last one picked, or else before it.
static int next_with_numbers(const Grid *grid, const Picks *picks) {
    const int last = picks->positions[picks->count - 1];
    size_t row = grid->row_count - 1;
    for (; row > picks->first_row; row--) {
        Cell cursor = grid_first(grid, row);
        if (cell_is_number(grid_advance(&cursor, last))) break;
    }
    int before = NOWHERE;
    for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
        if (!cell_is_number(cell) || is_picked(picks, cell.position)) continue;
        if (cell.position > last) return cell.position;
        if (before == NOWHERE) before = cell.position;
    }
    return before;
}

// A cell beyond the header stays, to be refused: its row is split wrongly.
static void keep_picks(Grid *grid, const Picks *picks) {
    Grid kept = {.separator = grid->separator};
    const int width = picks->has_header && grid->separator ? grid->rows[picks->first_row].width
                                                           : GRID_MAX_COLUMNS;
    for (size_t row = picks->first_row; row < grid->row_count; row++) {
        const bool is_header = picks->has_header && row == picks->first_row;
        if (row_is_comment(grid, row) && !is_header) continue;
        for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
            if (is_picked(picks, cell.position) ||
                (cell.position >= width && grid->separator != ' '))
                grid_add_cell(&kept, cell.position, cell.kind, cell.text, cell.length);
        }
        kept.open_row.is_totals = grid->rows[row].is_totals;
        grid_end_row(&kept, grid->rows[row].line, grid->rows[row].width);
    }
    grid_free(grid);
    *grid = kept;
}

static bool put_in_order(Arena *arena, Sheet *sheet, const Picks *picks, Diagnostics *diag) {
    SheetColumn *ordered = ARENA_NEW(arena, SheetColumn, picks->count);
    for (int i = 0; i < picks->count; i++) {
        for (int k = 0; k < sheet->column_count; k++) {
            if (sheet->columns[k].position == picks->positions[i]) ordered[i] = sheet->columns[k];
        }
        if (ordered[i].name) continue;
        return place_error(diag, (CellPlace){sheet, sheet->header_line, picks->positions[i]},
                           "column %d of this table is empty, or has no heading",
                           picks->positions[i] + 1);
    }
    sheet->columns = ordered;
    sheet->column_count = picks->count;
    return true;
}

bool picks_read(Arena *arena, Sheet *sheet, Grid *grid, const SheetRequest *request,
                Diagnostics *diag) {
    Picks picks = {0};
    const CellPlace top = {sheet, grid->rows[layout_find(grid).header].line, 0};
    const char *missing = find_headings(grid, request, &picks);
    if (missing) return place_error(diag, top, "this table has no column '%s'", missing);
    if (picks.count < request->pick_count) {
        const int next = next_with_numbers(grid, &picks);
        if (next == NOWHERE)
            return place_error(diag, top, "no column of numbers goes with column %s",
                               request->picks[0]);
        picks.positions[picks.count++] = next;
    }
    for (Picks earlier = picks; --earlier.count > 0;) {
        if (is_picked(&earlier, picks.positions[earlier.count]))
            return place_error(diag, top, "column %d is chosen twice",
                               picks.positions[earlier.count] + 1);
    }
    keep_picks(grid, &picks);
    if (grid->row_count == 0) return place_error(diag, top, "the chosen columns are empty");
    return columns_read(arena, sheet, grid, request->text_columns, diag) &&
           put_in_order(arena, sheet, &picks, diag);
}
