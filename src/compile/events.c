// A model's events and switches, as the solver gets them.
#include "compile/builder.h"
#include "compile/contacts/contacts.h"
#include "compile/discontinuities/narrow_features.h"
#include "compile/timing.h"
#include "model/late_clock.h"

// Any further ones act one run at a time: each kernel may come to be compiled.
enum { MOST_EVENTS_WITH_KERNELS = 64 };

// Gives its condition, in terms of modes.
static ExprId build_rule(SystemBuilder *builder, EventRule *rule, const Event *event) {
    Arena *arena = builder->arena;
    *rule = (EventRule){.name = event->name,
                        .targets = ARENA_NEW(arena, StatePlace, event->action_count),
                        .action_count = event->action_count,
                        .stops = event->stops};
    ExprId *values = ARENA_NEW(arena, ExprId, event->action_count);
    for (int i = 0; i < event->action_count; i++) {
        values[i] = event->actions[i].value;
        rule->targets[i] = builder->system.places[event->actions[i].state];
    }
    builder_adopt(builder, values, event->action_count);
    ExprId condition = event->condition;
    builder_adopt(builder, &condition, 1);
    switches_lock(&builder->guards, builder->graph, &condition, 1, LOCK_CONDITIONS);
    if (event->is_impulse)
        switches_lock(&builder->guards, builder->graph, values, event->action_count, LOCK_KNOWN);
    if (event->period != EXPR_NONE) snap_to_ticks(builder->graph, values, event->action_count);
    rule->values = builder_function(builder, values, event->action_count);
    const ExprList nodes = expr_reachable(builder->graph, arena, &condition, 1, USES_MODE);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &builder->graph->nodes[nodes.ids[i]];
        if (node->op != OP_MODE || node->index < builder->guards.first_mode) continue;
        const int index = node->index - builder->guards.first_mode;
        const Switch *own = &builder->guards.items[index].own;
        if (own->role == ROLE_JUMP && own->kind == SWITCH_SIGN)
            *ARENA_PUSH(arena, rule->switches, rule->switch_count) = index;
    }
    return condition;
}

// In one pass, since each of a chain of switches reads all before it. `signals` are by switch.
static void mark_nested_switches(SystemBuilder *builder, const ExprId *signals) {
    System *system = &builder->system;
    Arena arena = {0};
    const ExprList nodes =
        expr_reachable(builder->graph, &arena, signals, system->switch_count, USES_MODE);
    bool *searched = ARENA_NEW(&arena, bool, nodes.count + 1) + 1;
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &builder->graph->nodes[nodes.ids[i]];
        const int index = node->index - builder->guards.first_mode;
        searched[i] =
            node->op == OP_MODE && index >= 0 && builder->guards.items[index].own.role == ROLE_JUMP;
    }
    expr_spread_marks(builder->graph, nodes, searched);
    for (int i = 0; i < system->switch_count; i++) {
        builder->guards.items[i].own.is_nested = searched[expr_position(nodes, signals[i])];
        system->has_nested_switches |= builder->guards.items[i].own.is_nested;
    }
    arena_free(&arena);
}

// An equation that has one rate, or one algebraic unknown, is divided by that one's coefficient.
static void watch_coefficients(SystemBuilder *builder, Partials coefficients,
                               const ExprId *residuals, bool may_pass) {
    for (int e = 0; e < coefficients.count; e++) {
        const Partial *own = &coefficients.entries[e];
        if ((e == 0 || own[-1].root != own->root) &&
            (e + 1 == coefficients.count || own[1].root != own->root))
            watch_divisor(&builder->guards, builder->graph, own->value, residuals[own->root],
                          may_pass);
    }
}

static void watch_equations(SystemBuilder *builder, const ExprId *residuals) {
    const System *system = &builder->system;
    Arena arena = {0};
    ExprList signals = {0};
    for (int i = 0; i < builder->guards.count; i++) {
        *ARENA_PUSH(&arena, signals.ids, signals.count) = builder->guards.items[i].signal;
    }
    watch_features(&builder->guards, builder->graph, residuals, system->size, signals,
                   (ExprList){0});
    watch_coefficients(builder, builder->equations.mass, residuals, true);
    ExprId *algebraic = ARENA_NEW(&arena, ExprId, system->algebraic.count);
    bool *unknown = ARENA_NEW(&arena, bool, system->size);
    for (int k = 0; k < system->algebraic.count; k++) {
        algebraic[k] = residuals[system->algebraic.states[k]];
        unknown[system->algebraic.states[k]] = true;
    }
    const Partials all =
        expr_partials(builder->graph, &arena, algebraic, system->algebraic.count, OP_STATE);
    Partials slopes = {0};
    for (int e = 0; e < all.count; e++) {
        if (unknown[all.entries[e].index])
            *ARENA_PUSH(&arena, slopes.entries, slopes.count) = all.entries[e];
    }
    // Where the slope is small another branch is near, and a long step may land on it.
    watch_coefficients(builder, slopes, algebraic, false);
    arena_free(&arena);
}

