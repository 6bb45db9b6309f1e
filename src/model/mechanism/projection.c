// Linear solves with the constraints' directions, as formulas.
#include "expr/walk.h"
#include "mass/mass.h"
#include "model/mechanism/internal.h"

// A constraint whose pivot is this share of its size is implied by the others, but for rounding.
static const double IMPLIED = 1e-12;
static const double LEAST_SIZE = 1e-200;
// The squared share of the constraints' curvatures that speeds as typed may leave unmet.
static const double OFF_BRANCH = 1e-8;

// `inner` are the operands' squared amplitudes, or EXPR_NONE where they have no wave. So is this.
static ExprId wave_amplitude(Graph *graph, Node node, ExprId inner[2]) {
    if (op_is_sinusoid(node.op)) return EXPR_ONE;
    if (node.op < OP_NEG || node.op > OP_POW) return EXPR_NONE;
    if (node.op >= OP_DIV) inner[1] = EXPR_NONE;
    if (node.op == OP_NEG || (inner[0] == EXPR_NONE && inner[1] == EXPR_NONE)) return inner[0];
    if (node.op == OP_POW) return expr_binary(graph, OP_POW, inner[0], node.operand[1]);
    for (int k = 0; k < 2; k++) {
        if (inner[k] == EXPR_NONE) inner[k] = square(graph, node.operand[k]);
    }
    return expr_binary(graph, node.op == OP_SUB ? OP_ADD : node.op, inner[0], inner[1]);
}

void square_amplitudes(Graph *graph, ExprId *roots, int count) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, roots, count, USES_MOTION);
    ExprId *waves = ARENA_NEW(&arena, ExprId, nodes.count + 1) + 1;
    waves[-1] = EXPR_NONE;
    for (int i = 0; i < nodes.count; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        waves[i] = wave_amplitude(graph, node,
                                  (ExprId[]){waves[expr_position(nodes, node.operand[0])],
                                             waves[expr_position(nodes, node.operand[1])]});
    }
    for (int i = 0; i < count; i++) {
        const ExprId wave = waves[expr_position(nodes, roots[i])];
        roots[i] = wave != EXPR_NONE ? wave : square(graph, roots[i]);
    }
    arena_free(&arena);
}

ExprId *constraint_sizes(const Model *model, Arena *arena, const ExprId *weights) {
    Graph *graph = model->graph;
    const Partials directions = model->mechanism.directions;
    ExprId *squares = ARENA_NEW(arena, ExprId, directions.count);
    for (int e = 0; e < directions.count; e++) {
        squares[e] = directions.entries[e].value;
    }
    square_amplitudes(graph, squares, directions.count);
    ExprId *sizes = ARENA_NEW(arena, ExprId, model->mechanism.constraint_count);
    for (int k = 0; k < model->mechanism.constraint_count; k++) {
        sizes[k] = expr_const(graph, LEAST_SIZE);
    }
    for (int e = 0; e < directions.count; e++) {
        const Partial entry = directions.entries[e];
        const ExprId weight = weights ? weights[entry.index] : EXPR_ONE;
        sizes[entry.root] = expr_add(graph, sizes[entry.root], expr_mul(graph, weight, squares[e]));
    }
    return sizes;
}

// A singular mass matrix becomes definite by adding the constraints' rows, which are zero, to the
// coordinates'.
void border_rows(const Model *model, const MassMetric *metric, const BorderedRows *bordered) {
    Graph *graph = model->graph;
    const Mechanism *mechanism = &model->mechanism;
    const Partial *entries = mechanism->directions.entries;
    ExprId *own = bordered->rows + mechanism->count;
    const ExprId *reactions = bordered->unknowns + mechanism->count;
    for (const Partial *entry = entries; entry < entries + mechanism->directions.count; entry++) {
        own[entry->root] =
            expr_add(graph, own[entry->root],
                     expr_mul(graph, entry->value, bordered->unknowns[entry->index]));
    }
    for (const Partial *entry = entries; entry < entries + mechanism->directions.count; entry++) {
        ExprId force = reactions[entry->root];
        if (metric->is_singular)
            force = expr_sub(graph, force,
                             expr_div(graph, own[entry->root], bordered->sizes[entry->root]));
        bordered->rows[entry->index] =
            expr_sub(graph, bordered->rows[entry->index], expr_mul(graph, entry->value, force));
    }
    for (int k = 0; k < mechanism->constraint_count; k++) {
        const ExprId yield = expr_mul(graph, bordered->compliance, bordered->sizes[k]);
        own[k] = expr_neg(graph, expr_add(graph, own[k], expr_mul(graph, yield, reactions[k])));
    }
}

