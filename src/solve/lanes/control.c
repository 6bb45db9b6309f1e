// Chooses each lane's step, judges it, and notices when another method would do better.
#include "solve/lanes/common.h"

static const double NEAR_STABILITY = 0.75;
// As powers of two.
static const double MOST_GROWTH = 3;
static const double MOST_SHRINKING = -3;

static const double MOST_STILL_STEPS = 100000;

// The time in which the states change by their own size, shortened as the tolerance demands.
void estimate_first_step(const Pool *pool, int v, const Lanes *rates) {
    Lanes *record = record_of(pool, v);
    const Mask fresh = (Mask)(record[RUN_STEP] == 0);
    if (!mask_bits(fresh)) return;
    Lanes size = lanes_of(0);
    Lanes speed = lanes_of(0);
    for (int i = 0; i < pool->size; i++) {
        size = lanes_higher(lanes_abs(as_lanes(pool->y[0])[v * pool->size + i]), size);
        speed = lanes_higher(lanes_abs(rates[i]), speed);
    }
    const Lanes span = record[RUN_STOP] - record[RUN_START];
    const Lanes share =
        rough_exp2(rough_log2(record[RUN_RTOL] + 1e-16) * (1.0 / pool->method->order));
    const Lanes step = lanes_lower(share * size / speed, 0.01 * span);
    const Lanes least = lanes_higher(1e-12 * span, 1e-13 * lanes_abs(record[RUN_TIME]));
    const Lanes first = lanes_higher(lanes_choose((Mask)(size > 0), step, 1e-5 * span), least);
    record[RUN_STEP] = lanes_choose(fresh, first, record[RUN_STEP]);
}

// Fixed steps end on one grid, whatever cuts them.
LANES_INLINE Lanes next_grid_point(const Lanes *record) {
    const Lanes step = record[RUN_MAX_STEP];
    const Lanes done = lanes_floor((record[RUN_TIME] - record[RUN_START]) / step + 1e-5);
    return lanes_fma(done + 1.0, step, record[RUN_START]);
}

LANES_INLINE Lanes longest_step(const Pool *pool, const Lanes *record) {
    if (!pool->method->has_blind_spot) return record[RUN_MAX_STEP];
    const Mask odd = (Mask)((Bits)(record[RUN_STEPS] + ROUNDER) << 63U) < 0;
    return lanes_choose(odd, 0.9 * record[RUN_MAX_STEP], record[RUN_MAX_STEP]);
}

void plan_end(Pool *pool) {
    for (int v = 0; v < pool->vectors; v++) {
        Lanes *record = record_of(pool, v);
        const Lanes begin = record[RUN_TIME];
        Lanes end;
        if (pool->method->fixed_step) {
            end = next_grid_point(record);
        } else {
            const Lanes step = lanes_lower(record[RUN_STEP], longest_step(pool, record));
            end = begin + lanes_higher(step, SHORTEST_STEP * lanes_abs(begin));
        }
        // No sliver is left before the stop.
        const Mask reaches =
            (Mask)(lanes_fma(end - begin, lanes_of(1e-6), end) >= record[RUN_STOP]);
        end = lanes_choose(reaches, record[RUN_STOP], end);
        as_lanes(pool->end)[v] = end;
        as_lanes(pool->span)[v] = end - begin;
        if (!pool->method->rosenbrock) continue;
        // A transient too fast for the clock is followed with the clock standing still.
        const Mask still = (Mask)(record[RUN_STEP] < SHORTEST_STEP * lanes_abs(begin));
        as_lanes(pool->end)[v] = lanes_choose(still, begin, end);
        as_lanes(pool->span)[v] = lanes_choose(still, record[RUN_STEP], end - begin);
    }
}

void plan_step(Pool *pool) {
    const int size = pool->size;
    for (int v = 0; v < pool->vectors && !pool->method->fixed_step; v++) {
        estimate_first_step(pool, v, stage_of(pool, 0) + v * size);
    }
    plan_end(pool);
    Lanes *spans = as_lanes(pool->spans);
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes span = as_lanes(pool->span)[v];
        for (int i = v * size; i < (v + 1) * size; i++) {
            spans[i] = span;
        }
    }
}

