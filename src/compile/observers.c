// Lays out the signals that are sampled in every step, and builds their kernels.
#include "compile/builder.h"
#include "compile/contacts/contacts.h"
#include "compile/discontinuities/guards.h"
#include "compile/discontinuities/kinks.h"
#include "kernel/cheapen.h"
#include "model/late_clock.h"

#include <math.h>

typedef struct AddedObserver {
    const Reducer *reducer;
    ExprId signal;
} AddedObserver;

typedef struct ObserverLayout {
    SystemBuilder *builder;
    Arena *arena;
    Bindings *outputs;  // by level
    IndexTable samples; // by node: one more than its sample on the first level
    Bindings given;
    ExprList in_equations;
    int *observer_of; // by the study's reducer
    int first_level;
    AddedObserver *added; // by observer, from the first that is added
    int added_count;
} ObserverLayout;

static int sample_of(ObserverLayout *layout, ExprId id, int level) {
    SystemBuilder *builder = layout->builder;
    if (builder->system.samples.level_count <= level)
        builder->system.samples.level_count = level + 1;
    Bindings *outputs = &layout->outputs[level];
    if (level == layout->first_level) {
        int *known = index_table_entry(&layout->samples, layout->arena, id);
        if (*known > 0) return *known - 1;
        *known = builder->system.samples.count + 1;
    }
    for (int i = 0; level != layout->first_level && i < outputs->count; i++) {
        if (outputs->items[i].id == id) return outputs->items[i].slot;
    }
    *ARENA_PUSH(layout->arena, outputs->items, outputs->count) =
        (Binding){id, builder->system.samples.count};
    return builder->system.samples.count++;
}

static void give(ObserverLayout *layout, ExprId id, int slot) {
    *ARENA_PUSH(layout->arena, layout->given.items, layout->given.count) = (Binding){id, slot};
}

static Observer *keep_running(ObserverLayout *layout, const Node *integral) {
    Observer *observer = &layout->builder->system.observers[layout->observer_of[integral->index]];
    if (observer->running < 0) observer->running = layout->builder->system.samples.count++;
    observer->integral = integral->index;
    return observer;
}

// A signal that is taken at one moment is not sampled, but its integrals must be at hand.
static void keep_integrals_of(ObserverLayout *layout, ExprId signal) {
    const Graph *graph = layout->builder->graph;
    const ExprList nodes = expr_reachable(graph, layout->arena, &signal, 1, USES_INTEGRAL);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op == OP_INTEGRAL) keep_running(layout, node);
    }
}

static void find_level(ObserverLayout *layout, Observer *observer, ExprId signal) {
    SystemBuilder *builder = layout->builder;
    const ExprList nodes = expr_reachable(builder->graph, layout->arena, &signal, 1, USES_INTEGRAL);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &builder->graph->nodes[nodes.ids[i]];
        if (node->op == OP_INTEGRAL) {
            const Observer *inner = keep_running(layout, node);
            if (inner->channel.level >= observer->channel.level)
                observer->channel.level = inner->channel.level + 1;
            give(layout, nodes.ids[i], inner->running);
        }
        for (int k = 0; k < 3 && node->op != OP_ROW; k++) {
            const unsigned uses = expr_uses(builder->graph, node->operand[k]);
            if ((uses & USES_MOTION) && !(uses & (USES_INTEGRAL | USES_ROW))) {
                give(layout, node->operand[k], sample_of(layout, node->operand[k], 0));
            }
        }
    }
}

// A result may be, and so may a reaction.
static bool may_be_missing(const Graph *graph, ExprId constant) {
    Arena arena = {0};
    const ExprList nodes = expr_reachable(graph, &arena, &constant, 1, 0);
    bool may = false;
    for (int i = 0; i < nodes.count; i++) {
        may |= graph->nodes[nodes.ids[i]].op == OP_RESULT ||
               is_missing(graph->nodes[nodes.ids[i]].value);
    }
    arena_free(&arena);
    return may;
}

// The largest parts of a signal that are constant over the run and may be missing.
static void find_needs(ObserverLayout *layout, Observer *observer, ExprId signal) {
    SystemBuilder *builder = layout->builder;
    const ExprList moving = expr_reachable(builder->graph, layout->arena, &signal, 1, USES_MOTION);
    for (int i = -1; i < 3 * moving.count; i++) {
        const ExprId part =
            i < 0 ? signal : builder->graph->nodes[moving.ids[i / 3]].operand[i % 3];
        const unsigned uses = expr_uses(builder->graph, part);
        if (!(uses & (USES_MOTION | USES_ROW)) && may_be_missing(builder->graph, part)) {
            *ARENA_PUSH(layout->arena, observer->needs, observer->need_count) =
                frame_constant(&builder->frame, part);
        }
    }
}