static bool takes_part(const Mechanism *mechanism, const Projection *projection, int row) {
    if (row >= mechanism->count) return projection->residual[row - mechanism->count] != EXPR_NONE;
    return !projection->is_free || projection->is_free[row];
}

ExprId *project(const Model *model, Arena *arena, const Projection *projection) {
    Graph *graph = model->graph;
    const Mechanism *mechanism = &model->mechanism;
    const MassMetric *metric = &projection->metric;
    const int n = mechanism->count;
    const int size = n + mechanism->constraint_count;
    ExprId *unknowns = ARENA_NEW(arena, ExprId, size);
    ExprId *rows = ARENA_NEW(arena, ExprId, size);
    for (int i = 0; i < size; i++) {
        if (!takes_part(mechanism, projection, i)) continue;
        unknowns[i] = expr_leaf(graph, OP_RATE, i);
        rows[i] = i >= n ? projection->residual[i - n] : metric->weights ? EXPR_ZERO : unknowns[i];
        if (i < n && projection->push) rows[i] = expr_sub(graph, rows[i], projection->push[i]);
    }
    for (int e = 0; e < metric->mass.count; e++) {
        const Partial entry = metric->mass.entries[e];
        rows[entry.root] =
            expr_add(graph, rows[entry.root], expr_mul(graph, entry.value, unknowns[entry.index]));
    }
    // No row is left without its own unknown.
    const ExprId compliance = expr_add(graph, projection->compliance, expr_const(graph, 1e-30));
    const BorderedRows bordered = {rows, unknowns, constraint_sizes(model, arena, metric->weights),
                                   compliance};
    border_rows(model, metric, &bordered);
    ExprId *least = ARENA_NEW(arena, ExprId, size);
    bool *definite = ARENA_NEW(arena, bool, size);
    for (int i = 0; i < size; i++) {
        definite[i] = true;
        if (unknowns[i] == EXPR_ZERO) {
            rows[i] = expr_leaf(graph, OP_RATE, i);
        } else if (i >= n) {
            least[i] = expr_mul(
                graph, expr_add(graph, projection->least_share, expr_const(graph, IMPLIED)),
                bordered.sizes[i - n]);
        }
    }
    MassSystem system = mass_system(graph, arena, rows, size);
    system.definite = definite;
    system.least_pivots = least;
    return mass_solve(graph, arena, &system);
}

ExprId *constraint_residuals(const Model *model, Arena *arena, MotionLevel level) {
    const Mechanism *mechanism = &model->mechanism;
    ExprId *residuals = ARENA_NEW(arena, ExprId, mechanism->constraint_count);
    for (int k = 0; k < mechanism->constraint_count; k++) {
        const Constraint *constraint = &mechanism->constraints[k];
        const ExprId position = constraint->on_speeds ? EXPR_NONE : constraint->value;
        residuals[k] = level == LEVEL_SPEED ? constraint->speed_form : position;
    }
    return residuals;
}

ExprId *constraint_allowances(const Model *model, Arena *arena, MotionLevel level, ExprId share,
                              ExprId least) {
    Graph *graph = model->graph;
    const Mechanism *mechanism = &model->mechanism;
    ExprId *changes = ARENA_NEW(arena, ExprId, mechanism->count);
    for (int j = 0; j < mechanism->count; j++) {
        const ExprId value = expr_leaf(graph, OP_STATE, mechanism->coordinates[j] + (int)level);
        changes[j] =
            expr_add(graph, square(graph, expr_mul(graph, share, value)), square(graph, least));
    }
    return constraint_sizes(model, arena, changes);
}

ExprId *constraints_hold(const Model *model, Arena *arena, MotionLevel level, ExprId share,
                         ExprId least) {
    Graph *graph = model->graph;
    const Mechanism *mechanism = &model->mechanism;
    const ExprId *allowed = constraint_allowances(model, arena, level, share, least);
    ExprId *holds = constraint_residuals(model, arena, level);
    for (int k = 0; k < mechanism->constraint_count; k++) {
        holds[k] = holds[k] == EXPR_NONE
                       ? EXPR_ONE
                       : expr_binary(graph, OP_LESS_EQUAL, square(graph, holds[k]), allowed[k]);
    }
    return holds;
}

