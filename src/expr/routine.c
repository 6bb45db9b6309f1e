#include "expr/routine.h"

static ExprId link(Graph *graph, Op op, ExprId a, ExprId b, int index) {
    return expr_rebuild(graph, (Node){.op = op, .index = index}, (ExprId[]){a, b, EXPR_NONE});
}

ExprId expr_routine(Graph *graph, Routine routine, const ExprId *arguments) {
    *ARENA_PUSH(&graph->arena, graph->routines, graph->routine_count) = routine;
    ExprId list = EXPR_ZERO;
    for (int i = 0; i < routine.argument_count; i++) {
        list = link(graph, OP_ARGUMENT, list, arguments[i], 0);
    }
    return link(graph, OP_ROUTINE, list, EXPR_NONE, graph->routine_count - 1);
}

ExprId expr_outcome(Graph *graph, ExprId routine, int slot) {
    return link(graph, OP_OUTCOME, routine, EXPR_NONE, slot);
}

ExprId *routine_arguments(const Graph *graph, Arena *arena, ExprId routine) {
    const Node *node = &graph->nodes[routine];
    const int count = graph->routines[node->index].argument_count;
    ExprId *arguments = ARENA_NEW(arena, ExprId, count);
    for (int i = count - 1; i >= 0; i--) {
        node = &graph->nodes[node->operand[0]];
        arguments[i] = node->operand[1];
    }
    return arguments;
}
