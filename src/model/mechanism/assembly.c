// Coordinates and speeds that meet the constraints, as near to their guesses as they can be.
#include "expr/evaluate.h"
#include "expr/routine.h"
#include "expr/walk.h"
#include "model/mechanism/internal.h"

#include <math.h>
#include <string.h>

enum { MOST_ITERATIONS = 200, MOST_PULLS = 100 };
// Values that were typed may miss a constraint by this share of themselves, and by rounding.
static const double TYPED = 1e-6, ROUNDING = 1e-12;
// Levenberg and Marquardt's damping.
static const double FIRST_DAMPING = 1e-2, LEAST_DAMPING = 1e-16, MOST_DAMPING = 1e4;
static const double LEAST_PULL = 1e-4, NO_PULL = 1e-20;

// The routine's slots are the guesses, which become its answer, and then the varied parameters.
// The MODE leaves of its formulas are the free coordinates, their guesses, the damping and the pull
// towards the guesses. They give a step, the squared distance from the constraints, and whether
// those hold.
typedef struct AssemblyPlan {
    const Evaluator *formulas;
    int count;
} AssemblyPlan;

typedef struct Assembler {
    Evaluator *formulas;
    const double *parameters;
    int count;
    double *states, *values, *step;
} Assembler;

static void evaluate(const Assembler *a, double damping, double pull) {
    a->states[2 * a->count] = damping;
    a->states[2 * a->count + 1] = pull;
    evaluator_run(a->formulas, &(Leaves){.parameter = a->parameters, .mode = a->states}, a->values);
}

static void go_to(const Assembler *a, const double *x, const double *step) {
    for (int j = 0; j < a->count; j++) {
        a->states[j] = x[j] + (step ? step[j] : 0);
    }
}

// Moves x as near to the constraints as steps downhill lead. Gives whether they hold there.
static bool descend(const Assembler *a, double *x, double damping) {
    const size_t bytes = (size_t)a->count * sizeof *x;
    go_to(a, x, NULL);
    evaluate(a, damping, 0);
    double distance = a->values[a->count];
    bool holds = a->values[a->count + 1] == 1;
    for (int i = 0; i < MOST_ITERATIONS && distance > 0 && damping < MOST_DAMPING; i++) {
        go_to(a, x, a->values);
        damping = fmax(damping * fmin(0.1, sqrt(damping)), LEAST_DAMPING);
        evaluate(a, damping, 0);
        if (a->values[a->count] < distance) {
            memcpy(x, a->states, bytes);
            distance = a->values[a->count];
            holds = a->values[a->count + 1] == 1;
        } else if (holds) {
            break;
        } else {
            go_to(a, x, NULL);
            damping = fmax(100 * damping, 3 * sqrt(damping));
            evaluate(a, damping, 0);
        }
    }
    return holds;
}

static double squared_distance(const double *x, const double *from, int count) {
    double sum = 0;
    for (int j = 0; j < count; j++) {
        sum += (x[j] - from[j]) * (x[j] - from[j]);
    }
    return sum;
}

// Where the constraints leave freedom, slides x along them towards the guesses.
static void approach_guesses(const Assembler *a, double *x) {
    const double *guesses = a->states + a->count;
    double pull = 1;
    for (int i = 0; i < MOST_PULLS && pull > LEAST_PULL; i++) {
        const double distance = squared_distance(x, guesses, a->count);
        go_to(a, x, NULL);
        evaluate(a, 0, pull);
        for (int j = 0; j < a->count; j++) {
            a->step[j] = x[j] + a->values[j];
        }
        if (!(squared_distance(a->step, x, a->count) > NO_PULL * distance)) return;
        if (descend(a, a->step, FIRST_DAMPING) &&
            squared_distance(a->step, guesses, a->count) < distance) {
            memcpy(x, a->step, (size_t)a->count * sizeof *x);
        } else {
            pull /= 3;
        }
    }
}

