// What happens between steps: clocks tick, conditions are read, and events fire.
#include "solve/events/contacts.h"
#include "solve/events/lanes/events.h"
#include "solve/events/rebounds.h"
#include "solve/events/start.h"
#include "solve/events/zeno.h"
#include "solve/failure.h"
#include "solve/measures/lanes/screen.h"
#include "solve/measures/recorder.h"

enum { MOST_ROUNDS = 100 }; // of events that set one another off at one instant

// A known instant that follows within this share of the time may be one of a pile.
static const double HURRIED = 1e-10;

LANES_INLINE void begin_instant(Pool *pool, LaneSet lanes, bool leading) {
    Instant *instant = &pool->instant;
    instant->acted = instant->ended = 0;
    for (int i = 0; pool->needs.search && i < pool->system->switch_count; i++) {
        instant->crossed[i] = 0;
    }
    EACH_VECTOR(v, lanes) {
        Lanes *record = record_of(pool, v);
        as_lanes(instant->time)[v] = record[RUN_TIME];
        // The run's ends are exact: t > stop never holds.
        const Truth inner = lanes_below(record[RUN_TIME], record[RUN_STOP]);
        record[RUN_LEAD] = leading ? lanes_blend(inner, lead_of(record), lanes_of(0)) : lanes_of(0);
    }
}

LANES_INLINE Lanes next_tick(const Lanes *clock) {
    return clock[CLOCK_FIRST] + clock[CLOCK_COUNT] * clock[CLOCK_PERIOD];
}

// Gives the lanes in which it ticks.
static LaneSet read_clock(const Pool *pool, int slots, LaneSet lanes) {
    LaneSet ticking = 0;
    EACH_VECTOR(v, lanes) {
        Lanes *record = record_of(pool, v);
        const Truth due = truth_of(lanes, v) & lanes_at_most(next_tick(record + slots),
                                                             record[RUN_TIME] + lead_of(record));
        Lanes *count = &record[slots + CLOCK_COUNT];
        *count = lanes_blend(due, *count + 1.0, *count);
        ticking |= set_of_truth(due, v);
    }
    return as_expected(ticking, lanes);
}

// Gives the lanes whose conditions and requirements are sound.
static LaneSet read_conditions(Pool *pool, LaneSet lanes) {
    const System *system = pool->system;
    const int count = system->event_count + system->requirement_count;
    evaluate_present(pool, &system->conditions, count, lanes);
    LaneSet unsound = 0;
    for (int i = 0; i < count; i++) {
        LaneSet zero = 0;
        LaneSet defined = 0;
        EACH_VECTOR(v, lanes) {
            const Lanes value = as_lanes(pool->instant.values)[v * count + i];
            zero |= set_of_truth(lanes_same(value, lanes_of(0)), v);
            defined |= set_of_truth(lanes_same(value, value), v);
        }
        const LaneSet truth = ~zero;
        unsound |= i < system->event_count ? ~defined : zero;
        if (i >= system->event_count) continue;
        LaneSet *holds = &pool->batch.holds[i];
        pool->instant.pending[i] = truth & lanes & ~*holds;
        *holds = (*holds & ~lanes) | (truth & lanes);
    }
    pool->instant.ended |= unsound & lanes;
    for (LaneSet left = unsound & lanes; left;) {
        const Lane lane = pool_lane(pool, take_lane(&left));
        explain_conditions(&lane);
    }
    return lanes & ~unsound;
}

// Gives the lanes whose states are still finite.
static LaneSet act(Pool *pool, const EventRule *rule, LaneSet lanes) {
    evaluate_present(pool, &rule->values, rule->action_count, lanes);
    LaneSet lost = 0;
    EACH_VECTOR(v, lanes) {
        const Truth acts = truth_of(lanes, v);
        const Lanes *values = as_lanes(pool->instant.values) + v * rule->action_count;
        Lanes zero = lanes_of(0);
        for (int i = 0; i < rule->action_count; i++) {
            const StatePlace *target = &rule->targets[i];
            Lanes *place =
                (target->held ? record_of(pool, v) : as_lanes(pool->step.y[0]) + v * pool->size) +
                target->index;
            *place = lanes_blend(acts, values[i], *place);
            zero = lanes_fma(values[i], lanes_of(0), zero);
        }
        lost |= set_of(lanes_nan(zero), v);
    }
    pool->instant.ended |= lost & lanes;
    for (LaneSet left = lost & lanes; left;) {
        const Lane lane = pool_lane(pool, take_lane(&left));
        states_are_finite(&lane, rule->name);
    }
    return as_expected(lanes & ~lost, lanes);
}