static bool has_floor(const Graph *graph, Arena *arena, ExprId signal) {
    const ExprList nodes = expr_reachable(graph, arena, &signal, 1, USES_MOTION);
    for (int i = 0; i < nodes.count; i++) {
        if (graph->nodes[nodes.ids[i]].op == OP_FLOOR) return true;
    }
    return false;
}

static void follow(ObserverLayout *layout, Observer *observer, ExprId signal) {
    SystemBuilder *builder = layout->builder;
    Switches known = builder->guards;
    known.count = builder->system.switch_count;
    switches_lock(&known, builder->graph, &signal, 1, LOCK_KNOWN);
    const ReducerKind kind = observer->kind;
    if (kind != REDUCE_RECORD) {
        observer->guards =
            guard_signal(&builder->guards, builder->graph, signal, layout->in_equations,
                         kind == REDUCE_INTEGRAL, &observer->guard_count);
    }
    observer->of_size = kind == REDUCE_MAX && builder->graph->nodes[signal].op == OP_ABS;
    if (observer->of_size) signal = builder->graph->nodes[signal].operand[0];
    observer->sharp =
        kind == REDUCE_MAX && has_sharp_turns(builder->graph, signal, !observer->of_size);
    cheapen(builder->graph, &signal, 1,
            has_floor(builder->graph, layout->arena, signal) ? CHEAPEN_EXACTLY
                                                             : CHEAPEN_SEPARATELY);
    find_level(layout, observer, signal);
    const ExprId sides = observer->sharp ? sides_of_kinks(builder->graph, signal) : EXPR_NONE;
    observer->sides = sides == EXPR_NONE ? -1 : sample_of(layout, sides, 0);
    observer->channel.sample = sample_of(layout, signal, observer->channel.level);
}

// Slots of the record count as held states.
static void find_reads(ObserverLayout *layout, Observer *observer, ExprId signal) {
    const SystemBuilder *builder = layout->builder;
    const ExprList nodes = expr_reachable(builder->graph, layout->arena, &signal, 1, USES_MOTION);
    *ARENA_PUSH(layout->arena, observer->reads, observer->read_count) =
        (StatePlace){.held = true, .index = RUN_TIME};
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &builder->graph->nodes[nodes.ids[i]];
        if (node->op != OP_STATE && node->op != OP_MODE && node->op != OP_INTEGRAL) continue;
        const int index = node->op == OP_INTEGRAL
                              ? keep_running(layout, node)->accumulator + ACC_VALUE
                              : node->index;
        *ARENA_PUSH(layout->arena, observer->reads, observer->read_count) =
            (StatePlace){.held = node->op != OP_STATE, .index = index};
    }
}

static void add_observer(ObserverLayout *layout, const Reducer *reducer) {
    SystemBuilder *builder = layout->builder;
    ExprId signal = reducer->kind == REDUCE_COUNT ? EXPR_ZERO : reducer->signal;
    builder_adopt(builder, &signal, 1);
    *ARENA_PUSH(layout->arena, layout->added, layout->added_count) =
        (AddedObserver){reducer, signal};
    Observer *observer =
        ARENA_PUSH(layout->arena, builder->system.observers, builder->system.observer_count);
    *observer =
        (Observer){.kind = reducer->kind,
                   .owner = reducer->owner,
                   .result = reducer->result,
                   .event = reducer->event,
                   .channel = {-1, layout->first_level, builder_function(builder, &signal, 1)},
                   .running = -1,
                   .timed = reducer->timed,
                   .has_integrals = expr_uses(builder->graph, signal) & USES_INTEGRAL};
    observer->from = (WindowEdge){reducer->from.kind, reducer->from.event};
    observer->until = (WindowEdge){reducer->until.kind, reducer->until.event};
    find_needs(layout, observer, signal);
    if (reducer->kind == REDUCE_AT) {
        keep_integrals_of(layout, signal);
    } else if (reducer->kind != REDUCE_COUNT) {
        follow(layout, observer, signal);
    }
}

static ExprId edge_of_window(SystemBuilder *builder, const Moment *moment) {
    switch (moment->kind) {
    case MOMENT_TIME: return clock_since(builder->graph, builder->origin, moment->time);
    case MOMENT_START: return builder->frame.contents[RUN_START];
    default: return expr_const(builder->graph, INFINITY);
    }
}

static bool may_want_last_firing(const Graph *graph, const Moment *moment) {
    return moment->kind == MOMENT_EVENT &&
           !(expr_is_const(graph, moment->nth) && graph->nodes[moment->nth].value > 0);
}

