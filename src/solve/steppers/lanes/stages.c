#include "solve/steppers/lanes/stages.h"

#include <string.h>

Stages *stages_new(Pool *pool, size_t size, int stages, int sums) {
    Stages *own = pool->workspace = arena_alloc(pool->scratch->arena, 1, size);
    own->scales = as_lanes(pool_blocks(pool, 1));
    own->stages = as_lanes(pool_blocks(pool, stages));
    for (size_t i = 0; i < sizeof own->work / sizeof *own->work; i++) {
        own->work[i] = as_lanes(pool_blocks(pool, 1));
    }
    own->sums = ARENA_NEW(pool->scratch->arena, Combination, sums);
    return own;
}

int tableau_operations(const Tableau *tableau) {
    int terms = 0;
    for (int j = 0; j < tableau->step_stages; j++) {
        terms += 1 + (tableau->b[j] != 0) + (tableau->error && tableau->error[j] != 0);
        for (int i = 0; i < tableau->step_stages; i++) {
            terms += tableau->a[i][j] != 0;
        }
    }
    return 2 * terms;
}

Combination combination_of(const Pool *pool, const double *weights, int stages) {
    Combination terms = {0};
    for (int j = 0; j < stages; j++) {
        if (weights[j] == 0) continue;
        terms.offset[terms.count] = j * pool->block;
        terms.weight[terms.count++] = weights[j];
    }
    return terms;
}

bool share_loads(const Pool *pool, Combination *first, Combination *next, int spare) {
    // From so many states on, the stages do not stay in the first-level cache.
    enum { LEAST_PAIRED_SIZE = 32, FEWEST_SHARED = 4 };
    const int shared = first->count;
    if (pool->size < LEAST_PAIRED_SIZE || shared < FEWEST_SHARED || shared > next->count ||
        memcmp(first->offset, next->offset, (size_t)shared * sizeof(int)) != 0)
        return false;
    first->ahead_offset = spare * pool->block;
    memcpy(first->ahead_weight, next->weight, sizeof next->weight);
    Combination rest = {.count = 1, .offset = {first->ahead_offset}, .weight = {1}};
    for (int j = shared; j < next->count; j++) {
        rest.offset[rest.count] = next->offset[j];
        rest.weight[rest.count++] = next->weight[j];
    }
    *next = rest;
    return true;
}

#define EACH_SUM _Pragma("GCC unroll 16") for (int i = 0; i < size; i++)

// `size` is a constant at each call, so that the sums stay in registers.
LANES_INLINE void combine_some(const Lanes *stages, const Combination *terms, const Lanes *base,
                               const Lanes *scale, Lanes *out, long first, const int size) {
    Lanes sum[3 * VECTOR_GROUP];
    const Lanes *stage = stages + first + terms->offset[0];
    EACH_SUM {
        sum[i] = terms->weight[0] * stage[i];
    }
    for (int j = 1; j < terms->count; j++) {
        const Lanes weight = lanes_of(terms->weight[j]);
        stage = stages + first + terms->offset[j];
        EACH_SUM {
            sum[i] = lanes_fma(weight, stage[i], sum[i]);
        }
    }
    if (base && scale) {
        EACH_SUM {
            out[first + i] = lanes_fma(scale[first + i], sum[i], base[first + i]);
        }
    } else if (base) {
        EACH_SUM {
            out[first + i] = base[first + i] + sum[i];
        }
    } else {
        EACH_SUM {
            out[first + i] = sum[i];
        }
    }
}

LANES_INLINE void combine_ahead(Lanes *stages, const Combination *terms, const Lanes *base,
                                const Lanes *scale, Lanes *out, long first, const int size) {
    Lanes sum[2 * VECTOR_GROUP];
    Lanes ahead[2 * VECTOR_GROUP];
    const Lanes *stage = stages + first + terms->offset[0];
    EACH_SUM {
        sum[i] = terms->weight[0] * stage[i];
        ahead[i] = terms->ahead_weight[0] * stage[i];
    }
    for (int j = 1; j < terms->count; j++) {
        stage = stages + first + terms->offset[j];
        EACH_SUM {
            sum[i] = lanes_fma(lanes_of(terms->weight[j]), stage[i], sum[i]);
            ahead[i] = lanes_fma(lanes_of(terms->ahead_weight[j]), stage[i], ahead[i]);
        }
    }
    Lanes *kept = stages + terms->ahead_offset;
    EACH_SUM {
        out[first + i] = lanes_fma(scale ? scale[first + i] : lanes_of(1), sum[i], base[first + i]);
        kept[first + i] = ahead[i];
    }
}

void combine(const Pool *pool, const Combination *terms, const Lanes *base, const Lanes *scale,
             Lanes *out) {
    Lanes *stages = stage_of(pool, 0);
    const long total = pool->batch.vectors * pool->size;
    long first = 0;
    if (terms->ahead_offset > 0) {
        // Only AVX-512 has the registers for two groups.
        for (; LANE_WIDTH == 8 && total - first > VECTOR_GROUP; first += 2 * VECTOR_GROUP) {
            combine_ahead(stages, terms, base, scale, out, first, 2 * VECTOR_GROUP);
        }
        for (; total > first; first += VECTOR_GROUP) {
            combine_ahead(stages, terms, base, scale, out, first, VECTOR_GROUP);
        }
        return;
    }
    for (; total - first > 3 * VECTOR_GROUP; first += 2 * VECTOR_GROUP) {
        combine_some(stages, terms, base, scale, out, first, 2 * VECTOR_GROUP);
    }
    if (total - first > 2 * VECTOR_GROUP) {
        combine_some(stages, terms, base, scale, out, first, 3 * VECTOR_GROUP);
    } else if (total - first > VECTOR_GROUP) {
        combine_some(stages, terms, base, scale, out, first, 2 * VECTOR_GROUP);
    } else if (total > first) {
        combine_some(stages, terms, base, scale, out, first, VECTOR_GROUP);
    }
}

void plan_step(Pool *pool) {
    note_beginning(pool);
    const LaneSet stale = pool->batch.stale_slopes & pool->batch.active;
    if (stale)
        call_kernel(pool, pool->system->rates, stale, pool->step.begin, as_lanes(pool->step.y[0]),
                    stage_of(pool, 0), pool->size);
    pool->batch.stale_slopes = 0;
    for (int v = 0; v < pool->batch.vectors && !pool->method->fixed_step; v++) {
        estimate_first_step(pool, v, stage_of(pool, 0) + v * pool->size);
    }
    plan_end(pool);
}

void plan_scaled_step(Pool *pool) {
    plan_step(pool);
    const int size = pool->size;
    Lanes *scales = stages_of(pool)->scales;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes span = as_lanes(pool->step.span)[v];
        for (int i = v * size; i < (v + 1) * size; i++) {
            scales[i] = span;
        }
    }
}

void carry_slopes(Pool *pool, const Lanes *slopes) {
    if (!slopes) {
        pool->batch.stale_slopes |= pool->step.accepted;
        return;
    }
    Lanes *first = stage_of(pool, 0);
    const int size = pool->size;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Mask accepted = mask_of(pool->step.accepted, v);
        for (int i = v * size; i < (v + 1) * size; i++) {
            first[i] = lanes_choose(accepted, slopes[i], first[i]);
        }
    }
}