static void act_and_settle(Pool *pool, int event, LaneSet lanes) {
    const EventRule *rule = &pool->system->events[event];
    Impacts impacts;
    const bool strikes = rule->switch_count > 0 && note_impacts(pool, event, lanes, &impacts);
    lanes = settle(pool, act(pool, rule, lanes));
    const LaneSet resting = strikes ? follow_impacts(pool, &impacts, lanes) : 0;
    if (resting) settle(pool, resting);
}

static void note_firings(Pool *pool, int event, LaneSet lanes, LaneSet stopping) {
    const EventRule *rule = &pool->system->events[event];
    const bool traced = pool->batch.runs[lowest_lane(lanes)]->recorder;
    note_firing(pool, event, lanes);
    if (!traced && !rule->stops) lanes &= pool->instant.doubtful;
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        RunState *run = lane.run;

        if (traced && run->pass == 0) record_event(&lane, event);
        if (rule->stops && run->pass == 0 && !(stopping & lane_bit(lane.index)))
            run->results[RESULT_OUTCOME] = event;
        if (rule->action_count == 0) continue;
        run->history.event_before = run->history.last_event;
        run->history.last_event = event;
    }
}

// In file order. Gives the lanes in which any acted, and whose runs go on.
static LaneSet fire_pending(Pool *pool, LaneSet lanes, bool with_clocks) {
    const System *system = pool->system;
    Instant *instant = &pool->instant;
    LaneSet acted = 0;
    LaneSet stopping = 0;
    for (int event = 0; event < system->event_count; event++) {
        const EventRule *rule = &system->events[event];
        LaneSet firing = !rule->clock  ? instant->pending[event]
                         : with_clocks ? read_clock(pool, rule->clock, lanes)
                                       : 0;
        firing &= lanes & ~instant->ended;
        if (!firing) continue;
        note_firings(pool, event, firing, stopping);
        if (rule->stops) stopping |= firing;
        if (rule->action_count == 0) continue;
        act_and_settle(pool, event, firing);
        acted |= firing;
    }
    instant->acted |= acted;
    instant->ended |= stopping;
    return acted & ~instant->ended;
}

// Actions can make further conditions true.
static void fire_events(Pool *pool, LaneSet lanes) {
    if (!pool->needs.conditions) {
        if (pool->needs.clocks) fire_pending(pool, lanes, true);
        return;
    }
    for (int round = 0; lanes && round < MOST_ROUNDS; round++) {
        if (round > 2) pool->instant.doubtful |= lanes;
        lanes = fire_pending(pool, read_conditions(pool, lanes), round == 0);
        if (!pool->instant.any_turning) continue;
        // Only after the last round of a lane, so that all its events have seen the impact.
        const LaneSet turned = turn_switches_back(pool, ~lanes);
        lanes |= turned && pool->system->has_nested_switches ? settle(pool, turned) : turned;
    }
    pool->instant.ended |= lanes;
    if (lanes) turn_switches_back(pool, lanes);
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        explain_pile_up(&lane);
    }
}

LANES_INLINE Lanes first_tick(const System *system, const Lanes *record) {
    Lanes tick = lanes_of(__builtin_inf());
    for (int i = 0; i < system->event_count; i++) {
        if (system->events[i].clock)
            tick = lanes_lower(next_tick(record + system->events[i].clock), tick);
    }
    return tick;
}

// Gives the lanes in which it follows almost at once.
static LaneSet schedule_next_instant(Pool *pool, LaneSet lanes) {
    const System *system = pool->system;
    if (!system->timing && !pool->needs.clocks) return 0;
    LaneSet hurried = 0;
    EACH_VECTOR(v, lanes) {
        Lanes *record = record_of(pool, v);
        Lanes next = system->timing ? record[RUN_NEXT_INSTANT] : lanes_of(__builtin_inf());
        if (pool->needs.clocks) {
            // Of times that are the same instant, a clock's is the exact one.
            const Lanes tick = first_tick(system, record);
            const Lanes latest = lanes_fma(lanes_abs(next), lanes_of(SAME_INSTANT), next);
            next = lanes_blend(lanes_at_most(tick, latest), tick, next);
        }
        const Lanes now = record[RUN_TIME];
        next = lanes_higher(next, now + lead_of(record));
        const Lanes stop = record[RUN_STOP];
        const Truth at_stop =
            lanes_at_most(lanes_abs(next - stop),
                          SAME_INSTANT * (lanes_abs(stop) + lanes_abs(record[RUN_START])));
        record[RUN_NEXT_INSTANT] = lanes_blend(truth_of(lanes, v), lanes_blend(at_stop, stop, next),
                                               record[RUN_NEXT_INSTANT]);
        hurried |= set_of_truth(lanes_at_most(next - now, HURRIED * lanes_abs(now)), v);
    }
    return hurried & lanes;
}

