#include "solve/measures/recorder.h"

#include "solve/measures/stretch.h"

#include <float.h>
#include <math.h>

// Beyond this many times the points asked for, a cut no longer earns points of its own.
enum { MOST_EXCESS = 8 };
// Of the gap between given times: how well a crossing is located where the clock is near zero.
static const double SAME_ROW = 1e-9;

static void add_point(Recorder *recorder, Track *track, double time, double value) {
    if (fabs(value) >= SAMPLE_LIMIT) value *= INFINITY;
    if (recorder->times) {
        track->values[track->count++] = value;
        return;
    }
    if (!track->ends_for_now) {
        track->times = arena_grow(recorder->arena, track->times, track->count, sizeof(double));
        (void)ARENA_PUSH(recorder->arena, track->values, track->count);
    }
    track->ends_for_now = false;
    track->times[track->count - 1] = time;
    track->values[track->count - 1] = value;
}

// Tracks hold the times of the run's own clock.
static double on_clock(const Lane *lane, double time) {
    return *lane_slot(lane, RUN_ORIGIN) + time;
}

// Given times this near to a tick or a crossing are on it, on paper.
static double slack_at(const Lane *lane, double time) {
    if (!lane->run->recorder->after_jumps) return 0;
    return 8 * SAME_INSTANT * (fabs(time) + fabs(*lane_slot(lane, RUN_START))) +
           SAME_ROW * lane->run->recorder->least_gap +
           DBL_EPSILON * fabs(*lane_slot(lane, RUN_ORIGIN));
}

// Neighbouring observers that record on one level. They share their times, and so each probe.
typedef struct TrackGroup {
    const Lane *lane;
    const Observer *first, *last;
} TrackGroup;

static Track *track_of(const TrackGroup *group, const Observer *observer) {
    return &group->lane->run->recorder->tracks[observer->result];
}

static void add_points(const TrackGroup *group, double times[PIECE_POINTS], int count) {
    const Lane *lane = group->lane;
    for (int k = count; k < PIECE_POINTS; k++) {
        times[k] = times[count - 1];
    }
    probe_level(lane, group->last->channel.level, times);
    for (const Observer *observer = group->first; observer <= group->last; observer++) {
        for (int k = 0; k < count; k++) {
            add_point(lane->run->recorder, track_of(group, observer), on_clock(lane, times[k]),
                      probe_sample(lane->pool, k, observer->channel.sample));
        }
    }
}

static void add_node(const TrackGroup *group, int node, double time, bool for_now) {
    for (const Observer *observer = group->first; observer <= group->last; observer++) {
        add_point(group->lane->run->recorder, track_of(group, observer),
                  on_clock(group->lane, time),
                  *lane_sample(group->lane, node, observer->channel.sample));
        track_of(group, observer)->ends_for_now = for_now;
    }
}

static void record_given_times(const TrackGroup *group) {
    const Lane *lane = group->lane;
    Recorder *recorder = lane->run->recorder;
    const double begin = lane->pool->step.begin[lane->index];
    const double end = lane->pool->step.end[lane->index];
    const size_t next = track_of(group, group->last)->count;
    const bool may_jump =
        (lane->pool->step.at_event | lane->pool->step.at_instant) & lane_bit(lane->index);
    const double last = on_clock(lane, end) - (may_jump ? slack_at(lane, end) : 0);
    if (next == recorder->count || recorder->times[next] > last) return;
    for (const Observer *observer = group->first; observer <= group->last; observer++) {
        Track *track = track_of(group, observer);
        while (track->count < recorder->count &&
               recorder->times[track->count] < on_clock(lane, begin) - slack_at(lane, begin)) {
            add_point(recorder, track, recorder->times[track->count], NAN);
        }
    }
    for (;;) {
        double times[PIECE_POINTS];
        int count = 0;
        for (size_t i = track_of(group, group->last)->count;
             count < PIECE_POINTS && i < recorder->count && recorder->times[i] <= last; i++) {
            times[count++] = fmin(fmax(recorder->times[i] - on_clock(lane, 0), begin), end);
        }
        if (count == 0) return;
        add_points(group, times, count);
    }
}

