// Finds the events whose bounces can pile up. In the limit they push steadily, along the direction
// in which each of them changes the speeds.
#include "compile/contacts/internal.h"
#include "compile/discontinuities/kinks.h"

enum { MOST_CLAUSES = 64 };

// A comparison within a condition's and, or and not.
typedef struct Clause {
    ExprId comparison;
    bool negated;
} Clause;

typedef struct Bounce {
    const SystemBuilder *builder;
    Arena *arena;
    ExprId condition;
    Clause clauses[MOST_CLAUSES];
    int clause_count;
    int *targets; // states
    ExprId *changes;
    int target_count;
} Bounce;

static void list_clauses(Bounce *bounce, ExprId id, bool negated, int *budget) {
    const Node node = bounce->builder->graph->nodes[id];
    if (!(node.uses & USES_STATE) || --*budget < 0 || bounce->clause_count == MOST_CLAUSES) return;
    if (node.op == OP_LESS || node.op == OP_LESS_EQUAL) {
        bounce->clauses[bounce->clause_count++] = (Clause){id, negated};
    } else if (node.op == OP_NOT) {
        list_clauses(bounce, node.operand[0], !negated, budget);
    } else if (node.op == OP_AND || node.op == OP_OR || node.op == OP_MIN || node.op == OP_MAX) {
        list_clauses(bounce, node.operand[0], negated, budget);
        list_clauses(bounce, node.operand[1], negated, budget);
    }
}

static ExprId assume(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)graph;
    const Clause *clause = context;
    return original != clause->comparison ? id : clause->negated ? EXPR_ZERO : EXPR_ONE;
}

static bool uses_pushed_state(const Bounce *bounce, const ContactFormulas *contact, ExprId id) {
    const Graph *graph = bounce->builder->graph;
    const ExprList nodes = expr_reachable(graph, bounce->arena, &id, 1, USES_STATE);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        for (int e = 0; node->op == OP_STATE && e < contact->direction.count; e++) {
            if (contact->direction.entries[e].index == node->index) return true;
        }
    }
    return false;
}

// The condition while the body is pressed on this floor. A clause on the speeds, as in
// h < 0 and h' < 0, holds at every one of the bounces.
static ExprId condition_at_rest(const Bounce *bounce, const ContactFormulas *contact) {
    ExprId condition = bounce->condition;
    for (int k = 0; k < bounce->clause_count; k++) {
        Clause clause = bounce->clauses[k];
        if (clause.comparison == contact->comparison ||
            uses_pushed_state(bounce, contact, clause.comparison))
            expr_rewrite(bounce->builder->graph, &condition, 1, USES_STATE, assume, &clause);
    }
    return condition;
}

// An action that changes the speeds by d*(the gap's rate) has the slope d along that rate's
// gradient.
static Partials direction_of(const Bounce *bounce, const ContactFormulas *contact) {
    const SystemBuilder *builder = bounce->builder;
    Graph *graph = builder->graph;
    const Partials of_gap = expr_partials(graph, bounce->arena, &contact->gap, 1, OP_STATE);
    const Partials of_speed = expr_partials(graph, bounce->arena, &contact->speed, 1, OP_STATE);
    const Partials of_changes =
        expr_partials(graph, bounce->arena, bounce->changes, bounce->target_count, OP_STATE);
    Partials direction = {0};
    bool pushes = false;
    for (int k = 0; k < bounce->target_count; k++) {
        if (partials_find(of_gap, 0, bounce->targets[k])) continue;
        ExprId sum = EXPR_ZERO;
        for (int e = 0; e < of_speed.count; e++) {
            const Partial *slope = partials_find(of_changes, k, of_speed.entries[e].index);
            if (slope && !partials_find(of_gap, 0, slope->index))
                sum =
                    expr_add(graph, sum, expr_mul(graph, slope->value, of_speed.entries[e].value));
        }
        if (sum == EXPR_ZERO) continue;
        *ARENA_PUSH(builder->arena, direction.entries, direction.count) =
            (Partial){0, bounce->targets[k], sum};
        pushes = pushes || partials_find(of_speed, 0, bounce->targets[k]);
    }
    return pushes ? direction : (Partials){0};
}

// A speed that felt a force at once would be no speed of a position.
static bool is_kinematic(const SystemBuilder *builder, Arena *arena, ExprId speed) {
    const ExprList nodes = expr_reachable(builder->graph, arena, &speed, 1, USES_STATE | USES_RATE);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &builder->graph->nodes[nodes.ids[i]];
        if (node->op == OP_STICTION || node->op == OP_RATE || node->op >= OP_ARGUMENT ||
            (node->op == OP_STATE &&
             builder->model->states[builder->state_of[node->index]].kind == STATE_ALGEBRAIC))
            return false;
    }
    return true;
}

