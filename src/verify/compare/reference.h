// Files of reference numbers, and what a comparison with one has to say.
#ifndef SWEEP_VERIFY_COMPARE_REFERENCE_H
#define SWEEP_VERIFY_COMPARE_REFERENCE_H

#include "sheet/sheet.h"
#include "verify/context.h"

enum { COMPARISON_DETAILS = 12 };

// Reads the file at the comparison's path. NULL if that fails, which fails the comparison.
const Sheet *reference_read(Comparison *comparison, const char *const *text_columns, Arena *arena);

// The unit that a column's numbers are in: its own, or else `otherwise`. False, after failing the
// comparison, if that is no unit or does not measure the same as `expected`.
bool reference_unit(Comparison *comparison, const SheetColumn *column, const Unit *expected,
                    const Unit *otherwise, Unit *unit, Arena *arena);

// Fails the comparison and says why. The first reason is also its message.
__attribute__((format(printf, 3, 4))) void comparison_fail(Comparison *comparison, Arena *arena,
                                                           const char *format, ...);

#endif
