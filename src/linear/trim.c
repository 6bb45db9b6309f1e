// Newton's method with least-norm steps, so that a free coordinate stays where it is. The unknowns
// are the states and the speeds in the free directions; the equations are the model's and one for
// each conserved total.
//
// A step is shortened until the equations are nearly linear along it. The path then cannot leap
// over the nearest equilibrium to a farther one, as a plain step on a pendulum at 80 degrees does.
#include "linear/trim.h"

#include "linear/invariants.h"

#include <float.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <string.h>

enum { ITERATIONS = 500, DOUBLINGS = 14 };
static const double TOLERANCE = 1e-10;
static const double LAST_STEP = 1e-8; // as a share of each unknown
static const double RANK_TOLERANCE = 1e-13;
static const double CURVATURE = 0.25; // the share of a step by which the equations may bend
static const double REACH = 1e3;      // no first try goes further, beside the unknowns' size
// An equation fades, as x' = exp(-x) does, if for several steps it is this share of what it was
// while its root is still that share of the whole path away.
static const double FADED = 1e-8, STILL_FAR = 1e-4;
enum { FADING_STEPS = 3 };
// Newton's method ends slowly only where the slopes vanish with the residual: for several steps,
// each is this share of the last, though less than STILL_FAR of the path.
static const double SLOW = 0.2;
enum { SLOW_STEPS = 3 };
// The share of an unknown, or of a direction, above which it counts as moved or as involved.
static const double NOTICEABLE = 1e-6;

typedef struct Trim {
    OperatingPoint *point;
    Arena arena;
    Invariants invariants;
    int n, size;          // the moving states; all unknowns
    DenseMatrix jacobian; // with rows of length one, and at least as many as it has columns
    gsl_matrix_view factors;
    gsl_vector_view tau_q, tau_z, right, work, unused;
    gsl_permutation permutation;
    size_t rank;
    double *row_scales, *greatest; // by row; the latter of each residual so far
    double *given, *now, *origin, *step, *next_step;
    int fading_steps, fading_equation, slow_steps;
    double last_length;
    bool has_bent;
} Trim;

static gsl_vector_view new_vector(Trim *trim, int size) {
    return gsl_vector_view_array(ARENA_NEW(&trim->arena, double, size), (size_t)size);
}

static double length_of(const double *vector, int size) {
    double length = 0;
    for (int i = 0; i < size; i++)
        length = hypot(length, vector[i]);
    return length;
}

static void trim_open(Trim *trim, OperatingPoint *point) {
    *trim = (Trim){.point = point, .n = point->model->equation_count};
    Arena *arena = &trim->arena;
    trim->invariants = point_invariants(point, arena);
    const int size = trim->size = trim->n + trim->invariants.free.rows;
    const int equations = trim->n + trim->invariants.totals.rows;
    const int rows = equations > size ? equations : size;
    trim->jacobian = matrix_zero(arena, rows, size);
    trim->factors =
        gsl_matrix_view_array(matrix_zero(arena, rows, size).entries, (size_t)rows, (size_t)size);
    trim->tau_q = new_vector(trim, size);
    trim->tau_z = new_vector(trim, size);
    trim->work = new_vector(trim, size);
    trim->right = new_vector(trim, rows);
    trim->unused = new_vector(trim, rows);
    trim->permutation = (gsl_permutation){(size_t)size, ARENA_NEW(arena, size_t, size)};
    double **arrays[] = {&trim->row_scales, &trim->greatest, &trim->given,    &trim->now,
                         &trim->origin,     &trim->step,     &trim->next_step};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = ARENA_NEW(arena, double, rows);
    for (int i = 0; i < trim->n; i++)
        trim->given[i] = trim->now[i] = point->states[point->moving[i]];
}

// Puts the point at the unknowns `now`. False if the model is not finite there.
static bool evaluate(Trim *trim) {
    OperatingPoint *point = trim->point;
    const DenseMatrix free = trim->invariants.free;
    for (int i = 0; i < trim->n; i++) {
        double rate = 0;
        for (int k = 0; k < free.rows; k++)
            rate += trim->now[trim->n + k] * matrix_row(free, k)[i];
        point->states[point->moving[i]] = trim->now[i];
        point->rates[point->moving[i]] = rate;
    }
    return point_evaluate(point) < 0;
}