static int accumulator_size(const Observer *observer) {
    switch (observer->kind) {
    case REDUCE_SETTLE: return ACC_SETTLE_SLOTS;
    case REDUCE_PERIOD: return ACC_PERIOD_SLOTS;
    case REDUCE_TURNS: return ACC_TURN_SLOTS;
    default: return observer->timed ? ACC_TIMED_SLOTS : ACC_SLOTS + observer->read_count;
    }
}

static void reserve_accumulator(ObserverLayout *layout, Observer *observer, AddedObserver added) {
    SystemBuilder *builder = layout->builder;
    const Reducer *reducer = added.reducer;
    if (reducer->kind == REDUCE_AT && may_want_last_firing(builder->graph, &reducer->from) &&
        !builder->model->fmu)
        find_reads(layout, observer, added.signal);
    observer->accumulator = frame_reserve(&builder->frame, accumulator_size(observer));
    ExprId *slots = &builder->frame.contents[observer->accumulator];
    slots[ACC_FROM] = edge_of_window(builder, &reducer->from);
    slots[ACC_UNTIL] =
        reducer->kind == REDUCE_AT ? slots[ACC_FROM] : edge_of_window(builder, &reducer->until);
    if (reducer->kind == REDUCE_AT && reducer->from.kind == MOMENT_EVENT)
        slots[ACC_VALUE] = reducer->from.nth;
    if (reducer->kind == REDUCE_MAX || reducer->kind == REDUCE_TURNS)
        slots[ACC_VALUE] = expr_const(builder->graph, -INFINITY);
    if (observer->timed) slots[ACC_FIRST_PEAK] = slots[ACC_VALUE];
    if (reducer->kind != REDUCE_INTEGRAL) slots[ACC_OTHER] = expr_const(builder->graph, NAN);
}

static void reserve_accumulators(ObserverLayout *layout) {
    const System *system = &layout->builder->system;
    Observer *first = system->observers + system->observer_count - layout->added_count;
    for (int i = 0; i < layout->added_count; i++) {
        reserve_accumulator(layout, &first[i], layout->added[i]);
    }
}

// A quotient at the top decides the mode, so it must round as written.
static bool must_be_exact(const Graph *graph, const Discontinuity *guard) {
    const Node *top = &graph->nodes[guard->signal];
    return guard->own.kind == SWITCH_FLOOR ||
           (top->op == OP_SUB && (graph->nodes[top->operand[0]].op == OP_DIV ||
                                  graph->nodes[top->operand[1]].op == OP_DIV));
}

// All guards are taken together, since nested ones share most of their signals.
static void sample_guards(ObserverLayout *layout) {
    SystemBuilder *builder = layout->builder;
    const int count = builder->guards.count;
    ExprId *loose = ARENA_NEW(layout->arena, ExprId, 2 * count);
    ExprId *exact = loose + count;
    for (int i = 0; i < count; i++) {
        const Discontinuity *guard = &builder->guards.items[i];
        loose[i] = exact[i] = EXPR_NONE;
        if (guard->own.role != ROLE_TIMED)
            (must_be_exact(builder->graph, guard) ? exact : loose)[i] = guard->signal;
    }
    const bool *sharp = find_sharp_signals(builder->graph, layout->arena, loose, 2 * count);
    cheapen(builder->graph, loose, count, CHEAPEN_SEPARATELY);
    cheapen(builder->graph, exact, count, CHEAPEN_EXACTLY);
    for (int i = 0; i < count; i++) {
        Discontinuity *guard = &builder->guards.items[i];
        if (guard->own.role == ROLE_TIMED) continue;
        ExprId signal = loose[i] != EXPR_NONE ? loose[i] : exact[i];
        // An FMU may hide a kink in any switch.
        const bool hides = builder->model->fmu && i < builder->system.switch_count;
        guard->own.sharp = guard->own.role != ROLE_KINK && (hides || sharp[i] || sharp[count + i]);
        if (guard->own.while_resting)
            signal = only_while_resting(builder->graph, signal, guard->own.while_resting);
        guard->own.channel.sample = sample_of(layout, signal, 0);
        if (guard->own.kind == SWITCH_FIND && !builder->graph->columns[guard->column].numbers) {
            guard->own.cells = frame_column(&builder->frame, builder->graph, guard->column);
        }
    }
}

static void build_wanted(SystemBuilder *builder) {
    Graph *graph = builder->graph;
    System *system = &builder->system;
    system->wanted = (RunFunction){0};
    ExprId any = EXPR_ZERO;
    for (int i = 0; i < system->observer_count; i++) {
        const Observer *observer = &system->observers[i];
        if (observer->need_count == 0) return;
        ExprId all = EXPR_ONE;
        for (int k = 0; k < observer->need_count; k++) {
            const ExprId need = builder->frame.contents[observer->needs[k]];
            all = expr_mul(graph, all, expr_unary(graph, OP_EXISTS, need));
        }
        any = expr_add(graph, any, all);
    }
    system->wanted = builder_function(builder, &any, 1);
}

