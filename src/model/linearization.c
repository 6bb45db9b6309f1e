#include "model/linearization.h"

#include "expr/walk.h"
#include "model/clocks.h"

#include <string.h>

enum { USES_POINT = USES_STATE | USES_RATE | USES_INPUT };

bool linearization_is_used(const Linearization *plan) {
    return plan && (plan->query_count > 0 || plan->point_result >= 0);
}

void linearization_differentiate(Linearization *plan, const Model *model, Arena *arena) {
    ExprId *rows = NULL;
    int count = 0;
    for (int i = 0; i < model->equation_count; i++)
        *ARENA_PUSH(arena, rows, count) = model->equations[i].residual;
    for (int i = 0; i < plan->output_count; i++)
        *ARENA_PUSH(arena, rows, count) = plan->outputs[i].value;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event_samples(event) && i < event->action_count; i++)
            *ARENA_PUSH(arena, rows, count) = event->actions[i].value;
    }
    plan->rows = arena_copy(arena, rows, (size_t)count, sizeof *rows);
    plan->row_count = count;
    plan->by_state = expr_partials(model->graph, arena, plan->rows, count, OP_STATE);
    plan->by_rate = expr_partials(model->graph, arena, plan->rows, count, OP_RATE);
    plan->by_input = expr_partials(model->graph, arena, plan->rows, count, OP_INPUT);
    plan->clock_roles = find_clock_roles(plan, model, arena);
    plan->averaged_model = model_average_clocks(model, plan->clock_roles, arena);
    if (!plan->averaged_model) return;
    Linearization *averaged = ARENA_NEW(arena, Linearization, 1);
    linearization_differentiate(averaged, plan->averaged_model, arena);
    plan->averaged = averaged;
}

static bool reads_any(const Model *model, ExprId formula, const bool *states) {
    return (expr_uses(model->graph, formula) & USES_RATE) ||
           expr_reads_any(model->graph, formula, OP_STATE, states);
}

// As a quantiser or a relay does, whose loop the sampled system then lacks.
static bool follows_in_steps(const Model *model, const Action *action, bool *follows) {
    const bool own = follows[action->state];
    follows[action->state] = false;
    const bool reads_others = reads_any(model, action->value, follows);
    follows[action->state] = own;
    Arena scratch = {0};
    const Partials slopes = expr_partials(model->graph, &scratch, &action->value, 1, OP_STATE);
    bool has_slope = (expr_uses(model->graph, action->value) & USES_RATE) != 0;
    for (int i = 0; i < slopes.count; i++)
        has_slope |= slopes.entries[i].index != action->state && follows[slopes.entries[i].index];
    arena_free(&scratch);
    return reads_others && !has_slope;
}

// Marks the held states that follow the motion, at once or through others, with their events.
static void mark_followers(const Model *model, bool *follows, const Event **setters) {
    for (bool changed = true; changed;) {
        changed = false;
        for (const Event *event = model->events; event < model->events + model->event_count;
             event++) {
            const bool is_triggered = reads_any(model, event->condition, follows);
            for (int i = 0; i < event->action_count; i++) {
                const Action *action = &event->actions[i];
                if (follows[action->state]) continue;
                if (!is_triggered && !reads_any(model, action->value, follows)) continue;
                changed = follows[action->state] = true;
                if (event->period == EXPR_NONE) setters[action->state] = event;
            }
        }
    }
}

int linearization_find_open_loop(const Linearization *plan, const Model *model, const Event **by) {
    Arena scratch = {0};
    bool *follows = ARENA_NEW(&scratch, bool, model->state_count);
    const Event **setters = ARENA_NEW(&scratch, const Event *, model->state_count);
    for (int i = 0; i < model->state_count; i++)
        follows[i] = model->states[i].kind != STATE_HELD;
    mark_followers(model, follows, setters);
    ExprId *rows = arena_copy(&scratch, plan->rows, (size_t)plan->row_count, sizeof *rows);
    int row = model->equation_count + plan->output_count;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event_samples(event) && i < event->action_count; i++, row++) {
            const Action *action = &event->actions[i];
            if (model->states[action->state].kind != STATE_HELD ||
                !follows_in_steps(model, action, follows))
                continue;
            setters[action->state] = event;
            rows[row] = EXPR_NONE; // it matters only if something else reads it
        }
    }
    const ExprList nodes =
        expr_reachable(model->graph, &scratch, rows, plan->row_count, USES_STATE);
    int held = -1;
    for (int i = 0; i < nodes.count && held < 0; i++) {
        const Node *node = &model->graph->nodes[nodes.ids[i]];
        if (node->op != OP_STATE || !setters[node->index]) continue;
        held = node->index;
        *by = setters[held];
    }
    arena_free(&scratch);
    return held;
}

// An expansion is built on two sets of leaves, told apart by index. The model's own stand for the
// operating point. Those shifted by the size of their kind stand for the linearised model's values.
typedef struct FirstOrder {
    const Linearization *plan;
    const Model *model;
    int *twin;      // by state; a held state that no clock sets is its own
    ExprId *inputs; // their formulas, on the twins
} FirstOrder;

static int leaves_of_kind(const Model *model, Op kind) {
    return kind == OP_INPUT ? model->input_count : model->state_count;
}

