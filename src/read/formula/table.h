// An entry of [tables], once it is read.
#ifndef SWEEP_READ_FORMULA_TABLE_H
#define SWEEP_READ_FORMULA_TABLE_H

#include "read/formula/value.h"
#include "sheet/sheet.h"

typedef enum Interpolation {
    INTERPOLATION_LINEAR,
    INTERPOLATION_SMOOTH,
    INTERPOLATION_STEP
} Interpolation;
typedef enum Outside { OUTSIDE_ERROR, OUTSIDE_HOLD, OUTSIDE_EXTEND } Outside;

enum { CUBIC_TERMS = 4, MAX_TABLE_ARGUMENTS = 2 };

typedef struct TableArgument {
    const ExprId *values; // rising; one that stands twice marks a jump
    int count;
    // Columns of the graph, made on first use. Piece i is a polynomial in x - origin, and holds
    // where i values are at or below x.
    int knots, origins;
} TableArgument;

// The arguments are the first columns. A map has a row for each pair, the second varying faster.
typedef struct Table {
    const char *name;
    int row_count, column_count;
    ExprId **cells; // by column, then row: constants, or formulas of parameters
    Value *kinds;   // by column: its unit and dimension
    Interpolation interpolation;
    Outside outside;
    int value_column; // the one that table(x) gives
    TableArgument arguments[MAX_TABLE_ARGUMENTS];
    int argument_count;
    int terms[CUBIC_TERMS][CUBIC_TERMS]; // columns of the graph, by the power of each argument
    int term_count;                      // in each argument; 0 before the first use

    const Sheet *sheet; // NULL if the rows are written out
    int *sources;       // by column: the sheet's
    bool *used;         // by column
} Table;

#endif
