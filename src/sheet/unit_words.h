// Whether a piece of a heading or a cell is a unit, or is meant as one.
#ifndef SWEEP_SHEET_UNIT_WORDS_H
#define SWEEP_SHEET_UNIT_WORDS_H

#include <stdbool.h>

// Whether `text` is among the `words`, each of which ends in a blank, in any letter case.
bool is_among(const char *words, const char *text);

bool is_unit(const char *text);
// Whether it is a unit with a factor or an offset: one whose loss would change a number.
bool is_scaled_unit(const char *text);
// Whether they are spellings of one unit, as deg and ° are, or kg and the misspelt Kg.
bool is_same_unit(const char *unit, const char *other);
// Whether it is no unit that can be read, but is made of words such as psig, KW and lb-ft.
bool resembles_unit(const char *text);

#endif