void compare_twins(Pool *pool, const Lanes *const points[2], const Lanes *const slopes[2],
                   const Lanes *weights, double least_distance) {
    const int size = pool->size;
    const double per_limit = 1 / method_stability(pool->method);
    for (int v = 0; v < pool->vectors; v++) {
        Lanes distance = lanes_of(least_distance * least_distance);
        Lanes response = lanes_of(0);
        for (int i = v * size; i < (v + 1) * size; i++) {
            const Lanes apart = (points[1][i] - points[0][i]) * weights[i];
            const Lanes change = (slopes[1][i] - slopes[0][i]) * weights[i];
            distance = lanes_fma(apart, apart, distance);
            response = lanes_fma(change, change, response);
        }
        const Lanes reach = as_lanes(pool->span)[v] * per_limit;
        as_lanes(pool->misfit)[v] = reach * reach * response / distance;
    }
}

void require_finite(Pool *pool) {
    for (int v = 0; v < pool->vectors; v++) {
        Lanes zero = lanes_of(0);
        for (int i = v * pool->size; i < (v + 1) * pool->size; i++) {
            zero = lanes_fma(last_node(pool)[i], lanes_of(0), zero);
        }
        as_lanes(pool->error)[v] = lanes_choose(mask_of(pool->unconverged, v), lanes_of(2), zero);
    }
}

LANES_INLINE Mask hardly_moves_clock(const Pool *pool, int v) {
    return (Mask)(as_lanes(pool->span)[v] <
                  1e3 * SHORTEST_STEP * lanes_abs(record_of(pool, v)[RUN_TIME]));
}

// A transient passes with few rejections, unlike a pole or the edge of a formula's domain.
LANES_INLINE Mask stands_still_too_long(const Pool *pool, int v, Mask accepted) {
    Lanes *record = record_of(pool, v);
    const Lanes count = record[RUN_STILL] + lanes_choose(accepted, lanes_of(1), lanes_of(50));
    record[RUN_STILL] = lanes_choose(hardly_moves_clock(pool, v), count, lanes_of(0));
    return (Mask)(record[RUN_STILL] > MOST_STILL_STEPS) |
           (Mask)(as_lanes(pool->span)[v] <= 1e-60 * record[RUN_MAX_STEP]);
}

// Gives the lanes that can go no shorter.
LANES_INLINE Mask resize_step(const Pool *pool, int v, Mask accepted, double log_safety) {
    const Controller *controller = &pool->method->controller;
    Lanes *record = record_of(pool, v);
    const Lanes span = as_lanes(pool->span)[v];
    // A series chooses its own steps, and needs correcting only where one fails.
    const Mask keeps = pool->method->family == FAMILY_TAYLOR ? accepted : (Mask){0};
    const Lanes most_growth = record[RUN_GROWTH];
    record[RUN_GROWTH] = lanes_choose(accepted, lanes_of(MOST_GROWTH), lanes_of(0));
    if (!mask_bits(~keeps)) return ~keeps;
    // A NaN or an infinity counts as a very large error.
    const Lanes error = 0.5 * rough_log2(lanes_abs(as_lanes(pool->error)[v]));
    const Lanes memory = lanes_choose(accepted, record[RUN_LOG_ERROR], lanes_of(0));
    Lanes change = lanes_fma(memory, lanes_of(controller->before),
                             lanes_horner(error, lanes_of(-controller->now), log_safety));
    change = lanes_higher(lanes_lower(change, most_growth), lanes_of(MOST_SHRINKING));
    record[RUN_STEP] = lanes_choose(keeps, record[RUN_STEP], span * rough_exp2(change));
    record[RUN_LOG_ERROR] =
        lanes_choose(accepted, lanes_higher(error, lanes_of(-13)), record[RUN_LOG_ERROR]);
    if (pool->method->rosenbrock) return stands_still_too_long(pool, v, accepted);
    const Lanes least = lanes_fma(lanes_abs(record[RUN_TIME]), lanes_of(1.5 * SHORTEST_STEP),
                                  1e-60 * record[RUN_MAX_STEP]);
    return ~accepted & (Mask)(span <= least);
}

