#include "compile/contacts/internal.h"
#include "compile/discontinuities/loops.h"

#include <limits.h>
#include <string.h>

// Switches that all act on one another take the cube of their number to solve for. Past so many
// nodes, and so many for each of the model's own, none of them slides.
enum { MOST_WORK = 200000, WORK_FOR_A_NODE = 50 };

// Where a switch starts on its very edge, the formula as written says which way it goes.
static void give_slots(const SystemBuilder *builder, ContactSet *set) {
    Graph *graph = builder->graph;
    for (int i = 0; i < set->count; i++) {
        ContactFormulas *contact = &set->items[i];
        contact->side = expr_leaf(graph, OP_MODE,
                                  builder->guards.first_mode + CONTACT_SLOTS * i + CONTACT_SIDE);
        contact->sticks = expr_binary(graph, OP_EQUAL, contact->side, EXPR_ZERO);
        ExprId rate = contact->stictions == 0 ? contact->speed : EXPR_ZERO;
        differentiate_along(graph, &rate, 1, builder->rates);
        contact->first_side =
            contact->event >= 0
                ? EXPR_ONE
                : expr_unary(graph, OP_SLIP,
                             expr_select(graph, contact->speed, contact->speed, rate));
    }
}

// The equations hold for the rates less the floors' pushes.
static void add_pushes(const SystemBuilder *builder, const ContactSet *set, ExprId *residuals) {
    Graph *graph = builder->graph;
    Arena arena = {0};
    ExprId *rates = ARENA_NEW(&arena, ExprId, builder->system.size);
    for (int k = 0; k < builder->system.size; k++) {
        rates[k] = expr_leaf(graph, OP_RATE, k);
    }
    for (int i = 0; i < set->count; i++) {
        const Partials direction = set->items[i].direction;
        for (const Partial *entry = direction.entries; entry < direction.entries + direction.count;
             entry++) {
            // A direction may be undefined far from its floor.
            const ExprId push = expr_select(
                graph, set->items[i].sticks,
                expr_mul(graph, entry->value, expr_leaf(graph, OP_INPUT, i)), EXPR_ZERO);
            rates[entry->index] = expr_sub(graph, rates[entry->index], push);
        }
    }
    expr_substitute(graph, residuals, builder->system.size, OP_RATE, rates);
    arena_free(&arena);
}

// A speed that is one state stays exactly still, if its equation has no other rate: forces would
// leave a rounding.
static void hold_still(const SystemBuilder *builder, const ContactSet *set, ExprId *residuals) {
    Graph *graph = builder->graph;
    for (int i = 0; i < set->count; i++) {
        const int state = only_state(graph, set->items[i].speed);
        if (state < 0) continue;
        Arena arena = {0};
        const Partials mass = expr_partials(graph, &arena, &residuals[state], 1, OP_RATE);
        if (mass.count == 1 && mass.entries[0].index == state)
            residuals[state] = expr_select(
                graph, set->items[i].sticks,
                expr_mul(graph, mass.entries[0].value, expr_leaf(graph, OP_RATE, state)),
                residuals[state]);
        arena_free(&arena);
    }
}

static void find_margin(Graph *graph, ContactFormulas *contact, const ExprId *rates) {
    ExprId held = expr_neg(graph, expr_mul(graph, contact->above, contact->below));
    ExprId moving = expr_mul(graph, contact->side, contact->speed);
    if (contact->event >= 0) {
        expr_substitute(graph, &contact->holds, 1, OP_RATE, rates);
        held = expr_select(graph, contact->holds, expr_neg(graph, contact->above),
                           expr_const(graph, -1));
        moving = EXPR_ONE;
    }
    contact->margin = expr_select(graph, contact->sticks, held, moving);
}

