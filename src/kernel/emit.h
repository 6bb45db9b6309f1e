// A tape as C source. Nothing that a user wrote appears in it, not even a number.
#ifndef SWEEP_KERNEL_EMIT_H
#define SWEEP_KERNEL_EMIT_H

#include "base/text.h"
#include "kernel/tape.h"

#define KERNEL_SYMBOL "sweep_kernel"

// The text of call.h and lanes/vector.h, which the build supplies.
extern const unsigned char KERNEL_PRELUDE[];

void emit_kernel(Text *out, const Tape *tape);

#endif
