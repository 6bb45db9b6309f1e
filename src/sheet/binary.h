// Columns of numbers as a program hands them over, without the cost of text. After the line
// "sweep columns 1" comes a line for each column, "NAME" or "NAME<tab>UNIT", then an empty line,
// and then the columns one after the other, as doubles in the machine's byte order.
#ifndef SWEEP_SHEET_BINARY_H
#define SWEEP_SHEET_BINARY_H

#include "sheet/sheet.h"

bool binary_recognise(const char *bytes, size_t length);
// `bytes` has a NUL after it. False after an error.
bool binary_read(Arena *arena, Sheet *sheet, const char *bytes, size_t length, Diagnostics *diag);

#endif
