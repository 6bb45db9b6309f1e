#include "kernel/target.h"

#include <stdlib.h>
#include <string.h>

extern const Target TARGET_baseline;
#ifdef __x86_64__
extern const Target TARGET_avx2, TARGET_avx512;
#endif

const Target *target_with_id(TargetId id) {
#ifdef __x86_64__
    if (id == TARGET_AVX512 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq")) {
        return &TARGET_avx512;
    }
    if (id == TARGET_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return &TARGET_avx2;
    }
#endif
    return id == TARGET_BASELINE ? &TARGET_baseline : NULL;
}

const Target *target_choose(Diagnostics *diag) {
    const char *wanted = getenv("SWEEP_ISA");
    for (int id = TARGET_AVX512; id >= TARGET_BASELINE; id--) {
        const Target *target = target_with_id((TargetId)id);
        if (target && (!wanted || !*wanted || strcmp(wanted, target->name) == 0)) return target;
    }
    diag_error(
        diag, (Span){0},
        "SWEEP_ISA is '%s'; it must be one of baseline, avx2 and avx512 that this processor runs",
        wanted);
    return NULL;
}
