#include "solve/events.h"

#include "solve/constraints.h"
#include "solve/cut_history.h"
#include "solve/notes.h"
#include "solve/recorder.h"
#include "solve/reducers.h"
#include "solve/roots.h"

#include <float.h>
#include <math.h>

enum { MOST_ROUNDS = 100 }; // of events that set one another off at one instant

// A rate below this share of another is its rounding.
static const double ROUNDING = 1e-12;

static double signal_of(const Lane *lane, int index) {
    return probe_sample(lane->pool, 0, lane->pool->problem->guards.items[index].sample);
}

// Positive if the signal of a sign switch moves further into the side that its mode stands for.
static double deepening(const Lane *lane, int index) {
    const Leaves leaves = lane_leaves(lane);
    return (*lane_mode(lane, index) == 1 ? 1 : -1) * lane_switch_rate(lane, index, &leaves);
}

static bool differ(double a, double b) {
    return a != b && !(isnan(a) && isnan(b));
}

// Gives a switch whose mode changed, if possible one in the equations, or -1.
static int take_modes(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    int changed = -1;
    if (problem->switch_count > 0) probe_present(lane);
    for (int i = 0; i < problem->switch_count; i++) {
        Bounds bounds;
        const double mode =
            guard_mode(lane, &problem->guards.items[i], signal_of(lane, i), &bounds);
        lane_set_bounds(lane, problem->guards.items[i].bounds, bounds);
        if (problem->guards.items[i].role != ROLE_JUMP) continue;
        if (differ(mode, *lane_mode(lane, i)) &&
            (changed < 0 || problem->guards.items[i].in_equations))
            changed = i;
        *lane_mode(lane, i) = mode;
    }
    return changed;
}

// A signal may depend on other modes and on algebraic states, so this repeats until all agree.
static bool settle(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    lane_disturb(lane);
    int changed = take_modes(lane);
    if (problem->algebraic_count == 0 && (changed < 0 || !problem->has_nested_switches))
        return true;
    bool consistent = true;
    for (int round = 0; round <= problem->switch_count + 2; round++) {
        // Solving the same equations again would only move a state to and fro by a rounding.
        if (problem->algebraic_count > 0 &&
            (round == 0 || problem->guards.items[changed].in_equations))
            consistent = satisfy_constraints(lane);
        changed = take_modes(lane);
        if (changed >= 0) continue;
        if (consistent) return true;
        fail_run(lane,
                 "the algebraic equations have no solution for %s near its value at t = %.9g. Give "
                 "a better guess in [initial], or check that they determine it",
                 state_name(problem, problem->algebraic[0]), *lane_slot(lane, RUN_TIME));
        return false;
    }
    explain_chatter(lane, changed);
    return false;
}

// Gives the events' conditions, or NULL if the run fails on one or on a requirement.
static const double *conditions_now(const Lane *lane, const Leaves *leaves) {
    const Model *model = lane->pool->problem->model;
    double *values = lane->pool->formulas->values;
    evaluator_run(lane->pool->formulas->conditions, leaves, values);
    for (int i = 0; i < model->requirement_count; i++) {
        if (values[model->event_count + i] == 0)
            fail_run(lane, "at t = %.9g, %s", leaves->time, model->requirements[i].note);
    }
    for (int i = 0; i < model->event_count; i++) {
        if (isnan(values[i])) {
            fail_run(lane,
                     "the condition of event '%s' is not a number (NaN) at t = %.9g. Keep its "
                     "arguments in range with max() or if()",
                     model->events[i].name, leaves->time);
        }
    }
    return has_failed(lane->job) ? NULL : values;
}

static bool states_are_finite(const Lane *lane, const char *event) {
    const Problem *problem = lane->pool->problem;
    for (int i = 0; i < problem->model->state_count; i++) {
        const Node *leaf = &problem->graph->nodes[problem->leaf_of[i]];
        const double value =
            leaf->op == OP_MODE ? *lane_slot(lane, leaf->index) : *lane_state(lane, 0, leaf->index);
        if (isfinite(value)) continue;
        const char *fault = isnan(value) ? "not a number (NaN)" : "infinite";
        const char *name = problem->model->states[i].name;
        const double now = *lane_slot(lane, RUN_TIME);
        if (event)
            fail_run(lane, "event '%s' makes %s %s at t = %.9g. Check its actions", event, name,
                     fault, now);
        fail_run(
            lane,
            "the initial value of %s is %s, at t = %.9g. Check its formula for these parameters",
            name, fault, now);
        return false;
    }
    return true;
}

