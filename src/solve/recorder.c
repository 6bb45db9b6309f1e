#include "solve/recorder.h"

#include "solve/stretch.h"

#include <math.h>

// Beyond this many times the points asked for, a cut no longer earns points of its own.
enum { MOST_EXCESS = 8 };

static void add_point(Recorder *recorder, Track *track, double time, double value) {
    track->times = arena_grow(recorder->arena, track->times, track->count, sizeof(double));
    track->times[track->count] = time;
    *ARENA_PUSH(recorder->arena, track->values, track->count) =
        fabs(value) >= PROBE_LIMIT ? value * INFINITY : value;
}

static void add_points(const Lane *lane, const Watch *watch, double times[PROBE_POINTS],
                       int count) {
    Recorder *recorder = lane->job->recorder;
    double values[PROBE_POINTS];
    for (int k = count; k < PROBE_POINTS; k++) {
        times[k] = times[count - 1];
    }
    probe_values(lane, watch_channel(watch), times, values);
    for (int k = 0; k < count; k++) {
        add_point(recorder, &recorder->tracks[watch->reducer->result], times[k], values[k]);
    }
}

static void record_given_times(const Lane *lane, const Watch *watch, Track *track) {
    Recorder *recorder = lane->job->recorder;
    while (track->count < recorder->count &&
           recorder->times[track->count] < lane->pool->begin[lane->index]) {
        add_point(recorder, track, recorder->times[track->count], NAN);
    }
    for (;;) {
        double times[PROBE_POINTS];
        int count = 0;
        for (size_t i = track->count; count < PROBE_POINTS && i < recorder->count &&
                                      recorder->times[i] <= lane->pool->end[lane->index];
             i++) {
            times[count++] = recorder->times[i];
        }
        if (count == 0) return;
        add_points(lane, watch, times, count);
    }
}

static void fill_in(const Lane *lane, const Watch *watch, size_t parts) {
    const Pool *pool = lane->pool;
    for (size_t part = 1; part < parts;) {
        double times[PROBE_POINTS];
        int count = 0;
        for (; count < PROBE_POINTS && part < parts; part++) {
            times[count++] =
                pool->begin[lane->index] + pool->span[lane->index] * (double)part / (double)parts;
        }
        add_points(lane, watch, times, count);
    }
}

void record_step(const Lane *lane, const Watch *watch) {
    const Pool *pool = lane->pool;
    Recorder *recorder = lane->job->recorder;
    Track *track = &recorder->tracks[watch->reducer->result];
    if (recorder->times) {
        record_given_times(lane, watch, track);
        return;
    }
    const double begin = pool->begin[lane->index];
    const double end = pool->end[lane->index];
    const bool has_room = track->count < MOST_EXCESS * recorder->count;
    const CutHistory *cuts = &lane->job->cuts;
    if (track->count == 0 || (has_room && cuts->last_time == begin && cuts->changed)) {
        add_point(recorder, track, begin, *lane_sample(lane, 0, watch->sample));
    }
    // A run that stops early must not be left with a few points, so they start closer together.
    const double elapsed = end - *lane_slot(lane, RUN_START);
    const double span = *lane_slot(lane, RUN_STOP) - *lane_slot(lane, RUN_START);
    const double spacing = fmin(span, fmax(3 * elapsed, 0.02 * span)) / (double)recorder->count * 2;
    fill_in(lane, watch, (size_t)ceil(pool->span[lane->index] / spacing));
    const bool is_edge =
        end >= *lane_slot(lane, RUN_STOP) || (has_room && (pool->cut & lane_bit(lane->index)));
    if (is_edge || end - track->times[track->count - 1] >= spacing / 2) {
        add_point(recorder, track, end, *lane_sample(lane, pool->nodes.count - 1, watch->sample));
    }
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
