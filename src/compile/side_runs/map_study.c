#include "compile/side_runs/map_study.h"

#include "expr/walk.h"
#include "model/clocks.h"
#include "model/structure.h"

#include <math.h>
#include <string.h>

// Times that differ by less than this share of a clock's period are the same on paper.
static const double SAME_TICK = 1e-6;

// A counter, a toggle or a state that is only set to constants stands for a mode, which has no
// values nearby. Its slopes would add no eigenvalue of the motion.
static bool is_continuous(const Model *model, const Action *action, Arena *arena) {
    ExprId value = action->value;
    model_expand_inputs(model, model->graph, &value, 1);
    if (expr_partials(model->graph, arena, &value, 1, OP_RATE).count > 0) return true;
    const Partials slopes = expr_partials(model->graph, arena, &value, 1, OP_STATE);
    if (slopes.count != 1) return slopes.count > 1;
    const Node *slope = &model->graph->nodes[slopes.entries->value];
    return slopes.entries->index != action->state || slope->op != OP_CONST ||
           fabs(slope->value) != 1;
}

static void choose_states(MapStudy *map, Arena *arena) {
    const Model *model = map->study.model;
    bool *continuous = ARENA_NEW(arena, bool, model->state_count);
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (const Action *action = event->actions; action < event->actions + event->action_count;
             action++)
            continuous[action->state] |= is_continuous(model, action, arena);
    }
    map->states = ARENA_NEW(arena, int, model->state_count);
    map->names = ARENA_NEW(arena, const char *, model->state_count);
    map->periodic = ARENA_NEW(arena, bool, model->state_count);
    for (int i = 0; i < model->state_count; i++) {
        State *state = &model->states[i];
        const bool periodic = state->start_result > 0;
        if (state->is_multiplier || state->is_tally) continue;
        if (!periodic && state->kind != STATE_DIFFERENTIAL &&
            !(state->kind == STATE_HELD && continuous[i]))
            continue;
        state->start_result = map->study.result_count++;
        map->names[map->order] = state->name;
        map->periodic[map->order] = periodic;
        map->states[map->order++] = i;
    }
}

static ExprId is_near(Graph *graph, ExprId a, ExprId b) {
    return expr_binary(graph, OP_LESS, expr_unary(graph, OP_ABS, expr_sub(graph, a, b)),
                       expr_const(graph, SAME_TICK));
}

// Gives the event actions of its own, which change nothing while `skips` holds, and room for one
// more.
static void skip_actions(Graph *graph, Event *event, ExprId skips, Arena *arena) {
    Action *actions = ARENA_NEW(arena, Action, event->action_count + 1);
    for (int i = 0; i < event->action_count; i++) {
        const Action own = event->actions[i];
        actions[i] = (Action){
            own.state, expr_select(graph, skips, expr_leaf(graph, OP_STATE, own.state), own.value)};
    }
    event->actions = actions;
}

// If a clock ticks at both ends of the run, the last tick belongs to the next period.
static void leave_out_last_ticks(Model *model, const SolverSettings *settings, Arena *arena) {
    Graph *graph = model->graph;
    model->events = arena_copy(arena, model->events, (size_t)model->event_count, sizeof(Event));
    for (Event *event = model->events; event < model->events + model->event_count; event++) {
        if (!event_samples(event)) continue;
        const ExprId passed =
            expr_div(graph, expr_sub(graph, settings->start, event->first), event->period);
        const ExprId whole =
            expr_unary(graph, OP_FLOOR, expr_add(graph, passed, expr_const(graph, 0.5)));
        const ExprId left = expr_div(
            graph, expr_sub(graph, settings->stop, expr_leaf(graph, OP_TIME, 0)), event->period);
        const ExprId is_extra =
            expr_binary(graph, OP_AND, is_near(graph, left, EXPR_ZERO),
                        is_near(graph, passed, expr_binary(graph, OP_MAX, whole, EXPR_ZERO)));
        skip_actions(graph, event, is_extra, arena);
    }
}