static bool try_contacts(SystemBuilder *builder, ExprId *residuals, bool with_switches) {
    Graph *graph = builder->graph;
    const int size = builder->system.size;
    ContactSet *set = ARENA_NEW(builder->arena, ContactSet, 1);
    ExprId *own = arena_copy(builder->arena, residuals, (size_t)size, sizeof(ExprId));
    set->work_left = with_switches ? MOST_WORK + WORK_FOR_A_NODE * (long)graph->count : LONG_MAX;
    find_two_sided(builder, set, own, with_switches);
    if (with_switches) find_floors(builder, set);
    give_slots(builder, set);
    put_unknowns(graph, builder->arena, set, own, size, true);
    if (set->work_left < 0) return false;
    if (set->count > 0) {
        add_pushes(builder, set, own);
        ExprId *rates = NULL;
        if (!solve_unknowns(builder, set, own, &rates)) return false;
        expr_substitute(graph, own, size, OP_INPUT, set->unknowns);
        hold_still(builder, set, own);
        for (int i = 0; i < set->count; i++) {
            find_margin(graph, &set->items[i], rates);
        }
    }
    memcpy(residuals, own, (size_t)size * sizeof(ExprId));
    builder->contacts = set;
    builder->system.record.first_mode = builder->guards.first_mode += CONTACT_SLOTS * set->count;
    return true;
}

// A switch that the rates do not depend on linearly, as on one in a mass, cannot slide.
bool add_contacts(SystemBuilder *builder, ExprId *residuals, Diagnostics *diag) {
    // How an FMU answers a force is not known, so nothing slides or rests in its model.
    if (builder->model->fmu) return try_contacts(builder, residuals, false);
    unroll_sudden_loops(builder->graph, residuals, builder->system.size);
    return try_contacts(builder, residuals, true) || try_contacts(builder, residuals, false) ||
           diag_error(diag, builder->model->equations[0].span,
                      "the equations must be linear in each friction(...) that can stick: it "
                      "cannot stand in "
                      "a function, or multiply a highest derivative or another friction");
}

static ExprId split_jump(Graph *graph, ExprId original, ExprId id, void *context) {
    (void)graph;
    const int split = index_table_get(&((const ContactSet *)context)->split_jumps, original);
    return split > 0 ? split - 1 : id;
}

void feel_contacts(const SystemBuilder *builder, ExprId *roots, int count) {
    ContactSet *set = builder->contacts;
    if (!set) return;
    expr_rewrite(builder->graph, roots, count, USES_STATE, split_jump, set);
    put_unknowns(builder->graph, NULL, set, roots, count, false);
    if (set->count > 0) expr_substitute(builder->graph, roots, count, OP_INPUT, set->unknowns);
}

// The switch whose mode a locked comparison reads.
static int switch_in(const SystemBuilder *builder, ExprId locked) {
    const Node *node = &builder->graph->nodes[locked];
    if (node->op == OP_SUB) node = &builder->graph->nodes[node->operand[1]];
    return node->op == OP_MODE ? node->index - builder->guards.first_mode : -1;
}

void lock_contacts(SystemBuilder *builder) {
    const ContactSet *set = builder->contacts;
    System *system = &builder->system;
    Graph *graph = builder->graph;
    system->contact_count = set->count;
    system->contacts = ARENA_NEW(builder->arena, Contact, set->count);
    ExprId *tests = ARENA_NEW(builder->arena, ExprId, 2 * set->count);
    for (int i = 0; i < set->count; i++) {
        tests[2 * i] = expr_binary(graph, OP_LESS, set->items[i].margin, EXPR_ZERO);
        tests[2 * i + 1] = set->items[i].event >= 0 ? set->items[i].comparison : tests[2 * i];
    }
    switches_lock(&builder->guards, graph, tests, 2 * set->count, LOCK_CONDITIONS);
    for (int i = 0; i < set->count; i++) {
        ContactFormulas *own = &set->items[i];
        own->leaves = tests[2 * i];
        system->contacts[i] = (Contact){.slots = graph->nodes[own->side].index - CONTACT_SIDE,
                                        .event = own->event,
                                        .floor = switch_in(builder, tests[2 * i + 1])};
        const int margin = switch_in(builder, own->leaves);
        if (margin < 0) continue;
        builder->guards.items[margin].origin = own->origin;
        if (own->event >= 0)
            builder->guards.items[margin].own.while_resting =
                system->contacts[i].slots + CONTACT_SIDE;
    }
}

