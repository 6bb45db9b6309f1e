// Rosenbrock steps for M y' = f with algebraic rows; see the form in tableau.h.
#include "solve/steppers/lanes/stages.h"
#include "solve/steppers/lanes/step_matrix.h"
#include "system/rosenbrock_layout.h"

#include <math.h>

// The workspace's sums.
enum {
    POINT_TERMS = 0,
    COUPLING_TERMS = MOST_STAGES,
    NODE_TERMS = 2 * MOST_STAGES,
    ALL_TERMS = NODE_TERMS + MOST_NODES
};

typedef struct RosenbrockWorkspace {
    Stages stages;
    StepMatrix matrix;
    RosenbrockStage rows[MOST_STAGES];
    LaneSet instant; // where the step is too short for the clock
} RosenbrockWorkspace;

LANES_INLINE RosenbrockWorkspace *own(const Pool *pool) {
    return pool->workspace;
}

// At the checked node, the interpolant may be out by this many tolerances.
static const double DENSE_ALLOWANCE = 2;

// For rounding_noise: a share of the longest step, a number of steps, a share of a state, and a
// factor on its tolerance.
static const double CAUGHT_STEP = 1e-6;
static const double STEPS_BEFORE_CAUGHT = 2e4;
static const double NOISE_OF_A_STATE = 64 * DBL_EPSILON;
static const double MOST_LET_OFF = 1e5;
static const double NOTED_ERROR = 2; // in tolerances

// Of the time (hard/stiff/faster_than_the_clock).
static const double INSTANT = 64 * SHORTEST_STEP;

static Combination terms_of(const Pool *pool, const double *weights, int count) {
    StageWeights shifted = {0};
    for (int j = 0; j < count; j++) {
        shifted[j + 1] = weights[j];
    }
    return combination_of(pool, shifted, count + 1);
}

LANES_INLINE Lanes *after_stages(const Pool *pool, int which) {
    return stage_of(pool, pool->method->rosenbrock->stages + 1 + which);
}

static void create(Pool *pool) {
    const Rosenbrock *method = pool->method->rosenbrock;
    const Nodes *nodes = &pool->step.nodes;
    const int count = method->stages;
    const int spare = count + 1 + STIFF_STAGES;
    Combination *sums = stages_new(pool, sizeof(RosenbrockWorkspace), spare + 1, ALL_TERMS)->sums;
    own(pool)->matrix = step_matrix_new(pool);
    for (int i = 1; i <= count; i++) {
        own(pool)->rows[i] = rosenbrock_stage(method, i, nodes->at[CHECKED_NODE]);
        sums[POINT_TERMS + i] = terms_of(pool, own(pool)->rows[i].point, i);
        sums[COUPLING_TERMS + i] = terms_of(pool, own(pool)->rows[i].coupling, i);
        share_loads(pool, &sums[POINT_TERMS + i], &sums[COUPLING_TERMS + i], spare);
    }
    for (int node = CHECKED_NODE + 1; node + 1 < nodes->count; node++) {
        const RosenbrockStage row = rosenbrock_stage(method, count, nodes->at[node]);
        sums[NODE_TERMS + node] = terms_of(pool, row.point, count);
    }
    pool->step.y[nodes->count - 1] = (double *)after_stages(pool, STIFF_POINT);
    pool->step.y[CHECKED_NODE] = (double *)after_stages(pool, STIFF_NODE);
}

// The scale is 1/h for a differential state and 0 for an algebraic one.
static void build_matrix(Pool *pool) {
    const System *system = pool->system;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes inverse = 1.0 / as_lanes(pool->step.span)[v];
        Lanes *scales = stages_of(pool)->scales + v * pool->size;
        for (int i = 0; i < pool->size; i++) {
            scales[i] = inverse;
        }
        for (int k = 0; k < system->algebraic.count; k++) {
            scales[system->algebraic.states[k]] = lanes_of(0);
        }
    }
    step_matrix_factorise(pool, &own(pool)->matrix);
}

