#include "kernel/builder.h"

TapeValue *builder_value(const Builder *builder, ExprId id) {
    const int position = expr_position(builder->nodes, id);
    return position < 0 ? NULL : &builder->values[position];
}

Place builder_literal(Builder *builder, double value) {
    // Looking only so far back keeps a huge model linear; a repeated literal does no harm.
    enum { LOOK_BACK = 256 };
    Tape *tape = &builder->tape;
    if (value == 0 && tape->literal_count > 0) return (Place){SPACE_LITERAL, 0};
    for (int i = tape->literal_count - 1; i >= 0 && i >= tape->literal_count - LOOK_BACK; i--) {
        if (tape->literals[i] == value) return (Place){SPACE_LITERAL, i};
    }
    *ARENA_PUSH(builder->frame->arena, tape->literals, tape->literal_count) = value;
    return (Place){SPACE_LITERAL, tape->literal_count - 1};
}

Place builder_place(Builder *builder, ExprId id) {
    const TapeValue *value = builder_value(builder, id);
    if (value) return value->place;
    if (expr_is_const(builder->graph, id))
        return builder_literal(builder, builder->graph->nodes[id].value);
    return (Place){SPACE_FRAME, frame_constant(builder->frame, id)};
}

Place builder_register(Builder *builder) {
    return (Place){SPACE_REGISTER, builder->tape.register_count++};
}

void builder_append(Builder *builder, Instruction instruction) {
    *ARENA_PUSH(builder->frame->arena, builder->tape.code, builder->tape.length) = instruction;
}
