// Finds the places where a formula jumps, and makes them switches.
#ifndef SWEEP_COMPILE_DISCONTINUITIES_SWITCHES_H
#define SWEEP_COMPILE_DISCONTINUITIES_SWITCHES_H

#include "base/index_table.h"
#include "expr/walk.h"
#include "system/events.h"

// A switch, with its formulas.
typedef struct Discontinuity {
    Switch own;
    ExprId signal;
    int column;
    ExprId origin; // the formula that made it
    int earlier;   // one more than the switch before it on the same signal, or 0
} Discontinuity;

typedef struct Switches {
    Arena *arena;
    Discontinuity *items;
    int count;
    IndexTable latest; // by signal: one more than the last switch on it
    int first_mode;    // the MODE leaf of the first
    bool for_measures; // the model has all its own, and they are so many
    int model_count;
} Switches;

typedef enum Locking {
    LOCK_EQUATIONS,  // every jump, kink and table row becomes a switch
    LOCK_CONDITIONS, // the same, but the rates do not depend on them
    LOCK_KNOWN,      // only uses the switches that exist
} Locking;

// Gives its index.
int switches_add(Switches *switches, Discontinuity added);
// Likewise, if there is one like it; else adds it if it may, or gives -1.
int switches_index(Switches *switches, Discontinuity wanted, bool may_add);
void switches_lock(Switches *switches, Graph *graph, ExprId *roots, int count, Locking how);

bool is_linear_in_time(const Graph *graph, ExprId signal);
// The switch behind a node, with no signal if there is none.
Discontinuity switch_of(Graph *graph, ExprId id);
// The moving nodes that `roots` reach without passing through the bounds of a loop.
ExprList value_nodes(const Graph *graph, Arena *arena, const ExprId *roots, int count);

#endif
