// The system is held as one matrix, [d c; b A]. Its Hessenberg form has b along the first state,
// and shows which states the input cannot move, how many integrations lie between input and
// output, and a matrix whose eigenvalues are the zeros.
#include "linear/transfer.h"

#include "linear/eigenvalues.h"
#include "linear/rest.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

// What rounding may have changed the matrix by: this share of its largest entry, for each row.
static const double ROUNDING = 8 * DBL_EPSILON;
// An output's weight on a state counts as zero below this share of the largest.
static const double LEAST_WEIGHT = 1e-12;
static const double LEAST_DAMPING = 1e-12;
// A zero may belong at the origin if it is within this share of the slowest pole.
static const double NEAR_ORIGIN = 0.1;
enum { BALANCING_ROUNDS = 4 };

// The matrix's first row is the output's and its first column the input's. The transfer function
// is the matrix's times 2^exponent.
typedef struct Realization {
    DenseMatrix matrix;
    int exponent;
} Realization;

static void mark_reached(Arena *arena, DenseMatrix matrix, bool backwards, bool *reached) {
    int *queue = ARENA_NEW(arena, int, matrix.rows);
    reached[0] = true;
    for (int next = 0, end = 1; next < end; next++) {
        for (int to = 0; to < matrix.rows; to++) {
            const int from = queue[next];
            const double link =
                backwards ? matrix_row(matrix, to)[from] : matrix_row(matrix, from)[to];
            if (link == 0 || reached[to]) continue;
            reached[to] = true;
            queue[end++] = to;
        }
    }
}

// With only the states that lie on some path from the input to the output, and without d.
static DenseMatrix connected_system(Arena *arena, const Dynamics *dynamics, int output, int input) {
    const int n = dynamics->a.rows;
    const DenseMatrix all = matrix_zero(arena, n + 1, n + 1);
    for (int i = 0; i < n; i++) {
        matrix_row(all, 0)[i + 1] = matrix_row(dynamics->c, output)[i];
        matrix_row(all, i + 1)[0] = matrix_row(dynamics->b, i)[input];
        for (int j = 0; j < n; j++)
            matrix_row(all, i + 1)[j + 1] = matrix_row(dynamics->a, i)[j];
    }
    bool *seen = ARENA_NEW(arena, bool, n + 1);
    bool *moved = ARENA_NEW(arena, bool, n + 1);
    mark_reached(arena, all, false, seen);
    mark_reached(arena, all, true, moved);
    int *kept = ARENA_NEW(arena, int, n + 1);
    int count = 0;
    for (int i = 0; i <= n; i++) {
        if (seen[i] && moved[i]) kept[count++] = i;
    }
    return matrix_pick(arena, all, kept, count, kept, count);
}

static double largest_of_a(DenseMatrix system) {
    double largest = 0;
    for (int i = 1; i < system.rows; i++) {
        const DenseMatrix row = {1, system.rows - 1, matrix_row(system, i) + 1};
        largest = fmax(largest, matrix_largest(row));
    }
    return largest;
}

// Brings b and c to the given size, by powers of two.
static void scale_ends(Realization *system, double size) {
    const DenseMatrix matrix = system->matrix;
    for (size_t stride = 1, end = 0; end < 2; end++, stride = (size_t)matrix.columns) {
        double largest = 0;
        for (size_t i = 1; i < (size_t)matrix.rows; i++)
            largest = fmax(largest, fabs(matrix.entries[i * stride]));
        if (largest == 0) continue;
        const int shift = ilogb(size) - ilogb(largest);
        for (size_t i = 1; i < (size_t)matrix.rows; i++)
            matrix.entries[i * stride] = ldexp(matrix.entries[i * stride], shift);
        system->exponent -= shift;
    }
}

