#include "numerics/sparse.h"

// The off-diagonal non-zeros of a row or a column.
typedef struct SparseLine {
    int *items;
    int count;
    int remaining; // those not yet eliminated
} SparseLine;

typedef struct Elimination {
    Arena arena;
    SparseLine *rows, *columns;
    int *rank; // -1 until eliminated
    int *mark;
    int *waits; // by column: for how many rows
    int *given; // by row: how many entries it had before any fill
} Elimination;

static void add_entry(Elimination *e, int row, int column) {
    *ARENA_PUSH(&e->arena, e->rows[row].items, e->rows[row].count) = column;
    *ARENA_PUSH(&e->arena, e->columns[column].items, e->columns[column].count) = row;
    e->rows[row].remaining++;
    e->columns[column].remaining++;
}

static bool has_entry(const Elimination *e, int row, int column) {
    const bool by_row = e->rows[row].count < e->columns[column].count;
    const SparseLine *line = by_row ? &e->rows[row] : &e->columns[column];
    for (int i = 0; i < line->count; i++) {
        if (line->items[i] == (by_row ? column : row)) return true;
    }
    return false;
}

static void add_matrix(Elimination *e, int size, const Nonzero *entries, int count) {
    SparseLine *given = ARENA_NEW(&e->arena, SparseLine, size);
    for (int i = 0; i < count; i++) {
        SparseLine *row = &given[entries[i].row];
        *ARENA_PUSH(&e->arena, row->items, row->count) = entries[i].column;
    }
    for (int row = 0; row < size; row++) {
        e->mark[row] = row + 1;
        for (int i = 0; i < given[row].count; i++) {
            const int column = given[row].items[i];
            if (e->mark[column] != row + 1) add_entry(e, row, column);
            e->mark[column] = row + 1;
        }
    }
}

// The search starts after the last pivot, and ends at one that fills nothing in or after so many,
// which keeps chains and rings linear.
static int cheapest_pivot(const Elimination *e, int size, int after) {
    enum { MOST_CANDIDATES = 512 };
    int best = -1;
    long least = 0;
    for (int n = 1, seen = 0; n <= size && (best < 0 || least > 1) && seen < MOST_CANDIDATES; n++) {
        const int i = (after + n) % size;
        const long cost = (long)e->rows[i].remaining * e->columns[i].remaining;
        const bool ready = e->rank[i] < 0 && e->waits[i] == 0;
        seen += ready;
        if (ready && (best < 0 || cost < least)) {
            best = i;
            least = cost;
        }
    }
    return best;
}

// Gives the row the pivot's columns. A hub's long row is not gone through for each of its spokes.
static void fill_in(Elimination *e, int row, const SparseLine *upper) {
    enum { LONG_ROW = 16 };
    const SparseLine *own = &e->rows[row];
    const bool marked = own->count < LONG_ROW * upper->count;
    for (int j = 0; marked && j < own->count; j++) {
        e->mark[own->items[j]] = row + 1;
    }
    for (int j = 0; j < upper->count; j++) {
        const int column = upper->items[j];
        if (e->rank[column] >= 0 || column == row) continue;
        if (marked ? e->mark[column] != row + 1 : !has_entry(e, row, column))
            add_entry(e, row, column);
    }
}

// `left` is the number of rows after the pivot.
static void eliminate(Elimination *e, int pivot, int left) {
    const SparseLine *upper = &e->rows[pivot];
    for (int j = 0; j < upper->count; j++) {
        e->columns[upper->items[j]].remaining--;
    }
    for (int i = 0; i < e->columns[pivot].count; i++) {
        const int row = e->columns[pivot].items[i];
        if (e->rank[row] >= 0) continue;
        const bool full = --e->rows[row].remaining == left - 1;
        if (!full) fill_in(e, row, upper);
    }
}

// Going through the columns in order leaves each row sorted.
static void lay_out(SparsePattern *pattern, Elimination *e, Arena *arena) {
    const int size = pattern->size;
    for (int k = 0; k < size; k++) {
        pattern->start[k + 1] = pattern->start[k] + e->rows[pattern->order[k]].count + 1;
    }
    pattern->column = ARENA_NEW(arena, int, pattern->start[size]);
    int *next = arena_copy(&e->arena, pattern->start, (size_t)size, sizeof(int));
    for (int k = 0; k < size; k++) {
        const int column = pattern->order[k];
        pattern->diagonal[k] = next[k];
        pattern->column[next[k]++] = column;
        for (int i = 0; i < e->columns[column].count; i++) {
            pattern->column[next[pattern->rank[e->columns[column].items[i]]]++] = column;
        }
    }
}

static void change_waits(Elimination *e, const bool *is_multiplier, int row, int change) {
    for (int i = 0; is_multiplier && !is_multiplier[row] && i < e->given[row]; i++) {
        if (is_multiplier[e->rows[row].items[i]]) e->waits[e->rows[row].items[i]] += change;
    }
}

static SparsePattern analyse(Arena *arena, int size, Nonzeros matrix, bool in_order,
                             const bool *is_multiplier) {
    SparsePattern pattern = {size,
                             ARENA_NEW(arena, int, size),
                             ARENA_NEW(arena, int, size),
                             ARENA_NEW(arena, int, size + 1),
                             ARENA_NEW(arena, int, size),
                             NULL};
    Elimination e = {.rank = pattern.rank};
    e.rows = ARENA_NEW(&e.arena, SparseLine, size);
    e.columns = ARENA_NEW(&e.arena, SparseLine, size);
    e.mark = ARENA_NEW(&e.arena, int, size);
    e.waits = ARENA_NEW(&e.arena, int, size);
    e.given = ARENA_NEW(&e.arena, int, size);
    add_matrix(&e, size, matrix.entries, matrix.count);
    for (int i = 0; i < size; i++) {
        e.rank[i] = -1;
        e.given[i] = e.rows[i].count;
        change_waits(&e, is_multiplier, i, 1);
    }
    for (int k = 0, pivot = -1; k < size; k++) {
        pivot = in_order ? k : cheapest_pivot(&e, size, pivot);
        pattern.order[k] = pivot;
        e.rank[pivot] = k;
        change_waits(&e, is_multiplier, pivot, -1);
        eliminate(&e, pivot, size - k - 1);
    }
    lay_out(&pattern, &e, arena);
    arena_free(&e.arena);
    return pattern;
}

SparsePattern sparse_analyse(Arena *arena, int size, Nonzeros matrix, bool in_order) {
    return analyse(arena, size, matrix, in_order, NULL);
}

SparsePattern sparse_analyse_bordered(Arena *arena, int size, Nonzeros matrix,
                                      const bool *is_multiplier) {
    return analyse(arena, size, matrix, false, is_multiplier);
}

int sparse_entry(const SparsePattern *pattern, int row, int column) {
    int low = pattern->start[pattern->rank[row]];
    for (int high = pattern->start[pattern->rank[row] + 1] - 1; low < high;) {
        const int middle = low + (high - low) / 2;
        if (pattern->rank[pattern->column[middle]] < pattern->rank[column]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
