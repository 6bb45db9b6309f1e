// Two passes: a survey of how each column is written, then its values.
#include "sheet/columns.h"

#include "base/number.h"
#include "sheet/header.h"
#include "sheet/heading.h"
#include "sheet/marks.h"
#include "sheet/place.h"
#include "sheet/totals.h"
#include "sheet/unit_words.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// Empty cells cost memory too, so a small file must not stand for a vast table.
enum { FREE_CELLS = 1 << 22, CELLS_PER_BYTE = 8, UNNAMED = -1 };

typedef struct ColumnSurvey {
    bool keeps_text;
    bool has_words; // cells that are no numbers
    bool has_bare_numbers;
    bool has_other_suffixes;
    const char *suffix; // the first after any number
    MarkUse marks;
} ColumnSurvey;

typedef struct ColumnReader {
    Arena *arena;
    Sheet *sheet;
    const Grid *grid;
    Layout layout;
    Diagnostics *diag;
    int *column_at; // by position; UNNAMED where the header has no cell
    int position_count;
    ColumnSurvey *surveys;
    MarkUse marks;
    bool row_in_percent; // the row being stored has the unit % in a cell
} ColumnReader;

static int column_of(const ColumnReader *reader, Cell cell) {
    return cell.position < reader->position_count ? reader->column_at[cell.position] : UNNAMED;
}

// Remarks in the margin and the row numbers that pandas writes are left out. Any other cell
// without a name means that its row is split wrongly, or that a value or a unit would be lost.
static bool check_unnamed(const ColumnReader *reader, size_t row, Cell cell) {
    const GridRow *rows = reader->grid->rows;
    const bool longer = rows[row].width > rows[reader->layout.header].width;
    Numeral numeral;
    const bool number = numeral_read(cell, &numeral) && numeral.suffix[0] == '\0';
    const bool index = cell.position == 0 && numeral.value == floor(numeral.value);
    if (!longer && (number ? index : !is_unit(cell.text))) return true;
    const bool commas = longer && reader->grid->separator == ',';
    return place_error(reader->diag, (CellPlace){reader->sheet, rows[row].line, cell.position},
                       "'%.60s' is in a column that the header in line %u does not name%s",
                       cell.text, reader->sheet->header_line,
                       commas ? "; a cell that holds a comma must be in quotes" : "");
}

static void survey_cell(ColumnReader *reader, ColumnSurvey *survey, Cell cell) {
    Numeral numeral;
    if (!numeral_read(cell, &numeral)) {
        survey->has_words = true;
        return;
    }
    if (numeral.suffix[0] == '\0') {
        survey->has_bare_numbers = true;
    } else if (!survey->suffix) {
        survey->suffix = numeral.suffix;
    } else if (strcmp(survey->suffix, numeral.suffix) != 0) {
        survey->has_other_suffixes = true;
    }
    marks_note(&survey->marks, &numeral);
    if (numeral.suffix[0] == '\0') marks_note(&reader->marks, &numeral);
}

static bool survey_row(ColumnReader *reader, size_t row, bool *has_data) {
    for (Cell cell = grid_first(reader->grid, row); cell.text; cell = grid_next(cell)) {
        const int column = column_of(reader, cell);
        if (column == UNNAMED) {
            if (!check_unnamed(reader, row, cell)) return false;
            continue;
        }
        if (cell.kind == CELL_UNCALCULATED) {
            return place_error(
                reader->diag,
                (CellPlace){reader->sheet, reader->grid->rows[row].line, cell.position},
                "this formula was saved without its value; open the workbook in a "
                "spreadsheet, recalculate it and save it");
        }
        *has_data = true;
        if (!reader->surveys[column].keeps_text)
            survey_cell(reader, &reader->surveys[column], cell);
    }
    return true;
}

