#include "kernel/builder.h"

#include <math.h>
#include <string.h>

static void assign(Builder *builder, TapeOp op, Place to, Place a, Place b, Place c) {
    builder_append(builder, (Instruction){.op = op, .to = to, .in = {a, b, c}});
}

static Place variable(Builder *builder, Place initial) {
    const Place place = builder_register(builder);
    assign(builder, TAPE_COPY, place, initial, (Place){0}, (Place){0});
    return place;
}

static void mark_needed(Builder *builder) {
    const TapeValue *values = builder->values;
    for (int i = builder->nodes.count - 1; values && i >= 0; i--) {
        if (!values[i].needed || values[i].given) continue;
        ExprId inputs[4];
        for (int k = translate_inputs(builder, builder->nodes.ids[i], inputs) - 1; k >= 0; k--) {
            TapeValue *input = builder_value(builder, inputs[k]);
            if (input) input->needed = true;
        }
    }
}

// Gives the last generation.
static int mark_generations(Builder *builder) {
    int last = 0;
    for (int i = 0; i < builder->nodes.count; i++) {
        const Node *node = &builder->graph->nodes[builder->nodes.ids[i]];
        int *generation = &builder->values[i].generation;
        for (int k = 0; k < 3 && !builder->values[i].given; k++) {
            const TapeValue *input = builder_value(builder, node->operand[k]);
            if (input && input->generation > *generation) *generation = input->generation;
        }
        *generation += op_closes_loop(node->op) && !builder->values[i].given;
        if (*generation > last) last = *generation;
    }
    return last;
}

static bool is_due(const Builder *builder, int position, int generation) {
    const TapeValue *value = &builder->values[position];
    return value->needed && !value->given && value->generation == generation;
}

// `total` is the sum or the least value; `where` the row of the least.
static void accumulate(Builder *builder, const Node *loop, Place live, Place total, Place where) {
    const Place none = {0};
    const Place term = builder_place(builder, loop->operand[1]);
    Place next =
        translate_op(builder, loop->op == OP_SUM ? TAPE_ADD : TAPE_LOWER, total, term, none);
    if (loop->op != OP_SUM) next = translate_op(builder, TAPE_TAINT, total, next, none);
    if (loop->op == OP_LEAST_ROW) {
        const Place better = translate_op(builder, TAPE_BELOW, term, total, none);
        const Place row = builder_place(builder, loop->operand[0]);
        assign(builder, TAPE_BLEND, where, live,
               translate_op(builder, TAPE_BLEND, better, row, where), where);
    }
    assign(builder, TAPE_BLEND, total, live, next, total);
}

// What a loop computes does not exist after it, since it may not run at all.
static void forget_recent(Builder *builder) {
    memset(builder->recent, 0, RECENT_INSTRUCTIONS * sizeof(Instruction));
}

// A group is translated as a whole, at its first member.
static void translate_at(Builder *builder, ExprId id, TapeValue *value) {
    if (value->key == EXPR_NONE) {
        value->place = translate_node(builder, id);
    } else if (builder_value(builder, value->key)->group.ids[0] == id) {
        recall_translate_group(builder, value->key);
    }
}

static void translate_body(Builder *builder, const ExprId *terms, int count, ExprId row) {
    const ExprList body = expr_reachable(builder->graph, &builder->scratch, terms, count, USES_ROW);
    if (builder_value(builder, row)->group.count > 0) recall_translate_group(builder, row);
    for (int i = 0; i < body.count; i++) {
        TapeValue *value = builder_value(builder, body.ids[i]);
        if (value->needed && body.ids[i] != row && value->key != row)
            value->place = translate_node(builder, body.ids[i]);
    }
}

// All sums and minima over the same rows that are due now share one loop.
static void translate_loop(Builder *builder, ExprId row, int generation) {
    const Node *nodes = builder->graph->nodes;
    ExprList loops = {0};
    ExprList terms = {0};
    for (int i = 0; i < builder->nodes.count; i++) {
        const Node *node = &nodes[builder->nodes.ids[i]];
        if (!op_closes_loop(node->op) || node->operand[0] != row || !is_due(builder, i, generation))
            continue;
        *ARENA_PUSH(&builder->scratch, loops.ids, loops.count) = builder->nodes.ids[i];
        *ARENA_PUSH(&builder->scratch, terms.ids, terms.count) = node->operand[1];
    }
    const Place counter = variable(builder, builder_place(builder, nodes[row].operand[0]));
    builder_value(builder, row)->place = counter;
    Place *totals = ARENA_NEW(&builder->scratch, Place, loops.count);
    for (int i = 0; i < loops.count; i++) {
        const Op op = nodes[loops.ids[i]].op;
        totals[i] = variable(builder, builder_literal(builder, op == OP_SUM ? 0 : INFINITY));
        TapeValue *value = builder_value(builder, loops.ids[i]);
        value->place = op == OP_LEAST_ROW ? variable(builder, counter) : totals[i];
        value->given = true;
    }
    const Place live = builder_register(builder);
    const int top = builder->tape.length;
    assign(builder, TAPE_LOOP, live, counter, builder_place(builder, nodes[row].operand[1]),
           (Place){0});
    translate_body(builder, terms.ids, terms.count, row);
    for (int i = 0; i < loops.count; i++) {
        accumulate(builder, &nodes[loops.ids[i]], live, totals[i],
                   builder_place(builder, loops.ids[i]));
    }
    assign(builder, TAPE_ADD, counter, counter, builder_literal(builder, 1), (Place){0});
    builder->tape.code[top].index = builder->tape.length;
    builder_append(builder, (Instruction){.op = TAPE_REPEAT, .index = top});
    forget_recent(builder);
}

