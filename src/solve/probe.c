#include "solve/probe.h"

#include "solve/lane_ops.h"
#include "solve/quadrature.h"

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
    return fabs(value) > PROBE_LIMIT ? copysign(PROBE_LIMIT, value) : value;
}

static void run_kernel(const Lane *lane, int level, int vectors) {
    Pool *pool = lane->pool;
    Probe *probe = &pool->probe;
    if (probe->lane != lane->index) pool->ops->load_probe(lane);
    probe->lane = lane->index;
    const KernelCall call = {vectors,       0,
                             pool->size,    pool->sample_count,
                             probe->frame,  probe->times,
                             probe->states, probe->samples,
                             pool->scratch};
    kernel_call(pool->problem->sample_kernels[level], &call);
}

void probe_states(const Lane *lane, const double times[PROBE_POINTS]) {
    Probe *probe = &lane->pool->probe;
    memcpy(probe->times, times, PROBE_POINTS * sizeof(double));
    probe->level = -1;
    lane->pool->ops->interpolate(lane);
}

Leaves probe_leaves(const Lane *lane, double time) {
    Leaves leaves = lane_leaves(lane);
    double times[PROBE_POINTS];
    for (int point = 0; point < PROBE_POINTS; point++) {
        times[point] = leaves.time = time;
    }
    probe_states(lane, times);
    for (int i = 0; i < lane->pool->size; i++) {
        lane->pool->formulas->states[i] = probe_state(lane->pool, 0, i);
    }
    return leaves;
}

// Signs that differ from point to point and from state to state.
static void shake_states(const Lane *lane) {
    Pool *pool = lane->pool;
    for (int i = 0; i < pool->size; i++) {
        const unsigned signs = (unsigned)(i + 1) * 2654435761U >> 9U;
        const double tolerance =
            *lane_slot(lane, pool->problem->atol + i) +
            *lane_slot(lane, pool->problem->rtol + i) * fabs(probe_state(pool, 0, i));
        for (int point = 1; point < PROBE_POINTS; point++) {
            *entry(pool, pool->probe.states, pool->size, point, i) +=
                signs >> (unsigned)point & 1U ? tolerance : -tolerance;
        }
    }
}

// Integrating uses the probe too, so all running integrals are found before any is put in place.
static void sample_at(const Lane *lane, int level, const double times[PROBE_POINTS], bool shaken) {
    Pool *pool = lane->pool;
    const Problem *problem = pool->problem;
    if (level > 0 && level == problem->trace_level) {
        probe_states(lane, times);
        run_kernel(lane, level, pool->probe.vectors);
        return;
    }
    double *running = pool->probe.running + level * problem->watch_count * PROBE_POINTS;
    for (int i = 0; level > 0 && i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        if (watch->running >= 0 && watch->level < level)
            running_integral(lane, watch, times, running + i * PROBE_POINTS);
    }
    probe_states(lane, times);
    if (shaken) shake_states(lane);
    for (int i = 0; level > 0 && i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        for (int point = 0; watch->running >= 0 && point < PROBE_POINTS; point++) {
            *entry(pool, pool->probe.samples, pool->sample_count, point, watch->running) =
                running[i * PROBE_POINTS + point];
        }
    }
    run_kernel(lane, 0, pool->probe.vectors);
    if (level > 0) run_kernel(lane, level, pool->probe.vectors);
}

static void read_channel(const Pool *pool, Channel channel, double values[PROBE_POINTS]) {
    for (int point = 0; point < PROBE_POINTS; point++) {
        values[point] = probe_sample(pool, point, channel.sample);
    }
}

void probe_values(const Lane *lane, Channel channel, const double times[PROBE_POINTS],
                  double values[PROBE_POINTS]) {
    sample_at(lane, channel.level, times, false);
    read_channel(lane->pool, channel, values);
}

void probe_piece(const Lane *lane, Channel channel, double from, double until, Piece *piece) {
    Probe *probe = &lane->pool->probe;
    for (int point = 0; point < PIECE_GAPS; point++) {
        piece->time[point] = from + probe->chebyshev->at[point] * (until - from);
    }
    piece->time[PIECE_GAPS] = until;
    const bool at_hand = probe->lane == lane->index && probe->level == channel.level &&
                         probe->from == from && probe->until == until;
    if (!at_hand) sample_at(lane, channel.level, piece->time, false);
    probe->from = from;
    probe->until = until;
    probe->level = channel.level;
    read_channel(lane->pool, channel, piece->value);
    piece_fit(piece, probe->chebyshev);
}

// The lower quartile of the changes, which a jump at this very place does not inflate.
double probe_noise(const Lane *lane, Channel channel, double time) {
    double times[PROBE_POINTS];
    double values[PROBE_POINTS];
    for (int point = 0; point < PROBE_POINTS; point++) {
        times[point] = time;
    }
    sample_at(lane, channel.level, times, true);
    read_channel(lane->pool, channel, values);
    double smallest[PROBE_POINTS / 4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (int point = 1; point < PROBE_POINTS; point++) {
        double change = fabs(values[point] - values[0]);
        for (int k = 0; k < PROBE_POINTS / 4; k++) {
            const double kept = smallest[k];
            smallest[k] = change < kept ? change : kept;
            change = change < kept ? kept : change;
        }
    }
    const double noise = smallest[PROBE_POINTS / 4 - 1] + 4 * DBL_EPSILON * fabs(values[0]);
    return noise < 1e-20 * PROBE_LIMIT ? noise : 0;
}

void probe_present(const Lane *lane) {
    Pool *pool = lane->pool;
    Probe *probe = &pool->probe;
    for (int place = 0; place < pool->width; place++) {
        probe->times[place] = *lane_slot(lane, RUN_TIME);
    }
    for (int i = 0; i < pool->size; i++) {
        const double value = *lane_state(lane, 0, i);
        for (int place = 0; place < pool->width; place++) {
            probe->states[i * pool->width + place] = value;
        }
    }
    probe->lane = -1;
    probe->level = -1;
    run_kernel(lane, 0, 1);
}
