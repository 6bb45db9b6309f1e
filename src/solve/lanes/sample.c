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

// Lagrange's form on the rises from the first node, so that a constant stays exactly constant.
LANES_INLINE void interpolate_vector(const Lane *lane, Lanes time, Lanes *states, const int count) {
    const Pool *pool = lane->pool;
    const Lanes share = (time - pool->begin[lane->index]) / pool->span[lane->index];
    Lanes basis[MOST_NODES];
    Lanes product = lanes_of(1);
#pragma GCC unroll 9
    for (int j = 0; j < count; j++) {
        basis[j] = product * pool->nodes.lagrange[j];
        product *= share - pool->nodes.at[j];
    }
    product = lanes_of(1);
#pragma GCC unroll 9
    for (int j = count - 1; j > 0; j--) {
        basis[j] *= product;
        product *= share - pool->nodes.at[j];
    }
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
