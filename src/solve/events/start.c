#include "solve/events/start.h"

#include "solve/consistent_states.h"
#include "solve/dense/bounds.h"
#include "solve/events/contacts.h"
#include "solve/failure.h"
#include "solve/measures/reducers.h"

#include <math.h>

// How far a run at rest looks ahead, as a share of it (hard/events/true_from_rest).
static const double LEAD = 1e-8;

static void start_clock(const Lane *lane, const EventRule *rule) {
    const double first = *lane_slot(lane, rule->clock + CLOCK_FIRST);
    const double period = *lane_slot(lane, rule->clock + CLOCK_PERIOD);
    const double start = *lane_slot(lane, RUN_START);
    const double ticks = (*lane_slot(lane, RUN_STOP) - fmax(start, first)) / period;
    if (!(period > 0) || !isfinite(period + first)) {
        fail_run(lane,
                 "the clock '%s' has the period %g and first ticks at %g; both must be finite, and "
                 "the period above zero",
                 rule->name, period, first);
    } else if (ticks > lane->pool->system->max_steps && !rule->stops) {
        fail_run(
            lane,
            "too many steps: the clock '%s' ticks %.3g times. Raise max_steps, or shorten the run",
            rule->name, ticks);
    }
    const double rounding = SAME_INSTANT * fmax(fabs(start), fabs(first));
    *lane_slot(lane, rule->clock + CLOCK_COUNT) =
        fmax(ceil((start - first - rounding) / period), 0);
}

bool begin_events(const Lane *lane) {
    const System *system = lane->pool->system;
    RunState *run = lane->run;
    run->history = (EventHistory){
        .last_time = *lane_slot(lane, RUN_TIME), .last_event = -1, .last_switch = -1};
    run->armed = false;
    *lane_slot(lane, RUN_CHANGED_AT) = NAN;
    for (int i = 0; i < system->switch_count; i++) {
        run->rearmings[i] = (Rearming){.event = -1};
    }
    for (int event = 0; event < system->event_count; event++) {
        if (system->events[event].clock) start_clock(lane, &system->events[event]);
    }
    start_contacts(lane);
    return states_are_finite(lane, NULL) && !has_failed(run);
}

bool begin_observing(const Lane *lane) {
    if (keeps_initial_values(lane)) reducers_begin(lane);
    return !has_failed(lane->run);
}

static bool would_act(const Lane *lane, int event) {
    const EventRule *rule = &lane->pool->system->events[event];
    return (rule->stops || rule->action_count > 0) &&
           (lane->pool->batch.holds[event] & lane_bit(lane->index));
}

bool may_fire_at_start(const Lane *lane) {
    for (int event = 0; event < lane->pool->system->event_count; event++) {
        if (would_act(lane, event)) return true;
    }
    return false;
}

// Where a signal starts exactly on its switch: whether it falls, at once or from rest.
static bool starts_to_fall(const Lane *lane, int index) {
    const System *system = lane->pool->system;
    Scratch *scratch = lane->pool->scratch;
    Point point = lane_point(lane);
    const double rate = lane_switch_rate(lane, index, &point);
    if (rate != 0) return rate < 0;
    const double lead = LEAD * (*lane_slot(lane, RUN_STOP) - point.time);
    evaluate(scratch, &system->plain_rates, &point, scratch->values);
    for (int i = 0; i < system->size; i++) {
        scratch->states[i] += lead * scratch->values[i];
    }
    point.time += lead;
    return lane_switch_rate(lane, index, &point) < 0;
}

void arm_events_that_go_on_holding(const Lane *lane) {
    const System *system = lane->pool->system;
    Scratch *scratch = lane->pool->scratch;
    Arena arena = {0};
    int *falling = NULL;
    int count = 0;
    for (int i = 0; i < system->switch_count; i++) {
        const Switch *own = &system->switches[i];
        if (own->role == ROLE_JUMP &&
            *lane_sample(lane, 0, own->channel.sample) == lane_bounds(lane, own->bounds).lower &&
            starts_to_fall(lane, i))
            *ARENA_PUSH(&arena, falling, count) = i;
    }
    const Point point = lane_point(lane);
    for (int k = 0; k < count; k++) {
        scratch->record[system->record.first_mode + falling[k]] -= 1;
    }
    arena_free(&arena);
    evaluate(scratch, &system->conditions, &point, scratch->values);
    for (int event = 0; event < system->event_count; event++) {
        if (would_act(lane, event) && scratch->values[event] != 0)
            lane->pool->batch.holds[event] &= ~lane_bit(lane->index);
    }
}
