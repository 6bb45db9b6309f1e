// The expression graph. Nodes are built through constructors that fold constants and share equal
// nodes, in an append-only array: a node's operands always have smaller ids than it has.
// Building is for one thread at a time, and never while another thread reads.
#ifndef SWEEP_EXPR_GRAPH_H
#define SWEEP_EXPR_GRAPH_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef int32_t ExprId;
enum { EXPR_NONE = -1, EXPR_ZERO = 0, EXPR_ONE = 1 };

typedef enum Op {
    // Leaves. All but the constant and time carry an index.
    OP_CONST,
    OP_PARAMETER, // a parameter that varies between runs; the others are folded constants
    OP_RESULT,    // a number found for this run: by a reducer, or by linear analysis
    OP_TIME,
    OP_STATE,
    OP_RATE,     // the time derivative of a state
    OP_INPUT,    // an entry of [inputs], kept apart so that B can be taken
    OP_INTEGRAL, // the running value of the integral reducer with this index
    OP_MODE,     // a switch held fixed over a step; made by the solver

    OP_NEG,
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_POW,
    OP_SQRT,
    OP_EXP,
    OP_LOG,
    OP_LOG10,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_ATAN2,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_HYPOT,
    OP_ELLIPK,
    OP_ELLIPE,
    OP_ABS,
    OP_MIN,
    OP_MAX,
    OP_FLOOR,
    OP_NOISE, // a standard normal value for the interval a of the stream b; see noise.h
    // Dry friction is sliding*SLIP(v) + STICTION(v, breakaway). These are sign(v) and 0 to all but
    // the solver, for which the second is the force that holds v at zero.
    OP_SLIP,
    OP_STICTION,

    // Truth is 1 or 0, and NaN when an operand that matters is NaN. Any other number is true.
    OP_LESS,
    OP_LESS_EQUAL,
    OP_EQUAL,
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_SELECT,     // a ? b : c; the side not taken may be NaN or missing
    OP_EXISTS,     // 0 if a is missing, else 1
    OP_BELOW,      // a < b, and 0 if either is NaN; made by the solver
    OP_UNLESS_NAN, // a, or b where a is NaN; made by the solver

    // Tables; `index` names a column.
    OP_FIND,      // how many cells of an increasing column are <= a
    OP_CELL,      // the column's cell in row a, counted from 0 and clamped to the column
    OP_ROW,       // the variable of a loop over the rows a <= row < b
    OP_SUM,       // of b over the loop a, in row order
    OP_LEAST,     // the least b over the loop a; infinity if the loop is empty
    OP_LEAST_ROW, // the first row at which it is least

    // See routine.h.
    OP_ARGUMENT, // the list a, and then b
    OP_ROUTINE,  // the routine `index`, on the list a
    OP_OUTCOME,  // what the routine a leaves in the slot `index`

    OP_COUNT
} Op;

// What a node depends on: one bit for each kind of leaf, and for a loop's variable.
enum {
    USES_PARAMETER = 1U << OP_PARAMETER,
    USES_RESULT = 1U << OP_RESULT,
    USES_TIME = 1U << OP_TIME,
    USES_STATE = 1U << OP_STATE,
    USES_RATE = 1U << OP_RATE,
    USES_INPUT = 1U << OP_INPUT,
    USES_INTEGRAL = 1U << OP_INTEGRAL,
    USES_MODE = 1U << OP_MODE,
    USES_ROW = 1U << (OP_MODE + 1), // the node lies inside a loop, which SUM or LEAST closes
    USES_MOTION = USES_TIME | USES_STATE | USES_RATE | USES_INPUT | USES_INTEGRAL | USES_MODE,
};

typedef struct Node {
    Op op;
    unsigned uses;
    ExprId operand[3]; // EXPR_NONE where there is none
    int index;
    double value; // of a constant
} Node;

// Cells are constants or formulas of parameters.
typedef struct Column {
    const ExprId *cells;
    int count;
    const double *numbers; // the cells' values if all are constants, else NULL
    unsigned uses;
    bool is_own;
} Column;

typedef struct Bucket Bucket;
typedef struct Routine Routine;

typedef struct Graph {
    Node *nodes; // moves as the graph grows: copy a node before building on it
    int count;
    Column *columns;
    int column_count;
    Routine *routines;
    int routine_count;

    int capacity;
    Bucket *buckets;
    size_t bucket_count;
    Arena arena;
} Graph;

Graph *graph_new(void);
// Every id means the same in the copy, which shares no memory with the original.
Graph *graph_copy(const Graph *graph);
void graph_free(Graph *graph);

ExprId expr_const(Graph *graph, double value);
ExprId expr_leaf(Graph *graph, Op op, int index);
ExprId expr_unary(Graph *graph, Op op, ExprId a);
ExprId expr_binary(Graph *graph, Op op, ExprId a, ExprId b);
ExprId expr_select(Graph *graph, ExprId condition, ExprId then, ExprId otherwise);
// A node like `pattern`, on other operands.
ExprId expr_rebuild(Graph *graph, Node pattern, const ExprId operand[3]);

ExprId expr_neg(Graph *graph, ExprId a);
ExprId expr_add(Graph *graph, ExprId a, ExprId b);
ExprId expr_sub(Graph *graph, ExprId a, ExprId b);
ExprId expr_mul(Graph *graph, ExprId a, ExprId b);
ExprId expr_div(Graph *graph, ExprId a, ExprId b);

// Copies the cells, and gives the column's index.
int graph_add_column(Graph *graph, const ExprId *cells, int count);
// The same, but never shared with an equal column, so that its index identifies it.
int graph_add_own_column(Graph *graph, const ExprId *cells, int count);
ExprId expr_find(Graph *graph, int column, ExprId x);
ExprId expr_cell(Graph *graph, int column, ExprId row);
// A loop is expr_binary(OP_ROW, first, end), closed by expr_binary(OP_SUM or OP_LEAST, row, body).
// Loops do not nest: neither the bounds nor the body may use the row of another loop.

bool op_closes_loop(Op op);
bool op_is_sinusoid(Op op); // a sine or a cosine
// The row that CELL reads for this number.
int column_row(double row, int count);

bool expr_is_const(const Graph *graph, ExprId id);
unsigned expr_uses(const Graph *graph, ExprId id);

#endif
