// The system's C compiler, run without a shell.
#ifndef SWEEP_KERNEL_COMPILER_H
#define SWEEP_KERNEL_COMPILER_H

#include "kernel/cache.h"
#include "kernel/target.h"

#include <stdatomic.h>

// Covers all that the compiled code depends on.
CacheKey compiler_key(const Tape *tape, const Target *target);

// Compiles and loads a tape. Gives a handle for dlsym; NULL if there is no working compiler, or
// once another thread has set `cancelled`.
void *compiler_build(const Tape *tape, const Target *target, const atomic_bool *cancelled);

// Warns of the first failure to compile, if there has been one and nobody has been told.
void compiler_warn(Diagnostics *diag);

#endif
