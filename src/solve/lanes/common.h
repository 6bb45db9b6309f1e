// What the files of this folder share. Whatever they compute for a lane depends on that lane alone.
#ifndef SWEEP_SOLVE_LANES_COMMON_H
#define SWEEP_SOLVE_LANES_COMMON_H

#include "kernel/lanes/vector.h"
#include "solve/lane_ops.h"

#include <float.h>
#include <stddef.h>

// A step of this share of the time, or less, hardly moves the clock.
#define SHORTEST_STEP (4 * DBL_EPSILON)

LANES_INLINE Lanes *as_lanes(double *array) {
    return (Lanes *)array;
}
LANES_INLINE Lanes *record_of(const Pool *pool, int vector) {
    return as_lanes(pool->record) + vector * pool->record_size;
}
LANES_INLINE Lanes *stage_of(const Pool *pool, int stage) {
    return as_lanes(pool->stages) + stage * pool->block;
}
LANES_INLINE Lanes *last_node(const Pool *pool) {
    return as_lanes(pool->y[pool->nodes.count - 1]);
}

LANES_INLINE Mask mask_of(LaneSet set, int vector) {
    Mask bits;
#pragma GCC unroll 8
    for (int lane = 0; lane < LANE_WIDTH; lane++) {
        bits[lane] = 1L << lane;
    }
    return (Mask)((bits & (long)(set >> (unsigned)(vector * LANE_WIDTH))) != 0);
}

LANES_INLINE LaneSet set_of(Mask mask, int vector) {
    return (LaneSet)mask_bits(mask) << (unsigned)(vector * LANE_WIDTH);
}

#define EACH_IN_GROUP _Pragma("GCC unroll 4") for (long g = 0; g < group; g++)

// Calls `function` on as many vectors at a time as there are, with that number as a constant.
#define IN_GROUPS(pool, function, ...)                                                             \
    for (int first = 0, left = (pool)->vectors; left > 0; first += left >= 4   ? 4                 \
                                                                   : left >= 2 ? 2                 \
                                                                               : 1,                \
             left = (pool)->vectors - first)                                                       \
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
    const int first = __builtin_ctz(lanes) / LANE_WIDTH;
    const int last = (MOST_LANES - 1 - __builtin_clz(lanes)) / LANE_WIDTH;
    const KernelCall call = {last + 1 - first,
                             pool->record_size,
                             pool->size,
                             out_stride,
                             (double *)record_of(pool, first),
                             time + first * LANE_WIDTH,
                             (const double *)(state + first * pool->size),
                             (double *)(out + first * out_stride),
                             pool->scratch};
    kernel_call(kernel, &call);
}

// The times at a share of each lane's step.
LANES_INLINE const double *times_at(Pool *pool, const Kernel *kernel, double share) {
    if (share == 0 || !kernel->uses_time) return pool->begin;
    if (share == 1) return pool->end;
    for (int v = 0; v < pool->vectors; v++) {
        as_lanes(pool->stage_time)[v] =
            lanes_fma(lanes_of(share), as_lanes(pool->span)[v], as_lanes(pool->begin)[v]);
    }
    return pool->stage_time;
}

LANES_INLINE void evaluate_rates(Pool *pool, double share, const Lanes *state, Lanes *rates) {
    Kernel *kernel = pool->problem->rate_kernel;
    call_kernel(pool, kernel, pool->active, times_at(pool, kernel, share), state, rates,
                pool->size);
}

// One over the tolerance of a state that goes from `from` to `to`.
LANES_INLINE Lanes weight_of(const Pool *pool, const Lanes *record, int state, Lanes from,
                             Lanes to) {
    const Lanes size = lanes_higher(lanes_abs(from), lanes_abs(to));
    return 1.0 / lanes_fma(size, record[pool->problem->rtol + state],
                           record[pool->problem->atol + state]);
}

// The error is a mean square, but a fault in one state is never spread over more than this many.
LANES_INLINE double error_share(const Pool *pool) {
    enum { MOST_SHARING = 16 };
    return 1.0 / (pool->size > MOST_SHARING ? MOST_SHARING : pool->size + (pool->size == 0));
}

// Whether the steps are short enough for another method to be worth a thought.
LANES_INLINE Mask crawls(const Pool *pool, int vector) {
    const Lanes *record = record_of(pool, vector);
    // To judge a series costs an evaluation, and its steps are long.
    const double least_share = pool->method->family == FAMILY_TAYLOR ? 0.0025 : 0.01;
    const Lanes room = lanes_lower(record[RUN_MAX_STEP] * 0.1,
                                   (record[RUN_STOP] - record[RUN_TIME]) * least_share);
    return (Mask)(as_lanes(pool->span)[vector] < room);
}

