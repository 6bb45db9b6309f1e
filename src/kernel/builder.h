// What the parts of tape_build share: the order of nodes (tape.c), the instructions for each
// (translate.c), and the blocks that keep their results (recall.c).
#ifndef SWEEP_KERNEL_BUILDER_H
#define SWEEP_KERNEL_BUILDER_H

#include "expr/walk.h"
#include "kernel/tape_build.h"

typedef struct TapeValue {
    Place place;
    bool given;
    bool needed;
    int generation; // how many loops must have run, one after another, before it is known
    ExprId key;     // of its group; EXPR_NONE if it is in none
    bool leaves_its_group;
    ExprList group; // the needed nodes that it is the key of
} TapeValue;

typedef struct Builder {
    const Graph *graph;
    Frame *frame;
    Arena scratch;
    Tape tape;
    ExprList nodes;      // those that change during a run
    TapeValue *values;   // by position in `nodes`
    Instruction *recent; // by hash: instructions whose results can be used again
} Builder;

enum { RECENT_INSTRUCTIONS = 1024 };

// NULL for a node that is constant over a run.
TapeValue *builder_value(const Builder *builder, ExprId id);
Place builder_place(Builder *builder, ExprId id);
Place builder_literal(Builder *builder, double value);
Place builder_register(Builder *builder);
void builder_append(Builder *builder, Instruction instruction);

// The nodes whose places translate_node will read: not always the node's operands, since a
// product or a comparison may be absorbed. Gives their number.
int translate_inputs(const Builder *builder, ExprId id, ExprId inputs[4]);
Place translate_node(Builder *builder, ExprId id);
Place translate_op(Builder *builder, TapeOp op, Place a, Place b, Place c);
// From which cell and until which a FIND, once translated, gives the same.
void translate_range(Builder *builder, ExprId find, Place range[2]);

// Needs to know which nodes are needed.
void recall_find_groups(Builder *builder);
void recall_translate_group(Builder *builder, ExprId key);

#endif
