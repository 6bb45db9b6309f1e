#include "solve/dense/probe.h"

#include "solve/lane_ops.h"

#include <float.h>
#include <math.h>
#include <string.h>

static double *entry(const Pool *pool, double *array, int stride, int point, int slot) {
    const int place = point & (pool->width - 1);
    return &array[(point - place) * stride + slot * pool->width + place];
}

double probe_state(const Pool *pool, int point, int state) {
    return *entry(pool, pool->probe.states, pool->size, point, state);
}

double probe_sample(const Pool *pool, int point, int sample) {
    const double value = *entry(pool, pool->probe.samples, pool->sample_count, point, sample);
    return fabs(value) > SAMPLE_LIMIT ? copysign(SAMPLE_LIMIT, value) : value;
}

static void run_kernel(const Lane *lane, Kernel *kernel, int vectors) {
    Pool *pool = lane->pool;
    Probe *probe = &pool->probe;
    if (probe->lane != lane->index) {
        pool->ops->load_probe(lane);
        probe->lane = probe->excerpt ? -1 : lane->index;
    }
    const KernelCall call = {vectors,        0,
                             pool->size,     pool->sample_count,
                             probe->frame,   probe->times,
                             probe->states,  probe->samples,
                             pool->registers};
    kernel_call(kernel, &call);
}

static void interpolate(const Lane *lane, const Excerpt *excerpt,
                        const double times[PIECE_POINTS]) {
    Probe *probe = &lane->pool->probe;
    memcpy(probe->times, times, PIECE_POINTS * sizeof(double));
    probe->level = -1;
    probe->excerpt = excerpt;
    lane->pool->stepper->interpolate_lane(lane);
}

void probe_states(const Lane *lane, const double times[PIECE_POINTS]) {
    interpolate(lane, NULL, times);
}

Point probe_point(const Lane *lane, double time) {
    Point point = lane_point(lane);
    double times[PIECE_POINTS];
    point.time = time;
    for (int k = 0; k < PIECE_POINTS; k++) {
        times[k] = time;
    }
    probe_states(lane, times);
    for (int i = 0; i < lane->pool->size; i++) {
        lane->pool->scratch->states[i] = probe_state(lane->pool, 0, i);
    }
    return point;
}

static const double FEW_ROUNDINGS = 1024 * DBL_EPSILON;

typedef enum Shake { SHAKE_NOT, SHAKE_BY_TOLERANCE, SHAKE_BY_ROUNDING } Shake;

// Signs that differ from point to point and from state to state, and sizes that never cancel.
static void shake_states(const Lane *lane, Shake shake) {
    Pool *pool = lane->pool;
    const Excerpt *only = pool->probe.excerpt;
    for (int k = 0; k < (only ? only->state_count : pool->size); k++) {
        const int i = only ? only->states[k] : k;
        const unsigned scatter = (unsigned)(i + 1) * 2654435761U;
        const unsigned signs = scatter >> 9U;
        const double size = fabs(probe_state(pool, 0, i));
        const double tolerance = shake == SHAKE_BY_ROUNDING
                                     ? FEW_ROUNDINGS * size
                                     : *lane_slot(lane, pool->system->record.atol + i) +
                                           *lane_slot(lane, pool->system->record.rtol + i) * size;
        for (int point = 1; point < PIECE_POINTS; point++) {
            *entry(pool, pool->probe.states, pool->size, point, i) +=
                (signs >> (unsigned)point & 1U ? tolerance : -tolerance) *
                (0.5 + scatter * 0x1p-32);
        }
    }
}

static const Observer *needed_integral(const Pool *pool, const Excerpt *excerpt, int i) {
    return excerpt ? &pool->system->observers[excerpt->integrals[i]]
                   : pool->scratch->roster.running.items[i];
}

// Integrating uses the probe too, so all running integrals are found before any is put in place.
static void sample_at(const Lane *lane, int level, const Excerpt *excerpt,
                      const double times[PIECE_POINTS], Shake shake) {
    Pool *pool = lane->pool;
    const SamplePlan *plan = &pool->system->samples;
    const bool builds_on_others = level > 0 && level != plan->trace_level;
    const int kept = pool->scratch->roster.running.count;
    const int needed = !builds_on_others ? 0 : excerpt ? excerpt->integral_count : kept;
    double *running = pool->probe.running + level * kept * PIECE_POINTS;
    for (int i = 0; i < needed; i++) {
        const Observer *observer = needed_integral(pool, excerpt, i);
        if (observer->channel.level < level)
            pool->probe.running_integral(lane, observer, times, running + i * PIECE_POINTS);
    }
    interpolate(lane, excerpt, times);
    if (shake != SHAKE_NOT) shake_states(lane, shake);
    for (int i = 0; i < needed; i++) {
        const int sample = needed_integral(pool, excerpt, i)->running;
        for (int point = 0; point < PIECE_POINTS; point++) {
            *entry(pool, pool->probe.samples, pool->sample_count, point, sample) =
                running[i * PIECE_POINTS + point];
        }
    }
    if (builds_on_others && !excerpt) run_kernel(lane, plan->kernels[0], pool->probe.vectors);
    run_kernel(lane, excerpt ? excerpt->kernel : plan->kernels[level], pool->probe.vectors);
}

