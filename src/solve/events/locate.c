#include "solve/events/locate.h"

#include "solve/dense/bounds.h"
#include "solve/lane_ops.h"

#include <float.h>
#include <math.h>

enum { MOST_RIPPLES = 16 };

// A signal whose last terms are this share of it may be only the rounding of its formula, which it
// then stays within so many times.
static const double RAGGED = 0.02;
static const double ROUNDINGS = 8;
// A divisor is about to vanish if, within this share of the time, it changes by that share.
static const double FEW_TICKS = 1e-10;
static const double VANISHING = 1e-3;
// Of the time that has passed.
static const double SHORTEST_RETRY = 1e-9;
// No step is repeated to be shorter by less than this share.
static const double LEAST_SHARE = 1e-12;
// Of a signal's rate (hard/events/decay_to_zero).
static const double SLOPES_AGREE = 0.1;
// Of the rest of the run (hard/events/tank_runs_empty).
static const double LONGEST_SLIDE = 1e-3;

static double begin_of(const Lane *lane) {
    return lane->pool->step.begin[lane->index];
}

static double end_of(const Lane *lane) {
    return lane->pool->step.end[lane->index];
}

static double first_sample(const Lane *lane, const Switch *own) {
    return *lane_sample(lane, 0, own->channel.sample);
}

static double last_sample(const Lane *lane, const Switch *own) {
    return *lane_sample(lane, lane->pool->step.nodes.count - 1, own->channel.sample);
}

static double farthest_sample(const Lane *lane, const Switch *own) {
    double farthest = 0;
    for (int node = 0; node < lane->pool->step.nodes.count; node++) {
        const double size = fabs(*lane_sample(lane, node, own->channel.sample));
        if (!(size <= farthest)) farthest = isnan(size) ? INFINITY : size;
    }
    return farthest;
}

static bool leaves(const Lane *lane, const Switch *own, Bounds bounds, double from,
                   Crossing *crossing) {
    return from <= end_of(lane) &&
           first_crossing(LANE_SIGNAL(lane, &own->channel), bounds, from, end_of(lane), crossing);
}

static bool comes_back(const Lane *lane, const Switch *own, Crossing out, Crossing *back) {
    return out.outside < end_of(lane) &&
           leaves(lane, own, bounds_of_sign(out.value), out.outside, back);
}

bool repeat_step(const Lane *lane, double time) {
    Pool *pool = lane->pool;
    const double grain = 4 * SAME_INSTANT * fabs(time) + LEAST_SHARE * pool->step.span[lane->index];
    if (!(time - begin_of(lane) > grain && end_of(lane) - time > grain)) return false;
    pool->step.accepted &= ~lane_bit(lane->index);
    pool->batch.stale_slopes |= lane_bit(lane->index);
    *lane_slot(lane, RUN_STEP) = time - begin_of(lane);
    *lane_slot(lane, RUN_GROWTH) = 0;
    return true;
}

static bool is_flagged(const Lane *lane, int index) {
    return lane->pool->step.broken[index] & lane_bit(lane->index);
}

static bool repeat_to_pass(const Lane *lane, double time) {
    return !lane->pool->method->fixed_step &&
           repeat_step(lane, time + JUST_PAST * (time - begin_of(lane)));
}

static double rate_at(const Lane *lane, int index, double time) {
    const Point then = probe_point(lane, time);
    return lane_switch_rate(lane, index, &then);
}

// Whether the equations give the signal the slope that the dense output shows.
static bool follows_the_equations(const Lane *lane, int index, double time) {
    const Switch *own = &lane->pool->system->switches[index];
    Piece piece;
    probe_piece(lane, &own->channel, begin_of(lane), end_of(lane), &piece);
    const ChebyshevSeries slope = series_derivative(&piece.series);
    const double rate = rate_at(lane, index, time);
    return !(fabs(series_value(&slope, time) - rate) > SLOPES_AGREE * fabs(rate));
}

