#include "solve/events/fire.h"

#include "solve/consistent_states.h"
#include "solve/dense/bounds.h"
#include "solve/events/zeno.h"
#include "solve/failure.h"
#include "solve/measures/recorder.h"
#include "solve/measures/reducers.h"

#include <float.h>
#include <math.h>

enum { MOST_ROUNDS = 100 }; // of events that set one another off at one instant

// A rate below this share of another is its rounding.
static const double ROUNDING = 1e-12;
// How far a run at rest looks ahead, as a share of it (hard/events/true_from_rest).
static const double LEAD = 1e-8;

static double signal_of(const Lane *lane, int index) {
    return probe_sample(lane->pool, 0, lane->pool->system->switches[index].channel.sample);
}

// Positive if the signal of a sign switch moves further into the side that its mode stands for.
static double deepening(const Lane *lane, int index) {
    const Point point = lane_point(lane);
    return (*lane_mode(lane, index) == 1 ? 1 : -1) * lane_switch_rate(lane, index, &point);
}

static bool differ(double a, double b) {
    return a != b && !(isnan(a) && isnan(b));
}

// Gives a switch whose mode changed, if possible one in the equations, or -1.
static int take_modes(const Lane *lane) {
    const System *system = lane->pool->system;
    int changed = -1;
    if (system->switch_count > 0) probe_present(lane);
    for (int i = 0; i < system->switch_count; i++) {
        Bounds bounds;
        const double mode = guard_mode(lane, &system->switches[i], signal_of(lane, i), &bounds);
        lane_set_bounds(lane, system->switches[i].bounds, bounds);
        if (system->switches[i].role != ROLE_JUMP) continue;
        if (differ(mode, *lane_mode(lane, i)) && (changed < 0 || system->switches[i].in_equations))
            changed = i;
        *lane_mode(lane, i) = mode;
    }
    return changed;
}

// A signal may depend on other modes and on algebraic states, so this repeats until all agree.
static bool settle(const Lane *lane) {
    const System *system = lane->pool->system;
    lane_disturb(lane);
    int changed = take_modes(lane);
    if (system->algebraic.count == 0 && (changed < 0 || !system->has_nested_switches)) return true;
    bool consistent = true;
    for (int round = 0; round <= system->switch_count + 2; round++) {
        // Solving the same equations again would only move a state to and fro by a rounding.
        if (system->algebraic.count > 0 && (round == 0 || system->switches[changed].in_equations))
            consistent = satisfy_constraints(lane);
        changed = take_modes(lane);
        if (changed >= 0) continue;
        if (consistent) return true;
        fail_run(lane,
                 "the algebraic equations have no solution for %s near its value at t = %s. Give "
                 "a better guess in [initial], or check that they determine it",
                 system->state_names[system->algebraic.states[0]], lane_now_text(lane).text);
        return false;
    }
    explain_chatter(lane, changed);
    return false;
}

// Gives the events' conditions, or NULL if the run fails on one or on a requirement.
static const double *conditions_now(const Lane *lane, const Point *point) {
    const System *system = lane->pool->system;
    double *values = lane->pool->scratch->values;
    evaluate(lane->pool->scratch, &system->conditions, point, values);
    for (int i = 0; i < system->requirement_count; i++) {
        if (values[system->event_count + i] == 0)
            fail_run(lane, "at t = %s, %s", lane_now_text(lane).text, system->requirements[i]);
    }
    for (int i = 0; i < system->event_count; i++) {
        if (isnan(values[i])) {
            fail_run(lane,
                     "the condition of event '%s' is not a number (NaN) at t = %s. Keep its "
                     "arguments in range with max() or if()",
                     system->events[i].name, lane_now_text(lane).text);
        }
    }
    return has_failed(lane->run) ? NULL : values;
}

static bool states_are_finite(const Lane *lane, const char *event) {
    const System *system = lane->pool->system;
    for (int i = 0; i < system->place_count; i++) {
        const double value = *lane_place(lane, system->places[i]);
        if (isfinite(value)) continue;
        const char *fault = isnan(value) ? "not a number (NaN)" : "infinite";
        const char *name = system->places[i].name;
        const TimeText now = lane_now_text(lane);
        if (event)
            fail_run(lane, "event '%s' makes %s %s at t = %s. Check its actions", event, name,
                     fault, now.text);
        fail_run(lane,
                 "the initial value of %s is %s, at t = %s. Check its formula for these parameters",
                 name, fault, now.text);
        return false;
    }
    return true;
}

