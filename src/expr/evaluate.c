#include "expr/evaluate.h"

#include "expr/ops.h"
#include "expr/routine.h"
#include "expr/walk.h"

#include <float.h>
#include <math.h>

typedef struct NodeStep NodeStep;

typedef struct Program {
    NodeStep *steps;
    int count;
} Program;

// Operands are places in the evaluator's values; place -1 holds the missing value.
struct NodeStep {
    Op op;
    int target;
    int operand[3];
    int index;
    const double *numbers; // of a constant column, or an outcome's slot
    const int *cells;      // of a column of formulas, or a routine's arguments
    struct Call *call;
    int cell_count;
    Program body; // of a loop, whose first step is its ROW
};

typedef struct Call {
    Routine routine;
    double *slots;
} Call;

struct Evaluator {
    Program program;
    double *values;
    int value_count;
    int *outputs;
    int output_count;
};

static NodeStep make_step(const Graph *graph, Arena *arena, ExprList all, ExprId id) {
    const Node *node = &graph->nodes[id];
    NodeStep step = {.op = node->op, .target = expr_position(all, id), .index = node->index};
    for (int k = 0; k < 3; k++) {
        step.operand[k] = expr_position(all, node->operand[k]);
    }
    if (node->op == OP_FIND || node->op == OP_CELL) {
        const Column *column = &graph->columns[node->index];
        int *cells = ARENA_NEW(arena, int, column->numbers ? 0 : column->count);
        for (int i = 0; !column->numbers && i < column->count; i++) {
            cells[i] = expr_position(all, column->cells[i]);
        }
        step.numbers = column->numbers;
        step.cells = cells;
        step.cell_count = column->count;
    }
    return step;
}

static Program make_body(const Graph *graph, Arena *arena, ExprList all, const Node *loop) {
    const ExprList inside = expr_reachable(graph, arena, loop->operand, 2, USES_ROW);
    Program body = {ARENA_NEW(arena, NodeStep, inside.count), inside.count};
    for (int i = 0; i < inside.count; i++) {
        body.steps[i] = make_step(graph, arena, all, inside.ids[i]);
    }
    return body;
}

// `calls` are by position in `all`.
static void link_routine(NodeStep *step, const Graph *graph, Arena *arena, ExprList all,
                         Call **calls) {
    if (step->op == OP_OUTCOME) {
        const Call *call = calls[step->operand[0]];
        step->numbers = &call->slots[step->index * call->routine.width];
        return;
    }
    const Routine routine = graph->routines[step->index];
    int *places = routine_arguments(graph, arena, all.ids[step->target]);
    for (int i = 0; i < routine.argument_count; i++) {
        places[i] = expr_position(all, places[i]);
    }
    step->cells = places;
    step->call = calls[step->target] = ARENA_NEW(arena, Call, 1);
    *step->call = (Call){routine, ARENA_NEW(arena, double, routine.slot_count *routine.width)};
}

Evaluator *evaluator_new(const Graph *graph, Arena *arena, const ExprId *roots, int count) {
    const ExprList all = expr_reachable(graph, arena, roots, count, 0);
    Evaluator *evaluator = ARENA_NEW(arena, Evaluator, 1);
    evaluator->values = ARENA_NEW(arena, double, all.count + 1) + 1;
    evaluator->value_count = all.count;
    evaluator->values[-1] = missing_value();
    Program *program = &evaluator->program;
    program->steps = ARENA_NEW(arena, NodeStep, all.count);
    Call **calls =
        arena_alloc(arena, graph->routine_count > 0 ? (size_t)all.count : 0, sizeof(Call *));
    for (int i = 0; i < all.count; i++) {
        const Node *node = &graph->nodes[all.ids[i]];
        evaluator->values[i] = node->value;
        if (node->op == OP_CONST || node->op == OP_ARGUMENT || (node->uses & USES_ROW)) continue;
        NodeStep *step = &program->steps[program->count++];
        *step = make_step(graph, arena, all, all.ids[i]);
        if (op_closes_loop(node->op)) step->body = make_body(graph, arena, all, node);
        if (node->op >= OP_ROUTINE) link_routine(step, graph, arena, all, calls);
    }
    evaluator->outputs = ARENA_NEW(arena, int, count);
    evaluator->output_count = count;
    for (int i = 0; i < count; i++) {
        evaluator->outputs[i] = expr_position(all, roots[i]);
    }
    return evaluator;
}

Evaluator *evaluator_copy(const Evaluator *evaluator, Arena *arena) {
    Evaluator *copy = arena_copy(arena, evaluator, 1, sizeof *evaluator);
    copy->values = arena_copy(arena, evaluator->values - 1, (size_t)evaluator->value_count + 1,
                              sizeof(double));
    copy->values++;
    return copy;
}

static double cell(const NodeStep *step, const double *values, int row) {
    return step->numbers ? step->numbers[row] : values[step->cells[row]];
}

