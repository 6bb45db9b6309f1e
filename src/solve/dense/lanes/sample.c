#include "solve/dense/lanes/sample.h"

static void sample_node(Pool *pool, int level, int node, LaneSet lanes) {
    if (!lanes) return;
    Kernel *kernel = pool->system->samples.kernels[level];
    call_kernel(pool, kernel, lanes, times_at(pool, kernel, pool->step.nodes.at[node]),
                as_lanes(pool->step.y[node]), as_lanes(pool_samples(pool, node)),
                pool->sample_count);
}

void sample_nodes(Pool *pool, int level, LaneSet lanes) {
    // The first node's samples are those of the last step's end, unless the lane was disturbed.
    sample_node(pool, level, 0,
                level == 0 ? pool->batch.stale_samples & pool->batch.active : lanes);
    pool->batch.stale_samples = 0;
    for (int node = 1; node < pool->step.nodes.count; node++) {
        sample_node(pool, level, node, lanes);
    }
}

void load_probe(const Lane *lane) {
    Lanes *frame = as_lanes(lane->pool->probe.frame);
    const double *record = lane->record;
    for (int slot = RUN_SLOTS, end = lane->pool->system->record.kernel_slots; slot < end; slot++) {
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
    find_basis(&pool->step.nodes, share, basis, count);
    for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
        const Lanes from = as_lanes(pool->step.y[0])[i];
        Lanes rise = lanes_of(0);
#pragma GCC unroll 9
        for (int j = 1; j < count; j++) {
            rise = lanes_fma(basis[j], as_lanes(pool->step.y[j])[i] - from, rise);
        }
        states[state] = from + rise;
    }
}

void interpolate_vector(const Pool *pool, int v, const double *share, double *states) {
    if (pool->step.nodes.count == MOST_NODES) {
        interpolate_nodes(pool, v, *(const Lanes *)share, as_lanes(states), MOST_NODES);
    } else {
        interpolate_nodes(pool, v, *(const Lanes *)share, as_lanes(states), 5);
    }
}

void sample_within_step(Pool *pool, int v, int sample, int count, const Lanes *places,
                        Lanes *values) {
    Probe *probe = &pool->probe;
    probe->level = -1;
    for (int k = 0; k < count; k++) {
        const Lanes share = lanes_horner(places[k], lanes_of(0.5), 0.5);
        const Lanes elapsed = share * as_lanes(pool->step.span)[v];
        Lanes *states = as_lanes(probe->states) + k * pool->size;
        as_lanes(probe->times)[k] = as_lanes(pool->step.begin)[v] + elapsed;
        pool->stepper->interpolate_vector(pool, v, (const double *)&share, (double *)states);
    }
    kernel_call(pool->system->samples.kernels[0],
                &(KernelCall){count, 0, pool->size, pool->sample_count,
                              (double *)record_of(pool, v), probe->times, probe->states,
                              probe->samples, pool->registers});
    for (int k = 0; k < count; k++) {
        values[k] = as_lanes(probe->samples)[k * pool->sample_count + sample];
    }
}

LANES_INLINE void interpolate_times(const Lane *lane, Lanes time, Lanes *states, const int count) {
    const Pool *pool = lane->pool;
    Lanes basis[MOST_NODES];
    find_basis(&pool->step.nodes,
               (time - pool->step.begin[lane->index]) / pool->step.span[lane->index], basis, count);
    const Mask at_end = (Mask)(time >= pool->step.end[lane->index]);
    const int first = lane->vector * pool->size * LANE_WIDTH + lane->place;
    for (int i = 0, at = first; i < pool->size; i++, at += LANE_WIDTH) {
        const double from = pool->step.y[0][at];
        Lanes rise = lanes_of(0);
#pragma GCC unroll 9
        for (int j = 1; j < count; j++) {
            rise = lanes_fma(basis[j], lanes_of(pool->step.y[j][at] - from), rise);
        }
        states[i] = lanes_choose(at_end, lanes_of(pool->step.y[count - 1][at]), from + rise);
    }
}

void interpolate_lane(const Lane *lane) {
    const Pool *pool = lane->pool;
    for (int v = 0; v < PIECE_POINTS / LANE_WIDTH; v++) {
        const Lanes time = as_lanes(pool->probe.times)[v];
        Lanes *states = as_lanes(pool->probe.states) + v * pool->size;
        if (pool->step.nodes.count == MOST_NODES) {
            interpolate_times(lane, time, states, MOST_NODES);
        } else {
            interpolate_times(lane, time, states, 5);
        }
    }
}