static ExprId departure(Graph *graph, ExprId leaf, void *context) {
    const FirstOrder *expansion = context;
    const Node node = graph->nodes[leaf];
    const int shifted = node.index + leaves_of_kind(expansion->model, node.op);
    return expr_sub(graph, expr_leaf(graph, node.op, shifted), leaf);
}

static ExprId resolve_leaf(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const FirstOrder *expansion = context;
    const Model *model = expansion->model;
    const Node node = graph->nodes[original];
    if (node.op != OP_STATE && node.op != OP_RATE && node.op != OP_INPUT) return rebuilt;
    const int unshifted = node.index - leaves_of_kind(model, node.op);
    if (unshifted >= 0) {
        if (node.op == OP_INPUT) return expansion->inputs[unshifted];
        return expr_leaf(graph, node.op, expansion->twin[unshifted]);
    }
    int result = expansion->plan->point_result + node.index;
    if (node.op != OP_STATE) result += model->state_count;
    if (node.op == OP_RATE) result += model->input_count;
    return expr_leaf(graph, OP_RESULT, result);
}

static ExprId to_twin(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const FirstOrder *expansion = context;
    const Node node = graph->nodes[original];
    if (node.op != OP_STATE && node.op != OP_RATE) return rebuilt;
    return expr_leaf(graph, node.op, expansion->twin[node.index]);
}

// An input that feeds a state back reads that state's twin, so the linear model has its own loop.
static FirstOrder expansion_new(const Linearization *plan, const Model *model, Arena *arena) {
    FirstOrder expansion = {plan, model, ARENA_NEW(arena, int, model->state_count),
                            ARENA_NEW(arena, ExprId, model->input_count)};
    const bool *clocked = model_clocked_states(model, arena);
    int next = model->state_count;
    for (int i = 0; i < model->state_count; i++) {
        expansion.twin[i] = model->states[i].kind == STATE_HELD && !clocked[i] ? i : next++;
    }
    for (int i = 0; i < model->input_count; i++)
        expansion.inputs[i] = model->inputs[i].value;
    expr_rewrite(model->graph, expansion.inputs, model->input_count, USES_POINT, to_twin,
                 &expansion);
    return expansion;
}

static void expand(FirstOrder *expansion, ExprId *formulas, int count, Arena *arena) {
    Graph *graph = expansion->model->graph;
    ExprId *changes = arena_copy(arena, formulas, (size_t)count, sizeof *formulas);
    expr_differentiate(graph, changes, count, USES_POINT, departure, expansion);
    for (int i = 0; i < count; i++)
        formulas[i] = expr_add(graph, formulas[i], changes[i]);
    expr_rewrite(graph, formulas, count, USES_POINT, resolve_leaf, expansion);
}

ExprId linearization_first_order(const Linearization *plan, const Model *model, ExprId formula) {
    Arena scratch = {0};
    FirstOrder expansion = expansion_new(plan, model, &scratch);
    expand(&expansion, &formula, 1, &scratch);
    arena_free(&scratch);
    return formula;
}

// Clocks act on the twins as their linearised actions say. Other events only set held ones.
static void add_twin_actions(FirstOrder *expansion, Model *twinned, Arena *arena) {
    const Model *model = expansion->model;
    twinned->events = arena_copy(arena, model->events, (size_t)model->event_count, sizeof(Event));
    for (int e = 0; e < model->event_count; e++) {
        const Event *own = &model->events[e];
        Event *event = &twinned->events[e];
        event->actions = ARENA_NEW(arena, Action, 2 * own->action_count);
        for (int i = 0; i < own->action_count; i++) {
            Action action = event->actions[i] = own->actions[i];
            const int twin = expansion->twin[action.state];
            if (event_samples(own)) {
                expand(expansion, &action.value, 1, arena);
            } else if (model->states[action.state].kind != STATE_HELD || twin == action.state) {
                continue;
            }
            event->actions[event->action_count++] = (Action){twin, action.value};
        }
    }
}

void linearization_add_twins(Linearization *plan, const Model *model, Arena *arena) {
    const int count = model->equation_count;
    FirstOrder expansion = expansion_new(plan, model, arena);
    Model *twinned = arena_copy(arena, model, 1, sizeof *model);

    for (int i = 0; i < model->state_count; i++)
        twinned->state_count += expansion.twin[i] != i;
    twinned->states = ARENA_NEW(arena, State, twinned->state_count);
    for (int i = 0; i < model->state_count; i++) {
        twinned->states[i] = model->states[i];
        if (expansion.twin[i] == i) continue;
        State *twin = &twinned->states[expansion.twin[i]];
        *twin = model->states[i];
        twin->name = arena_printf(arena, "linear(%s)", twin->name);
    }

    ExprId *residuals = ARENA_NEW(arena, ExprId, count);
    for (int i = 0; i < count; i++)
        residuals[i] = model->equations[i].residual;
    expand(&expansion, residuals, count, arena);
    twinned->equation_count += count;
    twinned->equations = ARENA_NEW(arena, Equation, twinned->equation_count);
    memcpy(twinned->equations, model->equations, (size_t)count * sizeof(Equation));
    for (int i = 0; i < count; i++) {
        const Equation *own = &model->equations[i];
        const int pivot = own->definite_in < 0 ? -1 : expansion.twin[own->definite_in];
        twinned->equations[count + i] = *own;
        twinned->equations[count + i].residual = residuals[i];
        twinned->equations[count + i].definite_in = pivot;
    }
    add_twin_actions(&expansion, twinned, arena);
    plan->twinned = twinned;
}
