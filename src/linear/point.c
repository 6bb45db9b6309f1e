#include "linear/point.h"

#include <float.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <string.h>

// States nearer to zero than this, in SI, are given the allowance of one of this size.
static const double SMALL_STATE = 1e-6;
// So small a rate is what rounding leaves of forces that cancel.
static const double SMALL_RATE = 1e-13;

OperatingPoint point_new(const Model *model, const Linearization *plan, Arena *arena) {
    OperatingPoint point = {.model = model, .plan = plan};
    point.states = ARENA_NEW(arena, double, 2 * model->state_count + model->input_count);
    point.inputs = point.states + model->state_count;
    point.rates = point.inputs + model->input_count;
    point.moving = ARENA_NEW(arena, int, model->equation_count);
    point.place = ARENA_NEW(arena, int, model->state_count);
    for (int i = 0, next = 0; i < model->state_count; i++) {
        point.place[i] = model->states[i].kind == STATE_HELD ? -1 : next++;
        if (point.place[i] >= 0) point.moving[point.place[i]] = i;
    }

    const int row_count = model->equation_count + plan->output_count;
    const Partials *sets[] = {&plan->by_state, &plan->by_rate, &plan->by_input};
    const int count = row_count + sets[0]->count + sets[1]->count + sets[2]->count;
    ExprId *roots = ARENA_NEW(arena, ExprId, count);
    memcpy(roots, plan->rows, (size_t)row_count * sizeof *roots);
    for (int set = 0, next = row_count; set < 3; set++) {
        for (int i = 0; i < sets[set]->count; i++)
            roots[next++] = sets[set]->entries[i].value;
    }
    point.evaluator = evaluator_new(model->graph, arena, roots, count);
    point.rows = ARENA_NEW(arena, double, count);
    point.by_state = point.rows + row_count;
    point.by_rate = point.by_state + plan->by_state.count;
    point.by_input = point.by_rate + plan->by_rate.count;
    return point;
}

static int first_not_finite(const Partials *partials, const double *values, int equations) {
    for (int i = 0; i < partials->count && partials->entries[i].root < equations; i++) {
        if (!isfinite(values[i])) return partials->entries[i].root;
    }
    return -1;
}

int point_evaluate(OperatingPoint *point) {
    const Leaves leaves = {.parameter = point->parameters,
                           .time = point->time,
                           .state = point->states,
                           .rate = point->rates,
                           .input = point->inputs};
    evaluator_run(point->evaluator, &leaves, point->rows);
    const int equations = point->model->equation_count;
    for (int i = 0; i < equations; i++) {
        if (!isfinite(point->rows[i])) return i;
    }
    int bad = first_not_finite(&point->plan->by_state, point->by_state, equations);
    if (bad < 0) bad = first_not_finite(&point->plan->by_rate, point->by_rate, equations);
    if (bad < 0) bad = first_not_finite(&point->plan->by_input, point->by_input, equations);
    return bad;
}

int point_worst_imbalance(const OperatingPoint *point, double tolerance, double *scratch) {
    const int equations = point->model->equation_count;
    const Partials *by_state = &point->plan->by_state;
    const Partials *by_rate = &point->plan->by_rate;
    double *allowance = memset(scratch, 0, (size_t)equations * sizeof *scratch);
    for (int i = 0; i < by_state->count && by_state->entries[i].root < equations; i++) {
        const double size = fabs(point->states[by_state->entries[i].index]) + SMALL_STATE;
        allowance[by_state->entries[i].root] += tolerance * fabs(point->by_state[i]) * size;
    }
    for (int i = 0; i < by_rate->count && by_rate->entries[i].root < equations; i++) {
        allowance[by_rate->entries[i].root] += SMALL_RATE * fabs(point->by_rate[i]);
    }
    int worst = -1;
    double worst_excess = 1;
    for (int i = 0; i < equations; i++) {
        const double excess = point->rows[i] == 0 ? 0 : fabs(point->rows[i]) / allowance[i];
        if (excess <= worst_excess) continue;
        worst = i;
        worst_excess = excess;
    }
    return worst;
}

// Trimming is Newton's method with least-norm steps, so that a free coordinate stays where it is.
// A step is shortened until the equations are nearly linear along it. The path then cannot leap
// over the nearest equilibrium to a farther one, as a plain step on a pendulum at 80 degrees does.
typedef struct Trim {
    OperatingPoint *point;
    size_t n;
    gsl_matrix *factors;
    gsl_vector *tau_q, *tau_z, *right, *work, *row_scale, *origin, *step, *next_step;
    gsl_permutation *permutation;
    size_t rank;
} Trim;

enum { TRIM_ITERATIONS = 500, TRIM_DOUBLINGS = 14 };
static const double TRIM_TOLERANCE = 1e-10;
static const double TRIM_LAST_STEP = 1e-8;
static const double TRIM_RANK_TOLERANCE = 1e-13;
static const double TRIM_CURVATURE = 0.25;

static void trim_factorize(Trim *trim) {
    const OperatingPoint *point = trim->point;
    const Partials *partials = &point->plan->by_state;
    gsl_matrix_set_zero(trim->factors);
    for (int i = 0; i < partials->count && (size_t)partials->entries[i].root < trim->n; i++) {
        const int column = point->place[partials->entries[i].index];
        if (column < 0) continue;
        gsl_matrix_set(trim->factors, (size_t)partials->entries[i].root, (size_t)column,
                       point->by_state[i]);
    }
    for (size_t i = 0; i < trim->n; i++) {
        gsl_vector_view row = gsl_matrix_row(trim->factors, i);
        const double norm = gsl_blas_dnrm2(&row.vector);
        trim->row_scale->data[i] = norm > 0 ? 1 / norm : 0;
        gsl_vector_scale(&row.vector, trim->row_scale->data[i]);
    }
    gsl_linalg_COD_decomp_e(trim->factors, trim->tau_q, trim->tau_z, trim->permutation,
                            TRIM_RANK_TOLERANCE, &trim->rank, trim->work);
}

