// Chooses each lane's step, judges it, and notices when another method would do better.
#include "solve/steppers/lanes/control.h"

#include <math.h>

// As powers of two. An error below the last counts as that in the controller's memory.
static const double MOST_GROWTH = 3;
static const double MOST_SHRINKING = -3;
static const double LEAST_REMEMBERED = -13;

// The first step, as shares of the run: at most, from rest, and at least; and of a late time.
static const double LONGEST_FIRST = 0.01;
static const double FIRST_FROM_REST = 1e-5;
static const double SHORTEST_FIRST = 1e-12;
static const double FIRST_OF_THE_TIME = 1e-13;
// Shares of a step: that is not left over before the stop, and that counts as on the grid.
static const double SLIVER = 1e-6;
static const double ON_THE_GRID = 1e-5;
// Of the longest step: every other one, by a method with a blind spot
// (hard/stiff/held_in_a_blind_spot), and one that gets nowhere.
static const double SHORT_OF_THE_LIMIT = 0.9;
static const double NO_STEP = 1e-60;
// While the clock stands still, a rejection counts for so many (hard/stiff/faster_than_the_clock).
static const double MOST_STILL_STEPS = 100000;
static const double STILL_REJECTION = 50;
static const double FEW_TICKS = 1e3 * SHORTEST_STEP;

// Of an explicit method's limit of stability (hard/stiff/stiffness_comes_and_goes).
static const double NEAR_STABILITY = 0.75;
static const double WELL_WITHIN_STABILITY = 0.4;
// Weak evidence of stiffness counts this much, and evidence fades so in a step without any.
static const double WEAK_EVIDENCE = 0.01;
static const double FADING = 0.9;
// Of the longest step: one that crawls, and one that is hopeless (hard/stiff/hidden_by_rounding).
static const double CRAWLING = 0.1;
static const double HOPELESS = 3e-7;

// An instant cuts a step to this share of what it could have been, or less.
static const double BRIEF = 1.0 / 6;

// The time in which the states change by their own size, shortened as the tolerance demands.
void estimate_first_step(const Pool *pool, int v, const Lanes *rates) {
    Lanes *record = record_of(pool, v);
    const Mask fresh = (Mask)(record[RUN_STEP] == 0);
    if (!mask_bits(fresh)) return;
    Lanes size = lanes_of(0);
    Lanes speed = lanes_of(0);
    for (int i = 0; i < pool->size; i++) {
        size = lanes_higher(lanes_abs(as_lanes(pool->step.y[0])[v * pool->size + i]), size);
        speed = lanes_higher(lanes_abs(rates[i]), speed);
    }
    const Lanes span = record[RUN_STOP] - record[RUN_START];
    const Lanes share =
        rough_exp2(rough_log2(record[RUN_RTOL] + 1e-16) * (1.0 / pool->method->order));
    const Lanes step = lanes_lower(share * size / speed, LONGEST_FIRST * span);
    const Lanes least =
        lanes_higher(SHORTEST_FIRST * span, FIRST_OF_THE_TIME * lanes_abs(record[RUN_TIME]));
    const Lanes first =
        lanes_higher(lanes_choose((Mask)(size > 0), step, FIRST_FROM_REST * span), least);
    record[RUN_STEP] = lanes_choose(fresh, first, record[RUN_STEP]);
}

// Fixed steps end on one grid, whatever cuts them.
LANES_INLINE Lanes next_grid_point(const Lanes *record) {
    const Lanes step = record[RUN_MAX_STEP];
    const Lanes done = lanes_floor((record[RUN_TIME] - record[RUN_START]) / step + ON_THE_GRID);
    return lanes_fma(done + 1.0, step, record[RUN_START]);
}

LANES_INLINE Lanes longest_step(const Pool *pool, const Lanes *record) {
    if (!pool->method->has_blind_spot) return record[RUN_MAX_STEP];
    const Mask odd = (Mask)((Bits)(record[RUN_STEPS] + ROUNDER) << 63U) < 0;
    return lanes_choose(odd, SHORT_OF_THE_LIMIT * record[RUN_MAX_STEP], record[RUN_MAX_STEP]);
}

