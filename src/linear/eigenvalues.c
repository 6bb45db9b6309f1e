// Rounding splits an eigenvalue that is repeated m times into a ring, by the m-th root of the
// precision: as far as true eigenvalues may lie apart. So neither zeros nor repeated poles are
// recognised by distances. Both are decided by whether a matrix is singular, which is good to the
// precision itself.
#include "linear/eigenvalues.h"

#include "linear/hessenberg.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

// What rounding may have changed a matrix by: this share of its largest entry, for each row.
static const double ROUNDING = 8 * DBL_EPSILON;
// By so much hessenberg_distance is not expected to be too high.
static const double ESTIMATE_MARGIN = 1e4;
// The squares of a ring's departures from its centre cancel, to this share of their sizes.
static const double RING_IMBALANCE = 0.1;
// A square that is less than this share of the largest has lost too many digits.
static const double LEAST_SQUARE = 1e-7;

// The groups of states that all act on one another. Each has its own eigenvalues.
typedef struct Components {
    DenseMatrix *blocks;
    int count;
} Components;

// Appends the states that `start` reaches and that are not yet seen, each after those it reaches.
static int append_reached(DenseMatrix matrix, bool backwards, int start, int *next_try, int *path,
                          int *list) {
    int count = 0;
    int depth = 0;
    path[depth++] = start;
    next_try[start] = 0;
    while (depth > 0) {
        const int from = path[depth - 1];
        const int to = next_try[from]++;
        if (to == matrix.rows) {
            list[count++] = path[--depth];
        } else if (next_try[to] < 0 &&
                   (backwards ? matrix_row(matrix, to)[from] : matrix_row(matrix, from)[to]) != 0) {
            next_try[to] = 0;
            path[depth++] = to;
        }
    }
    return count;
}