static void act(const Lane *lane, int event) {
    const EventRule *rule = &lane->pool->system->events[event];
    Scratch *scratch = lane->pool->scratch;
    const Point point = lane_point(lane);
    evaluate(scratch, &rule->values, &point, scratch->values);
    for (int i = 0; i < rule->action_count; i++) {
        *lane_place(lane, rule->targets[i]) = scratch->values[i];
    }
    lane->run->history.changed = true;
}

// The sign switch of the event's condition that has just been crossed, or -1.
static int crossed_switch(const Lane *lane, int event) {
    const System *system = lane->pool->system;
    const EventRule *rule = &system->events[event];
    for (int k = 0; k < rule->switch_count; k++) {
        const int index = rule->switches[k];
        const bool crossed =
            differ(*lane_mode(lane, index), lane->pool->scratch->modes_before[index]);
        if (crossed && system->switches[index].kind == SWITCH_SIGN) return index;
    }
    return -1;
}

static bool act_and_settle(const Lane *lane, int event) {
    const int index = crossed_switch(lane, event);
    if (index >= 0) probe_present(lane);
    const double mode = index < 0 ? NAN : *lane_mode(lane, index);
    const double depth = index < 0 ? NAN : fabs(signal_of(lane, index));
    const double approach = index < 0 ? NAN : deepening(lane, index);
    act(lane, event);
    if (!states_are_finite(lane, lane->pool->system->events[event].name) || !settle(lane))
        return false;
    if (index < 0 || *lane_mode(lane, index) != mode || fabs(signal_of(lane, index)) > depth)
        return true;
    const double retreat = deepening(lane, index);
    Rearming *armed = &lane->run->rearmings[index];
    armed->hardest = fmax(armed->hardest, fabs(approach));
    // A plastic impact on a slanted wall leaves a rounding of the speed, of either sign.
    const bool halted = fabs(retreat) < ROUNDING * armed->hardest;
    // A crossing against the signal's rate is rounding, and the action may have turned it inwards.
    if (halted || ((retreat <= 0 || approach < 0) && retreat != approach))
        *armed = (Rearming){event, retreat != 0, signal_of(lane, index), armed->hardest};
    return true;
}

// Fires the pending events in file order. Gives whether the run goes on.
static bool fire_pending(const Lane *lane, bool *acted) {
    const System *system = lane->pool->system;
    RunState *run = lane->run;
    int outcome = -1;
    for (int event = 0; event < system->event_count; event++) {
        if (!lane->pool->scratch->pending[event]) continue;
        reducers_note_event(lane, event);
        if (run->recorder && run->pass == 0) record_event(lane, event);
        if (system->events[event].stops && outcome < 0) outcome = event;
        if (system->events[event].action_count == 0) continue;
        run->history.event_before = run->history.last_event;
        run->history.last_event = event;
        if (!act_and_settle(lane, event)) return false;
        *acted = true;
    }
    if (outcome >= 0 && run->pass == 0) run->results[RESULT_OUTCOME] = outcome;
    return outcome < 0 && !has_failed(run);
}

// Actions can make further conditions true.
static bool fire_events(const Lane *lane) {
    const int events = lane->pool->system->event_count;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const Point point = lane_point(lane);
        const double *conditions = conditions_now(lane, &point);
        if (!conditions) return false;
        for (int event = 0; event < events; event++) {
            lane->pool->scratch->pending[event] =
                conditions[event] != 0 && !lane->run->holds[event];
            lane->run->holds[event] = conditions[event] != 0;
        }
        bool acted = false;
        if (!fire_pending(lane, &acted)) return false;
        if (!acted) return true;
    }
    explain_pile_up(lane);
    return false;
}

