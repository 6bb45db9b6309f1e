// What is sudden inside a loop over the rows of a table differs from row to row.
#ifndef SWEEP_COMPILE_DISCONTINUITIES_LOOPS_H
#define SWEEP_COMPILE_DISCONTINUITIES_LOOPS_H

#include "expr/walk.h"

// Writes out, row by row, the loops over a whole table that hide anything but arithmetic and waves,
// so that each row can be watched. Long loops stay, and those over the rows in reach.
void unroll_sudden_loops(Graph *graph, ExprId *roots, int count);

// The variable of the loop that a formula is inside.
ExprId row_of(const Graph *graph, ExprId id);
// Of a formula inside a loop. Infinite if the loop is empty.
ExprId least_over_rows(Graph *graph, ExprId body);
// A formula that changes its sign whenever `signal` does in any row, and is zero only there.
ExprId sign_changes_in_rows(Graph *graph, ExprId signal);

#endif
