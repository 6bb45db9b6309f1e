// Runs a tape without a compiler, with the same functions and so the same bits as compiled code.
#include "expr/graph.h"
#include "kernel/lanes/library.h"

#include <stddef.h>

typedef struct LaneOperand {
    Lanes *at;
    ptrdiff_t stride;
} LaneOperand;

static inline LaneOperand locate(const LaneOperand *spaces, Place place) {
    return (LaneOperand){spaces[place.space].at + place.index, spaces[place.space].stride};
}

static void look_up(const Instruction *instruction, const LaneOperand *spaces,
                    const KernelData *data, int vectors) {
    const LaneOperand to = locate(spaces, instruction->to);
    const LaneOperand x = locate(spaces, instruction->in[0]);
    const Place place = instruction->in[1];
    const int spread = place.space == SPACE_FRAME;
    for (int v = 0; v < vectors; v++) {
        Lanes *frame = spaces[SPACE_FRAME].at + v * spaces[SPACE_FRAME].stride;
        const double *column =
            spread ? (const double *)(frame + place.index) : data->columns[place.index];
        const Lanes key = x.at[v * x.stride];
        to.at[v * to.stride] = instruction->op == TAPE_CELL
                                   ? lanes_cell(column, spread, instruction->index, key)
                                   : lanes_find(column, spread, instruction->index, key,
                                                frame + instruction->in[2].index);
    }
}

static void run_routine(const KernelRoutine *routine, LaneOperand slots, int vectors) {
    for (int v = 0; v < vectors; v++) {
        routine->run(routine->plan, (double *)(slots.at + v * slots.stride));
    }
}

static bool any_lane_loops(LaneOperand live, LaneOperand row, LaneOperand end, int vectors) {
    unsigned any = 0;
    for (int v = 0; v < vectors; v++) {
        const Truth truth = lanes_below(row.at[v * row.stride], end.at[v * end.stride]);
        *(Truth *)&live.at[v * live.stride] = truth;
        any |= truth_bits(truth);
    }
    return any != 0;
}

#define AT(operand) (operand).at[v * (operand).stride]
#define OPERANDS_1 AT(a)
#define OPERANDS_2 AT(a), AT(b)
#define OPERANDS_3 AT(a), AT(b), AT(c)
#define ARITHMETIC_CASE(NAME, function, operands)                                                  \
    case TAPE_##NAME:                                                                              \
        for (int v = 0; v < vectors; v++) {                                                        \
            AT(to) = lanes_##function(OPERANDS_##operands);                                        \
        }                                                                                          \
        break;

#define COMPARISON_CASE(NAME, function, operands)                                                  \
    case TAPE_##NAME:                                                                              \
        for (int v = 0; v < vectors; v++) {                                                        \
            *(Truth *)&AT(to) = lanes_##function(AT(a), AT(b));                                    \
        }                                                                                          \
        break;

LANES_INLINE void interpret_vectors(const Tape *tape, const KernelCall *call,
                                    const KernelData *data, const int vectors) {
    const LaneOperand spaces[SPACE_COUNT] = {
        [SPACE_LITERAL] = {(Lanes *)data->literals, 0},
        [SPACE_REGISTER] = {(Lanes *)call->scratch, tape->register_count},
        [SPACE_FRAME] = {(Lanes *)call->frame, call->frame_stride},
        [SPACE_STATE] = {(Lanes *)call->state, call->state_stride},
        [SPACE_TIME] = {(Lanes *)call->time, 1},
        [SPACE_OUT] = {(Lanes *)call->out, call->out_stride},
        [SPACE_COLUMN] = {(Lanes *)data->literals, 0},
        [SPACE_SLOT] = {(Lanes *)call->scratch + vectors * tape->register_count, tape->slot_count}};
    const Instruction *code = tape->code;
    for (int next = 0, length = tape->length; next < length;) {
        const Instruction *instruction = &code[next++];
        const LaneOperand to = locate(spaces, instruction->to);
        const LaneOperand a = locate(spaces, instruction->in[0]);
        const LaneOperand b = locate(spaces, instruction->in[1]);
        const LaneOperand c = locate(spaces, instruction->in[2]);
        switch (instruction->op) {
            TAPE_ARITHMETIC(ARITHMETIC_CASE)
            TAPE_COMPARISONS(COMPARISON_CASE)
        case TAPE_BLEND:
            for (int v = 0; v < vectors; v++) {
                AT(to) = lanes_blend(*(Truth *)&AT(a), AT(b), AT(c));
            }
            break;
        case TAPE_SINCOS:
            for (int v = 0; v < vectors; v++) {
                lanes_sincos(AT(a), &AT(to), &AT(c), lane_library, OP_SIN, OP_COS);
            }
            break;
        case TAPE_CALL:
            for (int v = 0; v < vectors; v++) {
                AT(to) = lane_library(instruction->index, AT(a), AT(b));
            }
            break;
        // Vectors that share a frame would overwrite what each other keeps, so nothing is skipped.
        case TAPE_RECALL_SAME:
        case TAPE_RECALL_WITHIN:
        case TAPE_KEEP: break;
        case TAPE_ROUTINE: run_routine(&data->routines[instruction->index], to, vectors); break;
        case TAPE_FIND:
        case TAPE_CELL: look_up(instruction, spaces, data, vectors); break;
        case TAPE_LOOP:
            next = any_lane_loops(to, a, b, vectors) ? next : instruction->index + 1;
            break;
        case TAPE_REPEAT: next = instruction->index; break;
        }
    }
}

// The usual numbers of vectors have a version each, without loops over them.
static void interpret(const Tape *tape, const KernelCall *call, const KernelData *data) {
    switch (call->vectors) {
    case 1: interpret_vectors(tape, call, data, 1); break;
    case 2: interpret_vectors(tape, call, data, 2); break;
    default: interpret_vectors(tape, call, data, call->vectors);
    }
}

extern const Target TARGET PER_TARGET(TARGET);
const Target TARGET = {
    .id = LANES_TARGET_ID,
    .name = LANES_TARGET_NAME,
    .flags = LANES_TARGET_FLAGS,
    .width = LANE_WIDTH,
#if defined(__AVX2__) || defined(__aarch64__)
    .fused = true,
#endif
    .interpret = interpret,
    .library = (void (*)(void))lane_library,
};
