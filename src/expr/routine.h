// A loop that is built ahead of time, as part of a formula: for work that would take far more
// nodes to write out than it has arguments and outcomes.
#ifndef SWEEP_EXPR_ROUTINE_H
#define SWEEP_EXPR_ROUTINE_H

#include "expr/graph.h"

// `run` works in place on slots, each a vector of `width` lanes. The arguments are the first ones.
struct Routine {
    void (*run)(const void *plan, double *slots);
    const void *plan; // must outlive the graph and its copies
    int argument_count, slot_count;
    int width;
};

// The node that runs the routine. It has no value of its own, and its outcomes have no derivative.
ExprId expr_routine(Graph *graph, Routine routine, const ExprId *arguments);
// What the routine leaves in a slot.
ExprId expr_outcome(Graph *graph, ExprId routine, int slot);
// Of a ROUTINE node.
ExprId *routine_arguments(const Graph *graph, Arena *arena, ExprId routine);

#endif
