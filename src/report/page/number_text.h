// Numbers and names as a reader wants them. Texts live in the arena.
#ifndef SWEEP_REPORT_PAGE_NUMBER_TEXT_H
#define SWEEP_REPORT_PAGE_NUMBER_TEXT_H

#include "base/arena.h"
#include "base/count.h"
#include "base/text.h"

#include <stdint.h>

enum { FIGURE_DIGITS = 5, ALL_DIGITS = 17 };

// Adds a finite number, rounded to so many significant digits.
void figure_add(Text *out, double value, int digits);
// The same as JSON: null if it is not finite.
void figure_add_json(Text *out, double value, int digits);
void figure_add_whole(Text *out, uint64_t value);

// "3.1416", "2.5e-9", or a dash for NaN.
const char *figure(Arena *arena, double value, int digits);
// "45 deg". `unit` may be empty.
const char *figure_with_unit(Arena *arena, double value, int digits, const char *unit);
// "1 run", "3,344 runs"
const char *figure_runs(Arena *arena, uint64_t count);
// "12.7 %" of a share. Only 0 and 1 are shown as 0 and 100 %.
const char *figure_percent(Arena *arena, double share);
// "theta0 [deg]"
const char *name_with_unit(Arena *arena, const char *name, const char *unit);

// With a capital and a full stop.
const char *as_sentence(const char *text, Arena *arena);

// At least FIGURE_DIGITS, and enough to show how the values between these two differ.
int digits_to_tell_apart(double low, double high);

#endif