// M*rates + share*h*df/dt, which is `rates` itself for most models.
static const Lanes *right_side(const Pool *pool, const Lanes *rates, double share) {
    const JacobianPlan *jacobian = &pool->system->jacobian;
    const bool timed = jacobian->time_output >= 0 && share != 0;
    if (jacobian->mass.count == 0 && !timed) return rates;
    const Nonzero *mass = jacobian->mass.entries;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *matrix = own(pool)->matrix.entries + v * jacobian->outputs;
        const Lanes *in = rates + v * pool->size;
        Lanes *out = work_of(pool, 2) + v * pool->size;
        for (int i = 0; i < pool->size; i++) {
            out[i] = in[i];
        }
        for (int e = 0; e < jacobian->mass.count; e++) {
            const Lanes before =
                e > 0 && mass[e - 1].row == mass[e].row ? out[mass[e].row] : lanes_of(0);
            out[mass[e].row] =
                lanes_fma(matrix[jacobian->mass_output + e], in[mass[e].column], before);
        }
        for (int i = 0; timed && i < pool->size; i++) {
            out[i] = lanes_fma(share * as_lanes(pool->step.span)[v],
                               matrix[jacobian->time_output + i], out[i]);
        }
    }
    return work_of(pool, 2);
}

// Rounding the states shakes a very stiff spring's velocity, most of all in steps as short as its
// period. A run that is caught there must be let off that noise, or its steps could never grow.
static LaneSet caught_lanes(const Pool *pool) {
    LaneSet caught = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *record = record_of(pool, v);
        caught |= set_of((Mask)(as_lanes(pool->step.span)[v] < CAUGHT_STEP * record[RUN_MAX_STEP]) &
                             (Mask)(record[RUN_STEPS] > STEPS_BEFORE_CAUGHT),
                         v);
    }
    return caught & pool->batch.active;
}

// An algebraic state is no more exact than its equations' terms, however short the step. Where it
// passes through zero among large ones, that can be more than its tolerance.
static LaneSet drowned_lanes(const Pool *pool) {
    const System *system = pool->system;
    LaneSet drowned = 0;
    for (int v = 0; v < pool->batch.vectors && system->algebraic.count > 0; v++) {
        const Lanes *y = as_lanes(pool->step.y[0]) + v * pool->size;
        const Lanes *record = record_of(pool, v);
        Lanes largest = lanes_of(0);
        Lanes tightest = lanes_of(INFINITY);
        for (int i = 0; i < pool->size; i++) {
            largest = lanes_higher(lanes_abs(y[i]), largest);
        }
        for (const int *i = system->algebraic.states;
             i < system->algebraic.states + system->algebraic.count; i++) {
            tightest = lanes_lower(lanes_fma(lanes_abs(y[*i]), record[system->record.rtol + *i],
                                             record[system->record.atol + *i]),
                                   tightest);
        }
        drowned |= set_of((Mask)(tightest < NOISE_OF_A_STATE * largest), v);
    }
    return drowned & pool->batch.active;
}

// By state. Of a lane that is not caught, only the algebraic ones have any.
static const Lanes *rounding_noise(Pool *pool, LaneSet caught, LaneSet drowned) {
    const JacobianPlan *jacobian = &pool->system->jacobian;
    const SparsePattern *p = &jacobian->pattern;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *matrix = own(pool)->matrix.entries + v * jacobian->outputs;
        const Lanes *y = as_lanes(pool->step.y[0]) + v * pool->size;
        for (int k = 0; k < p->size; k++) {
            Lanes sum = lanes_of(0);
            for (int e = p->start[k]; e < p->start[k + 1]; e++) {
                if (e != p->diagonal[k]) sum += lanes_abs(matrix[e] * y[p->column[e]]);
            }
            work_of(pool, 1)[v * pool->size + p->order[k]] =
                lanes_choose(mask_of(caught | drowned, v), sum * NOISE_OF_A_STATE, lanes_of(0));
        }
    }
    step_matrix_solve(pool, &own(pool)->matrix, work_of(pool, 1), work_of(pool, 2), false);
    Lanes *noise = work_of(pool, 2);
    for (int i = 0; i < pool->batch.vectors * pool->size; i++) {
        const Mask is_algebraic = (Mask)(stages_of(pool)->scales[i] == 0);
        noise[i] =
            lanes_choose(mask_of(caught, i / pool->size) | is_algebraic, noise[i], lanes_of(0));
    }
    return noise;
}

