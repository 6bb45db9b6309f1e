// A tape that can be called. It starts on the interpreter, and changes to compiled code when the
// cache has some or, in the background, once it has done enough work for compiling to pay.
#ifndef SWEEP_KERNEL_KERNEL_H
#define SWEEP_KERNEL_KERNEL_H

#include "kernel/target.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

typedef enum KernelPolicy { KERNEL_ADAPTIVE, KERNEL_INTERPRET, KERNEL_COMPILE } KernelPolicy;

// From SWEEP_KERNEL. False after an error.
bool kernel_choose_policy(KernelPolicy *policy, Diagnostics *diag);

// Any number of threads may call it at once.
typedef struct Kernel {
    _Atomic(KernelCode) code;
    KernelData data;
    Tape tape;
    const Target *target;
    bool uses_time;
    bool is_optional; // never interpreted: other code does its work until it is compiled
    KernelPolicy policy;
    void *library;
    pthread_t builder;
    bool has_builder;
    struct timespec builder_started;
    atomic_bool cancelled;
    _Alignas(64) atomic_llong work; // instructions interpreted; apart, as all threads write it
} Kernel;

Kernel *kernel_new(Arena *arena, Tape tape, const Target *target, KernelPolicy policy);
// Native code in place of a tape. It gets `context` in its data.
Kernel *kernel_native(Arena *arena, KernelCode code, const void *context);
// A compilation under way gets as long again as it has had, up to a second, to reach the cache.
// That of an optional kernel, which starts late, gets two seconds more. Takes NULL.
void kernel_close(Kernel *kernel);

void kernel_interpret(Kernel *kernel, const KernelCall *call);
// If it is not, the call that it could have served counts towards compiling it.
bool optional_kernel_is_compiled(Kernel *kernel, int vectors);

// `call->scratch` needs as many vectors as the tape has registers and slots, for each of
// `call->vectors`.
static inline __attribute__((unused)) void kernel_call(Kernel *kernel, const KernelCall *call) {
    const KernelCode code = atomic_load_explicit(&kernel->code, memory_order_acquire);
    if (code) {
        code(call, &kernel->data);
    } else {
        kernel_interpret(kernel, call);
    }
}

#endif
