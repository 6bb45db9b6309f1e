// The frame holds what kernels read but a step does not change: modes, then whatever depends on
// parameters alone, which is computed once a run.
#ifndef SWEEP_KERNEL_FRAME_H
#define SWEEP_KERNEL_FRAME_H

#include "base/index_table.h"
#include "expr/graph.h"

typedef struct Frame {
    Arena *arena;
    ExprId *contents; // by slot; slots that start at zero hold EXPR_ZERO
    int size;
    IndexTable slot_by_node, slot_by_column; // one more than the slot, or 0
} Frame;

// MODE leaf i is slot i.
Frame frame_new(Arena *arena, int mode_count);
int frame_constant(Frame *frame, ExprId id);
// The first of the slots that hold a column's cells.
int frame_column(Frame *frame, const Graph *graph, int column);
// The first of `count` new slots that start at zero.
int frame_reserve(Frame *frame, int count);

#endif
