#include "mass/mass_loop.h"

#include "expr/evaluate.h"
#include "expr/routine.h"

EACH_TARGET(MassFactoriser, factorise_mass);

// The pattern is made symmetric. Where rows are exchanged, any row may turn up at the pivot of its
// first entry (George and Ng's bound).
static void lay_out(MassLoop *loop, const MassBlock *block, Arena *arena, Arena *scratch) {
    const Partials entries = block->entries;
    int *reach = ARENA_NEW(scratch, int, block->size); // by row: how far left of the diagonal
    for (int e = 0; e < entries.count && loop->exchanges; e++) {
        const int row = entries.entries[e].root;
        if (row - entries.entries[e].index > reach[row])
            reach[row] = row - entries.entries[e].index;
    }
    Nonzeros all = {0};
    for (int e = 0; e < entries.count; e++) {
        const int pivot = entries.entries[e].root - reach[entries.entries[e].root];
        *ARENA_PUSH(scratch, all.entries, all.count) = (Nonzero){pivot, entries.entries[e].index};
        *ARENA_PUSH(scratch, all.entries, all.count) = (Nonzero){entries.entries[e].index, pivot};
    }
    for (int row = 0; row < block->size; row++) {
        *ARENA_PUSH(scratch, all.entries, all.count) = (Nonzero){row, row - reach[row]};
        *ARENA_PUSH(scratch, all.entries, all.count) = (Nonzero){row - reach[row], row};
    }
    loop->pattern = sparse_analyse(arena, block->size, all, true);
    loop->mirror = ARENA_NEW(arena, int, loop->pattern.start[block->size]);
    for (int row = 0; row < block->size; row++) {
        for (int e = loop->pattern.diagonal[row] + 1; e < loop->pattern.start[row + 1]; e++) {
            loop->mirror[e] = sparse_entry(&loop->pattern, loop->pattern.column[e], row);
        }
    }
}

// What the loop leaves in each slot: numbers, if it is given nothing else.
static ExprId *factors_of(const MassLoop *loop, const MassBlock *block, Graph *graph,
                          const Target *target, Arena *arena) {
    const int count = loop->pattern.start[loop->pattern.size];
    const int slots = count + loop->pattern.size + (loop->exchanges ? count : 0);
    ExprId *entries = ARENA_NEW(arena, ExprId, slots);
    for (int e = 0; e < block->entries.count; e++) {
        const Partial entry = block->entries.entries[e];
        if (!loop->symmetric || entry.index >= entry.root)
            entries[sparse_entry(&loop->pattern, entry.root, entry.index)] = entry.value;
    }
    const Routine routine = {FOR_TARGET(target, factorise_mass), loop, count, slots, target->width};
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
    const ExprId *exchanged =
        factors + loop->pattern.start[loop->pattern.size] + loop->pattern.size;
    for (int k = 0; k < loop->pattern.size; k++) {
        for (int e = loop->pattern.diagonal[k] + 1;
             loop->exchanges && e < loop->pattern.start[k + 1]; e++) {
            row_operations_add(operations, ROW_EXCHANGE, members[k],
                               members[loop->pattern.column[e]], exchanged[loop->mirror[e]]);
        }
        for (int e = loop->pattern.diagonal[k] + 1; e < loop->pattern.start[k + 1]; e++) {
            row_operations_add(operations, ROW_SUBTRACT, members[loop->pattern.column[e]],
                               members[k], factors[loop->mirror[e]]);
        }
    }
    for (int k = loop->pattern.size - 1; k >= 0; k--) {
        for (int e = loop->pattern.start[k + 1] - 1; e > loop->pattern.diagonal[k]; e--) {
            row_operations_add(operations, ROW_SUBTRACT, members[k],
                               members[loop->pattern.column[e]], factors[e]);
        }
        row_operations_add(operations, ROW_SCALE, members[k], members[k],
                           factors[loop->pattern.diagonal[k]]);
    }
}

void mass_loop_add(RowOperations *operations, Graph *graph, const Target *target,
                   const MassBlock *block) {
    Arena scratch = {0};
    MassLoop *loop = ARENA_NEW(operations->arena, MassLoop, 1);
    *loop = (MassLoop){.definite = block->definite,
                       .symmetric = block->symmetric,
                       .exchanges = !block->symmetric && !block->definite};
    lay_out(loop, block, operations->arena, &scratch);
    add_substitutions(operations, loop, block->members,
                      factors_of(loop, block, graph, target, &scratch));
    arena_free(&scratch);
}
