// The leading 128 bits of each power of ten that a double can need.
#ifndef SWEEP_BASE_POWERS_OF_TEN_H
#define SWEEP_BASE_POWERS_OF_TEN_H

#include <stdint.h>

enum { FIRST_POWER_OF_TEN = -292, LAST_POWER_OF_TEN = 324 };

// For 10^k: ceil(10^k * 2^(127 - floor(log2(10^k)))).
typedef struct PowerOfTen {
    uint64_t high;
    uint64_t low;
} PowerOfTen;

extern const PowerOfTen POWERS_OF_TEN[LAST_POWER_OF_TEN - FIRST_POWER_OF_TEN + 1];

#endif
