#include "base/hash.h"
#include "expr/routine.h"
#include "kernel/builder.h"

#include <math.h>
#include <string.h>

// Up to here a chain of blends is faster than looking a row up lane by lane.
enum { SHORT_COLUMN = 8, HINT_SLOTS_NEEDED = 3 };

static const Place UNUSED = {SPACE_LITERAL, 0};

// Appends the instruction, unless an equal one is at hand. Gives the one that stands.
static Instruction shared(Builder *builder, Instruction wanted) {
    const uint64_t hash = hash_bytes(wanted.in, 2 * sizeof(Place), (uint64_t)wanted.op);
    Instruction *known = &builder->recent[hash % RECENT_INSTRUCTIONS];
    const size_t read = (wanted.op == TAPE_SINCOS ? 2 : 3) * sizeof(Place);
    if (known->to.space == SPACE_REGISTER && known->op == wanted.op &&
        known->index == wanted.index && memcmp(known->in, wanted.in, read) == 0) {
        return *known;
    }
    wanted.to = builder_register(builder);
    if (wanted.op == TAPE_SINCOS) wanted.in[2] = builder_register(builder);
    builder_append(builder, wanted);
    return *known = wanted;
}

Place translate_op(Builder *builder, TapeOp op, Place a, Place b, Place c) {
    return shared(builder, (Instruction){.op = op, .in = {a, b, c}}).to;
}

static Place binary(Builder *builder, TapeOp op, Place a, Place b) {
    return translate_op(builder, op, a, b, UNUSED);
}

// Whether `inner` is computed here and now, so that `outer` can take its operands instead.
static bool absorbable(const Builder *builder, const Node *outer, ExprId inner) {
    const TapeValue *value = builder_value(builder, inner);
    const unsigned stage = USES_ROW | USES_INTEGRAL;
    return value && !value->given &&
           (builder->graph->nodes[inner].uses & stage) == (outer->uses & stage);
}

static bool is_comparison(Op op) {
    return op == OP_LESS || op == OP_LESS_EQUAL || op == OP_EQUAL || op == OP_BELOW;
}

// The operand that merges into the node's own instruction, or -1.
static int absorbed_operand(const Builder *builder, const Node *node) {
    const Node *nodes = builder->graph->nodes;
    if (node->op == OP_SELECT) {
        const ExprId test = node->operand[0];
        return is_comparison(nodes[test].op) && absorbable(builder, node, test) ? 0 : -1;
    }
    for (int k = 1; k >= 0 && (node->op == OP_ADD || node->op == OP_SUB); k--) {
        const ExprId term = node->operand[k];
        if (nodes[term].op == OP_MUL && absorbable(builder, node, term)) return k;
    }
    return -1;
}

int translate_inputs(const Builder *builder, ExprId id, ExprId inputs[4]) {
    const Node *node = &builder->graph->nodes[id];
    const int absorbed = absorbed_operand(builder, node);
    int count = 0;
    if (absorbed >= 0) {
        inputs[count++] = builder->graph->nodes[node->operand[absorbed]].operand[0];
        inputs[count++] = builder->graph->nodes[node->operand[absorbed]].operand[1];
    }
    for (int k = 0; k < 3; k++) {
        if (k != absorbed && node->operand[k] != EXPR_NONE) inputs[count++] = node->operand[k];
    }
    return count;
}

static Place tainted(Builder *builder, Place witness, Place x) {
    const bool number =
        witness.space == SPACE_LITERAL && !__builtin_isnan(builder->tape.literals[witness.index]);
    return number ? x : binary(builder, TAPE_TAINT, witness, x);
}

static Place choose(Builder *builder, Op test, const Place in[4]) {
    const TapeOp op = test == OP_LESS_EQUAL ? TAPE_AT_MOST
                      : test == OP_EQUAL    ? TAPE_SAME
                                            : TAPE_BELOW;
    const Place mask = binary(builder, op, in[0], in[1]);
    const Place chosen = translate_op(builder, TAPE_BLEND, mask, in[2], in[3]);
    if (test == OP_BELOW) return chosen;
    return tainted(builder, in[0], tainted(builder, in[1], chosen));
}

