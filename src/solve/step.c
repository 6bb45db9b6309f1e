#include "solve/step.h"

#include "solve/dense/bounds.h"
#include "solve/events/hidden_signals.h"
#include "solve/events/locate.h"
#include "solve/events/poles.h"
#include "solve/failure.h"
#include "solve/hidden_state.h"
#include "solve/lane_ops.h"
#include "solve/measures/moments.h"
#include "solve/measures/recorder.h"
#include "solve/measures/reducers.h"

#include <assert.h>
#include <math.h>

static bool has_sound_settings(const Lane *lane) {
    const double origin = *lane_slot(lane, RUN_ORIGIN);
    const double start = *lane_slot(lane, RUN_START);
    const double stop = *lane_slot(lane, RUN_STOP);
    if (!(stop >= start) || !isfinite(stop - start)) {
        fail_run(lane,
                 "the run starts at t = %g and stops at t = %g; stop must be finite, and not "
                 "before start",
                 origin + start, origin + stop);
    } else if (stop > start && !(*lane_slot(lane, RUN_MAX_STEP) > 0)) {
        fail_run(lane, "the step is limited to %g; step and max_step must be positive",
                 *lane_slot(lane, RUN_MAX_STEP));
    } else if (!(*lane_slot(lane, RUN_RTOL) >= 0)) {
        fail_run(lane, "rtol is %g; it must not be negative", *lane_slot(lane, RUN_RTOL));
    }
    return !has_failed(lane->run);
}

// A run of fixed steps that no event can stop takes all of them.
static bool can_reach_stop(const Lane *lane) {
    const System *system = lane->pool->system;
    const double step = *lane_slot(lane, RUN_MAX_STEP);
    const double steps = floor((*lane_slot(lane, RUN_STOP) - *lane_slot(lane, RUN_START)) / step);
    if (!lane->pool->method->fixed_step || !(steps > system->max_steps)) return true;
    for (int i = 0; i < system->event_count; i++) {
        if (system->events[i].stops) return true;
    }
    fail_run(lane,
             "too many steps: the run takes %.3g of %g each, and max_steps is %.3g. Lengthen the "
             "step, shorten the run, or raise max_steps",
             steps, step, system->max_steps);
    return false;
}

bool begin_run(Pool *pool, RunState *run, Lane *lane) {
    const Point point = {.parameter = run->parameters, .result = run->results};
    evaluate(pool->scratch, &pool->system->start, &point, pool->scratch->record);
    *lane = pool_add(pool, run, pool->scratch->record);
    run->stuck_at = NAN;
    run->series_failed = false;
    if (run->pass == 0) run->results[RESULT_OUTCOME] = -1;
    return has_sound_settings(lane) && !pool->ops->first_instant(pool, lane_bit(lane->index)) &&
           can_reach_stop(lane) && *lane_slot(lane, RUN_STOP) > *lane_slot(lane, RUN_START);
}

static void locate_events(Pool *pool) {
    LaneSet shortened = 0;
    const LaneSet flagged = pool->ops->screen_guards(pool, 0, pool->system->switch_count);
    if (!flagged) return;
    for (LaneSet lanes = pool->ops->locate(pool, flagged, &shortened); lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (locate_first_event(&lane)) shortened |= lane_bit(lane.index);
    }
    if (shortened && pool->needs.nodes) pool->ops->sample(pool, 0, shortened);
    pool->step.at_instant &= ~shortened;
    pool->step.finished &= ~shortened;
}

// The model's switches and narrow features may cut a step, or have it repeated. Gives the lanes
// that have failed.
static LaneSet hold_to_model(Pool *pool) {
    Step *step = &pool->step;
    step->at_pole = step->at_edge = 0;
    if (pool->needs.resolution) pool->ops->resolve(pool);
    if (pool->system->hidden.accept) resolve_hidden_signals(pool);
    if (pool->needs.search) locate_events(pool);
    step->finished &= step->accepted;
    step->due &= step->accepted;
    step->leaving &= step->accepted;
    LaneSet failed = 0;
    for (LaneSet lanes = step->at_pole & step->accepted; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (fails_at_a_pole(&lane)) failed |= lane_bit(lane.index);
    }
    return failed;
}

static void renew_guards_of_measures(Pool *pool) {
    for (int i = pool->system->switch_count; i < pool->system->guard_count; i++) {
        const Switch *guard = &pool->system->switches[i];
        for (LaneSet lanes = guard->role == ROLE_JUMP ? pool->step.broken[i] : 0; lanes;) {
            const Lane lane = pool_lane(pool, take_lane(&lanes));
            Bounds bounds;
            guard_mode(&lane, guard,
                       *lane_sample(&lane, pool->step.nodes.count - 1, guard->channel.sample),
                       &bounds);
            lane_set_bounds(&lane, guard->bounds, bounds);
        }
    }
}

// A trace at given times takes all its values from the dense output.
static bool needs_nodes(Pool *pool, int level) {
    LaneSet lanes = pool->step.accepted;
    return level != pool->system->samples.trace_level || !lanes ||
           !pool_lane(pool, take_lane(&lanes)).run->recorder->times;
}

