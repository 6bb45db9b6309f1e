// The numbers behind noise(). They are a hash of where they are asked for, not a sequence, so any
// run can have any of them at any time.
#ifndef SWEEP_EXPR_NOISE_H
#define SWEEP_EXPR_NOISE_H

#include <stdint.h>
#include <string.h>

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
static inline uint64_t noise_mix(uint64_t bits) {
    bits += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31U;
}

static inline uint64_t noise_bits(double number) {
    uint64_t bits = 0;
    number += 0.0; // -0 is 0
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

// One of two independent uniform numbers in (0, 1), from which Box and Muller make a normal one.
static inline double noise_uniform(double interval, double key, unsigned which) {
    const uint64_t bits =
        noise_mix(noise_mix(noise_mix(noise_bits(key)) ^ noise_bits(interval)) + which);
    return ((double)(int64_t)(bits >> 12U) + 0.5) * 0x1p-52;
}

#endif