// LOWER and HIGHER pass on a NaN in their second operand only.
static Place extreme(Builder *builder, TapeOp op, Place a, Place b) {
    if (b.space == SPACE_LITERAL) return tainted(builder, b, binary(builder, op, b, a));
    return tainted(builder, a, binary(builder, op, a, b));
}

static Place short_look_up(Builder *builder, const Node *node, Place x) {
    const Column *column = &builder->graph->columns[node->index];
    Place result = node->op == OP_FIND ? builder_literal(builder, 0)
                                       : builder_place(builder, column->cells[0]);
    for (int i = node->op == OP_FIND ? 0 : 1; i < column->count; i++) {
        if (node->op == OP_CELL && column->cells[i] == column->cells[i - 1]) continue;
        const Place cell = builder_place(builder, column->cells[i]);
        const Place number = builder_literal(builder, node->op == OP_FIND ? i + 1 : i);
        const Place reached = binary(builder, TAPE_AT_MOST, node->op == OP_FIND ? cell : number, x);
        result =
            translate_op(builder, TAPE_BLEND, reached, node->op == OP_FIND ? number : cell, result);
    }
    return result;
}

static Place look_up(Builder *builder, const Node *node, Place x) {
    const Column *column = &builder->graph->columns[node->index];
    if (column->count <= SHORT_COLUMN) return short_look_up(builder, node, x);
    Instruction instruction = {.op = TAPE_CELL, .index = column->count, .in = {x}};
    Tape *tape = &builder->tape;
    if (column->numbers) {
        instruction.in[1] = (Place){SPACE_COLUMN, tape->column_count};
        *ARENA_PUSH(builder->frame->arena, tape->columns, tape->column_count) = column->numbers;
    } else {
        instruction.in[1] =
            (Place){SPACE_FRAME, frame_column(builder->frame, builder->graph, node->index)};
    }
    if (node->op == OP_FIND) {
        instruction.op = TAPE_FIND;
        instruction.in[2] = (Place){SPACE_FRAME, frame_reserve(builder->frame, HINT_SLOTS_NEEDED)};
    }
    return shared(builder, instruction).to;
}

void translate_range(Builder *builder, ExprId find, Place range[2]) {
    const Node *node = &builder->graph->nodes[find];
    const Column *column = &builder->graph->columns[node->index];
    if (column->count > SHORT_COLUMN) {
        const Instruction *search = &builder->tape.code[builder->tape.length - 1];
        while (search->op != TAPE_FIND || search->to.index != builder_place(builder, find).index) {
            search--;
        }
        // Its hints: the count, and then the range.
        range[0] = (Place){SPACE_FRAME, search->in[2].index + 1};
        range[1] = (Place){SPACE_FRAME, search->in[2].index + 2};
        return;
    }
    const Place x = builder_place(builder, node->operand[0]);
    range[0] = builder_literal(builder, -INFINITY);
    range[1] = builder_place(builder, column->cells[0]);
    for (int i = 0; i < column->count; i++) {
        const Place cell = builder_place(builder, column->cells[i]);
        const Place next = i + 1 < column->count ? builder_place(builder, column->cells[i + 1])
                                                 : builder_literal(builder, INFINITY);
        const Place reached = binary(builder, TAPE_AT_MOST, cell, x);
        range[0] = translate_op(builder, TAPE_BLEND, reached, cell, range[0]);
        range[1] = translate_op(builder, TAPE_BLEND, reached, next, range[1]);
    }
}

