// Constraints as equations: each is differentiated until it has the accelerations.
#include "base/missing.h"
#include "expr/evaluate.h"
#include "expr/walk.h"
#include "mass/mass.h"
#include "model/mechanism/internal.h"
#include "model/structure.h"

#include <math.h>
#include <stdlib.h>

// The equations also draw a mechanism back to its constraints (Baumgarte), at this multiple of
// 1/(stop - start). That is too gentle to shorten a step, but tells a search for equilibria where
// they are. Runs are kept there by projection.
static const double RETURNS_PER_RUN = 2;
// So slight a compliance changes no result, but keeps the matrix of redundant constraints regular.
static const double COMPLIANCE = 1e-14;
// Under the first compliance, a misfit that the reactions cannot remove shows as more than the
// second.
static const double PROBING_COMPLIANCE = 1e-11, LEAST_SELF_STRESS = 1e-4;
// A mass matrix that magnifies the square of a force so much is singular.
static const double SINGULAR = 1e20;

int add_hidden_state(const MechanismPass *pass, const char *name, StateKind kind, ExprId initial) {
    Model *model = pass->model;
    *ARENA_PUSH(pass->arena, model->states, model->state_count) =
        (State){name, kind, UNIT_NONE, initial, EXPR_NONE, EXPR_NONE, .is_hidden = true};
    return model->state_count - 1;
}

void add_requirement(const MechanismPass *pass, ExprId condition, const char *note) {
    Model *model = pass->model;
    if (condition == EXPR_ONE) return;
    *ARENA_PUSH(pass->arena, model->requirements, model->requirement_count) =
        (Requirement){condition, note};
}

ExprId mechanism_allowed_drift(Graph *graph, ExprId rtol) {
    return expr_unary(graph, OP_SQRT, expr_binary(graph, OP_MAX, rtol, expr_const(graph, 1e-10)));
}

// By state: the coordinate that it is, or is the speed of; else -1.
static int *coordinates_by_state(const Model *model, Arena *arena) {
    int *places = ARENA_NEW(arena, int, model->state_count);
    for (int i = 0; i < model->state_count; i++) {
        places[i] = -1;
    }
    for (int j = 0; j < model->mechanism.count; j++) {
        places[model->mechanism.coordinates[j]] = places[model->mechanism.coordinates[j] + 1] = j;
    }
    return places;
}

// The derivatives by the coordinates or by their speeds, with the coordinates' places as indices.
static Partials partials_at(const Model *model, Arena *arena, const int *places, MotionLevel level,
                            const ExprId *roots, int count) {
    Partials all = expr_partials(model->graph, arena, roots, count, OP_STATE);
    const int found = all.count;
    all.count = 0;
    for (int e = 0; e < found; e++) {
        const Partial entry = all.entries[e];
        const int j = places[entry.index];
        if (j >= 0 && model->mechanism.coordinates[j] + (int)level == entry.index)
            all.entries[all.count++] = (Partial){entry.root, j, entry.value};
    }
    return all;
}

static bool find_direction(const MechanismPass *pass, const int *places, int k, Arena *scratch) {
    Mechanism *mechanism = &pass->model->mechanism;
    Constraint *constraint = &mechanism->constraints[k];
    constraint->value = constraint->written;
    if (expr_uses(pass->model->graph, constraint->value) & USES_INPUT)
        model_expand_inputs(pass->model, pass->model->graph, &constraint->value, 1);
    if (expr_uses(pass->model->graph, constraint->value) & USES_RATE)
        return diag_error(
            pass->diag, constraint->span,
            "a constraint is on positions or on speeds, and cannot have a highest derivative");
    Partials own = partials_at(pass->model, scratch, places, LEVEL_SPEED, &constraint->value, 1);
    constraint->on_speeds = own.count > 0;
    if (own.count == 0)
        own = partials_at(pass->model, scratch, places, LEVEL_POSITION, &constraint->value, 1);
    if (own.count == 0)
        return diag_error(pass->diag, constraint->span,
                          "this constrains none of the coordinates of [energy]");
    for (const Partial *entry = own.entries; entry < own.entries + own.count; entry++) {
        if (partials_at(pass->model, scratch, places, LEVEL_SPEED, &entry->value, 1).count > 0) {
            return diag_error(
                pass->diag, constraint->span,
                "a constraint on speeds must be linear in them, and this is not in %s'",
                pass->model->states[mechanism->coordinates[entry->index]].name);
        }
        *ARENA_PUSH(pass->arena, mechanism->directions.entries, mechanism->directions.count) =
            (Partial){k, entry->index, entry->value};
    }
    return true;
}

