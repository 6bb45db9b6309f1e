// Gauss-Legendre steps. The stages are iterated until rounding ends their progress, since anything
// less would make the energy drift.
#include "solve/steppers/lanes/stages.h"

enum { MOST_ITERATIONS = 100, RESULT_TERMS = 2 };
// A change below this share of the states may be rounding.
static const double ROUNDING = 1e-12;

// The pool's stages: the slope at the start, those of the method, and the slope at the end.
static void create(Pool *pool) {
    const Tableau *tableau = pool->method->tableau;
    stages_new(pool, sizeof(Stages), tableau->stages + 2, RESULT_TERMS + 1);
    for (int i = 0; i <= tableau->stages; i++) {
        const double *own = i < tableau->stages ? tableau->a[i] : tableau->b;
        const double weights[] = {0, own[0], own[1]};
        stages_of(pool)->sums[i < tableau->stages ? i : RESULT_TERMS] =
            combination_of(pool, weights, tableau->stages + 1);
    }
}

// Moves the points of the lanes that still iterate, and adds how far to `change`.
static void move_points(Pool *pool, int stage, LaneSet moving, Lanes *change) {
    Lanes *points = work_of(pool, stage);
    Lanes *next = work_of(pool, 2);
    combine(pool, &stages_of(pool)->sums[stage], as_lanes(pool->step.y[0]), stages_of(pool)->scales,
            next);
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Mask mask = mask_of(moving, v);
        Lanes sum = stage == 0 ? lanes_of(0) : change[v];
        for (int i = v * pool->size; i < (v + 1) * pool->size; i++) {
            sum += lanes_abs(next[i] - points[i]);
            points[i] = lanes_choose(mask, next[i], points[i]);
        }
        change[v] = sum;
    }
}

static Lanes size_of_state(const Pool *pool, int v) {
    Lanes size = lanes_of(0);
    for (int i = v * pool->size; i < (v + 1) * pool->size; i++) {
        size += lanes_abs(as_lanes(pool->step.y[0])[i]) + lanes_abs(work_of(pool, 0)[i]);
    }
    return size;
}

// The change alternates between positions and velocities, so progress is judged over two rounds.
static void iterate(Pool *pool) {
    const Tableau *tableau = pool->method->tableau;
    Lanes *change = as_lanes(pool->step.error);
    Lanes earlier[2][MOST_LANES / LANE_WIDTH];
    LaneSet moving = pool->batch.active;
    for (int round = 0; moving && round < MOST_ITERATIONS; round++) {
        for (LaneSet lanes = moving; lanes;) {
            pool->batch.runs[take_lane(&lanes)]->evaluations += tableau->stages;
        }
        for (int stage = 0; stage < tableau->stages; stage++) {
            move_points(pool, stage, moving, change);
        }
        for (int stage = 0; stage < tableau->stages; stage++) {
            evaluate_rates(pool, tableau->c[stage], work_of(pool, stage),
                           stage_of(pool, 1 + stage));
        }
        for (int v = 0; v < pool->batch.vectors && round > 0; v++) {
            Mask done = ~(Mask)(change[v] > 0);
            if (round > 2) {
                done |= (Mask)(change[v] >= earlier[round % 2][v]) &
                        (Mask)(change[v] < ROUNDING * size_of_state(pool, v));
            }
            earlier[round % 2][v] = change[v];
            moving &= ~set_of(done, v);
        }
    }
    pool->step.abandoned = moving;
}

static void attempt(Pool *pool) {
    plan_scaled_step(pool);
    for (int stage = 1; stage <= pool->method->tableau->stages; stage++) {
        for (int i = 0; i < pool->batch.vectors * pool->size; i++) {
            stage_of(pool, stage)[i] = stage_of(pool, 0)[i];
        }
    }
    iterate(pool);
    combine(pool, &stages_of(pool)->sums[RESULT_TERMS], as_lanes(pool->step.y[0]),
            stages_of(pool)->scales, last_node(pool));
    require_finite(pool);
}

static Lanes *end_slopes(const Pool *pool) {
    return stage_of(pool, pool->method->tableau->stages + 1);
}

// Hermite's cubic.
static void fill_nodes(Pool *pool) {
    const Lanes *from = as_lanes(pool->step.y[0]);
    const Lanes *to = last_node(pool);
    evaluate_rates(pool, 1, to, end_slopes(pool));
    for (int node = 1; node + 1 < pool->step.nodes.count; node++) {
        const double s = pool->step.nodes.at[node];
        for (int i = 0; i < pool->batch.vectors * pool->size; i++) {
            const Lanes slopes =
                s * (1 - s) * ((1 - s) * stage_of(pool, 0)[i] - s * end_slopes(pool)[i]);
            as_lanes(pool->step.y[node])[i] = from[i] + (s * s * (3 - 2 * s) * (to[i] - from[i]) +
                                                         stages_of(pool)->scales[i] * slopes);
        }
    }
}

static void carry_over(Pool *pool, bool nodes_filled) {
    carry_slopes(pool, nodes_filled ? end_slopes(pool) : NULL);
}

static StepCost cost(const System *system, const Method *method) {
    return (StepCost){system->size * (method->tableau->step_stages + 4), 0,
                      system->size * tableau_operations(method->tableau)};
}

const Stepper COLLOCATION_STEPPER = {create, NULL,       cost,       attempt,
                                     NULL,   fill_nodes, carry_over, INTERPOLATES_NODES};