void build_observers(SystemBuilder *builder, int pass, const Reducer *extra, int extra_count) {
    const Study *study = builder->study;
    Arena *arena = builder->frame.arena;
    ObserverLayout layout = {.builder = builder,
                             .arena = arena,
                             // Each integral can add one level.
                             .outputs = ARENA_NEW(arena, Bindings, study->reducer_count + 1),
                             .observer_of = ARENA_NEW(arena, int, study->reducer_count)};
    layout.in_equations =
        expr_reachable(builder->graph, arena, builder->rates, builder->system.size, USES_STATE);
    builder->guards.for_measures = true;
    builder->guards.model_count = builder->system.switch_count;
    builder->system.observers = NULL;
    builder->system.observer_count = builder->system.samples.level_count =
        builder->system.samples.count = 0;
    for (int i = 0; i < study->reducer_count; i++) {
        const Reducer *reducer = &study->reducers[i];
        if (reducer->pass != pass || (reducer->only_for_traces && !extra)) continue;
        layout.observer_of[i] = builder->system.observer_count;
        add_observer(&layout, reducer);
    }
    for (int i = 0; i < extra_count; i++) {
        add_observer(&layout, &extra[i]);
    }
    sample_guards(&layout);
    builder->system.integral_count = study->reducer_count;

    builder->system.samples.kernels =
        arena_alloc(arena, (size_t)builder->system.samples.level_count, sizeof(Kernel *));
    for (int level = 0; level < builder->system.samples.level_count; level++) {
        builder->system.samples.kernels[level] = builder_kernel(
            builder, layout.outputs[level], level > 0 ? layout.given : (Bindings){0});
    }
    build_excerpts(builder, layout.outputs, layout.observer_of);
    builder->system.record.kernel_slots = builder->frame.size;
    for (int i = 0; i < builder->guards.count; i++) {
        Switch *own = &builder->guards.items[i].own;
        if (own->role == ROLE_JUMP) own->bounds = frame_reserve(&builder->frame, BOUND_SLOTS);
    }
    reserve_accumulators(&layout);
    build_switches(builder);
    build_wanted(builder);
}

// Whether it needs neither a guard nor a running integral, which only the first levels have.
static bool stands_alone(const SystemBuilder *builder, const Reducer *reducer) {
    if (reducer->kind == REDUCE_COUNT) return true;
    return (reducer->kind == REDUCE_AT || reducer->kind == REDUCE_RECORD) &&
           !(expr_uses(builder->graph, reducer->signal) & USES_INTEGRAL);
}

bool extend_observers(SystemBuilder *builder, int pass, const Reducer *extra, int extra_count) {
    const Study *study = builder->study;
    Arena *arena = builder->frame.arena;
    const Reducer **added = NULL;
    int added_count = 0;
    for (int i = -study->reducer_count; i < extra_count; i++) {
        const Reducer *reducer = i < 0 ? &study->reducers[study->reducer_count + i] : &extra[i];
        if (i < 0 && (reducer->pass != pass || !reducer->only_for_traces)) continue;
        if (!stands_alone(builder, reducer)) return false;
        *ARENA_PUSH(arena, added, added_count) = reducer;
    }
    const System before = builder->system;
    ObserverLayout layout = {.builder = builder,
                             .arena = arena,
                             .observer_of = ARENA_NEW(arena, int, study->reducer_count),
                             .first_level = before.samples.level_count};
    builder->system.observers = NULL;
    builder->system.observer_count = 0;
    builder->system.samples.trace_level = before.samples.level_count;
    builder->system.samples.level_count++;
    layout.outputs = ARENA_NEW(arena, Bindings, builder->system.samples.level_count);
    for (int i = 0; i < before.observer_count; i++) {
        *ARENA_PUSH(arena, builder->system.observers, builder->system.observer_count) =
            before.observers[i];
    }
    for (int i = 0; i < added_count; i++) {
        add_observer(&layout, added[i]);
    }
    if (layout.outputs[before.samples.level_count].count == 0)
        builder->system.samples.level_count--;
    builder->system.samples.kernels =
        arena_alloc(arena, (size_t)builder->system.samples.level_count, sizeof(Kernel *));
    for (int level = 0; level < builder->system.samples.level_count; level++) {
        builder->system.samples.kernels[level] =
            level < before.samples.level_count
                ? before.samples.kernels[level]
                : builder_kernel(builder, layout.outputs[level], (Bindings){0});
    }
    builder->system.record.kernel_slots = builder->frame.size;
    reserve_accumulators(&layout);
    return true;
}
