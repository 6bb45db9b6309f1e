// The text of results.csv.
#ifndef SWEEP_RESULTS_CSV_H
#define SWEEP_RESULTS_CSV_H

#include "base/number.h"
#include "results/row.h"

// One cell of text, quoted where needed. Text that a spreadsheet would take for a formula gets an
// apostrophe in front.
void csv_add_text(Text *out, const char *text);
// A column's name: "theta0 [deg]".
void csv_add_heading(Text *out, const char *name, const Unit *unit);
void csv_add_header(Text *out, const Study *study);

// A number as it was last written. Most axes keep their value from one row to the next.
typedef struct CsvNumber {
    uint64_t bits;
    size_t length;
    char text[NUMBER_TEXT_SIZE];
} CsvNumber;

// `recent` has one entry for each axis, zeroed before the first row.
void csv_add_row(Text *out, const Study *study, const Row *row, CsvNumber *recent);

#endif