static void trim_newton_step(Trim *trim, gsl_vector *step) {
    gsl_vector_set_zero(step);
    if (trim->rank == 0) return;
    for (size_t i = 0; i < trim->n; i++) {
        trim->right->data[i] = -trim->point->rows[i] * trim->row_scale->data[i];
    }
    gsl_linalg_COD_lssolve(trim->factors, trim->tau_q, trim->tau_z, trim->permutation, trim->rank,
                           trim->right, step, trim->work);
}

static bool trim_move(Trim *trim, double share) {
    OperatingPoint *point = trim->point;
    for (size_t i = 0; i < trim->n; i++) {
        point->states[point->moving[i]] = trim->origin->data[i] + share * trim->step->data[i];
    }
    return point_evaluate(point) < 0;
}

// Whether what is left of the step after `share` of it is what linear equations would leave.
static bool trim_was_straight(Trim *trim, double share) {
    trim_newton_step(trim, trim->next_step);
    gsl_blas_daxpy(share - 1, trim->step, trim->next_step);
    return gsl_blas_dnrm2(trim->next_step) <= TRIM_CURVATURE * share * gsl_blas_dnrm2(trim->step);
}

// The longest share of the step, by doubling, before the equations bend; 0 if even the shortest
// does. Halving from the whole step would accept one that happens to land beside a far equilibrium.
static double trim_straight_share(Trim *trim, double shortest) {
    double straight = 0;
    for (int doublings = 0; doublings <= TRIM_DOUBLINGS; doublings++) {
        const double share = ldexp(shortest, doublings);
        if (trim_move(trim, share) && trim_was_straight(trim, share)) {
            straight = share;
        } else if (straight > 0) {
            break;
        }
    }
    return straight;
}

static bool trim_step_is_small(const Trim *trim) {
    for (size_t i = 0; i < trim->n; i++) {
        const double size = fabs(trim->origin->data[i]) + SMALL_STATE;
        if (fabs(trim->step->data[i]) > TRIM_LAST_STEP * size) return false;
    }
    return true;
}

// Gives false when it is done. Small rates alone prove nothing, since a process may be slow or fade
// without end: Newton's step must be small too, or lead nowhere.
static bool trim_advance(Trim *trim) {
    const bool balanced = point_worst_imbalance(trim->point, TRIM_TOLERANCE, trim->work->data) < 0;
    trim_factorize(trim);
    trim_newton_step(trim, trim->step);
    if (gsl_vector_isnull(trim->step)) return false;
    for (size_t i = 0; i < trim->n; i++) {
        trim->origin->data[i] = trim->point->states[trim->point->moving[i]];
    }
    const bool arrived = balanced && trim_step_is_small(trim);
    // Where the slope nearly vanishes, the step is far longer than anything in the model.
    const double reach = 1e3 * (1 + gsl_blas_dnrm2(trim->origin)) / gsl_blas_dnrm2(trim->step);
    const double shortest = ldexp(fmin(reach, 1), -TRIM_DOUBLINGS);
    double share = arrived ? 1 : trim_straight_share(trim, shortest);
    if (share == 0 && !balanced) share = shortest; // which crosses a kink
    if (trim_move(trim, share)) return share > 0 && !arrived;
    trim_move(trim, 0);
    return false;
}

// States that belong at zero are left at the rounding of the last step.
static void trim_clear_residues(OperatingPoint *point) {
    for (int i = 0; i < point->model->equation_count; i++) {
        double *state = &point->states[point->moving[i]];
        if (fabs(*state) < DBL_EPSILON * SMALL_STATE) *state = 0;
    }
    point_evaluate(point);
}

static int trim_iterate(Trim *trim) {
    int iterations = 0;
    while (iterations < TRIM_ITERATIONS && trim_advance(trim))
        iterations++;
    trim_clear_residues(trim->point);
    const int worst = point_worst_imbalance(trim->point, 10 * TRIM_TOLERANCE, trim->work->data);
    if (worst >= 0 || iterations < TRIM_ITERATIONS) return worst;
    return (int)gsl_blas_idamax(trim->right);
}

int point_trim(OperatingPoint *point) {
    const int bad = point_evaluate(point);
    const size_t n = (size_t)point->model->equation_count;
    if (bad >= 0 || n == 0) return bad;
    Trim trim = {.point = point, .n = n};
    gsl_vector **vectors[] = {&trim.tau_q,     &trim.tau_z,  &trim.right, &trim.work,
                              &trim.row_scale, &trim.origin, &trim.step,  &trim.next_step};
    const size_t vector_count = sizeof vectors / sizeof vectors[0];
    for (size_t i = 0; i < vector_count; i++)
        *vectors[i] = gsl_vector_alloc(n);
    trim.factors = gsl_matrix_alloc(n, n);
    trim.permutation = gsl_permutation_alloc(n);
    const int unbalanced = trim_iterate(&trim);
    for (size_t i = 0; i < vector_count; i++)
        gsl_vector_free(*vectors[i]);
    gsl_matrix_free(trim.factors);
    gsl_permutation_free(trim.permutation);
    return unbalanced;
}
