// Points of the unit cube, any of which can be had without the ones before it.
#ifndef SWEEP_DESIGN_SAMPLER_H
#define SWEEP_DESIGN_SAMPLER_H

#include "study/study.h"

#define SAMPLER_POINT_LIMIT (UINT64_C(1) << 29U)

typedef struct Sampler {
    Sampling kind;
    uint64_t seed;
    uint32_t count;
    int bits;                   // enough to number the points
    const uint32_t *directions; // Sobol's, `bits` for each coordinate
} Sampler;

Sampler sampler_new(Sampling kind, uint64_t seed, uint32_t count, int coordinates, Arena *arena);

// One coordinate of one point, strictly between 0 and 1.
double sampler_draw(const Sampler *sampler, uint32_t point, int coordinate);

#endif
