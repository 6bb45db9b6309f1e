// x': the time derivative of a state or of any formula.
#include "expr/derivative.h"
#include "expr/walk.h"
#include "model/structure.h"
#include "read/formula/internal.h"

static bool is_operand_continuous(ExprList nodes, const bool *continuous, ExprId id) {
    const int position = id == EXPR_NONE ? -1 : expr_position(nodes, id);
    return position >= 0 && continuous[position];
}

static bool only_jumps(Op op) {
    return (op >= OP_FLOOR && op <= OP_OR) || op == OP_EXISTS || op == OP_FIND;
}

ExprId find_continuous_use(Lowerer *lowerer, ExprId root, bool (*matches)(const Lowerer *, Node)) {
    const Model *model = lowerer->model;
    if (expr_uses(lowerer->graph, root) & USES_INPUT)
        model_expand_inputs(model, lowerer->graph, &root, 1);
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(lowerer->graph, &scratch, &root, 1, USES_MOTION);
    bool *continuous = ARENA_NEW(&scratch, bool, nodes.count);
    ExprId found = EXPR_NONE;
    for (int i = 0; i < nodes.count && found == EXPR_NONE; i++) {
        const Node node = lowerer->graph->nodes[nodes.ids[i]];
        const bool held = node.op == OP_STATE && node.index < model->state_count &&
                          model->states[node.index].kind == STATE_HELD;
        continuous[i] = node.op <= OP_MODE && !held;
        for (int k = 0; k < 3; k++) {
            continuous[i] =
                continuous[i] || is_operand_continuous(nodes, continuous, node.operand[k]);
        }
        if (continuous[i] && matches && matches(lowerer, node)) found = nodes.ids[i];
        if (only_jumps(node.op)) continuous[i] = false;
        if (continuous[i] && !matches && nodes.ids[i] == root) found = root;
    }
    arena_free(&scratch);
    return found;
}

static bool can_jump(const Lowerer *lowerer, ExprId formula) {
    Arena arena = {0};
    const bool jumps = model_jumps(lowerer->model, &arena, formula).count > 0;
    arena_free(&arena);
    return jumps;
}

static bool uses_rates(const Graph *graph, const ExprId *roots, int count) {
    unsigned uses = 0;
    for (int i = 0; i < count; i++) {
        uses |= expr_uses(graph, roots[i]);
    }
    return (uses & USES_RATE) != 0;
}

static ExprId put_explicit_rate(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const Lowerer *lowerer = context;
    const Node node = graph->nodes[original];
    if (node.op != OP_RATE || node.index >= lowerer->model->state_count) return rebuilt;
    return lowerer->explicit_rates[node.index] != EXPR_NONE ? lowerer->explicit_rates[node.index]
                                                            : rebuilt;
}

void expand_explicit_rates(Lowerer *lowerer, ExprId *roots, int count) {
    if (uses_rates(lowerer->graph, roots, count)) {
        expr_rewrite(lowerer->graph, roots, count, USES_RATE, put_explicit_rate, lowerer);
    }
}

typedef struct Differentiation {
    const Lowerer *lowerer;
    const char *obstacle;
} Differentiation;

static ExprId time_slope(Graph *graph, ExprId leaf, void *context) {
    Differentiation *differentiation = context;
    const Lowerer *lowerer = differentiation->lowerer;
    const Model *model = lowerer->model;
    const Node node = graph->nodes[leaf];
    if (node.op == OP_TIME) return EXPR_ONE;
    if (node.op == OP_INTEGRAL) return lowerer->integrands[node.index];
    if (node.op == OP_MODE || (node.op == OP_STATE && node.index < model->state_count &&
                               lowerer->state_slopes[node.index] == EXPR_NONE)) {
        differentiation->obstacle = "this derivative needs the model's formulas, and an FMU does "
                                    "not show them; name its own variable for it, such as `der(x)`";
    } else if (node.index >= model->state_count) {
        differentiation->obstacle = "linear(...) cannot be differentiated; put the prime inside it";
    } else if (model->states[node.index].is_multiplier) {
        differentiation->obstacle = arena_printf(
            lowerer->arena, "this needs the derivative of %s, which the equations do not give",
            model->states[node.index].name);
    } else if (node.op == OP_RATE) {
        differentiation->obstacle = arena_printf(
            lowerer->arena, "this needs the derivative of %s', which the equations do not give",
            model->states[node.index].name);
    } else if (model->states[node.index].kind == STATE_ALGEBRAIC) {
        differentiation->obstacle = arena_printf(
            lowerer->arena, "this needs the derivative of '%s', but that is an algebraic unknown",
            model->states[node.index].name);
    } else {
        return lowerer->state_slopes[node.index];
    }
    return EXPR_ZERO;
}

