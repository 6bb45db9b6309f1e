// A linear solve as a list of operations on its right side, whose weights are formulas.
#ifndef SWEEP_COMPILE_MASS_ROW_OPERATIONS_H
#define SWEEP_COMPILE_MASS_ROW_OPERATIONS_H

#include "expr/graph.h"

// A pivot that has lost all but this share of its size is rounding error.
#define LOST_PIVOT 2e-15

typedef enum RowOperationKind {
    ROW_EXCHANGE, // x[row] and x[from], where `value` is true
    ROW_SUBTRACT, // x[row] -= value*x[from]
    ROW_SCALE,    // x[row] = value*x[from]
} RowOperationKind;

typedef struct RowOperation {
    RowOperationKind kind;
    int row, from;
    ExprId value;
} RowOperation;

typedef struct RowOperations {
    Arena *arena;
    int size; // of the system; the row after its last is spare
    RowOperation *items;
    int count;
} RowOperations;

void row_operations_add(RowOperations *list, RowOperationKind kind, int row, int from,
                        ExprId value);
ExprId *row_operations_apply(const RowOperations *list, Graph *graph, Arena *arena,
                             const ExprId *right_side);

#endif
