#include "numerics/underflow.h"

#include <stdint.h>

#ifdef __x86_64__
#include <xmmintrin.h>

// Results and operands both, as on aarch64.
enum { FLUSH_BITS = 0x8040 };

void underflow_set(Underflow underflow) {
    const unsigned others = _mm_getcsr() & ~(unsigned)FLUSH_BITS;
    _mm_setcsr(others | (underflow == UNDERFLOW_TO_ZERO ? FLUSH_BITS : 0U));
}
#else
enum { FLUSH_BITS = 0x1000000 };

void underflow_set(Underflow underflow) {
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    control &= ~(uint64_t)FLUSH_BITS;
    control |= underflow == UNDERFLOW_TO_ZERO ? FLUSH_BITS : 0U;
    __asm__ volatile("msr fpcr, %0" : : "r"(control));
}
#endif