// If not, no lane's `misfit` will be looked at.
LANES_INLINE bool may_turn_stiff(const Pool *pool) {
    LaneSet crawling = 0;
    for (int v = 0; v < pool->vectors && pool->problem->methods[METHOD_STIFF]; v++) {
        crawling |= set_of(crawls(pool, v), v);
    }
    return crawling & pool->active;
}

LANES_INLINE void note_beginning(Pool *pool) {
    for (int v = 0; v < pool->vectors; v++) {
        as_lanes(pool->begin)[v] = record_of(pool, v)[RUN_TIME];
    }
}

Combination combination_of(const Pool *pool, const double *weights, int stages)
    PER_TARGET(combination_of);
// Has `first` begin the sum of `next`, in the stage `spare`, if that begins with the same stages.
// No bit of either changes. Gives whether it does.
bool share_loads(const Pool *pool, Combination *first, Combination *next, int spare)
    PER_TARGET(share_loads);
// out = base + scale*(the combination of the stages). Scale may be NULL, and then base too.
void combine(const Pool *pool, const Combination *terms, const Lanes *base, const Lanes *scale,
             Lanes *out) PER_TARGET(combine);

// Sets `misfit` from two points near the step's end, and the rates there. It needs the weights.
void compare_twins(Pool *pool, const Lanes *const points[2], const Lanes *const slopes[2],
                   const Lanes *weights, double least_distance) PER_TARGET(compare_twins);
// Brings the first stage up to date: the rates at the start of the step.
void refresh_slopes(Pool *pool) PER_TARGET(refresh_slopes);
// Makes `slopes`, at the end of the step, the first stage of the accepted lanes. NULL if unknown.
void carry_slopes(Pool *pool, const Lanes *slopes) PER_TARGET(carry_slopes);
// Puts the inner nodes of these lanes on the straight line from the first to the last.
void straighten_nodes(Pool *pool, LaneSet lanes) PER_TARGET(straighten_nodes);
// Gives a step to the lanes of a vector that have none yet.
void estimate_first_step(const Pool *pool, int v, const Lanes *rates)
    PER_TARGET(estimate_first_step);
// Sets end and span.
void plan_end(Pool *pool) PER_TARGET(plan_end);
// Both of these, and `spans`. It needs the first stage.
void plan_step(Pool *pool) PER_TARGET(plan_step);
// The error of a fixed step: none, unless its result is not finite or did not converge.
void require_finite(Pool *pool) PER_TARGET(require_finite);
void judge_step(Pool *pool) PER_TARGET(judge_step);
void advance_lanes(Pool *pool) PER_TARGET(advance_lanes);

// Factorises the pool's matrix, and solves with it. `check_solution` finds the lanes whose pivots
// were too poor for `x` to solve the system for `rhs`.
void factorise(Pool *pool) PER_TARGET(factorise);
void solve_factorised(const Pool *pool, const Lanes *rhs, Lanes *x) PER_TARGET(solve_factorised);
LaneSet check_solution(const Pool *pool, const Lanes *rhs, const Lanes *x)
    PER_TARGET(check_solution);

void factorise_mass(const void *plan, double *slots) PER_TARGET(factorise_mass);

void sample_nodes(Pool *pool, int level, LaneSet lanes) PER_TARGET(sample_nodes);
// A sample of the first level at up to three places in each lane's step, given from -1 to 1.
void sample_within_step(Pool *pool, int v, int sample, int count, const Lanes *places,
                        Lanes *values) PER_TARGET(sample_within_step);
void sum_series(const Pool *pool, int v, Lanes elapsed, Lanes *states) PER_TARGET(sum_series);
// These take in the step of those `wanted` lanes where that is plain, and give them. `samples` are
// at the nodes; for a peak, times `sign`.
Mask take_peak(Pool *pool, int v, const Watch *watch, double sign, const Lanes *samples,
               Mask wanted) PER_TARGET(take_peak);
Mask take_root(Pool *pool, int v, const Watch *watch, const Lanes *samples, Mask wanted)
    PER_TARGET(take_root);
void interpolate_lane(const Lane *lane) PER_TARGET(interpolate_lane);
void interpolate_series(const Lane *lane) PER_TARGET(interpolate_series);
void load_probe(const Lane *lane) PER_TARGET(load_probe);
LaneSet screen_guard(Pool *pool, const Switch *guard, LaneSet lanes) PER_TARGET(screen_guard);
LaneSet screen_watch(Pool *pool, const Watch *watch, LaneSet lanes) PER_TARGET(screen_watch);

extern const Stepper EXPLICIT_STEPPER PER_TARGET(EXPLICIT_STEPPER);
extern const Stepper TAYLOR_STEPPER PER_TARGET(TAYLOR_STEPPER);
extern const Stepper ROSENBROCK_STEPPER PER_TARGET(ROSENBROCK_STEPPER);
extern const Stepper COLLOCATION_STEPPER PER_TARGET(COLLOCATION_STEPPER);

#endif