// A state that starts on its threshold, or dies away to zero, ripples across it by less than its
// tolerance. That must throw no switch.
static bool may_be_ripple(const Lane *lane, int index, Bounds bounds, Crossing crossing) {
    const Switch *own = &lane->pool->system->switches[index];
    const bool starts_on_edge = first_sample(lane, own) == 0;
    const bool just_acted = *lane_slot(lane, RUN_CHANGED_AT) == begin_of(lane);
    const double level = own->kind == SWITCH_SIGN        ? 0
                         : crossing.value < bounds.lower ? bounds.lower
                                                         : bounds.upper;
    if (just_acted || own->continuous || level != 0 || isnan(bounds.lower + crossing.value) ||
        lane->run->rearmings[index].event >= 0 ||
        !(own->zero_at_rest || (starts_on_edge && !own->in_equations)))
        return false;
    if (starts_on_edge && !bounds_hold(bounds, last_sample(lane, own)) &&
        rate_at(lane, index, begin_of(lane)) <= 0)
        return false;
    return !bounds_hold(bounds, first_sample(lane, own)) ||
           !follows_the_equations(lane, index, crossing.outside);
}

static void tighten_bounds(const Lane *lane, const Switch *own) {
    const Bounds bounds = lane_bounds(lane, own->bounds);
    const double level = isinf(bounds.lower) ? bounds.upper : bounds.lower;
    const double signal = first_sample(lane, own);
    if (signal * level < -WELL_CLEAR * level * level)
        lane_set_bounds(lane, own->bounds, bounds_of_sign(signal));
}

// A small difference of large terms is as ragged as it is large.
static double rounding_of_formula(const Lane *lane, const Switch *own, double farthest) {
    enum { DRAWS = 3 };
    const Nodes *nodes = &lane->pool->step.nodes;
    double values[MOST_NODES];
    for (int node = 0; node < nodes->count; node++) {
        values[node] = *lane_sample(lane, node, own->channel.sample);
    }
    const bool is_ragged = nodes_tails(nodes, values) >= RAGGED * farthest;
    double sum = 0;
    for (unsigned draw = 1; draw <= DRAWS && is_ragged; draw++) {
        const Sampled *signal = LANE_SIGNAL(lane, &own->channel);
        sum += signal->rounding(signal->context, NAN, draw);
    }
    return ROUNDINGS * sum;
}

// There a signal is as ragged as it is large too, though far from zero
// (hard/switches/through_poles).
static bool is_beside_a_pole(const Lane *lane) {
    const System *system = lane->pool->system;
    if (lane->pool->step.span[lane->index] > FEW_TICKS * fabs(begin_of(lane))) return false;
    for (const Switch *own = system->switches; own < system->switches + system->switch_count;
         own++) {
        if (!own->is_divisor) continue;
        const double last = last_sample(lane, own);
        if (fabs(last - first_sample(lane, own)) > VANISHING * fabs(last)) return true;
    }
    return false;
}

// The sign of a signal that is only rounding must throw no switch, now or in later steps. Nor need
// a kink be followed within the states' tolerances, as its two sides hardly differ there.
static bool is_only_noise(const Lane *lane, int index) {
    const Switch *own = &lane->pool->system->switches[index];
    if (own->kind != SWITCH_SIGN || lane->run->rearmings[index].event >= 0 ||
        isnan(lane_bounds(lane, own->bounds).lower) || is_beside_a_pole(lane))
        return false;
    // At both ends, since one may be beside a pole.
    const double farthest = farthest_sample(lane, own);
    const double first = fabs(first_sample(lane, own));
    double band = INFINITY;
    for (int k = 0; k < 2 && first < band; k++) {
        const double time = k == 0 ? begin_of(lane) : end_of(lane);
        band = fmin(band, own->continuous ? probe_noise(lane, &own->channel, time)
                                          : probe_rounding(lane, &own->channel, time));
    }
    if (!(farthest < band)) {
        const double ragged = rounding_of_formula(lane, own, farthest);
        if (farthest < ragged) band = ragged;
    }
    // A signal that has just crossed may be carried back by its rounding.
    const bool on_its_way =
        first > 0 && first < band && lane->run->history.last_switch == index && !own->continuous;
    if (farthest < band || on_its_way) lane_loosen_bounds(lane, own->bounds, band);
    return farthest < band;
}

