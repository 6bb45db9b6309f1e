#include "support/csv_table.h"

#include "support/files.h"

#include <criterion/criterion.h>
#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Criterion sends a message for each assertion that passes, which is too slow for each cell.
#define REQUIRE(condition, ...)                                                                    \
    if (!(condition)) cr_assert_fail(__VA_ARGS__)

static void add_cell(void *text, size_t length, void *context) {
    CsvTable *table = context;
    *ARENA_PUSH(test_arena(), table->cells, table->cell_count) =
        arena_string(test_arena(), text, length);
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    CsvTable *table = context;
    if (table->column_count == 0) {
        table->column_count = table->cell_count;
    } else {
        table->row_count++;
    }
    REQUIRE(table->cell_count == (table->row_count + 1) * table->column_count,
            "row %zu is not as long as the header", table->row_count);
}

CsvTable csv_table_read(const char *name) {
    const char *text = scratch_read(name);
    while (text[0] == '#' && strchr(text, '\n')) {
        text = strchr(text, '\n') + 1;
    }
    CsvTable table = {0};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const size_t length = strlen(text);
    const bool valid = csv_parse(&parser, text, length, add_cell, end_row, &table) == length &&
                       csv_fini(&parser, add_cell, end_row, &table) == 0;
    csv_free(&parser);
    cr_assert(valid, "%s is not valid CSV", name);
    return table;
}

static size_t find_column(const CsvTable *table, const char *name) {
    const size_t length = strlen(name);
    size_t column = 0;
    for (; column < table->column_count; column++) {
        const char *header = table->cells[column];
        if (strncmp(header, name, length) != 0) continue;
        if (header[length] == '\0' || strncmp(header + length, " [", 2) == 0) break;
    }
    return column;
}

bool csv_table_has(const CsvTable *table, const char *column) {
    return find_column(table, column) < table->column_count;
}

const char *csv_table_text(const CsvTable *table, size_t row, const char *column) {
    const size_t index = find_column(table, column);
    REQUIRE(index < table->column_count, "there is no column '%s'", column);
    REQUIRE(row < table->row_count, "there is no row %zu among %zu", row, table->row_count);
    return table->cells[(row + 1) * table->column_count + index];
}

double csv_table_number(const CsvTable *table, size_t row, const char *column) {
    const char *text = csv_table_text(table, row, column);
    if (text[0] == '\0') return NAN;
    char *end = NULL;
    const double value = strtod(text, &end);
    REQUIRE(*end == '\0', "'%s' in row %zu of '%s' is not a number", text, row, column);
    return value;
}

size_t csv_table_count(const CsvTable *table, const char *column, const char *text) {
    size_t count = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        count += strcmp(csv_table_text(table, row, column), text) == 0;
    }
    return count;
}
