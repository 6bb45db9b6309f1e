#include "solve/recorder.h"

#include "solve/stretch.h"

#include <math.h>

// Beyond this many times the points asked for, a cut no longer earns points of its own.
enum { MOST_EXCESS = 8 };

static void add_point(Recorder *recorder, Track *track, double time, double value) {
    if (!track->ends_for_now) {
        track->times = arena_grow(recorder->arena, track->times, track->count, sizeof(double));
        (void)ARENA_PUSH(recorder->arena, track->values, track->count);
    }
    track->ends_for_now = false;
    track->times[track->count - 1] = time;
    track->values[track->count - 1] = fabs(value) >= PROBE_LIMIT ? value * INFINITY : value;
}

// Neighbouring watches that record on one level. They share their times, and so each probe.
typedef struct Group {
    const Lane *lane;
    const Watch *first, *last;
} Group;

static Track *track_of(const Group *group, const Watch *watch) {
    return &group->lane->job->recorder->tracks[watch->reducer->result];
}

static void add_points(const Group *group, double times[PROBE_POINTS], int count) {
    const Lane *lane = group->lane;
    double unused[PROBE_POINTS];
    for (int k = count; k < PROBE_POINTS; k++) {
        times[k] = times[count - 1];
    }
    probe_values(lane, watch_channel(group->last), times, unused);
    for (const Watch *watch = group->first; watch <= group->last; watch++) {
        for (int k = 0; k < count; k++) {
            add_point(lane->job->recorder, track_of(group, watch), times[k],
                      probe_sample(lane->pool, k, watch->sample));
        }
    }
}

static void add_node(const Group *group, int node, double time, bool for_now) {
    for (const Watch *watch = group->first; watch <= group->last; watch++) {
        add_point(group->lane->job->recorder, track_of(group, watch), time,
                  *lane_sample(group->lane, node, watch->sample));
        track_of(group, watch)->ends_for_now = for_now;
    }
}

static void record_given_times(const Group *group) {
    const Lane *lane = group->lane;
    Recorder *recorder = lane->job->recorder;
    for (const Watch *watch = group->first; watch <= group->last; watch++) {
        Track *track = track_of(group, watch);
        while (track->count < recorder->count &&
               recorder->times[track->count] < lane->pool->begin[lane->index]) {
            add_point(recorder, track, recorder->times[track->count], NAN);
        }
    }
    for (;;) {
        double times[PROBE_POINTS];
        int count = 0;
        for (size_t i = track_of(group, group->last)->count;
             count < PROBE_POINTS && i < recorder->count &&
             recorder->times[i] <= lane->pool->end[lane->index];
             i++) {
            times[count++] = recorder->times[i];
        }
        if (count == 0) return;
        add_points(group, times, count);
    }
}

static void fill_in(const Group *group, size_t parts) {
    const Pool *pool = group->lane->pool;
    const int index = group->lane->index;
    for (size_t part = 1; part < parts;) {
        double times[PROBE_POINTS];
        int count = 0;
        for (; count < PROBE_POINTS && part < parts; part++) {
            times[count++] = pool->begin[index] + pool->span[index] * (double)part / (double)parts;
        }
        add_points(group, times, count);
    }
}

static void record_own_times(const Group *group) {
    const Lane *lane = group->lane;
    const Pool *pool = lane->pool;
    const Recorder *recorder = lane->job->recorder;
    const Track *track = track_of(group, group->last);
    const double begin = pool->begin[lane->index];
    const double end = pool->end[lane->index];
    const bool has_room = track->count < MOST_EXCESS * recorder->count;
    const CutHistory *cuts = &lane->job->cuts;
    if (track->count == 0 || (has_room && cuts->last_time == begin && cuts->changed)) {
        add_node(group, 0, begin, false);
    }
    // A run that stops early must not be left with a few points, so they start closer together.
    const double elapsed = end - *lane_slot(lane, RUN_START);
    const double span = *lane_slot(lane, RUN_STOP) - *lane_slot(lane, RUN_START);
    const double spacing = fmin(span, fmax(3 * elapsed, 0.02 * span)) / (double)recorder->count * 2;
    fill_in(group, (size_t)ceil(pool->span[lane->index] / spacing));
    const bool is_edge =
        end >= *lane_slot(lane, RUN_STOP) || (has_room && (pool->cut & lane_bit(lane->index)));
    const double last_kept = track->times[track->count - 1 - track->ends_for_now];
    add_node(group, pool->nodes.count - 1, end, !is_edge && end - last_kept < spacing / 2);
}

// A watch that waits for results may be closed while its neighbours are not, so it stands alone.
static bool record_together(const Watch *a, const Watch *b) {
    return a->reducer->kind == b->reducer->kind && a->level == b->level &&
           a->need_count + b->need_count == 0;
}

void record_step(const Lane *lane, const Watch *watch) {
    const Problem *problem = lane->pool->problem;
    if (watch + 1 < problem->watches + problem->watch_count && record_together(watch, watch + 1)) {
        return;
    }
    Group group = {lane, watch, watch};
    while (group.first > problem->watches && record_together(group.first - 1, watch)) {
        group.first--;
    }
    (lane->job->recorder->times ? record_given_times : record_own_times)(&group);
}

void record_moment(const Lane *lane, const Watch *watch, double value) {
    Recorder *recorder = lane->job->recorder;
    Track *track = &recorder->tracks[watch->reducer->result];
    const double now = *lane_slot(lane, RUN_TIME);
    if (!recorder->times) add_point(recorder, track, now, value);
    while (recorder->times && track->count < recorder->count &&
           recorder->times[track->count] <= now) {
        add_point(recorder, track, recorder->times[track->count],
                  recorder->times[track->count] == now ? value : NAN);
    }
}

void record_event(const Lane *lane, int event) {
    Recorder *recorder = lane->job->recorder;
    *ARENA_PUSH(recorder->arena, recorder->events, recorder->event_count) =
        (TracedEvent){event, *lane_slot(lane, RUN_TIME)};
}
