// Explicit Runge-Kutta steps, from any tableau. Nystrom's form for x'' = f(t, x) would halve the
// sums, but scatters them, and is slower.
#include "solve/events/hidden_signals.h"
#include "solve/steppers/lanes/singular_nodes.h"

// The pool's combinations: one for each stage, then these.
enum { RESULT_TERMS = MOST_STAGES, ERROR_TERMS, NODE_TERMS, ALL_TERMS = NODE_TERMS + MOST_NODES };

// In tolerances: the square of the twin points' distance may be so many times a state's size, plus
// a floor (hard/stiff/kink_that_hides). A step that breaks this gets the last as its error.
static const double TWINS_APART = 8;
static const double LEAST_TWIN_SIZE = 1e6;
static const double WILD_ERROR = 100;
static const double LEAST_TWIN_DISTANCE = 1e-50;

// Sums that follow one another share their loads, in pairs.
static void pair_sums(Pool *pool, Combination *terms) {
    const Tableau *tableau = pool->method->tableau;
    Combination *order[MOST_STAGES + 2];
    int count = 0;
    for (int stage = 1; stage < tableau->step_stages; stage++) {
        order[count++] = &terms[stage == tableau->end_stage ? RESULT_TERMS : stage];
    }
    if (tableau->end_stage >= tableau->step_stages) order[count++] = &terms[RESULT_TERMS];
    if (tableau->error) order[count++] = &terms[ERROR_TERMS];
    for (int i = count - 1; i > 0; i--) {
        if (share_loads(pool, order[i - 1], order[i], tableau->stages)) i--;
    }
    for (int node = 1; node + 2 < pool->step.nodes.count; node += 2) {
        share_loads(pool, &terms[NODE_TERMS + node], &terms[NODE_TERMS + node + 1],
                    tableau->stages);
    }
}

static void create(Pool *pool) {
    const Tableau *tableau = pool->method->tableau;
    Combination *terms = stages_new(pool, sizeof(Stages), tableau->stages + 2, ALL_TERMS)->sums;
    for (int stage = 1; stage < tableau->stages; stage++) {
        terms[stage] = combination_of(pool, tableau->a[stage], stage);
    }
    terms[RESULT_TERMS] = combination_of(pool, tableau->b, tableau->step_stages);
    if (tableau->error)
        terms[ERROR_TERMS] = combination_of(pool, tableau->error, tableau->step_stages);
    for (int node = 1; node + 1 < pool->step.nodes.count; node++) {
        terms[NODE_TERMS + node] = combination_of(pool, tableau->dense[node - 1], tableau->stages);
    }
    pair_sums(pool, terms);
}

// Where a stage's point is kept. The last two stay apart, for the estimate of stiffness.
static Lanes *point_of(const Pool *pool, int stage) {
    return stage == pool->method->tableau->end_stage ? last_node(pool) : work_of(pool, stage % 2);
}

static void add_stages(Pool *pool, int terms, Lanes *out) {
    combine(pool, &stages_of(pool)->sums[terms], as_lanes(pool->step.y[0]), stages_of(pool)->scales,
            out);
}

// Point each state's weight in work[2].
static void estimate_error(Pool *pool) {
    Lanes *work = work_of(pool, 2);
    combine(pool, &stages_of(pool)->sums[ERROR_TERMS], NULL, NULL, work);
    const Lanes *from = as_lanes(pool->step.y[0]);
    const Lanes *to = last_node(pool);
    const int size = pool->size;
    const double share_of_state = error_share(pool);
    for (int v = 0; v < pool->batch.vectors; v++) {
        const Lanes *record = record_of(pool, v);
        const Lanes span = as_lanes(pool->step.span)[v];
        Lanes error = lanes_of(0);
        for (int state = 0, i = v * size; state < size; state++, i++) {
            const Lanes weight = weight_of(pool, record, state, from[i], to[i]);
            // The zero turns an infinite result into NaN.
            const Lanes share = lanes_fma(to[i], lanes_of(0), work[i] * span) * weight;
            error = lanes_fma(share, share, error);
            work[i] = weight;
        }
        as_lanes(pool->step.error)[v] = error * share_of_state;
    }
}