// Takes the units out of the states, the input and the output, so that a weak link in the chain
// from input to output does not pass for a missing one. The diagonal, which no scaling changes,
// would hide such a link from the balancing.
static void balance(Arena *arena, Realization *system) {
    const DenseMatrix matrix = system->matrix;
    const int n = matrix.rows;
    const DenseMatrix a = matrix_block(arena, matrix, 1, n - 1, 1, n - 1);
    matrix_balance(arena, a);
    const double size = matrix_largest(a) > 0 ? matrix_largest(a) : 1;
    for (int i = 1; i < n; i++)
        matrix_row(matrix, i)[i] = 0;
    for (int round = 0; round < BALANCING_ROUNDS; round++) {
        matrix_balance(arena, matrix);
        scale_ends(system, size);
    }
    for (int i = 1; i < n; i++)
        matrix_row(matrix, i)[i] = matrix_row(a, i - 1)[i - 1];
}

// In Hessenberg's form, up to the first state that the input does not reach.
static DenseMatrix controllable_part(Arena *arena, DenseMatrix system, double threshold) {
    const DenseMatrix form = hessenberg_new(arena, system).form;
    int size = 1;
    while (size < form.rows && fabs(matrix_row(form, size)[size - 1]) > threshold)
        size++;
    return matrix_block(arena, form, 0, size, 0, size);
}

static void add_roots(Transfer *transfer, const double complex *places, int count, int power,
                      double threshold) {
    for (int i = 0; i < count; i++) {
        const double complex place = places[i];
        const double size = cabs(place);
        if (size <= threshold) {
            transfer->power_at_origin += power;
            continue;
        }
        const double growth = creal(place) + transfer->period * size * size / 2;
        const bool undamped = fabs(growth) <= fmax(LEAST_DAMPING * size, threshold);
        transfer->roots[transfer->root_count++] =
            (TransferRoot){place, power, growth > 0 && !undamped, undamped};
    }
}

// The output is held at zero by the first state that it reads, or by the input if there is a d.
static double complex *find_zeros(Arena *arena, DenseMatrix system, int first) {
    const int count = system.rows - 1 - first;
    const DenseMatrix rest = matrix_block(arena, system, first + 1, count, first + 1, count);
    const double *weights = matrix_row(system, 0) + first;
    for (int j = 0; j < count; j++)
        rest.entries[j] -= matrix_row(system, first + 1)[first] * weights[1 + j] / weights[0];
    return matrix_eigenvalues(arena, rest);
}

static int compare_sizes(const void *left, const void *right) {
    const double a = cabs(*(const double complex *)left);
    const double b = cabs(*(const double complex *)right);
    return (a > b) - (a < b);
}

// Puts back the zeros that rounding has moved off the origin. `all` are the given poles.
static void settle_zeros(Arena *arena, DenseMatrix given, double d, const double complex *all,
                         double complex *zeros, int count) {
    double slowest = INFINITY;
    for (int i = 0; i < given.rows - 1; i++)
        slowest = fmin(slowest, cabs(all[i]));
    qsort(zeros, (size_t)count, sizeof *zeros, compare_sizes);
    int near = 0;
    while (near < count && cabs(zeros[near]) < NEAR_ORIGIN * slowest)
        near++;
    const int settled = zeros_at_origin(arena, given, d, near);
    for (int i = 0; i < settled; i++) {
        if (i + 1 < count && zeros[i + 1] == conj(zeros[i])) zeros[i + 1] = 2 * creal(zeros[i]);
        zeros[i] = 0;
    }
}

// A point on the path of the frequencies: i w, or (z - 1)/period with z = exp(i w period).
typedef struct PathPoint {
    double complex s, z;
    double angle;
} PathPoint;

static PathPoint path_at(const Transfer *transfer, double w) {
    if (transfer->period == 0) return (PathPoint){I * w, 1, 0};
    const double angle = w * transfer->period;
    const double sine = sin(angle / 2);
    const double complex step = 2 * sine * (I * cos(angle / 2) - sine);
    return (PathPoint){step / transfer->period, 1 + step, angle};
}

