// What a row of results.csv tells of its searches, by its values and its note.
#ifndef SWEEP_RUN_STORED_FOUND_H
#define SWEEP_RUN_STORED_FOUND_H

#include "design/search.h"

// How finely a search along `axis` looks near `value`, in the axis's unit.
double search_resolution(const Axis *axis, double value);

// `value` is NaN if none was found. The result has no runs, scan or objective, and its bracket has
// the usual width but may lie on the wrong side.
SearchResult search_from_row(const Axis *axis, double value, const char *note);

#endif
