// One sheet of an .xlsx workbook (ECMA-376, part 1), and the strings and styles it refers to.
#ifndef SWEEP_SHEET_XLSX_WORKSHEET_H
#define SWEEP_SHEET_XLSX_WORKSHEET_H

#include "base/arena.h"
#include "sheet/grid.h"
#include "sheet/xlsx/archive.h"
#include "sheet/xlsx/number_format.h"

typedef struct Book {
    Arena arena;
    Archive archive;
    const char **strings;
    size_t string_count;
    NumberFormat *styles;
    size_t style_count;
    bool uncalculated; // the writer left the formulas for the next spreadsheet to work out
    bool dates_from_1904;
} Book;

bool book_read_strings(Book *book, const char *part);
bool book_read_styles(Book *book, const char *part);
bool worksheet_read(Book *book, const char *part, size_t row_limit, Grid *grid);
// Marks the total row of each table that the worksheet declares.
bool worksheet_mark_totals(Book *book, const char *part, Grid *grid);

// The value of a string of up to nine digits, or `otherwise`.
size_t xml_count(const char *text, size_t otherwise);

#endif
