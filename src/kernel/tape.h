// A flat list of instructions on vectors of lanes.
#ifndef SWEEP_KERNEL_TAPE_H
#define SWEEP_KERNEL_TAPE_H

#include "base/arena.h"
#include "kernel/call.h"

#include <stdbool.h>

// X(NAME, function in lanes/vector.h, operands)
// clang-format off
#define TAPE_ARITHMETIC(X) \
    X(COPY, copy, 1) X(NEG, neg, 1) X(ABS, abs, 1) X(SQRT, sqrt, 1) X(EXP, exp, 1) \
    X(TANH, tanh, 1) X(FLOOR, floor, 1) \
    X(ADD, add, 2) X(SUB, sub, 2) X(MUL, mul, 2) X(DIV, div, 2) X(LOWER, lower, 2) \
    X(HIGHER, higher, 2) X(TAINT, taint, 2) \
    X(FMA, fma, 3) X(FMS, fms, 3) X(FNMA, fnma, 3)
// These give a truth, which only BLEND takes.
#define TAPE_COMPARISONS(X) X(BELOW, below, 2) X(AT_MOST, at_most, 2) X(SAME, same, 2)
// clang-format on

typedef enum TapeOp {
    TAPE_SINCOS, // to = sin(in[0]), in[2] = cos(in[0])
    TAPE_CALL,   // the graph's operation `index`, from the library
    TAPE_FIND,   // of in[0], in the column in[1] of `index` cells, with hints at in[2]
    TAPE_CELL,   // row in[0] of the column in[1] of `index` cells
    TAPE_LOOP,   // to = in[0] < in[1]; if that holds in no lane, go on after instruction `index`
    TAPE_REPEAT, // go back to instruction `index`
    // The next `index` instructions, which end in KEEPs, may be skipped if the key in[0] is as
    // their first one kept it, or from the first's value until the second's. The frame's slots `to`
    // to in[1] hold one set of kept values, or one for each of a loop's first rounds.
    TAPE_RECALL_SAME,
    TAPE_RECALL_WITHIN,
    TAPE_KEEP,
    TAPE_ROUTINE, // the routine `index`, on the slots from `to` on
    TAPE_BLEND,   // in[0] ? in[1] : in[2]
#define TAPE_ENUMERATOR(NAME, function, operands) TAPE_##NAME,
    TAPE_ARITHMETIC(TAPE_ENUMERATOR) TAPE_COMPARISONS(TAPE_ENUMERATOR)
#undef TAPE_ENUMERATOR
} TapeOp;

typedef enum Space {
    SPACE_LITERAL,
    SPACE_REGISTER,
    SPACE_FRAME,
    SPACE_STATE,
    SPACE_TIME,
    SPACE_OUT,
    SPACE_COLUMN,
    SPACE_SLOT, // of a routine
    SPACE_COUNT
} Space;

typedef struct Place {
    Space space;
    int index;
} Place;

typedef struct Instruction {
    TapeOp op;
    int index;
    Place to;
    Place in[3]; // literal 0 where not used
} Instruction;

typedef struct Tape {
    Instruction *code;
    int length;
    int register_count;
    double *literals;
    int literal_count;
    const double **columns;
    int column_count;
    KernelRoutine *routines;
    int routine_count;
    int slot_count;
    // Compiled for two vectors at once, which pays where one long chain of dependence rules. Not
    // for a tape that runs a routine.
    bool in_pairs;
} Tape;

// Makes the tape use its registers again once their values are dead.
void tape_share_registers(Tape *tape);

bool tape_op_recalls(TapeOp op);

// Additions, multiplications and the like in one evaluation, a multiply-add counting as two.
int tape_arithmetic(const Tape *tape);

#endif