// An explicit step near its limit of stability is strong evidence of stiffness. One at a fair
// share of the limit is weak evidence, but is all that a tight tolerance leaves, unless the order
// is as high as a series'.
LANES_INLINE Mask turns_stiff(const Pool *pool, int v, Mask accepted) {
    Lanes *record = record_of(pool, v);
    const Lanes share = as_lanes(pool->misfit)[v];
    const double fair = pool->method->tableau ? 0.1 : NEAR_STABILITY;
    // Rounding can hide all evidence, but then the steps are hopelessly short.
    const Mask hopeless = (Mask)(as_lanes(pool->span)[v] < 3e-7 * record[RUN_MAX_STEP]);
    Lanes misfit = lanes_choose((Mask)(share > fair * fair) | hopeless, record[RUN_MISFIT] + 0.01,
                                record[RUN_MISFIT] * 0.9);
    misfit = lanes_choose((Mask)(share > NEAR_STABILITY * NEAR_STABILITY), record[RUN_MISFIT] + 1.0,
                          misfit);
    misfit = lanes_choose(crawls(pool, v), misfit, lanes_of(0));
    record[RUN_MISFIT] = lanes_choose(accepted, misfit, record[RUN_MISFIT]);
    return (Mask)(record[RUN_MISFIT] > record[RUN_PATIENCE]);
}

LANES_INLINE Mask turns_soft(const Pool *pool, int v, Mask accepted) {
    Lanes *record = record_of(pool, v);
    const Mask soft = (Mask)(as_lanes(pool->misfit)[v] < 0.4 * 0.4) & ~hardly_moves_clock(pool, v);
    const Lanes misfit = lanes_choose(soft, record[RUN_MISFIT] + 1.0, lanes_of(0));
    record[RUN_MISFIT] = lanes_choose(accepted, misfit, record[RUN_MISFIT]);
    return (Mask)(record[RUN_MISFIT] > record[RUN_PATIENCE]);
}

void judge_step(Pool *pool) {
    const Problem *problem = pool->problem;
    const bool fixed = pool->method->fixed_step;
    const double log_safety = rough_log2(lanes_of(pool->method->controller.safety))[0];
    LaneSet accepted = 0;
    LaneSet stuck = 0;
    LaneSet finished = 0;
    LaneSet due = 0;
    LaneSet leaving = 0;
    for (int v = 0; v < pool->vectors; v++) {
        Lanes *record = record_of(pool, v);
        const Lanes end = as_lanes(pool->end)[v];
        const Mask good = (Mask)(as_lanes(pool->error)[v] <= 1.0);
        record[RUN_STEPS] += 1.0;
        const Mask hopeless = fixed ? ~good : resize_step(pool, v, good, log_safety);
        accepted |= set_of(good, v);
        stuck |= set_of(hopeless, v) | set_of((Mask)(record[RUN_STEPS] >= problem->max_steps), v);
        finished |= set_of((Mask)(end >= record[RUN_STOP]), v);
        due |= set_of((Mask)(end >= record[RUN_NEXT_MOMENT]), v);
        if (!problem->methods[METHOD_STIFF]) continue;
        leaving |= set_of(
            pool->method->rosenbrock ? turns_soft(pool, v, good) : turns_stiff(pool, v, good), v);
    }
    pool->accepted = accepted & pool->active;
    if (pool->method->family == FAMILY_TAYLOR) stuck |= pool->unconverged;
    pool->stuck = stuck & pool->active;
    pool->finished = finished & pool->accepted;
    pool->due = due & pool->accepted;
    pool->leaving = leaving & pool->accepted;
}

void advance_lanes(Pool *pool) {
    Lanes *y = as_lanes(pool->y[0]);
    const Lanes *next = last_node(pool);
    Lanes *samples = as_lanes(pool->samples);
    const Lanes *next_samples = as_lanes(pool_samples(pool, pool->nodes.count - 1));
    const int size = pool->size;
    const int sample_count = pool->sample_count;
    for (int v = 0; v < pool->vectors; v++) {
        const Mask accepted = mask_of(pool->accepted, v);
        Lanes *time = &record_of(pool, v)[RUN_TIME];
        *time = lanes_choose(accepted, as_lanes(pool->end)[v], *time);
        for (int i = v * size; i < (v + 1) * size; i++) {
            y[i] = lanes_choose(accepted, next[i], y[i]);
        }
        for (int i = v * sample_count; i < (v + 1) * sample_count; i++) {
            samples[i] = lanes_choose(accepted, next_samples[i], samples[i]);
        }
    }
}
