#include "solve/mass.h"

#include "base/partition.h"
#include "expr/walk.h"
#include "solve/sparse.h"
#include "solve/symmetry.h"

// A pivot that has lost all but this share of its size is rounding error.
static const double LOST_PIVOT = 2e-15;

// Coupled equations, solved together. Small ones can afford to exchange rows; for a larger one,
// symmetry is taken to mean a mechanical mass matrix, which does not need it.
enum { LARGEST_ALWAYS_PIVOTED = 3 };

typedef struct Block {
    int size;
    int members[2]; // the first two
    bool definite, symmetric;
} Block;

typedef struct Row {
    Partial *entries;
    int count;
    ExprId force;
    ExprId first_diagonal;
    ExprId inverse_pivot;
    int *users; // rows with an entry in this row's column
    int user_count;
    Block block;
    bool done;
} Row;

typedef struct Solve {
    Graph *graph;
    Arena arena;
    Row *rows;
    int *coupled; // a partition of the rows, whose leaders hold the blocks
} Solve;

MassSystem mass_system(Graph *graph, Arena *arena, const ExprId *residuals, int size) {
    MassSystem system = {size, expr_partials(graph, arena, residuals, size, OP_RATE),
                         arena_copy(arena, residuals, (size_t)size, sizeof(ExprId)), NULL};
    expr_substitute(graph, system.forces, size, OP_RATE, ARENA_NEW(arena, ExprId, size));
    for (int i = 0; i < size; i++) {
        system.forces[i] = expr_neg(graph, system.forces[i]);
    }
    return system;
}

static ExprId get(const Solve *solve, int row, int column) {
    for (int i = 0; i < solve->rows[row].count; i++) {
        if (solve->rows[row].entries[i].index == column) return solve->rows[row].entries[i].value;
    }
    return EXPR_ZERO;
}

static void set(Solve *solve, int row, int column, ExprId value) {
    Row *target = &solve->rows[row];
    for (int i = 0; i < target->count; i++) {
        if (target->entries[i].index != column) continue;
        target->entries[i].value = value;
        return;
    }
    *ARENA_PUSH(&solve->arena, target->entries, target->count) = (Partial){row, column, value};
    *ARENA_PUSH(&solve->arena, solve->rows[column].users, solve->rows[column].user_count) = row;
}

static Block *block_of(Solve *solve, int row) {
    return &solve->rows[partition_leader(solve->coupled, row)].block;
}

static void find_blocks(Solve *solve, const MassSystem *system) {
    solve->coupled = partition_new(&solve->arena, system->size);
    for (int i = 0; i < system->size; i++) {
        solve->rows[i] =
            (Row){.force = system->forces[i], .block = {.definite = true, .symmetric = true}};
    }
    for (int i = 0; i < system->mass.count; i++) {
        const Partial entry = system->mass.entries[i];
        set(solve, entry.root, entry.index, entry.value);
        partition_join(solve->coupled, entry.index, entry.root);
    }
    const bool *symmetric = symmetric_rows(solve->graph, &solve->arena, system->mass, system->size);
    for (int i = 0; i < system->size; i++) {
        Block *block = block_of(solve, i);
        if (block->size < 2) block->members[block->size] = i;
        block->size++;
        block->definite = block->definite && system->definite && system->definite[i];
        block->symmetric = block->symmetric && symmetric[i];
        solve->rows[i].first_diagonal = get(solve, i, i);
    }
}

// `pivot` is what elimination has left of `before`. Zero, if that is nothing but rounding.
static ExprId checked_pivot(Graph *graph, ExprId pivot, ExprId before, bool definite) {
    if (pivot == before) return pivot;
    const ExprId noise = expr_mul(graph, expr_const(graph, LOST_PIVOT), before);
    if (definite) return expr_binary(graph, OP_MAX, expr_sub(graph, pivot, noise), EXPR_ZERO);
    const ExprId size = expr_unary(graph, OP_ABS, pivot);
    const ExprId sound = expr_binary(graph, OP_LESS, expr_unary(graph, OP_ABS, noise), size);
    return expr_select(graph, sound, pivot, EXPR_ZERO);
}

// Cramer's rule needs one division and no pivot.
static void solve_pair(Solve *solve, const Block *block, ExprId *rates) {
    Graph *g = solve->graph;
    const int i = block->members[0];
    const int j = block->members[1];
    const ExprId main = expr_mul(g, get(solve, i, i), get(solve, j, j));
    const ExprId determinant = expr_sub(g, main, expr_mul(g, get(solve, i, j), get(solve, j, i)));
    const ExprId inverse =
        expr_div(g, EXPR_ONE, checked_pivot(g, determinant, main, block->definite));
    for (int k = 0; k < 2; k++) {
        const int own = block->members[k];
        const int other = block->members[1 - k];
        const ExprId direct = expr_mul(g, get(solve, other, other), solve->rows[own].force);
        const ExprId cross = expr_mul(g, get(solve, own, other), solve->rows[other].force);
        rates[own] = expr_mul(g, expr_sub(g, direct, cross), inverse);
        solve->rows[own].done = true;
    }
}