void build_event_rules(SystemBuilder *builder, const ExprId *residuals) {
    const Model *model = builder->model;
    System *system = &builder->system;
    Arena *arena = builder->arena;
    system->event_count = model->event_count;
    system->events = ARENA_NEW(arena, EventRule, model->event_count);
    system->requirement_count = model->requirement_count;
    system->requirements = ARENA_NEW(arena, const char *, model->requirement_count);
    ExprId *conditions = ARENA_NEW(arena, ExprId, model->event_count + model->requirement_count);
    for (int i = 0; i < model->event_count; i++) {
        conditions[i] = build_rule(builder, &system->events[i], &model->events[i]);
    }
    ExprId *required = conditions + model->event_count;
    for (int i = 0; i < model->requirement_count; i++) {
        required[i] = model->requirements[i].condition;
        system->requirements[i] = model->requirements[i].note;
    }
    builder_adopt(builder, required, model->requirement_count);
    switches_lock(&builder->guards, builder->graph, required, model->requirement_count,
                  LOCK_CONDITIONS);
    system->conditions =
        builder_function(builder, conditions, model->event_count + model->requirement_count);
    lock_contacts(builder);
    watch_equations(builder, residuals);
    system->switch_count = builder->guards.count;

    ExprId *rates = ARENA_NEW(arena, ExprId, system->switch_count);
    for (int i = 0; i < system->switch_count; i++) {
        const Discontinuity *own = &builder->guards.items[i];
        rates[i] = own->own.role <= ROLE_TIMED ? own->signal : EXPR_ZERO;
    }
    mark_nested_switches(builder, rates);
    differentiate_along(builder->graph, rates, system->switch_count,
                        system->algebraic.count > 0 ? builder->plain_rates : builder->rates);
    for (int i = 0; i < system->switch_count; i++) {
        builder->guards.items[i].own.rate = builder_function(builder, &rates[i], 1);
    }
}

void build_instants(SystemBuilder *builder) {
    System *system = &builder->system;
    build_timing(builder);
    build_contacts(builder);
    if (system->event_count + system->requirement_count > 0)
        builder_add_kernel(builder, &system->conditions);
    for (int i = 0, acting = 0; i < system->event_count; i++) {
        const Event *event = &builder->model->events[i];
        EventRule *rule = &system->events[i];
        if (event->period != EXPR_NONE) {
            rule->clock = frame_reserve(&builder->frame, CLOCK_SLOTS);
            builder->frame.contents[rule->clock + CLOCK_FIRST] =
                clock_since(builder->graph, builder->origin, event->first);
            builder->frame.contents[rule->clock + CLOCK_PERIOD] = event->period;
        }
        if (rule->action_count == 0 || ++acting > MOST_EVENTS_WITH_KERNELS) continue;
        builder_add_kernel(builder, &rule->values);
        for (int k = 0; k < rule->switch_count; k++) {
            RunFunction *rate = &builder->guards.items[rule->switches[k]].own.rate;
            if (!rate->kernel) builder_add_kernel(builder, rate);
        }
    }
}

static void describe_pole(SystemBuilder *builder, const Discontinuity *pole, Switch *own) {
    if (!(expr_uses(builder->graph, pole->origin) & USES_RATE))
        own->quotient = builder_function(builder, &pole->origin, 1);
    const ExprList parts =
        expr_reachable(builder->graph, builder->arena, &pole->signal, 1, USES_STATE);
    for (int i = 0; i < parts.count; i++) {
        const Node *node = &builder->graph->nodes[parts.ids[i]];
        if (node->op == OP_STATE)
            *ARENA_PUSH(builder->arena, own->states, own->state_count) = node->index;
    }
}

void build_switches(SystemBuilder *builder) {
    System *system = &builder->system;
    system->guard_count = builder->guards.count;
    system->switches = ARENA_NEW(builder->arena, Switch, system->guard_count);
    for (int i = 0; i < system->guard_count; i++) {
        const Discontinuity *guard = &builder->guards.items[i];
        Switch *own = &system->switches[i];
        *own = guard->own;
        own->channel.formula = builder_function(builder, &guard->signal, 1);
        if (own->is_divisor) describe_pole(builder, guard, own);
        if (own->kind != SWITCH_FIND) continue;
        own->numbers = builder->graph->columns[guard->column].numbers;
        own->cell_count = builder->graph->columns[guard->column].count;
    }
}
