#include "solve/dense/lanes/sample.h"

static void sample_node(Pool *pool, int level, int node, LaneSet lanes) {
    if (!lanes) return;
    Kernel *kernel = pool->system->samples.kernels[level];
    call_kernel_sparsely(pool, kernel, lanes, times_at(pool, kernel, pool->step.nodes.at[node]),
                         as_lanes(pool->step.y[node]), as_lanes(pool_samples(pool, node)),
                         pool->sample_count);
}

// One run that takes many short steps: calling the kernel would cost more than running it.
static void sample_later_nodes_at_once(Pool *pool, int level) {
    const Step *step = &pool->step;
    const int count = step->nodes.count - 1;
    Kernel *kernel = pool->system->samples.kernels[level];
    for (int node = 1; node <= count && kernel->uses_time; node++) {
        as_lanes(pool->probe.times)[node - 1] =
            *(const Lanes *)times_at(pool, kernel, step->nodes.at[node]);
    }
    pool->probe.level = -1;
    kernel_call(kernel, &(KernelCall){count, 0, pool->block, pool->sample_count, pool->batch.record,
                                      pool->probe.times, step->y[1], pool_samples(pool, 1),
                                      pool->registers});
}

void sample_nodes(Pool *pool, int level, LaneSet lanes) {
    // The first node's samples are those of the last step's end, unless the lane was disturbed.
    sample_node(pool, level, 0,
                level == 0 ? pool->batch.stale_samples & pool->batch.active : lanes);
    pool->batch.stale_samples = 0;
    if (pool->method->family == FAMILY_COSIMULATION) {
        if (lanes) sample_later_nodes_at_once(pool, level);
        return;
    }
    for (int node = 1; node < pool->step.nodes.count; node++) {
        sample_node(pool, level, node, lanes);
    }
}

void load_probe(const Lane *lane) {
    Lanes *frame = as_lanes(lane->pool->probe.frame);
    const double *record = lane->record;
    const Excerpt *excerpt = lane->pool->probe.excerpt;
    if (excerpt) {
        for (int i = 0; i < excerpt->slot_count; i++) {
            frame[excerpt->slots[i]] = lanes_of(record[excerpt->slots[i] * LANE_WIDTH]);
        }
        return;
    }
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

// The states of a vector or, if `place` is not -1, those of one of its lanes in every place.
LANES_INLINE Lanes at_node(const Pool *pool, int node, int entry, int place) {
    return place < 0 ? as_lanes(pool->step.y[node])[entry]
                     : lanes_of(pool->step.y[node][entry * LANE_WIDTH + place]);
}

LANES_INLINE void interpolate_nodes(const Pool *pool, int v, int place, Lanes share, Mask at_end,
                                    const Excerpt *only, Lanes *states, const int count) {
    Lanes basis[MOST_NODES];
    find_basis(&pool->step.nodes, share, basis, count);
    for (int k = 0, wanted = only ? only->state_count : pool->size; k < wanted; k++) {
        const int state = only ? only->states[k] : k;
        const int i = v * pool->size + state;
        const Lanes from = at_node(pool, 0, i, place);
        Lanes rise = lanes_of(0);
#pragma GCC unroll 9
        for (int j = 1; j < count; j++) {
            rise = lanes_fma(basis[j], at_node(pool, j, i, place) - from, rise);
        }
        states[state] = lanes_choose(at_end, at_node(pool, count - 1, i, place), from + rise);
    }
}

void interpolate_vector(const Pool *pool, int v, const double *share, double *states) {
    BY_NODES(pool, interpolate_nodes, v, -1, *(const Lanes *)share, (Mask){0},
             pool->probe.vector_excerpt, as_lanes(states));
}

static const Lanes *sample_probe(Pool *pool, int v, int count, const Excerpt *excerpt) {
    Probe *probe = &pool->probe;
    probe->level = -1;
    kernel_call(excerpt ? excerpt->kernel : pool->system->samples.kernels[0],
                &(KernelCall){count, 0, pool->size, pool->sample_count,
                              (double *)record_of(pool, v), probe->times, probe->states,
                              probe->samples, pool->registers});
    return as_lanes(probe->samples);
}

const Lanes *sample_at_times(Pool *pool, int v, Lanes time) {
    const Lanes share = (time - as_lanes(pool->step.begin)[v]) / as_lanes(pool->step.span)[v];
    const Mask at_end = (Mask)(time >= as_lanes(pool->step.end)[v]);
    Lanes *states = as_lanes(pool->probe.states);
    *as_lanes(pool->probe.times) = time;
    pool->stepper->interpolate_vector(pool, v, (const double *)&share, (double *)states);
    for (int i = 0; i < pool->size; i++) {
        states[i] = lanes_choose(at_end, last_node(pool)[v * pool->size + i], states[i]);
    }
    return sample_probe(pool, v, 1, NULL);
}

const Lanes *sample_shaken(Pool *pool, int v, double loosest) {
    const RecordLayout *layout = &pool->system->record;
    const Lanes *record = record_of(pool, v);
    *as_lanes(pool->probe.times) = as_lanes(pool->step.end)[v];
    for (int i = 0; i < pool->size; i++) {
        // From -2 to -1 or from 1 to 2, so that no two states' changes cancel.
        const unsigned scatter = (unsigned)(i + 1) * 2654435761U;
        const double factor = (scatter & 0x10000U ? 1 : -1) * (1 + scatter * 0x1p-32);
        const Lanes state = last_node(pool)[v * pool->size + i];
        const Lanes tolerance =
            lanes_fma(lanes_abs(state), lanes_lower(record[layout->rtol + i], lanes_of(loosest)),
                      record[layout->atol + i]);
        as_lanes(pool->probe.states)[i] = lanes_fma(tolerance, lanes_of(factor), state);
    }
    return sample_probe(pool, v, 1, NULL);
}

void sample_within_step(Pool *pool, int v, int sample, int count, const Lanes *places,
                        Lanes *values) {
    Probe *probe = &pool->probe;
    const Excerpt *excerpt = probe->vector_excerpt = pool_excerpt(pool, sample);
    for (int k = 0; k < count; k++) {
        const Lanes share = lanes_horner(places[k], lanes_of(0.5), 0.5);
        const Lanes elapsed = share * as_lanes(pool->step.span)[v];
        Lanes *states = as_lanes(probe->states) + k * pool->size;
        as_lanes(probe->times)[k] = as_lanes(pool->step.begin)[v] + elapsed;
        pool->stepper->interpolate_vector(pool, v, (const double *)&share, (double *)states);
    }
    probe->vector_excerpt = NULL;
    const Lanes *samples = sample_probe(pool, v, count, excerpt);
    for (int k = 0; k < count; k++) {
        values[k] = samples[k * pool->sample_count + sample];
    }
}

void interpolate_lane(const Lane *lane) {
    const Pool *pool = lane->pool;
    const Step *step = &pool->step;
    for (int v = 0; v < PIECE_POINTS / LANE_WIDTH; v++) {
        const Lanes time = as_lanes(pool->probe.times)[v];
        BY_NODES(pool, interpolate_nodes, lane->vector, lane->index & (LANE_WIDTH - 1),
                 (time - step->begin[lane->index]) / step->span[lane->index],
                 (Mask)(time >= step->end[lane->index]), pool->probe.excerpt,
                 as_lanes(pool->probe.states) + v * pool->size);
    }
}
