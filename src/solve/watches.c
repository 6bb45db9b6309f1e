// Lays out the signals that are sampled in every step, and builds their kernels.
//
// A signal that contains running integrals can be sampled only after them, so kernels come in
// levels. Level 0 also hands on the parts of later signals that need no integral.
#include "kernel/cheapen.h"
#include "solve/lookouts.h"
#include "solve/problem.h"

#include <math.h>

typedef struct Layout {
    Problem *problem;
    Arena *arena;
    Bindings *outputs;  // by level
    IndexTable samples; // by node: one more than its sample on the first level
    Bindings given;
    ExprList in_equations;
    int *watch_of; // by the study's reducer
    int first_level;
} Layout;

static int sample_of(Layout *layout, ExprId id, int level) {
    Problem *problem = layout->problem;
    while (problem->level_count <= level) {
        (void)ARENA_PUSH(layout->arena, layout->outputs, problem->level_count);
    }
    Bindings *outputs = &layout->outputs[level];
    if (level == layout->first_level) {
        int *known = index_table_entry(&layout->samples, layout->arena, id);
        if (*known > 0) return *known - 1;
        *known = problem->sample_count + 1;
    }
    for (int i = 0; level != layout->first_level && i < outputs->count; i++) {
        if (outputs->items[i].id == id) return outputs->items[i].slot;
    }
    *ARENA_PUSH(layout->arena, outputs->items, outputs->count) =
        (Binding){id, problem->sample_count};
    return problem->sample_count++;
}

static void give(Layout *layout, ExprId id, int slot) {
    *ARENA_PUSH(layout->arena, layout->given.items, layout->given.count) = (Binding){id, slot};
}

static Watch *keep_running(Layout *layout, const Node *integral) {
    Watch *watch = &layout->problem->watches[layout->watch_of[integral->index]];
    if (watch->running < 0) watch->running = layout->problem->sample_count++;
    return watch;
}

// A signal that is taken at one moment is not sampled, but its integrals must be at hand.
static void keep_integrals_of(Layout *layout, ExprId signal) {
    const Graph *graph = layout->problem->graph;
    const ExprList nodes = expr_reachable(graph, layout->arena, &signal, 1, USES_INTEGRAL);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &graph->nodes[nodes.ids[i]];
        if (node->op == OP_INTEGRAL) keep_running(layout, node);
    }
}

static void find_level(Layout *layout, Watch *watch, ExprId signal) {
    Problem *problem = layout->problem;
    const ExprList nodes = expr_reachable(problem->graph, layout->arena, &signal, 1, USES_INTEGRAL);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &problem->graph->nodes[nodes.ids[i]];
        if (node->op == OP_INTEGRAL) {
            const Watch *inner = keep_running(layout, node);
            if (inner->level >= watch->level) watch->level = inner->level + 1;
            give(layout, nodes.ids[i], inner->running);
        }
        for (int k = 0; k < 3 && node->op != OP_ROW; k++) {
            const unsigned uses = expr_uses(problem->graph, node->operand[k]);
            if ((uses & USES_MOTION) && !(uses & (USES_INTEGRAL | USES_ROW))) {
                give(layout, node->operand[k], sample_of(layout, node->operand[k], 0));
            }
        }
    }
}

