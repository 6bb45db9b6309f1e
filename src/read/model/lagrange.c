// d/dt dL/dq' - dL/dq + dD/dq' = Q, with L = kinetic - potential.
#include "expr/derivative.h"
#include "expr/simplify.h"
#include "expr/walk.h"
#include "read/formula/internal.h"
#include "read/model/build.h"

#include <string.h>

static bool is_constrained(const Mechanism *mechanism, int coordinate) {
    for (int e = 0; e < mechanism->directions.count; e++) {
        if (mechanism->directions.entries[e].index == coordinate) return true;
    }
    return false;
}

static Operand lower_energy(Lowerer *lowerer, const ModelTrees *trees, const char *name) {
    const Entry *entry = entries_find(trees->entries.energy, name);
    if (!entry) return (Operand){0};
    Symbol *symbol = names_find(&lowerer->values, name);
    Operand energy = {lower_symbol(lowerer, symbol, entry->key), entry->value};
    if (symbol->omitted_jump && strcmp(name, "kinetic") == 0) {
        lower_error(lowerer, symbol->omitted_jump->span,
                    "'%s' can jump, which would take an infinite kinetic energy. Make it "
                    "continuous, or let an event set the coordinates",
                    span_text(lowerer->arena, symbol->omitted_jump->span));
    }
    if (energy.value.group || (expr_uses(lowerer->graph, energy.value.id) & USES_RATE)) {
        lower_error(
            lowerer, entry->value,
            "%s must be one value that depends on the coordinates and their first derivatives only",
            name);
    }
    return energy;
}

// The partial derivative by each state. Inputs that depend on the states count as what they are.
static ExprId *gradient(Lowerer *lowerer, ExprId value) {
    Graph *graph = lowerer->graph;
    const Model *model = lowerer->model;
    ExprId *feedback = ARENA_NEW(lowerer->arena, ExprId, model->input_count);
    for (int i = 0; i < model->input_count; i++) {
        feedback[i] = expr_uses(graph, model->inputs[i].value) & USES_STATE ? model->inputs[i].value
                                                                            : EXPR_NONE;
    }
    expr_substitute(graph, &value, 1, OP_INPUT, feedback);
    return expr_gradient(graph, lowerer->arena, value, OP_STATE, model->state_count);
}

static ExprId *lower_forces(Lowerer *lowerer, const ModelTrees *trees, OpenDimension energy) {
    ExprId *by_state = ARENA_NEW(lowerer->arena, ExprId, lowerer->model->state_count);
    NameMap coordinates = {0};
    for (int i = 0; i < trees->coordinates->count; i++) {
        names_put(lowerer->arena, &coordinates, trees->coordinates->items[i]->name, by_state);
    }
    for (int i = 0; i < trees->entries.forces.count && !lowerer->failed; i++) {
        const Key key = lower_key(lowerer, trees->entries.forces.items[i].key, KEY_PLAIN);
        if (!names_find(&coordinates, key.name)) {
            Spelling spelling = {.typed = key.name};
            spelling_offer_map(&spelling, &coordinates);
            refuse_index(lowerer, &coordinates, key.name, key.span);
            lower_error(lowerer, key.span, "unknown coordinate '%s'%s", key.name,
                        spelling_hint(lowerer->arena, &spelling));
            break;
        }
        const int state = lower_find_state(lowerer, key.name, 0);
        const Value force = lower_in(lowerer, REALM_MOTION, trees->forces[i]);
        quantity_agree(
            lowerer, force.dimension,
            open_dimension_product(lowerer, energy, lowerer->state_values[state].dimension, -1),
            trees->forces[i]->span, "this force and the energy per coordinate");
        by_state[state] = force.id;
    }
    return by_state;
}

void build_lagrange(Lowerer *lowerer, const ModelTrees *trees) {
    if (!trees->coordinates || lowerer->failed) return;
    Graph *graph = lowerer->graph;
    Model *model = lowerer->model;
    const Operand kinetic = lower_energy(lowerer, trees, "kinetic");
    const Operand potential = lower_energy(lowerer, trees, "potential");
    const Operand dissipation = lower_energy(lowerer, trees, "dissipation");
    const OpenDimension energy =
        quantity_agree(lowerer, kinetic.value.dimension, potential.value.dimension, potential.span,
                       "the kinetic and the potential energy");
    quantity_agree(lowerer, dissipation.value.dimension,
                   open_dimension_product(lowerer, energy, time_dimension(lowerer, 1), -1),
                   dissipation.span, "the dissipation and an energy per time");
    const ExprId *forces = lower_forces(lowerer, trees, energy);
    if (lowerer->failed) return;

    const ExprId *of_kinetic = gradient(lowerer, kinetic.value.id);
    const ExprId *of_potential = gradient(lowerer, potential.value.id);
    const ExprId *of_dissipation = gradient(lowerer, dissipation.value.id);
    const int count = trees->coordinates->count;
    ExprId *momenta = ARENA_NEW(lowerer->arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        const Tree *name = trees->coordinates->items[i];
        const int velocity = lower_find_state(lowerer, name->name, 1);
        if (of_kinetic[velocity] == EXPR_ZERO && !is_constrained(&model->mechanism, i)) {
            lower_error(lowerer, name->span,
                        "the kinetic energy does not depend on %s', so '%s' has no inertia and the "
                        "mass matrix is singular",
                        name->name, name->name);
        }
        momenta[i] = expr_sub(graph, of_kinetic[velocity], of_potential[velocity]);
    }
    Mechanism *mechanism = &model->mechanism;
    mechanism->kinetic = kinetic.value.id;
    mechanism->kinetic_span = kinetic.span;
    mechanism->potential = potential.value.id;
    mechanism->potential_span = potential.span;
    mechanism->momenta = arena_copy(lowerer->arena, momenta, (size_t)count, sizeof *momenta);
    differentiate_in_time(lowerer, momenta, count, kinetic.span);
    int *positions = ARENA_NEW(lowerer->arena, int, count);
    bool *is_velocity = ARENA_NEW(lowerer->arena, bool, model->state_count);
    ExprId *conservative = ARENA_NEW(lowerer->arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        const int q = positions[i] =
            lower_find_state(lowerer, trees->coordinates->items[i]->name, 0);
        is_velocity[q + 1] = true;
        conservative[i] =
            expr_add(graph, expr_sub(graph, momenta[i], of_kinetic[q]), of_potential[q]);
    }
    expr_simplify(graph, conservative, count, is_velocity);
    for (int i = 0; i < count; i++) {
        const int q = positions[i];
        const ExprId applied = expr_sub(graph, forces[q], of_dissipation[q + 1]);
        *ARENA_PUSH(lowerer->arena, model->equations, model->equation_count) = (Equation){
            expr_sub(graph, conservative[i], applied), q + 1, trees->coordinates->items[i]->span};
    }
}