// Gives the lanes that it examined one by one.
static LaneSet observe(Pool *pool) {
    const System *system = pool->system;
    pool->ops->sample(pool, 0, pool->step.accepted);
    LaneSet examined = hold_to_model(pool);
    const LaneSet broken =
        pool->ops->screen_guards(pool, system->switch_count, system->guard_count);
    for (int level = 0; level < system->samples.level_count; level++) {
        if (level > 0 && needs_nodes(pool, level))
            pool->ops->sample(pool, level, pool->step.accepted);
        examined |= pool->ops->observe(pool, level);
    }
    if (broken) renew_guards_of_measures(pool);
    return examined;
}

static MethodRole soft_method(const Pool *pool, const RunState *run) {
    return run->series_failed ? METHOD_PLAIN : pool->system->first_method;
}

// A method that can go no further hands the run on: the short one back, the series to the plain
// method, and that to the stiff one, once for each place.
static void handle_stuck(const Lane *lane, Departures *departures) {
    const Pool *pool = lane->pool;
    RunState *run = lane->run;
    const double now = *lane_slot(lane, RUN_TIME);
    const bool on_series = pool->role == METHOD_SERIES;
    if (*lane_slot(lane, RUN_STEPS) >= pool->system->max_steps) {
        explain_too_many_steps(lane);
    } else if (pool->role == METHOD_SHORT) {
        run->next_method = soft_method(pool, run);
        departures->changing |= lane_bit(lane->index);
        return;
    } else if (on_series || (pool->system->methods[METHOD_STIFF] && pool->role == METHOD_PLAIN &&
                             run->stuck_at != now)) {
        run->series_failed = true;
        run->next_method = on_series ? METHOD_PLAIN : METHOD_STIFF;
        if (!on_series) run->stuck_at = now;
        *lane_slot(lane, RUN_STEP) = 0;
        departures->changing |= lane_bit(lane->index);
        return;
    } else {
        explain_stuck(lane);
    }
    departures->ended |= lane_bit(lane->index);
}

static void choose_next_methods(Pool *pool) {
    const bool returns = pool->role == METHOD_STIFF || pool->role == METHOD_SHORT;
    for (LaneSet lanes = pool->step.leaving; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        lane.run->next_method = returns                              ? soft_method(pool, lane.run)
                                : *lane_slot(&lane, RUN_BREVITY) > 0 ? METHOD_SHORT
                                                                     : METHOD_STIFF;
    }
}

Departures pool_step(Pool *pool) {
    const Stepper *stepper = pool->stepper;
    assert(pool->batch.active == first_lanes(pool->batch.count)); // packed
    stepper->attempt(pool);
    pool->ops->judge(pool);
    pool->lane_steps += (uint64_t)pool->batch.count;
    pool->offered_steps += (uint64_t)(pool->batch.vectors * pool->width);
    pool->step.at_event = 0;
    pool->probe.level = -1;

    const bool watched = pool->system->samples.level_count > 0;
    const bool needs_nodes = (watched && pool->step.accepted) || pool->step.due;
    if (needs_nodes && stepper->fill_nodes) stepper->fill_nodes(pool);
    LaneSet examined = watched && pool->step.accepted ? observe(pool) : 0;
    for (LaneSet lanes = pool->step.due; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        moments_take_due(&lane);
    }
    assert(!((pool->step.finished | pool->step.at_event | pool->step.due) & ~pool->step.accepted));
    pool->ops->advance(pool);
    if (pool->system->constraints.count && pool->step.accepted)
        examined |= pool->ops->project(pool);
    // Slopes that only the nodes needed are from before the projection, and a measure would tell.
    if (stepper->carry_over)
        stepper->carry_over(pool, needs_nodes && pool->system->constraints.count == 0);

    Departures departures = {pool->step.finished, pool->step.leaving};
    choose_next_methods(pool);
    LaneSet failed = 0;
    while (examined) {
        const int index = take_lane(&examined);
        if (has_failed(pool->batch.runs[index])) failed |= lane_bit(index);
    }
    pool->step.at_instant &= pool->step.accepted;
    const LaneSet at_instant = (pool->step.at_event | pool->step.at_instant) & ~failed;
    departures.ended |= failed | (at_instant ? pool->ops->next_instant(pool, at_instant) : 0);
    for (LaneSet lanes = pool->step.stuck & ~departures.ended; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (pool->role == METHOD_SHORT || !slide_onto_event(&lane)) {
            handle_stuck(&lane, &departures);
        } else {
            departures.ended |= pool->ops->next_instant(pool, lane_bit(lane.index));
        }
    }
    if (pool->system->hidden.accept) {
        const LaneSet stopped = departures.ended & ~pool->step.finished;
        departures.ended |= accept_hidden_steps(pool, pool->step.accepted & ~stopped);
    }
    departures.changing &= ~departures.ended;
    return departures;
}
