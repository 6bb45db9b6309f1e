// What a table look-up gives stays the same from call to call, until its argument, the key, leaves
// the row. So does whatever follows from it alone. Each such group of nodes becomes a block that
// compiled code skips while no lane's key has left, and whose results the frame keeps meanwhile.
#include "kernel/builder.h"

#include <math.h>
#include <string.h>

// A block pays from this many instructions on; a look-up in a long column counts as that many.
enum { SHORTEST_BLOCK = 7 };
// A loop over a long table takes several rounds. Each of the first ones keeps its own results.
enum { ROUNDS_KEPT = 4 };

// The key that all its changing operands share, or EXPR_NONE.
static ExprId inherited_key(const Builder *builder, const Node *node) {
    ExprId key = EXPR_NONE;
    for (int k = 0; k < 3; k++) {
        const TapeValue *input = builder_value(builder, node->operand[k]);
        if (!input) continue;
        if (input->key == EXPR_NONE || (key != EXPR_NONE && key != input->key)) return EXPR_NONE;
        key = input->key;
    }
    return key;
}

static ExprId key_of(const Builder *builder, const Node *node) {
    if (node->op >= OP_ROW) return EXPR_NONE;
    const ExprId inherited = inherited_key(builder, node);
    if (inherited != EXPR_NONE || (node->op != OP_FIND && node->op != OP_CELL)) return inherited;
    // Within a loop, any key but the row's number would change with every round.
    const ExprId argument = node->operand[0];
    const bool steady = !(node->uses & USES_ROW) || builder->graph->nodes[argument].op == OP_ROW;
    return steady && builder_value(builder, argument) ? argument : EXPR_NONE;
}

void recall_find_groups(Builder *builder) {
    for (int i = 0; i < builder->nodes.count; i++) {
        TapeValue *value = &builder->values[i];
        const ExprId id = builder->nodes.ids[i];
        value->key = value->given ? EXPR_NONE : key_of(builder, &builder->graph->nodes[id]);
        if (!value->needed || value->given) continue;
        ExprId inputs[4];
        for (int k = translate_inputs(builder, id, inputs) - 1; k >= 0; k--) {
            TapeValue *input = builder_value(builder, inputs[k]);
            if (input && input->key != value->key) input->leaves_its_group = true;
        }
        if (value->key == EXPR_NONE) continue;
        ExprList *group = &builder_value(builder, value->key)->group;
        *ARENA_PUSH(&builder->scratch, group->ids, group->count) = id;
    }
}

static bool is_keyed_by(const Builder *builder, ExprId id, Op op, ExprId key) {
    const Node *node = &builder->graph->nodes[id];
    return node->op == op && node->operand[0] == key;
}

// The cells on either side of the key, in all the columns that it is sought in.
static void find_range(Builder *builder, ExprList group, ExprId key, Place range[2]) {
    range[0] = builder_literal(builder, -INFINITY);
    range[1] = builder_literal(builder, INFINITY);
    for (int i = 0; i < group.count; i++) {
        if (!is_keyed_by(builder, group.ids[i], OP_FIND, key)) continue;
        Place own[2];
        translate_range(builder, group.ids[i], own);
        range[0] = translate_op(builder, TAPE_HIGHER, range[0], own[0], (Place){0});
        range[1] = translate_op(builder, TAPE_LOWER, range[1], own[1], (Place){0});
    }
}

static void keep(Builder *builder, Place value) {
    const Place slot = {SPACE_FRAME, frame_reserve(builder->frame, 1)};
    builder_append(builder, (Instruction){.op = TAPE_KEEP, .to = slot, .in = {value}});
}

// Ends the block that begins at `top`. Its own registers are those from `first_register` on.
static void close_block(Builder *builder, ExprId key, int top, int first_register, int rounds) {
    const ExprList group = builder_value(builder, key)->group;
    bool by_value = false;
    for (int i = 0; i < group.count; i++) {
        by_value = by_value || is_keyed_by(builder, group.ids[i], OP_CELL, key);
    }
    Place validity[2] = {builder_place(builder, key)};
    if (!by_value) find_range(builder, group, key, validity);
    Frame *frame = builder->frame;
    const int first = frame->size;
    for (int k = 0; k < (by_value ? 1 : 2); k++) {
        keep(builder, validity[k]);
    }
    for (int i = 0; i < group.count; i++) {
        const TapeValue *value = builder_value(builder, group.ids[i]);
        if (value->leaves_its_group && value->place.space == SPACE_REGISTER &&
            value->place.index >= first_register)
            keep(builder, value->place);
    }
    frame_reserve(frame, (rounds - 1) * (frame->size - first));
    for (int slot = first; slot < frame->size; slot++) {
        frame->contents[slot] = EXPR_NONE; // a NaN, for which no key is right
    }
    builder->tape.code[top] =
        (Instruction){.op = by_value ? TAPE_RECALL_SAME : TAPE_RECALL_WITHIN,
                      .index = builder->tape.length - 1 - top,
                      .to = {SPACE_FRAME, first},
                      .in = {builder_place(builder, key), {SPACE_FRAME, frame->size - 1}}};
}

void recall_translate_group(Builder *builder, ExprId key) {
    Tape *tape = &builder->tape;
    const ExprList group = builder_value(builder, key)->group;
    const int top = tape->length;
    const int first_register = tape->register_count;
    Arena arena = {0};
    const Instruction *recent =
        arena_copy(&arena, builder->recent, RECENT_INSTRUCTIONS, sizeof(Instruction));
    builder_append(builder, (Instruction){0});
    for (int i = 0; i < group.count; i++) {
        builder_value(builder, group.ids[i])->place = translate_node(builder, group.ids[i]);
    }
    bool gathers = false;
    for (int i = top + 1; i < tape->length; i++) {
        gathers = gathers || tape->code[i].op == TAPE_CELL;
    }
    if (gathers || tape->length - top > SHORTEST_BLOCK) {
        const bool in_loop = builder->graph->nodes[key].op == OP_ROW;
        close_block(builder, key, top, first_register, in_loop && gathers ? ROUNDS_KEPT : 1);
        // Only what the block keeps exists after it.
        memcpy(builder->recent, recent, RECENT_INSTRUCTIONS * sizeof(Instruction));
    } else {
        memmove(&tape->code[top], &tape->code[top + 1],
                (size_t)(--tape->length - top) * sizeof(Instruction));
    }
    arena_free(&arena);
}
