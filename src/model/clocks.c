#include "model/clocks.h"

#include "expr/walk.h"

bool event_samples(const Event *event) {
    return event->period != EXPR_NONE && event->action_count > 0;
}

bool *model_clocked_states(const Model *model, Arena *arena) {
    bool *clocked = ARENA_NEW(arena, bool, model->state_count);
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event_samples(event) && i < event->action_count; i++)
            clocked[event->actions[i].state] = true;
    }
    return clocked;
}

const Model *model_average_clocks(const Model *model, Arena *arena) {
    Graph *graph = model->graph;
    // Each clocked state's rate, less the part of it that is due to ticks.
    ExprId *own_rates = ARENA_NEW(arena, ExprId, model->state_count);
    for (int i = 0; i < model->state_count; i++)
        own_rates[i] = EXPR_NONE;
    bool any = false;
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; event_samples(event) && i < event->action_count; i++) {
            const int state = event->actions[i].state;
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
