// A model that takes its own steps. Its values are joined by straight lines.
#include "solve/steppers/lanes/control.h"

static void create(Pool *pool) {
    (void)pool;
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
    const int last = step->nodes.count - 1;
    for (int i = 0; i < pool->size; i++) {
        const Lanes from = as_lanes(step->y[0])[i];
        const Lanes to = last_node(pool)[i] = lanes_of(present.states[i]);
        for (int node = 1; node < last; node++) {
            as_lanes(step->y[node])[i] = from + step->nodes.at[node] * (to - from);
        }
    }
    as_lanes(step->error)[0] = lanes_of(0);
}

const Stepper COSIMULATION_STEPPER = {.create = create,
                                      .cost = cost,
                                      .attempt = attempt,
                                      .interpolate_lane = interpolate_lane,
                                      .interpolate_vector = interpolate_vector,
                                      .takes_one_run = true};
