// Switches: the places where a formula jumps.
//
// Each has a smooth signal, and keeps its mode while the signal stays between two bounds. Formulas
// read the mode, so they are smooth over a step; the step is cut where a signal leaves its bounds.
#ifndef SWEEP_SOLVE_SWITCHES_H
#define SWEEP_SOLVE_SWITCHES_H

#include "base/index_table.h"
#include "expr/walk.h"

typedef enum SwitchKind {
    SWITCH_SIGN,  // the mode is 1 where the signal is 0 or more, else 0
    SWITCH_FLOOR, // its floor
    SWITCH_FIND,  // its place in a column
} SwitchKind;

// All but a jump are lookouts (see lookouts.h): they have no mode and cut no step, but have one
// taken again if its stages may have missed something.
typedef enum SwitchRole {
    ROLE_JUMP,
    ROLE_PULSE, // the signal is the distance from its centre
    ROLE_KINK,
    // The signal counts the turns of a sine in a measure. A step that spans much of a turn is taken
    // in stretches, since its few samples could show any slower wave.
    ROLE_TURNS,
    ROLE_POLE, // the signal is a divisor; the run fails if a rate soars where it passes zero
} SwitchRole;

typedef struct Switch {
    SwitchKind kind;
    ExprId signal;
    int column;
    ExprId origin; // the formula that made it
    SwitchRole role;
    bool in_equations;
    bool bounds_a_loop;
    bool sharp;        // the signal has kinks of its own
    bool zero_at_rest; // the signal is zero where all states are
    int sample;        // where its signal is among the samples
    int bounds;        // its two slots in a run's record
    int cells;         // the slots of a column of formulas
    ExprId rate;       // of the signal
    int earlier;       // one more than the switch before it on the same signal, or 0
} Switch;

typedef struct Switches {
    Arena *arena;
    Switch *items;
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
int switches_add(Switches *switches, Switch added);
void switches_lock(Switches *switches, Graph *graph, ExprId *roots, int count, Locking how);

// Adds to `guards` the jumps that remain in a measure's signal, and gives their indices. They cut
// no step, but the measure is taken piece by piece between them. A kink that the steps do not
// follow counts too if it has a flat side, or with `every_kink`.
int *switches_in_signal(Switches *guards, Graph *graph, ExprId signal, ExprList in_equations,
                        bool every_kink, int *count);

bool is_kink(Op op);

#endif