static void act(const Lane *lane, int event) {
    const Problem *problem = lane->pool->problem;
    const Trigger *trigger = &problem->triggers[event];
    Formulas *formulas = lane->pool->formulas;
    const Leaves leaves = lane_leaves(lane);
    lane_evaluate(lane, &formulas->actions[event], trigger->values, trigger->event->action_count,
                  &leaves, formulas->values);
    for (int i = 0; i < trigger->event->action_count; i++) {
        const Node *leaf =
            &problem->graph->nodes[problem->leaf_of[trigger->event->actions[i].state]];
        *(leaf->op == OP_MODE ? lane_slot(lane, leaf->index) : lane_state(lane, 0, leaf->index)) =
            formulas->values[i];
    }
    lane->job->cuts.changed = true;
}

// The sign switch of the event's condition that has just been crossed, or -1.
static int crossed_switch(const Lane *lane, int event) {
    const Problem *problem = lane->pool->problem;
    const Trigger *trigger = &problem->triggers[event];
    for (int k = 0; k < trigger->switch_count; k++) {
        const int index = trigger->switches[k];
        const bool crossed =
            differ(*lane_mode(lane, index), lane->pool->formulas->modes_before[index]);
        if (crossed && problem->guards.items[index].kind == SWITCH_SIGN) return index;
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
    if (!states_are_finite(lane, lane->pool->problem->model->events[event].name) || !settle(lane))
        return false;
    if (index < 0 || *lane_mode(lane, index) != mode || fabs(signal_of(lane, index)) > depth)
        return true;
    const double retreat = deepening(lane, index);
    Tripwire *wire = &lane->job->tripwires[index];
    wire->hardest = fmax(wire->hardest, fabs(approach));
    // A plastic impact on a slanted wall leaves a rounding of the speed, of either sign.
    const bool halted = fabs(retreat) < ROUNDING * wire->hardest;
    // A crossing against the signal's rate is rounding, and the action may have turned it inwards.
    if (halted || ((retreat <= 0 || approach < 0) && retreat != approach))
        *wire = (Tripwire){event, retreat != 0, signal_of(lane, index), wire->hardest};
    return true;
}

// Fires the pending events in file order. Gives whether the run goes on.
static bool fire_pending(const Lane *lane, bool *acted) {
    const Model *model = lane->pool->problem->model;
    Job *job = lane->job;
    int outcome = -1;
    for (int event = 0; event < model->event_count; event++) {
        if (!lane->pool->formulas->pending[event]) continue;
        job->firings[event] += 1;
        reducers_note_event(lane, event);
        if (job->recorder && job->pass == 0) record_event(lane, event);
        if (model->events[event].stops && outcome < 0) outcome = event;
        if (model->events[event].action_count == 0) continue;
        job->cuts.event_before = job->cuts.last_event;
        job->cuts.last_event = event;
        if (!act_and_settle(lane, event)) return false;
        *acted = true;
    }
    if (outcome >= 0 && job->pass == 0) job->results[RESULT_OUTCOME] = outcome;
    return outcome < 0 && !has_failed(job);
}

// Actions can make further conditions true.
static bool fire_events(const Lane *lane) {
    const int events = lane->pool->problem->model->event_count;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const Leaves leaves = lane_leaves(lane);
        const double *conditions = conditions_now(lane, &leaves);
        if (!conditions) return false;
        for (int event = 0; event < events; event++) {
            lane->pool->formulas->pending[event] =
                conditions[event] != 0 && !lane->job->holds[event];
            lane->job->holds[event] = conditions[event] != 0;
        }
        bool acted = false;
        if (!fire_pending(lane, &acted)) return false;
        if (!acted) return true;
    }
    explain_pile_up(lane);
    return false;
}

static void lay_tripwires(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    for (int i = 0; i < problem->switch_count; i++) {
        const Tripwire *wire = &lane->job->tripwires[i];
        if (wire->event < 0) continue;
        // The number after zero is subnormal, and may itself count as zero.
        const double above = fmax(nextafter(wire->depth, INFINITY), DBL_MIN);
        const Bounds bounds = wire->depth < 0 ? (Bounds){wire->depth, 0} : (Bounds){0, above};
        lane_set_bounds(lane, problem->guards.items[i].bounds, bounds);
    }
}

