#include "mass/mass.h"

#include "base/partition.h"
#include "expr/walk.h"
#include "mass/mass_loop.h"

// Coupled equations, solved together. Small ones can afford to exchange rows; for a larger one,
// symmetry is taken to mean a mechanical mass matrix, which does not need it.
enum { LARGEST_ALWAYS_PIVOTED = 3 };

// A block is factorised by a loop if that takes more updates than this for each entry of its
// factors, as a full one does from 25 rows on.
enum { MOST_WRITTEN_UPDATES = 15 };

typedef struct RowBlock {
    MassBlock matrix;
    long updates, factor_entries;
    bool has_constraints;
} RowBlock;

typedef struct MassRow {
    Partial *entries;
    int count;
    ExprId first_diagonal;
    ExprId inverse_pivot;
    ExprId least_pivot;
    int *users; // rows with an entry in this row's column
    int user_count;
    int place; // in its block
    RowBlock block;
    bool done;
} MassRow;

typedef struct Solve {
    Graph *graph;
    Arena arena;
    RowOperations operations;
    MassRow *rows;
    int *coupled; // a partition of the rows, whose leaders hold the blocks
} Solve;

Nonzeros nonzeros_of(Partials partials, Arena *arena) {
    const Nonzeros all = {ARENA_NEW(arena, Nonzero, partials.count), partials.count};
    for (int i = 0; i < all.count; i++) {
        all.entries[i] = (Nonzero){partials.entries[i].root, partials.entries[i].index};
    }
    return all;
}

SparsePattern mass_pattern(const MassSystem *system, Partials entries, Arena *arena) {
    Arena scratch = {0};
    bool *is_multiplier = ARENA_NEW(&scratch, bool, system->size);
    for (int i = 0; system->least_pivots && i < system->size; i++) {
        is_multiplier[i] = system->least_pivots[i] != EXPR_ZERO;
    }
    const SparsePattern pattern =
        sparse_analyse_bordered(arena, system->size, nonzeros_of(entries, &scratch), is_multiplier);
    arena_free(&scratch);
    return pattern;
}

