// Exact derivatives. They stay finite wherever the formula is (a vector's length at rest, abs at
// zero, the side of `if` not taken), and a jump contributes nothing.
#ifndef SWEEP_EXPR_DERIVATIVE_H
#define SWEEP_EXPR_DERIVATIVE_H

#include "expr/graph.h"

// Gives how fast a leaf changes, or EXPR_ZERO.
typedef ExprId (*LeafSlope)(Graph *graph, ExprId leaf, void *context);

// Replaces `roots` by their derivatives along a direction, such as time. `slope` is asked about
// the leaves of the kinds in `uses`.
void expr_differentiate(Graph *graph, ExprId *roots, int count, unsigned uses, LeafSlope slope,
                        void *context);

typedef struct Partial {
    int root;  // which of the roots
    int index; // of the leaf
    ExprId value;
} Partial;

typedef struct Partials {
    Partial *entries; // by root, then by index
    int count;
} Partials;

// Every partial derivative of `roots` by the leaves of kind `leaf` that is not plainly zero, in
// time that grows with their number: the way to take gradients and Jacobians.
Partials expr_partials(Graph *graph, Arena *arena, const ExprId *roots, int count, Op leaf);
// NULL where it is zero.
const Partial *partials_find(Partials partials, int root, int index);

// The derivative of `root` by each of the `count` leaves of kind `leaf`, in as many nodes as the
// formula has. Taken forwards, that of a chain's kinetic energy has the square of that number, and
// its mass matrix the cube.
ExprId *expr_gradient(Graph *graph, Arena *arena, ExprId root, Op leaf, int count);

#endif
