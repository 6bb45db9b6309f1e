// A close look at one signal should not cost all the others, so small ones get a kernel of their
// own.
#include "compile/builder.h"

// They are always interpreted, so they must be this many times shorter than the whole.
enum { LEAST_GAIN = 4, MOST_NODES_OF_EXCERPT = 200 };
// What counts with an FMU is how often it is asked, so there all signals get one, up to this size.
enum { MOST_NODES_FOR_AN_FMU = 200000 };

// Nothing but its plain operands may come from the frame.
static bool reads_column_of_formulas(const Graph *graph, ExprList nodes) {
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if ((node->op == OP_FIND || node->op == OP_CELL) && !graph->columns[node->index].numbers)
            return true;
    }
    return false;
}

static void find_slots(Excerpt *excerpt, Arena *arena) {
    const Tape *tape = &excerpt->kernel->tape;
    for (int i = 0; i < 3 * tape->length; i++) {
        const Place place = tape->code[i / 3].in[i % 3];
        // A search keeps its hints there, which are right for any run.
        if (place.space != SPACE_FRAME || (tape->code[i / 3].op == TAPE_FIND && i % 3 == 2))
            continue;
        *ARENA_PUSH(arena, excerpt->slots, excerpt->slot_count) = place.index;
    }
}

static Excerpt excerpt_of(SystemBuilder *builder, Binding output, ExprList nodes,
                          const int *observer_of) {
    Arena *arena = builder->frame.arena;
    Excerpt excerpt = {0};
    Bindings given = {0};
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &builder->graph->nodes[nodes.ids[i]];
        if (node->op == OP_STATE)
            *ARENA_PUSH(arena, excerpt.states, excerpt.state_count) = node->index;
        if (node->op != OP_INTEGRAL) continue;
        const int observer = observer_of[node->index];
        *ARENA_PUSH(arena, excerpt.integrals, excerpt.integral_count) = observer;
        *ARENA_PUSH(arena, given.items, given.count) =
            (Binding){nodes.ids[i], builder->system.observers[observer].running};
    }
    const KernelPolicy policy = builder->policy;
    builder->policy = KERNEL_INTERPRET;
    excerpt.kernel = builder_kernel(builder, (Bindings){&output, 1}, given);
    builder->policy = policy;
    find_slots(&excerpt, arena);
    return excerpt;
}

// By output: the longest chain of nodes in it, which spares counting those of a large one.
static int *find_depths(const Graph *graph, Arena *arena, Bindings outputs) {
    int *depths = ARENA_NEW(arena, int, outputs.count);
    ExprId *roots = ARENA_NEW(arena, ExprId, outputs.count);
    for (int i = 0; i < outputs.count; i++) {
        roots[i] = outputs.items[i].id;
    }
    const ExprList nodes = expr_reachable(graph, arena, roots, outputs.count, USES_MOTION);
    int *of_node = ARENA_NEW(arena, int, nodes.count + 1) + 1;
    for (int i = 0; i < 3 * nodes.count; i++) {
        const int below =
            of_node[expr_position(nodes, graph->nodes[nodes.ids[i / 3]].operand[i % 3])];
        if (below >= of_node[i / 3]) of_node[i / 3] = below + 1;
    }
    for (int i = 0; i < outputs.count; i++) {
        depths[i] = of_node[expr_position(nodes, roots[i])];
    }
    return depths;
}

void build_excerpts(SystemBuilder *builder, const Bindings *outputs, const int *observer_of) {
    SamplePlan *plan = &builder->system.samples;
    plan->excerpts = ARENA_NEW(builder->frame.arena, Excerpt, plan->count);
    plan->excerpt_count = plan->count;
    for (int level = 0; level < plan->level_count; level++) {
        const int whole =
            plan->kernels[0]->tape.length + (level > 0 ? plan->kernels[level]->tape.length : 0);
        Arena arena = {0};
        const int *depths = find_depths(builder->graph, &arena, outputs[level]);
        for (int i = 0; i < outputs[level].count; i++) {
            if (depths[i] > MOST_NODES_OF_EXCERPT && !builder->model->fmu) continue;
            const Binding output = outputs[level].items[i];
            Arena scratch = {0};
            const ExprList nodes =
                expr_reachable(builder->graph, &scratch, &output.id, 1, USES_MOTION | USES_ROW);
            const bool pays = builder->model->fmu
                                  ? (long)nodes.count * plan->count <= MOST_NODES_FOR_AN_FMU
                                  : nodes.count <= MOST_NODES_OF_EXCERPT &&
                                        LEAST_GAIN * (nodes.count + 2) <= whole;
            if (pays && !reads_column_of_formulas(builder->graph, nodes))
                plan->excerpts[output.slot] = excerpt_of(builder, output, nodes, observer_of);
            arena_free(&scratch);
        }
        arena_free(&arena);
    }
}
