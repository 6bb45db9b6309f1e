// The matrix of an implicit step. Residuals are differentiated with the rates held fixed, so no
// derivative passes through the solve with the mass matrix.
#include "compile/builder.h"
#include "compile/fmu/fmu_system.h"

#include <math.h>

static ExprId one_for_time(Graph *graph, ExprId leaf, void *context) {
    (void)graph, (void)leaf, (void)context;
    return EXPR_ONE;
}

static Partials without_identity_rows(Partials mass, Arena *arena) {
    Partials rest = {0};
    for (int i = 0; i < mass.count; i++) {
        const Partial entry = mass.entries[i];
        const bool alone = (i == 0 || mass.entries[i - 1].root != entry.root) &&
                           (i + 1 == mass.count || mass.entries[i + 1].root != entry.root);
        if (!alone || entry.value != EXPR_ONE) *ARENA_PUSH(arena, rest.entries, rest.count) = entry;
    }
    return rest;
}

static void keep_constraint_slopes(SystemBuilder *builder, Partials slopes) {
    Arena *arena = builder->frame.arena;
    int *place = ARENA_NEW(arena, int, builder->system.size);
    for (int k = 0; k < builder->system.algebraic.count; k++) {
        place[builder->system.algebraic.states[k]] = k + 1;
    }
    AlgebraicPart *part = &builder->system.algebraic;
    ExprId *values = ARENA_NEW(arena, ExprId, part->count + slopes.count);
    for (int k = 0; k < part->count; k++) {
        values[k] = builder->rates[part->states[k]];
    }
    for (int i = 0; i < slopes.count; i++) {
        const Partial slope = slopes.entries[i];
        if (place[slope.root] == 0 || place[slope.index] == 0) continue;
        values[part->count + part->slopes.count] = slope.value;
        *ARENA_PUSH(arena, part->slopes.entries, part->slopes.count) =
            (Nonzero){place[slope.root] - 1, place[slope.index] - 1};
    }
    part->residuals = builder_function(builder, values, part->count + part->slopes.count);
}

static ExprId *list_outputs(SystemBuilder *builder, Arena *scratch, Partials slopes,
                            Partials masses, const ExprId *by_time) {
    Graph *graph = builder->graph;
    const JacobianPlan *jacobian = &builder->system.jacobian;
    ExprId *outputs = ARENA_NEW(scratch, ExprId, jacobian->outputs);
    for (int i = 0; i < slopes.count; i++) {
        outputs[sparse_entry(&jacobian->pattern, slopes.entries[i].root, slopes.entries[i].index)] =
            slopes.entries[i].value;
    }
    const ExprId shift = expr_leaf(graph, OP_MODE, RUN_SHIFT);
    for (int i = 0; i < builder->equations.mass.count; i++) {
        const Partial mass = builder->equations.mass.entries[i];
        ExprId *entry = &outputs[sparse_entry(&jacobian->pattern, mass.root, mass.index)];
        *entry = expr_add(graph, *entry, expr_mul(graph, mass.value, shift));
    }
    for (int i = 0; i < masses.count; i++) {
        outputs[jacobian->mass_output + i] = masses.entries[i].value;
    }
    for (int i = 0; jacobian->time_output >= 0 && i < builder->system.size; i++) {
        // An infinite slope, as of sqrt(t) at the start, is left to the step control.
        const ExprId size = expr_unary(graph, OP_ABS, by_time[i]);
        const ExprId finite = expr_binary(graph, OP_LESS, size, expr_const(graph, INFINITY));
        const ExprId slope = expr_select(graph, finite, expr_neg(graph, by_time[i]), EXPR_ZERO);
        outputs[jacobian->time_output + i] = expr_binary(graph, OP_UNLESS_NAN, slope, EXPR_ZERO);
    }
    return outputs;
}

static ExprId less_product(Graph *graph, ExprId sum, int entry, ExprId x) {
    return expr_sub(graph, sum, expr_mul(graph, expr_leaf(graph, OP_MODE, entry), x));
}

// Forward and back substitution, written out. A pivot is stored as its inverse.
static Kernel *build_solve_kernel(SystemBuilder *builder, Arena *scratch) {
    Graph *graph = builder->graph;
    const SparsePattern *p = &builder->system.jacobian.pattern;
    const Bindings x = {ARENA_NEW(scratch, Binding, p->size), p->size};
    for (int k = 0; k < p->size; k++) {
        ExprId sum = expr_leaf(graph, OP_STATE, p->order[k]);
        for (int e = p->start[k]; e < p->diagonal[k]; e++) {
            sum = less_product(graph, sum, e, x.items[p->column[e]].id);
        }
        x.items[p->order[k]] = (Binding){sum, p->order[k]};
    }
    for (int k = p->size - 1; k >= 0; k--) {
        ExprId *sum = &x.items[p->order[k]].id;
        for (int e = p->start[k + 1] - 1; e > p->diagonal[k]; e--) {
            *sum = less_product(graph, *sum, e, x.items[p->column[e]].id);
        }
        *sum = expr_mul(graph, *sum, expr_leaf(graph, OP_MODE, p->diagonal[k]));
    }
    return builder_kernel(builder, x, (Bindings){0});
}

void build_jacobian(SystemBuilder *builder, const ExprId *residuals) {
    Graph *graph = builder->graph;
    Arena *arena = builder->frame.arena;
    Arena scratch = {0};
    const int size = builder->system.size;
    const bool by_differences = builder->model->fmu != NULL;
    const Partials slopes = by_differences
                                ? difference_by_states(builder, &scratch, residuals)
                                : expr_partials(graph, &scratch, residuals, size, OP_STATE);
    keep_constraint_slopes(builder, slopes);
    ExprId *by_time = arena_copy(&scratch, residuals, (size_t)size, sizeof(ExprId));
    if (by_differences) {
        difference_by_time(builder, by_time);
    } else {
        expr_differentiate(graph, by_time, size, USES_TIME, one_for_time, NULL);
    }
    bool timed = false;
    for (int i = 0; i < size; i++) {
        timed = timed || by_time[i] != EXPR_ZERO;
    }

    Partials all = {0};
    for (int i = 0; i < slopes.count + builder->equations.mass.count; i++) {
        *ARENA_PUSH(&scratch, all.entries, all.count) =
            i < slopes.count ? slopes.entries[i]
                             : builder->equations.mass.entries[i - slopes.count];
    }
    JacobianPlan *jacobian = &builder->system.jacobian;
    jacobian->pattern = mass_pattern(&builder->equations, all, arena);
    const Partials masses = without_identity_rows(builder->equations.mass, &scratch);
    jacobian->mass = nonzeros_of(masses, arena);
    jacobian->mass_output = jacobian->pattern.start[size];
    jacobian->time_output = timed ? jacobian->mass_output + jacobian->mass.count : -1;
    jacobian->outputs = jacobian->mass_output + jacobian->mass.count + (timed ? size : 0);

    ExprId *formulas = list_outputs(builder, &scratch, slopes, masses, by_time);
    expr_substitute(graph, formulas, jacobian->outputs, OP_RATE, builder->rates);
    jacobian->kernel = builder_kernel_of(builder, formulas, jacobian->outputs);
    jacobian->solve_kernel = build_solve_kernel(builder, &scratch);
    arena_free(&scratch);
}
