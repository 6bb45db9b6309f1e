// [events]: conditions, clocks and actions.
#include "read/formula/internal.h"
#include "read/formula/quantity.h"
#include "read/model/build.h"

#include <math.h>

static bool is_equality(const Lowerer *lowerer, Node node) {
    (void)lowerer;
    return node.op == OP_EQUAL;
}

void check_trigger(Lowerer *lowerer, ExprId condition, Span span) {
    if (!lowerer->failed && find_continuous_use(lowerer, condition, is_equality) != EXPR_NONE) {
        lower_error(lowerer, span,
                    "== and != cannot catch a value that varies continuously; write < or > for the "
                    "direction in which it crosses");
    }
}

static ExprId lower_trigger(Lowerer *lowerer, const Tree *tree) {
    const ExprId condition = lower_condition(lowerer, &(Scope){.realm = REALM_MOTION}, tree);
    check_trigger(lowerer, condition, tree->span);
    return condition;
}

static ExprId lower_clock_time(Lowerer *lowerer, const Tree *tree, const char *name) {
    const ExprId time = lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS}, tree,
                                    value_in_unit(EXPR_ZERO, &UNIT_SECOND), name)
                            .id;
    if (expr_is_const(lowerer->graph, time) && !isfinite(lowerer->graph->nodes[time].value))
        lower_error(lowerer, tree->span, "%s must be a finite number", name);
    return time;
}

// The study supplies the first tick of a clock that states none.
static void lower_clock(Lowerer *lowerer, Event *event, const EventTree *tree) {
    event->period = lower_clock_time(lowerer, tree->period, "a clock's period");
    if (expr_binary(lowerer->graph, OP_LESS, EXPR_ZERO, event->period) == EXPR_ZERO)
        lower_error(lowerer, tree->period->span, "a clock's period must be above zero");
    if (tree->from) event->first = lower_clock_time(lowerer, tree->from, "a clock's first tick");
}

static void lower_action(Lowerer *lowerer, Event *event, const Tree *target, const Tree *formula) {
    int primes = 0;
    const Tree *name = tree_unprimed(target, &primes);
    if (name->kind != TREE_NAME) {
        lower_error(lowerer, target->span, "an action is 'stop' or 'state = formula'");
        return;
    }
    const int state = lower_need_state(lowerer, name->name, primes, target->span);
    if (state < 0) return;
    const char *state_name = lowerer->model->states[state].name;
    for (int i = 0; i < event->action_count; i++) {
        if (event->actions[i].state == state)
            lower_error(lowerer, target->span, "this event assigns '%s' twice", state_name);
    }
    const Value value = lower_given(lowerer, &(Scope){.realm = REALM_MOTION}, formula,
                                    lowerer->state_values[state], state_name);
    *ARENA_PUSH(lowerer->arena, event->actions, event->action_count) =
        (Action){state, model_guard_tables(lowerer, value.id)};
}

void build_events(Lowerer *lowerer, const ModelTrees *trees) {
    for (int i = 0; i < lowerer->model->event_count && !lowerer->failed; i++) {
        Event *event = &lowerer->model->events[i];
        const Tree *actions = trees->events[i].actions;
        if (trees->events[i].period) {
            lower_clock(lowerer, event, &trees->events[i]);
        } else {
            event->condition = lower_trigger(lowerer, trees->events[i].condition);
        }
        for (int k = 0; k < actions->count; k += 2) {
            lower_action(lowerer, event, actions->items[k], actions->items[k + 1]);
        }
    }
}