static void factorize(Trim *trim, bool speeds_only) {
    const int n = trim->n;
    const DenseMatrix totals = trim->invariants.totals;
    Arena scratch = {0};
    const DenseMatrix by_state = point_slopes(trim->point, OP_STATE, &scratch);
    const DenseMatrix by_speed =
        matrix_product(&scratch, point_slopes(trim->point, OP_RATE, &scratch),
                       matrix_transpose(&scratch, trim->invariants.free));
    for (int i = 0; i < n + totals.rows; i++) {
        double *row = matrix_row(trim->jacobian, i);
        const double *slopes = i < n ? matrix_row(by_state, i) : matrix_row(totals, i - n);
        for (int j = 0; j < trim->size; j++)
            row[j] = j < n ? slopes[j] : i < n ? matrix_row(by_speed, i)[j - n] : 0;
        const double length = length_of(row, trim->size);
        trim->row_scales[i] = length > DBL_MIN ? 1 / length : 0;
        for (int j = 0; j < trim->size; j++)
            row[j] *= speeds_only && j < n ? 0 : trim->row_scales[i];
    }
    arena_free(&scratch);
    gsl_matrix *factors = &trim->factors.matrix;
    memcpy(factors->data, trim->jacobian.entries, factors->size1 * factors->size2 * sizeof(double));
    gsl_linalg_COD_decomp_e(factors, &trim->tau_q.vector, &trim->tau_z.vector, &trim->permutation,
                            RANK_TOLERANCE, &trim->rank, &trim->work.vector);
}

static void newton_step(Trim *trim, double *step) {
    gsl_vector_view solution = gsl_vector_view_array(step, (size_t)trim->size);
    gsl_vector_set_zero(&solution.vector);
    double *right = trim->right.vector.data;
    for (int i = 0; i < trim->n; i++)
        right[i] = -trim->point->rows[i] * trim->row_scales[i];
    const DenseMatrix totals = trim->invariants.totals;
    for (int k = 0; k < totals.rows; k++) {
        right[trim->n + k] = 0;
        for (int i = 0; i < trim->n; i++)
            right[trim->n + k] += matrix_row(totals, k)[i] * (trim->given[i] - trim->now[i]);
    }
    if (trim->rank == 0) return;
    gsl_linalg_COD_lssolve(&trim->factors.matrix, &trim->tau_q.vector, &trim->tau_z.vector,
                           &trim->permutation, trim->rank, &trim->right.vector, &solution.vector,
                           &trim->unused.vector);
}

// Starts the free coordinates at the speeds that the given states make them move with.
static void fit_speeds(Trim *trim) {
    if (trim->size == trim->n) return;
    factorize(trim, true);
    newton_step(trim, trim->step);
    for (int i = trim->n; i < trim->size; i++)
        trim->given[i] = trim->now[i] = trim->step[i];
    evaluate(trim);
}

static bool move(Trim *trim, double share) {
    for (int i = 0; i < trim->size; i++)
        trim->now[i] = trim->origin[i] + share * trim->step[i];
    return evaluate(trim);
}

// Whether what is left of the step after `share` of it is what linear equations would leave.
static bool was_straight(Trim *trim, double share) {
    newton_step(trim, trim->next_step);
    for (int i = 0; i < trim->size; i++)
        trim->next_step[i] += (share - 1) * trim->step[i];
    return length_of(trim->next_step, trim->size) <=
           CURVATURE * share * length_of(trim->step, trim->size);
}

// Whether the equations hold better than linear ones would after `share` of the step, and by more
// than rounding. That is so on leaving a crest, where the slope nearly vanishes.
static bool has_steepened(Trim *trim, double share) {
    const double length = length_of(trim->step, trim->size);
    if (share * length <= LAST_STEP * (length_of(trim->origin, trim->size) + LEAST_STATE))
        return false;
    newton_step(trim, trim->next_step);
    return length_of(trim->next_step, trim->size) < (1 - share) * length;
}

// The longest share of the step, by doubling, before the equations bend; 0 if even the shortest
// does. Halving from the whole step would accept one that happens to land beside a far equilibrium.
static double straight_share(Trim *trim, double shortest) {
    double straight = 0;
    for (int doublings = 0; doublings <= DOUBLINGS; doublings++) {
        const double share = ldexp(shortest, doublings);
        const bool is_finite = move(trim, share);
        if (is_finite && was_straight(trim, share)) {
            straight = share;
        } else if (straight > 0) {
            break;
        } else if (is_finite && doublings == 0 && has_steepened(trim, share)) {
            return share;
        }
    }
    return straight;
}