// A unit typed after every number is the column's unit, except in a sheet of parameters, whose
// rows each have their own.
static void prepare_column(ColumnReader *reader, SheetColumn *column, const ColumnSurvey *survey) {
    const size_t rows = reader->sheet->row_count;
    bool has_text = survey->keeps_text || survey->has_words || survey->has_other_suffixes;
    if (survey->suffix && !has_text) {
        const char *unit = heading_unit(reader->arena, survey->suffix);
        if (column->unit[0] == '\0' && !survey->has_bare_numbers && is_unit(unit) &&
            strcasecmp(column->name, "value") != 0) {
            heading_set_unit(reader->arena, column, survey->suffix);
        }
        has_text = !is_same_unit(column->unit, unit);
    }
    column->numbers = ARENA_NEW(reader->arena, double, rows);
    if (has_text) column->text = ARENA_NEW(reader->arena, const char *, rows);
    for (size_t row = 0; row < rows; row++) {
        column->numbers[row] = NAN;
        if (has_text) column->text[row] = "";
    }
}

static bool settle_doubt(ColumnReader *reader, size_t row, int column, Cell cell,
                         Numeral *numeral) {
    const MarkMeaning meaning = marks_judge(numeral->decimal, &reader->surveys[column].marks,
                                            &reader->marks, reader->grid->separator);
    if (meaning == MEANS_THOUSANDS) numeral->value = numeral_shift(numeral->value, 3);
    if (meaning != MEANS_EITHER) return true;
    return sheet_error(reader->diag, reader->sheet, row, column,
                       "'%s' is ambiguous: its %s may mark decimals or thousands; write %.0f or "
                       "%.4f",
                       cell.text, numeral->decimal == MARK_POINT ? "point" : "comma",
                       numeral_shift(numeral->value, 3), numeral->value);
}

// A workbook stores 5% as 0.05. Under [%], or beside the unit %, what it shows is what is meant.
static bool counts_in_percent(const ColumnReader *reader, const SheetColumn *column) {
    return reader->row_in_percent || strcmp(column->unit, "%") == 0;
}

// A quantity gets a decimal point, and a stored number the digits that a spreadsheet shows.
static void store_text(ColumnReader *reader, size_t row, int index, Cell cell,
                       const Numeral *numeral) {
    const char **text = reader->sheet->columns[index].text;
    const bool respelt =
        numeral && (cell.kind != CELL_TYPED ||
                    (!reader->surveys[index].keeps_text && is_unit(numeral->suffix)));
    if (respelt) {
        char digits[NUMBER_TEXT_SIZE];
        number_format(numeral->value, digits);
        text[row] = arena_printf(reader->arena, "%s%s%s", digits, numeral->suffix[0] ? " " : "",
                                 numeral->suffix);
    } else if (row > 0 && strcmp(text[row - 1], cell.text) == 0) {
        text[row] = text[row - 1];
    } else {
        text[row] = arena_string(reader->arena, cell.text, cell.length);
    }
}

static bool store_cell(ColumnReader *reader, size_t row, int index, Cell cell) {
    SheetColumn *column = &reader->sheet->columns[index];
    Numeral numeral;
    const bool numeric = numeral_read(cell, &numeral);
    if (numeric) {
        const bool bare =
            numeral.suffix[0] == '\0' || !column->text || strcmp(numeral.suffix, column->unit) == 0;
        if (numeral.doubtful && !reader->surveys[index].keeps_text &&
            (bare || is_unit(numeral.suffix)) &&
            !settle_doubt(reader, row, index, cell, &numeral)) {
            return false;
        }
        if (cell.kind == CELL_PERCENTAGE && counts_in_percent(reader, column)) {
            numeral.value = numeral_shift(numeral.value, 2);
        }
        if (bare && isfinite(numeral.value)) column->numbers[row] = numeral.value;
    }
    if (column->text) store_text(reader, row, index, cell, numeric ? &numeral : NULL);
    return true;
}

static bool has_percent_unit(const Grid *grid, size_t row) {
    Cell cell = grid_first(grid, row);
    while (cell.text && !(cell.kind == CELL_TYPED && is_among("% [%] ", cell.text))) {
        cell = grid_next(cell);
    }
    return cell.text != NULL;
}

