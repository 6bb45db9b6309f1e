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

__extension__ typedef unsigned __int128 Wide;

// floor(log2(10^k))
static inline int power_of_ten_bit(int k) {
    return (k * 1741647) >> 19;
}

// The top 128 bits of the product with the table's entry for 10^k.
static inline Wide power_of_ten_times(int k, uint64_t value) {
    const PowerOfTen power = POWERS_OF_TEN[k - FIRST_POWER_OF_TEN];
    return (Wide)power.high * value + (((Wide)power.low * value) >> 64);
}

#endif
