// The system is held as one matrix, [d c; b A]. Its poles and zeros show where its features lie,
// and carry the phase. Values come from the matrix itself, which the roots must agree with.
#include "linear/transfer.h"

#include "linear/eigenvalues.h"
#include "linear/hessenberg.h"
#include "linear/resolvent.h"
#include "linear/zeros.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

// What rounding may have changed the matrix by: this share of its largest entry, for each row.
static const double ROUNDING = 8 * DBL_EPSILON;
// A path to the output that weighs less than this share of the largest entry may be rounding.
static const double LEAST_WEIGHT = 1e-12;
static const double LEAST_DAMPING = 1e-12;
// A zero may belong at the origin if it is within this share of the slowest pole.
static const double NEAR_ORIGIN = 0.1;
enum { BALANCING_ROUNDS = 4 };
// The roots are checked at frequencies this factor apart, up to that factor beyond them.
static const double CHECK_SPACING = 7.389, CHECK_REACH = 87.3;
// By so much the logarithm of their product may differ: without a second try, and at all.
static const double GOOD_AGREEMENT = 1e-8, WORST_AGREEMENT = 1e-4;
// A gain this far below 1, and below that at rest, decides nothing. There the roots need only carry
// the phase to the right turn.
static const double NEGLIGIBLE_GAIN = 1e-6, LOST_PHASE = 0.1;
// Where a value from the matrix is less certain, as near a zero, the roots have more digits.
static const double MOST_DOUBT = 1e-7;
// A value with this much doubt says nothing.
static const double ALL_ROUNDING = 0.03;

