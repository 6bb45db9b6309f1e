// What the solver's `lanes` folders share. Whatever they compute for a lane depends on that lane
// alone.
#ifndef SWEEP_SOLVE_LANES_COMMON_H
#define SWEEP_SOLVE_LANES_COMMON_H

#include "kernel/lanes/vector.h"
#include "solve/lane_ops.h"

#include <float.h>
#include <stddef.h>

// A step of this share of the time, or less, hardly moves the clock.
#define SHORTEST_STEP (4 * DBL_EPSILON)

LANES_INLINE int vectors_until(LaneSet lanes) {
    return lanes ? (MOST_LANES - 1 - __builtin_clzll(lanes)) / LANE_WIDTH + 1 : 0;
}

// The vectors that hold any of a set of lanes.
// NOLINTBEGIN(bugprone-macro-parentheses): `v` is the name that it declares
#define EACH_VECTOR(v, lanes)                                                                      \
    for (int v = (lanes) ? lowest_lane(lanes) / LANE_WIDTH : 0, v##_end = vectors_until(lanes);    \
         v < v##_end; v++)
// NOLINTEND(bugprone-macro-parentheses)

LANES_INLINE Lanes *as_lanes(double *array) {
    return (Lanes *)array;
}
LANES_INLINE Lanes *record_of(const Pool *pool, int vector) {
    return as_lanes(pool->batch.record) + vector * pool->record_size;
}
LANES_INLINE Lanes *last_node(const Pool *pool) {
    return as_lanes(pool->step.y[pool->step.nodes.count - 1]);
}

LANES_INLINE Mask mask_of(LaneSet set, int vector) {
    Mask bits;
#pragma GCC unroll 8
    for (int lane = 0; lane < LANE_WIDTH; lane++) {
        bits[lane] = 1L << lane;
    }
    return (Mask)((bits & (long)(set >> (unsigned)(vector * LANE_WIDTH))) != 0);
}

// The same for lanes_blend, which on AVX-512 needs no vector for it.
LANES_INLINE Truth truth_of(LaneSet set, int vector) {
#if defined(__AVX512F__) && !defined(__clang__)
    return (Truth)(set >> (unsigned)(vector * LANE_WIDTH));
#else
    return mask_of(set, vector);
#endif
}

LANES_INLINE LaneSet set_of_truth(Truth truth, int vector) {
    return (LaneSet)truth_bits(truth) << (unsigned)(vector * LANE_WIDTH);
}

LANES_INLINE LaneSet set_of(Mask mask, int vector) {
    return (LaneSet)mask_bits(mask) << (unsigned)(vector * LANE_WIDTH);
}

// Gives `found`. Where that is nearly always `expected`, what follows need not wait for it.
LANES_INLINE LaneSet as_expected(LaneSet found, LaneSet expected) {
    LaneSet copy = expected;
    __asm__("" : "+r"(copy));
    if (__builtin_expect(found == expected, 1)) {
        __asm__ volatile("");
        return copy;
    }
    return found;
}

// Instants so close to the present are the present.
LANES_INLINE Lanes lead_of(const Lanes *record) {
    return lanes_fma(lanes_abs(record[RUN_TIME]) + lanes_abs(record[RUN_START]),
                     lanes_of(SAME_INSTANT),
                     LEAST_INSTANT * (record[RUN_STOP] - record[RUN_START]));
}

// Calls `function` with the number of the step's nodes as a constant, its last argument.
#define BY_NODES(pool, function, ...)                                                              \
    ((pool)->step.nodes.count == MOST_NODES ? function(pool, __VA_ARGS__, MOST_NODES)              \
                                            : function(pool, __VA_ARGS__, 5))

#define EACH_IN_GROUP _Pragma("GCC unroll 4") for (long g = 0; g < group; g++)

// Calls `function` on as many vectors at a time as there are, with that number as a constant.
#define IN_GROUPS(pool, function, ...)                                                             \
    for (int first = 0, left = (pool)->batch.vectors; left > 0; first += left >= 4   ? 4           \
                                                                         : left >= 2 ? 2           \
                                                                                     : 1,          \
             left = (pool)->batch.vectors - first)                                                 \
    left >= 4   ? function(pool, first, 4, __VA_ARGS__)                                            \
    : left >= 2 ? function(pool, first, 2, __VA_ARGS__)                                            \
                : function(pool, first, 1, __VA_ARGS__)

// Within 0.01, which is plenty for a step size, and the same bits on every processor.
LANES_INLINE Lanes rough_log2(Lanes x) {
    const Lanes exponent = (Lanes)((Bits)x >> 52U | (Bits)lanes_of(0x1p52)) - (0x1p52 + 1023);
    const Lanes rest = (Lanes)(((Bits)x & 0x000FFFFFFFFFFFFFU) | (Bits)lanes_of(1)) - 1.0;
    return lanes_fma(lanes_horner(rest, lanes_of(-0.3466), 1.3466), rest, exponent);
}

LANES_INLINE Lanes rough_exp2(Lanes x) {
    const Lanes whole = (x + ROUNDER) - ROUNDER;
    const Lanes rest = x - whole;
    return lanes_horner(lanes_horner(rest, lanes_of(0.2426), 0.7071), rest, 1) *
           lanes_power_of_two(whole);
}

// Runs a kernel on the vectors that hold `lanes`, which is not empty.
LANES_INLINE void call_kernel(Pool *pool, Kernel *kernel, LaneSet lanes, const double *time,
                              const Lanes *state, Lanes *out, int out_stride) {
    const int first = lowest_lane(lanes) / LANE_WIDTH;
    const KernelCall call = {vectors_until(lanes) - first,
                             pool->record_size,
                             pool->size,
                             out_stride,
                             (double *)record_of(pool, first),
                             time + first * LANE_WIDTH,
                             (const double *)(state + first * pool->size),
                             (double *)(out + first * out_stride),
                             pool->registers};
    kernel_call(kernel, &call);
}

// The same for lanes that may be few and far apart, without the vectors between them.
LANES_INLINE void call_kernel_sparsely(Pool *pool, Kernel *kernel, LaneSet lanes,
                                       const double *time, const Lanes *state, Lanes *out,
                                       int out_stride) {
    while (lanes) {
        LaneSet stretch = 0;
        for (LaneSet vector = (LaneSet)ALL_LANES
                              << (unsigned)(lowest_lane(lanes) / LANE_WIDTH * LANE_WIDTH);
             vector & lanes; vector <<= (unsigned)LANE_WIDTH) {
            stretch |= vector;
        }
        call_kernel(pool, kernel, lanes & stretch, time, state, out, out_stride);
        lanes &= ~stretch;
    }
}

// The times at a share of each lane's step.
LANES_INLINE const double *times_at(Pool *pool, const Kernel *kernel, double share) {
    if (share == 0 || !kernel->uses_time) return pool->step.begin;
    if (share == 1) return pool->step.end;
    for (int v = 0; v < pool->batch.vectors; v++) {
        as_lanes(pool->step.stage_time)[v] =
            lanes_fma(lanes_of(share), as_lanes(pool->step.span)[v], as_lanes(pool->step.begin)[v]);
    }
    return pool->step.stage_time;
}

LANES_INLINE void evaluate_rates(Pool *pool, double share, const Lanes *state, Lanes *rates) {
    Kernel *kernel = pool->system->rates;
    call_kernel(pool, kernel, pool->batch.active, times_at(pool, kernel, share), state, rates,
                pool->size);
}

LANES_INLINE void note_beginning(Pool *pool) {
    for (int v = 0; v < pool->batch.vectors; v++) {
        as_lanes(pool->step.begin)[v] = record_of(pool, v)[RUN_TIME];
    }
}

#endif
