// Rosenbrock steps for M y' = f with algebraic rows; see the form in tableau.h.
#include "solve/dense_lu.h"
#include "solve/lanes/common.h"
#include "solve/stiff_step.h"

// The pool's combinations. Its stages are laid out as in stiff_step.h.
enum {
    POINT_TERMS = 0,
    COUPLING_TERMS = MOST_STAGES,
    NODE_TERMS = 2 * MOST_STAGES,
    SLOPE_TERMS = NODE_TERMS + MOST_NODES,
    ALL_TERMS
};

// At the checked node, the interpolant may be out by this many tolerances.
static const double DENSE_ALLOWANCE = 2;

// For rounding_noise: a share of the longest step, a number of steps, a share of a state, and a
// factor on its tolerance.
static const double CAUGHT_STEP = 1e-6;
static const double STEPS_BEFORE_CAUGHT = 2e4;
static const double NOISE_OF_A_STATE = 64 * DBL_EPSILON;
static const double MOST_LET_OFF = 1e5;

static Combination terms_of(const Pool *pool, const double *weights, int count) {
    StageWeights shifted = {0};
    for (int j = 0; j < count; j++) {
        shifted[j + 1] = weights[j];
    }
    return combination_of(pool, shifted, count + 1);
}

static Combination interpolant(const Pool *pool, double s, bool slope) {
    StageWeights weights = {0};
    rosenbrock_interpolant(pool->method->rosenbrock, s, slope, weights);
    return terms_of(pool, weights, pool->method->rosenbrock->stages);
}

LANES_INLINE Lanes *after_stages(const Pool *pool, int which) {
    return stage_of(pool, pool->method->rosenbrock->stages + 1 + which);
}

static void prepare(Pool *pool) {
    const Rosenbrock *method = pool->method->rosenbrock;
    Combination *terms = pool->combinations =
        ARENA_NEW(pool->formulas->arena, Combination, ALL_TERMS);
    for (int i = 1; i < method->stages; i++) {
        terms[POINT_TERMS + i] = terms_of(pool, method->a[i], i);
        terms[COUPLING_TERMS + i] = terms_of(pool, method->coupling[i], i);
    }
    for (int node = 1; node + 1 < pool->nodes.count; node++) {
        terms[NODE_TERMS + node] = interpolant(pool, pool->nodes.at[node], false);
    }
    terms[SLOPE_TERMS] = interpolant(pool, pool->nodes.at[CHECKED_NODE], true);
    pool->y[pool->nodes.count - 1] = (double *)after_stages(pool, STIFF_POINT);
    pool->y[CHECKED_NODE] = (double *)after_stages(pool, STIFF_NODE);
}

// `spans` becomes 1/h for a differential state and 0 for an algebraic one.
static void build_matrix(Pool *pool) {
    const Problem *problem = pool->problem;
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes inverse = 1.0 / as_lanes(pool->span)[v];
        Lanes *scales = as_lanes(pool->spans) + v * pool->size;
        for (int i = 0; i < pool->size; i++) {
            scales[i] = inverse;
        }
        for (int k = 0; k < problem->algebraic_count; k++) {
            scales[problem->algebraic[k]] = lanes_of(0);
        }
    }
    call_kernel(pool, problem->jacobian.kernel, pool->active, pool->begin, as_lanes(pool->y[0]),
                as_lanes(pool->matrix), problem->jacobian.outputs);
}

// M*rates + share*h*df/dt, which is `rates` itself for most models.
static const Lanes *right_side(const Pool *pool, const Lanes *rates, double share) {
    const Jacobian *jacobian = &pool->problem->jacobian;
    const bool timed = jacobian->time_output >= 0 && share != 0;
    if (jacobian->mass.count == 0 && !timed) return rates;
    const Partial *mass = jacobian->mass.entries;
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes *matrix = as_lanes(pool->matrix) + v * jacobian->outputs;
        const Lanes *in = rates + v * pool->size;
        Lanes *out = as_lanes(pool->work[2]) + v * pool->size;
        for (int i = 0; i < pool->size; i++) {
            out[i] = in[i];
        }
        for (int e = 0; e < jacobian->mass.count; e++) {
            const Lanes before =
                e > 0 && mass[e - 1].root == mass[e].root ? out[mass[e].root] : lanes_of(0);
            out[mass[e].root] =
                lanes_fma(matrix[jacobian->mass_output + e], in[mass[e].index], before);
        }
        for (int i = 0; timed && i < pool->size; i++) {
            out[i] = lanes_fma(share * as_lanes(pool->span)[v], matrix[jacobian->time_output + i],
                               out[i]);
        }
    }
    return as_lanes(pool->work[2]);
}