static bool store_row(ColumnReader *reader, size_t row, size_t grid_row) {
    reader->row_in_percent = reader->sheet->tab && has_percent_unit(reader->grid, grid_row);
    for (Cell cell = grid_first(reader->grid, grid_row); cell.text; cell = grid_next(cell)) {
        const int column = column_of(reader, cell);
        if (column != UNNAMED && !store_cell(reader, row, column, cell)) return false;
    }
    return true;
}

static void index_columns(ColumnReader *reader, Arena *scratch, const char *const *text_columns) {
    const Sheet *sheet = reader->sheet;
    reader->surveys = ARENA_NEW(scratch, ColumnSurvey, sheet->column_count);
    reader->position_count = sheet->columns[sheet->column_count - 1].position + 1;
    reader->column_at = ARENA_NEW(scratch, int, reader->position_count);
    for (int position = 0; position < reader->position_count; position++) {
        reader->column_at[position] = UNNAMED;
    }
    for (int i = 0; i < sheet->column_count; i++) {
        reader->column_at[sheet->columns[i].position] = i;
        for (const char *const *name = text_columns; name && *name; name++) {
            reader->surveys[i].keeps_text |= strcasecmp(*name, sheet->columns[i].name) == 0;
        }
    }
}

// "# 1,4" may be the case called "# 1", as well as a row that was put aside.
static bool is_left_out(const ColumnReader *reader, size_t row) {
    const Grid *grid = reader->grid;
    const CellPlace place = {reader->sheet, grid->rows[row].line, 0};
    if (grid->rows[row].is_totals) {
        totals_warn(reader->diag, place);
        return true;
    }
    if (!row_is_comment(grid, row)) return false;
    const Cell first = grid_first(grid, row);
    if (column_of(reader, first) == 0 && reader->surveys[0].keeps_text &&
        row_count_numbers(grid, row) > 0 &&
        isdigit((unsigned char)first.text[strspn(first.text, "# ")])) {
        place_warning(
            reader->diag, place,
            "this row is left out as a comment; if '#' begins its label, put the label in quotes");
    }
    return true;
}

static bool read_rows(ColumnReader *reader, Arena *scratch) {
    Sheet *sheet = reader->sheet;
    const Grid *grid = reader->grid;
    uint32_t *lines = ARENA_NEW(reader->arena, uint32_t, grid->row_count);
    uint32_t *grid_rows = ARENA_NEW(scratch, uint32_t, grid->row_count);
    sheet->lines = lines;
    for (size_t row = reader->layout.first_data; row < grid->row_count; row++) {
        bool has_data = false;
        if (!is_left_out(reader, row) && !survey_row(reader, row, &has_data)) return false;
        lines[sheet->row_count] = grid->rows[row].line;
        grid_rows[sheet->row_count] = (uint32_t)row;
        sheet->row_count += has_data;
    }
    if (sheet->row_count * (size_t)sheet->column_count >
        FREE_CELLS + CELLS_PER_BYTE * grid->cells.length) {
        return sheet_error(reader->diag, sheet, SIZE_MAX, 0,
                           "this table of %d columns and %zu rows is almost empty; remove the "
                           "unused columns",
                           sheet->column_count, sheet->row_count);
    }
    for (int i = 0; i < sheet->column_count; i++) {
        prepare_column(reader, &sheet->columns[i], &reader->surveys[i]);
    }
    for (size_t row = 0; row < sheet->row_count; row++) {
        if (!store_row(reader, row, grid_rows[row])) return false;
    }
    totals_drop(sheet, lines, reader->diag);
    return true;
}

bool columns_read(Arena *arena, Sheet *sheet, const Grid *grid, const char *const *text_columns,
                  Diagnostics *diag) {
    ColumnReader reader = {
        .arena = arena, .sheet = sheet, .grid = grid, .layout = layout_find(grid), .diag = diag};
    if (!header_read(arena, sheet, grid, reader.layout, diag)) return false;
    Arena scratch = {0};
    index_columns(&reader, &scratch, text_columns);
    const bool read = read_rows(&reader, &scratch);
    arena_free(&scratch);
    return read;
}