// Gives the first of its slots.
static Place run_routine(Builder *builder, ExprId id) {
    Tape *tape = &builder->tape;
    const Routine *routine = &builder->graph->routines[builder->graph->nodes[id].index];
    const ExprId *arguments = routine_arguments(builder->graph, &builder->scratch, id);
    const Place first = {SPACE_SLOT, tape->slot_count};
    for (int i = 0; i < routine->argument_count; i++) {
        builder_append(builder, (Instruction){.op = TAPE_COPY,
                                              .to = {SPACE_SLOT, first.index + i},
                                              .in = {builder_place(builder, arguments[i])}});
    }
    builder_append(builder,
                   (Instruction){.op = TAPE_ROUTINE, .index = tape->routine_count, .to = first});
    *ARENA_PUSH(builder->frame->arena, tape->routines, tape->routine_count) =
        (KernelRoutine){routine->run, routine->plan};
    tape->slot_count += routine->slot_count;
    return first;
}

static Place translate_merged(Builder *builder, const Node *node, int absorbed, const Place in[4]) {
    if (node->op == OP_SELECT)
        return choose(builder, builder->graph->nodes[node->operand[0]].op, in);
    const TapeOp op = node->op == OP_ADD ? TAPE_FMA : absorbed == 0 ? TAPE_FMS : TAPE_FNMA;
    return translate_op(builder, op, in[0], in[1], in[2]);
}

Place translate_node(Builder *builder, ExprId id) {
    static const TapeOp DIRECT[OP_COUNT] = {
        [OP_NEG] = TAPE_NEG, [OP_ADD] = TAPE_ADD,    [OP_SUB] = TAPE_SUB, [OP_MUL] = TAPE_MUL,
        [OP_DIV] = TAPE_DIV, [OP_SQRT] = TAPE_SQRT,  [OP_EXP] = TAPE_EXP, [OP_TANH] = TAPE_TANH,
        [OP_ABS] = TAPE_ABS, [OP_FLOOR] = TAPE_FLOOR};
    const Node *node = &builder->graph->nodes[id];
    if (node->op == OP_ARGUMENT) return UNUSED;
    if (node->op == OP_ROUTINE) return run_routine(builder, id);
    ExprId inputs[4];
    Place in[4] = {UNUSED, UNUSED, UNUSED, UNUSED};
    const int count = translate_inputs(builder, id, inputs);
    for (int k = 0; k < count; k++) {
        in[k] = builder_place(builder, inputs[k]);
    }
    const int absorbed = absorbed_operand(builder, node);
    if (absorbed >= 0) return translate_merged(builder, node, absorbed, in);
    if (DIRECT[node->op] >= TAPE_COPY) return binary(builder, DIRECT[node->op], in[0], in[1]);
    const Place zero = builder_literal(builder, 0);
    switch (node->op) {
    case OP_TIME: return (Place){SPACE_TIME, 0};
    case OP_STATE: return (Place){SPACE_STATE, node->index};
    case OP_MODE: return (Place){SPACE_FRAME, node->index};
    case OP_OUTCOME: return (Place){SPACE_SLOT, in[0].index + node->index};
    case OP_SIN: return shared(builder, (Instruction){.op = TAPE_SINCOS, .in = {in[0]}}).to;
    case OP_COS: return shared(builder, (Instruction){.op = TAPE_SINCOS, .in = {in[0]}}).in[2];
    case OP_MIN: return extreme(builder, TAPE_LOWER, in[0], in[1]);
    case OP_MAX: return extreme(builder, TAPE_HIGHER, in[0], in[1]);
    case OP_LESS:
    case OP_BELOW:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
        return choose(builder, node->op,
                      (Place[]){in[0], in[1], builder_literal(builder, 1), zero});
    case OP_NOT:
        return choose(builder, OP_EQUAL, (Place[]){in[0], zero, builder_literal(builder, 1), zero});
    case OP_SELECT: return choose(builder, OP_EQUAL, (Place[]){in[0], zero, in[2], in[1]});
    case OP_UNLESS_NAN:
        return translate_op(builder, TAPE_BLEND, binary(builder, TAPE_SAME, in[0], in[0]), in[0],
                            in[1]);
    case OP_FIND:
    case OP_CELL: return look_up(builder, node, in[0]);
    default:
        return shared(builder,
                      (Instruction){.op = TAPE_CALL, .index = (int)node->op, .in = {in[0], in[1]}})
            .to;
    }
}
