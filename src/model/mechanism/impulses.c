// Speeds that must jump: where the kinetic energy or a constraint's rate does, and where an event
// sets speeds that others are tied to. The momenta change only along the constraints' directions.
#include "expr/jumps.h"
#include "expr/walk.h"
#include "model/mechanism/internal.h"
#include "model/structure.h"

typedef struct ImpulsePass {
    const MechanismPass *pass;
    Model *model;
    Graph *graph;
    Arena scratch;
    bool *is_mechanical, *is_speed; // by state, as far as they were there
    ExprId *switches;               // at which speeds jump; a held state remembers each one's side
    int switch_count, first_side;
    int broken; // the held state that names the constraint which an event broke, from 1; or -1
} ImpulsePass;

// Gives a state that the formulas read and `marked` has, or -1.
static int find_state(const Graph *graph, const ExprId *roots, int count, const bool *marked) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, roots, count, USES_STATE);
    int found = -1;
    for (int i = 0; i < nodes.count && found < 0; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op == OP_STATE && marked[node->index]) found = node->index;
    }
    arena_free(&arena);
    return found;
}

static void require_within_table(ImpulsePass *p, Node search, const char *what) {
    Graph *graph = p->graph;
    const Column rows = graph->columns[search.index];
    const ExprId x = search.operand[0];
    add_requirement(
        p->pass,
        expr_binary(graph, OP_AND, expr_binary(graph, OP_LESS_EQUAL, rows.cells[0], x),
                    expr_binary(graph, OP_LESS_EQUAL, x, rows.cells[rows.count - 1])),
        arena_printf(p->pass->arena,
                     "the motion reached the end of a table, where %s jumps. Extend the table",
                     what));
}

// What happens at a step in an energy depends on more than the energy says: the body may pass,
// rebound or stick. A jump at a time has one answer.
static bool find_switches(ImpulsePass *p, ExprId formula, const char *what, Span span) {
    const Jumps jumps = model_jumps(p->model, &p->scratch, formula);
    const bool has_speeds = find_state(p->graph, &formula, 1, p->is_speed) >= 0;
    for (const Jump *jump = jumps.items; jump < jumps.items + jumps.count; jump++) {
        const Node node = p->graph->nodes[jump->node];
        const int state = find_state(p->graph, &jump->node, 1, p->is_mechanical);
        if (state < 0) {
            if (has_speeds) *ARENA_PUSH(&p->scratch, p->switches, p->switch_count) = jump->node;
        } else if (jump->only_ends) {
            require_within_table(p, node, what);
        } else {
            return diag_error(
                p->pass->diag, span,
                "%s jumps %s %s changes, and the impulse there is not known. %s", what,
                node.op == OP_FIND ? "at the rows of a table as" : "as",
                p->model->states[state].name,
                node.op == OP_FIND
                    ? "Give the table 'interpolation = smooth', and no jump"
                    : "Make it continuous, or let an event switch a held state and set the speeds");
        }
    }
    return true;
}

static bool find_all_switches(ImpulsePass *p) {
    const Mechanism *mechanism = &p->model->mechanism;
    bool sound =
        find_switches(p, mechanism->kinetic, "the kinetic energy", mechanism->kinetic_span) &&
        find_switches(p, mechanism->potential, "the potential energy", mechanism->potential_span);
    for (int k = 0; sound && k < mechanism->constraint_count; k++) {
        sound = find_switches(p, mechanism->constraints[k].speed_form, "a constraint's slope",
                              mechanism->constraints[k].span);
    }
    return sound;
}

static void set_action(ImpulsePass *p, Event *event, int state, ExprId value) {
    for (int i = 0; i < event->action_count; i++) {
        if (event->actions[i].state == state) return;
    }
    *ARENA_PUSH(p->pass->arena, event->actions, event->action_count) = (Action){state, value};
}

// By state: its value after the event's actions.
static ExprId *values_after(ImpulsePass *p, const Event *event, Arena *arena) {
    ExprId *values = ARENA_NEW(arena, ExprId, p->model->state_count);
    for (int i = 0; i < p->model->state_count; i++) {
        values[i] = expr_leaf(p->graph, OP_STATE, i);
    }
    for (int i = 0; i < event->action_count; i++) {
        values[event->actions[i].state] = event->actions[i].value;
    }
    return values;
}

static const MassMetric *metric_of(ImpulsePass *p) {
    if (!p->model->mechanism.metric.weights) p->model->mechanism.metric = mass_metric(p->pass);
    return &p->model->mechanism.metric;
}

