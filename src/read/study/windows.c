// The part of a run that a measure function looks at.
#include "model/late_clock.h"
#include "read/formula/quantity.h"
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
    }
}

bool names_event(const Reader *reader, const Tree *tree) {
    return tree->kind == TREE_NAME && names_find(&reader->lowerer.events, tree->name);
}

Moment event_moment(int event, ExprId nth) {
    return (Moment){MOMENT_EVENT, EXPR_NONE, event, nth};
}

Moment read_moment(Reader *reader, const Scope *scope, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    if (names_event(reader, tree)) return event_moment(lower_need_event(lowerer, tree), EXPR_ONE);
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