// Guesses of zero often lie where a linkage is flat, and no step leads away; so others are tried.
static void assemble(const void *context, double *slots) {
    static const double NUDGES[] = {0, 1e-3, 0.3, -0.3, 1, -1, 2, -2, 3, -3};
    const AssemblyPlan *plan = context;
    const int n = plan->count;
    Arena arena = {0};
    double *work = ARENA_NEW(&arena, double, 5 * n + 4);
    double *x = work + 4 * n + 4;
    const Assembler a = {evaluator_copy(plan->formulas, &arena),
                         slots + n,
                         n,
                         work,
                         work + 2 * n + 2,
                         work + 3 * n + 4};
    const double *guesses = memcpy(work + n, slots, (size_t)n * sizeof *slots);
    bool found = false;
    for (size_t attempt = 0; attempt < sizeof NUDGES / sizeof *NUDGES && !found; attempt++) {
        for (int j = 0; j < n; j++) {
            x[j] = guesses[j] + NUDGES[attempt] * cos(j * (double)attempt);
        }
        found = descend(&a, x, FIRST_DAMPING);
        if (found && squared_distance(x, guesses, n) > 0) approach_guesses(&a, x);
        if (found || attempt == 0) memcpy(slots, x, (size_t)n * sizeof *x);
    }
    arena_free(&arena);
}

ExprId *initial_values(const Model *model, Arena *arena) {
    ExprId *values = ARENA_NEW(arena, ExprId, model->state_count);
    for (int i = 0; i < model->state_count; i++) {
        values[i] = model->states[i].initial;
    }
    return values;
}

typedef struct Pose {
    ExprId time;
    const ExprId *values;
} Pose;

static ExprId leaf_at(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const Pose *pose = context;
    const Node node = graph->nodes[original];
    if (node.op == OP_TIME) return pose->time;
    return node.op == OP_STATE ? pose->values[node.index] : rebuilt;
}

void take_at(const Model *model, ExprId time, const ExprId *values, ExprId *roots, int count) {
    expr_rewrite(model->graph, roots, count, USES_TIME | USES_STATE, leaf_at,
                 &(Pose){time, values});
}

static ExprId *hold_as_typed(const Model *model, Arena *arena, MotionLevel level) {
    return constraints_hold(model, arena, level, expr_const(model->graph, TYPED),
                            expr_const(model->graph, ROUNDING));
}

static ExprId all_hold(const Model *model, const ExprId *holds) {
    ExprId all = EXPR_ONE;
    for (int k = 0; k < model->mechanism.constraint_count; k++) {
        all = expr_binary(model->graph, OP_AND, all, holds[k]);
    }
    return all;
}

typedef struct Freedom {
    bool *is_free; // by coordinate
    int *places;   // those coordinates
    int count;
} Freedom;

static Freedom find_freedom(const Mechanism *mechanism, Arena *arena, MotionLevel level,
                            const bool *kept) {
    Freedom freedom = {.is_free = ARENA_NEW(arena, bool, mechanism->count)};
    for (int e = 0; e < mechanism->directions.count; e++) {
        const Partial entry = mechanism->directions.entries[e];
        if (kept[mechanism->coordinates[entry.index] + (int)level] ||
            freedom.is_free[entry.index] ||
            (level == LEVEL_POSITION && mechanism->constraints[entry.root].on_speeds))
            continue;
        freedom.is_free[entry.index] = true;
        *ARENA_PUSH(arena, freedom.places, freedom.count) = entry.index;
    }
    return freedom;
}

// The formulas of AssemblyPlan.
static ExprId *iteration_formulas(const Model *model, Arena *arena, Freedom freedom, ExprId time,
                                  const ExprId *values) {
    Graph *graph = model->graph;
    const Mechanism *mechanism = &model->mechanism;
    const int n = freedom.count;
    ExprId *pose = arena_copy(arena, values, (size_t)model->state_count, sizeof *values);
    ExprId *push = ARENA_NEW(arena, ExprId, mechanism->count);
    for (int j = 0; j < n; j++) {
        const ExprId x = pose[mechanism->coordinates[freedom.places[j]]] =
            expr_leaf(graph, OP_MODE, j);
        push[freedom.places[j]] = expr_mul(graph, expr_leaf(graph, OP_MODE, 2 * n + 1),
                                           expr_sub(graph, expr_leaf(graph, OP_MODE, n + j), x));
    }
    const ExprId *residuals = constraint_residuals(model, arena, LEVEL_POSITION);
    const ExprId *steps =
        project(model, arena,
                &(Projection){
                    .is_free = freedom.is_free, push, residuals, expr_leaf(graph, OP_MODE, 2 * n)});
    ExprId *formulas = ARENA_NEW(arena, ExprId, n + 2);
    for (int j = 0; j < n; j++) {
        formulas[j] = steps[freedom.places[j]];
    }
    const ExprId *sizes = constraint_sizes(model, arena, NULL);
    for (int k = 0; k < mechanism->constraint_count; k++) {
        if (residuals[k] == EXPR_NONE) continue;
        const ExprId square = expr_mul(graph, residuals[k], residuals[k]);
        formulas[n] = expr_add(graph, formulas[n], expr_div(graph, square, sizes[k]));
    }
    formulas[n + 1] = all_hold(model, hold_as_typed(model, arena, LEVEL_POSITION));
    take_at(model, time, pose, formulas, n + 2);
    return formulas;
}