static void lay_rearmings(const Lane *lane) {
    const System *system = lane->pool->system;
    for (int i = 0; i < system->switch_count; i++) {
        const Rearming *armed = &lane->run->rearmings[i];
        if (armed->event < 0) continue;
        // The number after zero is subnormal, and may itself count as zero.
        const double above = fmax(nextafter(armed->depth, INFINITY), DBL_MIN);
        const Bounds bounds = armed->depth < 0 ? (Bounds){armed->depth, 0} : (Bounds){0, above};
        lane_set_bounds(lane, system->switches[i].bounds, bounds);
    }
}

// Gives whether one was tripped.
static bool check_rearmings(const Lane *lane) {
    bool tripped = false;
    for (int i = 0; i < lane->pool->system->switch_count; i++) {
        Rearming *armed = &lane->run->rearmings[i];
        if (armed->event < 0) continue;
        const double signal = signal_of(lane, i);
        const bool same_side = (signal < 0) == (armed->depth < 0);
        const bool deeper = same_side && fabs(signal) > fabs(armed->depth);
        if (deeper) {
            lane->run->holds[armed->event] = false;
            lane->pool->scratch->modes_before[i] = 1 - *lane_mode(lane, i);
            tripped = true;
        }
        if (deeper || !same_side || !armed->lasting) armed->event = -1;
    }
    return tripped;
}

static void remember_modes(const Lane *lane) {
    for (int i = 0; i < lane->pool->system->switch_count; i++) {
        lane->pool->scratch->modes_before[i] = *lane_mode(lane, i);
    }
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

// An event without `then` never fires at the start, and one with it not if its condition is
// just ceasing to hold. Those count as having held before.
static void note_what_held(const Lane *lane) {
    const System *system = lane->pool->system;
    Scratch *scratch = lane->pool->scratch;
    const int events = system->event_count;
    Point point = lane_point(lane);
    evaluate(scratch, &system->conditions, &point, scratch->values);
    bool any_holds = false;
    for (int event = 0; event < events; event++) {
        lane->run->holds[event] = scratch->values[event] != 0;
        any_holds = any_holds || lane->run->holds[event];
    }
    if (!any_holds) return;
    for (int i = 0; i < system->switch_count; i++) {
        const bool on_edge =
            signal_of(lane, i) == lane_bounds(lane, system->switches[i].bounds).lower;
        if (on_edge) scratch->modes_before[i] -= starts_to_fall(lane, i);
    }
    point = lane_point(lane);
    for (int i = 0; i < system->switch_count; i++) {
        scratch->record[system->record.first_mode + i] = scratch->modes_before[i];
    }
    evaluate(scratch, &system->conditions, &point, scratch->values);
    for (int event = 0; event < events; event++) {
        const EventRule *own = &system->events[event];
        if ((own->stops || own->action_count > 0) && scratch->values[event] != 0)
            lane->run->holds[event] = false;
    }
}

bool events_at_start(const Lane *lane) {
    const System *system = lane->pool->system;
    RunState *run = lane->run;
    run->history = (EventHistory){
        .last_time = *lane_slot(lane, RUN_TIME), .last_event = -1, .last_switch = -1};
    for (int i = 0; i < system->switch_count; i++) {
        run->rearmings[i] = (Rearming){.event = -1};
    }
    if (!states_are_finite(lane, NULL) || !settle(lane) || !keeps_initial_values(lane))
        return false;
    reducers_begin(lane);
    if (system->event_count + system->requirement_count == 0) return !has_failed(run);
    remember_modes(lane);
    note_what_held(lane);
    if (!fire_events(lane)) return false;
    lay_rearmings(lane);
    return true;
}

bool events_at_step_end(const Lane *lane) {
    EventHistory *history = &lane->run->history;
    history->changed = false;
    remember_modes(lane);
    if (!settle(lane)) return false;
    for (int i = 0; i < lane->pool->system->switch_count; i++) {
        if (*lane_mode(lane, i) != lane->pool->scratch->modes_before[i]) history->last_switch = i;
    }
    const bool tripped = check_rearmings(lane);
    const bool goes_on = fire_events(lane);
    if (!goes_on) {
        history->last_time = *lane_slot(lane, RUN_TIME);
        return false;
    }
    lay_rearmings(lane);
    // So far only an action can have counted as a change.
    return keep_event_history(lane, tripped, history->changed);
}