// Sets the initial values by `assemble`, and requires that it succeeds.
static void assemble_start(const MechanismPass *pass, MotionLevel level) {
    Model *model = pass->model;
    ExprId *values = initial_values(model, pass->arena);
    bool *kept = ARENA_NEW(pass->arena, bool, model->state_count);
    for (int i = 0; i < model->state_count; i++) {
        kept[i] = model->states[i].is_kept;
    }
    const ExprId *holds = (level == LEVEL_SPEED ? assemble_speeds : assemble_positions)(
        model, pass->arena, pass->start, values, kept);
    for (int i = 0; i < model->state_count; i++) {
        model->states[i].initial = values[i];
    }
    for (int k = 0; k < model->mechanism.constraint_count; k++) {
        add_requirement(
            pass, holds[k],
            arena_printf(
                pass->arena,
                level == LEVEL_SPEED
                    ? "the speeds in [initial] break the constraint '%s'. Write guess(...) for "
                      "those that may change"
                    : "the mechanism cannot be assembled: the constraint '%s' cannot be met. Check "
                      "the sizes, and in [initial] write guess(...) for what may move",
                model->mechanism.constraints[k].name));
    }
}

// Redundant constraints can be stressed against each other without any motion. An arbitrary misfit
// shows which: it leaves reactions that grow as the compliance shrinks.
static void find_reactions(const MechanismPass *pass, Arena *scratch) {
    Model *model = pass->model;
    Graph *graph = model->graph;
    const int m = model->mechanism.constraint_count;
    ExprId *lengths = constraint_sizes(model, scratch, NULL);
    ExprId *misfits = ARENA_NEW(scratch, ExprId, m);
    for (int k = 0; k < m; k++) {
        lengths[k] = expr_unary(graph, OP_SQRT, lengths[k]);
        misfits[k] = expr_mul(graph, lengths[k], expr_const(graph, 2 + sin((k + 1.0) * (k + 1.0))));
    }
    const ExprId compliance = expr_const(graph, PROBING_COMPLIANCE);
    ExprId *stresses = project(model, scratch, &(Projection){.residual = misfits, compliance}) +
                       model->mechanism.count;
    for (int k = 0; k < m; k++) {
        stresses[k] = expr_mul(graph, expr_mul(graph, compliance, lengths[k]),
                               expr_unary(graph, OP_ABS, stresses[k]));
    }
    take_at(model, pass->start, initial_values(model, scratch), stresses, m);
    for (int k = 0; k < m; k++) {
        Constraint *constraint = &model->mechanism.constraints[k];
        constraint->is_open =
            expr_binary(graph, OP_LESS, expr_const(graph, LEAST_SELF_STRESS), stresses[k]);
        const ExprId factor =
            expr_select(graph, constraint->is_open, expr_const(graph, missing_value()), EXPR_ONE);
        constraint->reaction =
            expr_mul(graph, factor, expr_leaf(graph, OP_RATE, constraint->multiplier));
    }
}

bool mechanism_find_directions(const MechanismPass *pass) {
    Arena scratch = {0};
    const int *places = coordinates_by_state(pass->model, &scratch);
    bool sound = true;
    for (int k = 0; k < pass->model->mechanism.constraint_count && sound; k++) {
        sound = find_direction(pass, places, k, &scratch);
    }
    arena_free(&scratch);
    return sound;
}

bool mechanism_prepare(const MechanismPass *pass) {
    Model *model = pass->model;
    if (!mechanism_find_directions(pass)) return false;
    for (int k = 0; k < model->mechanism.constraint_count; k++) {
        Constraint *constraint = &model->mechanism.constraints[k];
        const char *name = arena_printf(pass->arena, "reaction(%s)", constraint->name);
        constraint->multiplier = add_hidden_state(pass, name, STATE_DIFFERENTIAL, EXPR_ZERO);
        model_make_multiplier(model, constraint->multiplier);
    }
    assemble_start(pass, LEVEL_POSITION);
    Arena scratch = {0};
    find_reactions(pass, &scratch);
    arena_free(&scratch);
    return true;
}

static bool is_singular(const Model *model, Arena *arena, Partials mass) {
    Graph *graph = model->graph;
    const int n = model->mechanism.count;
    ExprId *entries = ARENA_NEW(arena, ExprId, mass.count);
    for (int e = 0; e < mass.count; e++) {
        entries[e] = mass.entries[e].value;
    }
    double *numbers = ARENA_NEW(arena, double, mass.count);
    const double *point = arbitrary_values(arena, model->state_count + model->parameter_count + n);
    evaluator_run(evaluator_new(graph, arena, entries, mass.count),
                  &(Leaves){.parameter = point + 1, .time = point[0], .state = point}, numbers);
    MassSystem system = {n,
                         {ARENA_NEW(arena, Partial, mass.count), mass.count},
                         .forces = ARENA_NEW(arena, ExprId, n)};
    double *masses = ARENA_NEW(arena, double, n);
    for (int e = 0; e < mass.count; e++) {
        const Partial entry = mass.entries[e];
        system.mass.entries[e] = (Partial){entry.root, entry.index, expr_const(graph, numbers[e])};
        if (entry.root != entry.index) continue;
        masses[entry.root] = fabs(numbers[e]);
        system.forces[entry.root] = expr_const(graph, point[entry.root] * sqrt(masses[entry.root]));
    }
    const ExprId *rates = mass_solve(graph, arena, &system);
    for (int j = 0; j < n; j++) {
        if (masses[j] == 0 || !(masses[j] * pow(graph->nodes[rates[j]].value, 2) < SINGULAR))
            return true;
    }
    return false;
}