void differentiate_in_time(Lowerer *lowerer, ExprId *roots, int count, Span span) {
    expand_explicit_rates(lowerer, roots, count);
    if (lowerer->model->input_count > 0)
        model_expand_inputs(lowerer->model, lowerer->graph, roots, count);
    // Derivatives of derivatives can take long without any formula growing in the source.
    Arena scratch = {0};
    lowerer->expansion += expr_reachable(lowerer->graph, &scratch, roots, count, USES_MOTION).count;
    arena_free(&scratch);
    Differentiation differentiation = {lowerer, NULL};
    expr_differentiate(lowerer->graph, roots, count, USES_MOTION, time_slope, &differentiation);
    if (differentiation.obstacle) lower_error(lowerer, span, "%s", differentiation.obstacle);
}

typedef struct Primed {
    const Scope *scope;
    const Tree *tree;
} Primed;

static Value slope_of(Lowerer *lowerer, Operand of, Operand unused, const void *context) {
    (void)unused;
    const Scope *scope = ((const Primed *)context)->scope;
    const Tree *tree = ((const Primed *)context)->tree;
    const Tree *operand = tree->items[0];
    const Value value = of.value;
    if (lowerer->failed) return value;
    const Model *model = lowerer->model;
    const Node node = lowerer->graph->nodes[value.id];
    Value slope = {.id = value.id,
                   .dimension = open_dimension_product(lowerer, value.dimension,
                                                       time_dimension(lowerer, 1), -1)};
    if (node.op == OP_STATE && node.index < model->state_count &&
        model->states[node.index].kind == STATE_DIFFERENTIAL &&
        lowerer->state_slopes[node.index] != EXPR_NONE) {
        slope.id = lowerer->state_slopes[node.index];
        const Node next = lowerer->graph->nodes[slope.id];
        if (next.op == OP_STATE) return lowerer->state_values[next.index];
        return slope;
    }
    const char *text = span_text(lowerer->arena, operand->span);
    const Symbol *symbol =
        operand->kind == TREE_NAME ? names_find(&lowerer->values, operand->name) : NULL;
    if (symbol && symbol->kind == SYMBOL_PARAMETER && symbol->value.id == value.id &&
        scope->local_count == 0) {
        return lower_error(
            lowerer, tree->span,
            "'%s' is a parameter, and never changes; to make it a state, move it to [initial]",
            text);
    }
    if (operand->kind == TREE_CALL && lowerer->graph->nodes[value.id].op == OP_RESULT) {
        return lower_error(lowerer, tree->span,
                           "'%s' is one number for the whole run; put the prime inside it", text);
    }
    differentiate_in_time(lowerer, &slope.id, 1, tree->span);
    const bool jumps = !lowerer->failed && !lowerer->probing && can_jump(lowerer, value.id);
    if (jumps && lowerer->current) lowerer->current->omitted_jump = operand;
    if (jumps || node.op == OP_STATE) {
        lower_warning(lowerer, tree->span, "'%s' can jump, and its derivative leaves the jumps out",
                      text);
    }
    return slope;
}

Value lower_prime(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Operand operand = {lower_value_or_group(lowerer, scope, tree->items[0]), tree->span};
    return combine_members(lowerer, operand, (Operand){0}, slope_of, &(Primed){scope, tree});
}
