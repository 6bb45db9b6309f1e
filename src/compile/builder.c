#include "compile/builder.h"

#include "kernel/cheapen.h"
#include "model/late_clock.h"
#include "model/structure.h"

// The pivots of a small linkage wait for one another, so two vectors take little longer than one.
enum { LONGEST_PAIRED_TAPE = 300 };

static ExprId adopt_leaf(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const SystemBuilder *builder = context;
    const Node node = graph->nodes[original];
    if (node.op != OP_STATE && node.op != OP_RATE) return rebuilt;
    // The origins also hold formulas of another pass's added states.
    if (node.index >= builder->model->state_count) return rebuilt;
    const ExprId leaf = builder->leaf_of[node.index];
    if (node.op == OP_STATE) return leaf;
    if (graph->nodes[leaf].op == OP_MODE) return EXPR_ZERO;
    return expr_leaf(graph, OP_RATE, graph->nodes[leaf].index);
}

static ExprId spell_out_rate(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const SystemBuilder *builder = context;
    const Node *node = &graph->nodes[original];
    return node->op == OP_RATE && node->index < builder->system.size
               ? builder->plain_rates[node->index]
               : rebuilt;
}

void builder_adopt(const SystemBuilder *builder, ExprId *roots, int count) {
    model_expand_inputs(builder->model, builder->graph, roots, count);
    clock_shift(builder->model, builder->graph, builder->origin, roots, count);
    expr_rewrite(builder->graph, roots, count, USES_STATE | USES_RATE, adopt_leaf, (void *)builder);
    if (builder->feel_contacts) builder->feel_contacts(builder, roots, count);
    if (builder->plain_rates)
        expr_rewrite(builder->graph, roots, count, USES_RATE, spell_out_rate, (void *)builder);
}

static ExprId rate_of_leaf(Graph *graph, ExprId leaf, void *context) {
    const ExprId *rates = context;
    return graph->nodes[leaf].op == OP_TIME ? EXPR_ONE : rates[graph->nodes[leaf].index];
}

void differentiate_along(Graph *graph, ExprId *roots, int count, const ExprId *rates) {
    expr_differentiate(graph, roots, count, USES_TIME | USES_STATE, rate_of_leaf, (void *)rates);
}

Kernel *builder_kernel(SystemBuilder *builder, Bindings outputs, Bindings given) {
    System *system = &builder->system;
    Tape tape = tape_build(builder->graph, &builder->frame, outputs, given);
    tape.in_pairs = (builder->model->mechanism.constraint_count > 0 || builder->long_chains) &&
                    tape.slot_count == 0 && tape.length < LONGEST_PAIRED_TAPE;
    Kernel *kernel = kernel_new(builder->arena, tape, system->target, builder->policy);
    const int registers = kernel->tape.register_count + kernel->tape.slot_count;
    if (registers > system->most_registers) system->most_registers = registers;
    return kernel;
}

Kernel *builder_kernel_of(SystemBuilder *builder, const ExprId *formulas, int count) {
    Arena scratch = {0};
    ExprId *cheap = arena_copy(&scratch, formulas, (size_t)count, sizeof(ExprId));
    cheapen(builder->graph, cheap, count, CHEAPEN_TOGETHER);
    Bindings outputs = {ARENA_NEW(&scratch, Binding, count), 0};
    for (int i = 0; i < count; i++) {
        if (cheap[i] != EXPR_NONE) outputs.items[outputs.count++] = (Binding){cheap[i], i};
    }
    Kernel *kernel = builder_kernel(builder, outputs, (Bindings){0});
    arena_free(&scratch);
    return kernel;
}

typedef struct FormulaPlan {
    const Graph *graph;
    const ExprId *roots;
    int count;
} FormulaPlan;

Leaves leaves_at(const Point *point) {
    return (Leaves){
        point->parameter,     point->result, point->time, point->state, .integral = point->integral,
        .mode = point->record};
}

static void evaluate_formulas(const void *context, void **workspace, Arena *arena,
                              const Point *point, double *values) {
    const FormulaPlan *plan = context;
    if (!*workspace) *workspace = evaluator_new(plan->graph, arena, plan->roots, plan->count);
    const Leaves leaves = leaves_at(point);
    if (point->shake) {
        evaluator_run_shaken(*workspace, &leaves, point->shake, values);
    } else {
        evaluator_run(*workspace, &leaves, values);
    }
}

RunFunction builder_function(SystemBuilder *builder, const ExprId *formulas, int count) {
    FormulaPlan *plan = ARENA_NEW(builder->arena, FormulaPlan, 1);
    *plan = (FormulaPlan){
        builder->graph, arena_copy(builder->arena, formulas, (size_t)count, sizeof(ExprId)), count};
    return (RunFunction){evaluate_formulas, plan, builder->system.function_count++, NULL};
}

void builder_add_kernel(SystemBuilder *builder, RunFunction *function) {
    const FormulaPlan *plan = function->plan;
    Arena scratch = {0};
    ExprId *cheap = arena_copy(&scratch, plan->roots, (size_t)plan->count, sizeof(ExprId));
    cheapen(builder->graph, cheap, plan->count, CHEAPEN_EXACTLY);
    Bindings outputs = {ARENA_NEW(&scratch, Binding, plan->count), plan->count};
    for (int i = 0; i < plan->count; i++) {
        outputs.items[i] = (Binding){cheap[i], i};
    }
    function->kernel = builder_kernel(builder, outputs, (Bindings){0});
    arena_free(&scratch);
}