static void add_floor(const Bounce *bounce, ContactSet *set, int event, Clause clause) {
    const SystemBuilder *builder = bounce->builder;
    Graph *graph = builder->graph;
    const ExprId signal = signal_of_side(graph, clause.comparison);
    const bool holds_below = (graph->nodes[clause.comparison].op == OP_LESS) != clause.negated;
    ContactFormulas contact = {.origin = clause.comparison,
                               .event = event,
                               .comparison = clause.comparison,
                               .gap = holds_below ? signal : expr_neg(graph, signal)};
    if (!is_kinematic(builder, bounce->arena, contact.gap)) return;
    contact.speed = contact.gap;
    differentiate_along(graph, &contact.speed, 1, builder->rates);
    if (!is_kinematic(builder, bounce->arena, contact.speed)) return;
    contact.direction = direction_of(bounce, &contact);
    if (contact.direction.count == 0) return;
    contact.holds = condition_at_rest(bounce, &contact);
    *ARENA_PUSH(builder->arena, set->items, set->count) = contact;
}

void find_floors(const SystemBuilder *builder, ContactSet *set) {
    Graph *graph = builder->graph;
    for (int i = 0; i < builder->model->event_count; i++) {
        const Event *event = &builder->model->events[i];
        if (event->stops || event->action_count == 0) continue;
        Arena arena = {0};
        Bounce bounce = {builder, &arena, event->condition,
                         .targets = ARENA_NEW(&arena, int, event->action_count),
                         .changes = ARENA_NEW(&arena, ExprId, event->action_count)};
        unsigned uses = 0;
        for (int k = 0; k < event->action_count; k++) {
            const ExprId leaf = builder->leaf_of[event->actions[k].state];
            if (graph->nodes[leaf].op != OP_STATE) continue;
            ExprId value = event->actions[k].value;
            builder_adopt(builder, &value, 1);
            uses |= expr_uses(graph, value);
            bounce.targets[bounce.target_count] = graph->nodes[leaf].index;
            bounce.changes[bounce.target_count++] = expr_sub(graph, value, leaf);
        }
        builder_adopt(builder, &bounce.condition, 1);
        compare_sides_of_kinks(graph, &bounce.condition, 1);
        if (bounce.target_count > 0 && !(uses & USES_RATE))
            list_clauses(&bounce, bounce.condition, false, &(int){4 * MOST_CLAUSES});
        for (int k = 0; k < bounce.clause_count; k++) {
            add_floor(&bounce, set, i, bounce.clauses[k]);
        }
        arena_free(&arena);
    }
}

static ExprId lift_off(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)graph;
    return index_table_get(context, original) ? EXPR_ONE : id;
}

MassSystem equations_in_flight(const SystemBuilder *builder, Arena *arena) {
    MassSystem system = builder->equations;
    IndexTable sides = {0};
    for (int i = 0; i < builder->contacts->count; i++) {
        const ContactFormulas *contact = &builder->contacts->items[i];
        if (contact->event >= 0) *index_table_entry(&sides, arena, contact->side) = 1;
    }
    system.forces = arena_copy(arena, system.forces, (size_t)system.size, sizeof(ExprId));
    expr_rewrite(builder->graph, system.forces, system.size, USES_MODE, lift_off, &sides);
    return system;
}

static ExprId into_loop(Graph *graph, ExprId original, ExprId id, void *row) {
    const Op op = graph->nodes[original].op;
    const bool is_leaf = op == OP_TIME || op == OP_STATE || op == OP_MODE;
    return is_leaf ? expr_add(graph, id, *(const ExprId *)row) : id;
}

ExprId only_while_resting(Graph *graph, ExprId signal, int side_slot) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &signal, 1, USES_MOTION);
    bool plain = true;
    for (int i = 0; i < nodes.count; i++) {
        plain = plain && graph->nodes[nodes.ids[i]].op < OP_FIND;
    }
    arena_free(&arena);
    if (!plain) return signal;
    const ExprId side = expr_leaf(graph, OP_MODE, side_slot);
    ExprId row = expr_binary(graph, OP_ROW, EXPR_ZERO, expr_sub(graph, EXPR_ONE, side));
    expr_rewrite(graph, &signal, 1, USES_MOTION, into_loop, &row);
    return expr_add(graph, expr_binary(graph, OP_SUM, row, signal), side);
}
