// A tape put together by hand, from single instructions and from other tapes. Unlike one built from
// the graph, it rounds exactly as those parts do when they are called one by one.
#ifndef SWEEP_KERNEL_SPLICE_H
#define SWEEP_KERNEL_SPLICE_H

#include "kernel/tape.h"

// Start with the arena and an empty tape.
typedef struct Splicer {
    Arena *arena;
    Tape tape;
} Splicer;

Place splice_literal(Splicer *splicer, double value);
// Each gives the place of the result.
Place splice_unary(Splicer *splicer, TapeOp op, Place a);
Place splice_binary(Splicer *splicer, TapeOp op, Place a, Place b);
Place splice_ternary(Splicer *splicer, TapeOp op, Place a, Place b, Place c);
void splice_store(Splicer *splicer, Place to, Place from);

// What stands for the arrays of a call.
typedef struct SplicedCall {
    const Place *frame; // NULL for the frame itself
    Place time;
    const Place *state;
    Place *out; // filled in
} SplicedCall;

// The tape must neither run a routine nor read its own outputs.
void splice_call(Splicer *splicer, const Tape *tape, SplicedCall call);

#endif
