// One column's heading: its name, and its unit if it has one.
#ifndef SWEEP_SHEET_HEADING_H
#define SWEEP_SHEET_HEADING_H

#include "sheet/sheet.h"

// Gives a column's name, unit and doubt.
SheetColumn heading_split(Arena *arena, const char *text);
// Sets a unit as it was written in a heading, below one, or after the numbers.
void heading_set_unit(Arena *arena, SheetColumn *column, const char *written);
// "kg" from "kg", "[kg]" or "(kg)"; "" from "-".
const char *heading_unit(Arena *arena, const char *text);
// Whether a heading has a unit, or something that is likely to be one.
bool heading_has_unit(const char *text);

#endif
