// The gradient of one formula, in as many nodes as the formula has. Taken forwards, that of a
// chain's kinetic energy has the square of that number, and its mass matrix the cube.
#ifndef SWEEP_EXPR_GRADIENT_H
#define SWEEP_EXPR_GRADIENT_H

#include "expr/graph.h"

// The derivative of `root` by each of the `count` leaves of kind `leaf`.
ExprId *expr_gradient(Graph *graph, Arena *arena, ExprId root, Op leaf, int count);

#endif