static double find(const NodeStep *step, const double *values, double x) {
    int low = 0;
    int high = step->cell_count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (cell(step, values, middle) <= x) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void run_routine(const NodeStep *step, const double *values) {
    const Routine *routine = &step->call->routine;
    for (int i = 0; i < routine->argument_count * routine->width; i++) {
        step->call->slots[i] = values[step->cells[i / routine->width]];
    }
    routine->run(routine->plan, step->call->slots);
}

static double general_value(const NodeStep *step, const double *values, const Leaves *leaves) {
    const double a = values[step->operand[0]];
    switch (step->op) {
    case OP_TIME: return leaves->time;
    case OP_RATE: return leaves->rate[step->index];
    case OP_INPUT: return leaves->input[step->index];
    case OP_INTEGRAL: return leaves->integral[step->index];
    case OP_MODE: return leaves->mode[step->index];
    case OP_FIND: return find(step, values, a);
    case OP_CELL: return cell(step, values, column_row(a, step->cell_count));
    case OP_ROUTINE: run_routine(step, values); return 0;
    case OP_OUTCOME: return *step->numbers;
    default: return op_value(step->op, a, values[step->operand[1]], values[step->operand[2]]);
    }
}

// Most steps are common leaves or arithmetic on numbers, and are spared a call.
static inline double step_value(const NodeStep *step, const double *values, const Leaves *leaves) {
    const double a = values[step->operand[0]];
    const double b = values[step->operand[1]];
    double value = NAN;
    switch (step->op) {
    case OP_PARAMETER: return leaves->parameter[step->index];
    case OP_RESULT: return leaves->result[step->index];
    case OP_STATE: return leaves->state[step->index];
    case OP_NEG: value = -a; break;
    case OP_ADD: value = a + b; break;
    case OP_SUB: value = a - b; break;
    case OP_MUL: value = a * b; break;
    case OP_DIV: value = a / b; break;
    default: break;
    }
    return isnan(value) ? general_value(step, values, leaves) : value;
}

static double loop_value(const NodeStep *step, double *values, const Leaves *leaves) {
    const NodeStep *row = &step->body.steps[0];
    const double first = values[row->operand[0]];
    const double rows = values[row->operand[1]] - first;
    double total = step->op == OP_SUM ? 0 : INFINITY;
    double least_row = first;
    for (int i = 0; i < rows; i++) {
        values[row->target] = first + i;
        for (int k = 1; k < step->body.count; k++) {
            values[step->body.steps[k].target] = step_value(&step->body.steps[k], values, leaves);
        }
        const double term = values[step->operand[1]];
        if (term < total) least_row = first + i;
        total = op_value(step->op == OP_SUM ? OP_ADD : OP_MIN, total, term, 0);
    }
    return step->op == OP_LEAST_ROW ? least_row : total;
}

static inline void take_step(const NodeStep *step, double *values, const Leaves *leaves) {
    values[step->target] =
        step->body.steps ? loop_value(step, values, leaves) : step_value(step, values, leaves);
}

static void copy_outputs(const Evaluator *evaluator, double *values) {
    for (int i = 0; i < evaluator->output_count; i++) {
        values[i] = evaluator->values[evaluator->outputs[i]];
    }
}

void evaluator_run(Evaluator *evaluator, const Leaves *leaves, double *values) {
    for (int i = 0; i < evaluator->program.count; i++) {
        take_step(&evaluator->program.steps[i], evaluator->values, leaves);
    }
    copy_outputs(evaluator, values);
}

// Whole numbers are left as they are, since they may be counts, truths or rows, unless they are so
// large that any number would be whole.
void evaluator_run_shaken(Evaluator *evaluator, const Leaves *leaves, unsigned seed,
                          double *values) {
    uint64_t random = seed;
    for (int i = 0; i < evaluator->program.count; i++) {
        const NodeStep *step = &evaluator->program.steps[i];
        take_step(step, evaluator->values, leaves);
        double *value = &evaluator->values[step->target];
        random = random * 6364136223846793005U + 1442695040888963407U;
        if (step->op > OP_NEG && (*value != floor(*value) || fabs(*value) > 0x1p48))
            *value *= 1 + ((int)(random >> 58U) - 32) * DBL_EPSILON;
    }
    copy_outputs(evaluator, values);
}

double expr_evaluate(const Graph *graph, ExprId id, const Leaves *leaves) {
    if (expr_is_const(graph, id)) return graph->nodes[id].value;
    Arena arena = {0};
    double value = NAN;
    evaluator_run(evaluator_new(graph, &arena, &id, 1), leaves, &value);
    arena_free(&arena);
    return value;
}

double *arbitrary_values(Arena *arena, int count) {
    double *values = ARENA_NEW(arena, double, count);
    for (int i = 0; i < count; i++) {
        values[i] = 0.2 + 0.6 * fmod((i + 1) * M_SQRT2, 1);
    }
    return values;
}
