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
    // In a model that loops over rows, with a max_step, that limit is trusted to show every
    // contact. Watching each row and kink as well would double the cost of such a model.
    bool has_loops, has_max_step;
} Switches;

typedef enum Locking {
    LOCK_EQUATIONS,  // every jump and table row becomes a switch
    LOCK_CONDITIONS, // every jump does
    LOCK_KNOWN,      // only uses the switches that exist
} Locking;

// Gives its index.
int switches_add(Switches *switches, Discontinuity added);
void switches_lock(Switches *switches, Graph *graph, ExprId *roots, int count, Locking how);

// Adds to `guards` the jumps that remain in a measure's signal, and gives their indices. They cut
// no step, but the measure is taken piece by piece between them. A kink that the steps do not
// follow counts too if it has a flat side, or with `every_kink`.
int *switches_in_signal(Switches *guards, Graph *graph, ExprId signal, ExprList in_equations,
                        bool every_kink, int *count);

#endif
