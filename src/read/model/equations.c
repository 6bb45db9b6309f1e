// [equations], as residuals that are linear in the rates.
#include "expr/walk.h"
#include "read/formula/internal.h"
#include "read/model/build.h"

static bool has_rate(const Graph *graph, ExprId id) {
    return (expr_uses(graph, id) & USES_RATE) != 0;
}

static bool keeps_rates_linear(const Graph *graph, Node node) {
    switch (node.op) {
    case OP_RATE:
    case OP_NEG:
    case OP_ADD:
    case OP_SUB: return true;
    case OP_MUL: return !has_rate(graph, node.operand[0]) || !has_rate(graph, node.operand[1]);
    case OP_DIV: return !has_rate(graph, node.operand[1]);
    case OP_STICTION:
    case OP_SELECT:
    case OP_SUM: return !has_rate(graph, node.operand[0]);
    default: return false;
    }
}

// A rate on which `residual` depends other than linearly, or -1.
static int nonlinear_rate(const Graph *graph, ExprId residual) {
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(graph, &scratch, &residual, 1, USES_RATE);
    int state = -1;
    for (int i = 0; i < nodes.count && state < 0; i++) {
        if (keeps_rates_linear(graph, graph->nodes[nodes.ids[i]])) continue;
        state =
            graph->nodes[expr_reachable(graph, &scratch, &nodes.ids[i], 1, USES_RATE).ids[0]].index;
    }
    arena_free(&scratch);
    return state;
}

// In E' = c*x'^2, x' may be replaced by the right-hand side of x' = v.
static ExprId expand_where_nonlinear(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    (void)original;
    if (!keeps_rates_linear(graph, graph->nodes[rebuilt]))
        expand_explicit_rates(context, &rebuilt, 1);
    return rebuilt;
}

static void require_linear(Lowerer *lowerer, Equation *equation) {
    Graph *graph = lowerer->graph;
    const Model *model = lowerer->model;
    if (nonlinear_rate(graph, equation->residual) < 0) return;
    expr_rewrite(graph, &equation->residual, 1, USES_RATE, expand_where_nonlinear, lowerer);
    const int state = nonlinear_rate(graph, equation->residual);
    if (state < 0) return;
    const char *name = model->states[state].name;
    if (model->states[state].is_multiplier) {
        lower_error(lowerer, equation->span,
                    "this equation is not linear in %s, which is solved for with the highest "
                    "derivatives. Let a state follow it, as in lag*N' = %s - N, and use that",
                    name, name);
    }
    lower_error(lowerer, equation->span,
                "this equation is not linear in the highest derivative %s'. Solve it for that, or "
                "write %s' = w and "
                "give w an algebraic equation",
                name, name);
}

// x' = 1 beside x'' = 2, which would otherwise be taken for a constraint.
static void refuse_lower_derivative(Lowerer *lowerer, const EquationTree *tree, Operand left,
                                    Operand right) {
    const Graph *graph = lowerer->graph;
    int primes = 0;
    const Tree *name = tree_unprimed(tree->left, &primes);
    if (lowerer->failed || primes == 0 || name->kind != TREE_NAME ||
        graph->nodes[left.value.id].op != OP_STATE ||
        (expr_uses(graph, right.value.id) & USES_RATE))
        return;
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(graph, &scratch, &right.value.id, 1, USES_STATE);
    bool has_unknown = false;
    for (int i = 0; i < nodes.count; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        has_unknown |=
            node.op == OP_STATE && lowerer->model->states[node.index].kind == STATE_ALGEBRAIC;
    }
    arena_free(&scratch);
    if (has_unknown || (expr_uses(graph, right.value.id) & USES_INPUT)) return;
    lower_error(lowerer, left.span,
                "another equation has a higher derivative of '%s', which makes this one a state; "
                "its starting value belongs in [initial]",
                name->name);
}

static void lower_equation(Lowerer *lowerer, const EquationTree *tree, NameMap *solved_for) {
    Graph *graph = lowerer->graph;
    Model *model = lowerer->model;
    const Scope scope = {.realm = REALM_MOTION};
    const Operand left = lower_operand(lowerer, &scope, tree->left);
    const Operand right = lower_operand(lowerer, &scope, tree->right);
    quantity_match(lowerer, left, right);
    const Span span = span_join(tree->entry->key, tree->entry->value);
    if (left.value.id == right.value.id)
        lower_error(lowerer, span, "the two sides are the same, so this determines nothing");
    refuse_lower_derivative(lowerer, tree, left, right);
    *ARENA_PUSH(lowerer->arena, model->equations, model->equation_count) =
        (Equation){expr_sub(graph, left.value.id, right.value.id), -1, span};

    const Node rate = graph->nodes[left.value.id];
    if (rate.op != OP_RATE || has_rate(graph, right.value.id)) return;
    const char *name = model->states[rate.index].name;
    const Span *first = names_find(solved_for, name);
    if (first)
        lower_error(lowerer, tree->entry->key,
                    "duplicate equation for %s': the first is on line %zu", name,
                    span_line(*first));
    names_put(lowerer->arena, solved_for, name, arena_copy(lowerer->arena, &span, 1, sizeof span));
    lowerer->explicit_rates[rate.index] = right.value.id;
}

// x'' makes x' a state, and the rate of x is that state.
static void link_derivatives(Lowerer *lowerer) {
    Graph *graph = lowerer->graph;
    Model *model = lowerer->model;
    for (int i = 0; i < lowerer->symbol_count; i++) {
        const Symbol *symbol = lowerer->symbols[i];
        for (int k = 0; symbol->kind == SYMBOL_STATE && k + 1 < symbol->order; k++) {
            const int state = symbol->index + k;
            const ExprId residual =
                expr_sub(graph, expr_leaf(graph, OP_RATE, state), lowerer->state_slopes[state]);
            *ARENA_PUSH(lowerer->arena, model->equations, model->equation_count) =
                (Equation){residual, -1, symbol->key.span};
        }
    }
}

void build_equations(Lowerer *lowerer, const ModelTrees *trees) {
    Model *model = lowerer->model;
    link_derivatives(lowerer);
    build_lagrange(lowerer, trees);
    NameMap solved_for = {0};
    for (int i = 0; i < trees->equation_count && !lowerer->failed; i++) {
        lower_equation(lowerer, &trees->equations[i], &solved_for);
    }
    for (int i = 0; i < model->equation_count && !lowerer->failed; i++) {
        require_linear(lowerer, &model->equations[i]);
    }
}
