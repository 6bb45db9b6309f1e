// Reducers, and the pass over the motion in which each can be taken.
#include "expr/walk.h"
#include "read/formula/quantity.h"
#include "read/model/build.h"
#include "read/study/stages.h"

enum { MAX_PASSES = 32, MAX_REDUCERS = 100000 };

// What a reducer asks of its pass.
typedef struct Needs {
    int earliest;
    bool linear;
} Needs;

Window window_whole_run(void) {
    return (Window){{MOMENT_START, EXPR_NONE, -1, EXPR_NONE},
                    {MOMENT_END, EXPR_NONE, -1, EXPR_NONE}};
}

int reader_new_results(Reader *reader, int count) {
    Study *study = reader->study;
    for (int i = 0; i < count; i++) {
        *ARENA_PUSH(&study->arena, reader->result_passes, study->result_count) = -1;
    }
    return study->result_count - count;
}

static bool same_moment(Moment a, Moment b) {
    return a.kind == b.kind && a.time == b.time && a.event == b.event && a.nth == b.nth;
}

// Until a pass is chosen, an INTEGRAL leaf is numbered by this list and not by its reducer.
ExprId reader_running_integral(Reader *reader, ExprId signal, Window window) {
    Lowerer *lowerer = &reader->lowerer;
    for (int i = 0; i < reader->integral_count; i++) {
        const Window known = reader->integral_windows[i];
        if (lowerer->integrands[i] == signal && same_moment(known.from, window.from) &&
            same_moment(known.until, window.until)) {
            return expr_leaf(lowerer->graph, OP_INTEGRAL, i);
        }
    }
    int count = reader->integral_count;
    *ARENA_PUSH(lowerer->arena, lowerer->integrands, count) = signal;
    *ARENA_PUSH(lowerer->arena, reader->integral_windows, reader->integral_count) = window;
    return expr_leaf(lowerer->graph, OP_INTEGRAL, count - 1);
}

static ExprId condition_of(const Reader *reader, int event) {
    return event >= 0 ? reader->study->model->events[event].condition : EXPR_NONE;
}

// Marks the running integrals that are needed. They only ever use earlier ones.
static void add_needs(const Reader *reader, ExprId signal, Window window, Needs *needs,
                      bool *integrals) {
    const Graph *graph = reader->lowerer.graph;
    const ExprId roots[] = {signal,
                            window.from.time,
                            window.from.nth,
                            window.until.time,
                            window.until.nth,
                            condition_of(reader, window.from.event),
                            condition_of(reader, window.until.event)};
    const unsigned leaves =
        USES_RESULT | USES_INTEGRAL | (reader->linear_model ? USES_STATE | USES_RATE : 0U);
    Arena scratch = {0};
    const ExprList nodes =
        expr_reachable(graph, &scratch, roots, sizeof roots / sizeof *roots, leaves);
    for (int i = 0; i < nodes.count; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        if (node.op == OP_INTEGRAL) integrals[node.index] = true;
        if (node.op == OP_RESULT && reader->result_passes[node.index] >= needs->earliest)
            needs->earliest = reader->result_passes[node.index] + 1;
        if ((node.op == OP_STATE || node.op == OP_RATE) &&
            node.index >= reader->study->model->state_count)
            needs->linear = true;
    }
    arena_free(&scratch);
}

static int pass_for(Reader *reader, Needs needs) {
    Study *study = reader->study;
    const Model *model = needs.linear ? reader->linear_model : study->model;
    for (int pass = needs.earliest; pass < study->pass_count; pass++) {
        if (study->passes[pass].model == model) return pass;
    }
    if (study->pass_count == MAX_PASSES) {
        const Symbol *measure = reader->lowerer.current;
        lower_error(&reader->lowerer, measure ? measure->key.span : (Span){0},
                    "the measures build on each other so deeply that a run would be solved more "
                    "than %d times",
                    MAX_PASSES);
        return 0;
    }
    *ARENA_PUSH(&study->arena, study->passes, study->pass_count) = (Pass){model};
    return study->pass_count - 1;
}

// Gives the reducer's index.
static int share_reducer(Reader *reader, Reducer reducer) {
    Study *study = reader->study;
    const Moment from = reducer.from;
    const Moment until = reducer.until;
    const char *key =
        arena_printf(&study->arena, "%d %d %d %d|%d %d %d %d|%d %d %d %d", (int)reducer.kind,
                     reducer.signal, reducer.event, reducer.pass, (int)from.kind, from.time,
                     from.event, from.nth, (int)until.kind, until.time, until.event, until.nth);
    const int *known = names_find(&reader->shared_reducers, key);
    if (known) return *known;
    const Symbol *current = reader->lowerer.current;
    const bool in_measure = current && current->kind == SYMBOL_MEASURE;
    if (study->reducer_count == MAX_REDUCERS) {
        lower_error(&reader->lowerer, in_measure ? current->key.span : (Span){0},
                    "the study takes more than the limit of %d values from a run", MAX_REDUCERS);
    }
    reducer.owner =
        in_measure ? arena_printf(&study->arena, "measure '%s'", current->name) : reader->owner;
    reducer.only_for_traces = reader->for_traces;
    reducer.result = reader_new_results(reader, 2);
    reader->result_passes[reducer.result] = reader->result_passes[reducer.result + 1] =
        reducer.pass;
    names_put(&study->arena, &reader->shared_reducers, key,
              arena_copy(&study->arena, &study->reducer_count, 1, sizeof(int)));
    *ARENA_PUSH(&study->arena, study->reducers, study->reducer_count) = reducer;
    return study->reducer_count - 1;
}