static void fill_in(const TrackGroup *group, size_t parts) {
    const Pool *pool = group->lane->pool;
    const int index = group->lane->index;
    for (size_t part = 1; part < parts;) {
        double times[PIECE_POINTS];
        int count = 0;
        for (; count < PIECE_POINTS && part < parts; part++) {
            times[count++] =
                pool->step.begin[index] + pool->step.span[index] * (double)part / (double)parts;
        }
        add_points(group, times, count);
    }
}

static void record_own_times(const TrackGroup *group) {
    const Lane *lane = group->lane;
    const Pool *pool = lane->pool;
    const Recorder *recorder = lane->run->recorder;
    const Track *track = track_of(group, group->last);
    const double begin = pool->step.begin[lane->index];
    const double end = pool->step.end[lane->index];
    const bool has_room = track->count < MOST_EXCESS * recorder->count;
    if (track->count == 0 || (has_room && *lane_slot(lane, RUN_CHANGED_AT) == begin)) {
        add_node(group, 0, begin, false);
    }
    // A run that stops early must not be left with a few points, so they start closer together.
    const double elapsed = end - *lane_slot(lane, RUN_START);
    const double span = *lane_slot(lane, RUN_STOP) - *lane_slot(lane, RUN_START);
    const double spacing = fmin(span, fmax(3 * elapsed, 0.02 * span)) / (double)recorder->count * 2;
    fill_in(group, (size_t)ceil(pool->step.span[lane->index] / spacing));
    const bool is_edge = end >= *lane_slot(lane, RUN_STOP) ||
                         (has_room && (pool->step.at_event & lane_bit(lane->index)));
    const double last_kept = track->times[track->count - 1 - track->ends_for_now];
    add_node(group, pool->step.nodes.count - 1, end,
             !is_edge && on_clock(lane, end) - last_kept < spacing / 2);
}

// An observer that waits for results may be closed while its neighbours are not, so it stands
// alone.
static bool record_together(const Observer *a, const Observer *b) {
    return a->kind == b->kind && a->channel.level == b->channel.level &&
           a->need_count + b->need_count == 0;
}

void record_step(const Lane *lane, const Observer *observer) {
    const System *system = lane->pool->system;
    if (observer + 1 < system->observers + system->observer_count &&
        record_together(observer, observer + 1)) {
        return;
    }
    TrackGroup group = {lane, observer, observer};
    while (group.first > system->observers && record_together(group.first - 1, observer)) {
        group.first--;
    }
    (lane->run->recorder->times ? record_given_times : record_own_times)(&group);
}

void record_moment(const Lane *lane, const Observer *observer, double value) {
    Recorder *recorder = lane->run->recorder;
    Track *track = &recorder->tracks[observer->result];
    const double now = on_clock(lane, *lane_slot(lane, RUN_TIME));
    const double slack = slack_at(lane, *lane_slot(lane, RUN_TIME));
    if (!recorder->times) add_point(recorder, track, now, value);
    while (recorder->times && track->count < recorder->count &&
           recorder->times[track->count] <= now + slack) {
        add_point(recorder, track, recorder->times[track->count],
                  recorder->times[track->count] >= now - slack ? value : NAN);
    }
}

void record_event(const Lane *lane, int event) {
    Recorder *recorder = lane->run->recorder;
    *ARENA_PUSH(recorder->arena, recorder->events, recorder->event_count) =
        (TracedEvent){event, on_clock(lane, *lane_slot(lane, RUN_TIME))};
}

void record_mark(const Lane *lane, const char *name) {
    Recorder *recorder = lane->run->recorder;
    if (!recorder || lane->run->pass > 0) return;
    *ARENA_PUSH(recorder->arena, recorder->marks, recorder->mark_count) =
        (TracedMark){name, *lane_slot(lane, RUN_ORIGIN) + *lane_slot(lane, RUN_TIME)};
}
