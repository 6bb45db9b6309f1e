// The mathematical functions that formulas may call by name.
#ifndef SWEEP_EXPR_FUNCTIONS_H
#define SWEEP_EXPR_FUNCTIONS_H

#include "expr/graph.h"

// How the dimension of a function's value follows from its arguments'.
typedef enum DimensionRule {
    DIMENSION_PURE,  // pure numbers in and out: sin, exp
    DIMENSION_SAME,  // the arguments agree, and the value has their dimension: abs, min, mod
    DIMENSION_RATIO, // the arguments agree, and the value is a pure number: atan2, sign
    DIMENSION_ROOT,  // half the argument's: sqrt
} DimensionRule;

typedef struct Function {
    const char *name;
    int arity;
    DimensionRule dimension;
    Op op;                                                    // if it is one node
    ExprId (*compose)(Graph *graph, const ExprId *arguments); // if it is several
} Function;

extern const Function FUNCTIONS[];
extern const int FUNCTION_COUNT;

// NULL if there is none. min and max take two arguments here; `if` is expr_select.
const Function *function_named(const char *name);
ExprId expr_call(Graph *graph, const Function *function, const ExprId *arguments);

#endif
