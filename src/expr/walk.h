// Walking and rewriting parts of the graph, without recursion, in time that grows with the part.
#ifndef SWEEP_EXPR_WALK_H
#define SWEEP_EXPR_WALK_H

#include "expr/graph.h"

// Which of 64 consecutive ids are in a list, and how many smaller ones are.
typedef struct IdWord {
    uint64_t bits;
    int before;
} IdWord;

typedef struct ExprList {
    ExprId *ids;
    int count;
    const IdWord *words; // up to the last id; NULL for a list that is short for its graph
} ExprList;

// The nodes that `roots` are made of, operands first. Roots that are EXPR_NONE are passed over.
// Only nodes with one of the `uses` bits are listed or entered; 0 means all nodes.
ExprList expr_reachable(const Graph *graph, Arena *arena, const ExprId *roots, int count,
                        unsigned uses);

// Where `id` stands in a list from expr_reachable, or -1.
int expr_position(ExprList list, ExprId id);

// Marks each of the nodes that has a marked one within it. `marks` is by position, from -1.
void expr_spread_marks(const Graph *graph, ExprList nodes, bool *marks);

// Whether the formula has a leaf of kind `leaf` whose index is marked.
bool expr_reads_any(const Graph *graph, ExprId formula, Op leaf, const bool *marked);

// Gives the node to stand for `original`. `rebuilt` is `original` on its rewritten operands.
typedef ExprId (*Rewrite)(Graph *graph, ExprId original, ExprId rebuilt, void *context);

// Rewrites `roots` in place, visiting the nodes that have one of the `uses` bits, operands first.
void expr_rewrite(Graph *graph, ExprId *roots, int count, unsigned uses, Rewrite rewrite,
                  void *context);

// Replaces each leaf of kind `leaf` by values[its index], unless that is EXPR_NONE.
void expr_substitute(Graph *graph, ExprId *roots, int count, Op leaf, const ExprId *values);

// The formula `root` of another graph, in this one. It may not run a routine.
ExprId expr_import(Graph *graph, const Graph *other, ExprId root);

// Takes the body of a loop at the given row.
void expr_fix_row(Graph *graph, ExprId *body, ExprId row);

#endif
