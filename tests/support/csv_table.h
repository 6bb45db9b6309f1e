// A strict CSV file with a header, such as results.csv, read apart from the engine's own reader.
#ifndef SWEEP_TESTS_SUPPORT_CSV_TABLE_H
#define SWEEP_TESTS_SUPPORT_CSV_TABLE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct CsvTable {
    const char **cells; // row after row, the header first
    size_t cell_count;
    size_t column_count;
    size_t row_count; // without the header
} CsvTable;

// Reads a scratch file or an absolute path. Leading lines that start with '#' are skipped.
CsvTable csv_table_read(const char *name);

// A column is named in full, "T [s]", or without its unit, "T". Rows count from 0.
bool csv_table_has(const CsvTable *table, const char *column);
const char *csv_table_text(const CsvTable *table, size_t row, const char *column);
// NaN if the cell is empty. Anything else that is not a number fails the test.
double csv_table_number(const CsvTable *table, size_t row, const char *column);
// How many rows hold exactly this text.
size_t csv_table_count(const CsvTable *table, const char *column, const char *text);

#endif