// Adds actions for what the projection changes, and to `values`, which are those after the event.
// Each multiplier takes its impulse too, so that the limit of many bounces has the right reactions.
// The projection's MODE leaves stand for the formulas `before` the event.
static void add_impulse(ImpulsePass *p, Event *event, const Projection *projection, ExprId *values,
                        const ExprId *before, Arena *arena) {
    const Mechanism *mechanism = &p->model->mechanism;
    const int n = mechanism->count;
    const int size = n + mechanism->constraint_count;
    ExprId *changes = project(p->model, arena, projection);
    expr_substitute(p->graph, changes, size, OP_STATE, values);
    if (before) expr_substitute(p->graph, changes, size, OP_MODE, before);
    for (int i = 0; i < size; i++) {
        const int state =
            i < n ? mechanism->coordinates[i] + 1 : mechanism->constraints[i - n].multiplier;
        values[state] = expr_add(p->graph, values[state], changes[i]);
        if (changes[i] != EXPR_ZERO) set_action(p, event, state, values[state]);
    }
}

// The event is taken as a blow on the coordinates whose speeds it sets. Gives the values after it.
static ExprId *follow_event(ImpulsePass *p, Event *event, const bool *is_set, Arena *arena) {
    Graph *graph = p->graph;
    const Mechanism *mechanism = &p->model->mechanism;
    const int n = mechanism->count;
    ExprId *values = values_after(p, event, arena);
    ExprId *before = ARENA_NEW(arena, ExprId, n + mechanism->constraint_count);
    bool *is_free = ARENA_NEW(arena, bool, n);
    for (int j = 0; j < n; j++) {
        before[j] = expr_leaf(graph, OP_STATE, mechanism->coordinates[j] + 1);
        is_free[j] = !is_set[mechanism->coordinates[j] + 1];
    }
    const Partials mass = metric_of(p)->mass;
    ExprId *push = ARENA_NEW(arena, ExprId, n);
    for (const Partial *entry = mass.entries; entry < mass.entries + mass.count; entry++) {
        if (is_free[entry->index]) continue;
        const ExprId change =
            expr_sub(graph, before[entry->index], expr_leaf(graph, OP_MODE, entry->index));
        push[entry->root] =
            expr_sub(graph, push[entry->root], expr_mul(graph, entry->value, change));
    }
    ExprId *residuals = constraint_residuals(p->model, arena, LEVEL_SPEED);
    for (int k = 0; k < mechanism->constraint_count; k++) {
        before[n + k] = residuals[k];
        residuals[k] = expr_sub(graph, residuals[k], expr_leaf(graph, OP_MODE, n + k));
    }
    add_impulse(p, event, &(Projection){*metric_of(p), is_free, push, .residual = residuals},
                values, before, arena);
    return values;
}

static void note_broken_constraint(ImpulsePass *p, Event *event, const ExprId *values,
                                   Arena *arena) {
    const ExprId drift = mechanism_allowed_drift(p->graph, p->pass->rtol);
    ExprId broken =
        first_broken(p->model, constraints_hold(p->model, arena, LEVEL_SPEED, drift, drift));
    expr_substitute(p->graph, &broken, 1, OP_STATE, values);
    set_action(p, event, p->broken, broken);
}

static void add_broken_state(ImpulsePass *p) {
    const Mechanism *mechanism = &p->model->mechanism;
    p->broken = add_hidden_state(p->pass, "the broken constraint", STATE_HELD, EXPR_ZERO);
    for (int k = 0; k < mechanism->constraint_count; k++) {
        const ExprId is_this =
            expr_binary(p->graph, OP_EQUAL, expr_leaf(p->graph, OP_STATE, p->broken),
                        expr_const(p->graph, k + 1));
        add_requirement(p->pass, expr_unary(p->graph, OP_NOT, is_this),
                        arena_printf(p->pass->arena,
                                     "the speeds that an event sets break the constraint '%s'. Set "
                                     "fewer, and the others will follow",
                                     mechanism->constraints[k].name));
    }
}

// Whether the speed or the momentum lasts is the event's to say: a load may be dropped, or drawn
// in.
static void warn_of_kept_speed(ImpulsePass *p, const Event *event, bool *is_set) {
    const Mechanism *mechanism = &p->model->mechanism;
    for (int i = 0; i < event->action_count; i++) {
        if (p->is_speed[event->actions[i].state]) return;
        if (p->is_mechanical[event->actions[i].state]) is_set[event->actions[i].state] = false;
    }
    const int state = find_state(p->graph, mechanism->momenta, mechanism->count, is_set);
    if (state < 0) return;
    diag_warning(p->pass->diag, mechanism->kinetic_span,
                 "the event '%s' changes %s, and so the momentum, while every speed keeps its "
                 "value. Let it set the speeds too, if only as in x' = x'",
                 event->name, p->model->states[state].name);
}