static void note_changes(const Pool *pool, LaneSet changed) {
    EACH_VECTOR(v, changed) {
        Lanes *record = record_of(pool, v);
        record[RUN_CHANGED_AT] =
            lanes_blend(truth_of(changed, v), record[RUN_TIME], record[RUN_CHANGED_AT]);
    }
}

// With the modes of a moment later: an event whose condition is just ceasing to hold stays quiet.
static void note_what_held(const Lane *lane) {
    Pool *pool = lane->pool;
    const LaneSet own = lane_bit(lane->index);
    read_conditions(pool, own);
    if (!may_fire_at_start(lane)) return;
    begin_instant(pool, own, true);
    take_timed_modes(pool, own);
    arm_events_that_go_on_holding(lane);
    begin_instant(pool, own, false);
    take_timed_modes(pool, own);
}

LaneSet first_instant(Pool *pool, LaneSet lanes) {
    const Lane lane = pool_lane(pool, lowest_lane(lanes));
    const System *system = pool->system;
    if (!pool->needs.conditions && system->algebraic.count == 0 &&
        system->event_count + system->switch_count + system->contact_count == 0)
        return begin_events(&lane) && begin_observing(&lane) ? 0 : lanes;
    begin_instant(pool, lanes, false);
    if (!begin_events(&lane) || !settle(pool, lanes) || !begin_observing(&lane)) return lanes;
    begin_instant(pool, lanes, false);
    pool->instant.doubtful = lanes;
    if (pool->needs.conditions) note_what_held(&lane);
    if (has_failed(lane.run)) return lanes;
    fire_events(pool, lanes);
    schedule_next_instant(pool, lanes);
    note_changes(pool, pool->instant.acted);
    lay_rearmings(&lane);
    return pool->instant.ended;
}

LaneSet next_instant(Pool *pool, LaneSet lanes) {
    const System *system = pool->system;
    Instant *instant = &pool->instant;
    begin_instant(pool, lanes, true);
    instant->doubtful = lanes & ~pool->step.at_instant;
    LaneSet changed = system->timing ? lanes & pool->step.at_instant : 0;
    if (system->contact_count > 0) note_contacts(pool, lanes);
    // Nothing but a clock can have changed where there are no switches.
    if (system->switch_count > 0 || instant->doubtful) lanes = settle(pool, lanes);
    LaneSet tripped = 0;
    for (LaneSet left = pool->needs.search ? lanes : 0; left;) {
        const int index = take_lane(&left);
        if (!pool->batch.runs[index]->armed) continue;
        const Lane lane = pool_lane(pool, index);
        if (check_rearmings(&lane)) tripped |= lane_bit(index);
        instant->doubtful |= lane_bit(index);
    }
    for (int i = 0; pool->needs.search && i < system->switch_count; i++) {
        if (system->switches[i].in_equations && !system->switches[i].continuous)
            changed |= instant->crossed[i];
        instant->doubtful |= instant->crossed[i];
        for (LaneSet left = instant->crossed[i]; left;) {
            pool->batch.runs[take_lane(&left)]->history.last_switch = i;
        }
    }
    fire_events(pool, lanes);
    note_changes(pool, changed | instant->acted);
    instant->doubtful |= schedule_next_instant(pool, lanes);
    for (LaneSet left = instant->doubtful & ~instant->ended; left;) {
        const Lane lane = pool_lane(pool, take_lane(&left));
        lay_rearmings(&lane);
        const LaneSet own = lane_bit(lane.index);
        if (!keep_event_history(&lane, tripped & own, instant->acted & own)) instant->ended |= own;
    }
    return instant->ended;
}
