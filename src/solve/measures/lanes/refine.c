// Finds the one peak or the one root that a smooth signal has within a step, in all lanes at once:
// roughly on the polynomial through its samples, and then exactly on the dense output. Whatever is
// not plainly of that shape is left to be examined alone.
#include "solve/measures/lanes/screen.h"

// The step runs from u = -1 to 1. A peak is taken from three points, this far apart.
static const double APART = 1.0 / 2048;
// How far the polynomial's slope, and half its curvature, may be out for each unit of its doubt.
static const double SLOPE_DOUBT = 100;
static const double BEND_DOUBT = 200;
// The signal's own curvature must be within this share of the polynomial's.
static const double BEND_AGREEMENT = 0.1;
// A peak near zero is measured against this share of its curvature.
static const double SHARE_OF_BEND = 1e-3;
// A peak so near an end of the step is on it (hard/measures/plain_peaks).
static const double AT_AN_END = 1e-9;

#define EACH_POWER(from, until) _Pragma("GCC unroll 9") for (int m = (from); m < (until); m++)

typedef struct PowerForm {
    Lanes term[MOST_NODES]; // by power of u
} PowerForm;

// Gives the doubt: how far it may be from the signal. A symmetric signal lacks every other term.
LANES_INLINE Lanes fit(PowerForm *p, const Nodes *nodes, const Lanes *samples, const int count) {
    EACH_POWER(0, count) {
        p->term[m] = m == 0 ? samples[0] : lanes_of(0);
#pragma GCC unroll 9
        for (int j = 1; j < count; j++) {
            p->term[m] =
                lanes_fma(samples[j] - samples[0], lanes_of(nodes->power[m][j]), p->term[m]);
        }
    }
    return lanes_fma(lanes_abs(p->term[count - 2]), lanes_of(0.2), lanes_abs(p->term[count - 1])) *
           (1.0 / (1U << (unsigned)(count - 2)));
}

// Divides the terms from `first` on by (u - at). The remainder, their value there, takes the first
// one's place.
LANES_INLINE void divide(PowerForm *p, int first, Lanes at, const int count) {
#pragma GCC unroll 9
    for (int m = count - 2; m >= first; m--) {
        p->term[m] = lanes_fma(p->term[m + 1], at, p->term[m]);
    }
}

// The terms from `first` on, as a polynomial of their own, stay this near to their first.
LANES_INLINE Lanes variation(const PowerForm *p, int first, const int count) {
    Lanes sum = lanes_of(0);
    EACH_POWER(first + 1, count) {
        sum += lanes_abs(p->term[m]);
    }
    return sum;
}

LANES_INLINE Lanes clamped(Lanes u, double limit) {
    return lanes_lower(lanes_higher(u, lanes_of(-limit)), lanes_of(limit));
}

LANES_INLINE Lanes time_at(const Pool *pool, int v, Lanes u) {
    const Lanes time = lanes_fma(lanes_horner(u, lanes_of(0.5), 0.5), as_lanes(pool->step.span)[v],
                                 as_lanes(pool->step.begin)[v]);
    return lanes_lower(time, as_lanes(pool->step.end)[v]);
}

// Newton's method, from the highest sample.
LANES_INLINE Lanes rough_peak(const PowerForm *p, const Nodes *nodes, const Lanes *samples,
                              const int count) {
    Lanes high = samples[0];
    Lanes u = lanes_of(-1);
    EACH_POWER(1, count) {
        u = lanes_choose((Mask)(samples[m] > high), lanes_of(2 * nodes->at[m] - 1), u);
        high = lanes_higher(samples[m], high);
    }
    for (int round = 0; round < 3; round++) {
        PowerForm there = *p;
        EACH_POWER(0, 3) {
            divide(&there, m, u, count);
        }
        const Lanes next = lanes_fnma(there.term[1] / there.term[2], lanes_of(0.5), u);
        u = lanes_choose((Mask)(there.term[2] < 0), clamped(next, 1), u);
    }
    return u;
}

typedef struct Summit {
    Lanes u, value;
    Lanes bend, twist; // the polynomial's second and third terms about u
    Lanes doubt;
} Summit;

// Moves the summit to the vertex of three points of the signal itself. Gives where that is sure.
LANES_INLINE Mask climb_exactly(Pool *pool, int v, const Observer *observer, double sign,
                                Summit *top) {
    const Lanes centre = clamped(top->u, 1 - APART);
    Lanes values[3];
    sample_within_step(pool, v, observer->channel.sample, 3,
                       (Lanes[]){centre - APART, centre, centre + APART}, values);
    const Lanes before = sign * (values[0] - values[1]);
    const Lanes after = sign * (values[2] - values[1]);
    const Lanes bend = (after + before) * (0.5 / (APART * APART));
    const Lanes slope = (after - before) * (0.5 / APART) - top->twist * (APART * APART);
    const Lanes first = -0.5 * slope / bend;
    top->u = clamped(centre + first * (1 - 1.5 * first * top->twist / bend), 1);
    const Lanes shift = top->u - centre;
    top->value = sign * values[1] + shift * (slope + shift * (bend + shift * top->twist));
    const Lanes error = lanes_abs(shift) * top->doubt * (2 * BEND_DOUBT * APART * APART);
    const Lanes size = lanes_higher(lanes_abs(top->value), -SHARE_OF_BEND * bend);
    return (Mask)(lanes_abs(shift) <= APART) &
           (Mask)(lanes_abs(bend - top->bend) < -BEND_AGREEMENT * top->bend) &
           (Mask)(error <= share_of_tolerance(pool, v) * size);
}

