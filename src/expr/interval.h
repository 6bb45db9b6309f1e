// Bounds on a formula of parameters, while each parameter stays within bounds of its own.
#ifndef SWEEP_EXPR_INTERVAL_H
#define SWEEP_EXPR_INTERVAL_H

#include "expr/walk.h"

// Every value that the evaluator can give, with its rounding, lies from `low` to `high`. Both are
// NaN if nothing is known, or if the value may be NaN.
typedef struct Enclosure {
    double low, high;
} Enclosure;

// Encloses each of `nodes`, a list from expr_reachable, in `out`. Gives the last.
Enclosure expr_enclose(const Graph *graph, ExprList nodes, const Enclosure *parameters,
                       Enclosure *out);

// Whether a condition is true throughout.
bool enclosure_is_true(Enclosure condition);

#endif
