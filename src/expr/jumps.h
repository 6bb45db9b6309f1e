// Where a formula jumps. A comparison or a table in it need not make it do so, as if(x > 0, x, 0)
// shows, so each one is tried: the formula is evaluated on both sides, at arbitrary points.
#ifndef SWEEP_EXPR_JUMPS_H
#define SWEEP_EXPR_JUMPS_H

#include "expr/graph.h"

typedef struct Jump {
    ExprId node;    // a comparison, a floor, or the search for a table's row
    bool only_ends; // of a table: it jumps at its first or last row, and nowhere between
} Jump;

typedef struct Jumps {
    Jump *items;
    int count;
} Jumps;

// Whether a leaf stands still between events.
typedef bool (*LeafIsHeld)(const Node *leaf, const void *context);

// Those that the motion can cross. Inputs must have been written out.
Jumps expr_jumps(Graph *graph, Arena *arena, ExprId root, LeafIsHeld is_held, const void *context);

#endif
