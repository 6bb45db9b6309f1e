// Finds the first crossing of a step in all lanes at once: roughly on the polynomial through a
// signal's samples, and then to rounding on the dense output. A polynomial lies within the range of
// its Bernstein coefficients, which is what shows that there is no crossing, or none before.
// Whatever is not plain is left to locate.c.
#include "numerics/sampled.h"
#include "solve/events/lanes/events.h"
#include "solve/events/locate.h"

enum { NEWTON_ROUNDS = 3, MOST_REFINEMENTS = 6 };

// How far a signal may be from its polynomial: in units of the last Legendre coefficient and, if it
// has kinks, of the one before (hard/measures/kinked_signal).
static const double DOUBT = 20;
static const double KINK_DOUBT = 5;
// As shares of the step: the error of a rough crossing, how near another must be to be refined
// with it, and the error of a refined one, besides the rounding of the time.
static const double ROUGH = 1e-5;
static const double NEARBY = 1e-2;
static const double FINE = 1e-14;
// A switch that may be a ripple gets a closer look, but such a kink gets none.
static const double KINK_NOISES = 4;
// Of the rise to the next node.
static const double ON_THE_EDGE = 1e-7;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `k` is the name that it declares
#define EACH_NODE(k, from, until) _Pragma("GCC unroll 9") for (int k = (from); k < (until); k++)

typedef struct Hull {
    Lanes sample[MOST_NODES], point[MOST_NODES];
    Lanes doubt; // not finite if any sample is not
    Lanes lower, upper;
} Hull;

LANES_INLINE Lanes subtail_of(const Hull *hull, const Nodes *nodes, const int count) {
    Lanes sum = lanes_of(0);
    EACH_NODE(j, 1, count) {
        sum =
            lanes_fma(hull->sample[j] - hull->sample[j - 1], lanes_of(nodes->subtail[j - 1]), sum);
    }
    return sum;
}

// `count` is a constant at each call.
LANES_INLINE void find_hull(Hull *hull, const Pool *pool, int v, const Switch *own,
                            const int count) {
    const Nodes *nodes = &pool->step.nodes;
    const Lanes *samples =
        as_lanes(pool->step.samples) + v * pool->sample_count + own->channel.sample;
    const long stride = pool->capacity / LANE_WIDTH * pool->sample_count;
    Lanes tail = lanes_of(0);

    EACH_NODE(j, 0, count) {
        hull->sample[j] = samples[j * stride];
        if (j == 0) continue;
        const Lanes rise = hull->sample[j] - hull->sample[j - 1];
        tail = lanes_fma(rise, lanes_of(nodes->tail[j - 1]), tail);
    }
    hull->doubt = DOUBT * lanes_abs(tail);
    if (own->sharp)
        hull->doubt =
            lanes_fma(lanes_abs(subtail_of(hull, nodes, count)), lanes_of(KINK_DOUBT), hull->doubt);
    hull->point[0] = hull->sample[0];
    hull->point[count - 1] = hull->sample[count - 1];
    EACH_NODE(k, 1, count - 1) {
        Lanes rise = lanes_of(0);
        EACH_NODE(j, 1, count) {
            rise = lanes_fma(hull->sample[j] - hull->sample[0], lanes_of(nodes->bernstein[k][j]),
                             rise);
        }
        hull->point[k] = hull->sample[0] + rise;
    }
    if (own->role == ROLE_KINK) {
        // Its side is the one just after the step's start.
        const Lanes first = hull->sample[0];
        const Mask below = (Mask)(lanes_fma(hull->sample[1] - first,
                                            lanes_of(NEAR_AN_END / nodes->at[1]), first) < 0);
        hull->lower =
            lanes_choose(below, lanes_of(-__builtin_inf()), lanes_lower(first, lanes_of(0)));
        hull->upper = lanes_choose(below, lanes_higher(2.0 * first + DBL_MIN, lanes_of(0)),
                                   lanes_of(__builtin_inf()));
    } else {
        hull->lower = record_of(pool, v)[own->bounds + BOUND_LOWER];
        hull->upper = record_of(pool, v)[own->bounds + BOUND_UPPER];
    }
}