static void solve(Pool *pool, const Lanes *rhs, Lanes *x, bool is_first) {
    solve_factorised(pool, rhs, x);
    if (is_first) pool->poor_pivots = check_solution(pool, rhs, x);
    for (LaneSet lanes = pool->poor_pivots; lanes;) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (is_first) dense_factorise(&lane);
        dense_solve(&lane, (const double *)rhs, (double *)x);
    }
}

// A stiffly accurate method can stride over a fast state's whole motion and still end on it, so
// its estimate says nothing about the inside of the step. The interpolant's defect, solved with
// the step's matrix, does.
static void find_defect(Pool *pool) {
    Lanes *node = as_lanes(pool->y[CHECKED_NODE]);
    Lanes *defect = as_lanes(pool->work[1]);
    combine(pool, &pool->combinations[NODE_TERMS + CHECKED_NODE], as_lanes(pool->y[0]), NULL, node);
    evaluate_rates(pool, pool->nodes.at[CHECKED_NODE], node, defect);
    combine(pool, &pool->combinations[SLOPE_TERMS], defect, as_lanes(pool->spans), defect);
    solve(pool, right_side(pool, defect, 0), after_stages(pool, STIFF_DEFECT), false);
}

// Rounding the states shakes a very stiff spring's velocity, most of all in steps as short as its
// period. A run that is caught there must be let off that noise, or its steps could never grow.
static LaneSet caught_lanes(const Pool *pool) {
    LaneSet caught = 0;
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes *record = record_of(pool, v);
        caught |= set_of((Mask)(as_lanes(pool->span)[v] < CAUGHT_STEP * record[RUN_MAX_STEP]) &
                             (Mask)(record[RUN_STEPS] > STEPS_BEFORE_CAUGHT),
                         v);
    }
    return caught & pool->active;
}

// By state.
static const Lanes *rounding_noise(Pool *pool, LaneSet caught) {
    const Jacobian *jacobian = &pool->problem->jacobian;
    const SparsePattern *p = &jacobian->pattern;
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes *matrix = as_lanes(pool->matrix) + v * jacobian->outputs;
        const Lanes *y = as_lanes(pool->y[0]) + v * pool->size;
        for (int k = 0; k < p->size; k++) {
            Lanes sum = lanes_of(0);
            for (int e = p->start[k]; e < p->start[k + 1]; e++) {
                if (e != p->diagonal[k]) sum += lanes_abs(matrix[e] * y[p->column[e]]);
            }
            as_lanes(pool->work[1])[v * pool->size + p->order[k]] =
                lanes_choose(mask_of(caught, v), sum * NOISE_OF_A_STATE, lanes_of(0));
        }
    }
    solve(pool, as_lanes(pool->work[1]), as_lanes(pool->work[2]), false);
    return as_lanes(pool->work[2]);
}

// Completes the step, and leaves each state's weight in work[1].
static void estimate_error(Pool *pool, const Lanes *noise) {
    const Lanes *inside = after_stages(pool, STIFF_DEFECT);
    const Lanes *at_end = stage_of(pool, pool->method->rosenbrock->stages);
    const Lanes *from = as_lanes(pool->y[0]);
    Lanes *to = last_node(pool);
    Lanes *weights = as_lanes(pool->work[1]);
    pool->unconverged = 0;
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes *record = record_of(pool, v);
        Lanes error = lanes_of(0);
        Lanes inner = lanes_of(0);
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            to[i] += at_end[i];
            weights[i] = weight_of(pool, record, state, from[i], to[i]);
            Lanes weight = weights[i];
            if (noise)
                weight /= lanes_lower(lanes_fma(lanes_abs(noise[i]), weight, lanes_of(1)),
                                      lanes_of(MOST_LET_OFF));
            const Lanes share = lanes_fma(to[i], lanes_of(0), at_end[i]) * weight;
            error = lanes_fma(share, share, error);
            inner = lanes_fma(inside[i] * weight, inside[i] * weight, inner);
        }
        // A transient that is faster than the clock can resolve is crossed in a straight line.
        const Mask instant =
            (Mask)(as_lanes(pool->span)[v] < 64 * SHORTEST_STEP * lanes_abs(record[RUN_TIME]));
        inner =
            lanes_choose(instant, lanes_of(0), inner * (1 / (DENSE_ALLOWANCE * DENSE_ALLOWANCE)));
        pool->unconverged |= set_of(instant, v);
        as_lanes(pool->error)[v] =
            lanes_taint(error, lanes_higher(error, inner)) * error_share(pool);
    }
}

