#include "sheet/blanks.h"

#include "sheet/heading.h"
#include "sheet/layout.h"

#include <string.h>

typedef enum Parting { AT_WIDE_GAPS, AFTER_UNITS, PARTING_COUNT } Parting;

static Span line_of(const Source *source, uint32_t line) {
    const char *text = source->text;
    for (; line > 1; line--) {
        text = strchr(text, '\n') + 1;
    }
    return (Span){source, (size_t)(text - source->text), strcspn(text, "\n")};
}

// The length of the heading that `text` starts with; 0 if there is none.
static size_t heading_length(const char *text, Parting parting) {
    for (size_t at = 0; text[at] != '\0' && text[at] != '\n'; at++) {
        const char next = text[at + 1];
        const bool ends = next == '\0' || next == '\n';
        if (parting == AT_WIDE_GAPS ? ends || (next == ' ' && text[at + 2] == ' ')
                                    : strchr("])", text[at]) && (ends || next == ' '))
            return at + 1;
    }
    return 0;
}

// Replaces the row, if its line parts into `width` headings.
static bool part_line(Grid *grid, size_t row, const char *text, Parting parting, int width) {
    grid->open_row = (GridRow){.offset = grid->cells.length, .line = grid->rows[row].line};
    int count = 0;
    text += strspn(text, "# ");
    for (size_t length = 0; count < width && (length = heading_length(text, parting)) > 0;) {
        grid_add_cell(grid, count++, CELL_TYPED, text, length);
        text += length + strspn(text + length, " ");
    }
    if (grid->open_row.filled != width || (*text != '\0' && *text != '\n')) return false;
    grid->open_row.width = grid->open_row.filled;
    grid->rows[row] = grid->open_row;
    return true;
}

// NumPy writes "# t x".
static void drop_comment_mark(Grid *grid, size_t row) {
    Text copy = {0};
    for (Cell cell = grid_next(grid_first(grid, row)); cell.text; cell = grid_next(cell)) {
        text_printf(&copy, "%s  ", cell.text);
    }
    part_line(grid, row, text_string(&copy), AT_WIDE_GAPS, grid->rows[row].filled - 1);
    text_free(&copy);
}

// Spare words are harmless if there is no unit, or if every column has one before them.
static bool may_misplace_units(const Grid *grid, size_t row, int width) {
    int with_unit = 0;
    int leading = 0;
    for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
        const bool has_unit = heading_has_unit(cell.text);
        with_unit += has_unit;
        leading += has_unit && cell.position < width;
    }
    return with_unit > 0 && leading < width;
}

bool blanks_align_header(const Source *source, Grid *grid, Diagnostics *diag) {
    if (grid->row_count == 0) return true;
    const Layout layout = layout_find(grid);
    int width = 0;
    for (size_t row = layout.first_data; row < grid->row_count; row++) {
        if (!row_is_comment(grid, row) && grid->rows[row].filled > width)
            width = grid->rows[row].filled;
    }
    if (!layout.has_header || width == 0) return true;
    const size_t row = layout.header;
    const Span line = line_of(source, grid->rows[row].line);
    if (grid->rows[row].filled == width + 1 && strcmp(grid_first(grid, row).text, "#") == 0)
        drop_comment_mark(grid, row);
    bool aligned = grid->rows[row].filled <= width;
    for (Parting parting = 0; parting < PARTING_COUNT && !aligned; parting++) {
        aligned = part_line(grid, row, source->text + line.offset, parting, width);
    }
    const bool has_all_units = !layout.has_units || grid->rows[row + 1].filled == width;
    if (has_all_units && (aligned || !may_misplace_units(grid, row, width))) return true;
    return diag_error(
        diag, line,
        "it is unclear which of these headings and units belong to each of the %d columns; "
        "separate the columns by tabs or commas",
        width);
}