LANES_INLINE Mask is_within(const Hull *hull, Lanes value) {
    return (Mask)(value >= hull->lower) & (Mask)(value < hull->upper);
}

// Whether the points from `first` to `last` are within the bounds beyond doubt.
LANES_INLINE Mask are_clear(const Hull *hull, const Lanes *points, const int first,
                            const int last) {
    Lanes low = points[first];
    Lanes high = low;
    EACH_NODE(k, first + 1, last + 1) {
        low = lanes_lower(low, points[k]);
        high = lanes_higher(high, points[k]);
    }
    return (Mask)(low - hull->doubt >= hull->lower) & (Mask)(high + hull->doubt < hull->upper);
}

// A smooth signal meets its polynomial at the step's ends. A kink can hide just beside them, unless
// the signal has only just crossed, and is known to be on its way.
LANES_INLINE Mask is_clear_at(const Hull *hull, const Switch *own, const int node) {
    const Lanes value = hull->sample[node];
    if (!own->sharp) return is_within(hull, value);
    const Lanes room = lanes_lower(value - hull->lower, hull->upper - value);
    const Mask on_edge =
        node == 0 ? (Mask)(room < ON_THE_EDGE * lanes_abs(hull->sample[1] - value)) : (Mask){0};
    return is_within(hull, value) & ((Mask)(room > hull->doubt) | on_edge);
}

// Nearly always a signal is further from its bounds than it moves. No polynomial through these
// nodes, and no kink, reaches half as far beyond its samples.
LANES_INLINE unsigned far_lanes(const Pool *pool, int v, const Switch *own, const int count) {
    const Lanes *samples =
        as_lanes(pool->step.samples) + v * pool->sample_count + own->channel.sample;
    const long stride = pool->capacity / LANE_WIDTH * pool->sample_count;
    Lanes low = samples[0];
    Lanes high = low;
    Lanes sum = low;
    EACH_NODE(j, 1, count) {
        low = lanes_lower(samples[j * stride], low);
        high = lanes_higher(samples[j * stride], high);
        sum += samples[j * stride];
    }
    // The zero passes on a NaN.
    const Lanes range = lanes_fma(sum, lanes_of(0), high - low);
    if (own->role == ROLE_KINK) return truth_bits(lanes_below(range, lanes_higher(low, -high)));
    const Lanes *bounds = record_of(pool, v) + own->bounds;
    return (truth_bits(lanes_at_most(bounds[BOUND_LOWER], low - range)) &
            truth_bits(lanes_below(high + range, bounds[BOUND_UPPER])));
}

LANES_INLINE LaneSet screen_guard_at(Pool *pool, const Switch *guard, LaneSet lanes,
                                     const int count) {
    LaneSet unclear = 0;
    EACH_VECTOR(v, lanes) {
        if (guard->while_resting &&
            !mask_bits((Mask)(record_of(pool, v)[guard->while_resting] == 0)))
            continue;
        const LaneSet own = ~far_lanes(pool, v, guard, count) & ALL_LANES;
        const LaneSet near = lanes & own << (unsigned)(v * LANE_WIDTH);
        if (!near) continue;
        Hull hull;
        find_hull(&hull, pool, v, guard, count);
        const Mask stays = is_clear_at(&hull, guard, 0) & is_clear_at(&hull, guard, count - 1) &
                           are_clear(&hull, hull.point, 1, count - 2);
        const Mask undefined = lanes_nan(hull.lower) & lanes_nan(hull.sample[count - 1]);
        unclear |= near & set_of(~(stays | undefined), v);
    }
    return unclear;
}

