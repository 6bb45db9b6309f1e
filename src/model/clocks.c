#include "model/clocks.h"

#include "expr/walk.h"

#include <math.h>

bool event_samples(const Event *event) {
    return event->period != EXPR_NONE && event->action_count > 0;
}

double cycle_of(const Graph *graph, ExprId id) {
    const Op op = graph->nodes[id].op;
    if ((expr_uses(graph, id) & (USES_MOTION | USES_INPUT | USES_ROW)) != USES_TIME) return 0;
    return op == OP_SIN || op == OP_COS ? 2 * M_PI : op == OP_FLOOR;
}

bool *model_clocked_states(const Model *model, Arena *arena) {
    bool *clocked = ARENA_NEW(arena, bool, model->state_count);
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event_samples(event) && i < event->action_count; i++)
            clocked[event->actions[i].state] = true;
    }
    return clocked;
}

// The slope of a counter's or a toggle's next value by its last.
static bool is_unit_slope(const Graph *graph, ExprId id) {
    const Node *node = &graph->nodes[id];
    if (node->op == OP_SELECT)
        return is_unit_slope(graph, node->operand[1]) && is_unit_slope(graph, node->operand[2]);
    return node->op == OP_CONST && (node->value == 0 || fabs(node->value) == 1);
}

static void promote_those_read(const Model *model, const ExprId *formulas, int count,
                               ClockRole role, ClockRole *roles, Arena *arena) {
    const ExprList nodes = expr_reachable(model->graph, arena, formulas, count, USES_STATE);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &model->graph->nodes[nodes.ids[i]];
        if (node->op == OP_STATE && roles[node->index] != CLOCKED_NOT && roles[node->index] < role)
            roles[node->index] = role;
    }
}

const ClockRole *find_clock_roles(const Linearization *plan, const Model *model, Arena *arena) {
    ClockRole *roles = ARENA_NEW(arena, ClockRole, model->state_count);
    Arena scratch = {0};
    int *targets = ARENA_NEW(&scratch, int, plan->row_count);
    const int first = model->equation_count + plan->output_count;
    for (int e = 0, row = first; e < model->event_count; e++) {
        for (int i = 0; event_samples(&model->events[e]) && i < model->events[e].action_count;
             i++) {
            const int state = targets[row++] = model->events[e].actions[i].state;
            roles[state] =
                model->states[state].kind == STATE_HELD ? CLOCKED_IDLE : CLOCKED_FOLLOWER;
        }
    }
    const Partials sets[] = {plan->by_state, plan->by_rate, plan->by_input};
    for (int set = 0; set < 3; set++) {
        for (int i = 0; i < sets[set].count; i++) {
            const Partial *entry = &sets[set].entries[i];
            if (entry->root >= first && (set > 0 || entry->index != targets[entry->root] ||
                                         !is_unit_slope(model->graph, entry->value)))
                roles[targets[entry->root]] = CLOCKED_FOLLOWER;
        }
    }
    ExprId *rows = arena_copy(&scratch, plan->rows, (size_t)plan->row_count, sizeof *rows);
    for (int row = first; row < plan->row_count; row++) {
        if (roles[targets[row]] == CLOCKED_IDLE) rows[row] = EXPR_NONE;
    }
    ExprId *slopes = NULL;
    int count = 0;
    for (int set = 0; set < 3; set++) {
        for (int i = 0; i < sets[set].count; i++) {
            const Partial *entry = &sets[set].entries[i];
            if (rows[entry->root] != EXPR_NONE) *ARENA_PUSH(&scratch, slopes, count) = entry->value;
        }
    }
    promote_those_read(model, rows, plan->row_count, CLOCKED_DRIVE, roles, &scratch);
    promote_those_read(model, slopes, count, CLOCKED_SWITCH, roles, &scratch);
    arena_free(&scratch);
    return roles;
}

const Model *model_average_clocks(const Model *model, const ClockRole *roles, Arena *arena) {
    Graph *graph = model->graph;
    // Each clocked state's rate, less the part of it that is due to ticks.
    ExprId *own_rates = ARENA_NEW(arena, ExprId, model->state_count);
    for (int i = 0; i < model->state_count; i++)
        own_rates[i] = EXPR_NONE;
    bool any = false;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event_samples(event) && i < event->action_count; i++) {
            const int state = event->actions[i].state;
            if (roles[state] == CLOCKED_IDLE) continue;
            const ExprId change =
                expr_sub(graph, event->actions[i].value, expr_leaf(graph, OP_STATE, state));
            if (own_rates[state] == EXPR_NONE) own_rates[state] = expr_leaf(graph, OP_RATE, state);
            own_rates[state] =
                expr_sub(graph, own_rates[state], expr_div(graph, change, event->period));
            any = true;
        }
    }
    if (!any) return NULL;

    Model *averaged = arena_copy(arena, model, 1, sizeof *model);
    averaged->states = arena_copy(arena, model->states, (size_t)model->state_count, sizeof(State));
    averaged->equations = ARENA_NEW(arena, Equation, model->state_count);
    averaged->event_count = 0;
    ExprId *residuals = ARENA_NEW(arena, ExprId, model->equation_count);
    for (int i = 0; i < model->equation_count; i++)
        residuals[i] = model->equations[i].residual;
    expr_substitute(graph, residuals, model->equation_count, OP_RATE, own_rates);
    for (int i = 0; i < model->equation_count; i++) {
        averaged->equations[i] = model->equations[i];
        averaged->equations[i].residual = residuals[i];
    }
    for (int i = 0; i < model->state_count; i++) {
        if (model->states[i].kind != STATE_HELD || own_rates[i] == EXPR_NONE) continue;
        averaged->states[i].kind = STATE_DIFFERENTIAL;
        averaged->equations[averaged->equation_count++] =
            (Equation){.residual = own_rates[i], .definite_in = -1};
    }
    return averaged;
}
