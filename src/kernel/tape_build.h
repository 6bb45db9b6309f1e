// A part of the graph as a tape.
#ifndef SWEEP_KERNEL_TAPE_BUILD_H
#define SWEEP_KERNEL_TAPE_BUILD_H

#include "kernel/frame.h"
#include "kernel/tape.h"

// A formula and a slot of the output array.
typedef struct Binding {
    ExprId id;
    int slot;
} Binding;

typedef struct Bindings {
    Binding *items;
    int count;
} Bindings;

// A tape that writes `outputs`, reading `given` from the output array instead of computing them.
// How a formula is rounded depends on that formula alone, never on what else is on the tape.
Tape tape_build(const Graph *graph, Frame *frame, Bindings outputs, Bindings given);

#endif
