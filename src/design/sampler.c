#include "design/sampler.h"

#include <gsl/gsl_qrng.h>

// GSL has 40, but some pairs of its later ones move together for hundreds of points, which gave
// sensitivity indices larger errors than random draws do.
enum { SOBOL_COORDINATES = 20 };
static const double WORD_RANGE = 4294967296.0;

// The output function of SplitMix64 (Steele, Lea and Flood, 2014).
static uint64_t mix(uint64_t x) {
    x += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ (x >> 30U)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27U)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31U);
}

static uint32_t reverse_bits(uint32_t x) {
    x = ((x & 0x55555555U) << 1U) | ((x >> 1U) & 0x55555555U);
    x = ((x & 0x33333333U) << 2U) | ((x >> 2U) & 0x33333333U);
    x = ((x & 0x0f0f0f0fU) << 4U) | ((x >> 4U) & 0x0f0f0f0fU);
    return __builtin_bswap32(x);
}

// Flips each binary digit by a hash of the digits above it: Owen's scrambling, which keeps the
// points stratified. With the digits reversed, sums and even multiples carry only that way.
static uint32_t scramble(uint32_t digits, uint64_t key) {
    uint32_t x = reverse_bits(digits);
    for (int round = 0; round < 3; round++) {
        key = mix(key);
        x += (uint32_t)key;
        x ^= x * ((uint32_t)(key >> 32U) << 1U);
    }
    return reverse_bits(x);
}

// A permutation of `count` points, which fit in `bits`: a Feistel network, repeated until it lands
// on a point.
static uint32_t shuffle(uint32_t point, uint32_t count, int bits, uint64_t key) {
    const unsigned half = ((unsigned)bits + 1) / 2;
    const uint32_t mask = (1U << half) - 1;
    do {
        uint32_t left = point >> half;
        uint32_t right = point & mask;
        for (uint64_t round = 0; round < 6; round++) {
            const uint32_t mixed = left ^ ((uint32_t)mix(key + (round << 32U) + right) & mask);
            left = right;
            right = mixed;
        }
        point = (left << half) | right;
    } while (point >= count);
    return point;
}

// Keeps a point between the same two powers of two, so that the number of samples plays no part.
static uint32_t shuffle_in_octave(uint32_t point, uint64_t key) {
    if (point < 2) return point;
    const int bits = 31 - __builtin_clz(point);
    const uint32_t first = 1U << (unsigned)bits;
    return first + shuffle(point - first, first, bits, mix(key + first));
}

// GSL only steps through the sequence, in Gray-code order, where point 2^(k+1) - 1 is the k-th
// direction number itself.
static const uint32_t *sobol_directions(int coordinates, int bits, Arena *arena) {
    uint32_t *directions = ARENA_NEW(arena, uint32_t, coordinates * bits);
    gsl_qrng *sequence = gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)coordinates);
    double x[SOBOL_COORDINATES] = {0};
    uint32_t point = 0;
    for (int bit = 0; bit < bits; bit++) {
        for (; point < (2U << (unsigned)bit) - 1; point++)
            gsl_qrng_get(sequence, x);
        for (int i = 0; i < coordinates; i++) {
            directions[i * bits + bit] = (uint32_t)(x[i] * WORD_RANGE);
        }
    }
    gsl_qrng_free(sequence);
    return directions;
}

Sampler sampler_new(Sampling kind, uint64_t seed, uint32_t count, int coordinates, Arena *arena) {
    Sampler sampler = {.kind = kind, .seed = mix(seed), .count = count, .bits = 1};
    while ((1U << (unsigned)sampler.bits) < count)
        sampler.bits++;
    if (kind == SAMPLING_SOBOL && coordinates > 0) {
        const int distinct = coordinates < SOBOL_COORDINATES ? coordinates : SOBOL_COORDINATES;
        sampler.directions = sobol_directions(distinct, sampler.bits, arena);
    }
    return sampler;
}

// Each further group of coordinates is the same points in another order (Latin supercube sampling).
static uint32_t sobol_digits(const Sampler *sampler, uint32_t point, int coordinate) {
    const int group = coordinate / SOBOL_COORDINATES;
    if (group > 0) point = shuffle_in_octave(point, mix(sampler->seed - (uint64_t)group));
    const int first = (coordinate % SOBOL_COORDINATES) * sampler->bits;
    uint32_t digits = 0;
    for (; point != 0; point &= point - 1) {
        digits ^= sampler->directions[first + __builtin_ctz(point)];
    }
    return digits;
}

static double fraction(uint64_t random) {
    return ((double)(random >> 12U) + 0.5) * 0x1p-52;
}

double sampler_draw(const Sampler *sampler, uint32_t point, int coordinate) {
    const uint64_t key = mix(sampler->seed + (uint64_t)coordinate);
    if (sampler->kind == SAMPLING_SOBOL) {
        return (scramble(sobol_digits(sampler, point, coordinate), key) + 0.5) / WORD_RANGE;
    }
    const uint64_t random = mix(key ^ mix(point));
    if (sampler->kind == SAMPLING_RANDOM) return fraction(random);
    // Few enough digits that the sum is exact, and so below the next stratum.
    const double within = ((double)(random >> 42U) + 0.5) * 0x1p-22;
    return (shuffle(point, sampler->count, sampler->bits, key) + within) / sampler->count;
}