static void complete_event(ImpulsePass *p, Event *event) {
    Arena arena = {0};
    const int own_count = event->action_count;
    bool *is_set = ARENA_NEW(&arena, bool, p->model->state_count);
    for (int i = 0; i < own_count; i++) {
        is_set[event->actions[i].state] = true;
    }
    warn_of_kept_speed(p, event,
                       arena_copy(&arena, is_set, (size_t)p->model->state_count, sizeof(bool)));
    const int m = p->model->mechanism.constraint_count;
    if (find_state(p->graph, constraint_residuals(p->model, &arena, LEVEL_SPEED), m, is_set) >= 0) {
        if (p->broken < 0) add_broken_state(p);
        note_broken_constraint(p, event, follow_event(p, event, is_set, &arena), &arena);
    }
    for (int i = 0; i < p->switch_count; i++) {
        ExprId side = p->switches[i];
        if (find_state(p->graph, &side, 1, is_set) < 0) continue;
        expr_substitute(p->graph, &side, 1, OP_STATE, values_after(p, event, &arena));
        set_action(p, event, p->first_side + i, side);
    }
    arena_free(&arena);
}

static ExprId take_former_side(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    const ImpulsePass *p = context;
    for (int i = 0; i < p->switch_count; i++) {
        if (p->switches[i] == original) return expr_leaf(graph, OP_STATE, p->first_side + i);
    }
    return rebuilt;
}

static bool add_impulse_event(ImpulsePass *p) {
    Model *model = p->model;
    Graph *graph = p->graph;
    const Mechanism *mechanism = &model->mechanism;
    Event event = {
        .name = "(impulse)", .period = EXPR_NONE, .first = EXPR_NONE, .is_impulse = true};
    ExprId *push =
        arena_copy(&p->scratch, mechanism->momenta, (size_t)mechanism->count, sizeof(ExprId));
    expr_rewrite(graph, push, mechanism->count, USES_MOTION, take_former_side, p);
    for (int j = 0; j < mechanism->count; j++) {
        push[j] = push[j] == mechanism->momenta[j]
                      ? EXPR_ZERO
                      : expr_sub(graph, push[j], mechanism->momenta[j]);
    }
    const Projection projection = {*metric_of(p), .push = push,
                                   .residual =
                                       constraint_residuals(model, &p->scratch, LEVEL_SPEED)};
    add_impulse(p, &event, &projection, values_after(p, &event, &p->scratch), NULL, &p->scratch);
    for (int i = 0; i < p->switch_count; i++) {
        const ExprId same = expr_binary(graph, OP_EQUAL, p->switches[i],
                                        expr_leaf(graph, OP_STATE, p->first_side + i));
        const ExprId crossed = expr_unary(graph, OP_NOT, same);
        event.condition = i == 0 ? crossed : expr_binary(graph, OP_OR, event.condition, crossed);
        set_action(p, &event, p->first_side + i, p->switches[i]);
    }
    *ARENA_PUSH(p->pass->arena, model->events, model->event_count) = event;
    for (int e = 0; e < mechanism->metric.mass.count; e++) {
        if (find_state(graph, &mechanism->metric.mass.entries[e].value, 1, p->is_speed) < 0)
            continue;
        return diag_error(p->pass->diag, mechanism->kinetic_span,
                          "the speeds must jump, but the kinetic energy is not quadratic in them; "
                          "let an event switch a held state and set the speeds");
    }
    return true;
}

bool mechanism_complete(const MechanismPass *pass) {
    Model *model = pass->model;
    const Mechanism *mechanism = &model->mechanism;
    if (mechanism->constraint_count > 0 && !add_constraint_equations(pass)) return false;
    ImpulsePass p = {pass, model, model->graph, .first_side = model->state_count, .broken = -1};
    p.is_mechanical = ARENA_NEW(&p.scratch, bool, model->state_count);
    p.is_speed = ARENA_NEW(&p.scratch, bool, model->state_count);
    for (const int *q = mechanism->coordinates; q < mechanism->coordinates + mechanism->count;
         q++) {
        p.is_mechanical[*q] = p.is_mechanical[*q + 1] = p.is_speed[*q + 1] = true;
    }
    bool sound = find_all_switches(&p);
    const ExprId *start = initial_values(model, &p.scratch);
    for (int i = 0; sound && i < p.switch_count; i++) {
        ExprId side = p.switches[i];
        take_at(model, pass->start, start, &side, 1);
        add_hidden_state(pass, "the side of a jump", STATE_HELD, side);
    }
    for (int e = 0; sound && e < model->event_count; e++) {
        if (model->events[e].action_count > 0) complete_event(&p, &model->events[e]);
    }
    if (sound && p.switch_count > 0) sound = add_impulse_event(&p);
    arena_free(&p.scratch);
    return sound;
}