// The matrix's first row is the output's and its first column the input's. The transfer function
// is the matrix's times 2^exponent.
typedef struct Realization {
    DenseMatrix matrix;
    int exponent;
    double period;
    double size; // of its largest entry but d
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

static int compare_sizes(const void *left, const void *right) {
    const double a = cabs(*(const double complex *)left);
    const double b = cabs(*(const double complex *)right);
    return (a > b) - (a < b);
}

// Puts back the zeros that rounding has moved off the origin: as far out as they are, the value is
// all rounding. It is taken off both axes, where no true zero is likely.
static void settle_zeros(DenseMatrix given, const double complex *poles, Numerator numerator) {
    const double slowest = slowest_of(poles, given.rows - 1);
    double complex *zeros = numerator.zeros;
    qsort(zeros, (size_t)numerator.count, sizeof *zeros, compare_sizes);
    double blurred = 0;
    for (int i = 0; i < numerator.count && cabs(zeros[i]) < NEAR_ORIGIN * slowest; i++) {
        const double size = cabs(zeros[i]);
        if (size > blurred && resolvent_at(given, size * cexp(I)).doubt < ALL_ROUNDING) return;
        blurred = size;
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
static void find_scale(Transfer *transfer, double log_gain, bool negative) {
    for (int i = 0; i < transfer->root_count; i++)
        negative ^= cimag(transfer->roots[i].place) == 0 && creal(transfer->roots[i].place) > 0;
    const PathPoint rest = path_at(transfer, 0);
    const bool leads = transfer->power_at_origin != 0 ? transfer->power_at_origin > 0
                                                      : cimag(slope_of_roots(transfer, rest)) > 0;
    const double start = !negative ? 0 : leads ? -M_PI : M_PI;
    transfer->log_scale = log_gain + I * (start - cimag(log_of_roots(transfer, rest)));
}

// A motion that the input does not move, or the output does not see, is a pole and a zero at once.
static void cancel_hidden_roots(Transfer *transfer, int zero_count, double threshold) {
    TransferRoot *roots = transfer->roots;
    for (int z = 0; z < zero_count; z++) {
        const double reach = fmax(LEAST_DAMPING * cabs(roots[z].place), threshold);
        for (int p = zero_count; p < transfer->root_count && roots[z].power != 0; p++) {
            if (roots[p].power != 0 && cabs(roots[p].place - roots[z].place) <= reach)
                roots[p].power = roots[z].power = 0;
        }
    }
    int kept = 0;
    for (int i = 0; i < transfer->root_count; i++) {
        if (roots[i].power != 0) roots[kept++] = roots[i];
    }
    transfer->root_count = kept;
}

// Ways to the zeros, in the order in which they are tried.
typedef enum Attempt { WITHOUT_WEAK_PATHS, WITH_ALL_PATHS, FROM_BELOW, ATTEMPTS } Attempt;

static Transfer *factorise(Arena *arena, DenseMatrix given, Realization scaled,
                           const double complex *poles, Attempt attempt) {
    const int order = given.rows - 1;
    const double negligible = attempt == WITHOUT_WEAK_PATHS ? LEAST_WEIGHT * scaled.size : 0;
    const Numerator numerator = attempt == FROM_BELOW
                                    ? numerator_from_below(arena, scaled.matrix, poles)
                                    : numerator_of(arena, scaled.matrix, negligible);
    if (!numerator.zeros) return NULL;
    Transfer *transfer = ARENA_NEW(arena, Transfer, 1);
    *transfer = (Transfer){.is_zero = isinf(numerator.log_gain),
                           .d = numerator.count == order ? given.entries[0] : 0,
                           .system = given,
                           .period = scaled.period,
                           .roots = ARENA_NEW(arena, TransferRoot, 2 * order)};
    if (transfer->is_zero) return transfer;
    const double threshold = ROUNDING * given.rows * largest_of_a(scaled.matrix);
    settle_zeros(given, poles, numerator);
    add_roots(transfer, numerator.zeros, numerator.count, 1, threshold);
    const int zero_count = transfer->root_count;
    add_roots(transfer, poles, order, -1, threshold);
    cancel_hidden_roots(transfer, zero_count, threshold);
    find_scale(transfer, numerator.log_gain + scaled.exponent * M_LN2, numerator.is_negative);
    return transfer;
}

// The most by which the product of the roots' factors differs from the matrix's value. It may go
// astray above all frequencies at which the gain counts, as the far zeros of a long chain make it.
static double check_roots(Transfer *transfer) {
    const FrequencyRange range = transfer_range(transfer, CHECK_REACH);
    transfer->checked = (FrequencyRange){range.low, INFINITY};
    double least_gain = 1; // that a margin or a bandwidth is sought at
    double worst = 0;
    double peak = 0;
    const int count = (int)(log(range.high / range.low) / log(CHECK_SPACING)) + 1;
    for (int i = count - 1; i >= 0; i--) {
        const double w = range.high / pow(CHECK_SPACING, i);
        const TransferValue direct = resolvent_at(transfer->system, path_at(transfer, w).s);
        if (!(direct.doubt < WORST_AGREEMENT)) continue;
        const double complex rough = transfer_rough_log(transfer, w);
        const double gain = fmax(cabs(direct.value), exp(creal(rough)));
        if (peak == 0 && transfer->power_at_origin == 0) least_gain = fmin(gain, 1);
        peak = fmax(peak, gain);
        const double miss = cabs(cexp(rough - clog(direct.value)) - 1) - direct.doubt;
        const bool counts = gain > NEGLIGIBLE_GAIN * fmin(least_gain, peak);
        if (counts) worst = fmax(worst, isinf(transfer->checked.high) ? miss : (double)INFINITY);
        if (!counts && miss > LOST_PHASE) transfer->checked.high = fmin(transfer->checked.high, w);
    }
    return worst;
}

const char *transfer_find(Arena *arena, const Dynamics *dynamics, int output, int input,
                          const Transfer **found) {
    const DenseMatrix given = connected_system(arena, dynamics, output, input);
    Realization scaled = {matrix_copy(arena, given), .period = dynamics->period};
    given.entries[0] = matrix_row(dynamics->d, output)[input];
    if (!isfinite(matrix_largest(given)))
        return "the output has no finite slope at the operating point, and so no frequency "
               "response";
    balance(arena, &scaled);
    scaled.size = matrix_largest(scaled.matrix);
    scaled.matrix.entries[0] = ldexp(given.entries[0], -scaled.exponent);
    const int order = given.rows - 1;
    const double complex *poles =
        characteristic_roots(arena, matrix_block(arena, given, 1, order, 1, order));
    double least = WORST_AGREEMENT;
    *found = NULL;
    for (Attempt attempt = 0; poles && attempt < ATTEMPTS && least > GOOD_AGREEMENT; attempt++) {
        Transfer *tried = factorise(arena, given, scaled, poles, attempt);
        const double miss = tried ? check_roots(tried) : (double)INFINITY;
        if (!(miss < (*found ? least / 10 : least))) continue;
        least = miss;
        *found = tried;
    }
    return *found ? NULL
                  : "rounding blurs the poles and zeros of the frequency response; leave out the "
                    "fastest motions, or write a high order as a chain of low ones";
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
    const TransferValue direct = resolvent_at(transfer->system, path_at(transfer, w).s);
    if (!(direct.doubt <= (w < transfer_reach(transfer) ? MOST_DOUBT : ALL_ROUNDING))) return rough;
    const double turns = round((cimag(rough) - carg(direct.value)) / (2 * M_PI));
    const double complex log = clog(direct.value) + I * (2 * M_PI * turns);
    return w < transfer->checked.low && cabs(log - rough) > LOST_PHASE ? rough : log;
}

bool transfer_knows_phase(const Transfer *transfer, double w) {
    if (transfer->is_zero || w >= transfer->checked.high) return false;
    return w <= transfer_reach(transfer) ||
           cabs(transfer_log(transfer, w) - transfer_rough_log(transfer, w)) <= LOST_PHASE;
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

double transfer_reach(const Transfer *transfer) {
    return fmin(transfer_highest_frequency(transfer), transfer->checked.high / CHECK_SPACING);
}

FrequencyRange transfer_range(const Transfer *transfer, double beyond) {
    const double highest = transfer_highest_frequency(transfer);
    double slowest = isfinite(highest) || transfer->root_count > 0 ? highest : 1;
    double fastest = transfer->root_count > 0 ? 0 : 1;
    for (int i = 0; i < transfer->root_count; i++) {
        slowest = fmin(slowest, cabs(transfer->roots[i].place));
        fastest = fmax(fastest, cabs(transfer->roots[i].place));
    }
    return (FrequencyRange){slowest / beyond, isfinite(highest) ? highest : fastest * beyond};
}
