// Shortens equations of motion as one would by hand. Lagrange's method leaves terms that cancel,
// and sums such as cos(a)*cos(b) + sin(a)*sin(b).
#ifndef SWEEP_EXPR_SIMPLIFY_H
#define SWEEP_EXPR_SIMPLIFY_H

#include "expr/graph.h"

// `is_velocity` is by state. The roots are left as they are unless they become cheaper, or, if
// there are several, only a little dearer: written out, they show their mass matrix.
void expr_simplify(Graph *graph, ExprId *roots, int count, const bool *is_velocity);

#endif
