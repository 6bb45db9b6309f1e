#include "sheet/layout.h"

#include "sheet/numeral.h"
#include "sheet/unit_words.h"

#include <string.h>

bool is_no_unit(const char *text) {
    return is_among("- – — 1 none ", text);
}

// "#1" may be a label, "#N/A" a failed formula and a lone "#" the name of a column.
bool row_is_comment(const Grid *grid, size_t row) {
    const Cell first = grid_first(grid, row);
    if (!grid->separator || first.position > 0 || first.text[0] != '#') return false;
    if (grid->rows[row].is_quoted && first.remaining > 0) return false;
    return first.text[1] == ' ' || first.text[1] == '#' || (first.length == 1 && !first.remaining);
}

static size_t skip_comments(const Grid *grid, size_t row) {
    while (row < grid->row_count && row_is_comment(grid, row)) {
        row++;
    }
    return row;
}

bool cell_is_number(Cell cell) {
    Numeral numeral;
    return numeral_read(cell, &numeral) && (numeral.suffix[0] == '\0' || is_unit(numeral.suffix));
}

size_t row_count_numbers(const Grid *grid, size_t row) {
    size_t count = 0;
    for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
        count += cell_is_number(cell) || cell.kind == CELL_UNCALCULATED;
    }
    return count;
}

// Names such as m, L and g are units too, so a row of units must show more than that: each unit
// stands below a name and above a number.
static bool holds_units(const Grid *grid, size_t row) {
    if (row == 0 || row + 1 >= grid->row_count) return false;
    const bool adjacent = grid->rows[row].line == grid->rows[row - 1].line + 1;
    Cell above = grid_first(grid, row - 1);
    Cell below = grid_first(grid, row + 1);
    bool all_known = true;
    bool any_certain = false;
    bool any_word = false;
    for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
        const Cell value = grid_advance(&below, cell.position);
        const Cell name = grid_advance(&above, cell.position);
        if (!name.text) return false;
        if (cell_is_number(cell) && !is_no_unit(cell.text)) return false;
        any_word |= !cell_is_number(cell);
        if (is_no_unit(cell.text) || is_among("unit units ", cell.text)) continue;
        if ((value.text && !cell_is_number(value)) || is_among("case ", name.text)) return false;
        const bool bracketed = cell.text[0] == '[' || cell.text[0] == '(';
        const bool known = bracketed || is_unit(cell.text) ||
                           (!strpbrk(cell.text, " [(_") && resembles_unit(cell.text));
        all_known &= known;
        any_certain |= known && cell.length > 1;
    }
    return any_word && (any_certain || (all_known && adjacent));
}

static bool could_be_name(const char *text) {
    return (unsigned char)text[0] >= 'A' && !is_among("n/a na nan inf null none tbd ", text);
}

// How much a row looks like the names of the columns that `data` fills.
static int header_merit(const Grid *grid, size_t row, size_t data) {
    Cell below = data < grid->row_count ? grid_first(grid, data) : (Cell){0};
    int merit = 0;
    for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
        if (data < grid->row_count && !grid_advance(&below, cell.position).text) continue;
        if (!could_be_name(cell.text)) continue;
        merit += 1 + (cell.text[cell.length - 1] == ']') +
                 2 * is_among("name parameter value unit ", cell.text);
    }
    return merit;
}

// Chooses among the rows from `first` up to `data`, the first with a number.
static Layout choose_header(const Grid *grid, size_t first, size_t data) {
    if (data < grid->row_count && data > first) {
        if (holds_units(grid, data)) return (Layout){true, true, data - 1, data + 1};
        if (data > first + 1 && holds_units(grid, data - 1)) {
            return (Layout){true, true, data - 2, data};
        }
    }
    Layout layout = {.header = data, .first_data = data};
    int best = -1;
    for (size_t row = first; row < data && row < LAYOUT_ROWS; row++) {
        // NumPy writes the header as a comment, which is the last resort.
        const bool comment = row_is_comment(grid, row);
        if (data < grid->row_count) {
            const int needed =
                comment ? grid->rows[data].filled : 1 + (grid->rows[data].filled > 1);
            if (grid->rows[row].filled < needed) continue;
        }
        const int merit = comment ? 0 : 1 + header_merit(grid, row, data);
        if (merit > best || (merit == best && data < grid->row_count)) {
            best = merit;
            layout = (Layout){.has_header = true, .header = row, .first_data = row + 1};
        }
    }
    return layout;
}

static size_t next_with_number(const Grid *grid, size_t row) {
    for (; row < grid->row_count && row < LAYOUT_ROWS; row++) {
        if (!row_is_comment(grid, row) && row_count_numbers(grid, row) > 0) return row;
    }
    return grid->row_count;
}

static bool heads_values(const Grid *grid, Layout layout) {
    Cell cell = layout.has_header ? grid_first(grid, layout.header) : (Cell){0};
    while (cell.text && !is_among("value ", cell.text)) {
        cell = grid_next(cell);
    }
    return cell.text != NULL;
}

// A header that stands again heads more of the same table.
static bool start_alike(const Grid *grid, size_t a, size_t b) {
    return strcmp(grid_first(grid, a).text, grid_first(grid, b).text) == 0;
}

// Export details such as "Rate,100,Hz" look like data. They give way to a later header only if
// each starts with a label, and the later table is plainly of another shape.
Layout layout_find(const Grid *grid) {
    size_t data = next_with_number(grid, 0);
    const Layout first = choose_header(grid, 0, data);
    if (heads_values(grid, first)) return first;
    int widest = first.has_header ? grid->rows[first.header].filled : 0;
    while (data < grid->row_count && !cell_is_number(grid_first(grid, data))) {
        if (grid->rows[data].filled > widest) widest = grid->rows[data].filled;
        const size_t after = skip_comments(grid, data + 1);
        data = next_with_number(grid, after);
        if (data == after || data == grid->row_count) continue;
        const Layout later = choose_header(grid, after, data);
        if (!later.has_header) continue;
        if (first.has_header && start_alike(grid, first.header, later.header)) break;
        const bool wider =
            grid->rows[later.header].filled > widest && grid->rows[data].filled > widest;
        if (wider || cell_is_number(grid_first(grid, data)) ||
            (!first.has_header && heads_values(grid, later)))
            return later;
    }
    return first;
}

static int last_position(const Grid *grid, size_t row) {
    Cell cell = grid_first(grid, row);
    while (cell.remaining > 0) {
        cell = grid_next(cell);
    }
    return cell.position;
}

// A map's header is a corner of text, and then numbers.
static bool heads_a_map(const Grid *grid, size_t row) {
    return row + 1 < grid->row_count && grid->rows[row].filled > 2 &&
           !cell_is_number(grid_first(grid, row)) &&
           row_count_numbers(grid, row) + 1 == grid->rows[row].filled &&
           row_count_numbers(grid, row + 1) == grid->rows[row].filled;
}

Likeness layout_likeness(const Grid *grid) {
    if (grid->row_count == 0) return (Likeness){0};
    const Layout layout = layout_find(grid);
    Likeness likeness = {.has_header = layout.has_header || heads_a_map(grid, layout.header),
                         .width = grid->rows[layout.header].filled};
    const int last = last_position(grid, layout.header);
    for (size_t row = layout.first_data; row < grid->row_count; row++) {
        if (row_is_comment(grid, row)) continue;
        const size_t numbers = row_count_numbers(grid, row);
        if (last_position(grid, row) > last || (likeness.width == 1 && numbers == 0)) {
            likeness.misfits++;
        } else {
            likeness.numbers += numbers;
        }
    }
    return likeness;
}
