#include "sheet/map.h"

#include "sheet/heading.h"
#include "sheet/layout.h"
#include "sheet/place.h"

#include <string.h>

enum { SIDE, TOP, VALUE, HEADING_COUNT };

typedef struct Map {
    const Sheet *sheet;
    const Grid *grid;
    Diagnostics *diag;
    size_t top; // the row of the second argument
    int side;   // the position of the first
    const char *headings[HEADING_COUNT];
    Arena arena;
} Map;

static Cell first_number(const Grid *grid, size_t row) {
    Cell cell = grid_first(grid, row);
    while (cell.text && !cell_is_number(cell)) {
        cell = grid_next(cell);
    }
    return cell;
}

// The corner is text or empty; or a number, if there are too many columns for a list of points.
static bool find_top(Map *map) {
    const Grid *grid = map->grid;
    for (size_t row = 0; row + 1 < grid->row_count && row < LAYOUT_ROWS; row++) {
        const size_t numbers = row_count_numbers(grid, row);
        const Cell corner = grid_first(grid, row);
        const bool is_clean = numbers + 1 >= grid->rows[row].filled || strpbrk(corner.text, "\\/");
        if (row_is_comment(grid, row) || numbers < 2 || !is_clean ||
            row_count_numbers(grid, row + 1) == 0)
            continue;
        map->top = row;
        map->side = first_number(grid, row + 1).position;
        if (cell_is_number(corner))
            return corner.position > map->side ||
                   (numbers > HEADING_COUNT && !layout_find(grid).has_header);
        if (first_number(grid, row).position > map->side) return true;
        // A list of points may have labels; or else the side's first argument is at fault.
        map->side = corner.position;
        return cell_is_number(grid_first(grid, grid->row_count - 1));
    }
    return false;
}

// "speed [rpm] \ torque [N*m] \ loss [W]", or with '/' outside brackets.
static void split_corner(Map *map, const char *text) {
    const char mark = strchr(text, '\\') ? '\\' : '/';
    int depth = 0;
    int count = 0;
    for (const char *at = text; count < HEADING_COUNT; at++) {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        if (*at != '\0' && (*at != mark || depth > 0 || count == VALUE)) continue;
        size_t length = (size_t)(at - text);
        text = trim_spaces(text, &length);
        if (length > 0) map->headings[count] = arena_string(&map->arena, text, length);
        if (*at == '\0') return;
        count++;
        text = at + 1;
    }
}

static bool refuse_heading(const Map *map, size_t row, Cell cell) {
    return place_error(
        map->diag, (CellPlace){map->sheet, map->grid->rows[row].line, cell.position},
        "it is unclear what the unit in '%.60s' belongs to; write the map's corner as "
        "'first [unit] \\ second [unit] \\ value [unit]'",
        cell.text);
}

// A unit over the row of numbers is the second argument's, and one in a title is the values'.
static bool read_headings(Map *map) {
    const Grid *grid = map->grid;
    const Cell corner = grid_first(grid, map->top);
    if (corner.position <= map->side && !cell_is_number(corner)) split_corner(map, corner.text);
    for (size_t row = map->top; row-- > 0;) {
        for (Cell cell = grid_first(grid, row); cell.text; cell = grid_next(cell)) {
            const int whose = cell.position > map->side ? TOP : VALUE;
            const bool is_label = whose == TOP && row + 1 == map->top && !map->headings[TOP];
            if (!is_label && !heading_has_unit(cell.text)) continue;
            if (map->headings[whose] && row_is_comment(grid, row)) continue;
            if (map->headings[whose] || (whose == VALUE && !map->headings[SIDE]))
                return refuse_heading(map, row, cell);
            map->headings[whose] = cell.text + strspn(cell.text, "# ");
        }
    }
    const bool is_alone = map->headings[SIDE] && !map->headings[TOP];
    return !is_alone || !heading_has_unit(map->headings[SIDE]) ||
           refuse_heading(map, map->top, corner);
}

static void add_header(Map *map, Grid *points) {
    static const char *const NAMES[HEADING_COUNT] = {"first argument", "second argument", "values"};
    for (int i = 0; i < HEADING_COUNT; i++) {
        const char *heading =
            map->headings[i] && heading_has_unit(map->headings[i]) ? map->headings[i] : NAMES[i];
        grid_add_cell(points, i, CELL_TYPED, heading, strlen(heading));
    }
    grid_end_row(points, map->grid->rows[map->top].line, HEADING_COUNT);
}

static bool need_number(const Map *map, size_t row, Cell cell, int position) {
    const CellPlace place = {map->sheet, map->grid->rows[row].line, position};
    if (!cell.text)
        return place_error(map->diag, place, "the map has a hole here; every cell needs a number");
    return cell.kind == CELL_UNCALCULATED || cell_is_number(cell) ||
           place_error(map->diag, place, "expected a number in the map, not '%.60s'", cell.text);
}

static bool add_points(const Map *map, size_t row, Grid *points) {
    const Grid *grid = map->grid;
    Cell cursor = grid_first(grid, row);
    Cell point[HEADING_COUNT] = {grid_advance(&cursor, map->side)};
    if (!need_number(map, row, point[SIDE], map->side)) return false;
    size_t used = 1;
    for (Cell top = grid_first(grid, map->top); top.text; top = grid_next(top)) {
        if (top.position <= map->side) continue;
        point[TOP] = top;
        point[VALUE] = grid_advance(&cursor, top.position);
        if (!need_number(map, map->top, top, top.position) ||
            !need_number(map, row, point[VALUE], top.position))
            return false;
        for (int i = 0; i < HEADING_COUNT; i++) {
            grid_add_cell(points, i, point[i].kind, point[i].text, point[i].length);
        }
        grid_end_row(points, grid->rows[row].line, HEADING_COUNT);
        used++;
    }
    return row_count_numbers(grid, row) == used ||
           place_error(map->diag, (CellPlace){map->sheet, grid->rows[row].line, 0},
                       "this row has more numbers than the map's top row has arguments for");
}

bool map_unfold(const Sheet *sheet, Grid *grid, Diagnostics *diag) {
    Map map = {.sheet = sheet, .grid = grid, .diag = diag};
    if (!find_top(&map)) return true;
    Grid points = {.separator = grid->separator};
    bool whole = read_headings(&map);
    if (whole) add_header(&map, &points);
    for (size_t row = map.top + 1; row < grid->row_count && whole; row++) {
        whole = row_is_comment(grid, row) || grid->rows[row].is_totals ||
                add_points(&map, row, &points);
    }
    arena_free(&map.arena);
    grid_free(grid);
    *grid = points;
    return whole;
}
