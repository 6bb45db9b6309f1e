#include "solve/failure.h"

#include <math.h>

#include <stdio.h>

bool has_failed(const RunState *run) {
    return run->failure.length > 0;
}

void fail_run(const Lane *lane, const char *format, ...) {
    if (has_failed(lane->run)) return;
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add(&lane->run->failure, arena_vprintf(&arena, format, arguments));
    va_end(arguments);
    arena_free(&arena);
}

static double now(const Lane *lane) {
    return *lane_slot(lane, RUN_TIME);
}

TimeText time_text(double origin, double time) {
    TimeText shown;
    (void)snprintf(shown.text, sizeof shown.text, "%.*g", origin == 0 ? 9 : 15, origin + time);
    return shown;
}

TimeText lane_time_text(const Lane *lane, double time) {
    return time_text(*lane_slot(lane, RUN_ORIGIN), time);
}

TimeText lane_now_text(const Lane *lane) {
    return lane_time_text(lane, now(lane));
}

// The system words it, if it can.
static void explain(const Lane *lane, Failure failure, double time) {
    const Pool *pool = lane->pool;
    if (has_failed(lane->run)) return;
    failure.point = lane_point(lane);
    failure.point.time = time;
    lane_save(lane, pool->scratch->record);
    failure.span = pool->step.span[lane->index];
    failure.fixed_step = pool->method->fixed_step;
    failure.diverged = pool->step.abandoned & lane_bit(lane->index);
    if (pool->system->explain)
        pool->system->explain(pool->system->context, &failure, &lane->run->failure);
    fail_run(lane, "%s at t = %s",
             failure.kind == FAILURE_TOO_MANY_STEPS ? "too many steps" : "no step is short enough",
             lane_time_text(lane, time).text);
}

void explain_stuck(const Lane *lane) {
    explain(lane, (Failure){FAILURE_STUCK, .switch_index = -1}, now(lane));
}

void explain_too_many_steps(const Lane *lane) {
    const EventHistory *history = &lane->run->history;
    const bool switching = (double)history->total > lane->pool->system->max_steps / 4;
    explain(
        lane,
        (Failure){FAILURE_TOO_MANY_STEPS, .switch_index = switching ? history->last_switch : -1},
        now(lane));
}

void explain_chatter(const Lane *lane, int switch_index) {
    explain(lane, (Failure){FAILURE_CHATTER, .switch_index = switch_index}, now(lane));
}

void explain_pole(const Lane *lane, int switch_index, int state, double time) {
    explain(lane, (Failure){FAILURE_POLE, .switch_index = switch_index, .state = state}, time);
}

void explain_pile_up(const Lane *lane) {
    const EventRule *events = lane->pool->system->events;
    const EventHistory *history = &lane->run->history;
    if (history->event_before >= 0 && history->event_before != history->last_event) {
        fail_run(lane,
                 "events '%s' and '%s' set each other off, and their firings pile up at t = %s. "
                 "Leave a gap between their conditions, or end them with another event",
                 events[history->event_before].name, events[history->last_event].name,
                 lane_now_text(lane).text);
    }
    fail_run(lane,
             "the firings of event '%s' pile up at t = %s. End them with another event, such as "
             "one that stops the run when the motion has died down",
             events[history->last_event].name, lane_now_text(lane).text);
}

void explain_conditions(const Lane *lane) {
    const System *system = lane->pool->system;
    const int count = system->event_count + system->requirement_count;
    for (int i = 0; i < system->requirement_count; i++) {
        if (lane_result(lane, count, system->event_count + i) == 0)
            fail_run(lane, "at t = %s, %s", lane_now_text(lane).text, system->requirements[i]);
    }
    for (int i = 0; i < system->event_count; i++) {
        if (isnan(lane_result(lane, count, i))) {
            fail_run(lane,
                     "the condition of event '%s' is not a number (NaN) at t = %s. Keep its "
                     "arguments in range with max() or if()",
                     system->events[i].name, lane_now_text(lane).text);
        }
    }
}

bool states_are_finite(const Lane *lane, const char *event) {
    const System *system = lane->pool->system;
    for (int i = 0; i < system->place_count; i++) {
        const double value = *lane_place(lane, system->places[i]);
        if (isfinite(value)) continue;
        const char *fault = isnan(value) ? "not a number (NaN)" : "infinite";
        const char *name = system->places[i].name;
        if (event)
            fail_run(lane, "event '%s' makes %s %s at t = %s. Check its actions", event, name,
                     fault, lane_now_text(lane).text);
        fail_run(lane,
                 "the initial value of %s is %s, at t = %s. Check its formula for these parameters",
                 name, fault, lane_now_text(lane).text);
        return false;
    }
    return true;
}