static void translate_generation(Builder *builder, int generation) {
    const Node *nodes = builder->graph->nodes;
    for (int i = 0; i < builder->nodes.count; i++) {
        const Node *node = &nodes[builder->nodes.ids[i]];
        if (op_closes_loop(node->op) && is_due(builder, i, generation)) {
            translate_loop(builder, node->operand[0], generation);
        }
    }
    for (int i = 0; i < builder->nodes.count; i++) {
        const ExprId id = builder->nodes.ids[i];
        if (is_due(builder, i, generation) && !(nodes[id].uses & USES_ROW)) {
            translate_at(builder, id, &builder->values[i]);
        }
    }
}

// A loop over fixed rows of a fixed table is a constant of the run, and not the tape's business.
static ExprList changing_nodes(Builder *builder, Bindings outputs) {
    ExprId *roots = ARENA_NEW(&builder->scratch, ExprId, outputs.count);
    for (int i = 0; i < outputs.count; i++) {
        roots[i] = outputs.items[i].id;
    }
    return expr_reachable(builder->graph, &builder->scratch, roots, outputs.count,
                          USES_MOTION | USES_ROW);
}

// By register: after how many instructions it is known, outside any loop or block.
static int *when_known(const Tape *tape, Arena *arena) {
    int *known_after = ARENA_NEW(arena, int, tape->register_count);
    for (int i = 0, block_end = 0; i < tape->length; i++) {
        const Instruction *instruction = &tape->code[i];
        if (instruction->op == TAPE_LOOP) block_end = instruction->index;
        if (tape_op_recalls(instruction->op) && i >= block_end) block_end = i + instruction->index;
        const int done = (i > block_end ? i : block_end) + 1;
        if (instruction->to.space == SPACE_REGISTER) known_after[instruction->to.index] = done;
        if (instruction->op == TAPE_SINCOS) known_after[instruction->in[2].index] = done;
    }
    return known_after;
}

// Each output is stored as soon as it is known, so that its register is free again.
static void store_outputs(Builder *builder, Bindings outputs) {
    Tape *tape = &builder->tape;
    const Tape bare = *tape;
    const int *known_after = when_known(&bare, &builder->scratch);
    // Lists of one more than an output's number, by the instructions that come before it.
    int *first = ARENA_NEW(&builder->scratch, int, bare.length + 1);
    int *next = ARENA_NEW(&builder->scratch, int, outputs.count + 1);
    for (int n = outputs.count; n > 0; n--) {
        const Place from = builder_place(builder, outputs.items[n - 1].id);
        const int ready = from.space == SPACE_SLOT ? bare.length : 0;
        int *list = &first[from.space == SPACE_REGISTER ? known_after[from.index] : ready];
        next[n] = *list;
        *list = n;
    }
    tape->code = NULL;
    tape->length = 0;
    for (int i = 0, top = 0; i <= bare.length; i++) {
        for (int n = first[i]; n != 0; n = next[n]) {
            assign(builder, TAPE_COPY, (Place){SPACE_OUT, outputs.items[n - 1].slot},
                   builder_place(builder, outputs.items[n - 1].id), (Place){0}, (Place){0});
        }
        if (i == bare.length) break;
        Instruction instruction = bare.code[i];
        if (instruction.op == TAPE_LOOP) top = tape->length;
        if (instruction.op == TAPE_LOOP || instruction.op == TAPE_REPEAT)
            instruction.index = instruction.op == TAPE_LOOP ? instruction.index + top - i : top;
        builder_append(builder, instruction);
    }
}

Tape tape_build(const Graph *graph, Frame *frame, Bindings outputs, Bindings given) {
    Builder builder = {.graph = graph, .frame = frame};
    builder_literal(&builder, 0);
    builder.nodes = changing_nodes(&builder, outputs);
    builder.values = ARENA_NEW(&builder.scratch, TapeValue, builder.nodes.count);
    builder.recent = ARENA_NEW(&builder.scratch, Instruction, RECENT_INSTRUCTIONS);
    for (int i = 0; i < given.count; i++) {
        TapeValue *value = builder_value(&builder, given.items[i].id);
        if (value) *value = (TapeValue){.place = {SPACE_OUT, given.items[i].slot}, .given = true};
    }
    for (int i = 0; i < outputs.count; i++) {
        TapeValue *value = builder_value(&builder, outputs.items[i].id);
        if (value) value->needed = value->leaves_its_group = true;
    }
    mark_needed(&builder);
    recall_find_groups(&builder);
    const int last = mark_generations(&builder);
    for (int generation = 0; generation <= last; generation++) {
        translate_generation(&builder, generation);
    }
    store_outputs(&builder, outputs);
    arena_free(&builder.scratch);
    return builder.tape;
}

bool tape_op_recalls(TapeOp op) {
    return op == TAPE_RECALL_SAME || op == TAPE_RECALL_WITHIN;
}

int tape_arithmetic(const Tape *tape) {
    static const int COST[] = {
        [TAPE_SINCOS] = 33, [TAPE_EXP] = 34, [TAPE_TANH] = 35, [TAPE_CALL] = 40, [TAPE_SQRT] = 1,
        [TAPE_ADD] = 1,     [TAPE_SUB] = 1,  [TAPE_MUL] = 1,   [TAPE_DIV] = 1,   [TAPE_FMA] = 2,
        [TAPE_FMS] = 2,     [TAPE_FNMA] = 2, [TAPE_SAME] = 0};
    int total = 0;
    for (int i = 0; i < tape->length; i++) {
        total += COST[tape->code[i].op];
    }
    return total;
}
