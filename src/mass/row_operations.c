#include "mass/row_operations.h"

void row_operations_add(RowOperations *list, RowOperationKind kind, int row, int from,
                        ExprId value) {
    *ARENA_PUSH(list->arena, list->items, list->count) = (RowOperation){kind, row, from, value};
}

ExprId *row_operations_apply(const RowOperations *list, Graph *graph, Arena *arena,
                             const ExprId *right_side) {
    ExprId *x = ARENA_NEW(arena, ExprId, list->size + 1);
    for (int i = 0; i < list->size; i++) {
        x[i] = right_side[i];
    }
    for (int i = 0; i < list->count; i++) {
        const RowOperation step = list->items[i];
        const ExprId own = x[step.row];
        const ExprId other = x[step.from];
        if (step.kind == ROW_EXCHANGE) {
            x[step.row] = expr_select(graph, step.value, other, own);
            x[step.from] = expr_select(graph, step.value, own, other);
        } else {
            const ExprId product = expr_mul(graph, step.value, other);
            x[step.row] = step.kind == ROW_SUBTRACT ? expr_sub(graph, own, product) : product;
        }
    }
    return x;
}