// Marks the runs whose step passes only because it is let off, and by more than a little.
static void note_let_off(Pool *pool, int v, LaneSet caught, Lanes strict_error) {
    const Mask let_off = (Mask)(strict_error * error_share(pool) > NOTED_ERROR * NOTED_ERROR) &
                         (Mask)(as_lanes(pool->step.error)[v] <= 1.0);
    for (LaneSet lanes = set_of(let_off, v) & caught; lanes;)
        pool_lane(pool, take_lane(&lanes)).run->was_let_off = true;
}

// Completes the step, and leaves each state's weight in work[1].
static void estimate_error(Pool *pool, const Lanes *noise, LaneSet caught) {
    const Lanes *inside = after_stages(pool, STIFF_DEFECT);
    const Lanes *at_end = stage_of(pool, pool->method->rosenbrock->stages);
    const Lanes *from = as_lanes(pool->step.y[0]);
    Lanes *to = last_node(pool);
    Lanes *weights = work_of(pool, 1);
    own(pool)->instant = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *record = record_of(pool, v);
        Lanes error = lanes_of(0);
        Lanes inner = lanes_of(0);
        Lanes strict = lanes_of(0);
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            to[i] += at_end[i];
            weights[i] = weight_of(pool, record, state, from[i], to[i]);
            Lanes weight = weights[i];
            if (noise) {
                strict = lanes_fma(at_end[i] * weight, at_end[i] * weight, strict);
                weight /= lanes_lower(lanes_fma(lanes_abs(noise[i]), weight, lanes_of(1)),
                                      lanes_of(MOST_LET_OFF));
            }
            const Lanes share = lanes_fma(to[i], lanes_of(0), at_end[i]) * weight;
            error = lanes_fma(share, share, error);
            inner = lanes_fma(inside[i] * weight, inside[i] * weight, inner);
        }
        // A transient that is faster than the clock can resolve is crossed in a straight line.
        const Mask instant =
            (Mask)(as_lanes(pool->step.span)[v] < INSTANT * lanes_abs(record[RUN_TIME]));
        inner =
            lanes_choose(instant, lanes_of(0), inner * (1 / (DENSE_ALLOWANCE * DENSE_ALLOWANCE)));
        own(pool)->instant |= set_of(instant, v);
        as_lanes(pool->step.error)[v] =
            lanes_taint(error, lanes_higher(error, inner)) * error_share(pool);
        if (noise) note_let_off(pool, v, caught, strict);
    }
}

// One round of the power method a step, by differences, measured in tolerances.
static void estimate_stiffness(Pool *pool) {
    const System *system = pool->system;
    const Lanes *weights = work_of(pool, 1);
    Lanes *nearby = work_of(pool, 0);
    Lanes *response = work_of(pool, 2);
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *record = record_of(pool, v);
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            const Lanes y = as_lanes(pool->step.y[0])[i];
            const Lanes tolerance = lanes_fma(lanes_abs(y), record[system->record.rtol + state],
                                              record[system->record.atol + state]);
            // The constant keeps every mode present.
            nearby[i] = lanes_fma(record[system->record.direction + state] + 0.01 * (1 + state % 3),
                                  tolerance, y);
        }
    }
    evaluate_rates(pool, 0, nearby, response);
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes *record = record_of(pool, v);
        Lanes *direction = record + system->record.direction;
        Lanes radius = lanes_of(1e-100);
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            const Lanes change = (response[i] - stage_of(pool, 0)[i]) * weights[i];
            direction[state] = lanes_choose(lanes_nan(change * 0.0), lanes_of(0), change);
            radius = lanes_higher(lanes_abs(direction[state]), radius);
        }
        const Lanes inverse = 1.0 / radius;
        for (int state = 0; state < pool->size; state++) {
            direction[state] *= inverse;
        }
        // For an oscillation, two rounds' estimates are too high and too low by the same factor.
        const Lanes reach =
            as_lanes(pool->step.span)[v] * (1 / system->methods[METHOD_PLAIN]->tableau->stability);
        as_lanes(pool->step.stiffness)[v] = (reach * radius) * (reach * record[RUN_RADIUS]);
        record[RUN_RADIUS] = radius;
    }
}