LANES_INLINE LaneSet screen_guards_at(Pool *pool, int first, int end, const int count) {
    const System *system = pool->system;
    const LaneSet lanes = pool->step.accepted;
    LaneSet any = 0;
    for (int i = first; i < end; i++) {
        const Switch *guard = &system->switches[i];
        if (guard->role == ROLE_JUMP || (guard->role == ROLE_KINK && !pool->method->fixed_step)) {
            any |= pool->step.broken[i] = screen_guard_at(pool, guard, lanes, count);
        } else if (i >= system->switch_count) {
            any |= pool->step.broken[i] = screen_feature(pool, guard, lanes);
        }
    }
    return any;
}

LaneSet screen_guards(Pool *pool, int first, int end) {
    return BY_NODES(pool, screen_guards_at, first, end);
}

// De Casteljau's rule: the points of the polynomial before a share of the step, and after it.
LANES_INLINE void split(const Hull *hull, Lanes share, Lanes *before, Lanes *after,
                        const int count) {
    EACH_NODE(k, 0, count) {
        after[k] = hull->point[k];
    }
    EACH_NODE(round, 0, count) {
        before[round] = after[0];
        EACH_NODE(k, 0, count - 1 - round) {
            after[k] = lanes_fma(after[k + 1] - after[k], share, after[k]);
        }
    }
}

// One switch's first crossing in the lanes of a vector.
typedef struct RoughCrossing {
    Lanes share; // infinite where there is none
    Lanes level;
    Lanes slope; // by the share
    Lanes range; // of the signal
} RoughCrossing;
_Static_assert(sizeof(RoughCrossing) == CROSSING_VECTORS * sizeof(Lanes), "its room in the pool");

// Gives the lanes where the course is plain: it crosses once before all else, or not at all.
LANES_INLINE Mask cross_roughly(Pool *pool, int v, const Switch *own, Mask flagged,
                                RoughCrossing *found, const int count) {
    const double *at = pool->step.nodes.at;
    Hull hull;
    find_hull(&hull, pool, v, own, count);
    // Rounding alone can give samples whose last term is zero.
    hull.doubt = lanes_fma(lanes_abs(subtail_of(&hull, &pool->step.nodes, count)), lanes_of(0.5),
                           hull.doubt);
    Mask leaves = {0};
    Lanes inside = hull.sample[0];
    Lanes outside = inside;
    Lanes from = lanes_of(0);
    Lanes width = from;
    EACH_NODE(back, 1, count) {
        const int j = count - back;
        const Mask out = ~is_within(&hull, hull.sample[j]);
        leaves |= out;
        inside = lanes_choose(out, hull.sample[j - 1], inside);
        outside = lanes_choose(out, hull.sample[j], outside);
        from = lanes_choose(out, lanes_of(at[j - 1]), from);
        width = lanes_choose(out, lanes_of(at[j] - at[j - 1]), width);
    }
    Lanes level = lanes_choose((Mask)(outside < hull.lower), hull.lower, hull.upper);
    // Bounds that were loosened hold only until the signal has been well clear of them.
    if (own->kind == SWITCH_SIGN)
        level =
            lanes_choose((Mask)(inside * level < -WELL_CLEAR * level * level), lanes_of(0), level);
    Lanes share = lanes_choose(
        leaves, lanes_fma((level - inside) / (outside - inside), width, from), lanes_of(0.5));
    Lanes before[MOST_NODES];
    Lanes after[MOST_NODES];
    Lanes shift = lanes_of(0);
    for (int round = 0; round < NEWTON_ROUNDS; round++) {
        split(&hull, share, before, after, count);
        if (!mask_bits(leaves & flagged)) break;
        found->slope = (count - 1.0) * (after[1] - before[count - 2]);
        shift = (Lanes)(leaves & (Mask)((level - before[count - 1]) / found->slope));
        share += shift;
    }
    const Mask falling = (Mask)(outside < inside);
    Lanes least_rise = lanes_of(__builtin_inf());
    EACH_NODE(k, 1, count) {
        const Lanes rise = hull.point[k] - hull.point[k - 1];
        least_rise = lanes_lower(lanes_choose(falling, -rise, rise), least_rise);
    }
    const Mask clear_before = are_clear(&hull, before, 1, count - 2);
    const Mask first = (clear_before | (Mask)(least_rise > hull.doubt)) &
                       (Mask)(lanes_abs(shift) < ROUGH) & (Mask)(share >= from - ROUGH) &
                       (Mask)(share <= from + width + ROUGH);
    const Mask none =
        clear_before & are_clear(&hull, after, 0, count - 2) & is_clear_at(&hull, own, count - 1);
    found->share = lanes_choose(leaves & flagged, share, lanes_of(__builtin_inf()));
    found->level = level;
    found->range = lanes_abs(hull.sample[count / 2] - hull.sample[0]) +
                   lanes_abs(hull.sample[count - 1] - hull.sample[count / 2]);
    return is_clear_at(&hull, own, 0) & (Mask)(hull.doubt < SAMPLE_LIMIT) &
           ((leaves & first) | (~leaves & none));
}