// The largest parts of a signal that are constant over the run and use results.
static void find_needs(Layout *layout, Watch *watch) {
    Problem *problem = layout->problem;
    const ExprList moving =
        expr_reachable(problem->graph, layout->arena, &watch->signal, 1, USES_MOTION);
    for (int i = -1; i < 3 * moving.count; i++) {
        const ExprId part =
            i < 0 ? watch->signal : problem->graph->nodes[moving.ids[i / 3]].operand[i % 3];
        const unsigned uses = expr_uses(problem->graph, part);
        if ((uses & USES_RESULT) && !(uses & (USES_MOTION | USES_ROW))) {
            *ARENA_PUSH(layout->arena, watch->needs, watch->need_count) =
                frame_constant(&problem->frame, part);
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

static void follow(Layout *layout, Watch *watch) {
    Problem *problem = layout->problem;
    ExprId signal = watch->signal;
    Switches known = problem->guards;
    known.count = problem->switch_count;
    switches_lock(&known, problem->graph, &signal, 1, LOCK_KNOWN);
    const ReducerKind kind = watch->reducer->kind;
    if (kind != REDUCE_RECORD) {
        watch->guards =
            switches_in_signal(&problem->guards, problem->graph, signal, layout->in_equations,
                               kind == REDUCE_INTEGRAL, &watch->guard_count);
    }
    watch->of_size = kind == REDUCE_MAX && problem->graph->nodes[signal].op == OP_ABS;
    if (watch->of_size) signal = problem->graph->nodes[signal].operand[0];
    watch->sharp = kind == REDUCE_MAX && has_sharp_turns(problem->graph, signal, !watch->of_size);
    cheapen(problem->graph, &signal, 1,
            has_floor(problem->graph, layout->arena, signal) ? CHEAPEN_EXACTLY
                                                             : CHEAPEN_SEPARATELY);
    find_level(layout, watch, signal);
    const ExprId sides = watch->sharp ? sides_of_kinks(problem->graph, signal) : EXPR_NONE;
    watch->sides = sides == EXPR_NONE ? -1 : sample_of(layout, sides, 0);
    watch->sample = sample_of(layout, signal, watch->level);
}

static void add_watch(Layout *layout, const Reducer *reducer) {
    Problem *problem = layout->problem;
    Watch *watch = ARENA_PUSH(layout->arena, problem->watches, problem->watch_count);
    *watch = (Watch){.reducer = reducer,
                     .signal = reducer->signal,
                     .sample = -1,
                     .running = -1,
                     .level = layout->first_level};
    if (reducer->kind == REDUCE_COUNT) watch->signal = EXPR_ZERO;
    problem_adopt(problem, &watch->signal, 1);
    find_needs(layout, watch);
    if (reducer->kind == REDUCE_AT) {
        keep_integrals_of(layout, watch->signal);
    } else if (reducer->kind != REDUCE_COUNT) {
        follow(layout, watch);
    }
}

static ExprId edge_of_window(Problem *problem, const Moment *moment) {
    switch (moment->kind) {
    case MOMENT_TIME: return moment->time;
    case MOMENT_START: return problem->frame.contents[RUN_START];
    default: return expr_const(problem->graph, INFINITY);
    }
}

static void reserve_tally(Problem *problem, Watch *watch) {
    const Reducer *reducer = watch->reducer;
    const bool crossings = reducer->kind == REDUCE_PERIOD || reducer->kind == REDUCE_SETTLE;
    watch->tally = frame_reserve(&problem->frame, crossings ? TALLY_CROSSING_SLOTS : TALLY_SLOTS);
    ExprId *slots = &problem->frame.contents[watch->tally];
    slots[TALLY_FROM] = edge_of_window(problem, &reducer->from);
    slots[TALLY_UNTIL] =
        reducer->kind == REDUCE_AT ? slots[TALLY_FROM] : edge_of_window(problem, &reducer->until);
    if (reducer->kind == REDUCE_MAX) slots[TALLY_VALUE] = expr_const(problem->graph, -INFINITY);
    if (reducer->kind != REDUCE_INTEGRAL) slots[TALLY_OTHER] = expr_const(problem->graph, NAN);
}

static void sample_guards(Layout *layout) {
    Problem *problem = layout->problem;
    for (int i = 0; i < problem->guards.count; i++) {
        Switch *guard = &problem->guards.items[i];
        ExprId signal = guard->signal;
        guard->sharp = has_sharp_turns(problem->graph, signal, false);
        // A quotient at the top decides the mode, so it must round as written.
        const Node top = problem->graph->nodes[signal];
        const bool exact =
            guard->kind == SWITCH_FLOOR ||
            (top.op == OP_SUB && (problem->graph->nodes[top.operand[0]].op == OP_DIV ||
                                  problem->graph->nodes[top.operand[1]].op == OP_DIV));
        cheapen(problem->graph, &signal, 1, exact ? CHEAPEN_EXACTLY : CHEAPEN_SEPARATELY);
        guard->sample = sample_of(layout, signal, 0);
        if (guard->kind == SWITCH_FIND && !problem->graph->columns[guard->column].numbers) {
            guard->cells = frame_column(&problem->frame, problem->graph, guard->column);
        }
    }
}

void problem_build_watches(Problem *problem, int pass, const Reducer *extra, int extra_count) {
    const Study *study = problem->study;
    Arena *arena = problem->frame.arena;
    Layout layout = {.problem = problem,
                     .arena = arena,
                     .watch_of = ARENA_NEW(arena, int, study->reducer_count)};
    layout.in_equations =
        expr_reachable(problem->graph, arena, problem->rates, problem->size, USES_STATE);
    problem->watches = NULL;
    problem->watch_count = problem->level_count = problem->sample_count = 0;
    for (int i = 0; i < study->reducer_count; i++) {
        const Reducer *reducer = &study->reducers[i];
        if (reducer->pass != pass || (reducer->only_for_traces && !extra)) continue;
        layout.watch_of[i] = problem->watch_count;
        add_watch(&layout, reducer);
    }
    for (int i = 0; i < extra_count; i++) {
        add_watch(&layout, &extra[i]);
    }
    sample_guards(&layout);

    problem->sample_kernels = arena_alloc(arena, (size_t)problem->level_count, sizeof(Kernel *));
    for (int level = 0; level < problem->level_count; level++) {
        problem->sample_kernels[level] = problem_kernel(problem, layout.outputs[level],
                                                        level > 0 ? layout.given : (Bindings){0});
    }
    problem->kernel_slots = problem->frame.size;
    for (int i = 0; i < problem->guards.count; i++) {
        problem->guards.items[i].bounds = frame_reserve(&problem->frame, BOUND_SLOTS);
    }
    for (int i = 0; i < problem->watch_count; i++) {
        reserve_tally(problem, &problem->watches[i]);
    }
}

// Whether it needs neither a guard nor a running integral, which only the first levels have.
static bool stands_alone(const Problem *problem, const Reducer *reducer) {
    if (reducer->kind == REDUCE_COUNT) return true;
    return (reducer->kind == REDUCE_AT || reducer->kind == REDUCE_RECORD) &&
           !(expr_uses(problem->graph, reducer->signal) & USES_INTEGRAL);
}

bool problem_extend_watches(Problem *problem, int pass, const Reducer *extra, int extra_count) {
    const Study *study = problem->study;
    Arena *arena = problem->frame.arena;
    const Reducer **added = NULL;
    int added_count = 0;
    for (int i = -study->reducer_count; i < extra_count; i++) {
        const Reducer *reducer = i < 0 ? &study->reducers[study->reducer_count + i] : &extra[i];
        if (i < 0 && (reducer->pass != pass || !reducer->only_for_traces)) continue;
        if (!stands_alone(problem, reducer)) return false;
        *ARENA_PUSH(arena, added, added_count) = reducer;
    }
    const Problem before = *problem;
    Layout layout = {.problem = problem,
                     .arena = arena,
                     .watch_of = ARENA_NEW(arena, int, study->reducer_count),
                     .first_level = before.level_count};
    problem->watches = NULL;
    problem->watch_count = 0;
    problem->trace_level = before.level_count;
    problem->level_count++;
    layout.outputs = ARENA_NEW(arena, Bindings, problem->level_count);
    for (int i = 0; i < before.watch_count; i++) {
        *ARENA_PUSH(arena, problem->watches, problem->watch_count) = before.watches[i];
    }
    for (int i = 0; i < added_count; i++) {
        add_watch(&layout, added[i]);
    }
    if (layout.outputs[before.level_count].count == 0) problem->level_count--;
    problem->sample_kernels = arena_alloc(arena, (size_t)problem->level_count, sizeof(Kernel *));
    for (int level = 0; level < problem->level_count; level++) {
        problem->sample_kernels[level] =
            level < before.level_count
                ? before.sample_kernels[level]
                : problem_kernel(problem, layout.outputs[level], (Bindings){0});
    }
    problem->kernel_slots = problem->frame.size;
    for (int i = 0; i < added_count; i++) {
        reserve_tally(problem, &problem->watches[before.watch_count + i]);
    }
    return true;
}
