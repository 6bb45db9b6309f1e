#include "kernel/splice.h"

static void append(Splicer *splicer, Instruction instruction) {
    *ARENA_PUSH(splicer->arena, splicer->tape.code, splicer->tape.length) = instruction;
}

static Place new_register(Splicer *splicer) {
    return (Place){SPACE_REGISTER, splicer->tape.register_count++};
}

Place splice_literal(Splicer *splicer, double value) {
    Tape *tape = &splicer->tape;
    // The first literal of every tape is zero.
    if (tape->literal_count == 0)
        (void)ARENA_PUSH(splicer->arena, tape->literals, tape->literal_count);
    for (int i = 0; i < tape->literal_count; i++) {
        if (tape->literals[i] == value) return (Place){SPACE_LITERAL, i};
    }
    *ARENA_PUSH(splicer->arena, tape->literals, tape->literal_count) = value;
    return (Place){SPACE_LITERAL, tape->literal_count - 1};
}

Place splice_ternary(Splicer *splicer, TapeOp op, Place a, Place b, Place c) {
    const Place to = new_register(splicer);
    append(splicer, (Instruction){.op = op, .to = to, .in = {a, b, c}});
    return to;
}

Place splice_binary(Splicer *splicer, TapeOp op, Place a, Place b) {
    return splice_ternary(splicer, op, a, b, (Place){0});
}

Place splice_unary(Splicer *splicer, TapeOp op, Place a) {
    return splice_binary(splicer, op, a, (Place){0});
}

void splice_store(Splicer *splicer, Place to, Place from) {
    append(splicer, (Instruction){.op = TAPE_COPY, .to = to, .in = {from}});
}

// `first_register` is where the tape's own begin.
static Place moved(Splicer *splicer, const Tape *tape, const SplicedCall *call, int first_register,
                   Place place) {
    switch (place.space) {
    case SPACE_LITERAL: return splice_literal(splicer, tape->literals[place.index]);
    case SPACE_REGISTER: return (Place){SPACE_REGISTER, first_register + place.index};
    case SPACE_FRAME: return call->frame ? call->frame[place.index] : place;
    case SPACE_STATE: return call->state[place.index];
    case SPACE_TIME: return call->time;
    case SPACE_OUT: return call->out[place.index] = new_register(splicer);
    default:
        *ARENA_PUSH(splicer->arena, splicer->tape.columns, splicer->tape.column_count) =
            tape->columns[place.index];
        return (Place){SPACE_COLUMN, splicer->tape.column_count - 1};
    }
}

void splice_call(Splicer *splicer, const Tape *tape, SplicedCall call) {
    const int first_register = splicer->tape.register_count;
    const int first_instruction = splicer->tape.length;
    splicer->tape.register_count += tape->register_count;
    for (int i = 0; i < tape->length; i++) {
        Instruction instruction = tape->code[i];
        instruction.to = moved(splicer, tape, &call, first_register, instruction.to);
        for (int k = 0; k < 3; k++) {
            instruction.in[k] = moved(splicer, tape, &call, first_register, instruction.in[k]);
        }
        if (instruction.op == TAPE_LOOP || instruction.op == TAPE_REPEAT)
            instruction.index += first_instruction;
        append(splicer, instruction);
    }
}