static int count_varied_parameters(const Graph *graph, Arena *arena, const ExprId *roots,
                                   int count) {
    const ExprList nodes = expr_reachable(graph, arena, roots, count, 0);
    int varied = 0;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op == OP_PARAMETER && node->index >= varied) varied = node->index + 1;
    }
    return varied;
}

static void search_positions(const Model *model, Arena *arena, Freedom freedom, ExprId time,
                             ExprId *values) {
    Graph *graph = model->graph;
    const int n = freedom.count;
    const ExprId *formulas = iteration_formulas(model, arena, freedom, time, values);
    AssemblyPlan *plan = ARENA_NEW(arena, AssemblyPlan, 1);
    *plan = (AssemblyPlan){evaluator_new(graph, arena, formulas, n + 2), n};
    const int slots = n + count_varied_parameters(graph, arena, formulas, n + 2);
    ExprId *arguments = ARENA_NEW(arena, ExprId, slots);
    for (int j = 0; j < slots; j++) {
        arguments[j] = j < n ? values[model->mechanism.coordinates[freedom.places[j]]]
                             : expr_leaf(graph, OP_PARAMETER, j - n);
    }
    const ExprId routine =
        expr_routine(graph, (Routine){assemble, plan, slots, slots, .width = 1}, arguments);
    for (int j = 0; j < n; j++) {
        arguments[j] = expr_outcome(graph, routine, j);
    }
    double *numbers = expr_uses(graph, routine) == 0 ? ARENA_NEW(arena, double, n) : NULL;
    if (numbers) evaluator_run(evaluator_new(graph, arena, arguments, n), &(Leaves){0}, numbers);
    for (int j = 0; j < n; j++) {
        values[model->mechanism.coordinates[freedom.places[j]]] =
            numbers ? expr_const(graph, numbers[j]) : arguments[j];
    }
}

ExprId *assemble_positions(const Model *model, Arena *arena, ExprId time, ExprId *values,
                           const bool *kept) {
    const Freedom freedom = find_freedom(&model->mechanism, arena, LEVEL_POSITION, kept);
    if (freedom.count > 0) search_positions(model, arena, freedom, time, values);
    ExprId *holds = hold_as_typed(model, arena, LEVEL_POSITION);
    take_at(model, time, values, holds, model->mechanism.constraint_count);
    return holds;
}

ExprId *assemble_speeds(const Model *model, Arena *arena, ExprId time, ExprId *values,
                        const bool *kept) {
    const Freedom freedom = find_freedom(&model->mechanism, arena, LEVEL_SPEED, kept);
    ExprId *changes =
        project(model, arena,
                &(Projection){.is_free = freedom.is_free,
                              .residual = constraint_residuals(model, arena, LEVEL_SPEED)});
    take_at(model, time, values, changes, model->mechanism.count);
    for (int j = 0; j < model->mechanism.count; j++) {
        ExprId *speed = &values[model->mechanism.coordinates[j] + 1];
        *speed = expr_add(model->graph, *speed, changes[j]);
    }
    ExprId *holds = hold_as_typed(model, arena, LEVEL_SPEED);
    take_at(model, time, values, holds, model->mechanism.constraint_count);
    return holds;
}