// The crossings of one vector.
typedef struct CrossingSearch {
    Pool *pool;
    int vector;
    RoughCrossing *crossings; // by switch; only of those that are flagged
    int *flagged;             // the switches that any of its lanes may cross, and then -1
    Lanes begin, span;
    Lanes first;         // share
    Lanes kink;          // the share at which the step must end for a kink that has no mode
    const Lanes *shaken; // samples; NULL until they are needed
    Mask open;           // the lanes with a crossing that is yet to be refined
    Mask unsure;
} CrossingSearch;

LANES_INLINE Mask flagged_in(const CrossingSearch *search, int index) {
    return mask_of(search->pool->step.broken[index], search->vector);
}

LANES_INLINE Mask is_near(const CrossingSearch *search, int index) {
    return search->open & (Mask)(search->crossings[index].share < search->first + NEARBY);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `i` is the name that it declares
#define EACH_FLAGGED(search, i)                                                                    \
    for (int place = 0, i = 0; (i = (search)->flagged[place]) >= 0; place++)
// NOLINTEND(bugprone-macro-parentheses)

static void list_flagged(const CrossingSearch *search) {
    const Pool *pool = search->pool;
    const LaneSet own = (LaneSet)ALL_LANES << (unsigned)(search->vector * LANE_WIDTH);
    int count = 0;
    for (int i = 0; i < pool->system->switch_count; i++) {
        if ((pool->step.broken[i] & own) && pool->system->switches[i].role <= ROLE_KINK)
            search->flagged[count++] = i;
    }
    search->flagged[count] = -1;
}

static void give_up(CrossingSearch *search, Mask lanes) {
    search->unsure |= lanes;
    search->open &= ~lanes;
}

// The lanes in which a signal moves by no more than the tolerances of the states can move it.
static Mask may_be_ripple(CrossingSearch *search, const Switch *own, Lanes range) {
    Pool *pool = search->pool;
    const Lanes *plain = as_lanes(pool_samples(pool, pool->step.nodes.count - 1)) +
                         search->vector * pool->sample_count;
    if (!search->shaken) search->shaken = sample_shaken(pool, search->vector, 1);
    const double margin = own->role == ROLE_KINK ? KINK_NOISES : ABOVE_NOISE;
    return ~(Mask)(range > margin * lanes_abs(search->shaken[own->channel.sample] -
                                              plain[own->channel.sample]));
}

// Such a kink needs no exact time. Where its course is not plain, a shorter step will show it.
static void note_kink(CrossingSearch *search, const Switch *own, RoughCrossing *found,
                      Mask unclear) {
    const Mask inner = (Mask)(found->share > 0) & (Mask)(found->share < 1 - NEAR_AN_END);
    Mask wanted = inner | unclear;
    if (mask_bits(wanted)) wanted &= ~may_be_ripple(search, own, found->range);
    const Lanes end = lanes_choose(inner, found->share * (1 + JUST_PAST), lanes_of(0.5));
    search->kink = lanes_choose(wanted, lanes_lower(end, search->kink), search->kink);
    found->share = lanes_of(__builtin_inf());
}

static void cross_all_roughly(CrossingSearch *search, LaneSet lanes) {
    Pool *pool = search->pool;
    search->first = search->kink = lanes_of(__builtin_inf());
    EACH_FLAGGED(search, i) {
        const Switch *own = &pool->system->switches[i];
        const Mask flagged = flagged_in(search, i);
        RoughCrossing *found = &search->crossings[i];
        const Mask plain = BY_NODES(pool, cross_roughly, search->vector, own, flagged, found);
        if (own->role == ROLE_KINK) {
            note_kink(search, own, found, flagged & ~plain);
            continue;
        }
        search->unsure |= flagged & ~plain;
        search->first = lanes_lower(found->share, search->first);
    }
    const Mask before = (Mask)(search->kink < search->first) & mask_of(lanes, search->vector);
    for (LaneSet left = set_of(before, search->vector); left;) {
        const Lane lane = pool_lane(pool, take_lane(&left));
        if (repeat_step(&lane, search->begin[lane.place] +
                                   search->kink[lane.place] * search->span[lane.place]))
            lanes &= ~lane_bit(lane.index);
    }
    search->unsure &= mask_of(lanes, search->vector);
    search->open = mask_of(lanes, search->vector) & ~search->unsure & (Mask)(search->first < 2);
}

static void rule_out_ripples(CrossingSearch *search) {
    EACH_FLAGGED(search, i) {
        const Switch *own = &search->pool->system->switches[i];
        if ((own->zero_at_rest || own->continuous) && mask_bits(is_near(search, i)))
            give_up(search,
                    is_near(search, i) & may_be_ripple(search, own, search->crossings[i].range));
    }
}

static void repeat_where_needed(CrossingSearch *search) {
    Pool *pool = search->pool;
    EACH_FLAGGED(search, i) {
        const Switch *own = &pool->system->switches[i];
        if (!may_need_repeating(pool, own)) continue;
        const Mask first =
            search->open & (Mask)(search->crossings[i].share < search->first + ROUGH);
        for (LaneSet lanes = set_of(first, search->vector); lanes;) {
            const Lane lane = pool_lane(pool, take_lane(&lanes));
            const double time =
                search->begin[lane.place] + search->first[lane.place] * search->span[lane.place];
            if (repeat_to_end_at(&lane, own, time)) search->open[lane.place] = 0;
        }
    }
}

// Newton's method on all crossings near the first, which aims just past those of its instant.
// Leaves the states there in the probe, and gives the time.
static Lanes refine(CrossingSearch *search) {
    Pool *pool = search->pool;
    const Lanes end = as_lanes(pool->step.end)[search->vector];
    Lanes time =
        lanes_choose(search->open, lanes_fma(search->first, search->span, search->begin), end);
    const Lanes same = lanes_fma(lanes_abs(time), lanes_of(SAME_INSTANT), FINE * search->span);
    Mask unfinished = search->open;
    for (int round = 0; round < MOST_REFINEMENTS && mask_bits(unfinished); round++) {
        time = lanes_lower(time, end);
        const Lanes *samples = sample_at_times(pool, search->vector, time);
        Lanes earliest = lanes_of(__builtin_inf());
        EACH_FLAGGED(search, i) {
            RoughCrossing *crossing = &search->crossings[i];
            const Lanes signal = samples[pool->system->switches[i].channel.sample];
            // From here on the range is the time that is left until the crossing.
            crossing->range = lanes_choose(
                is_near(search, i), (crossing->level - signal) * search->span / crossing->slope,
                lanes_of(__builtin_inf()));
            earliest = lanes_lower(crossing->range, earliest);
        }
        Lanes latest = earliest;
        EACH_FLAGGED(search, i) {
            const Lanes left = search->crossings[i].range;
            latest =
                lanes_choose((Mask)(left <= earliest + same), lanes_higher(left, latest), latest);
        }
        unfinished &= ~((Mask)(latest < 0) & (Mask)(latest >= -0.5 * same));
        time = lanes_choose(unfinished, time + lanes_fma(same, lanes_of(0.125), latest), time);
    }
    give_up(search, unfinished | (search->open & ~(Mask)(time > search->begin)));
    return time;
}

// The step's nodes move, and keep their polynomial.
static void shorten(const CrossingSearch *search, Lanes time, Mask cut) {
    Pool *pool = search->pool;
    const int v = search->vector;
    const int size = pool->size;
    const int last = pool->step.nodes.count - 1;
    Lanes *inner = as_lanes(pool->search_space);
    const bool with_inner = pool->needs.nodes || pool->step.due;
    for (int node = 1; with_inner && node < last; node++) {
        const Lanes share = pool->step.nodes.at[node] * ((time - search->begin) / search->span);
        pool->stepper->interpolate_vector(pool, v, (const double *)&share,
                                          (double *)(inner + node * size));
    }
    for (int node = with_inner ? 1 : last; node <= last; node++) {
        const Lanes *moved = node < last ? inner + node * size : as_lanes(pool->probe.states);
        Lanes *states = as_lanes(pool->step.y[node]) + v * size;
        for (int i = 0; i < size; i++) {
            states[i] = lanes_choose(cut, moved[i], states[i]);
        }
    }
    as_lanes(pool->step.end)[v] = lanes_choose(cut, time, as_lanes(pool->step.end)[v]);
    as_lanes(pool->step.span)[v] = lanes_choose(cut, time - search->begin, search->span);
}

static void tighten_bounds(const CrossingSearch *search) {
    EACH_FLAGGED(search, i) {
        const Switch *own = &search->pool->system->switches[i];
        if (own->kind != SWITCH_SIGN || own->role != ROLE_JUMP) continue;
        Lanes *bounds = record_of(search->pool, search->vector) + own->bounds;
        const Mask near = is_near(search, i);
        const Mask falls = (Mask)(search->crossings[i].slope < 0);
        bounds[BOUND_LOWER] =
            lanes_choose(near & falls, search->crossings[i].level, bounds[BOUND_LOWER]);
        bounds[BOUND_UPPER] =
            lanes_choose(near & ~falls, search->crossings[i].level, bounds[BOUND_UPPER]);
    }
}

// Gives the lanes that it has shortened.
static LaneSet cut_at_crossings(CrossingSearch *search) {
    Pool *pool = search->pool;
    const int v = search->vector;
    rule_out_ripples(search);
    repeat_where_needed(search);
    if (!mask_bits(search->open)) return 0;
    const Lanes time = refine(search);
    const double growth = most_growth(pool);
    Mask overgrown = {0};
    for (int i = 0; i < pool->size; i++) {
        const Lanes *record = record_of(pool, v);
        const Lanes size = lanes_higher(lanes_abs(as_lanes(pool->step.y[0])[v * pool->size + i]),
                                        lanes_abs(as_lanes(pool->probe.states)[i]));
        const Lanes excess =
            lanes_fnma(size, lanes_of(growth), lanes_abs(last_node(pool)[v * pool->size + i]));
        overgrown |= (Mask)(excess * record[pool->system->record.rtol + i] >
                            growth * record[pool->system->record.atol + i]);
    }
    give_up(search, search->open & overgrown);
    tighten_bounds(search);
    pool->step.at_event |= set_of(search->open, v);
    const Mask cut = search->open & (Mask)(time < as_lanes(pool->step.end)[v]);
    if (mask_bits(cut)) shorten(search, time, cut);
    return set_of(cut, v);
}

LaneSet locate_in_lanes(Pool *pool, LaneSet lanes, LaneSet *shortened) {
    LaneSet unsure = 0;
    EACH_VECTOR(v, lanes) {
        if (!mask_bits(mask_of(lanes, v))) continue;
        CrossingSearch search = {pool,
                                 v,
                                 (RoughCrossing *)pool->search_space,
                                 pool->flagged,
                                 as_lanes(pool->step.begin)[v],
                                 .span = as_lanes(pool->step.span)[v]};
        list_flagged(&search);
        cross_all_roughly(&search, lanes);
        if (mask_bits(search.open)) *shortened |= cut_at_crossings(&search);
        unsure |= set_of(search.unsure, v);
    }
    return unsure;
}