// The logarithm of s - root, turned so that it never crosses the cut of the logarithm.
static double complex log_factor(const Transfer *transfer, const TransferRoot *root, PathPoint at) {
    const double complex distance = at.s - root->place;
    const double phase = root->is_unstable
                             ? carg(-distance * conj(1 + transfer->period * root->place))
                             : carg(distance * conj(at.z)) + at.angle;
    return log(cabs(distance)) + I * phase;
}

static double complex log_of_roots(const Transfer *transfer, PathPoint at) {
    double complex sum = 0;
    for (int i = 0; i < transfer->root_count; i++)
        sum += transfer->roots[i].power * log_factor(transfer, &transfer->roots[i], at);
    return sum;
}

static double complex slope_of_roots(const Transfer *transfer, PathPoint at) {
    double complex sum = 0;
    for (int i = 0; i < transfer->root_count; i++) {
        const double complex distance = at.s - transfer->roots[i].place;
        const double square = creal(distance) * creal(distance) + cimag(distance) * cimag(distance);
        sum += conj(distance) * (transfer->roots[i].power / square);
    }
    return sum * I * at.z;
}

// The phase starts at a quarter turn for each root at the origin. A negative sign adds the half
// turn that keeps it nearer to zero.
static void find_scale(Transfer *transfer, DenseMatrix system, int first) {
    double log_gain = log(fabs(matrix_row(system, 0)[first]));
    bool negative = matrix_row(system, 0)[first] < 0;
    for (int i = 0; i < first; i++) {
        log_gain += log(fabs(matrix_row(system, i + 1)[i]));
        negative ^= matrix_row(system, i + 1)[i] < 0;
    }
    for (int i = 0; i < transfer->root_count; i++)
        negative ^= cimag(transfer->roots[i].place) == 0 && creal(transfer->roots[i].place) > 0;
    const PathPoint rest = path_at(transfer, 0);
    const bool leads = transfer->power_at_origin != 0 ? transfer->power_at_origin > 0
                                                      : cimag(slope_of_roots(transfer, rest)) > 0;
    const double start = !negative ? 0 : leads ? -M_PI : M_PI;
    transfer->log_scale = log_gain + I * (start - cimag(log_of_roots(transfer, rest)));
}

// Gives the place of the output's first weight that counts, and clears those before it.
static int first_weight(DenseMatrix system, double size) {
    double *weights = matrix_row(system, 0);
    int first = 0;
    for (; first < system.rows && fabs(weights[first]) <= LEAST_WEIGHT * size; first++)
        weights[first] = 0;
    return first;
}

// The states as they were given keep an integrator exact, which their combinations blur. So the
// poles are theirs, or if some of them were left out, at least those at the origin.
static const double complex *find_poles(Arena *arena, double complex *all, int left,
                                        DenseMatrix kept) {
    if (kept.rows == left) return all;
    double complex *poles = matrix_eigenvalues(arena, kept);
    for (int i = 0; poles && i < kept.rows; i++) {
        int nearest = 0;
        for (int k = 1; k < left; k++) {
            if (cabs(all[k] - poles[i]) < cabs(all[nearest] - poles[i])) nearest = k;
        }
        if (all[nearest] == 0) poles[i] = 0;
        all[nearest] = all[--left];
    }
    return poles;
}

