#include "sheet/header.h"

#include "sheet/numeral.h"
#include "sheet/place.h"

#include <stdlib.h>
#include <string.h>

static const char *trimmed_copy(Arena *arena, const char *text, size_t length) {
    text = trim_spaces(text, &length);
    return arena_string(arena, text, length);
}

// "(m/s)" is wrapped, and "(kg m)/(s K)" is not.
static bool is_wrapped(const char *text, size_t length, char opening, char closing) {
    int depth = 0;
    size_t end = 0;
    do {
        depth += (text[end] == opening) - (text[end] == closing);
    } while (depth > 0 && ++end < length);
    return end > 0 && end + 1 == length;
}

const char *header_unit(Arena *arena, const char *text) {
    const size_t length = strlen(text);
    const bool wrapped = is_wrapped(text, length, '[', ']') || is_wrapped(text, length, '(', ')');
    const char *unit = trimmed_copy(arena, text + wrapped, wrapped ? length - 2 : length);
    return is_no_unit(unit) ? "" : unit;
}

// name [unit] | name (unit) | name / unit | name in unit
// Only brackets are taken on trust. In F(s) and x/L a single letter is more likely a variable.
static void split_name(Arena *arena, const char *text, SheetColumn *column) {
    static const struct {
        const char *opening;
        size_t skipped;
    } FORMS[] = {{"[", 0}, {"(", 0}, {"/", 1}, {" in ", 4}};
    *column = (SheetColumn){.name = trimmed_copy(arena, text, strlen(text)), .unit = ""};
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++) {
        const char *at = strstr(text, FORMS[i].opening);
        if (!at || at == text) continue;
        const char *unit = header_unit(arena, at + FORMS[i].skipped);
        const bool spaced = at[0] == ' ' || at[-1] == ' ';
        const bool bracketed = at[0] == '[' && at[strlen(at) - 1] == ']';
        if (bracketed || (spaced && unit[0] == '\0') ||
            (is_unit(unit) && (spaced || strlen(unit) > 1))) {
            column->name = trimmed_copy(arena, text, (size_t)(at - text));
            column->unit = unit;
            return;
        }
    }
}

static bool read_units(Arena *arena, Sheet *sheet, const Grid *grid, size_t row,
                       Diagnostics *diag) {
    SheetColumn *column = sheet->columns;
    for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
        while (column->position < cell.position) {
            column++; // the layout puts each unit below a name
        }
        const char *unit = header_unit(arena, cell.text);
        if (unit[0] == '\0' || is_among("unit units ", unit)) continue;
        if (column->unit[0] != '\0' && strcmp(column->unit, unit) != 0) {
            return place_error(diag, (CellPlace){sheet, grid->rows[row].line, cell.position},
                               "column '%s' has two units, '%s' and '%s'; keep one", column->name,
                               column->unit, unit);
        }
        column->unit = unit;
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

bool header_read(Arena *arena, Sheet *sheet, const Grid *grid, Layout layout, Diagnostics *diag) {
    sheet->header_line = grid->rows[layout.header].line;
    sheet->columns = ARENA_NEW(arena, SheetColumn, grid->rows[layout.header].filled);
    for (Cell cell = grid_first(grid, layout.header); cell.text; cell = grid_next(cell)) {
        SheetColumn *column = &sheet->columns[sheet->column_count++];
        const bool commented = cell.position == 0 && cell.text[0] == '#' && cell.length > 1;
        split_name(arena,
                   layout.has_header ? cell.text + commented
                                     : arena_printf(arena, "column %d", sheet->column_count),
                   column);
        column->position = cell.position;
    }
    return (!layout.has_units || read_units(arena, sheet, grid, layout.header + 1, diag)) &&
           names_are_distinct(sheet, diag);
}
