// Switches: the places where a formula jumps.
//
// Each has a smooth signal, and keeps its mode while the signal stays between two bounds. Formulas
// read the mode, so they are smooth over a step; the step is cut where a signal leaves its bounds.
#ifndef SWEEP_SOLVE_SWITCHES_H
#define SWEEP_SOLVE_SWITCHES_H

#include "expr/walk.h"

typedef enum SwitchKind {
    SWITCH_SIGN,  // the mode is 1 where the signal is 0 or more, else 0
    SWITCH_FLOOR, // its floor
    SWITCH_FIND,  // its place in a column
} SwitchKind;

typedef struct Switch {
    SwitchKind kind;
    ExprId signal;
    int column;
    ExprId origin; // the formula that made it
    // The centre of a narrow smooth pulse. Nothing jumps there, but a step must end near it for
    // the error estimate to see the pulse.
    bool landmark;
    bool in_equations;
    int sample;  // where its signal is among the samples
    int bounds;  // its two slots in a run's record
    int cells;   // the slots of a column of formulas
    ExprId rate; // of the signal
} Switch;

typedef struct Switches {
    Arena *arena;
    Switch *items;
    int count;
    int first_mode; // the MODE leaf of the first
} Switches;

typedef enum Locking {
    LOCK_EQUATIONS,  // every jump and table row becomes a switch
    LOCK_CONDITIONS, // every jump does
    LOCK_KNOWN,      // only uses the switches that exist
} Locking;

void switches_lock(Switches *switches, Graph *graph, ExprId *roots, int count, Locking how);

// Adds to `guards` the jumps that remain in a measure's signal, and gives their indices. They cut
// no step, but the measure is taken piece by piece between them. Kinks count too if they are
// not among `kinks_in_equations`, unless that is NULL.
int *switches_in_signal(Switches *guards, Graph *graph, ExprId signal,
                        const ExprList *kinks_in_equations, int *count);

bool is_kink(Op op);

#endif