ExprId first_broken(const Model *model, const ExprId *holds) {
    ExprId broken = EXPR_ZERO;
    for (int k = model->mechanism.constraint_count - 1; k >= 0; k--) {
        broken = expr_select(model->graph, holds[k], broken, expr_const(model->graph, k + 1));
    }
    return broken;
}

ExprId follows_a_branch(const Model *model, Arena *arena) {
    Graph *graph = model->graph;
    const Mechanism *mechanism = &model->mechanism;
    const int m = mechanism->constraint_count;
    ExprId *curvatures = ARENA_NEW(arena, ExprId, m);
    for (int k = 0; k < m; k++) {
        curvatures[k] = mechanism->constraints[k].curvature;
    }
    const ExprId *changes = project(model, arena, &(Projection){.residual = curvatures});
    ExprId *misfits = arena_copy(arena, curvatures, (size_t)m, sizeof(ExprId));
    for (int e = 0; e < mechanism->directions.count; e++) {
        const Partial entry = mechanism->directions.entries[e];
        misfits[entry.root] = expr_add(graph, misfits[entry.root],
                                       expr_mul(graph, entry.value, changes[entry.index]));
    }
    const ExprId *sizes = constraint_sizes(model, arena, NULL);
    ExprId *amplitudes = arena_copy(arena, curvatures, (size_t)m, sizeof(ExprId));
    square_amplitudes(graph, amplitudes, m);
    ExprId misfit = EXPR_ZERO;
    ExprId whole = EXPR_ZERO;
    for (int k = 0; k < m; k++) {
        misfit = expr_add(graph, misfit, expr_div(graph, square(graph, misfits[k]), sizes[k]));
        whole = expr_add(graph, whole, expr_div(graph, amplitudes[k], sizes[k]));
    }
    const ExprId allowed = expr_add(graph, expr_mul(graph, expr_const(graph, OFF_BRANCH), whole),
                                    expr_const(graph, 1e-20));
    return expr_unary(graph, OP_NOT, expr_binary(graph, OP_LESS, allowed, misfit));
}

static ExprId given_slope(Graph *graph, ExprId leaf, void *slopes) {
    return ((const ExprId *)slopes)[graph->nodes[leaf].index];
}

// A step that ends where a constraint or its rate jumps leaves it to that event to meet it again.
static ExprId impulse_is_due(const Model *model) {
    for (int e = 0; e < model->event_count; e++) {
        if (model->events[e].is_impulse) return model->events[e].condition;
    }
    return EXPR_ZERO;
}

// The speeds' residuals follow the coordinates to first order, so that both solves share a matrix.
ExprId *mechanism_projection(const Model *model, Arena *arena, ExprId least_share, ExprId astray) {
    Graph *graph = model->graph;
    const Mechanism *mechanism = &model->mechanism;
    const int m = mechanism->constraint_count;
    Projection projection = {mechanism->metric,
                             .residual = constraint_residuals(model, arena, LEVEL_POSITION),
                             .least_share = least_share};
    const ExprId *moves = project(model, arena, &projection);
    ExprId *by_state = ARENA_NEW(arena, ExprId, model->state_count);
    for (int j = 0; j < mechanism->count; j++) {
        by_state[mechanism->coordinates[j]] = moves[j];
    }
    ExprId *residuals = constraint_residuals(model, arena, LEVEL_SPEED);
    expr_differentiate(graph, residuals, m, USES_STATE, given_slope, by_state);
    ExprId *holds = constraints_hold(model, arena, LEVEL_POSITION, astray, astray);
    const ExprId *speeds_hold = constraints_hold(model, arena, LEVEL_SPEED, astray, astray);
    for (int k = 0; k < m; k++) {
        residuals[k] = expr_add(graph, mechanism->constraints[k].speed_form, residuals[k]);
        if (mechanism->constraints[k].on_speeds)
            holds[k] = expr_binary(graph, OP_OR, speeds_hold[k], impulse_is_due(model));
    }
    projection.residual = residuals;
    const ExprId *changes[] = {moves, project(model, arena, &projection)};
    ExprId *outputs = ARENA_NEW(arena, ExprId, 2 * mechanism->count + 1);
    for (int k = 0; k < 2 * mechanism->count; k++) {
        const ExprId state = expr_leaf(graph, OP_STATE, mechanism->coordinates[k / 2] + k % 2);
        outputs[k] = expr_select(graph, impulse_is_due(model), state,
                                 expr_add(graph, state, changes[k % 2][k / 2]));
    }
    outputs[2 * mechanism->count] = first_broken(model, holds);
    return outputs;
}
