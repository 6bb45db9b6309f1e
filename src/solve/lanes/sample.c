// Signals at the nodes of every lane's step, and one lane's states at any times.
#include "solve/lanes/common.h"

static void sample_node(Pool *pool, int level, int node, LaneSet lanes) {
    if (!lanes) return;
    Kernel *kernel = pool->problem->sample_kernels[level];
    call_kernel(pool, kernel, lanes, times_at(pool, kernel, pool->nodes.at[node]),
                as_lanes(pool->y[node]), as_lanes(pool_samples(pool, node)), pool->sample_count);
}

void sample_nodes(Pool *pool, int level, LaneSet lanes) {
    // The first node's samples are those of the last step's end, unless the lane was disturbed.
    sample_node(pool, level, 0, level == 0 ? pool->stale_samples & pool->active : lanes);
    pool->stale_samples = 0;
    for (int node = 1; node < pool->nodes.count; node++) {
        sample_node(pool, level, node, lanes);
    }
}

void load_probe(const Lane *lane) {
    Lanes *frame = as_lanes(lane->pool->probe.frame);
    const double *record = lane->record;
    for (int slot = RUN_SLOTS, end = lane->pool->problem->kernel_slots; slot < end; slot++) {
        frame[slot] = lanes_of(record[slot * LANE_WIDTH]);
    }
}

// Lagrange's polynomials, but for the first. They are used on the rises from the first node, so
// that a constant stays exactly constant.
LANES_INLINE void find_basis(const Nodes *nodes, Lanes share, Lanes *basis, const int count) {
    Lanes product = lanes_of(1);
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        basis[j] = product * nodes->lagrange[j];
        product *= share - nodes->at[j];
    }
    product = lanes_of(1);
#pragma GCC unroll 9
    for (int j = count - 1; j > 0; j--) {
        basis[j] *= product;
        product *= share - nodes->at[j];
    }
}

LANES_INLINE void interpolate_nodes(const Pool *pool, int v, Lanes share, Lanes *states,
                                    const int count) {
    Lanes basis[MOST_NODES];
    find_basis(&pool->nodes, share, basis, count);
    for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
        const Lanes from = as_lanes(pool->y[0])[i];
        Lanes rise = lanes_of(0);
#pragma GCC unroll 9
        for (int j = 1; j < count; j++) {
            rise = lanes_fma(basis[j], as_lanes(pool->y[j])[i] - from, rise);
        }
        states[state] = from + rise;
    }
}

void sample_within_step(Pool *pool, int v, int sample, int count, const Lanes *places,
                        Lanes *values) {
    Probe *probe = &pool->probe;
    probe->level = -1;
    for (int k = 0; k < count; k++) {
        const Lanes share = lanes_horner(places[k], lanes_of(0.5), 0.5);
        const Lanes elapsed = share * as_lanes(pool->span)[v];
        Lanes *states = as_lanes(probe->states) + k * pool->size;
        as_lanes(probe->times)[k] = as_lanes(pool->begin)[v] + elapsed;
        if (pool->series) {
            sum_series(pool, v, elapsed, states);
        } else if (pool->nodes.count == MOST_NODES) {
            interpolate_nodes(pool, v, share, states, MOST_NODES);
        } else {
            interpolate_nodes(pool, v, share, states, 5);
        }
    }
    kernel_call(pool->problem->sample_kernels[0],
                &(KernelCall){count, 0, pool->size, pool->sample_count,
                              (double *)record_of(pool, v), probe->times, probe->states,
                              probe->samples, pool->scratch});
    for (int k = 0; k < count; k++) {
        values[k] = as_lanes(probe->samples)[k * pool->sample_count + sample];
    }
}

LANES_INLINE void interpolate_vector(const Lane *lane, Lanes time, Lanes *states, const int count) {
    const Pool *pool = lane->pool;
    Lanes basis[MOST_NODES];
    find_basis(&pool->nodes, (time - pool->begin[lane->index]) / pool->span[lane->index], basis,
               count);
    const Mask at_end = (Mask)(time >= pool->end[lane->index]);
    const int first = lane->vector * pool->size * LANE_WIDTH + lane->place;
    for (int i = 0, at = first; i < pool->size; i++, at += LANE_WIDTH) {
        const double from = pool->y[0][at];
        Lanes rise = lanes_of(0);
#pragma GCC unroll 9
        for (int j = 1; j < count; j++) {
            rise = lanes_fma(basis[j], lanes_of(pool->y[j][at] - from), rise);
        }
        states[i] = lanes_choose(at_end, lanes_of(pool->y[count - 1][at]), from + rise);
    }
}

void interpolate_lane(const Lane *lane) {
    const Pool *pool = lane->pool;
    if (pool->series) {
        interpolate_series(lane);
        return;
    }
    for (int v = 0; v < PROBE_POINTS / LANE_WIDTH; v++) {
        const Lanes time = as_lanes(pool->probe.times)[v];
        Lanes *states = as_lanes(pool->probe.states) + v * pool->size;
        if (pool->nodes.count == MOST_NODES) {
            interpolate_vector(lane, time, states, MOST_NODES);
        } else {
            interpolate_vector(lane, time, states, 5);
        }
    }
}
