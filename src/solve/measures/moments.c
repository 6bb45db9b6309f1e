#include "solve/measures/moments.h"

#include "base/missing.h"
#include "solve/failure.h"
#include "solve/measures/integrals.h"
#include "solve/measures/stretch.h"

#include <math.h>
#include <stdlib.h>

static void take_moment(const Lane *lane, const Observer *observer, const Point *point) {
    double *results = &lane->run->results[observer->result];
    results[0] = lane_value(lane, &observer->channel.formula, point);
    results[1] = point->time;
}

void moment_take_present(const Lane *lane, const Observer *observer) {
    const Point point = lane_point(lane);
    take_moment(lane, observer, &point);
}

static int latest_first(const void *a, const void *b) {
    const double first = ((const DueMoment *)a)->time;
    const double second = ((const DueMoment *)b)->time;
    return (first < second) - (first > second);
}

static void await_next(const Lane *lane) {
    const RunState *run = lane->run;
    *lane_slot(lane, RUN_NEXT_MOMENT) =
        run->due_count > 0 ? run->due[run->due_count - 1].time : INFINITY;
}

static void check_firing(const Lane *lane, const Observer *observer) {
    double *nth = observer_slot(lane, observer, ACC_VALUE);
    if (is_missing(*nth) || isnan(*observer_slot(lane, observer, ACC_FROM))) {
        *nth = 0;
    } else if (*nth != floor(*nth) || *nth == 0 || *nth < -1) {
        fail_run(lane, "%s asks for firing number %g; firings count from 1, and -1 is the last",
                 observer->owner, *nth);
    }
}

void moments_begin(const Lane *lane) {
    const System *system = lane->pool->system;
    RunState *run = lane->run;
    const Point start = lane_point(lane);
    run->due_count = 0;
    for (int i = system->observer_count - 1; i >= 0; i--) {
        const Observer *observer = &system->observers[i];
        if (observer->kind != REDUCE_AT) continue;
        const double time = *observer_slot(lane, observer, ACC_FROM);
        if (time == start.time) {
            take_moment(lane, observer, &start);
        } else if (observer->from.kind == MOMENT_EVENT) {
            check_firing(lane, observer);
        } else if (observer->from.kind == MOMENT_TIME && !isnan(time)) {
            // A tick at this time on paper comes after it, even if rounding has put it a bit early.
            const double slack = SAME_INSTANT * (fabs(time) + fabs(start.time));
            run->due[run->due_count++] = (DueMoment){isinf(time) ? time : time - slack, i};
        }
    }
    if (run->due_count > 1) qsort(run->due, (size_t)run->due_count, sizeof *run->due, latest_first);
    await_next(lane);
}

static Point point_within_step(const Lane *lane, double time, bool with_integrals) {
    Scratch *scratch = lane->pool->scratch;
    const ObserverList *running = &scratch->roster.running;
    const Point point = probe_point(lane, time);
    double times[PIECE_POINTS];
    for (int k = 0; k < PIECE_POINTS; k++) {
        times[k] = time;
    }
    for (int i = 0; with_integrals && i < running->count; i++) {
        double values[PIECE_POINTS];
        running_integral(lane, running->items[i], times, values);
        scratch->integrals[running->items[i]->integral] = values[0];
    }
    return point;
}

void moments_take_due(const Lane *lane) {
    RunState *run = lane->run;
    const double end = lane->pool->step.end[lane->index];
    for (; run->due_count > 0 && run->due[run->due_count - 1].time <= end; run->due_count--) {
        const DueMoment *due = &run->due[run->due_count - 1];
        const Observer *observer = &lane->pool->system->observers[due->observer];
        const double time = fmin(*observer_slot(lane, observer, ACC_FROM), end);
        const Point point = point_within_step(lane, time, observer->has_integrals);
        take_moment(lane, observer, &point);
    }
    await_next(lane);
}

static void exchange_kept(const Lane *lane, const Observer *observer) {
    for (int i = 0; i < observer->read_count; i++) {
        double *kept = observer_slot(lane, observer, ACC_KEPT + i);
        double *place = lane_place(lane, observer->reads[i]);
        const double value = *place;
        *place = *kept;
        *kept = value;
    }
}

void moment_finish(const Lane *lane, const Observer *observer, const Point *end) {
    if (isnan(*observer_slot(lane, observer, ACC_FROM))) return;
    if (observer->from.kind == MOMENT_END) take_moment(lane, observer, end);
    if (observer->read_count == 0 || !(*observer_slot(lane, observer, ACC_VALUE) < -1)) return;
    exchange_kept(lane, observer);
    moment_take_present(lane, observer);
    exchange_kept(lane, observer);
    (void)lane_point(lane); // which is where `end` points
}
