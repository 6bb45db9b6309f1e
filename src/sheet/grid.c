#include "sheet/grid.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

// Stands before each cell's text.
typedef struct CellHead {
    uint16_t position : 14;
    uint16_t kind : 2;
} CellHead;

// The length of the entry of `marks` that the text starts or ends with, or 0.
static size_t mark_at(const char *const *marks, const char *text, size_t length, bool at_end) {
    if (length == 0 || (unsigned char)text[at_end ? length - 1 : 0] < 0x80) return 0;
    for (; *marks; marks++) {
        const size_t size = strlen(*marks);
        if (size <= length && memcmp(at_end ? text + length - size : text, *marks, size) == 0) {
            return size;
        }
    }
    return 0;
}

static size_t space_at(const char *text, size_t length, bool at_end) {
    static const char *const WIDE_SPACES[] = {"\u00A0", "\u2007", "\u2009", "\u200B", "\u200E",
                                              "\u200F", "\u202F", "\u3000", "\uFEFF", NULL};
    if (length == 0) return 0;
    const char byte = text[at_end ? length - 1 : 0];
    if (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r') return 1;
    return mark_at(WIDE_SPACES, text, length, at_end);
}

const char *trim_spaces(const char *text, size_t *length) {
    for (size_t size = 0; (size = space_at(text, *length, false)) > 0; *length -= size) {
        text += size;
    }
    for (size_t size = 0; (size = space_at(text, *length, true)) > 0;) {
        *length -= size;
    }
    return text;
}

// Drops a word processor's quotes, and the apostrophe that keeps text from becoming a formula.
static const char *unwrap(const char *text, size_t *length) {
    static const char *const QUOTES[] = {"“", "”", "„", NULL};
    const size_t opening = mark_at(QUOTES, text, *length, false);
    if (opening > 0 && mark_at(QUOTES, text + opening, *length - opening, true) > 0) {
        *length -= 2 * opening;
        return trim_spaces(text + opening, length);
    }
    if (*length >= 2 && text[0] == '\'' && strchr("=+-@'\t\r", text[1])) {
        --*length;
        return text + 1;
    }
    return text;
}

void grid_add_cell(Grid *grid, int position, CellKind kind, const char *text, size_t length) {
    text = trim_spaces(text, &length);
    text = unwrap(text, &length);
    if (length == 0) return;
    const CellHead head = {(unsigned)position & 0x3FFFU, kind & 3U};
    char *end = text_reserve(&grid->cells, sizeof head + length + 1);
    *(char *)mempcpy(mempcpy(end, &head, sizeof head), text, length) = '\0';
    grid->cells.length += sizeof head + length + 1;
    grid->open_row.filled++;
}

// A line under a header, or the fence around a table that was copied from Markdown.
static bool is_decoration(const Grid *grid, size_t row) {
    Cell cell = grid_first(grid, row);
    if (strncmp(cell.text, "```", 3) == 0) return true;
    while (cell.text && cell.length >= 3 && strspn(cell.text, "-=:") == cell.length) {
        cell = grid_next(cell);
    }
    return !cell.text;
}

void grid_end_row(Grid *grid, uint32_t line, int width) {
    if (grid->open_row.filled == 0) return;
    if (grid->row_count == grid->row_capacity) {
        grid->row_capacity = 2 * grid->row_capacity + 16;
        grid->rows = heap_resize(grid->rows, grid->row_capacity, sizeof *grid->rows);
    }
    grid->open_row.line = line;
    grid->open_row.width = (unsigned)width & 0x7FFFU;
    grid->rows[grid->row_count] = grid->open_row;
    if (!is_decoration(grid, grid->row_count)) grid->row_count++;
    grid->open_row = (GridRow){.offset = grid->cells.length};
}

void grid_free(Grid *grid) {
    text_free(&grid->cells);
    free(grid->rows);
    *grid = (Grid){0};
}

static Cell cell_at(const char *bytes, int remaining) {
    CellHead head;
    memcpy(&head, bytes, sizeof head);
    const char *text = bytes + sizeof head;
    return (Cell){text, strlen(text), head.position, (CellKind)head.kind, remaining};
}

Cell grid_first(const Grid *grid, size_t row) {
    return cell_at(grid->cells.data + grid->rows[row].offset, grid->rows[row].filled - 1);
}

Cell grid_next(Cell cell) {
    if (cell.remaining == 0) return (Cell){0};
    return cell_at(cell.text + cell.length + 1, cell.remaining - 1);
}

Cell grid_advance(Cell *cursor, int position) {
    while (cursor->text && cursor->position < position) {
        *cursor = grid_next(*cursor);
    }
    return cursor->position == position ? *cursor : (Cell){0};
}