// `plain` is a constant at each call: the method is adaptive, and nothing holds its clock.
LANES_INLINE void plan_ends(Pool *pool, const bool plain) {
    const bool timed = pool->system->timing || pool->needs.clocks;
    LaneSet at_instant = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *record = record_of(pool, v);
        const Lanes begin = record[RUN_TIME];
        const Lanes step = lanes_lower(record[RUN_STEP],
                                       plain ? record[RUN_MAX_STEP] : longest_step(pool, record));
        Lanes end = !plain && pool->method->fixed_step
                        ? next_grid_point(record)
                        : begin + lanes_higher(step, SHORTEST_STEP * lanes_abs(begin));
        const Lanes next = timed ? record[RUN_NEXT_INSTANT] : lanes_of(__builtin_inf());
        const Lanes goal = lanes_lower(next, record[RUN_STOP]);
        end = lanes_blend(lanes_at_most(goal, lanes_fma(end - begin, lanes_of(SLIVER), end)), goal,
                          end);
        if (!plain && pool->system->hidden.accept) end = lanes_lower(end, record[HIDDEN_HALT]);
        Lanes span = end - begin;
        if (!plain && pool->stepper->holds_clock) {
            // A transient too fast for the clock is followed with the clock standing still.
            const Truth still = lanes_below(record[RUN_STEP], SHORTEST_STEP * lanes_abs(begin));
            span = lanes_blend(still, record[RUN_STEP], span);
            end = lanes_blend(still, begin, end);
        }
        as_lanes(pool->step.end)[v] = end;
        as_lanes(pool->step.span)[v] = span;
        at_instant |= set_of_truth(lanes_at_most(next, end), v);
    }
    pool->step.at_instant = at_instant;
}

void plan_end(Pool *pool) {
    if (pool->method->fixed_step || pool->method->has_blind_spot || pool->stepper->holds_clock ||
        pool->system->hidden.accept) {
        plan_ends(pool, false);
    } else {
        plan_ends(pool, true);
    }
}

void compare_twins(Pool *pool, const Lanes *const points[2], const Lanes *const slopes[2],
                   const Lanes *weights, double least_distance) {
    const int size = pool->size;
    const double per_limit = 1 / method_stability(pool->method);
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes distance = lanes_of(least_distance * least_distance);
        Lanes response = lanes_of(0);
        for (int i = v * size; i < (v + 1) * size; i++) {
            const Lanes apart = (points[1][i] - points[0][i]) * weights[i];
            const Lanes change = (slopes[1][i] - slopes[0][i]) * weights[i];
            distance = lanes_fma(apart, apart, distance);
            response = lanes_fma(change, change, response);
        }
        const Lanes reach = as_lanes(pool->step.span)[v] * per_limit;
        as_lanes(pool->step.stiffness)[v] = reach * reach * response / distance;
    }
}

void straighten_nodes(Pool *pool, LaneSet lanes) {
    const Nodes *nodes = &pool->step.nodes;
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        for (int i = 0; i < pool->size; i++) {
            const double from = *lane_state(&lane, 0, i);
            const double rise = *lane_state(&lane, nodes->count - 1, i) - from;
            for (int node = 1; node + 1 < nodes->count; node++) {
                *lane_state(&lane, node, i) = from + nodes->at[node] * rise;
            }
        }
    }
}

void require_finite(Pool *pool) {
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes zero = lanes_of(0);
        for (int i = v * pool->size; i < (v + 1) * pool->size; i++) {
            zero = lanes_fma(last_node(pool)[i], lanes_of(0), zero);
        }
        as_lanes(pool->step.error)[v] =
            lanes_choose(mask_of(pool->step.abandoned, v), lanes_of(2), zero);
    }
}

LANES_INLINE Mask hardly_moves_clock(const Pool *pool, int v) {
    return (Mask)(as_lanes(pool->step.span)[v] <
                  FEW_TICKS * lanes_abs(record_of(pool, v)[RUN_TIME]));
}

