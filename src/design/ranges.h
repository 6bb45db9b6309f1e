// What a design must keep to before anything is run.
#ifndef SWEEP_DESIGN_RANGES_H
#define SWEEP_DESIGN_RANGES_H

#include "design/design.h"

enum { SEARCH_DEPTH_LIMIT = 3, SEARCH_AXIS_LIMIT = 16, FIT_AXIS_LIMIT = 30 };

// Reports each [valid] condition that some run breaks. A searched range is judged by its corners.
bool check_valid_ranges(const Design *design, Diagnostics *diag);

// Whether two searched axes are optimised together.
bool axes_share_search(const Axis *a, const Axis *b);
// Refuses more searched axes, or more searches inside one another, than the limits.
bool check_search_depth(const Design *design, Diagnostics *diag);

#endif
