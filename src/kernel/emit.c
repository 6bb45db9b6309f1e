#include "kernel/emit.h"

#include "expr/graph.h"

// Each instruction is written once for each of the vectors that go through the kernel together.
typedef struct Emitter {
    Text *out;
    char copy; // 'a' or 'b'
} Emitter;

static void emit_place(Emitter emitter, const char *before, Place place) {
    static const char *const ARRAYS[SPACE_COUNT] = {[SPACE_FRAME] = "frame",
                                                    [SPACE_STATE] = "state",
                                                    [SPACE_TIME] = "time",
                                                    [SPACE_OUT] = "out"};
    Text *out = emitter.out;
    text_add(out, before);
    switch (place.space) {
    case SPACE_REGISTER: text_printf(out, "%c%d", emitter.copy, place.index); break;
    case SPACE_LITERAL:
        text_printf(out, place.index == 0 ? "lanes_of(%d)" : "literal[%d]", place.index);
        break;
    case SPACE_COLUMN: text_printf(out, "data->columns[%d]", place.index); break;
    case SPACE_SLOT: text_printf(out, "slot[%d]", place.index); break;
    default: text_printf(out, "%s_%c[%d]", ARRAYS[place.space], emitter.copy, place.index);
    }
}

static void emit_truth(Emitter emitter, const char *before, Place place) {
    text_printf(emitter.out, "%sis_%c%d", before, emitter.copy, place.index);
}

static void emit_arithmetic(Emitter emitter, const Instruction *instruction) {
#define DESCRIBE(NAME, function, operands) [TAPE_##NAME] = {#function, operands},
    static const struct {
        const char *name;
        int operands;
    } CALLS[] = {DESCRIBE(LOOP, below, 2) DESCRIBE(BLEND, blend, 3) TAPE_ARITHMETIC(DESCRIBE)
                     TAPE_COMPARISONS(DESCRIBE)};
#undef DESCRIBE
    const TapeOp op = instruction->op;
    (op == TAPE_LOOP || op >= TAPE_BELOW ? emit_truth : emit_place)(emitter, "", instruction->to);
    text_printf(emitter.out, " = lanes_%s", CALLS[op].name);
    (op == TAPE_BLEND ? emit_truth : emit_place)(emitter, "(", instruction->in[0]);
    for (int k = 1; k < CALLS[op].operands; k++) {
        emit_place(emitter, ", ", instruction->in[k]);
    }
}

static void emit_look_up(Emitter emitter, const Instruction *instruction) {
    const bool spread = instruction->in[1].space == SPACE_FRAME;
    emit_place(emitter, "", instruction->to);
    text_add(emitter.out, instruction->op == TAPE_FIND ? " = lanes_find(" : " = lanes_cell(");
    emit_place(emitter, spread ? "(const double *)&" : "", instruction->in[1]);
    text_printf(emitter.out, ", %d, %d", spread, instruction->index);
    emit_place(emitter, ", ", instruction->in[0]);
    if (instruction->op == TAPE_FIND) emit_place(emitter, ", &", instruction->in[2]);
}

static void emit_statement(Emitter emitter, const Instruction *instruction) {
    Text *out = emitter.out;
    const Place *in = instruction->in;
    switch (instruction->op) {
    case TAPE_SINCOS:
        emit_place(emitter, "lanes_sincos(", in[0]);
        emit_place(emitter, ", &", instruction->to);
        emit_place(emitter, ", &", in[2]);
        text_printf(out, ", library, %d, %d", OP_SIN, OP_COS);
        break;
    case TAPE_CALL:
        emit_place(emitter, "", instruction->to);
        text_printf(out, " = library(%d", instruction->index);
        emit_place(emitter, ", ", in[0]);
        emit_place(emitter, ", ", in[1]);
        break;
    case TAPE_ROUTINE:
        text_printf(out, "data->routines[%d].run(data->routines[%d].plan", instruction->index,
                    instruction->index);
        emit_place(emitter, ", (double *)&", instruction->to);
        break;
    case TAPE_KEEP:
        text_printf(out, "kept_%c[%d] = lanes_copy", emitter.copy, instruction->to.index);
        emit_place(emitter, "(", in[0]);
        break;
    case TAPE_FIND:
    case TAPE_CELL: emit_look_up(emitter, instruction); break;
    default: emit_arithmetic(emitter, instruction);
    }
    text_add(out, ");\n");
}