MassSystem mass_system(Graph *graph, Arena *arena, const ExprId *residuals, int size) {
    MassSystem system = {size, expr_partials(graph, arena, residuals, size, OP_RATE),
                         .forces = arena_copy(arena, residuals, (size_t)size, sizeof(ExprId))};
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

static void append(Solve *solve, Partial entry) {
    MassRow *row = &solve->rows[entry.root];
    MassRow *column = &solve->rows[entry.index];
    *ARENA_PUSH(&solve->arena, row->entries, row->count) = entry;
    *ARENA_PUSH(&solve->arena, column->users, column->user_count) = entry.root;
}

static void set(Solve *solve, int row, int column, ExprId value) {
    MassRow *target = &solve->rows[row];
    for (int i = 0; i < target->count; i++) {
        if (target->entries[i].index != column) continue;
        target->entries[i].value = value;
        return;
    }
    append(solve, (Partial){row, column, value});
}

static RowBlock *block_of(Solve *solve, int row) {
    return &solve->rows[partition_leader(solve->coupled, row)].block;
}

static void join_rows(Solve *solve, const MassSystem *system) {
    solve->coupled = partition_new(&solve->arena, system->size);
    for (int i = 0; i < system->size; i++) {
        solve->rows[i].block.matrix = (MassBlock){.definite = true, .symmetric = true};
    }
    for (int i = 0; i < system->mass.count; i++) {
        const Partial entry = system->mass.entries[i];
        append(solve, entry);
        partition_join(solve->coupled, entry.index, entry.root);
    }
}

static void find_blocks(Solve *solve, const MassSystem *system, const SparsePattern *pattern) {
    join_rows(solve, system);
    const bool *symmetric = symmetric_rows(solve->graph, &solve->arena, system->mass, system->size);
    for (int k = 0; k < system->size; k++) {
        const int i = pattern->order[k];
        RowBlock *block = block_of(solve, i);
        MassBlock *matrix = &block->matrix;
        solve->rows[i].place = matrix->size;
        *ARENA_PUSH(&solve->arena, matrix->members, matrix->size) = i;
        matrix->definite = matrix->definite && system->definite && system->definite[i];
        matrix->symmetric = matrix->symmetric && symmetric[i];
        solve->rows[i].first_diagonal = get(solve, i, i);
        if (system->least_pivots) solve->rows[i].least_pivot = system->least_pivots[i];
        block->has_constraints |= solve->rows[i].least_pivot != EXPR_ZERO;
        const long upper = pattern->start[k + 1] - pattern->diagonal[k];
        block->updates += upper * (upper - 1);
        block->factor_entries += upper;
    }
}

static void record(Solve *solve, RowOperationKind kind, int row, int from, ExprId value) {
    row_operations_add(&solve->operations, kind, row, from, value);
}

// `pivot` is what elimination has left of `before`. Zero, if that is nothing but rounding.
static ExprId checked_pivot(Graph *graph, ExprId pivot, ExprId before, bool definite) {
    if (pivot == before) return pivot;
    const ExprId noise = expr_mul(graph, expr_const(graph, LOST_PIVOT), before);
    if (definite) return expr_binary(graph, OP_MAX, expr_sub(graph, pivot, noise), EXPR_ZERO);
    const ExprId size = expr_unary(graph, OP_ABS, pivot);
    const ExprId sound = expr_binary(graph, OP_BELOW, expr_unary(graph, OP_ABS, noise), size);
    return expr_select(graph, sound, pivot, EXPR_ZERO);
}

// Cramer's rule needs one division and no pivot.
static void solve_pair(Solve *solve, const MassBlock *block) {
    Graph *g = solve->graph;
    const int i = block->members[0];
    const int j = block->members[1];
    const ExprId main = expr_mul(g, get(solve, i, i), get(solve, j, j));
    const ExprId determinant = expr_sub(g, main, expr_mul(g, get(solve, i, j), get(solve, j, i)));
    const ExprId inverse =
        expr_div(g, EXPR_ONE, checked_pivot(g, determinant, main, block->definite));
    const int spare = solve->operations.size;
    record(solve, ROW_SCALE, spare, i, EXPR_ONE);
    for (int k = 0; k < 2; k++) {
        const int own = block->members[k];
        const int other = block->members[1 - k];
        record(solve, ROW_SCALE, own, own, get(solve, other, other));
        record(solve, ROW_SUBTRACT, own, k == 0 ? other : spare, get(solve, own, other));
        record(solve, ROW_SCALE, own, own, inverse);
    }
}

// Each lane exchanges the two rows if the other has the larger entry in the pivot's column.
static void exchange_if_larger(Solve *solve, int pivot, int other) {
    Graph *g = solve->graph;
    const ExprId own_size = expr_unary(g, OP_ABS, get(solve, pivot, pivot));
    const ExprId larger =
        expr_binary(g, OP_BELOW, own_size, expr_unary(g, OP_ABS, get(solve, other, pivot)));
    if (larger == EXPR_ZERO) return;
    MassRow *a = &solve->rows[pivot];
    MassRow *b = &solve->rows[other];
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
    record(solve, ROW_EXCHANGE, pivot, other, larger);
}

static void subtract_row(Solve *solve, int pivot, int other) {
    Graph *g = solve->graph;
    MassRow *row = &solve->rows[pivot];
    const ExprId factor = expr_mul(g, get(solve, other, pivot), row->inverse_pivot);
    const bool mirrored = block_of(solve, pivot)->matrix.symmetric;
    for (int i = 0; i < row->count; i++) {
        const Partial entry = row->entries[i];
        if (solve->rows[entry.index].done || (mirrored && entry.index < other)) continue;
        const ExprId value =
            expr_sub(g, get(solve, other, entry.index), expr_mul(g, factor, entry.value));
        set(solve, other, entry.index, value);
        if (mirrored) set(solve, entry.index, other, value);
    }
    record(solve, ROW_SUBTRACT, other, pivot, factor);
}

// 1/pivot, exactly so down to a size of `least`, and from there smoothly to zero.
static ExprId fading_inverse(Graph *g, ExprId pivot, ExprId least) {
    const ExprId most = expr_div(g, EXPR_ONE, least);
    const ExprId share = expr_mul(g, pivot, most); // from -1 to 0, where it fades
    const ExprId square = expr_mul(g, share, share);
    const ExprId easing = expr_add(g, expr_mul(g, expr_const(g, 3), share), expr_const(g, 4));
    return expr_select(g, expr_binary(g, OP_BELOW, square, EXPR_ONE),
                       expr_neg(g, expr_mul(g, expr_mul(g, square, most), easing)),
                       expr_div(g, EXPR_ONE, pivot));
}

static void eliminate(Solve *solve, int pivot) {
    MassRow *row = &solve->rows[pivot];
    MassBlock *block = &block_of(solve, pivot)->matrix;
    // With the constraints' pivots last, no row needs exchanging, and the others' pivots only grow.
    const bool bordered = block_of(solve, pivot)->has_constraints;
    if (!bordered && !block->definite && block->size <= LARGEST_ALWAYS_PIVOTED)
        block->symmetric = false;
    for (int i = 0; i < row->user_count && !bordered && !block->symmetric && !block->definite;
         i++) {
        const int other = row->users[i];
        if (other != pivot && !solve->rows[other].done) exchange_if_larger(solve, pivot, other);
    }
    Graph *g = solve->graph;
    ExprId size = get(solve, pivot, pivot);
    if (!bordered) size = checked_pivot(g, size, row->first_diagonal, block->definite);
    row->inverse_pivot = row->least_pivot != EXPR_ZERO ? fading_inverse(g, size, row->least_pivot)
                                                       : expr_div(g, EXPR_ONE, size);
    row->done = true;
    for (int i = 0; i < row->user_count; i++) {
        if (!solve->rows[row->users[i]].done) subtract_row(solve, pivot, row->users[i]);
    }
}

static void substitute_back(Solve *solve, int pivot) {
    const MassRow *row = &solve->rows[pivot];
    for (int i = row->count - 1; i >= 0; i--) {
        const Partial entry = row->entries[i];
        if (solve->rows[entry.index].place > row->place)
            record(solve, ROW_SUBTRACT, pivot, entry.index, entry.value);
    }
    record(solve, ROW_SCALE, pivot, pivot, row->inverse_pivot);
}

static void write_out(Solve *solve, const MassBlock *block) {
    for (int k = 0; k < block->size; k++) {
        if (solve->rows[block->members[k]].count > 0) eliminate(solve, block->members[k]);
    }
    for (int k = block->size - 1; k >= 0; k--) {
        if (solve->rows[block->members[k]].count > 0) substitute_back(solve, block->members[k]);
    }
}

static void list_entries(Solve *solve, MassBlock *block) {
    for (int k = 0; k < block->size; k++) {
        const MassRow *row = &solve->rows[block->members[k]];
        for (int i = 0; i < row->count; i++) {
            *ARENA_PUSH(&solve->arena, block->entries.entries, block->entries.count) =
                (Partial){k, solve->rows[row->entries[i].index].place, row->entries[i].value};
        }
    }
}

RowOperations mass_factorise(Graph *graph, Arena *arena, const MassSystem *system) {
    Solve solve = {.graph = graph, .operations = {.arena = arena, .size = system->size}};
    solve.rows = ARENA_NEW(&solve.arena, MassRow, system->size);
    const SparsePattern pattern = mass_pattern(system, system->mass, &solve.arena);
    find_blocks(&solve, system, &pattern);
    for (int i = 0; i < system->size; i++) {
        RowBlock *block = &solve.rows[i].block;
        if (block->matrix.size == 2 && !block->has_constraints) {
            solve_pair(&solve, &block->matrix);
        } else if (system->loops_on && !block->has_constraints &&
                   block->updates > MOST_WRITTEN_UPDATES * block->factor_entries) {
            list_entries(&solve, &block->matrix);
            mass_loop_add(&solve.operations, graph, system->loops_on, &block->matrix);
        } else {
            write_out(&solve, &block->matrix);
        }
    }
    arena_free(&solve.arena);
    return solve.operations;
}

ExprId *mass_solve(Graph *graph, Arena *arena, const MassSystem *system) {
    const RowOperations solve = mass_factorise(graph, arena, system);
    return row_operations_apply(&solve, graph, arena, system->forces);
}
