// A model that keeps state where the solver cannot see it, as an FMU does. Its runs are solved one
// at a time, and the system's `start` opens each.
#ifndef SWEEP_SYSTEM_HIDDEN_STATE_H
#define SWEEP_SYSTEM_HIDDEN_STATE_H

#include "system/function.h"
#include "system/record.h"

#include <stdbool.h>

// The first held slots of such a system's record.
enum {
    HIDDEN_PHASE = RUN_SLOTS,
    HIDDEN_HALT, // no step goes beyond this time
    HIDDEN_SLOTS
};

// Kernels also pass over lanes without a run, whose points the model must never be shown.
enum { PHASE_NO_RUN, PHASE_RUNNING, PHASE_TERMINATED };

// The present moment of a run, with the arrays that its point reads.
typedef struct Present {
    Point point;
    double *record, *states;
    bool at_event; // a switch or an event may just have changed what formulas give
} Present;

// All zero for any other model.
typedef struct HiddenState {
    // After each step and its events, and again after a change. It may change the states and the
    // held slots, and gives whether the model has changed.
    bool (*accept)(void *context, const Present *present);
    // Of a model that takes its own steps. Leaves the states at the end of this one, and gives that
    // time: `until`, unless the model terminates before.
    double (*advance)(void *context, const Present *present, double until);
    void *context;
    // Of one that does not: the longest step from now that will miss none of its events.
    double (*longest_step)(void *context);
} HiddenState;

#endif
