// Speeds that must jump: where the kinetic energy or a constraint's rate does, and where an event
// sets speeds that others are tied to. The momenta change only along the constraints' directions.
#include "expr/jumps.h"
#include "expr/walk.h"
#include "model/mechanism/internal.h"
#include "model/structure.h"

// What an event can do wrong. Its number is this times the constraints, plus its own from 1.
typedef enum Breach { BREACH_OF_SPEED, BREACH_OF_POSITION, BREACH_OF_BRANCH } Breach;

// A constraint may jump by what numbers as typed leave: a share of its coordinates, and an amount.
static const double TYPED_JUMP = 1e-6, LEAST_JUMP = 1e-9;
// An event may magnify so many times the error that a constraint had.
static const double MAGNIFIED = 4;
// An impulse is noise if it changes the speeds by no more than so many tolerances, or this amount.
static const double NOISY_IMPULSE = 100, LEAST_IMPULSE = 1e-12;

typedef struct ImpulsePass {
    const MechanismPass *pass;
    Model *model;
    Graph *graph;
    Arena scratch;
    bool *is_mechanical, *is_speed; // by state, as far as they were there
    ExprId *switches;               // at which speeds jump; a held state remembers each one's side
    int switch_count, first_side;
    bool *may_jump; // by constraint: one on positions that has such switches
    int broken;     // the held state that has the number of a breach; or -1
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

static void add_switch(ImpulsePass *p, ExprId node) {
    for (int i = 0; i < p->switch_count; i++) {
        if (p->switches[i] == node) return;
    }
    *ARENA_PUSH(&p->scratch, p->switches, p->switch_count) = node;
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
            if (has_speeds) add_switch(p, jump->node);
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

// The equations have only a constraint's rates, and would pass over these.
static void find_position_switches(ImpulsePass *p, int k) {
    const Constraint *constraint = &p->model->mechanism.constraints[k];
    if (constraint->on_speeds) return;
    const Jumps jumps = model_jumps(p->model, &p->scratch, constraint->value);
    for (int i = 0; i < jumps.count; i++) {
        add_switch(p, jumps.items[i].node);
    }
    p->may_jump[k] = jumps.count > 0;
}

static bool find_all_switches(ImpulsePass *p) {
    const Mechanism *mechanism = &p->model->mechanism;
    bool sound =
        find_switches(p, mechanism->kinetic, "the kinetic energy", mechanism->kinetic_span) &&
        find_switches(p, mechanism->potential, "the potential energy", mechanism->potential_span);
    for (int k = 0; sound && k < mechanism->constraint_count; k++) {
        sound = find_switches(p, mechanism->constraints[k].speed_form, "a constraint's slope",
                              mechanism->constraints[k].span);
        find_position_switches(p, k);
    }
    return sound;
}

static int add_tally(ImpulsePass *p, const char *name) {
    const int state = add_hidden_state(p->pass, name, STATE_HELD, EXPR_ZERO);
    p->model->states[state].is_tally = true;
    return state;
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

// A reaction is a rate, and does not show its impulses. `values` are those after them.
static void tally_impulses(ImpulsePass *p, Event *event, const ExprId *impulses,
                           const ExprId *values, Arena *arena) {
    Graph *graph = p->graph;
    const Mechanism *mechanism = &p->model->mechanism;
    const ExprId share = expr_mul(graph, expr_const(graph, NOISY_IMPULSE), p->pass->rtol);
    ExprId *noise = ARENA_NEW(arena, ExprId, mechanism->count);
    for (int j = 0; j < mechanism->count; j++) {
        const int speed = mechanism->coordinates[j] + 1;
        const ExprId size =
            expr_add(graph, expr_unary(graph, OP_ABS, expr_leaf(graph, OP_STATE, speed)),
                     expr_unary(graph, OP_ABS, values[speed]));
        noise[j] = square(
            graph, expr_add(graph, expr_mul(graph, share, size), expr_const(graph, LEAST_IMPULSE)));
    }
    const ExprId *allowed = constraint_sizes(p->model, arena, noise);
    const ExprId *sizes = constraint_sizes(p->model, arena, metric_of(p)->weights);
    for (int k = 0; k < mechanism->constraint_count; k++) {
        const Constraint *constraint = &mechanism->constraints[k];
        if (impulses[k] == EXPR_ZERO) continue;
        const ExprId counts = expr_binary(graph, OP_BELOW, allowed[k],
                                          square(graph, expr_mul(graph, impulses[k], sizes[k])));
        const int states[] = {constraint->impulse_sum, constraint->impulse_count};
        for (int i = 0; i < 2; i++) {
            set_action(p, event, states[i],
                       expr_add(graph, values[states[i]], i == 0 ? impulses[k] : counts));
        }
    }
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
    tally_impulses(p, event, changes + n, values, arena);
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

static ExprId breach_number(const ImpulsePass *p, Breach breach, int k) {
    return expr_const(p->graph, (int)breach * p->model->mechanism.constraint_count + k + 1);
}

// 0, or the breach of the speeds that an event leaves.
static ExprId speed_breach(const ImpulsePass *p, const ExprId *values, Arena *arena) {
    const ExprId drift = mechanism_allowed_drift(p->graph, p->pass->rtol);
    const ExprId broken =
        first_broken(p->model, constraints_hold(p->model, arena, LEVEL_SPEED, drift, drift));
    const ExprId astray = expr_select(p->graph, follows_a_branch(p->model, arena), EXPR_ZERO,
                                      breach_number(p, BREACH_OF_BRANCH, 0));
    ExprId breach = expr_select(p->graph, broken, broken, astray);
    expr_substitute(p->graph, &breach, 1, OP_STATE, values);
    return breach;
}

// 0, or that of the first constraint on positions whose value jumps, but for `magnified` times what
// it was. One that is EXPR_NONE before does not.
static ExprId position_breach(const ImpulsePass *p, const ExprId *before, const ExprId *after,
                              double magnified, Arena *arena) {
    Graph *graph = p->graph;
    const ExprId *allowed =
        constraint_allowances(p->model, arena, LEVEL_POSITION, expr_const(graph, TYPED_JUMP),
                              expr_const(graph, LEAST_JUMP));
    ExprId breach = EXPR_ZERO;
    for (int k = p->model->mechanism.constraint_count - 1; k >= 0; k--) {
        if (before[k] == EXPR_NONE || before[k] == after[k]) continue;
        const ExprId slack =
            square(graph, expr_mul(graph, expr_const(graph, magnified), before[k]));
        const ExprId jumps = expr_binary(graph, OP_BELOW, expr_add(graph, allowed[k], slack),
                                         square(graph, expr_sub(graph, after[k], before[k])));
        breach = expr_select(graph, jumps, breach_number(p, BREACH_OF_POSITION, k), breach);
    }
    return breach;
}

static void forbid(ImpulsePass *p, Breach breach, int k, const char *note) {
    const ExprId is_this = expr_binary(p->graph, OP_EQUAL, expr_leaf(p->graph, OP_STATE, p->broken),
                                       breach_number(p, breach, k));
    add_requirement(p->pass, expr_unary(p->graph, OP_NOT, is_this), note);
}

static void add_broken_state(ImpulsePass *p) {
    const Mechanism *mechanism = &p->model->mechanism;
    Arena *arena = p->pass->arena;
    p->broken = add_tally(p, "the broken constraint");
    for (int k = 0; k < mechanism->constraint_count; k++) {
        const char *name = mechanism->constraints[k].name;
        forbid(p, BREACH_OF_SPEED, k,
               arena_printf(arena,
                            "the speeds that an event sets break the constraint '%s'. Set fewer, "
                            "and the others will follow",
                            name));
        forbid(
            p, BREACH_OF_POSITION, k,
            arena_printf(arena,
                         "the constraint '%s' jumps, and positions cannot follow. Give a drive a "
                         "ramp, or let an event set the coordinates to match",
                         name));
    }
    forbid(p, BREACH_OF_BRANCH, 0,
           "an event sets speeds in a singular position, where the constraints do not tell how the "
           "others follow. Let it fire beside that position");
}

// A later event of the same instant does not hide it.
static void note_breach(ImpulsePass *p, Event *event, ExprId breach) {
    if (breach == EXPR_ZERO) return;
    const ExprId earlier = expr_leaf(p->graph, OP_STATE, p->broken);
    set_action(p, event, p->broken, expr_select(p->graph, earlier, earlier, breach));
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
    const ExprId *before = constraint_residuals(p->model, &arena, LEVEL_POSITION);
    ExprId *after = arena_copy(&arena, before, (size_t)m, sizeof(ExprId));
    expr_substitute(p->graph, after, m, OP_STATE, values_after(p, event, &arena));
    ExprId breach = position_breach(p, before, after, MAGNIFIED, &arena);
    if (find_state(p->graph, constraint_residuals(p->model, &arena, LEVEL_SPEED), m, is_set) >= 0) {
        breach = expr_select(p->graph, breach, breach,
                             speed_breach(p, follow_event(p, event, is_set, &arena), &arena));
    }
    note_breach(p, event, breach);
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

static ExprId breach_at_switches(ImpulsePass *p) {
    const int m = p->model->mechanism.constraint_count;
    const ExprId *after = constraint_residuals(p->model, &p->scratch, LEVEL_POSITION);
    ExprId *before = ARENA_NEW(&p->scratch, ExprId, m);
    for (int k = 0; k < m; k++) {
        before[k] = p->may_jump[k] ? after[k] : EXPR_NONE;
    }
    expr_rewrite(p->graph, before, m, USES_MOTION, take_former_side, p);
    return position_breach(p, before, after, 0, &p->scratch);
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
    note_breach(p, &event, breach_at_switches(p));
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

// Only where an event or a switch can reach the constraints.
static void add_tallies(ImpulsePass *p) {
    const Model *model = p->model;
    const int m = model->mechanism.constraint_count;
    bool *is_set = ARENA_NEW(&p->scratch, bool, model->state_count);
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; i < event->action_count; i++) {
            is_set[event->actions[i].state] = true;
        }
    }
    bool is_reached = m > 0 && p->switch_count > 0;
    for (MotionLevel level = LEVEL_POSITION; level <= LEVEL_SPEED; level++) {
        is_reached |=
            find_state(p->graph, constraint_residuals(model, &p->scratch, level), m, is_set) >= 0;
    }
    if (!is_reached) return;
    add_broken_state(p);
    for (int k = 0; k < m; k++) {
        model->mechanism.constraints[k].impulse_sum = add_tally(p, "a reaction's impulse");
        model->mechanism.constraints[k].impulse_count = add_tally(p, "the count of impulses");
    }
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
    p.may_jump = ARENA_NEW(&p.scratch, bool, mechanism->constraint_count);
    bool sound = find_all_switches(&p);
    const ExprId *start = initial_values(model, &p.scratch);
    for (int i = 0; sound && i < p.switch_count; i++) {
        ExprId side = p.switches[i];
        take_at(model, pass->start, start, &side, 1);
        add_hidden_state(pass, "the side of a jump", STATE_HELD, side);
    }
    if (sound) add_tallies(&p);
    for (int e = 0; sound && e < model->event_count; e++) {
        if (model->events[e].action_count > 0) complete_event(&p, &model->events[e]);
    }
    if (sound && p.switch_count > 0) sound = add_impulse_event(&p);
    arena_free(&p.scratch);
    return sound;
}