const Transfer *transfer_new(Arena *arena, const Dynamics *dynamics, int output, int input) {
    Realization scaled = {connected_system(arena, dynamics, output, input), 0};
    const double d = matrix_row(dynamics->d, output)[input];
    if (!isfinite(matrix_largest(scaled.matrix) + d)) return NULL;
    const int order = scaled.matrix.rows - 1;
    const DenseMatrix given = matrix_copy(arena, scaled.matrix);
    balance(arena, &scaled);
    const double threshold = ROUNDING * scaled.matrix.rows * largest_of_a(scaled.matrix);
    const double size = matrix_largest(scaled.matrix);
    const DenseMatrix observable = matrix_transpose(
        arena, controllable_part(arena, matrix_transpose(arena, scaled.matrix), threshold));
    const DenseMatrix system = controllable_part(arena, observable, threshold);
    const int n = system.rows - 1;
    system.entries[0] = ldexp(d, -scaled.exponent);
    const int first = first_weight(system, size);
    for (int j = 0; j <= n; j++)
        system.entries[j] = ldexp(system.entries[j], scaled.exponent);

    Transfer *transfer = ARENA_NEW(arena, Transfer, 1);
    *transfer = (Transfer){.period = dynamics->period,
                           .is_zero = first > n,
                           .a = hessenberg_new(arena, matrix_block(arena, system, 1, n, 1, n)),
                           .b = n > 0 ? matrix_row(system, 1)[0] : 0,
                           .d = system.entries[0],
                           .c = system.entries + 1,
                           .work = ARENA_NEW(arena, double complex, n + 1),
                           .roots = ARENA_NEW(arena, TransferRoot, 2 * n)};
    if (transfer->is_zero) return transfer;
    double complex *all = matrix_eigenvalues(arena, matrix_block(arena, given, 1, order, 1, order));
    double complex *zeros = find_zeros(arena, system, first);
    if (!all || !zeros) return NULL;
    settle_zeros(arena, given, d, all, zeros, n - first);
    const double complex *poles = find_poles(arena, all, order, transfer->a.form);
    if (!poles) return NULL;
    add_roots(transfer, zeros, n - first, 1, threshold);
    add_roots(transfer, poles, n, -1, threshold);
    find_scale(transfer, system, first);
    return transfer;
}

double complex transfer_rough_log(const Transfer *transfer, double w) {
    if (transfer->is_zero) return -INFINITY;
    const PathPoint at = path_at(transfer, w);
    const double complex sum = transfer->log_scale + log_of_roots(transfer, at);
    const int power = transfer->power_at_origin;
    if (power == 0) return sum;
    return sum + power * log(cabs(at.s)) + I * (power * (M_PI + at.angle) / 2);
}

double complex transfer_log(const Transfer *transfer, double w) {
    const double complex rough = transfer_rough_log(transfer, w);
    // Only the roots know of a zero or a pole that rounding has moved off the origin.
    if (!isfinite(creal(rough))) return rough;
    const int n = transfer->a.form.rows;
    double complex *x = transfer->work;
    for (int i = 0; i < n; i++)
        x[i] = i == 0 ? transfer->b : 0;
    hessenberg_solve(&transfer->a, path_at(transfer, w).s, x);
    double complex value = transfer->d;
    double terms = fabs(transfer->d);
    for (int i = 0; i < n; i++) {
        value += transfer->c[i] * x[i];
        terms += cabs(transfer->c[i] * x[i]);
    }
    // Near a zero, the product of the roots' factors has more digits than the sum.
    if (!(cabs(value) > sqrt(DBL_EPSILON) * terms) || !isnormal(cabs(value))) return rough;
    const double turns = round((cimag(rough) - carg(value)) / (2 * M_PI));
    return log(cabs(value)) + I * (carg(value) + 2 * M_PI * turns);
}

double complex transfer_slope(const Transfer *transfer, double w) {
    const PathPoint at = path_at(transfer, w);
    const double complex sum = slope_of_roots(transfer, at);
    return transfer->power_at_origin == 0 ? sum
                                          : sum + transfer->power_at_origin * (I * at.z / at.s);
}

double transfer_clearance(const Transfer *transfer, double w) {
    const double complex s = path_at(transfer, w).s;
    double clearance = INFINITY;
    for (int i = 0; i < transfer->root_count; i++) {
        const double complex distance = s - transfer->roots[i].place;
        clearance = fmin(clearance, fmax(fabs(creal(distance)), fabs(cimag(distance))));
    }
    return clearance;
}

double transfer_highest_frequency(const Transfer *transfer) {
    return transfer->period > 0 ? M_PI / transfer->period : (double)INFINITY;
}
