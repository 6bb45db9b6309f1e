// Numbers as people type them into cells: 1,234.5 and 1.234,5 and −0,3 kg.
#ifndef SWEEP_SHEET_NUMERAL_H
#define SWEEP_SHEET_NUMERAL_H

#include "sheet/grid.h"

typedef enum DecimalMark { MARK_NONE, MARK_POINT, MARK_COMMA, MARK_COUNT } DecimalMark;

typedef struct Numeral {
    double value;
    DecimalMark decimal;   // the decimal mark, if it has one
    DecimalMark thousands; // the mark between thousands, if it has one
    bool doubtful;         // as in 1,234: `decimal` might as well stand between thousands
    const char *suffix;    // what follows the number, which may be a unit; "" if nothing does
} Numeral;

// False unless the cell is a finite number, followed by nothing or by a word.
bool numeral_read(Cell cell, Numeral *numeral);

// value * 10^exponent, rounded as if it had been typed so.
double numeral_shift(double value, int exponent);

#endif
