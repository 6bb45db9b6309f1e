// What the solver gets of a mechanism's constraints, besides their equations.
#include "compile/builder.h"
#include "model/mechanism/mechanism.h"

// A step that leaves a constraint by the root of rtol has not just erred, nor a fixed one by this.
static const double ASTRAY_IF_FIXED = 1e-2;

// Near a singular position, a constraint that is kept amplifies the error of a step, and one that
// is let go adds its own. They balance where its pivot has shrunk to about this power of rtol.
// Below the second share, the pivot's rounding would shake the steps.
static const double BALANCE = 0.85, LEAST_SHARE = 1e-9;

static ExprId least_share(const SystemBuilder *builder) {
    Graph *graph = builder->graph;
    return expr_add(graph, expr_binary(graph, OP_POW, builder->rtol, expr_const(graph, BALANCE)),
                    expr_const(graph, LEAST_SHARE));
}

ExprId *least_pivots(const SystemBuilder *builder) {
    if (builder->model->mechanism.constraint_count == 0) return NULL;
    ExprId *least = ARENA_NEW(builder->arena, ExprId, builder->system.size);
    for (int i = 0; i < builder->system.size; i++) {
        least[i] = expr_mul(builder->graph, least_share(builder),
                            builder->model->states[builder->state_of[i]].usual_pivot);
    }
    builder_adopt(builder, least, builder->system.size);
    return least;
}

void build_projection(SystemBuilder *builder) {
    Graph *graph = builder->graph;
    const Mechanism *mechanism = &builder->model->mechanism;
    if (mechanism->constraint_count == 0) return;
    ConstraintPart *part = &builder->system.constraints;
    part->count = 2 * mechanism->count;
    part->states = ARENA_NEW(builder->arena, int, part->count);
    for (int k = 0; k < part->count; k++) {
        part->states[k] = builder->system.places[mechanism->coordinates[k / 2] + k % 2].index;
    }
    part->names = ARENA_NEW(builder->arena, const char *, mechanism->constraint_count);
    for (int k = 0; k < mechanism->constraint_count; k++) {
        part->names[k] = mechanism->constraints[k].name;
    }
    const ExprId astray = builder->system.methods[METHOD_PLAIN]->fixed_step
                              ? expr_const(graph, ASTRAY_IF_FIXED)
                              : mechanism_allowed_drift(graph, builder->rtol);
    Arena scratch = {0};
    ExprId *outputs = mechanism_projection(builder->model, &scratch, least_share(builder), astray);
    builder_adopt(builder, outputs, part->count + 1);
    part->projection = builder_kernel_of(builder, outputs, part->count + 1);
    arena_free(&scratch);
}
