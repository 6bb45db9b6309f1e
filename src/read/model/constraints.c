// [constraints], and the way from the reader to the passes of model/mechanism.
#include "expr/walk.h"
#include "model/mechanism/mechanism.h"
#include "model/structure.h"
#include "read/formula/internal.h"
#include "read/model/build.h"

#include <string.h>

const Tree *tree_unguessed(const Lowerer *lowerer, const Tree *tree) {
    const bool is_guess = tree->kind == TREE_CALL && strcmp(tree->name, "guess") == 0 &&
                          tree->count == 1 && !names_find(&lowerer->functions, tree->name);
    return is_guess ? tree->items[0] : tree;
}

static MechanismPass pass_of(Lowerer *lowerer, const RunSettings *settings) {
    return (MechanismPass){lowerer->model, lowerer->arena, lowerer->diag, settings->start,
                           settings->stop, settings->rtol, NULL};
}

// The reader knows nothing of the states that a pass has added.
static void make_room_for_states(Lowerer *lowerer, int known) {
    const int count = lowerer->model->state_count;
    if (count == known) return;
#define GROW(list)                                                                                 \
    (list) = memcpy(arena_alloc(lowerer->arena, (size_t)count, sizeof *(list)), list,              \
                    (size_t)known * sizeof *(list))
    GROW(lowerer->state_values);
    GROW(lowerer->state_dimensions);
    GROW(lowerer->state_slopes);
    GROW(lowerer->explicit_rates);
#undef GROW
    for (int i = known; i < count; i++) {
        lowerer->explicit_rates[i] = EXPR_NONE;
    }
}

static Value subtract_sides(Lowerer *lowerer, Operand left, Operand right, const void *context) {
    (void)context;
    Value difference = quantity_match(lowerer, left, right);
    difference.id = expr_sub(lowerer->graph, left.value.id, right.value.id);
    return difference;
}

static void add_constraint(Lowerer *lowerer, const char *name, Span span, Value difference) {
    Mechanism *mechanism = &lowerer->model->mechanism;
    for (int i = 0; difference.group && i < difference.group->count; i++) {
        add_constraint(lowerer,
                       arena_printf(lowerer->arena, "%s.%s", name, difference.group->names[i]),
                       span, difference.group->members[i]);
    }
    if (difference.group) return;
    *ARENA_PUSH(lowerer->arena, mechanism->constraints, mechanism->constraint_count) =
        (Constraint){.name = name, .span = span, .written = difference.id};
}

static Value lower_constraint(Lowerer *lowerer, const Entry *entry, const Tree *tree) {
    if (tree->kind != TREE_COMPARE || tree->count != 2 || tree->items[1]->join != JOIN_EQUAL) {
        return lower_error(lowerer, entry->value, "a constraint reads LEFT == RIGHT%s",
                           tree->kind == TREE_COMPARE
                               ? "; for a limit on one side, use an event or a contact force"
                               : "");
    }
    const Scope scope = {.realm = REALM_MOTION};
    const Operand left = {lower_value_or_group(lowerer, &scope, tree->items[0]),
                          tree->items[0]->span};
    const Operand right = {lower_value_or_group(lowerer, &scope, tree->items[1]),
                           tree->items[1]->span};
    return combine_members(lowerer, left, right, subtract_sides, NULL);
}

// A reaction times its constraint is an energy, or a power for one on speeds.
static Value reaction_of(Lowerer *lowerer, Value difference, OpenDimension energy,
                         const Constraint **next) {
    if (difference.group) {
        Group *group = arena_copy(lowerer->arena, difference.group, 1, sizeof(Group));
        group->members = ARENA_NEW(lowerer->arena, Value, group->count);
        for (int i = 0; i < group->count; i++) {
            group->members[i] = reaction_of(lowerer, difference.group->members[i], energy, next);
        }
        return (Value){.group = group};
    }
    const Constraint *constraint = (*next)++;
    if (constraint->on_speeds)
        energy = open_dimension_product(lowerer, energy, time_dimension(lowerer, 1), -1);
    return (Value){.id = constraint->reaction,
                   .dimension = open_dimension_product(lowerer, energy, difference.dimension, -1)};
}

Value *lower_constraints(Lowerer *lowerer, const ModelTrees *trees) {
    Mechanism *mechanism = &lowerer->model->mechanism;
    for (int j = 0; trees->coordinates && j < trees->coordinates->count; j++) {
        const Tree *name = trees->coordinates->items[j];
        *ARENA_PUSH(lowerer->arena, mechanism->coordinates, mechanism->count) =
            lower_need_state(lowerer, name->name, 0, name->span);
    }
    const Entries entries = trees->entries.constraints;
    Value *differences = ARENA_NEW(lowerer->arena, Value, entries.count);
    for (int i = 0; i < entries.count && !lowerer->failed; i++) {
        const Entry *entry = &entries.items[i];
        differences[i] = lower_constraint(lowerer, entry, trees->constraints[i]);
        add_constraint(lowerer, lower_key(lowerer, entry->key, KEY_PLAIN).name, entry->value,
                       differences[i]);
    }
    return differences;
}

void prepare_mechanism(Lowerer *lowerer, const ModelTrees *trees, const RunSettings *settings) {
    Value *values = lower_constraints(lowerer, trees);
    const Entries entries = trees->entries.constraints;
    if (lowerer->failed || entries.count == 0) return;
    const int known = lowerer->model->state_count;
    const MechanismPass pass = pass_of(lowerer, settings);
    lowerer->failed = !mechanism_prepare(&pass);
    make_room_for_states(lowerer, known);
    const OpenDimension energy =
        lower_symbol(lowerer, names_find(&lowerer->values, "kinetic"), entries.items[0].key)
            .dimension;
    const Constraint *next = lowerer->model->mechanism.constraints;
    for (int i = 0; i < entries.count && !lowerer->failed; i++) {
        values[i] = reaction_of(lowerer, values[i], energy, &next);
        names_put(lowerer->arena, &lowerer->reactions,
                  lower_key(lowerer, entries.items[i].key, KEY_PLAIN).name, &values[i]);
    }
}

void complete_mechanism(Lowerer *lowerer, const RunSettings *settings) {
    Model *model = lowerer->model;
    Mechanism *mechanism = &model->mechanism;
    if (lowerer->failed || mechanism->count == 0) return;
    const int known = model->state_count;
    ExprId *slopes =
        arena_copy(lowerer->arena, lowerer->state_slopes, (size_t)known, sizeof(ExprId));
    expand_explicit_rates(lowerer, slopes, known);
    ExprId *expanded = arena_copy(lowerer->arena, slopes, (size_t)known, sizeof(ExprId));
    model_expand_inputs(model, lowerer->graph, expanded, known);
    for (int i = 0; i < known; i++) {
        if (model->states[i].kind == STATE_ALGEBRAIC ||
            (expr_uses(lowerer->graph, expanded[i]) & USES_RATE))
            slopes[i] = EXPR_NONE;
    }
    model_expand_inputs(model, lowerer->graph, mechanism->momenta, mechanism->count);
    model_expand_inputs(model, lowerer->graph, &mechanism->kinetic, 1);
    model_expand_inputs(model, lowerer->graph, &mechanism->potential, 1);
    MechanismPass pass = pass_of(lowerer, settings);
    pass.slopes = slopes;
    lowerer->failed = !mechanism_complete(&pass);
    make_room_for_states(lowerer, known);
}
