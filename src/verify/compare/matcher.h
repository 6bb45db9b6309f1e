// Finds the row of a table that holds given parameter values, whatever the rows' order.
#ifndef SWEEP_VERIFY_COMPARE_MATCHER_H
#define SWEEP_VERIFY_COMPARE_MATCHER_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct Matcher Matcher;

// The columns must last as long as the matcher.
Matcher *matcher_new(const double *const *columns, int column_count, size_t row_count,
                     Arena *arena);

// The nearest row that is not yet taken and has these values, but for their last digits, which
// differ between mathematics libraries. False if there is none.
bool matcher_take(Matcher *matcher, const double *values, size_t *row);
bool matcher_is_taken(const Matcher *matcher, size_t row);

#endif
