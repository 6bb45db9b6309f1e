#include "sheet/header.h"

#include "sheet/heading.h"
#include "sheet/place.h"
#include "sheet/unit_words.h"

#include <stdlib.h>
#include <string.h>

static const char *const OPPOSITES[][2] = {{"(in)", "(out)"}, {"(min)", "(max)"}};
enum { OPPOSITE_COUNT = sizeof OPPOSITES / sizeof *OPPOSITES };

static bool read_units(Arena *arena, Sheet *sheet, const Grid *grid, size_t row,
                       Diagnostics *diag) {
    SheetColumn *column = sheet->columns;
    for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
        while (column->position < cell.position) {
            column++; // the layout puts each unit below a name
        }
        const char *unit = heading_unit(arena, cell.text);
        if (unit[0] == '\0' || is_among("unit units ", unit)) continue;
        if (column->unit[0] != '\0' && strcmp(column->unit, unit) != 0) {
            return place_error(diag, (CellPlace){sheet, grid->rows[row].line, cell.position},
                               "column '%s' has two units, '%s' and '%s'; keep one", column->name,
                               column->unit, unit);
        }
        if (column->unit[0] == '\0') heading_set_unit(arena, column, cell.text);
    }
    return true;
}

static int compare_names(const void *a, const void *b) {
    const SheetColumn *first = a;
    const SheetColumn *second = b;
    const int order = strcmp(first->name, second->name);
    return order != 0 ? order : first->position - second->position;
}

static bool names_are_distinct(const Sheet *sheet, Diagnostics *diag) {
    Arena scratch = {0};
    const size_t count = (size_t)sheet->column_count;
    SheetColumn *sorted = arena_copy(&scratch, sheet->columns, count, sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_names);
    bool distinct = true;
    for (size_t i = 1; i < count && distinct; i++) {
        if (strcmp(sorted[i - 1].name, sorted[i].name) != 0) continue;
        distinct = place_error(diag, (CellPlace){sheet, sheet->header_line, sorted[i].position},
                               "there is already a column '%s'", sorted[i].name);
    }
    arena_free(&scratch);
    return distinct;
}

// Beside "p (out)", the heading "p (in)" is not in inches.
static bool has_opposite(const char *heading, const bool *present) {
    for (size_t i = 0; i < OPPOSITE_COUNT; i++) {
        if (present[i] && strstr(heading, OPPOSITES[i][0])) return true;
    }
    return false;
}

bool header_read(Arena *arena, Sheet *sheet, const Grid *grid, Layout layout, Diagnostics *diag) {
    sheet->header_line = grid->rows[layout.header].line;
    sheet->columns = ARENA_NEW(arena, SheetColumn, grid->rows[layout.header].filled);
    bool present[OPPOSITE_COUNT] = {false};
    for (Cell cell = grid_first(grid, layout.header); cell.text; cell = grid_next(cell)) {
        for (size_t i = 0; i < OPPOSITE_COUNT; i++) {
            present[i] |= strstr(cell.text, OPPOSITES[i][1]) != NULL;
        }
    }
    for (Cell cell = grid_first(grid, layout.header); cell.text; cell = grid_next(cell)) {
        SheetColumn *column = &sheet->columns[sheet->column_count++];
        const bool commented = cell.position == 0 && cell.text[0] == '#' && cell.length > 1;
        const char *heading = layout.has_header
                                  ? cell.text + commented
                                  : arena_printf(arena, "column %d", sheet->column_count);
        *column = has_opposite(heading, present) && !strchr(heading, '[')
                      ? (SheetColumn){.name = arena_printf(arena, "%s", heading), .unit = ""}
                      : heading_split(arena, heading);
        column->position = cell.position;
    }
    return (!layout.has_units || read_units(arena, sheet, grid, layout.header + 1, diag)) &&
           names_are_distinct(sheet, diag);
}