static int compare_states(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

// Kosaraju's two searches.
static Components strong_components(Arena *arena, DenseMatrix matrix) {
    const int n = matrix.rows;
    Components components = {ARENA_NEW(arena, DenseMatrix, n), 0};
    int *next_try = ARENA_NEW(arena, int, 2 * n); // for each search; -1 for a state not yet seen
    int *path = ARENA_NEW(arena, int, n);
    int *finished = ARENA_NEW(arena, int, n);
    int *members = ARENA_NEW(arena, int, n);
    for (int i = 0; i < 2 * n; i++)
        next_try[i] = -1;
    for (int i = 0, count = 0; i < n; i++) {
        if (next_try[i] >= 0) continue;
        count += append_reached(matrix, false, i, next_try, path, finished + count);
    }
    for (int i = n - 1; i >= 0; i--) {
        if (next_try[n + finished[i]] >= 0) continue;
        const int size = append_reached(matrix, true, finished[i], next_try + n, path, members);
        qsort(members, (size_t)size, sizeof *members, compare_states);
        components.blocks[components.count++] =
            matrix_pick(arena, matrix, members, size, members, size);
    }
    return components;
}

// Kublanovskaya's staircase reduction: projects onto the complement of the null space, for as long
// as there is one.
static Hessenberg without_zeros(Arena *arena, DenseMatrix block, double threshold) {
    const Hessenberg whole = hessenberg_new(arena, block);
    if (hessenberg_distance(&whole, 0) > ESTIMATE_MARGIN * threshold) return whole;
    for (;;) {
        const DenseMatrix kept = matrix_subspaces(arena, block, threshold).row_space;
        if (kept.rows == block.rows) break;
        block = matrix_product(arena, kept,
                               matrix_product(arena, block, matrix_transpose(arena, kept)));
    }
    return block.rows == whole.form.rows ? whole : hessenberg_new(arena, block);
}

// Whether rounding could have moved an eigenvalue from one place to the other. Two points between
// them are tried, since one might be another eigenvalue.
static bool could_have_moved(const Hessenberg *block, double complex from, double complex to,
                             double threshold) {
    if (cabs(to - from) > fmin(cabs(from), cabs(to))) return false;
    return hessenberg_distance(block, 0.43 * from + 0.57 * to) <= threshold &&
           hessenberg_distance(block, 0.71 * from + 0.29 * to) <= threshold;
}

static int compare_real_parts(const void *left, const void *right) {
    const double a = creal(*(const double complex *)left);
    const double b = creal(*(const double complex *)right);
    return (a > b) - (a < b);
}

// The centre of a ring is as accurate as a simple eigenvalue. Any other cluster holds several poles
// that rounding has blurred, and keeps its real parts.
static void settle_cluster(double complex *values, int count) {
    double centre = 0;
    for (int i = 0; i < count; i++)
        centre += creal(values[i]) / count;
    double squares = 0;
    double sizes = 0;
    for (int i = 0; i < count; i++) {
        const double real = creal(values[i]) - centre;
        const double imaginary = cimag(values[i]);
        squares += real * real - imaginary * imaginary;
        sizes += real * real + imaginary * imaginary;
    }
    const bool is_ring = count == 2 || fabs(squares) <= RING_IMBALANCE * sizes;
    for (int i = 0; i < count; i++)
        values[i] = is_ring ? centre : creal(values[i]);
}

static void join_repeated_poles(const Hessenberg *block, double complex *values) {
    const int n = block->form.rows;
    const double threshold = ROUNDING * n * matrix_largest(block->form);
    int real_count = 0; // those that may be real are moved to the front
    for (int i = 0; i < n;) {
        const int width = cimag(values[i]) == 0 ? 1 : 2;
        const bool real =
            width == 1 || could_have_moved(block, creal(values[i]), values[i], threshold);
        for (const int end = i + width; i < end; i++) {
            if (!real) continue;
            const double complex moved = values[real_count];
            values[real_count++] = values[i];
            values[i] = moved;
        }
    }
    qsort(values, (size_t)real_count, sizeof *values, compare_real_parts);
    for (int first = 0, end = 1; end <= real_count; end++) {
        if (end < real_count &&
            (creal(values[end - 1]) == creal(values[end]) ||
             could_have_moved(block, creal(values[end - 1]), creal(values[end]), threshold))) {
            continue;
        }
        settle_cluster(values + first, end - first);
        first = end;
    }
}

// `values` are zero beforehand.
static bool block_eigenvalues(Arena *arena, DenseMatrix block, double threshold, bool joins,
                              double complex *values) {
    const Hessenberg rest = without_zeros(arena, block, threshold);
    if (!hessenberg_eigenvalues(&rest, values)) return false;
    if (joins) join_repeated_poles(&rest, values);
    return true;
}

// Sorts a block's states into two sides, of which each acts only on the other, as the positions
// and speeds of an undamped system do. Gives how many are on the first, or 0 if it cannot be done.
static int split_in_two(Arena *arena, DenseMatrix block, int *order) {
    const int n = block.rows;
    int *side = ARENA_NEW(arena, int, n); // 1 or -1, once it is known
    int *queue = ARENA_NEW(arena, int, n);
    side[0] = 1;
    for (int next = 0, end = 1; next < end; next++) {
        const int from = queue[next];
        for (int to = 0; to < n; to++) {
            if (matrix_row(block, from)[to] == 0 || side[to] == -side[from]) continue;
            if (side[to] != 0) return 0;
            side[to] = -side[from];
            queue[end++] = to;
        }
    }
    int first = 0;
    for (int i = 0, last = n; i < n; i++)
        order[side[i] > 0 ? first++ : --last] = i;
    return first;
}

// The squares of such a block's eigenvalues are those of a matrix of half the size, which takes an
// eighth of the time and leaves undamped modes exactly undamped. False if that does not serve.
static bool eigenvalues_by_squares(Arena *arena, DenseMatrix block, double threshold, bool joins,
                                   double complex *values) {
    int *order = ARENA_NEW(arena, int, block.rows);
    const int half = split_in_two(arena, block, order);
    if (2 * half != block.rows) return false;
    const DenseMatrix square =
        matrix_product(arena, matrix_pick(arena, block, order, half, order + half, half),
                       matrix_pick(arena, block, order + half, half, order, half));
    const double largest = matrix_largest(square);
    double complex *squares = ARENA_NEW(arena, double complex, half);
    if (!isnormal(largest) ||
        !block_eigenvalues(arena, square, threshold * matrix_largest(block), joins, squares)) {
        return false;
    }
    for (int i = 0; i < half; i++) {
        if (squares[i] != 0 && cabs(squares[i]) < LEAST_SQUARE * largest) return false;
    }
    for (int i = 0; i < half; i++) {
        values[i] = csqrt(squares[i]);
        values[half + i] = -values[i];
    }
    return true;
}

static double complex *find_eigenvalues(Arena *arena, DenseMatrix matrix, bool joins) {
    if (!isfinite(matrix_largest(matrix))) return NULL;
    double complex *values = ARENA_NEW(arena, double complex, matrix.rows);
    Arena scratch = {0};
    const Components components = strong_components(&scratch, matrix);
    // A block may hold nothing but what rounding left of forces that cancel, so all are held
    // against the largest.
    double largest = 0;
    for (int i = 0; i < components.count; i++) {
        if (components.blocks[i].rows == 1) continue;
        matrix_balance(&scratch, components.blocks[i]);
        largest = fmax(largest, matrix_largest(components.blocks[i]));
    }
    bool found = true;
    for (int i = 0, next = 0; i < components.count && found; next += components.blocks[i++].rows) {
        const DenseMatrix block = components.blocks[i];
        if (block.rows == 1) {
            values[next] = block.entries[0];
            continue;
        }
        const double threshold = ROUNDING * block.rows * largest;
        found = eigenvalues_by_squares(&scratch, block, threshold, joins, values + next) ||
                block_eigenvalues(&scratch, block, threshold, joins, values + next);
    }
    arena_free(&scratch);
    return found ? values : NULL;
}

double complex *matrix_eigenvalues(Arena *arena, DenseMatrix matrix) {
    return find_eigenvalues(arena, matrix, true);
}

double complex *characteristic_roots(Arena *arena, DenseMatrix matrix) {
    return find_eigenvalues(arena, matrix, false);
}

double slowest_of(const double complex *values, int count) {
    double slowest = INFINITY;
    for (int i = 0; i < count; i++)
        slowest = values[i] == 0 ? slowest : fmin(slowest, cabs(values[i]));
    return slowest;
}
