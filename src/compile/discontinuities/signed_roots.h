// Comparisons that only give a root its sign, as in sign(p)*sqrt(abs(p)), the flow through an
// orifice. Nothing jumps there, and the motion may come to rest on the very spot, which a switch
// would turn into chatter.
#ifndef SWEEP_COMPILE_DISCONTINUITIES_SIGNED_ROOTS_H
#define SWEEP_COMPILE_DISCONTINUITIES_SIGNED_ROOTS_H

#include "expr/walk.h"

// Marks them among `nodes`, which are made of `formulas` and are in increasing order.
bool *find_signed_roots(Graph *graph, Arena *arena, const ExprId *formulas, int count,
                        ExprList nodes);

// A square root, or a power that need not be whole.
bool is_root(const Graph *graph, const Node *node);

#endif