static bool step_is_small(const Trim *trim) {
    for (int i = 0; i < trim->size; i++) {
        if (fabs(trim->step[i]) > LAST_STEP * (fabs(trim->now[i]) + LEAST_STATE)) return false;
    }
    return true;
}

static double path_length(const Trim *trim) {
    double path = 0;
    for (int i = 0; i < trim->size; i++)
        path = hypot(path, trim->now[i] - trim->given[i]);
    return path;
}

// Rounding turns an equation that fades without end into one that holds, so it is caught before.
static void watch_for_fading(Trim *trim) {
    const double path = path_length(trim);
    bool fades = false;
    for (int i = 0; i < trim->n; i++) {
        const double residual = fabs(trim->point->rows[i]);
        trim->greatest[i] = fmax(trim->greatest[i], residual);
        if (residual >= FADED * trim->greatest[i]) continue;
        if (residual * trim->row_scales[i] <= STILL_FAR * path) continue;
        fades = true;
        trim->fading_equation = i;
    }
    trim->fading_steps = fades ? trim->fading_steps + 1 : 0;
}

static int worst_imbalance(Trim *trim, double tolerance) {
    return point_worst_imbalance(trim->point, tolerance, trim->work.vector.data);
}

// Gives false when it is done. Small rates alone prove nothing, since a process may be slow:
// Newton's step must be small too, or lead nowhere.
static bool advance(Trim *trim) {
    const bool balanced = worst_imbalance(trim, TOLERANCE) < 0;
    factorize(trim, false);
    newton_step(trim, trim->step);
    const double length = length_of(trim->step, trim->size);
    if (length == 0) return false;
    const bool is_slow =
        length > SLOW * trim->last_length && length < STILL_FAR * path_length(trim);
    trim->slow_steps = is_slow ? trim->slow_steps + 1 : 0;
    trim->last_length = length;
    const bool small = step_is_small(trim);
    if (!small) watch_for_fading(trim);
    memcpy(trim->origin, trim->now, (size_t)trim->size * sizeof(double));
    const bool arrived = balanced && small;
    // Where the slope nearly vanishes, the step is far longer than anything in the model.
    const double reach = REACH * (1 + length_of(trim->origin, trim->size)) / length;
    const double shortest = ldexp(fmin(reach, 1), -DOUBLINGS);
    double share = arrived ? 1 : straight_share(trim, shortest);
    if (share == 0 && !balanced) share = shortest; // which crosses a kink
    trim->has_bent |= share < 1 && !balanced;
    if (move(trim, share)) return share > 0 && !arrived;
    move(trim, 0);
    return false;
}

// A slow end never reaches a root at zero, where the slopes would be exactly what they should.
static void try_zeros(Trim *trim) {
    memcpy(trim->origin, trim->now, (size_t)trim->size * sizeof(double));
    bool any = false;
    for (int i = 0; i < trim->size; i++) {
        if (trim->now[i] == 0 || fabs(trim->now[i]) > fabs(trim->step[i]) / (SLOW * SLOW)) continue;
        trim->now[i] = 0;
        any = true;
    }
    if (any && evaluate(trim) && length_of(trim->point->rows, trim->n) == 0) {
        trim->slow_steps = 0;
    } else {
        memcpy(trim->now, trim->origin, (size_t)trim->size * sizeof(double));
    }
}

static int iterate(Trim *trim) {
    memset(trim->greatest, 0, (size_t)trim->n * sizeof(double));
    trim->fading_steps = trim->slow_steps = 0;
    int iterations = 0;
    while (iterations < ITERATIONS && advance(trim))
        iterations++;
    if (trim->slow_steps >= SLOW_STEPS) try_zeros(trim);
    // Unknowns that belong at zero are left at the rounding of the last step.
    for (int i = 0; i < trim->size; i++) {
        if (fabs(trim->now[i]) < DBL_EPSILON * LEAST_STATE) trim->now[i] = 0;
    }
    evaluate(trim);
    if (trim->fading_steps >= FADING_STEPS) return trim->fading_equation;
    const int worst = worst_imbalance(trim, 10 * TOLERANCE);
    if (worst >= 0 || iterations < ITERATIONS) return worst;
    const gsl_vector_view residuals = gsl_vector_subvector(&trim->right.vector, 0, (size_t)trim->n);
    return (int)gsl_blas_idamax(&residuals.vector);
}