// A transient passes with few rejections, unlike a pole or the edge of a formula's domain.
LANES_INLINE Mask stands_still_too_long(const Pool *pool, int v, Mask accepted) {
    Lanes *record = record_of(pool, v);
    const Lanes count =
        record[RUN_STILL] + lanes_choose(accepted, lanes_of(1), lanes_of(STILL_REJECTION));
    record[RUN_STILL] = lanes_choose(hardly_moves_clock(pool, v), count, lanes_of(0));
    return (Mask)(record[RUN_STILL] > MOST_STILL_STEPS) |
           (Mask)(as_lanes(pool->step.span)[v] <= NO_STEP * record[RUN_MAX_STEP]);
}

// The binary logarithm of rtol over the default one, from there down to 1e-12.
LANES_INLINE Lanes tightness(const Lanes *record) {
    const Lanes share = lanes_lower(record[RUN_RTOL] * 1e8, lanes_of(1));
    return rough_log2(lanes_higher(share, lanes_of(1e-4)));
}

// Gives the lanes that can go no shorter.
LANES_INLINE Mask resize_step(const Pool *pool, int v, Mask accepted, Mask at_instant,
                              double log_safety) {
    const Controller *controller = &pool->method->controller;
    Lanes *record = record_of(pool, v);
    const Lanes span = as_lanes(pool->step.span)[v];
    const Mask keeps = pool->stepper->sizes_own_steps ? accepted : (Mask){0};
    const Lanes most_growth = record[RUN_GROWTH];
    record[RUN_GROWTH] = lanes_choose(accepted, lanes_of(MOST_GROWTH), lanes_of(0));
    if (!mask_bits(~keeps)) return ~keeps;
    // A NaN or an infinity counts as a very large error.
    const Lanes error = 0.5 * rough_log2(lanes_abs(as_lanes(pool->step.error)[v]));
    const Lanes memory = lanes_choose(accepted, record[RUN_LOG_ERROR], lanes_of(0));
    Lanes change = lanes_fma(memory, lanes_of(controller->before),
                             lanes_horner(error, lanes_of(-controller->now), log_safety));
    if (pool->method->caution > 0) change += pool->method->caution * tightness(record);
    change = lanes_higher(lanes_lower(change, most_growth), lanes_of(MOST_SHRINKING));
    const Lanes next = span * rough_exp2(change);
    // A step that an instant has cut short says little of how long the next may be.
    const Mask cut_short =
        accepted & at_instant & (Mask)(next > span) & (Mask)(next < record[RUN_STEP]);
    record[RUN_STEP] = lanes_choose(keeps | cut_short, record[RUN_STEP], next);
    record[RUN_LOG_ERROR] = lanes_choose(accepted, lanes_higher(error, lanes_of(LEAST_REMEMBERED)),
                                         record[RUN_LOG_ERROR]);
    if (pool->stepper->holds_clock) return stands_still_too_long(pool, v, accepted);
    const Lanes least = lanes_fma(lanes_abs(record[RUN_TIME]), lanes_of(1.5 * SHORTEST_STEP),
                                  NO_STEP * record[RUN_MAX_STEP]);
    return ~accepted & (Mask)(span <= least);
}

// Whether the steps are short enough for another method to be worth a thought.
LANES_INLINE Mask crawls(const Pool *pool, int vector) {
    const Lanes *record = record_of(pool, vector);
    const Lanes room =
        lanes_lower(record[RUN_MAX_STEP] * CRAWLING,
                    (record[RUN_STOP] - record[RUN_TIME]) * pool->stepper->crawling_share);
    return (Mask)(as_lanes(pool->step.span)[vector] < room);
}

// If not, no lane's `stiffness` will be looked at.
LANES_INLINE bool may_change_method(const Pool *pool) {
    if (!pool->system->methods[METHOD_STIFF] || pool->role == METHOD_SHORT) return false;
    LaneSet crawling = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        crawling |= set_of(crawls(pool, v), v);
    }
    return pool->role == METHOD_STIFF || (crawling & pool->batch.active & ~pool->step.at_instant);
}

