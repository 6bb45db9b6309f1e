// The part of a run that a measure function looks at, and the events that mark it.
#include "base/missing.h"
#include "expr/walk.h"
#include "model/late_clock.h"
#include "read/formula/quantity.h"
#include "read/model/build.h"
#include "read/study/stages.h"

Value time_value(const Reader *reader, ExprId id) {
    return (Value){
        .id = id, .dimension = time_dimension(&reader->lowerer, 1), .unit = &UNIT_SECOND};
}

Value clock_value(const Reader *reader, ExprId result) {
    return time_value(reader, expr_add(reader->lowerer.graph, reader->study->origin, result));
}

static void shift(const Study *study, ExprId *formula) {
    clock_shift(study->model, study->model->graph, study->origin, formula, 1);
}

static void shift_check(const Study *study, Check *check) {
    ExprId *formulas[] = {&check->condition, &check->where, &check->margin, &check->value,
                          &check->reference};
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++) {
        shift(study, formulas[i]);
    }
    for (int i = 0; i < check->part_count; i++) {
        shift_check(study, &check->parts[i]);
    }
}

void shift_results(Reader *reader) {
    Study *study = reader->study;
    for (int i = 0; i < study->measure_count; i++) {
        shift(study, &study->measures[i].value);
    }
    for (int i = 0; i < study->check_count; i++) {
        shift_check(study, &study->checks[i]);
    }
    for (int i = 0; i < study->axis_count; i++) {
        shift(study, &study->axes[i].objective);
        shift(study, &study->axes[i].where);
        shift(study, &study->axes[i].margin);
    }
}

static bool may_be_condition(const Lowerer *lowerer, const Tree *tree) {
    switch (tree->kind) {
    case TREE_NAME: return names_find(&lowerer->values, tree->name) != NULL;
    case TREE_CALL: return names_find(&lowerer->functions, tree->name) != NULL;
    case TREE_MEMBER:
    case TREE_NOT:
    case TREE_COMPARE:
    case TREE_AND:
    case TREE_OR: return true;
    default: return false;
    }
}

// x > 0.9*final(x) does not hold in the pass that finds final(x), nor if that stays missing.
static ExprId once_known(Reader *reader, ExprId condition, Span span) {
    Graph *graph = reader->lowerer.graph;
    Arena scratch = {0};
    const ExprList nodes =
        expr_reachable(graph, &scratch, &condition, 1, USES_RESULT | USES_MOTION);
    for (int i = 0; i < nodes.count; i++) {
        const Node node = graph->nodes[nodes.ids[i]];
        const bool is_twin = (node.op == OP_STATE || node.op == OP_RATE) &&
                             node.index >= reader->study->model->state_count;
        if (is_twin || node.op == OP_INTEGRAL) {
            lower_error(&reader->lowerer, span, "a condition in place of an event cannot use %s",
                        is_twin ? "linear(...)"
                                : "a running integral; make that a state, as in E' = P");
        }
        if (node.op != OP_RESULT) continue;
        condition =
            expr_binary(graph, OP_AND, expr_unary(graph, OP_EXISTS, nodes.ids[i]), condition);
    }
    arena_free(&scratch);
    return condition;
}

static int event_for(Reader *reader, ExprId written, Span span) {
    Lowerer *lowerer = &reader->lowerer;
    Model *model = lowerer->model;
    const char *key = arena_printf(lowerer->arena, "%d", written);
    const int *known = names_find(&reader->conditions, key);
    if (known) return *known;
    check_trigger(lowerer, written, span);
    const char *instance = span.source->instance_name;
    const int event = lower_add_event(
        lowerer,
        (Event){.name = arena_printf(lowerer->arena, "(%s)%s%s", span_text(lowerer->arena, span),
                                     instance ? " " : "", instance ? instance : ""),
                .condition = once_known(reader, model_guard_tables(lowerer, written), span),
                .period = EXPR_NONE,
                .first = EXPR_NONE});
    names_put(lowerer->arena, &reader->conditions, key,
              arena_copy(lowerer->arena, &event, 1, sizeof event));
    if (reader->linear_model) {
        reader->linear_model->events = model->events;
        reader->linear_model->event_count = model->event_count;
    }
    return event;
}

int find_event(Reader *reader, const Scope *scope, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    if (tree->kind == TREE_NAME && names_find(&lowerer->events, tree->name))
        return lower_need_event(lowerer, tree);
    if (!may_be_condition(lowerer, tree)) return -1;
    const Value value = reader_lower_signal(reader, scope, tree);
    const bool moves = (expr_uses(lowerer->graph, value.id) & USES_MOTION) != 0;
    return value.is_truth && moves && !lowerer->failed ? event_for(reader, value.id, tree->span)
                                                       : -1;
}