// One round of the power method a step, by differences, measured in tolerances.
static void estimate_stiffness(Pool *pool) {
    const Problem *problem = pool->problem;
    const Lanes *weights = as_lanes(pool->work[1]);
    Lanes *nearby = as_lanes(pool->work[0]);
    Lanes *response = as_lanes(pool->work[2]);
    for (int v = 0; v < pool->vectors; v++) {
        const Lanes *record = record_of(pool, v);
        for (int state = 0, i = v * pool->size; state < pool->size; state++, i++) {
            const Lanes y = as_lanes(pool->y[0])[i];
            const Lanes tolerance = lanes_fma(lanes_abs(y), record[problem->rtol + state],
                                              record[problem->atol + state]);
            // The constant keeps every mode present.
            nearby[i] = lanes_fma(record[problem->direction + state] + 0.01 * (1 + state % 3),
                                  tolerance, y);
        }
    }
    evaluate_rates(pool, 0, nearby, response);
    for (int v = 0; v < pool->vectors; v++) {
        Lanes *record = record_of(pool, v);
        Lanes *direction = record + problem->direction;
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
            as_lanes(pool->span)[v] * (1 / problem->methods[METHOD_PLAIN]->tableau->stability);
        as_lanes(pool->misfit)[v] = (reach * radius) * (reach * record[RUN_RADIUS]);
        record[RUN_RADIUS] = radius;
    }
}

static void take_stages(Pool *pool) {
    const Rosenbrock *method = pool->method->rosenbrock;
    build_matrix(pool);
    factorise(pool);
    solve(pool, right_side(pool, stage_of(pool, 0), method->d[0]), stage_of(pool, 1), true);
    Lanes *point = last_node(pool);
    Lanes *rates = as_lanes(pool->work[1]);
    for (int i = 1; i < method->stages; i++) {
        combine(pool, &pool->combinations[POINT_TERMS + i], as_lanes(pool->y[0]), NULL, point);
        evaluate_rates(pool, method->c[i], point, rates);
        combine(pool, &pool->combinations[COUPLING_TERMS + i], rates, as_lanes(pool->spans), rates);
        solve(pool, right_side(pool, rates, method->d[i]), stage_of(pool, i + 1), false);
    }
    find_defect(pool);
}

// The same by one kernel. False if it cannot be used.
static bool take_stages_at_once(Pool *pool) {
    const Jacobian *jacobian = &pool->problem->jacobian;
    if (!jacobian->step_kernel || jacobian->step_block != pool->block ||
        !optional_kernel_is_compiled(jacobian->step_kernel, pool->vectors))
        return false;
    for (int v = 0; v < pool->vectors; v++) {
        after_stages(pool, STIFF_SPAN)[v * pool->size] = as_lanes(pool->span)[v];
        after_stages(pool, STIFF_END)[v * pool->size] = as_lanes(pool->end)[v];
    }
    call_kernel(pool, jacobian->step_kernel, pool->active, pool->begin, as_lanes(pool->y[0]),
                stage_of(pool, 0), pool->size);
    LaneSet poor = 0;
    for (int v = 0; v < pool->vectors; v++) {
        poor |= set_of((Mask)(after_stages(pool, STIFF_POOR)[v * pool->size] != 0), v);
    }
    return !(poor & pool->active);
}

static void attempt(Pool *pool) {
    refresh_slopes(pool);
    for (int v = 0; v < pool->vectors; v++) {
        estimate_first_step(pool, v, stage_of(pool, 0) + v * pool->size);
    }
    plan_end(pool);
    for (int v = 0; v < pool->vectors; v++) {
        record_of(pool, v)[RUN_SHIFT] =
            (1.0 / as_lanes(pool->span)[v]) * (1 / pool->method->rosenbrock->gamma);
    }
    const LaneSet caught = caught_lanes(pool);
    if (caught || !take_stages_at_once(pool)) take_stages(pool);
    estimate_error(pool, caught ? rounding_noise(pool, caught) : NULL);
    if (pool->problem->methods[METHOD_STIFF]) estimate_stiffness(pool);
}

static void fill_nodes(Pool *pool) {
    for (int node = CHECKED_NODE + 1; node + 1 < pool->nodes.count; node++) {
        combine(pool, &pool->combinations[NODE_TERMS + node], as_lanes(pool->y[0]), NULL,
                as_lanes(pool->y[node]));
    }
    straighten_nodes(pool, pool->unconverged & pool->accepted);
}

static void carry_over(Pool *pool, bool nodes_filled) {
    (void)nodes_filled;
    carry_slopes(pool, NULL);
}

const Stepper ROSENBROCK_STEPPER = {prepare, attempt, fill_nodes, carry_over};
