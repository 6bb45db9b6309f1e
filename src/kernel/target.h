// The instruction sets that the folders named `lanes` are built for, and the choice among them.
#ifndef SWEEP_KERNEL_TARGET_H
#define SWEEP_KERNEL_TARGET_H

#include "base/diagnostics.h"
#include "kernel/call.h"
#include "kernel/tape.h"

typedef enum TargetId { TARGET_BASELINE, TARGET_AVX2, TARGET_AVX512 } TargetId;

typedef struct Target {
    TargetId id;
    const char *name;
    const char *flags; // for the compiler, separated by spaces
    int width;
    bool fused;
    void (*interpret)(const Tape *tape, const KernelCall *call, const KernelData *data);
    void (*library)(void);
} Target;

// The widest that this processor runs, or the one SWEEP_ISA names. NULL after an error.
const Target *target_choose(Diagnostics *diag);
// NULL if this processor does not run it.
const Target *target_with_id(TargetId id);

// In a `lanes` folder: gives a declaration a symbol of its own for each instruction set.
#define PER_TARGET(name) __asm__(#name "_" LANES_TARGET_NAME)

// Outside such a folder: declares all those symbols, and gives the address of a target's.
#ifdef __x86_64__
#define EACH_TARGET(type, name) type name##_baseline, name##_avx2, name##_avx512
#define FOR_TARGET(target, name)                                                                   \
    ((target)->id == TARGET_AVX512 ? &name##_avx512                                                \
     : (target)->id == TARGET_AVX2 ? &name##_avx2                                                  \
                                   : &name##_baseline)
#else
#define EACH_TARGET(type, name) type name##_baseline
#define FOR_TARGET(target, name) ((void)(target), &name##_baseline)
#endif

#endif