static bool follows_time_alone(const Model *model, const Event *event, const bool *moves) {
    ExprId condition = event->condition;
    model_expand_inputs(model, model->graph, &condition, 1);
    return event->period == EXPR_NONE && !event->stops && !event->is_impulse &&
           (expr_uses(model->graph, condition) & (USES_TIME | USES_RATE)) == USES_TIME &&
           !expr_reads_any(model->graph, condition, OP_STATE, moves);
}

// The same for an event that time sets off. A hidden state remembers that it fired at the start.
static void leave_out_last_firings(Model *model, const SolverSettings *settings, Arena *arena) {
    Graph *graph = model->graph;
    const size_t most = (size_t)model->state_count + (size_t)model->event_count;
    model->states = memcpy(ARENA_NEW(arena, State, most), model->states,
                           (size_t)model->state_count * sizeof(State));
    bool *moves = ARENA_NEW(arena, bool, most);
    for (int i = 0; i < model->state_count; i++)
        moves[i] = model->states[i].kind != STATE_HELD;
    const ExprId share =
        expr_div(graph, expr_sub(graph, expr_leaf(graph, OP_TIME, 0), settings->start),
                 expr_sub(graph, settings->stop, settings->start));
    for (Event *event = model->events; event < model->events + model->event_count; event++) {
        if (event->action_count == 0 || !follows_time_alone(model, event, moves)) continue;
        const int flag = model->state_count++;
        model->states[flag] = (State){event->name, STATE_HELD, UNIT_NONE,        EXPR_ZERO,
                                      EXPR_NONE,   EXPR_NONE,  .is_hidden = true};
        const ExprId fired = expr_leaf(graph, OP_STATE, flag);
        const ExprId is_extra = expr_binary(graph, OP_AND, fired, is_near(graph, share, EXPR_ONE));
        skip_actions(graph, event, is_extra, arena);
        event->actions[event->action_count++] =
            (Action){flag, expr_binary(graph, OP_OR, fired, is_near(graph, share, EXPR_ZERO))};
    }
}

static ExprId reduce(Study *study, ReducerKind kind, ExprId signal, Arena *arena) {
    const Moment start = {MOMENT_START, EXPR_NONE, -1, EXPR_NONE};
    const Moment end = {MOMENT_END, EXPR_NONE, -1, EXPR_NONE};
    const Reducer reducer = {.kind = kind,
                             .signal = signal,
                             .event = -1,
                             .from = kind == REDUCE_AT ? end : start,
                             .until = end,
                             .result = study->result_count,
                             .owner = "the state"};
    study->result_count += 2;
    *ARENA_PUSH(arena, study->reducers, study->reducer_count) = reducer;
    return expr_leaf(study->model->graph, OP_RESULT, reducer.result);
}

MapStudy *map_study_new(const Study *study, Arena *arena) {
    if (study->variations.multiplier_count == 0 && !study->variations.is_periodic) return NULL;
    Model *model = arena_copy(arena, study->model, 1, sizeof(Model));
    Graph *graph = model->graph = graph_copy(model->graph);
    model->states = arena_copy(arena, model->states, (size_t)model->state_count, sizeof(State));
    MapStudy *map = ARENA_NEW(arena, MapStudy, 1);
    map->study = (Study){.path = study->path,
                         .model = model,
                         .solver = study->solver,
                         .origin = study->origin,
                         .axes = study->axes,
                         .axis_count = study->axis_count,
                         .passes = arena_copy(arena, &(Pass){model}, 1, sizeof(Pass)),
                         .pass_count = 1,
                         .result_count = RESULT_FIRST_FREE};
    choose_states(map, arena);
    leave_out_last_ticks(model, &study->solver, arena);
    leave_out_last_firings(model, &study->solver, arena);
    const int n = map->order;
    map->outputs = ARENA_NEW(arena, ExprId, 2 * n + 1);
    for (int i = 0; i < n; i++) {
        const ExprId state = expr_leaf(graph, OP_STATE, map->states[i]);
        map->outputs[i] = reduce(&map->study, REDUCE_AT, state, arena);
        map->outputs[n + i] = reduce(&map->study, REDUCE_DRIFT, state, arena);
    }
    const ExprId end = reduce(&map->study, REDUCE_AT, expr_leaf(graph, OP_TIME, 0), arena);
    map->outputs[2 * n] = expr_sub(graph, end, study->solver.start);
    return map;
}
