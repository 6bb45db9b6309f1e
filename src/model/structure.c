#include "model/structure.h"

#include "expr/walk.h"

// The states that each equation could determine, and the pairing so far.
typedef struct Pairing {
    int **candidates;
    int *candidate_count;
    int *equation_of; // by state
    int *seen;        // by state: the last search that tried it
} Pairing;

static void list_candidates(Pairing *pairing, const Model *model, Graph *graph, Arena *arena,
                            const ExprId *residuals, int equation) {
    const bool differential = expr_uses(graph, residuals[equation]) & USES_RATE;
    const Op leaf = differential ? OP_RATE : OP_STATE;
    const StateKind kind = differential ? STATE_DIFFERENTIAL : STATE_ALGEBRAIC;
    const int pivot = model->equations[equation].definite_in;
    int **candidates = &pairing->candidates[equation];
    int *count = &pairing->candidate_count[equation];
    Arena scratch = {0};
    const ExprList nodes = expr_reachable(graph, &scratch, &residuals[equation], 1, 1U << leaf);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op != leaf || model->states[node->index].kind != kind) continue;
        const State *state = &model->states[node->index];
        if (pivot < 0 || pivot == node->index || (state->is_multiplier && !state->is_hidden))
            *ARENA_PUSH(arena, *candidates, *count) = node->index;
    }
    arena_free(&scratch);
}

// Kuhn's augmenting path, taking a free state where there is one. It nests no deeper than there
// are states.
// NOLINTNEXTLINE(misc-no-recursion)
static bool pair(Pairing *pairing, int equation, int search) {
    for (int displace = 0; displace < 2; displace++) {
        for (int i = 0; i < pairing->candidate_count[equation]; i++) {
            const int state = pairing->candidates[equation][i];
            const int holder = pairing->equation_of[state];
            if (holder >= 0 && (!displace || pairing->seen[state] == search)) continue;
            pairing->seen[state] = search;
            if (holder < 0 || pair(pairing, holder, search)) {
                pairing->equation_of[state] = equation;
                return true;
            }
        }
    }
    return false;
}

static void explain(const Model *model, const Pairing *pairing, int equation, bool differential,
                    Diagnostics *diag) {
    const Span span = model->equations[equation].span;
    if (!differential) {
        diag_error(diag, span,
                   "this equation has no derivative of its own, and no algebraic unknown is left "
                   "for it to "
                   "determine. If it constrains states (an index above 1), differentiate it until "
                   "an unknown appears; if its mass is zero, give it one");
    } else if (pairing->candidate_count[equation] == 0) {
        diag_error(diag, span, "the mass matrix is singular: this equation has no inertia");
    } else {
        diag_error(diag, span, "%s' is already determined by the other equations",
                   model->states[pairing->candidates[equation][0]].name);
    }
}

int *model_pair_equations(const Model *model, Graph *graph, Arena *arena, Diagnostics *diag) {
    const int equations = model->equation_count;
    ExprId *residuals = ARENA_NEW(arena, ExprId, equations);
    for (int i = 0; i < equations; i++) {
        residuals[i] = model->equations[i].residual;
    }
    model_expand_inputs(model, graph, residuals, equations);
    Pairing pairing = {ARENA_NEW(arena, int *, equations), ARENA_NEW(arena, int, equations),
                       ARENA_NEW(arena, int, model->state_count),
                       ARENA_NEW(arena, int, model->state_count)};
    for (int i = 0; i < model->state_count; i++) {
        pairing.equation_of[i] = -1;
    }
    for (int i = 0; i < equations; i++) {
        list_candidates(&pairing, model, graph, arena, residuals, i);
        if (pair(&pairing, i, i + 1)) continue;
        explain(model, &pairing, i, expr_uses(graph, residuals[i]) & USES_RATE, diag);
        return NULL;
    }
    for (int i = 0; i < model->state_count; i++) {
        if (model->states[i].kind == STATE_HELD || pairing.equation_of[i] >= 0) continue;
        diag_error(diag, equations > 0 ? model->equations[equations - 1].span : (Span){0},
                   "no equation is left to determine '%s'", model->states[i].name);
        return NULL;
    }
    return pairing.equation_of;
}

void model_expand_inputs(const Model *model, Graph *graph, ExprId *roots, int count) {
    Arena arena = {0};
    ExprId *values = ARENA_NEW(&arena, ExprId, model->input_count);
    for (int i = 0; i < model->input_count; i++) {
        values[i] = model->inputs[i].value;
    }
    expr_substitute(graph, roots, count, OP_INPUT, values);
    arena_free(&arena);
}

void model_make_multiplier(Model *model, int state) {
    model->states[state].kind = STATE_DIFFERENTIAL;
    model->states[state].is_multiplier = true;
    model->states[state].atol = expr_const(model->graph, 1e30); // nothing reads its value
}

int model_shown_states(const Model *model) {
    int count = model->state_count;
    while (count > 0 && model->states[count - 1].is_hidden) {
        count--;
    }
    return count;
}

static bool is_held(const Node *leaf, const void *context) {
    const Model *model = context;
    return leaf->op == OP_STATE && leaf->index < model->state_count &&
           model->states[leaf->index].kind == STATE_HELD;
}

Jumps model_jumps(const Model *model, Arena *arena, ExprId formula) {
    if (expr_uses(model->graph, formula) & USES_INPUT)
        model_expand_inputs(model, model->graph, &formula, 1);
    return expr_jumps(model->graph, arena, formula, is_held, model);
}