// Each lane exchanges the two rows if the other has the larger entry in the pivot's column.
static void exchange_if_larger(Solve *solve, int pivot, int other) {
    Graph *g = solve->graph;
    const ExprId own_size = expr_unary(g, OP_ABS, get(solve, pivot, pivot));
    const ExprId larger =
        expr_binary(g, OP_LESS, own_size, expr_unary(g, OP_ABS, get(solve, other, pivot)));
    if (larger == EXPR_ZERO) return;
    Row *a = &solve->rows[pivot];
    Row *b = &solve->rows[other];
    for (int i = 0; i < b->count; i++) {
        const int column = b->entries[i].index;
        if (!solve->rows[column].done) set(solve, pivot, column, get(solve, pivot, column));
    }
    for (int i = 0; i < a->count; i++) {
        const Partial own = a->entries[i];
        if (solve->rows[own.index].done) continue;
        const ExprId theirs = get(solve, other, own.index);
        a->entries[i].value = expr_select(g, larger, theirs, own.value);
        set(solve, other, own.index, expr_select(g, larger, own.value, theirs));
    }
    const ExprId force = a->force;
    a->force = expr_select(g, larger, b->force, force);
    b->force = expr_select(g, larger, force, b->force);
}

static void subtract_row(Solve *solve, int pivot, int other) {
    Graph *g = solve->graph;
    Row *row = &solve->rows[pivot];
    const ExprId factor = expr_mul(g, get(solve, other, pivot), row->inverse_pivot);
    const bool mirrored = block_of(solve, pivot)->symmetric;
    for (int i = 0; i < row->count; i++) {
        const Partial entry = row->entries[i];
        if (solve->rows[entry.index].done || (mirrored && entry.index < other)) continue;
        const ExprId value =
            expr_sub(g, get(solve, other, entry.index), expr_mul(g, factor, entry.value));
        set(solve, other, entry.index, value);
        if (mirrored) set(solve, entry.index, other, value);
    }
    solve->rows[other].force =
        expr_sub(g, solve->rows[other].force, expr_mul(g, factor, row->force));
}

static void eliminate(Solve *solve, int pivot) {
    Row *row = &solve->rows[pivot];
    Block *block = block_of(solve, pivot);
    if (!block->definite && block->size <= LARGEST_ALWAYS_PIVOTED) block->symmetric = false;
    for (int i = 0; i < row->user_count && !block->symmetric && !block->definite; i++) {
        const int other = row->users[i];
        if (other != pivot && !solve->rows[other].done) exchange_if_larger(solve, pivot, other);
    }
    const ExprId size =
        checked_pivot(solve->graph, get(solve, pivot, pivot), row->first_diagonal, block->definite);
    row->inverse_pivot = expr_div(solve->graph, EXPR_ONE, size);
    row->done = true;
    for (int i = 0; i < row->user_count; i++) {
        if (!solve->rows[row->users[i]].done) subtract_row(solve, pivot, row->users[i]);
    }
}

static ExprId substitute_back(const Solve *solve, const SparsePattern *pattern, int pivot,
                              const ExprId *rates) {
    const Row *row = &solve->rows[pivot];
    ExprId sum = row->force;
    for (int i = row->count - 1; i >= 0; i--) {
        const Partial entry = row->entries[i];
        if (pattern->rank[entry.index] <= pattern->rank[pivot]) continue;
        sum = expr_sub(solve->graph, sum, expr_mul(solve->graph, entry.value, rates[entry.index]));
    }
    return expr_mul(solve->graph, sum, row->inverse_pivot);
}

ExprId *mass_solve(Graph *graph, Arena *arena, const MassSystem *system) {
    Solve solve = {.graph = graph};
    solve.rows = ARENA_NEW(&solve.arena, Row, system->size);
    find_blocks(&solve, system);
    const SparsePattern pattern =
        sparse_analyse(&solve.arena, system->size, system->mass.entries, system->mass.count);
    ExprId *rates = arena_copy(arena, system->forces, (size_t)system->size, sizeof(ExprId));
    for (int k = 0; k < system->size; k++) {
        const int pivot = pattern.order[k];
        const Block *block = block_of(&solve, pivot);
        if (solve.rows[pivot].count == 0 || solve.rows[pivot].done) continue;
        if (block->size == 2) {
            solve_pair(&solve, block, rates);
        } else {
            eliminate(&solve, pivot);
        }
    }
    for (int k = system->size - 1; k >= 0; k--) {
        const int pivot = pattern.order[k];
        if (solve.rows[pivot].count == 0 || block_of(&solve, pivot)->size == 2) continue;
        rates[pivot] = substitute_back(&solve, &pattern, pivot, rates);
    }
    arena_free(&solve.arena);
    return rates;
}
