// What is known of each operation: its value (ops.c) and its derivative (slopes.c).
#ifndef SWEEP_EXPR_OPS_H
#define SWEEP_EXPR_OPS_H

#include "expr/graph.h"

// A node f(a, b, c) and the derivatives of its operands.
typedef struct Chain {
    Graph *graph;
    ExprId f, a, b, c;
    ExprId da, db, dc;
} Chain;

typedef struct OpFunction {
    double (*unary)(double);
    double (*binary)(double, double);
} OpFunction;

typedef struct OpRule {
    ExprId (*slope)(const Chain *chain); // NULL where the value only ever jumps
} OpRule;

extern const OpFunction OP_FUNCTIONS[OP_COUNT];
extern const OpRule OP_RULES[OP_COUNT];

// The value of an operation on numbers; not for leaves, tables or loops.
double op_value(Op op, double a, double b, double c);

#endif
