// Rows are sorted by a weighted sum of their values, so nearly equal rows lie close together even
// on a grid, where any one column repeats.
#include "verify/compare/matcher.h"

#include <math.h>
#include <stdlib.h>

static const double RELATIVE_TOLERANCE = 1e-9;
// Of the column's largest value: what a range that passes through zero may leave there.
static const double ZERO_TOLERANCE = 1e-15;

typedef struct Projected {
    double sum;
    size_t row;
} Projected;

struct Matcher {
    const double *const *columns;
    int column_count;
    double *largest, *weights; // by column
    Projected *sorted;
    size_t count; // without the rows that lack a value
    bool *taken;
};

static int by_sum(const void *left, const void *right) {
    const Projected *a = left;
    const Projected *b = right;
    if (a->sum != b->sum) return a->sum < b->sum ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

Matcher *matcher_new(const double *const *columns, int column_count, size_t row_count,
                     Arena *arena) {
    Matcher *matcher = ARENA_NEW(arena, Matcher, 1);
    *matcher = (Matcher){.columns = columns,
                         .column_count = column_count,
                         .largest = ARENA_NEW(arena, double, column_count),
                         .weights = ARENA_NEW(arena, double, column_count),
                         .sorted = ARENA_NEW(arena, Projected, row_count),
                         .taken = ARENA_NEW(arena, bool, row_count)};
    for (int c = 0; c < column_count; c++) {
        double largest = 1e-300;
        for (size_t r = 0; r < row_count; r++)
            largest = fmax(largest, fabs(columns[c][r]));
        matcher->largest[c] = largest;
        matcher->weights[c] = (2 + sin(c + 1.0)) / largest;
    }
    for (size_t r = 0; r < row_count; r++) {
        double sum = 0;
        for (int c = 0; c < column_count; c++)
            sum += matcher->weights[c] * columns[c][r];
        if (isfinite(sum)) matcher->sorted[matcher->count++] = (Projected){sum, r};
    }
    qsort(matcher->sorted, matcher->count, sizeof(Projected), by_sum);
    return matcher;
}

static double allowance(const Matcher *matcher, int column, double value) {
    return RELATIVE_TOLERANCE * fabs(value) + ZERO_TOLERANCE * matcher->largest[column];
}

static size_t first_at_least(const Matcher *matcher, double sum) {
    size_t low = 0;
    for (size_t high = matcher->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (matcher->sorted[middle].sum < sum) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool matcher_take(Matcher *matcher, const double *values, size_t *row) {
    double sum = 0;
    double reach = 0;
    for (int c = 0; c < matcher->column_count; c++) {
        sum += matcher->weights[c] * values[c];
        reach += 2 * matcher->weights[c] * allowance(matcher, c, values[c]);
    }
    double best = INFINITY;
    for (size_t i = first_at_least(matcher, sum - reach);
         best > 0 && i < matcher->count && matcher->sorted[i].sum <= sum + reach; i++) {
        const size_t candidate = matcher->sorted[i].row;
        if (matcher->taken[candidate]) continue;
        double distance = 0;
        for (int c = 0; c < matcher->column_count; c++) {
            const double gap = fabs(matcher->columns[c][candidate] - values[c]);
            if (gap > 0) distance = fmax(distance, gap / allowance(matcher, c, values[c]));
        }
        if (distance > 1 || distance >= best) continue;
        best = distance;
        *row = candidate;
    }
    if (isinf(best)) return false;
    matcher->taken[*row] = true;
    return true;
}

bool matcher_is_taken(const Matcher *matcher, size_t row) {
    return matcher->taken[row];
}