static int by_place(const void *a, const void *b) {
    const Partial *first = a;
    const Partial *second = b;
    return first->root != second->root ? first->root - second->root : first->index - second->index;
}

// A coordinate without inertia counts as having the mean.
MassMetric mass_metric(const MechanismPass *pass) {
    Arena *arena = pass->arena;
    const Model *model = pass->model;
    Graph *graph = model->graph;
    const int n = model->mechanism.count;
    MassMetric metric = {.mass = partials_at(model, arena, coordinates_by_state(model, arena),
                                             LEVEL_SPEED, model->mechanism.momenta, n)};
    if (metric.mass.count > 0)
        qsort(metric.mass.entries, (size_t)metric.mass.count, sizeof(Partial), by_place);
    ExprId *masses = ARENA_NEW(arena, ExprId, n);
    for (int j = 0; j < n; j++) {
        const Partial *own = partials_find(metric.mass, j, j);
        if (own) masses[j] = own->value;
    }
    square_amplitudes(graph, masses, n);
    take_at(model, pass->start, initial_values(model, arena), masses, n);
    ExprId mean = EXPR_ZERO;
    for (int j = 0; j < n; j++) {
        masses[j] = expr_unary(graph, OP_SQRT, masses[j]);
        mean = expr_add(graph, mean, expr_div(graph, masses[j], expr_const(graph, n)));
    }
    mean = expr_select(graph, mean, mean, EXPR_ONE);
    for (int j = 0; j < n; j++) {
        masses[j] = expr_div(graph, EXPR_ONE, expr_select(graph, masses[j], masses[j], mean));
    }
    metric.weights = masses;
    metric.is_singular =
        model->mechanism.constraint_count > 0 && is_singular(model, arena, metric.mass);
    return metric;
}

// Differentiates in time, and leaves out the accelerations.
typedef struct Coasting {
    const MechanismPass *pass;
    const int *places;
    int unknown; // a state whose derivative is needed and not known, or -1
} Coasting;

static ExprId coasting_slope(Graph *graph, ExprId leaf, void *context) {
    Coasting *coasting = context;
    const Node node = graph->nodes[leaf];
    if (node.op == OP_TIME) return EXPR_ONE;
    const int j = coasting->places[node.index];
    if (j >= 0 && coasting->pass->model->mechanism.coordinates[j] != node.index) return EXPR_ZERO;
    const ExprId slope = coasting->pass->slopes[node.index];
    if (slope == EXPR_NONE) coasting->unknown = node.index;
    return slope == EXPR_NONE ? EXPR_ZERO : slope;
}

static ExprId coast(Coasting *coasting, ExprId formula) {
    expr_differentiate(coasting->pass->model->graph, &formula, 1, USES_TIME | USES_STATE,
                       coasting_slope, coasting);
    return formula;
}

static ExprId return_rate(const MechanismPass *pass) {
    Graph *graph = pass->model->graph;
    const ExprId span = expr_sub(graph, pass->stop, pass->start);
    return expr_div(graph, expr_const(graph, RETURNS_PER_RUN),
                    expr_select(graph, span, span, EXPR_ONE));
}

// Fills in each constraint's speed form, and gives the part of its rate without accelerations.
static bool differentiate_constraints(Coasting *coasting, ExprId *curvatures) {
    const Model *model = coasting->pass->model;
    for (int k = 0; k < model->mechanism.constraint_count; k++) {
        Constraint *constraint = &model->mechanism.constraints[k];
        const ExprId rate = constraint->on_speeds ? EXPR_ZERO : coast(coasting, constraint->value);
        constraint->driving = expr_add(model->graph, constraint->written, rate);
        constraint->speed_form = constraint->on_speeds ? constraint->value : rate;
        model_expand_inputs(model, model->graph, &constraint->speed_form, 1);
        // The equations keep the inputs that come in last, for the linearised model.
        constraint->curvature = curvatures[k] = coast(coasting, constraint->speed_form);
        model_expand_inputs(model, model->graph, &constraint->curvature, 1);
        if (coasting->unknown < 0) continue;
        const char *name = model->states[coasting->unknown].name;
        return diag_error(coasting->pass->diag, constraint->span,
                          "this constraint needs the derivative of %s; give that an equation of "
                          "the form %s' = ...",
                          name, name);
    }
    return true;
}

