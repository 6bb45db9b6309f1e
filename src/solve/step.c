#include "solve/step.h"

#include "solve/cuts.h"
#include "solve/events.h"
#include "solve/lane_ops.h"
#include "solve/notes.h"
#include "solve/reducers.h"
#include "solve/roots.h"

#include <math.h>

static bool has_sound_settings(const Lane *lane) {
    const double start = *lane_slot(lane, RUN_START);
    const double stop = *lane_slot(lane, RUN_STOP);
    if (!(stop >= start) || !isfinite(stop - start)) {
        fail_run(lane,
                 "the run starts at t = %g and stops at t = %g; stop must be finite, and not "
                 "before start",
                 start, stop);
    } else if (stop > start && !(*lane_slot(lane, RUN_MAX_STEP) > 0)) {
        fail_run(lane, "the step is limited to %g; step and max_step must be positive",
                 *lane_slot(lane, RUN_MAX_STEP));
    } else if (!(*lane_slot(lane, RUN_RTOL) >= 0)) {
        fail_run(lane, "rtol is %g; it must not be negative", *lane_slot(lane, RUN_RTOL));
    }
    return !has_failed(lane->job);
}

bool begin_run(Pool *pool, Job *job, Lane *lane) {
    const Leaves leaves = {.parameter = job->parameters, .result = job->results};
    evaluator_run(pool->formulas->beginning, &leaves, pool->formulas->record);
    *lane = pool_add(pool, job, pool->formulas->record);
    job->stuck_at = NAN;
    job->series_failed = false;
    if (job->pass == 0) job->results[RESULT_OUTCOME] = -1;
    return has_sound_settings(lane) && events_at_start(lane) &&
           *lane_slot(lane, RUN_STOP) > *lane_slot(lane, RUN_START);
}

static LaneSet screen_guards(Pool *pool, int first, int end) {
    LaneSet any = 0;
    for (int i = first; i < end; i++) {
        const Switch *guard = &pool->problem->guards.items[i];
        pool->broken[i] = pool->ops->screen_guard(pool, guard, pool->accepted);
        any |= pool->broken[i];
    }
    return any;
}

static void cut_steps(Pool *pool) {
    LaneSet shortened = 0;
    for (LaneSet lanes = screen_guards(pool, 0, pool->problem->switch_count); lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (cut_at_first_switch(&lane)) shortened |= lane_bit(lane.index);
    }
    if (shortened) pool->ops->sample(pool, 0, shortened);
    pool->finished &= pool->accepted & ~shortened;
    pool->due &= pool->accepted;
    pool->leaving &= pool->accepted;
}

static void renew_guards_of_measures(Pool *pool) {
    for (int i = pool->problem->switch_count; i < pool->problem->guards.count; i++) {
        const Switch *guard = &pool->problem->guards.items[i];
        for (LaneSet lanes = pool->broken[i]; lanes;) {
            const Lane lane = pool_lane(pool, take_lane(&lanes));
            Bounds bounds;
            guard_mode(&lane, guard, *lane_sample(&lane, pool->nodes.count - 1, guard->sample),
                       &bounds);
            lane_set_bounds(&lane, guard->bounds, bounds);
        }
    }
}

// Gives the lanes that it examined one by one.
static LaneSet observe(Pool *pool) {
    const Problem *problem = pool->problem;
    pool->ops->sample(pool, 0, pool->accepted);
    cut_steps(pool);
    const LaneSet broken = screen_guards(pool, problem->switch_count, problem->guards.count);
    LaneSet examined = 0;
    for (int level = 0; level < problem->level_count; level++) {
        if (level > 0) pool->ops->sample(pool, level, pool->accepted);
        for (int i = 0; i < problem->watch_count; i++) {
            const Watch *watch = &problem->watches[i];
            if (watch->sample < 0 || watch->level != level) continue;
            LaneSet lanes = pool->ops->screen_watch(pool, watch, pool->accepted);
            examined |= lanes;
            while (lanes) {
                const Lane lane = pool_lane(pool, take_lane(&lanes));
                reducer_examine(&lane, watch);
            }
        }
    }
    if (broken) renew_guards_of_measures(pool);
    return examined;
}

// A method that can go no further hands the run on: the series to the plain method, and that to
// the stiff one, once for each place.
static void handle_stuck(const Lane *lane, Departures *departures) {
    const Pool *pool = lane->pool;
    Job *job = lane->job;
    const double now = *lane_slot(lane, RUN_TIME);
    const bool on_series = pool->method->family == FAMILY_TAYLOR;
    if (*lane_slot(lane, RUN_STEPS) >= pool->problem->max_steps) {
        explain_too_many_steps(lane);
    } else if (on_series || (pool->problem->methods[METHOD_STIFF] && !pool->method->rosenbrock &&
                             job->stuck_at != now)) {
        job->series_failed = true;
        job->next_method = on_series ? METHOD_PLAIN : METHOD_STIFF;
        if (!on_series) job->stuck_at = now;
        *lane_slot(lane, RUN_STEP) = 0;
        departures->changing |= lane_bit(lane->index);
        return;
    } else {
        explain_stuck(lane);
    }
    departures->ended |= lane_bit(lane->index);
}

static void choose_next_methods(const Pool *pool) {
    for (LaneSet lanes = pool->leaving; lanes;) {
        Job *job = pool->jobs[take_lane(&lanes)];
        const MethodRole soft = job->series_failed ? METHOD_PLAIN : pool->problem->first_method;
        job->next_method = pool->method->rosenbrock ? soft : METHOD_STIFF;
    }
}

Departures pool_step(Pool *pool) {
    const Stepper *stepper = pool->ops->steppers[pool->method->family];
    stepper->attempt(pool);
    pool->ops->judge(pool);
    pool->lane_steps += (uint64_t)pool->count;
    pool->offered_steps += (uint64_t)(pool->vectors * pool->width);
    pool->cut = 0;
    pool->probe.level = -1;

    const bool watched = pool->problem->level_count > 0;
    const bool needs_nodes = (watched && pool->accepted) || pool->due;
    if (needs_nodes && stepper->fill_nodes) stepper->fill_nodes(pool);
    LaneSet examined = watched && pool->accepted ? observe(pool) : 0;
    for (LaneSet lanes = pool->due; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        reducers_take_moments(&lane);
    }
    pool->ops->advance(pool);
    if (stepper->carry_over) stepper->carry_over(pool, needs_nodes);

    Departures departures = {pool->finished, pool->leaving};
    choose_next_methods(pool);
    for (examined |= pool->cut; examined;) {
        const Lane lane = pool_lane(pool, take_lane(&examined));
        const bool goes_on =
            !has_failed(lane.job) && (!(pool->cut & lane_bit(lane.index)) || events_at_cut(&lane));
        if (!goes_on) departures.ended |= lane_bit(lane.index);
    }
    for (LaneSet lanes = pool->stuck & ~departures.ended; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (!slide_onto_event(&lane)) {
            handle_stuck(&lane, &departures);
        } else if (!events_at_cut(&lane)) {
            departures.ended |= lane_bit(lane.index);
        }
    }
    departures.changing &= ~departures.ended;
    return departures;
}