int need_event(Reader *reader, const Scope *scope, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    const int event = find_event(reader, scope, tree);
    if (event >= 0) return event;
    if (tree->kind == TREE_NAME && !names_find(&lowerer->values, tree->name))
        return lower_need_event(lowerer, tree);
    lower_error(
        lowerer, tree->span,
        "expected the name of an event from [events], or a condition on the motion, such as "
        "x > 0");
    return -1;
}

Moment event_moment(int event, ExprId nth) {
    return (Moment){MOMENT_EVENT, EXPR_NONE, event, nth};
}

Moment read_moment(Reader *reader, const Scope *scope, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    const int event = find_event(reader, scope, tree);
    if (event >= 0) return event_moment(event, EXPR_ONE);
    if (tree_is_name(tree, "end")) return window_whole_run().until;
    if (tree_is_name(tree, "start") && !names_find(&lowerer->values, "start"))
        return window_whole_run().from;
    const Scope results = scope_of_results(scope);
    const Value time =
        lower_given(lowerer, &results, tree, time_value(reader, EXPR_ZERO), "the time");
    return (Moment){MOMENT_TIME, time.id, -1, EXPR_NONE};
}

Window reader_window(Reader *reader, const Scope *scope, const Tree *call) {
    Window window = window_whole_run();
    const Tree *from = tree_keyword(call, "from");
    const Tree *until = tree_keyword(call, "until");
    if (from) window.from = read_moment(reader, scope, from);
    if (until) window.until = read_moment(reader, scope, until);
    if (window.from.kind == MOMENT_TIME && window.until.kind == MOMENT_TIME &&
        expr_binary(reader->lowerer.graph, OP_LESS, window.until.time, window.from.time) ==
            EXPR_ONE) {
        lower_error(&reader->lowerer, call->span, "this window ends before it starts");
    }
    return window;
}

ExprId value_at(Reader *reader, ExprId signal, Moment moment) {
    const Window window = {moment, window_whole_run().until};
    if (reader->lowerer.graph->nodes[signal].op == OP_TIME)
        return clock_value(reader, reader_reduce(reader, REDUCE_AT, EXPR_ZERO, window, 1)).id;
    return reader_reduce(reader, REDUCE_AT, signal, window, 0);
}

// Since the origin.
ExprId time_at(Reader *reader, Moment moment) {
    return reader_reduce(reader, REDUCE_AT, EXPR_ZERO, (Window){moment, window_whole_run().until},
                         1);
}

ExprId missing_unless(Graph *graph, ExprId condition, ExprId value) {
    return expr_select(graph, condition, value, expr_const(graph, missing_value()));
}

// The signal (0) or the time (1) at the window's end, which is the run's if the closing event never
// fires.
ExprId at_close(Reader *reader, ExprId signal, Window window, int which) {
    Graph *graph = reader->lowerer.graph;
    const Moment end = window_whole_run().until;
    if (which == 0 && graph->nodes[signal].op == OP_TIME)
        return clock_value(reader, at_close(reader, EXPR_ZERO, window, 1)).id;
    const ExprId value =
        reader_reduce(reader, REDUCE_AT, signal, (Window){window.until, end}, which);
    if (window.until.kind != MOMENT_EVENT) return value;
    const ExprId fired = expr_unary(graph, OP_EXISTS, time_at(reader, window.until));
    return expr_select(graph, fired, value,
                       reader_reduce(reader, REDUCE_AT, signal, (Window){end, end}, which));
}

ExprId only_within(Reader *reader, Window window, ExprId time, ExprId value) {
    Graph *graph = reader->lowerer.graph;
    const ExprId opened = expr_binary(graph, OP_LESS_EQUAL, time_at(reader, window.from), time);
    const ExprId open =
        expr_binary(graph, OP_LESS_EQUAL, time, at_close(reader, EXPR_ZERO, window, 1));
    return missing_unless(graph, expr_binary(graph, OP_AND, opened, open), value);
}

ExprId reader_unless_instant(Reader *reader, Window window, ExprId value) {
    Graph *graph = reader->lowerer.graph;
    const Study *study = reader->study;
    const ExprId opens = window.from.kind == MOMENT_START
                             ? clock_since(graph, study->origin, study->solver.start)
                             : time_at(reader, window.from);
    const ExprId closes = at_close(reader, EXPR_ZERO, window, 1);
    return missing_unless(graph, expr_binary(graph, OP_LESS, opens, closes), value);
}
