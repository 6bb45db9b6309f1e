// The stages of a small model's Rosenbrock step as one kernel, which keeps in registers what
// the stepper passes through memory. It does the same operations in the same order, so that
// either may take any step. It is only ever used compiled, and only where its pivots are sound.
#ifndef SWEEP_COMPILE_ROSENBROCK_KERNEL_H
#define SWEEP_COMPILE_ROSENBROCK_KERNEL_H

#include "system/system.h"

// Its outputs are the stages of a pool with the plan's `step_block` vectors to a stage. NULL where
// it would not pay, as for a large model.
Kernel *rosenbrock_kernel(const System *system, Arena *arena, const Method *method,
                          KernelPolicy policy);

#endif