// One that happens after `until` may be left out.
static bool first_true_crossing(const Lane *lane, int index, double until, Crossing *crossing) {
    const Switch *own = &lane->pool->system->switches[index];
    if (own->kind == SWITCH_SIGN) tighten_bounds(lane, own);
    if (is_only_noise(lane, index)) return false;
    const Bounds bounds = lane_bounds(lane, own->bounds);
    if (!first_crossing(LANE_SIGNAL(lane, &own->channel), bounds, begin_of(lane), until, crossing))
        return false;
    if (!may_be_ripple(lane, index, bounds, *crossing)) return true;
    const double noise = probe_noise(lane, &own->channel, crossing->outside);
    Crossing beyond_doubt;
    if (!leaves(lane, own, (Bounds){bounds.lower - noise, bounds.upper + noise}, begin_of(lane),
                &beyond_doubt))
        return false;
    const Method *method = lane->pool->method;
    if (first_sample(lane, own) == 0 && lane->pool->stepper->wild_if_stiff && !method->fixed_step &&
        repeat_step(lane, begin_of(lane) + lane->pool->step.span[lane->index] / 8))
        return false;
    for (int ripple = 0; ripple < MOST_RIPPLES; ripple++) {
        Crossing back;
        Crossing again;
        if (!comes_back(lane, own, *crossing, &back) || back.outside > beyond_doubt.outside ||
            !comes_back(lane, own, back, &again))
            break;
        *crossing = again;
    }
    return true;
}

typedef struct FirstInstant {
    double time;            // of the last crossing in it; NaN if there is none
    const Switch *decisive; // for whether the step is repeated
} FirstInstant;

static FirstInstant find_first_instant(const Lane *lane) {
    const System *system = lane->pool->system;
    double earliest = INFINITY;
    double until = end_of(lane);
    FirstInstant first = {NAN, NULL};
    for (int i = 0; i < system->switch_count; i++) {
        const Switch *own = &system->switches[i];
        Crossing crossing;
        if (own->role != ROLE_JUMP || !is_flagged(lane, i) ||
            !first_true_crossing(lane, i, until, &crossing))
            continue;
        const double grain = SAME_INSTANT * fabs(crossing.outside);
        if (crossing.outside < earliest - grain) {
            earliest = crossing.outside;
            first = (FirstInstant){earliest, own};
            until = fmin(until,
                         earliest + NEAR_AN_END * lane->pool->step.span[lane->index] + 2 * grain);
        } else if (crossing.outside <= earliest + grain) {
            first = (FirstInstant){fmax(first.time, crossing.outside),
                                   may_need_repeating(lane->pool, own) ? own : first.decisive};
        }
    }
    return first;
}

bool may_need_repeating(const Pool *pool, const Switch *own) {
    return pool->method->stiffly_accurate || pool->method->has_faint_estimate ||
           pool->step.at_edge || own->bounds_a_loop;
}

// Just after a switch, stiff states are off their slow course, and a long step may throw it
// straight back (hard/switches/peak_rectifier).
static bool repeat_after_switch(const Lane *lane, double share) {
    const EventHistory *history = &lane->run->history;
    const double span = lane->pool->step.span[lane->index];
    const double start = *lane_slot(lane, RUN_START);
    const double least = SHORTEST_RETRY * (begin_of(lane) - start) +
                         LEAST_SHARE * (*lane_slot(lane, RUN_STOP) - start);
    return history->total > 0 && history->last_time == begin_of(lane) && span > 8 * least &&
           repeat_step(lane, begin_of(lane) + fmax(span * sqrt(fmax(share, LEAST_SHARE)), least));
}

// Only near the ends of a step do stiff states lie on their slow course. From anywhere else they
// would spring back to it, and perhaps across the switch again. A step past the edge of a formula's
// domain is rough throughout. And a row that leaves a loop's reach has been felt only by stages
// before then.
bool repeat_to_end_at(const Lane *lane, const Switch *own, double time) {
    const double share = (time - begin_of(lane)) / lane->pool->step.span[lane->index];
    const bool inner = share > NEAR_AN_END && share < 1 - NEAR_AN_END;
    const bool rough = lane->pool->method->stiffly_accurate;
    if (rough && own->in_equations && share <= NEAR_AN_END && repeat_after_switch(lane, share))
        return true;
    const bool doubtful = own->bounds_a_loop || (lane->pool->method->has_faint_estimate && inner);
    const bool undefined =
        (lane->pool->step.at_edge & lane_bit(lane->index)) && share < 1 - NEAR_AN_END;
    return ((inner && rough) || undefined || (doubtful && share < 0.5)) &&
           repeat_to_pass(lane, time);
}