static void add_rows(const MechanismPass *pass, Coasting *coasting, ExprId *rows, Arena *scratch) {
    Model *model = pass->model;
    Graph *graph = model->graph;
    const Mechanism *mechanism = &model->mechanism;
    const int n = mechanism->count;
    const MassMetric metric = model->mechanism.metric = mass_metric(pass);
    ExprId *unknowns = ARENA_NEW(scratch, ExprId, n + mechanism->constraint_count);
    const BorderedRows bordered = {rows, unknowns, constraint_sizes(model, scratch, metric.weights),
                                   expr_const(graph, COMPLIANCE)};
    const ExprId rate = return_rate(pass);
    for (int k = 0; k < mechanism->constraint_count; k++) {
        const Constraint *constraint = &mechanism->constraints[k];
        ExprId error = constraint->speed_form;
        if (!constraint->on_speeds)
            error = expr_add(graph, expr_add(graph, error, error),
                             expr_mul(graph, rate, constraint->value));
        rows[n + k] = expr_add(graph, rows[n + k], expr_mul(graph, rate, error));
        unknowns[n + k] = expr_leaf(graph, OP_RATE, constraint->multiplier);
        model->states[constraint->multiplier].usual_pivot = bordered.sizes[k];
    }
    Equation **own = ARENA_NEW(scratch, Equation *, n);
    for (Equation *equation = model->equations; equation < model->equations + model->equation_count;
         equation++) {
        if (equation->definite_in < 0) continue;
        const int j = coasting->places[equation->definite_in];
        own[j] = equation;
        rows[j] = equation->residual;
        unknowns[j] = expr_leaf(graph, OP_RATE, equation->definite_in);
    }
    border_rows(model, &metric, &bordered);
    for (int j = 0; j < n; j++) {
        own[j]->residual = rows[j];
    }
    for (int k = 0; k < mechanism->constraint_count; k++) {
        *ARENA_PUSH(pass->arena, model->equations, model->equation_count) = (Equation){
            rows[n + k], mechanism->constraints[k].multiplier, mechanism->constraints[k].span};
    }
}

// The first steps would take up the misfit as a blow.
static void require_a_branch(const MechanismPass *pass, Arena *scratch) {
    ExprId follows = follows_a_branch(pass->model, scratch);
    take_at(pass->model, pass->start, initial_values(pass->model, scratch), &follows, 1);
    add_requirement(pass, follows,
                    "the mechanism starts in a singular position, where the constraints do not "
                    "tell how it moves on. Give its speeds in [initial], or start beside it");
}

// Before the equations have the reactions of their own.
static void require_used_reactions(const MechanismPass *pass, Arena *scratch) {
    const Model *model = pass->model;
    ExprList roots = {0};
    for (int i = 0; i < model->equation_count; i++) {
        *ARENA_PUSH(scratch, roots.ids, roots.count) = model->equations[i].residual;
    }
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        *ARENA_PUSH(scratch, roots.ids, roots.count) = event->condition;
        for (int i = 0; i < event->action_count; i++) {
            *ARENA_PUSH(scratch, roots.ids, roots.count) = event->actions[i].value;
        }
    }
    const ExprList used = expr_reachable(model->graph, scratch, roots.ids, roots.count, USES_RATE);
    for (int k = 0; k < model->mechanism.constraint_count; k++) {
        const Constraint *constraint = &model->mechanism.constraints[k];
        if (expr_position(used, expr_leaf(model->graph, OP_RATE, constraint->multiplier)) < 0)
            continue;
        add_requirement(pass, expr_unary(model->graph, OP_NOT, constraint->is_open),
                        arena_printf(pass->arena,
                                     "the model uses reaction(%s), which redundant constraints "
                                     "leave open. Remove those that follow from the others",
                                     constraint->name));
    }
}

bool add_constraint_equations(const MechanismPass *pass) {
    const Mechanism *mechanism = &pass->model->mechanism;
    Arena scratch = {0};
    Coasting coasting = {pass, coordinates_by_state(pass->model, &scratch), -1};
    ExprId *rows = ARENA_NEW(&scratch, ExprId, mechanism->count + mechanism->constraint_count);
    const bool sound = differentiate_constraints(&coasting, rows + mechanism->count);
    if (sound) {
        assemble_start(pass, LEVEL_SPEED);
        require_a_branch(pass, &scratch);
        require_used_reactions(pass, &scratch);
        add_rows(pass, &coasting, rows, &scratch);
    }
    arena_free(&scratch);
    return sound;
}
