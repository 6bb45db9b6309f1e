// What can be told about the kinks of a formula from its structure.
#ifndef SWEEP_COMPILE_DISCONTINUITIES_KINKS_H
#define SWEEP_COMPILE_DISCONTINUITIES_KINKS_H

#include "expr/walk.h"

bool is_kink(Op op);
// A kink, or a comparison of sizes.
bool is_sudden(Op op);
// For such a node, the signal that is 0 or more on one side of it; else EXPR_NONE.
ExprId signal_of_side(Graph *graph, ExprId id);

// Whether the node is a min or a max with one side that does not move, as in a contact force.
bool has_flat_side(const Graph *graph, ExprId id);

// Whether the signal may turn round in a kink, or in nearly one, as a distance does in a near miss.
// With `peaks_only`, kinks that are plainly troughs do not count.
bool has_sharp_turns(const Graph *graph, ExprId signal, bool peaks_only);
// The same for many signals, which may be nested, in one pass.
bool *find_sharp_signals(const Graph *graph, Arena *arena, const ExprId *signals, int count);

// A number that changes whenever the signal passes a kink. EXPR_NONE if it can turn sharply in
// other ways, or has too many.
ExprId sides_of_kinks(Graph *graph, ExprId signal);

// Writes min(a, b) > c as a > c and b > c, and likewise max and abs, whose kinks then need no
// place.
void compare_sides_of_kinks(Graph *graph, ExprId *conditions, int count);

#endif