// A state that has moved, and that could move further without breaking an equation or a total.
static int find_undetermined(Trim *trim) {
    const DenseMatrix free = trim->invariants.free;
    if (trim->size - (int)trim->rank <= free.rows) return -1;
    const int rows = trim->jacobian.rows;
    const DenseMatrix fixed = matrix_zero(&trim->arena, rows + free.rows, trim->size);
    memcpy(fixed.entries, trim->jacobian.entries, (size_t)(rows * trim->size) * sizeof(double));
    for (int k = 0; k < free.rows; k++)
        memcpy(matrix_row(fixed, rows + k), matrix_row(free, k), (size_t)trim->n * sizeof(double));
    const DenseMatrix open = matrix_subspaces(&trim->arena, fixed, RANK_TOLERANCE).null_space;
    for (int i = 0; i < trim->n; i++) {
        const double size = fabs(trim->given[i]) + LEAST_STATE;
        if (fabs(trim->now[i] - trim->given[i]) <= NOTICEABLE * size) continue;
        for (int k = 0; k < open.rows; k++) {
            if (fabs(matrix_row(open, k)[i]) > NOTICEABLE) return trim->point->moving[i];
        }
    }
    return -1;
}

// States have different units, so no unknown may be further from the given point than in `other`.
static bool is_nearer(const Trim *trim, const double *other) {
    bool any = false;
    for (int i = 0; i < trim->size; i++) {
        const double gain = fabs(other[i] - trim->given[i]) - fabs(trim->now[i] - trim->given[i]);
        const double slack = NOTICEABLE * (fabs(other[i]) + fabs(trim->given[i]) + LEAST_STATE);
        if (gain < -slack) return false;
        any |= gain > slack;
    }
    return any;
}

// The path leads downhill, so a nearer equilibrium may lie behind a crest on the other side.
static void look_behind(Trim *trim) {
    const size_t size = (size_t)trim->size;
    const double *found = arena_copy(&trim->arena, trim->now, size, sizeof(double));
    const int slow_steps = trim->slow_steps;
    for (int i = 0; i < trim->size; i++)
        trim->now[i] = 2 * trim->given[i] - found[i];
    if (evaluate(trim) && iterate(trim) < 0 && is_nearer(trim, found) &&
        find_undetermined(trim) < 0)
        return;
    memcpy(trim->now, found, size * sizeof(double));
    trim->slow_steps = slow_steps;
    evaluate(trim);
}

Trimmed point_trim(OperatingPoint *point) {
    Trimmed trimmed = {.unbalanced = -1, .undetermined = -1};
    if (point->model->equation_count == 0) return trimmed;
    Trim trim;
    trim_open(&trim, point);
    fit_speeds(&trim);
    trimmed.unbalanced = iterate(&trim);
    if (trimmed.unbalanced < 0) trimmed.undetermined = find_undetermined(&trim);
    if (trimmed.unbalanced < 0 && trimmed.undetermined < 0 && trim.has_bent) look_behind(&trim);
    trimmed.is_degenerate = trim.slow_steps >= SLOW_STEPS;
    trimmed.is_moving = length_of(trim.now + trim.n, trim.size - trim.n) > TOLERANCE * LEAST_STATE;
    arena_free(&trim.arena);
    return trimmed;
}

int point_unsteady_equation(OperatingPoint *point, double tolerance) {
    Arena scratch = {0};
    const size_t bytes = (size_t)point->model->state_count * sizeof(double);
    const double *rates = arena_copy(&scratch, point->rates, 1, bytes);
    memset(point->rates, 0, bytes);
    point_evaluate(point);
    int worst = point_worst_imbalance(point, tolerance, arena_alloc(&scratch, 1, bytes));
    if (worst >= 0) {
        Trim trim;
        trim_open(&trim, point);
        fit_speeds(&trim);
        worst = worst_imbalance(&trim, tolerance);
        arena_free(&trim.arena);
    }
    memcpy(point->rates, rates, bytes);
    point_evaluate(point);
    arena_free(&scratch);
    return worst;
}
