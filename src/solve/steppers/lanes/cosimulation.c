// A model that takes its own steps. Its values are joined by straight lines.
#include "solve/steppers/lanes/control.h"

// The nodes lie a block apart, so that one call of a kernel can sample them all.
static void create(Pool *pool) {
    Lanes *nodes = as_lanes(pool_blocks(pool, pool->step.nodes.count));
    for (int node = 0; node < pool->step.nodes.count; node++) {
        pool->step.y[node] = (double *)(nodes + node * pool->block);
    }
}

static StepCost cost(const System *system, const Method *method) {
    (void)system, (void)method;
    return (StepCost){.evaluations = 1};
}

static void attempt(Pool *pool) {
    const HiddenState *hidden = &pool->system->hidden;
    const Lane lane = pool_lane(pool, 0);
    Step *step = &pool->step;
    note_beginning(pool);
    plan_end(pool);
    const Present present = {lane_point(&lane), pool->scratch->record, pool->scratch->states,
                             false};
    const double reached = hidden->advance(hidden->context, &present, step->end[0]);
    if (reached < step->end[0]) {
        step->end[0] = reached;
        step->span[0] = reached - step->begin[0];
    }
    for (int i = 0; i < pool->size; i++) {
        last_node(pool)[i] = lanes_of(present.states[i]);
    }
    as_lanes(step->error)[0] = lanes_of(0);
}

static void fill_nodes(Pool *pool) {
    const Step *step = &pool->step;
    for (int i = 0; i < pool->size; i++) {
        const Lanes from = as_lanes(step->y[0])[i];
        const Lanes rise = last_node(pool)[i] - from;
        for (int node = 1; node + 1 < step->nodes.count; node++) {
            as_lanes(step->y[node])[i] = from + step->nodes.at[node] * rise;
        }
    }
}

const Stepper COSIMULATION_STEPPER = {.create = create,
                                      .cost = cost,
                                      .attempt = attempt,
                                      .fill_nodes = fill_nodes,
                                      .interpolate_lane = interpolate_lane,
                                      .interpolate_vector = interpolate_vector,
                                      .takes_one_run = true};