// An explicit step near its limit of stability is strong evidence of stiffness. One at a fair
// share of the limit is weak evidence, but is all that a tight tolerance leaves, unless the order
// is as high as a series'.
LANES_INLINE Lanes evidence_of_stiffness(const Pool *pool, int v) {
    const Lanes *record = record_of(pool, v);
    const Lanes share = as_lanes(pool->step.stiffness)[v];
    const double fair = fmin(pool->stepper->fair_stiffness, NEAR_STABILITY);
    // Rounding can hide all evidence, but then the steps are hopelessly short.
    const Mask hopeless = (Mask)(as_lanes(pool->step.span)[v] < HOPELESS * record[RUN_MAX_STEP]);
    Lanes stiffness =
        lanes_choose((Mask)(share > fair * fair) | hopeless, record[RUN_STIFFNESS] + WEAK_EVIDENCE,
                     record[RUN_STIFFNESS] * FADING);
    stiffness = lanes_choose((Mask)(share > NEAR_STABILITY * NEAR_STABILITY),
                             record[RUN_STIFFNESS] + 1.0, stiffness);
    return lanes_choose(crawls(pool, v), stiffness, lanes_of(0));
}

LANES_INLINE Mask turns_soft(const Pool *pool, int v, Mask accepted) {
    Lanes *record = record_of(pool, v);
    const Mask soft =
        (Mask)(as_lanes(pool->step.stiffness)[v] < WELL_WITHIN_STABILITY * WELL_WITHIN_STABILITY) &
        ~hardly_moves_clock(pool, v);
    const Lanes stiffness = lanes_choose(soft, record[RUN_STIFFNESS] + 1.0, lanes_of(0));
    record[RUN_STIFFNESS] = lanes_choose(accepted, stiffness, record[RUN_STIFFNESS]);
    return (Mask)(record[RUN_STIFFNESS] > record[RUN_STIFFNESS_LIMIT]);
}

LANES_INLINE Mask turns_brief(const Pool *pool, int v, Mask cut) {
    Lanes *record = record_of(pool, v);
    const Mask brief = cut & (Mask)(as_lanes(pool->step.span)[v] <= BRIEF * record[RUN_STEP]);
    record[RUN_BREVITY] = (Lanes)(brief & (Mask)(record[RUN_BREVITY] + 1.0));
    return (Mask)(record[RUN_BREVITY] >= record[RUN_BREVITY_LIMIT]);
}

LANES_INLINE Mask wants_another_method(const Pool *pool, int v, Mask accepted, Mask at_instant,
                                       bool any_crawls) {
    if (pool->role == METHOD_SHORT) return ~at_instant;
    if (pool->role == METHOD_STIFF) return turns_soft(pool, v, accepted);
    Lanes *record = record_of(pool, v);
    const Lanes evidence = any_crawls ? evidence_of_stiffness(pool, v) : lanes_of(0);
    record[RUN_STIFFNESS] = lanes_choose(accepted & ~at_instant, evidence, record[RUN_STIFFNESS]);
    const Mask stiff = (Mask)(record[RUN_STIFFNESS] > record[RUN_STIFFNESS_LIMIT]);
    return pool->system->methods[METHOD_SHORT] ? stiff | turns_brief(pool, v, accepted & at_instant)
                                               : stiff;
}