LANES_INLINE Mask take_peak_of(Pool *pool, int v, const Observer *observer, double sign,
                               const Lanes *samples, Mask wanted, const int count) {
    Lanes *accumulator = record_of(pool, v) + observer->accumulator;
    PowerForm p;
    Summit top = {.doubt = fit(&p, &pool->step.nodes, samples, count)};
    const Lanes rough = top.u = rough_peak(&p, &pool->step.nodes, samples, count);
    // With p = value + (u - top)*g, and g = slope + (u - top)*q, the signs of g and q tell all.
    divide(&p, 0, top.u, count);
    const Mask on_end = (Mask)(lanes_abs(top.u) == 1);
    const Mask one_way =
        (Mask)(top.u * p.term[1] - variation(&p, 1, count) > SLOPE_DOUBT * top.doubt);
    divide(&p, 1, top.u, count);
    const Lanes least_bend = -(p.term[2] + variation(&p, 2, count) + BEND_DOUBT * top.doubt);
    const Mask arched = (Mask)(least_bend > 0);
    const Mask at_end =
        on_end & (one_way | (arched & (Mask)(top.u * p.term[1] > SLOPE_DOUBT * top.doubt)));
    const Lanes ceiling = p.term[0] + 10.0 * top.doubt + p.term[1] * p.term[1] / least_bend;
    const Mask too_low = arched & (Mask)(ceiling < accumulator[ACC_VALUE]);
    divide(&p, 2, top.u, count);
    divide(&p, 3, top.u, count);
    top.bend = p.term[2];
    top.twist = p.term[3];

    Mask found = wanted & arched & ~at_end & ~too_low;
    if (mask_bits(found)) found &= climb_exactly(pool, v, observer, sign, &top);
    // A run that starts on its peak has it at the very start, with the very value.
    const Mask inner = found & (Mask)(lanes_abs(top.u) < 1 - AT_AN_END);
    const Mask first = (Mask)(lanes_choose(found, top.u, rough) < 0);
    const Lanes value =
        lanes_choose(inner, top.value, lanes_choose(first, samples[0], samples[count - 1]));
    const Lanes time = lanes_choose(
        inner, time_at(pool, v, top.u),
        lanes_choose(first, as_lanes(pool->step.begin)[v], as_lanes(pool->step.end)[v]));
    const Mask better = (found | (wanted & at_end)) & (Mask)(value > accumulator[ACC_VALUE]);
    raise_peak(pool, v, observer, better, value, time);
    return found | (wanted & (at_end | too_low));
}

Mask take_peak(Pool *pool, int v, const Observer *observer, double sign, const Lanes *samples,
               Mask wanted) {
    return BY_NODES(pool, take_peak_of, v, observer, sign, samples, wanted);
}

// Newton's method, from the middle of the gap that holds the change of sign.
LANES_INLINE Lanes rough_root(const PowerForm *p, const Nodes *nodes, const Lanes *samples,
                              const int count) {
    Lanes u = lanes_of(0);
    EACH_POWER(1, count) {
        const Mask here = (Mask)(samples[m - 1] < 0) ^ (Mask)(samples[m] < 0);
        u = lanes_choose(here, lanes_of(nodes->at[m - 1] + nodes->at[m] - 1), u);
    }
    for (int round = 0; round < 4; round++) {
        PowerForm there = *p;
        divide(&there, 0, u, count);
        divide(&there, 1, u, count);
        u = clamped(u - there.term[0] / there.term[1], 1);
    }
    return u;
}

LANES_INLINE Mask find_root_of(Pool *pool, int v, int sample, const Lanes *samples, Mask wanted,
                               Lanes *root, const int count) {
    wanted &= (Mask)(samples[0] < 0) ^ (Mask)(samples[count - 1] < 0);
    if (!mask_bits(wanted)) return wanted;
    PowerForm p;
    const Lanes doubt = SLOPE_DOUBT * fit(&p, &pool->step.nodes, samples, count);
    Lanes u = rough_root(&p, &pool->step.nodes, samples, count);
    divide(&p, 0, u, count);
    // There is no other root if the quotient keeps its sign.
    Mask open = wanted & (Mask)(lanes_abs(p.term[1]) - variation(&p, 1, count) > doubt);
    divide(&p, 1, u, count);
    const Lanes inverse = 1.0 / p.term[1];
    Mask found = {0};
    for (int round = 0; round < 3 && mask_bits(open); round++) {
        Lanes value;
        sample_within_step(pool, v, sample, 1, &u, &value);
        const Lanes shift = value * inverse;
        u = lanes_choose(open, clamped(u - shift, 1), u);
        const Lanes error =
            lanes_abs(shift) * lanes_fma(doubt, lanes_abs(inverse), 4.0 * lanes_abs(shift));
        const Mask done = open & (Mask)(error <= share_of_tolerance(pool, v));
        found |= done;
        open &= ~done;
    }
    *root = u;
    return found;
}

Mask find_root(Pool *pool, int v, int sample, const Lanes *samples, Mask wanted, Lanes *u) {
    return BY_NODES(pool, find_root_of, v, sample, samples, wanted, u);
}

Mask take_root(Pool *pool, int v, const Observer *observer, const Lanes *samples, Mask wanted) {
    const Lanes *bounds = record_of(pool, v) + observer->accumulator + ACC_BOUNDS;
    wanted &= (Mask)(samples[0] >= bounds[BOUND_LOWER]) & (Mask)(samples[0] < bounds[BOUND_UPPER]);
    Lanes u = lanes_of(0);
    const Mask found = find_root(pool, v, observer->channel.sample, samples, wanted, &u);
    const Lanes time = time_at(pool, v, u);
    const Lanes last = samples[pool->step.nodes.count - 1];
    for (LaneSet lanes = set_of(found, v); lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        take_one_crossing(&lane, observer, time[lane.place], last[lane.place]);
    }
    return found;
}