// A stiffly accurate method can stride over a fast state's whole motion and still end on it, so
// its estimate says nothing about the inside of the step. The stage after the last does.
static void take_stages(Pool *pool) {
    const Rosenbrock *method = pool->method->rosenbrock;
    const Stages *stages = stages_of(pool);
    StepMatrix *matrix = &own(pool)->matrix;
    build_matrix(pool);
    step_matrix_solve(pool, matrix, right_side(pool, stage_of(pool, 0), method->d[0]),
                      stage_of(pool, 1), true);
    Lanes *rates = work_of(pool, 1);
    for (int i = 1; i <= method->stages; i++) {
        const RosenbrockStage *row = &own(pool)->rows[i];
        Lanes *point = after_stages(pool, i < method->stages ? STIFF_POINT : STIFF_NODE);
        combine(pool, &stages->sums[POINT_TERMS + i], as_lanes(pool->step.y[0]), NULL, point);
        evaluate_rates(pool, row->c, point, rates);
        combine(pool, &stages->sums[COUPLING_TERMS + i], rates, stages->scales, rates);
        step_matrix_solve(pool, matrix, right_side(pool, rates, row->d), stage_of(pool, i + 1),
                          false);
    }
}

// The same by one kernel. False if it cannot be used.
static bool take_stages_at_once(Pool *pool) {
    const JacobianPlan *jacobian = &pool->system->jacobian;
    if (!jacobian->step_kernel || jacobian->step_block != pool->block ||
        !optional_kernel_is_compiled(jacobian->step_kernel, pool->batch.vectors))
        return false;
    for (int v = 0; v < pool->batch.vectors; v++) {
        after_stages(pool, STIFF_SPAN)[v * pool->size] = as_lanes(pool->step.span)[v];
        after_stages(pool, STIFF_END)[v * pool->size] = as_lanes(pool->step.end)[v];
    }
    call_kernel(pool, jacobian->step_kernel, pool->batch.active, pool->step.begin,
                as_lanes(pool->step.y[0]), stage_of(pool, 0), pool->size);
    LaneSet poor = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        poor |= set_of((Mask)(after_stages(pool, STIFF_POOR)[v * pool->size] != 0), v);
    }
    return !(poor & pool->batch.active);
}

static void attempt(Pool *pool) {
    plan_step(pool);
    for (int v = 0; v < pool->batch.vectors; v++) {
        record_of(pool, v)[RUN_SHIFT] =
            (1.0 / as_lanes(pool->step.span)[v]) * (1 / pool->method->rosenbrock->gamma);
    }
    const LaneSet caught = caught_lanes(pool);
    const LaneSet drowned = drowned_lanes(pool);
    if (caught || drowned || !take_stages_at_once(pool)) take_stages(pool);
    estimate_error(pool, caught || drowned ? rounding_noise(pool, caught, drowned) : NULL, caught);
}

static void fill_nodes(Pool *pool) {
    for (int node = CHECKED_NODE + 1; node + 1 < pool->step.nodes.count; node++) {
        combine(pool, &stages_of(pool)->sums[NODE_TERMS + node], as_lanes(pool->step.y[0]), NULL,
                as_lanes(pool->step.y[node]));
    }
    straighten_nodes(pool, own(pool)->instant & pool->step.accepted);
}

static void carry_over(Pool *pool, bool nodes_filled) {
    (void)nodes_filled;
    carry_slopes(pool, NULL);
}

static StepCost cost(const System *system, const Method *method) {
    const int stages = method->rosenbrock->stages;
    return (StepCost){system->size * (stages + 5) + 2 * system->jacobian.outputs, stages + 1,
                      2 * system->size * stages * (stages + 1)};
}

const Stepper ROSENBROCK_STEPPER = {create,
                                    NULL,
                                    cost,
                                    attempt,
                                    estimate_stiffness,
                                    fill_nodes,
                                    carry_over,
                                    INTERPOLATES_NODES,
                                    .holds_clock = true};
