#include "solve/mass_loop.h"

#include "expr/evaluate.h"
#include "expr/routine.h"
#include "solve/lane_ops.h"

typedef struct Line {
    int *items;
    int count;
} Line;

static void push(Arena *arena, Line *line, int item) {
    *ARENA_PUSH(arena, line->items, line->count) = item;
}

// By pivot: the columns that the matrix itself brings into its row. Where rows are exchanged, any
// row may turn up at the pivot of its first entry (George and Ng's bound).
static Line *first_columns(const MassBlock *block, bool exchanges, Arena *arena) {
    const Partials entries = block->entries;
    int *reach = ARENA_NEW(arena, int, block->size); // by row: how far left of the diagonal
    for (int e = 0; e < entries.count && exchanges; e++) {
        const int row = entries.entries[e].root;
        if (row - entries.entries[e].index > reach[row])
            reach[row] = row - entries.entries[e].index;
    }
    Line *columns = ARENA_NEW(arena, Line, block->size);
    for (int e = 0; e < entries.count; e++) {
        const int row = entries.entries[e].root;
        const int column = entries.entries[e].index;
        Line *line = &columns[exchanges ? row - reach[row] : row < column ? row : column];
        push(arena, line, row);
        push(arena, line, column);
    }
    return columns;
}

// By row: the columns of its multipliers, in order. A pivot hands its columns on to the first one.
static Line *lower_pattern(int size, Line *columns, Arena *arena) {
    Line *lower = ARENA_NEW(arena, Line, size);
    for (int k = 0; k < size; k++) {
        int heir = size;
        int kept = 0;
        for (int i = 0; i < columns[k].count; i++) {
            const int column = columns[k].items[i];
            Line *row = &lower[column];
            if (column == k || (row->count > 0 && row->items[row->count - 1] == k)) continue;
            push(arena, row, k);
            columns[k].items[kept++] = column;
            if (column < heir) heir = column;
        }
        for (int i = 0; i < kept; i++) {
            push(arena, &columns[heir], columns[k].items[i]);
        }
    }
    return lower;
}

static void lay_out(MassLoop *loop, const Line *lower, Arena *arena, Arena *scratch) {
    const int size = loop->size;
    int *upper = ARENA_NEW(scratch, int, size);
    for (int row = 0; row < size; row++) {
        for (int i = 0; i < lower[row].count; i++) {
            upper[lower[row].items[i]]++;
        }
    }
    loop->start = ARENA_NEW(arena, int, size + 1);
    loop->diagonal = ARENA_NEW(arena, int, size);
    for (int row = 0; row < size; row++) {
        loop->diagonal[row] = loop->start[row] + lower[row].count;
        loop->start[row + 1] = loop->diagonal[row] + 1 + upper[row];
    }
    loop->column = ARENA_NEW(arena, int, loop->start[size]);
    loop->mirror = ARENA_NEW(arena, int, loop->start[size]);
    int *last = arena_copy(scratch, loop->diagonal, (size_t)size, sizeof(int));
    for (int row = 0; row < size; row++) {
        loop->column[loop->diagonal[row]] = row;
        for (int i = 0; i < lower[row].count; i++) {
            const int column = loop->column[loop->start[row] + i] = lower[row].items[i];
            loop->column[++last[column]] = row;
            loop->mirror[last[column]] = loop->start[row] + i;
        }
    }
}

static int entry_at(const MassLoop *loop, int row, int column) {
    int low = loop->start[row];
    for (int high = loop->start[row + 1] - 1; low < high;) {
        const int middle = low + (high - low) / 2;
        if (loop->column[middle] < column) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// What the loop leaves in each slot: numbers, if it is given nothing else.
static ExprId *factors_of(const MassLoop *loop, const MassBlock *block, Graph *graph,
                          const Target *target, Arena *arena) {
    const int count = loop->start[loop->size];
    const int slots = count + loop->size + (loop->exchanges ? count : 0);
    ExprId *entries = ARENA_NEW(arena, ExprId, slots);
    for (int e = 0; e < block->entries.count; e++) {
        const Partial entry = block->entries.entries[e];
        if (!loop->symmetric || entry.index >= entry.root)
            entries[entry_at(loop, entry.root, entry.index)] = entry.value;
    }
    const Routine routine = {lane_ops_for(target)->factorise_mass, loop, count, slots,
                             target->width};
    const ExprId run = expr_routine(graph, routine, entries);
    for (int slot = 0; slot < slots; slot++) {
        entries[slot] = expr_outcome(graph, run, slot);
    }
    if (expr_uses(graph, run) != 0) return entries;
    double *values = ARENA_NEW(arena, double, slots);
    evaluator_run(evaluator_new(graph, arena, entries, slots), &(Leaves){0}, values);
    for (int slot = 0; slot < slots; slot++) {
        entries[slot] = expr_const(graph, values[slot]);
    }
    return entries;
}

static void add_substitutions(RowOperations *operations, const MassLoop *loop, const int *members,
                              const ExprId *factors) {
    const ExprId *exchanged = factors + loop->start[loop->size] + loop->size;
    for (int k = 0; k < loop->size; k++) {
        for (int e = loop->diagonal[k] + 1; loop->exchanges && e < loop->start[k + 1]; e++) {
            row_operations_add(operations, ROW_EXCHANGE, members[k], members[loop->column[e]],
                               exchanged[loop->mirror[e]]);
        }
        for (int e = loop->diagonal[k] + 1; e < loop->start[k + 1]; e++) {
            row_operations_add(operations, ROW_SUBTRACT, members[loop->column[e]], members[k],
                               factors[loop->mirror[e]]);
        }
    }
    for (int k = loop->size - 1; k >= 0; k--) {
        for (int e = loop->start[k + 1] - 1; e > loop->diagonal[k]; e--) {
            row_operations_add(operations, ROW_SUBTRACT, members[k], members[loop->column[e]],
                               factors[e]);
        }
        row_operations_add(operations, ROW_SCALE, members[k], members[k],
                           factors[loop->diagonal[k]]);
    }
}

void mass_loop_add(RowOperations *operations, Graph *graph, const Target *target,
                   const MassBlock *block) {
    Arena scratch = {0};
    MassLoop *loop = ARENA_NEW(operations->arena, MassLoop, 1);
    *loop = (MassLoop){.size = block->size,
                       .definite = block->definite,
                       .symmetric = block->symmetric,
                       .exchanges = !block->symmetric && !block->definite};
    Line *columns = first_columns(block, loop->exchanges, &scratch);
    lay_out(loop, lower_pattern(block->size, columns, &scratch), operations->arena, &scratch);
    add_substitutions(operations, loop, block->members,
                      factors_of(loop, block, graph, target, &scratch));
    arena_free(&scratch);
}