static bool is_overgrown(const Lane *lane, double time) {
    const Pool *pool = lane->pool;
    const Point cut = probe_point(lane, time);
    for (int i = 0; i < pool->size; i++) {
        const double size = fmax(fabs(*lane_state(lane, 0, i)), fabs(cut.state[i])) +
                            *lane_slot(lane, pool->system->record.atol + i) /
                                *lane_slot(lane, pool->system->record.rtol + i);
        if (fabs(*lane_state(lane, pool->step.nodes.count - 1, i)) > most_growth(pool) * size)
            return true;
    }
    return false;
}

// The step's nodes move, and keep their polynomial.
static void shorten_step(const Lane *lane, double time) {
    Pool *pool = lane->pool;
    const double begin = begin_of(lane);
    double times[PIECE_POINTS];
    for (int k = 0; k < PIECE_POINTS; k++) {
        times[k] =
            k + 1 < pool->step.nodes.count ? begin + pool->step.nodes.at[k] * (time - begin) : time;
    }
    probe_states(lane, times);
    for (int node = 1; node < pool->step.nodes.count; node++) {
        for (int i = 0; i < pool->size; i++) {
            *lane_state(lane, node, i) = probe_state(pool, node, i);
        }
    }
    pool->step.end[lane->index] = time;
    pool->step.span[lane->index] = time - begin;
}

bool locate_first_event(const Lane *lane) {
    const FirstInstant instant = find_first_instant(lane);
    const double time = instant.time;
    if (!(lane->pool->step.accepted & lane_bit(lane->index)) || !instant.decisive) return false;
    if (repeat_to_end_at(lane, instant.decisive, time) ||
        (is_overgrown(lane, time) && repeat_to_pass(lane, time)))
        return false;
    lane->pool->step.at_event |= lane_bit(lane->index);
    if (time >= end_of(lane)) return false;
    shorten_step(lane, time);
    return true;
}

static bool meets_an_event(const Lane *lane) {
    const System *system = lane->pool->system;
    const Point point = lane_point(lane);
    for (int i = 0; i < system->switch_count; i++) {
        const Switch *own = &system->switches[i];
        if (own->role != ROLE_JUMP || own->in_equations) continue;
        const double signal = lane_value(lane, &own->channel.formula, &point);
        if (!isnan(signal) && !bounds_hold(lane_bounds(lane, own->bounds), signal)) return true;
    }
    return false;
}

// Euler's step. Gives whether it stays within the tolerances.
static bool slide(const Lane *lane, const Point *from, const double *rates, double lead) {
    const System *system = lane->pool->system;
    bool small = true;
    *lane_slot(lane, RUN_TIME) = from->time + lead;
    for (int i = 0; i < system->size; i++) {
        const double change = lead == 0 ? 0 : lead * rates[i];
        *lane_state(lane, 0, i) = from->state[i] + change;
        small = small && fabs(change) <=
                             *lane_slot(lane, system->record.atol + i) +
                                 *lane_slot(lane, system->record.rtol + i) * fabs(from->state[i]);
    }
    return small;
}

bool slide_onto_event(const Lane *lane) {
    const System *system = lane->pool->system;
    Scratch *scratch = lane->pool->scratch;
    if (system->switch_count == 0 || *lane_slot(lane, RUN_STEPS) >= system->max_steps) return false;
    Arena arena = {0};
    Point from = lane_point(lane);
    // The next point takes the scratch.
    from.state = arena_copy(&arena, from.state, (size_t)system->size, sizeof(double));
    evaluate(scratch, &system->plain_rates, &from, scratch->values);
    const double longest = LONGEST_SLIDE * (*lane_slot(lane, RUN_STOP) - from.time);
    bool met = false;
    for (int power = -60;
         !met && power <= 0 && slide(lane, &from, scratch->values, ldexp(longest, power));
         power++) {
        met = meets_an_event(lane);
    }
    if (met) {
        *lane_slot(lane, RUN_STEP) = 0;
    } else {
        slide(lane, &from, scratch->values, 0);
    }
    arena_free(&arena);
    return met;
}
