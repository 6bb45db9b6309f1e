#include "kernel/kernel.h"

#include "kernel/compiler.h"
#include "kernel/emit.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    // In interpreted instructions, which take a nanosecond or two each.
    WORK_TO_SEEK_CACHE = 100000,
    WORK_TO_COMPILE = 8000000,
    WORK_TO_COMPILE_PER_INSTRUCTION = 10000,
    // An optional kernel saves only a part of its work's time, and the longer it is, the less.
    OPTIONAL_WORK_PER_SQUARED_INSTRUCTION = 60,
    LONGEST_COMPILED_TAPE = 30000,
    LONGEST_WAIT_SECONDS = 3,
};

bool kernel_choose_policy(KernelPolicy *policy, Diagnostics *diag) {
    static const char *const NAMES[] = {
        [KERNEL_ADAPTIVE] = "", [KERNEL_INTERPRET] = "interpret", [KERNEL_COMPILE] = "compile"};
    const char *wanted = getenv("SWEEP_KERNEL");
    for (*policy = KERNEL_ADAPTIVE; *policy <= KERNEL_COMPILE; (*policy)++) {
        if (strcmp(wanted ? wanted : "", NAMES[*policy]) == 0) return true;
    }
    return diag_error(diag, (Span){0}, "SWEEP_KERNEL is '%s'; it must be interpret or compile",
                      wanted);
}

Kernel *kernel_new(Arena *arena, Tape tape, const Target *target, KernelPolicy policy) {
    Kernel *kernel = ARENA_NEW(arena, Kernel, 1);
    tape_share_registers(&tape);
    // The arena aligns only blocks as large as the widest vector.
    double *literals = ARENA_NEW(arena, double, tape.literal_count * target->width + 8);
    for (int i = 0; i < tape.literal_count * target->width; i++) {
        literals[i] = tape.literals[i / target->width];
    }
    kernel->data = (KernelData){literals, tape.columns, tape.routines, target->library, NULL};
    kernel->tape = tape;
    kernel->target = target;
    for (int i = 0; i < 3 * tape.length; i++) {
        kernel->uses_time = kernel->uses_time || tape.code[i / 3].in[i % 3].space == SPACE_TIME;
    }
    kernel->policy = tape.length > LONGEST_COMPILED_TAPE ? KERNEL_INTERPRET : policy;
    return kernel;
}

Kernel *kernel_native(Arena *arena, KernelCode code, const void *context) {
    Kernel *kernel = ARENA_NEW(arena, Kernel, 1);
    atomic_init(&kernel->code, code);
    kernel->data.context = context;
    kernel->uses_time = true;
    return kernel;
}

static bool install(Kernel *kernel, void *library) {
    if (!library) return false;
    const void *symbol = dlsym(library, KERNEL_SYMBOL);
    KernelCode code = NULL;
    memcpy(&code, &symbol, sizeof code);
    kernel->library = library;
    atomic_store_explicit(&kernel->code, code, memory_order_release);
    return true;
}

static bool install_cached(Kernel *kernel) {
    return install(kernel, cache_open(compiler_key(&kernel->tape, kernel->target)));
}

static void *build(void *opaque) {
    Kernel *kernel = opaque;
    install(kernel, compiler_build(&kernel->tape, kernel->target, &kernel->cancelled));
    return NULL;
}

static long long work_to_compile(const Kernel *kernel) {
    const long long length = kernel->tape.length;
    if (!kernel->is_optional) return WORK_TO_COMPILE + length * WORK_TO_COMPILE_PER_INSTRUCTION;
    return WORK_TO_COMPILE +
           length * length * (1 + kernel->tape.in_pairs) * OPTIONAL_WORK_PER_SQUARED_INSTRUCTION;
}

// Exactly one call carries the count past each mark, so no lock is needed.
static void count_work(Kernel *kernel, long long amount) {
    const long long compile_mark = work_to_compile(kernel);
    if (atomic_load_explicit(&kernel->work, memory_order_relaxed) > compile_mark) return;
    const long long before = atomic_fetch_add_explicit(&kernel->work, amount, memory_order_relaxed);
    const long long after = before + amount;
    if (kernel->policy == KERNEL_COMPILE) {
        if (before == 0 && !install_cached(kernel)) build(kernel);
    } else if (before <= WORK_TO_SEEK_CACHE && after > WORK_TO_SEEK_CACHE) {
        install_cached(kernel);
    } else if (before <= compile_mark && after > compile_mark && !atomic_load(&kernel->code)) {
        (void)clock_gettime(CLOCK_REALTIME, &kernel->builder_started);
        kernel->has_builder = pthread_create(&kernel->builder, NULL, build, kernel) == 0;
    }
}

// Threads that wrote to one count at every call would spend half their time waiting for it. So each
// measures off its work in lots, and a lot goes to the kernel that it ends in. Their size is a
// prime, so that calls that repeat in a pattern all get their share.
static void count_call(Kernel *kernel, int vectors) {
    enum { CALL_OVERHEAD = 8, LOT = 5003 };
    static _Thread_local long long begun;
    if (kernel->policy == KERNEL_INTERPRET) return;
    begun += (long long)(kernel->tape.length + CALL_OVERHEAD) * (vectors + 1);
    if (begun < LOT && kernel->policy != KERNEL_COMPILE) return;
    count_work(kernel, begun < LOT ? LOT : begun - begun % LOT);
    begun %= LOT;
}

void kernel_interpret(Kernel *kernel, const KernelCall *call) {
    kernel->target->interpret(&kernel->tape, call, &kernel->data);
    count_call(kernel, call->vectors);
}

bool optional_kernel_is_compiled(Kernel *kernel, int vectors) {
    if (atomic_load_explicit(&kernel->code, memory_order_acquire)) return true;
    count_call(kernel, vectors);
    return false;
}

static struct timespec as_long_again(struct timespec since) {
    const long second = 1000000000;
    struct timespec now;
    (void)clock_gettime(CLOCK_REALTIME, &now);
    const long passed = (now.tv_sec - since.tv_sec) * second + now.tv_nsec - since.tv_nsec;
    const long ahead = now.tv_nsec + (passed < 0 || passed > second ? second : passed);
    return (struct timespec){now.tv_sec + ahead / second, ahead % second};
}

void kernel_close(Kernel *kernel) {
    if (!kernel) return;
    if (kernel->has_builder) {
        struct timespec deadline = as_long_again(kernel->builder_started);
        if (kernel->is_optional) deadline.tv_sec += LONGEST_WAIT_SECONDS - 1;
        if (pthread_timedjoin_np(kernel->builder, NULL, &deadline) != 0) {
            atomic_store(&kernel->cancelled, true);
            (void)pthread_join(kernel->builder, NULL);
        }
    }
    if (kernel->library) (void)dlclose(kernel->library);
}
