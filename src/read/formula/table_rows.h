// The steps from an entry of [tables] to rows that rise.
#ifndef SWEEP_READ_FORMULA_TABLE_ROWS_H
#define SWEEP_READ_FORMULA_TABLE_ROWS_H

#include "read/formula/lower.h"

// FILE, option = value, ...
typedef struct TableFile {
    Span path;
    Span against, column; // headings, which need be no formulas; without a source if not given
    const Tree *options;  // the others
} TableFile;

TableFile table_file_parse(Lowerer *lowerer, Span text);
void table_file_read(Lowerer *lowerer, Table *table, const TableFile *file);
// Refuses or warns of a column whose unit is in doubt, when it is first used.
void table_use_column(Lowerer *lowerer, const Table *table, int column);

void table_allocate(Lowerer *lowerer, Table *table, size_t rows, int columns, Span span);
// Turns falling rows round, sorts a map's, and fills in the arguments. `written` lists the rows,
// unless they are from a file.
void table_put_in_order(Lowerer *lowerer, Table *table, const Tree *written, Span entry);

#endif