void mechanism_assemble_point(const Model *model, Arena *arena, ExprId time, ExprId *values,
                              const bool *kept) {
    const Mechanism *mechanism = &model->mechanism;
    if (mechanism->constraint_count == 0) return;
    ExprId holds = all_hold(model, hold_as_typed(model, arena, LEVEL_POSITION));
    take_at(model, time, values, &holds, 1);
    const Freedom freedom = find_freedom(mechanism, arena, LEVEL_POSITION, kept);
    for (int j = 0; j < freedom.count; j++) {
        const int state = mechanism->coordinates[freedom.places[j]];
        if (values[state] != EXPR_ZERO) continue;
        values[state] = expr_select(model->graph, holds, EXPR_ZERO, model->states[state].initial);
    }
    assemble_positions(model, arena, time, values, kept);
    assemble_speeds(model, arena, time, values, kept);
}

const Constraint *mechanism_driven_by(const Model *model, int input) {
    const Mechanism *mechanism = &model->mechanism;
    const Constraint *driven = NULL;
    Arena arena = {0};
    for (int k = 0; k < mechanism->constraint_count && !driven; k++) {
        const ExprList nodes =
            expr_reachable(model->graph, &arena, &mechanism->constraints[k].driving, 1, USES_INPUT);
        for (int i = 0; i < nodes.count; i++) {
            const Node *node = &model->graph->nodes[nodes.ids[i]];
            if (node->op == OP_INPUT && node->index == input) driven = &mechanism->constraints[k];
        }
    }
    arena_free(&arena);
    return driven;
}

// In a regular position, every speed that the constraints allow is that of a motion.
static ExprId is_regular(const Model *model, Arena *arena) {
    const Mechanism *mechanism = &model->mechanism;
    if (mechanism->constraint_count == 0) return EXPR_ONE;
    ExprId *values = ARENA_NEW(arena, ExprId, model->state_count);
    for (int i = 0; i < model->state_count; i++) {
        values[i] = expr_leaf(model->graph, OP_STATE, i);
    }
    const double *speeds = arbitrary_values(arena, mechanism->count);
    for (int j = 0; j < mechanism->count; j++) {
        values[mechanism->coordinates[j] + 1] = expr_const(model->graph, speeds[j]);
    }
    const ExprId now = expr_leaf(model->graph, OP_TIME, 0);
    assemble_speeds(model, arena, now, values, ARENA_NEW(arena, bool, model->state_count));
    ExprId follows = follows_a_branch(model, arena);
    take_at(model, now, values, &follows, 1);
    return follows;
}

Tangent mechanism_tangent(const Model *model, Arena *arena) {
    const int m = model->mechanism.constraint_count;
    const ExprId *parts[] = {hold_as_typed(model, arena, LEVEL_POSITION),
                             hold_as_typed(model, arena, LEVEL_SPEED),
                             constraint_sizes(model, arena, NULL)};
    ExprId *rows = ARENA_NEW(arena, ExprId, 2 * m);
    for (int k = 0; k < m; k++) {
        const Constraint *constraint = &model->mechanism.constraints[k];
        if (!constraint->on_speeds) rows[k] = constraint->value;
        rows[m + k] = constraint->speed_form;
    }
    Tangent tangent = {.slopes = expr_partials(model->graph, arena, rows, 2 * m, OP_STATE)};
    for (int i = 0; i < 3 * m + tangent.slopes.count; i++) {
        *ARENA_PUSH(arena, tangent.formulas, tangent.count) =
            i < 3 * m ? parts[i / m][i % m] : tangent.slopes.entries[i - 3 * m].value;
    }
    *ARENA_PUSH(arena, tangent.formulas, tangent.count) = is_regular(model, arena);
    tangent.drives = ARENA_NEW(arena, bool, model->input_count);
    for (int i = 0; i < model->input_count; i++) {
        tangent.drives[i] = mechanism_driven_by(model, i) != NULL;
    }
    return tangent;
}

void mechanism_project_start(Model *model, Arena *arena, ExprId time) {
    enum { NEWTON_STEPS = 4 };
    const Mechanism *mechanism = &model->mechanism;
    const int count = 2 * mechanism->count;
    const ExprId *step = mechanism_projection(model, arena, EXPR_ZERO, EXPR_ONE);
    for (int i = 0; i < NEWTON_STEPS; i++) {
        ExprId *moved = arena_copy(arena, step, (size_t)count, sizeof *step);
        take_at(model, time, initial_values(model, arena), moved, count);
        for (int k = 0; k < count; k++) {
            model->states[mechanism->coordinates[k / 2] + k % 2].initial = moved[k];
        }
    }
}
