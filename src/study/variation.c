#include "expr/walk.h"
#include "study/study.h"

void mark_needed_results(const Study *study, const ExprId *formulas, int count, bool *needed) {
    const Graph *graph = study->model->graph;
    Arena arena = {0};
    const ExprList nodes =
        expr_reachable(graph, &arena, formulas, count, USES_RESULT | USES_INTEGRAL);
    bool *fresh = ARENA_NEW(&arena, bool, study->result_count);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op != OP_RESULT && node->op != OP_INTEGRAL) continue;
        const int result =
            node->op == OP_RESULT ? node->index : study->reducers[node->index].result;
        fresh[result] |= !needed[result];
        needed[result] = true;
    }
    ExprId *sources = NULL;
    int source_count = 0;
    for (const Reducer *r = study->reducers; r < study->reducers + study->reducer_count; r++) {
        if (!fresh[r->result] && !fresh[r->result + 1]) continue;
        const ExprId parts[] = {r->signal, r->from.time, r->from.nth, r->until.time, r->until.nth};
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            *ARENA_PUSH(&arena, sources, source_count) = parts[i];
    }
    if (source_count > 0) mark_needed_results(study, sources, source_count, needed);
    arena_free(&arena);
}
