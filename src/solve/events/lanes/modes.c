// The modes of switches at an instant. A switch keeps its mode while its signal is within bounds.
#include "solve/consistent_states.h"
#include "solve/dense/bounds.h"
#include "solve/events/contacts.h"
#include "solve/events/lanes/events.h"
#include "solve/failure.h"

#include <math.h>

void evaluate_present(Pool *pool, const RunFunction *function, int count, LaneSet lanes) {
    if (function->kernel) {
        call_kernel_sparsely(pool, function->kernel, lanes, pool->instant.time,
                             as_lanes(pool->step.y[0]), as_lanes(pool->instant.values), count);
        return;
    }
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        const Point point = lane_point(&lane);
        evaluate(pool->scratch, function, &point, pool->scratch->values);
        for (int i = 0; i < count; i++) {
            *lane_entry(&lane, pool->instant.values, count, i) = pool->scratch->values[i];
        }
    }
}

void take_timed_modes(Pool *pool, LaneSet lanes) {
    const System *system = pool->system;
    if (!system->timing) return;
    Lanes *values = as_lanes(pool->instant.values);
    const int count = system->timed_count;
    call_kernel(pool, system->timing, lanes, pool->instant.time, as_lanes(pool->step.y[0]), values,
                count + 1);
    EACH_VECTOR(v, lanes) {
        const Truth wanted = truth_of(lanes, v);
        Lanes *record = record_of(pool, v);
        const Lanes *found = values + v * (count + 1);
        for (int i = 0; i < count; i++) {
            Lanes *mode = &record[system->timed_modes[i]];
            *mode = lanes_blend(wanted, found[i], *mode);
        }
        record[RUN_NEXT_INSTANT] = lanes_blend(wanted, found[count], record[RUN_NEXT_INSTANT]);
    }
}

// Gives whether it is another than before.
static bool take_mode(const Lane *lane, int index) {
    const Switch *own = &lane->pool->system->switches[index];
    Bounds bounds;
    const double mode = guard_mode(lane, own, *lane_sample(lane, 0, own->channel.sample), &bounds);
    lane_set_bounds(lane, own->bounds, bounds);
    const double before = *lane_mode(lane, index);
    if (mode == before || (__builtin_isnan(mode) && __builtin_isnan(before))) return false;
    *lane_mode(lane, index) = mode;
    LaneSet *crossed = &lane->pool->instant.crossed[index];
    *crossed = own->kind == SWITCH_SIGN ? *crossed ^ lane_bit(lane->index)
                                        : *crossed | lane_bit(lane->index);
    return true;
}

typedef struct ModeChanges {
    LaneSet any, in_equations;
    int last; // switch
} ModeChanges;

// `again` are the lanes in which modes have just changed. That may leave a signal at exactly zero,
// as max(x, 0) is, where bounds that were loosened must not keep it on its old side.
static ModeChanges take_modes(Pool *pool, LaneSet lanes, LaneSet again) {
    const System *system = pool->system;
    ModeChanges changes = {0};
    take_timed_modes(pool, lanes);
    if (!pool->needs.search) return changes;
    Lanes *samples = as_lanes(pool->step.samples);
    call_kernel_sparsely(pool, system->samples.kernels[0], lanes, pool->instant.time,
                         as_lanes(pool->step.y[0]), samples, pool->sample_count);
    for (int i = 0; i < system->switch_count; i++) {
        const Switch *own = &system->switches[i];
        if (own->role != ROLE_JUMP) continue;
        LaneSet outside = 0;
        EACH_VECTOR(v, lanes) {
            const Lanes signal = samples[v * pool->sample_count + own->channel.sample];
            const Lanes *bounds = record_of(pool, v) + own->bounds;
            outside |= set_of(
                ~((Mask)(signal >= bounds[BOUND_LOWER]) & (Mask)(signal < bounds[BOUND_UPPER])), v);
            if (again && own->is_nested && own->kind == SWITCH_SIGN)
                outside |=
                    again &
                    set_of((Mask)(signal == 0) & (Mask)(bounds[BOUND_LOWER] == -INFINITY), v);
        }
        for (outside &= lanes; outside;) {
            const Lane lane = pool_lane(pool, take_lane(&outside));
            if (!take_mode(&lane, i)) continue;
            if (own->in_equations || !changes.in_equations) changes.last = i;
            changes.any |= lane_bit(lane.index);
            changes.in_equations |= own->in_equations ? lane_bit(lane.index) : 0;
        }
    }
    pool->batch.stale_samples = (pool->batch.stale_samples & ~lanes) | changes.any;
    return changes;
}

static bool settle_algebraic_states(const Lane *lane) {
    Pool *pool = lane->pool;
    const System *system = pool->system;
    const LaneSet own = lane_bit(lane->index);
    ModeChanges changes = take_modes(pool, own, 0);
    bool consistent = true;
    for (int round = 0; round <= system->switch_count + 4; round++) {
        // Polishing a state that has just crossed a switch could carry it back, and solving the
        // same equations again would only move it to and fro by a rounding.
        if (round == 0 || changes.in_equations)
            consistent = satisfy_constraints(lane, round > 0 || *lane_slot(lane, RUN_STEPS) == 0);
        if (round > 0) keep_modes_within_rounding(lane);
        changes = take_modes(pool, own, changes.any);
        if (changes.any) continue;
        if (consistent) return true;
        fail_run(lane,
                 "the algebraic equations have no solution for %s near its value at t = %s. Give "
                 "a better guess in [initial], or check that they determine it",
                 system->state_names[system->algebraic.states[0]], lane_now_text(lane).text);
        return false;
    }
    explain_chatter(lane, changes.last);
    return false;
}

static LaneSet settle_modes(Pool *pool, LaneSet lanes) {
    const System *system = pool->system;
    pool->batch.stale_slopes |= lanes;
    pool->batch.stale_samples |= lanes;
    pool->probe.lane = -1;
    LaneSet failed = 0;
    if (system->algebraic.count > 0) {
        for (LaneSet left = lanes; left;) {
            const Lane lane = pool_lane(pool, take_lane(&left));
            if (!settle_algebraic_states(&lane)) failed |= lane_bit(lane.index);
        }
    } else {
        // Signals are nested in one order only, so this ends.
        for (LaneSet left = lanes, again = 0; left; again = left) {
            left = take_modes(pool, left, again).any;
            if (!system->has_nested_switches) break;
        }
    }
    pool->instant.ended |= failed;
    return lanes & ~failed;
}

LaneSet settle(Pool *pool, LaneSet lanes) {
    enum { ROUNDS_OF_A_CONTACT = 8, SPARE_ROUNDS = 1000 };
    const int contacts = pool->system->contact_count;
    LaneSet left = lanes ? settle_modes(pool, lanes) : 0;
    for (int round = 0; contacts > 0 && left && (left = revise_contacts(pool, left)); round++) {
        if (round < ROUNDS_OF_A_CONTACT * contacts + SPARE_ROUNDS) {
            left = settle_modes(pool, left);
            continue;
        }
        pool->instant.ended |= left;
        while (left) {
            const Lane lane = pool_lane(pool, take_lane(&left));
            fail_run(&lane,
                     "no choice of sticking and slipping suits all contacts at t = %s. Give one of "
                     "them some compliance",
                     lane_now_text(&lane).text);
        }
    }
    return lanes & ~pool->instant.ended;
}