// Opens the block, after the branch that does without it.
static void emit_recall(Text *out, const Instruction *recall, char last_copy) {
    const Instruction *last = recall + recall->index;
    const int count = last->to.index + 1 - recall->to.index;
    const int last_round = (recall->in[1].index + 1 - recall->to.index) / count - 1;
    const bool within = recall->op == TAPE_RECALL_WITHIN;
    for (char copy = 'a'; copy <= last_copy; copy++) {
        text_printf(out, "kept_%c = frame_%c", copy, copy);
        if (last_round > 0)
            text_printf(out, " + %d * (round < %d ? round : %d)", count, last_round, last_round);
        text_add(out, ";\n");
    }
    text_add(out, "if (__builtin_expect(1");
    for (char copy = 'a'; copy <= last_copy; copy++) {
        emit_place((Emitter){out, copy}, within ? " && all_within(" : " && all_same(",
                   recall->in[0]);
        text_printf(out, ", &kept_%c[%d])", copy, recall->to.index);
    }
    text_add(out, ", 1)) {\n");
    for (const Instruction *keep = last - count + (within ? 3 : 2); keep <= last; keep++) {
        for (char copy = 'a'; copy <= last_copy; copy++) {
            emit_place((Emitter){out, copy}, "", keep->in[0]);
            text_printf(out, " = kept_%c[%d];\n", copy, keep->to.index);
        }
    }
    text_add(out, "} else {\n");
}

static void emit_instruction(Text *out, const Instruction *instruction, char last_copy) {
    if (tape_op_recalls(instruction->op)) {
        emit_recall(out, instruction, last_copy);
        return;
    }
    if (instruction->op == TAPE_REPEAT) {
        text_add(out, "}\n");
        return;
    }
    if (instruction->op == TAPE_LOOP) text_add(out, "for (long round = 0;; round++) {\n");
    for (char copy = 'a'; copy <= last_copy; copy++) {
        emit_statement((Emitter){out, copy}, instruction);
    }
    if (instruction->op != TAPE_LOOP) return;
    for (char copy = 'a'; copy <= last_copy; copy++) {
        emit_truth((Emitter){out, copy}, copy == 'a' ? "if (!truth_bits(" : " | ", instruction->to);
    }
    text_add(out, ")) break;\n");
}

// A tape has nothing left to share or hoist. GCC's search for such things takes time that grows
// with the square of its length, and only makes it hold values that it could load again.
static const char WITHOUT_SEARCHES[] =
    "#ifndef __clang__\n"
    "#pragma GCC optimize(\"O1\", \"expensive-optimizations\", \"fp-contract=off\", "
    "\"no-math-errno\", \"no-move-loop-invariants\", \"no-tree-loop-im\", \"no-ivopts\", "
    "\"no-tree-dominator-opts\", \"no-tree-dse\", \"no-dse\", \"no-tree-fre\", "
    "\"no-tree-sink\", \"no-tree-pta\")\n"
    "#endif\n";

// A last vector that has no partner is taken twice.
static const char ARRAYS_OF_A_VECTOR[] =
    "#define ARRAYS(copy, vector) \\\n"
    "    const long v_##copy = vector < c.vectors ? vector : v; \\\n"
    "    Lanes *frame_##copy = (Lanes *)c.frame + v_##copy * c.frame_stride, *kept_##copy; \\\n"
    "    const Lanes *time_##copy = (const Lanes *)c.time + v_##copy; \\\n"
    "    const Lanes *state_##copy = (const Lanes *)c.state + v_##copy * c.state_stride; \\\n"
    "    Lanes *out_##copy = (Lanes *)c.out + v_##copy * c.out_stride;\n";

void emit_kernel(Text *out, const Tape *tape) {
    const char last_copy = tape->in_pairs ? 'b' : 'a';
    text_add(out, WITHOUT_SEARCHES);
    text_add(out, (const char *)KERNEL_PRELUDE);
    text_add(out, ARRAYS_OF_A_VECTOR);
    text_printf(out, "\n// Generated by sweep: %d instructions.\n", tape->length);
    text_printf(out,
                "void " KERNEL_SYMBOL "(const KernelCall *call, const KernelData *data) {\n"
                "const KernelCall c = *call;\n"
                "const LaneLibrary library = (LaneLibrary)data->library;\n"
                "const Lanes *literal = (const Lanes *)data->literals;\n"
                "Lanes *slot = (Lanes *)c.scratch;\n"
                "for (long v = 0; v < c.vectors; v += %d) {\n",
                1 + tape->in_pairs);
    for (char copy = 'a'; copy <= last_copy; copy++) {
        text_printf(out, "ARRAYS(%c, v + %d)\n", copy, copy - 'a');
        for (int r = 0; r < tape->register_count; r++) {
            text_printf(out, "Lanes %c%d; Truth is_%c%d;\n", copy, r, copy, r);
        }
    }
    for (int i = 0, block_end = -1; i < tape->length; i++) {
        if (tape_op_recalls(tape->code[i].op)) block_end = i + tape->code[i].index;
        emit_instruction(out, &tape->code[i], last_copy);
        if (i == block_end) text_add(out, "}\n");
    }
    text_add(out, "}\n}\n");
}