// Gives whether one was tripped.
static bool check_tripwires(const Lane *lane) {
    bool tripped = false;
    for (int i = 0; i < lane->pool->problem->switch_count; i++) {
        Tripwire *wire = &lane->job->tripwires[i];
        if (wire->event < 0) continue;
        const double signal = signal_of(lane, i);
        const bool same_side = (signal < 0) == (wire->depth < 0);
        const bool deeper = same_side && fabs(signal) > fabs(wire->depth);
        if (deeper) {
            lane->job->holds[wire->event] = false;
            lane->pool->formulas->modes_before[i] = 1 - *lane_mode(lane, i);
            tripped = true;
        }
        if (deeper || !same_side || !wire->lasting) wire->event = -1;
    }
    return tripped;
}

static void remember_modes(const Lane *lane) {
    for (int i = 0; i < lane->pool->problem->switch_count; i++) {
        lane->pool->formulas->modes_before[i] = *lane_mode(lane, i);
    }
}

// Where a signal starts exactly on its switch: whether it falls, at once or from rest.
static bool starts_to_fall(const Lane *lane, int index) {
    const Problem *problem = lane->pool->problem;
    Formulas *formulas = lane->pool->formulas;
    Leaves leaves = lane_leaves(lane);
    const double rate = lane_switch_rate(lane, index, &leaves);
    if (rate != 0) return rate < 0;
    const double lead = 1e-8 * (*lane_slot(lane, RUN_STOP) - leaves.time);
    lane_evaluate(lane, &formulas->rates, problem->plain_rates, problem->size, &leaves,
                  formulas->values);
    for (int i = 0; i < problem->size; i++) {
        formulas->states[i] += lead * formulas->values[i];
    }
    leaves.time += lead;
    return lane_switch_rate(lane, index, &leaves) < 0;
}

// An event without `then` never fires at the start, and one with it not if its condition is
// just ceasing to hold. Those count as having held before.
static void note_what_held(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    Formulas *formulas = lane->pool->formulas;
    const int events = problem->model->event_count;
    Leaves leaves = lane_leaves(lane);
    evaluator_run(formulas->conditions, &leaves, formulas->values);
    bool any_holds = false;
    for (int event = 0; event < events; event++) {
        lane->job->holds[event] = formulas->values[event] != 0;
        any_holds = any_holds || lane->job->holds[event];
    }
    if (!any_holds) return;
    for (int i = 0; i < problem->switch_count; i++) {
        const bool on_edge =
            signal_of(lane, i) == lane_bounds(lane, problem->guards.items[i].bounds).lower;
        if (on_edge) formulas->modes_before[i] -= starts_to_fall(lane, i);
    }
    leaves = lane_leaves(lane);
    for (int i = 0; i < problem->switch_count; i++) {
        formulas->record[problem->guards.first_mode + i] = formulas->modes_before[i];
    }
    evaluator_run(formulas->conditions, &leaves, formulas->values);
    for (int event = 0; event < events; event++) {
        const Event *own = &problem->model->events[event];
        if ((own->stops || own->action_count > 0) && formulas->values[event] != 0)
            lane->job->holds[event] = false;
    }
}

bool events_at_start(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    const Model *model = problem->model;
    Job *job = lane->job;
    job->cuts =
        (CutHistory){.last_time = *lane_slot(lane, RUN_TIME), .last_event = -1, .last_switch = -1};
    for (int i = 0; i < problem->switch_count; i++) {
        job->tripwires[i] = (Tripwire){.event = -1};
    }
    if (!states_are_finite(lane, NULL) || !settle(lane) || !keeps_initial_values(lane))
        return false;
    reducers_begin(lane);
    if (model->event_count + model->requirement_count == 0) return !has_failed(job);
    for (int event = 0; event < model->event_count; event++) {
        job->firings[event] = 0;
    }
    remember_modes(lane);
    note_what_held(lane);
    if (!fire_events(lane)) return false;
    lay_tripwires(lane);
    return true;
}

bool events_at_cut(const Lane *lane) {
    CutHistory *cuts = &lane->job->cuts;
    cuts->changed = false;
    remember_modes(lane);
    if (!settle(lane)) return false;
    for (int i = 0; i < lane->pool->problem->switch_count; i++) {
        if (*lane_mode(lane, i) != lane->pool->formulas->modes_before[i]) cuts->last_switch = i;
    }
    const bool tripped = check_tripwires(lane);
    const bool goes_on = fire_events(lane);
    if (!goes_on) {
        cuts->last_time = *lane_slot(lane, RUN_TIME);
        return false;
    }
    lay_tripwires(lane);
    // So far only an action can have counted as a change.
    return keep_cut_history(lane, tripped, cuts->changed);
}