// A kink can throw a stiff state far off in a step whose estimate happens to pass through zero. The
// twin points, which agree to about half the tolerance's digits in a sound step, show that.
static void reject_wild_steps(Pool *pool) {
    const int *twins = pool->method->tableau->twin_stages;
    const Lanes *points[] = {point_of(pool, twins[0]), point_of(pool, twins[1])};
    const Lanes *weights = work_of(pool, 2);
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes excess = lanes_of(0);
        for (int i = v * pool->size; i < (v + 1) * pool->size; i++) {
            const Lanes apart = (points[1][i] - points[0][i]) * weights[i];
            const Lanes size =
                TWINS_APART * lanes_horner(lanes_abs(points[1][i]), weights[i], LEAST_TWIN_SIZE);
            excess = lanes_higher(lanes_fms(apart, apart, size), excess);
        }
        as_lanes(pool->step.error)[v] +=
            lanes_choose((Mask)(excess > 0), lanes_of(WILD_ERROR), lanes_of(0));
    }
}

static void estimate_stiffness(Pool *pool) {
    const int *twins = pool->method->tableau->twin_stages;
    compare_twins(pool, (const Lanes *[]){point_of(pool, twins[0]), point_of(pool, twins[1])},
                  (const Lanes *[]){stage_of(pool, twins[0]), stage_of(pool, twins[1])},
                  work_of(pool, 2), LEAST_TWIN_DISTANCE);
}

static void attempt(Pool *pool) {
    const Tableau *tableau = pool->method->tableau;
    plan_scaled_step(pool);
    for (int stage = 1; stage < tableau->step_stages; stage++) {
        Lanes *point = point_of(pool, stage);
        add_stages(pool, stage == tableau->end_stage ? RESULT_TERMS : stage, point);
        evaluate_rates(pool, tableau->c[stage], point, stage_of(pool, stage));
    }
    if (tableau->end_stage >= tableau->step_stages) add_stages(pool, RESULT_TERMS, last_node(pool));
    if (tableau->error) {
        estimate_error(pool);
        if (pool->method->has_blind_spot) reject_wild_steps(pool);
    } else {
        require_finite(pool);
    }
}

// A stage that only the interpolant needs may leave the model's domain where the step did not,
// as at a root that reaches zero. The step is then very short, and a straight line serves.
static void mend_nodes(Pool *pool) {
    LaneSet lost = 0;
    for (int v = 0; v < pool->batch.vectors; v++) {
        Lanes zero = lanes_of(0);
        for (int i = v * pool->size; i < (v + 1) * pool->size; i++) {
            zero = lanes_fma(as_lanes(pool->step.y[1])[i], lanes_of(0), zero);
        }
        lost |= set_of(lanes_nan(zero), v);
    }
    straighten_nodes(pool, lost & pool->step.accepted);
}

static void fill_nodes(Pool *pool) {
    const Tableau *tableau = pool->method->tableau;
    for (int stage = tableau->step_stages; stage < tableau->stages; stage++) {
        Lanes *point = point_of(pool, stage);
        if (stage != tableau->end_stage) add_stages(pool, stage, point);
        evaluate_rates(pool, tableau->c[stage], point, stage_of(pool, stage));
    }
    for (int node = 1; node + 1 < pool->step.nodes.count; node++) {
        add_stages(pool, NODE_TERMS + node, as_lanes(pool->step.y[node]));
    }
    if (tableau->stages == tableau->step_stages) return;
    if (pool->system->hidden.accept) resolve_hidden_states(pool);
    mend_nodes(pool);
    if (pool->system->constraints.count > 0)
        mend_singular_nodes(pool, stage_of(pool, tableau->end_stage));
}

static void carry_over(Pool *pool, bool nodes_filled) {
    const Tableau *tableau = pool->method->tableau;
    const bool known = nodes_filled || tableau->end_stage < tableau->step_stages;
    carry_slopes(pool, known ? stage_of(pool, tableau->end_stage) : NULL);
}

static StepCost cost(const System *system, const Method *method) {
    const Tableau *tableau = method->tableau;
    const bool all_stages =
        system->samples.level_count > 0 || tableau->end_stage < tableau->step_stages;
    return (StepCost){system->size * (tableau->step_stages + 4),
                      all_stages ? tableau->stages - 1 : tableau->step_stages,
                      system->size * tableau_operations(tableau)};
}

const Stepper EXPLICIT_STEPPER = {create,
                                  NULL,
                                  cost,
                                  attempt,
                                  estimate_stiffness,
                                  fill_nodes,
                                  carry_over,
                                  INTERPOLATES_NODES,
                                  .wild_if_stiff = true,
                                  .crawling_share = 0.01,
                                  .fair_stiffness = 0.1};