static ExprId finished_signal(Reader *reader, ExprId signal, const ExprId *integrals) {
    Lowerer *lowerer = &reader->lowerer;
    if (expr_uses(lowerer->graph, signal) & USES_INTEGRAL)
        expr_substitute(lowerer->graph, &signal, 1, OP_INTEGRAL, integrals);
    return model_guard_tables(lowerer, signal);
}

// Chooses the pass for a signal, and adds the running integrals that it uses to that pass.
static int place_signal(Reader *reader, ExprId *signal, int event, Window window) {
    Lowerer *lowerer = &reader->lowerer;
    Arena scratch = {0};
    bool *needed = ARENA_NEW(&scratch, bool, reader->integral_count);
    ExprId *leaves = ARENA_NEW(&scratch, ExprId, reader->integral_count);
    Needs needs = {0};
    add_needs(reader, *signal, window, &needs, needed);
    if (event >= 0) add_needs(reader, condition_of(reader, event), window, &needs, needed);
    for (int i = reader->integral_count - 1; i >= 0; i--) {
        if (needed[i])
            add_needs(reader, lowerer->integrands[i], reader->integral_windows[i], &needs, needed);
    }
    const int pass = pass_for(reader, needs);
    for (int i = 0; i < reader->integral_count; i++) {
        if (!needed[i]) continue;
        const Reducer integral = {.kind = REDUCE_INTEGRAL,
                                  .signal = finished_signal(reader, lowerer->integrands[i], leaves),
                                  .event = -1,
                                  .from = reader->integral_windows[i].from,
                                  .until = reader->integral_windows[i].until,
                                  .pass = pass};
        leaves[i] = expr_leaf(lowerer->graph, OP_INTEGRAL, share_reducer(reader, integral));
    }
    *signal = finished_signal(reader, *signal, leaves);
    arena_free(&scratch);
    return pass;
}

static Reducer *add_reducer(Reader *reader, ReducerKind kind, ExprId signal, int event,
                            Window window) {
    const int pass = place_signal(reader, &signal, event, window);
    const int index = share_reducer(reader, (Reducer){.kind = kind,
                                                      .signal = signal,
                                                      .event = event,
                                                      .from = window.from,
                                                      .until = window.until,
                                                      .pass = pass});
    return &reader->study->reducers[index];
}

int reader_add_reducer(Reader *reader, ReducerKind kind, ExprId signal, int event, Window window) {
    if (reader->lowerer.failed) return RESULT_OUTCOME;
    return add_reducer(reader, kind, signal, event, window)->result;
}

ExprId reader_reduce(Reader *reader, ReducerKind kind, ExprId signal, Window window, int which) {
    if (reader->lowerer.failed) return EXPR_ZERO;
    Reducer *reducer = add_reducer(reader, kind, signal, -1, window);
    reducer->timed |= kind == REDUCE_MAX && which == 1;
    return expr_leaf(reader->lowerer.graph, OP_RESULT, reducer->result + which);
}

Scope scope_of_results(const Scope *scope) {
    Scope results = *scope;
    results.realm = REALM_RESULTS;
    return results;
}

Value reader_lower_signal(Reader *reader, const Scope *scope, const Tree *tree) {
    Scope signal = *scope;
    signal.realm = REALM_SIGNAL;
    return lower(&reader->lowerer, &signal, tree);
}

// The signals that a loop makes have one text, and are told apart by their indices.
static const char *signal_name(Arena *arena, const Tree *tree) {
    const char *instance = tree->span.source ? tree->span.source->instance_name : NULL;
    int primes = 0;
    const Tree *bare = tree_unprimed(tree, &primes);
    if (!instance) return span_text(arena, tree->span);
    if (bare->kind == TREE_NAME)
        return arena_printf(arena, "%s%.*s", bare->name, primes, "''''''''");
    return arena_printf(arena, "%s %s", span_text(arena, tree->span), instance);
}

Signal reader_signal(Reader *reader, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    const Value value = lower_in(lowerer, REALM_SIGNAL, tree);
    Signal signal = {signal_name(lowerer->arena, tree), value_unit(lowerer, value), value.id, 0};
    if (!lowerer->failed) signal.pass = place_signal(reader, &signal.value, -1, window_whole_run());
    return signal;
}