// Of a stepper that is all or nothing, whose lanes nearly always go on to their next instant.
static void judge_whole_steps(Pool *pool) {
    Step *step = &pool->step;
    const LaneSet active = pool->batch.active;
    const Lanes most_steps = lanes_of(pool->system->max_steps);
    LaneSet stuck = step->abandoned;
    LaneSet finished = 0;
    LaneSet due = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes *record = record_of(pool, v);
        const Lanes end = as_lanes(step->end)[v];
        record[RUN_STEPS] += 1.0;
        stuck |= set_of_truth(lanes_at_most(most_steps, record[RUN_STEPS]), v);
        finished |= set_of_truth(lanes_at_most(record[RUN_STOP], end), v);
        due |= set_of_truth(lanes_at_most(record[RUN_NEXT_MOMENT], end), v);
    }
    step->accepted = as_expected(active & ~step->abandoned, active);
    step->at_instant = as_expected(step->at_instant & active, active);
    step->stuck = stuck & active;
    step->finished = finished & step->accepted;
    step->due = due & step->accepted;
    step->leaving = step->accepted & ~step->at_instant;
}

// `any_instant` is a constant at each call.
LANES_INLINE void judge_sized_steps(Pool *pool, const bool any_instant) {
    const System *system = pool->system;
    const bool fixed = pool->method->fixed_step;
    const double log_safety = rough_log2(lanes_of(pool->method->controller.safety))[0];
    const bool any_crawls = may_change_method(pool);
    if (any_crawls) pool->stepper->estimate_stiffness(pool);
    LaneSet accepted = 0;
    LaneSet stuck = 0;
    LaneSet finished = 0;
    LaneSet due = 0;
    LaneSet leaving = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes *record = record_of(pool, v);
        const Lanes end = as_lanes(pool->step.end)[v];
        const Mask good = (Mask)(as_lanes(pool->step.error)[v] <= 1.0);
        record[RUN_STEPS] += 1.0;
        const Mask at_instant = any_instant ? mask_of(pool->step.at_instant, v) : (Mask){0};
        const Mask hopeless = fixed ? ~good : resize_step(pool, v, good, at_instant, log_safety);
        accepted |= set_of(good, v);
        stuck |= set_of(hopeless, v) | set_of((Mask)(record[RUN_STEPS] >= system->max_steps), v);
        finished |= set_of((Mask)(end >= record[RUN_STOP]), v);
        due |= set_of((Mask)(end >= record[RUN_NEXT_MOMENT]), v);
        if (system->methods[METHOD_STIFF])
            leaving |= set_of(wants_another_method(pool, v, good, at_instant, any_crawls), v);
    }
    pool->step.accepted = accepted & pool->batch.active;
    pool->step.stuck = (stuck | pool->step.abandoned) & pool->batch.active;
    pool->step.finished = finished & pool->step.accepted;
    pool->step.due = due & pool->step.accepted;
    pool->step.leaving = leaving & pool->step.accepted;
}

void judge_step(Pool *pool) {
    if (pool->stepper->all_or_nothing) {
        judge_whole_steps(pool);
    } else if (pool->step.at_instant) {
        judge_sized_steps(pool, true);
    } else {
        judge_sized_steps(pool, false);
    }
}

void advance_lanes(Pool *pool) {
    Lanes *y = as_lanes(pool->step.y[0]);
    const Lanes *next = last_node(pool);
    Lanes *samples = as_lanes(pool->step.samples);
    const Lanes *next_samples = as_lanes(pool_samples(pool, pool->step.nodes.count - 1));
    const int size = pool->size;
    const int sample_count = pool->sample_count;
    if (pool->step.accepted == pool->batch.active && sample_count == 0) {
        for (int v = 0, i = 0; v < pool->batch.vectors; v++) {
            record_of(pool, v)[RUN_TIME] = as_lanes(pool->step.end)[v];
            for (const int end = i + size; i < end; i++) {
                y[i] = next[i];
            }
        }
        return;
    }
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Mask accepted = mask_of(pool->step.accepted, v);
        Lanes *time = &record_of(pool, v)[RUN_TIME];
        *time = lanes_choose(accepted, as_lanes(pool->step.end)[v], *time);
        for (int i = v * size; i < (v + 1) * size; i++) {
            y[i] = lanes_choose(accepted, next[i], y[i]);
        }
        for (int i = v * sample_count; i < (v + 1) * sample_count; i++) {
            samples[i] = lanes_choose(accepted, next_samples[i], samples[i]);
        }
    }
}