static ExprId noise_of(const SystemBuilder *builder, Partials slopes) {
    Graph *graph = builder->graph;
    const ExprId *slots = builder->frame.contents;
    ExprId noise = EXPR_ZERO;
    for (const Partial *slope = slopes.entries; slope < slopes.entries + slopes.count; slope++) {
        const ExprId size = expr_unary(graph, OP_ABS, expr_leaf(graph, OP_STATE, slope->index));
        const ExprId tolerance =
            expr_add(graph, slots[builder->system.record.atol + slope->index],
                     expr_mul(graph, slots[builder->system.record.rtol + slope->index], size));
        noise = expr_add(graph, noise,
                         expr_mul(graph, expr_unary(graph, OP_ABS, slope->value), tolerance));
    }
    return noise;
}

// One step of Newton's method: along the push of a floor, or on the only state of a speed.
static void build_halt(SystemBuilder *builder, Contact *contact, const ContactFormulas *own,
                       Partials slopes) {
    Graph *graph = builder->graph;
    const Partials direction = own->event >= 0     ? own->direction
                               : slopes.count == 1 ? slopes
                                                   : (Partials){0};
    ExprId gain = EXPR_ZERO;
    for (const Partial *entry = direction.entries; entry < direction.entries + direction.count;
         entry++) {
        const Partial *slope = partials_find(slopes, 0, entry->index);
        if (slope) gain = expr_add(graph, gain, expr_mul(graph, slope->value, entry->value));
    }
    contact->target_count = direction.count;
    contact->targets = ARENA_NEW(builder->arena, StatePlace, direction.count);
    ExprId *values = ARENA_NEW(builder->arena, ExprId, direction.count);
    for (int k = 0; k < direction.count; k++) {
        const Partial entry = direction.entries[k];
        contact->targets[k] = builder->system.places[builder->state_of[entry.index]];
        values[k] = expr_sub(graph, expr_leaf(graph, OP_STATE, entry.index),
                             expr_mul(graph, own->speed, expr_div(graph, entry.value, gain)));
    }
    switches_lock(&builder->guards, graph, values, direction.count, LOCK_KNOWN);
    contact->halt = builder_function(builder, values, direction.count);
}

static void name_marks(const SystemBuilder *builder, Contact *contact, Partials slopes) {
    const System *system = &builder->system;
    const bool rests = contact->event >= 0;
    Text name = {0};
    for (int e = 0; !rests && e < slopes.count && e < 2; e++) {
        text_printf(&name, "%s%s", e > 0 ? "/" : "", system->state_names[slopes.entries[e].index]);
    }
    if (rests) text_add(&name, system->events[contact->event].name);
    contact->marks[0] =
        arena_printf(builder->arena, "%s:%s", rests ? "rest" : "stick", text_string(&name));
    contact->marks[1] =
        arena_printf(builder->arena, "%s:%s", rests ? "lift" : "slip", text_string(&name));
    text_free(&name);
}

void build_contacts(SystemBuilder *builder) {
    const ContactSet *set = builder->contacts;
    System *system = &builder->system;
    Graph *graph = builder->graph;
    if (set->count == 0) return;
    Arena arena = {0};
    ExprId *values = ARENA_NEW(&arena, ExprId, CONTACT_VALUES * set->count);
    ExprId *sides = ARENA_NEW(&arena, ExprId, set->count);
    for (int i = 0; i < set->count; i++) {
        const ContactFormulas *own = &set->items[i];
        const Partials slopes = expr_partials(graph, &arena, &own->speed, 1, OP_STATE);
        ExprId *row = values + CONTACT_VALUES * i;
        row[CONTACT_VALUE_SPEED] = own->speed;
        row[CONTACT_VALUE_GAP] = own->gap;
        row[CONTACT_SPEED_NOISE] = noise_of(builder, slopes);
        row[CONTACT_GAP_NOISE] =
            noise_of(builder, expr_partials(graph, &arena, &own->gap, 1, OP_STATE));
        row[CONTACT_RATE_ABOVE] = own->above;
        row[CONTACT_RATE_BELOW] = own->below;
        row[CONTACT_LEAVES] = own->leaves;
        sides[i] = own->first_side;
        build_halt(builder, &system->contacts[i], own, slopes);
        name_marks(builder, &system->contacts[i], slopes);
    }
    switches_lock(&builder->guards, graph, values, CONTACT_VALUES * set->count, LOCK_KNOWN);
    system->contact_values = builder_function(builder, values, CONTACT_VALUES * set->count);
    builder_add_kernel(builder, &system->contact_values);
    system->first_sides = builder_function(builder, sides, set->count);
    arena_free(&arena);
}
