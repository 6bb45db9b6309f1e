// The Jacobian by forward differences. States that no equation has in common are moved together.
#include "compile/fmu/fmu_system.h"

#include "fmu/binding.h"

#include <math.h>
#include <stdlib.h>

// The square root of the precision; and the share of its nominal value, or of the run, that a state
// or a time near zero is taken to have.
static const double SHARE_MOVED = 1.5e-8;
static const double LEAST_SIZE = 1e-3;

// Set-up grows with the entries, and with the states times the groups.
enum { MOST_ENTRIES = 250000 };

static const FmuDescription *description_of(const SystemBuilder *builder) {
    return &builder->model->fmu->fmu->description;
}

// The FMU's variable for one of the system's states; NULL if that is the study's own.
static const FmuVariable *variable_of_state(const SystemBuilder *builder, int state) {
    const FmuDescription *fmu = description_of(builder);
    const int index = builder->state_of[state] - builder->model->fmu->first_state;
    return index >= 0 && index < fmu->state_count ? fmu->states[index] : NULL;
}

static bool inputs_follow_states(const SystemBuilder *builder) {
    const FmuSettings *inputs = &builder->model->fmu->inputs;
    for (int i = 0; i < inputs->ports.count; i++) {
        ExprId formula = inputs->formulas[i];
        builder_adopt(builder, &formula, 1);
        if (expr_uses(builder->graph, formula) & USES_STATE) return true;
    }
    return false;
}

// NULL if the row may depend on every state.
static const FmuVariable *sparse_row(const SystemBuilder *builder, int row, bool has_feedback) {
    const FmuVariable *variable = variable_of_state(builder, row);
    const bool is_known =
        variable && variable->need_count >= 0 && !(has_feedback && variable->rate_needs_inputs);
    return is_known ? variable : NULL;
}

bool fmu_affords_jacobian(const SystemBuilder *builder) {
    const bool has_feedback = inputs_follow_states(builder);
    const long size = builder->system.size;
    long longest = 0;
    for (int row = 0; row < size; row++) {
        const FmuVariable *variable = sparse_row(builder, row, has_feedback);
        const long length = variable ? variable->need_count : size;
        if (length > longest) longest = length;
    }
    return longest * size <= MOST_ENTRIES;
}

static int by_column(const void *a, const void *b) {
    return ((const Partial *)a)->index - ((const Partial *)b)->index;
}

static Partials find_pattern(const SystemBuilder *builder, Arena *arena) {
    const bool has_feedback = inputs_follow_states(builder);
    const int size = builder->system.size;
    const StatePlace *places = builder->system.places + builder->model->fmu->first_state;
    int *last_row = ARENA_NEW(arena, int, size);
    Partials pattern = {0};
    for (int row = 0; row < size; row++) {
        const FmuVariable *variable = sparse_row(builder, row, has_feedback);
        const int first = pattern.count;
        for (int k = 0; k < (variable ? variable->need_count : size); k++) {
            const int column = variable ? places[variable->needs[k]].index : k;
            if (last_row[column] > row) continue;
            last_row[column] = row + 1;
            *ARENA_PUSH(arena, pattern.entries, pattern.count) = (Partial){row, column, EXPR_NONE};
        }
        if (pattern.count > first)
            qsort(pattern.entries + first, (size_t)(pattern.count - first), sizeof(Partial),
                  by_column);
    }
    return pattern;
}

// Marks as many of the columns still `open` as share no row, taking them in order.
static void choose_group(Partials pattern, int size, const bool *open, bool *moved, Arena *arena) {
    int *last_of_column = ARENA_NEW(arena, int, size);
    int *earlier = ARENA_NEW(arena, int, pattern.count);
    for (int i = 0; i < pattern.count; i++) {
        earlier[i] = last_of_column[pattern.entries[i].index];
        last_of_column[pattern.entries[i].index] = i + 1;
    }
    bool *taken = ARENA_NEW(arena, bool, size);
    for (int column = 0; column < size; column++) {
        moved[column] = open[column];
        for (int n = last_of_column[column]; n > 0 && moved[column]; n = earlier[n - 1]) {
            moved[column] = !taken[pattern.entries[n - 1].root];
        }
        for (int n = last_of_column[column]; n > 0 && moved[column]; n = earlier[n - 1]) {
            taken[pattern.entries[n - 1].root] = true;
        }
    }
}

static ExprId nudged(Graph *graph, ExprId value, ExprId usual_size) {
    const ExprId least = expr_mul(graph, usual_size, expr_const(graph, LEAST_SIZE));
    const ExprId size = expr_binary(graph, OP_MAX, expr_unary(graph, OP_ABS, value), least);
    return expr_add(graph, value, expr_mul(graph, size, expr_const(graph, SHARE_MOVED)));
}

static ExprId nudged_state(const SystemBuilder *builder, int state) {
    const FmuVariable *variable = variable_of_state(builder, state);
    const double nominal = variable ? variable->nominal * variable->scale.factor : 1;
    return nudged(builder->graph, expr_leaf(builder->graph, OP_STATE, state),
                  expr_const(builder->graph, isnormal(nominal) ? nominal : 1));
}

static ExprId quotient(Graph *graph, ExprId after, ExprId before, ExprId moved, ExprId unmoved) {
    return expr_div(graph, expr_sub(graph, after, before), expr_sub(graph, moved, unmoved));
}

Partials difference_by_states(SystemBuilder *builder, Arena *arena, const ExprId *residuals) {
    Graph *graph = builder->graph;
    const int size = builder->system.size;
    const Partials slopes = find_pattern(builder, arena);
    bool *open = ARENA_NEW(arena, bool, size);
    for (int i = 0; i < slopes.count; i++) {
        open[slopes.entries[i].index] = true;
    }
    for (int done = 0; done < slopes.count;) {
        Arena scratch = {0};
        bool *moved = ARENA_NEW(&scratch, bool, size);
        choose_group(slopes, size, open, moved, &scratch);
        ExprId *states = ARENA_NEW(&scratch, ExprId, size);
        for (int i = 0; i < size; i++) {
            states[i] = moved[i] ? nudged_state(builder, i) : EXPR_NONE;
            open[i] = open[i] && !moved[i];
        }
        ExprId *after = arena_copy(&scratch, residuals, (size_t)size, sizeof(ExprId));
        expr_substitute(graph, after, size, OP_STATE, states);
        for (Partial *entry = slopes.entries; entry < slopes.entries + slopes.count; entry++) {
            if (!moved[entry->index]) continue;
            entry->value = quotient(graph, after[entry->root], residuals[entry->root],
                                    states[entry->index], expr_leaf(graph, OP_STATE, entry->index));
            done++;
        }
        arena_free(&scratch);
    }
    return slopes;
}

void difference_by_time(SystemBuilder *builder, ExprId *residuals) {
    Graph *graph = builder->graph;
    const int size = builder->system.size;
    const ExprId *slots = builder->frame.contents;
    const ExprId time = expr_leaf(graph, OP_TIME, 0);
    const ExprId later = nudged(graph, time, expr_sub(graph, slots[RUN_STOP], slots[RUN_START]));
    ExprId *after = arena_copy(builder->arena, residuals, (size_t)size, sizeof(ExprId));
    expr_substitute(graph, after, size, OP_TIME, &later);
    for (int i = 0; i < size; i++) {
        residuals[i] = quotient(graph, after[i], residuals[i], later, time);
    }
}