void probe_level(const Lane *lane, int level, const double times[PIECE_POINTS]) {
    sample_at(lane, level, NULL, times, SHAKE_NOT);
}

static void read_channel(const Pool *pool, const Channel *channel, double values[PIECE_POINTS]) {
    for (int point = 0; point < PIECE_POINTS; point++) {
        values[point] = probe_sample(pool, point, channel->sample);
    }
}

// Several signals are often wanted at the same times, and one kernel gives them all.
void probe_values(const Lane *lane, const Channel *channel, const double times[PIECE_POINTS],
                  double values[PIECE_POINTS]) {
    Probe *probe = &lane->pool->probe;
    const Excerpt *excerpt = pool_excerpt(lane->pool, channel->sample);
    bool at_hand = probe->level == channel->level && probe->sampled_lane == lane->index &&
                   (!probe->excerpt || probe->excerpt == excerpt);
    for (int point = PIECE_GAPS; at_hand && point >= 0; point--) {
        at_hand = probe->times[point] == times[point];
    }
    if (!at_hand) sample_at(lane, channel->level, excerpt, times, SHAKE_NOT);
    probe->sampled_lane = lane->index;
    probe->level = channel->level;
    read_channel(lane->pool, channel, values);
}

// The lower quartile of the changes, which a jump at this very place does not inflate.
static double change_when_shaken(const Lane *lane, const Channel *channel, double time,
                                 Shake shake) {
    double times[PIECE_POINTS];
    double values[PIECE_POINTS];
    for (int point = 0; point < PIECE_POINTS; point++) {
        times[point] = time;
    }
    sample_at(lane, channel->level, pool_excerpt(lane->pool, channel->sample), times, shake);
    read_channel(lane->pool, channel, values);
    double smallest[PIECE_POINTS / 4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (int point = 1; point < PIECE_POINTS; point++) {
        double change = fabs(values[point] - values[0]);
        for (int k = 0; k < PIECE_POINTS / 4; k++) {
            const double kept = smallest[k];
            smallest[k] = change < kept ? change : kept;
            change = change < kept ? kept : change;
        }
    }
    const double noise = smallest[PIECE_POINTS / 4 - 1] + 4 * DBL_EPSILON * fabs(values[0]);
    return noise < NEARLY_INFINITE ? noise : 0;
}

double probe_noise(const Lane *lane, const Channel *channel, double time) {
    return change_when_shaken(lane, channel, time, SHAKE_BY_TOLERANCE);
}

double probe_rounding(const Lane *lane, const Channel *channel, double time) {
    return change_when_shaken(lane, channel, time, SHAKE_BY_ROUNDING);
}

static void signal_values(const void *context, const double times[PIECE_POINTS],
                          double values[PIECE_POINTS]) {
    const LaneSignal *signal = context;
    probe_values(signal->lane, signal->channel, times, values);
}

static double signal_noise(const void *context, double time) {
    const LaneSignal *signal = context;
    return probe_noise(signal->lane, signal->channel, time);
}

static double signal_rounding(const void *context, double time, unsigned draw) {
    const LaneSignal *signal = context;
    const Lane *lane = signal->lane;
    const Step *step = &lane->pool->step;
    const double share = fmod(draw * M_SQRT1_2, 1);
    if (isnan(time)) time = step->begin[lane->index] + share * step->span[lane->index];
    Point point = probe_point(lane, time);
    const double plain = lane_value(lane, &signal->channel->formula, &point);
    point.shake = draw;
    const double change = lane_value(lane, &signal->channel->formula, &point) - plain;
    return isfinite(change) ? fabs(change) : 0;
}

const Sampled *lane_signal(LaneSignal *signal) {
    const Lane *lane = signal->lane;
    signal->sampled = (Sampled){signal_values,
                                signal_noise,
                                signal_rounding,
                                signal,
                                lane->pool->probe.chebyshev,
                                *lane_slot(lane, RUN_RTOL),
                                lane->pool->step.span[lane->index],
                                lane->pool->step.begin[lane->index]};
    return &signal->sampled;
}

void probe_piece(const Lane *lane, const Channel *channel, double from, double until,
                 Piece *piece) {
    sample_piece(LANE_SIGNAL(lane, channel), from, until, piece);
}
