// The functions that take a number from a run, each written in terms of reducers.
#include "expr/evaluate.h"
#include "model/late_clock.h"
#include "read/formula/quantity.h"
#include "read/study/data.h"
#include "read/study/linear_functions.h"
#include "read/study/stages.h"
#include "read/study/variations.h"

#include <math.h>
#include <string.h>

// More firings than a run can have, for one that does not exist.
static const double NEVER = 1e9;

static bool is_whole_run(Window window) {
    return window.from.kind == MOMENT_START && window.until.kind == MOMENT_END;
}

static ExprId count_firings(Reader *reader, int event, Window window) {
    return expr_leaf(reader->lowerer.graph, OP_RESULT,
                     reader_add_reducer(reader, REDUCE_COUNT, EXPR_ZERO, event, window));
}

// The n-th firing in a window, as a firing of the whole run.
static Moment read_firing(Reader *reader, const Scope *scope, const Tree *call, int argument) {
    Lowerer *lowerer = &reader->lowerer;
    Graph *graph = lowerer->graph;
    const int event = need_event(reader, scope, call->items[argument]);
    const Tree *number =
        argument + 1 < tree_positional_count(call) ? call->items[argument + 1] : NULL;
    const Scope results = scope_of_results(scope);
    const ExprId nth = number ? lower(lowerer, &results, number).id : EXPR_ONE;
    const Node fixed = graph->nodes[nth];
    if (number && fixed.op == OP_CONST && (fixed.value == 0 || fixed.value != floor(fixed.value))) {
        lower_error(lowerer, number->span,
                    "firings are counted 1, 2, 3 from the first, or -1, -2 from the last");
    }
    const Window window = reader_window(reader, scope, call);
    if (is_whole_run(window) && fixed.op == OP_CONST && fixed.value >= -1)
        return event_moment(event, nth);

    const Window whole = window_whole_run();
    const ExprId within = count_firings(reader, event, window);
    const ExprId before =
        expr_sub(graph, count_firings(reader, event, whole),
                 count_firings(reader, event, (Window){window.from, whole.until}));
    const ExprId place = expr_select(graph, expr_binary(graph, OP_LESS, nth, EXPR_ZERO),
                                     expr_add(graph, expr_add(graph, within, nth), EXPR_ONE), nth);
    const ExprId exists =
        expr_binary(graph, OP_AND, expr_binary(graph, OP_LESS_EQUAL, EXPR_ONE, place),
                    expr_binary(graph, OP_LESS_EQUAL, place, within));
    return event_moment(event, expr_select(graph, exists, expr_add(graph, before, place),
                                           expr_const(graph, NEVER)));
}

// The first argument and the window, which most of the functions below start from.
typedef struct Subject {
    Graph *graph;
    Value x;
    Window window;
} Subject;

static Subject read_subject(Reader *reader, const Scope *scope, const Tree *call) {
    const Value x = reader_lower_signal(reader, scope, call->items[0]);
    return (Subject){reader->lowerer.graph, x, reader_window(reader, scope, call)};
}

// A condition at one moment is still a condition.
static Value sampled(Value x, ExprId id) {
    Value value = value_like(x, id);
    value.is_truth = x.is_truth;
    return value;
}

// A running integral in the signal may have had impulses until then.
static ExprId taken_at(Reader *reader, ExprId signal, Moment moment) {
    return with_impulses(reader, REDUCE_AT, signal, (Window){moment, moment},
                         value_at(reader, signal, moment));
}

static Value lower_initial(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    return sampled(s.x, taken_at(reader, s.x.id, s.window.from));
}

static Value lower_final(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    const ExprId value =
        with_impulses(reader, REDUCE_AT, s.x.id, s.window, at_close(reader, s.x.id, s.window, 0));
    if (s.window.from.kind == MOMENT_START) return sampled(s.x, value);
    return sampled(s.x, only_within(reader, s.window, time_at(reader, s.window.from), value));
}

static Value lower_at(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    if (find_event(reader, scope, call->items[1]) >= 0 || tree_positional_count(call) == 3) {
        return sampled(s.x, taken_at(reader, s.x.id, read_firing(reader, scope, call, 1)));
    }
    const Moment moment = read_moment(reader, scope, call->items[1]);
    const ExprId value = taken_at(reader, s.x.id, moment);
    return sampled(s.x, is_whole_run(s.window)
                            ? value
                            : only_within(reader, s.window, time_at(reader, moment), value));
}

static Value lower_time(Reader *reader, const Scope *scope, const Tree *call) {
    return clock_value(reader, time_at(reader, read_firing(reader, scope, call, 0)));
}

static Value lower_count(Reader *reader, const Scope *scope, const Tree *call) {
    const int event = need_event(reader, scope, call->items[0]);
    return value_pure(count_firings(reader, event, reader_window(reader, scope, call)));
}

static ExprId least(Reader *reader, Subject s) {
    return expr_neg(
        s.graph, reduce_with_impulses(reader, REDUCE_MAX, expr_neg(s.graph, s.x.id), s.window, 0));
}

static Value lower_max(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    return sampled(s.x, reduce_with_impulses(reader, REDUCE_MAX, s.x.id, s.window, 0));
}

static Value lower_min(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    return sampled(s.x, least(reader, s));
}

static Value lower_argmax(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    return clock_value(reader, reduce_with_impulses(reader, REDUCE_MAX, s.x.id, s.window, 1));
}

static Value lower_argmin(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    return clock_value(
        reader, reduce_with_impulses(reader, REDUCE_MAX, expr_neg(s.graph, s.x.id), s.window, 1));
}

static Value lower_integral(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    const ExprId id = scope->realm == REALM_SIGNAL
                          ? reader_running_integral(reader, s.x.id, s.window)
                          : reduce_with_impulses(reader, REDUCE_INTEGRAL, s.x.id, s.window, 0);
    return (Value){.id = id,
                   .dimension = open_dimension_product(&reader->lowerer, s.x.dimension,
                                                       time_dimension(&reader->lowerer, 1), 1)};
}

// Over a window of no length, the mean is the value there.
static ExprId mean_of(Reader *reader, ExprId signal, Window window) {
    Graph *graph = reader->lowerer.graph;
    const ExprId area = reduce_with_impulses(reader, REDUCE_INTEGRAL, signal, window, 0);
    const ExprId length = reader_reduce(reader, REDUCE_INTEGRAL, signal, window, 1);
    return expr_select(graph, expr_binary(graph, OP_LESS, EXPR_ZERO, length),
                       expr_div(graph, area, length), value_at(reader, signal, window.from));
}

static Value lower_mean(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    return value_like(s.x, mean_of(reader, s.x.id, s.window));
}

static Value lower_rms(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    const ExprId square = mean_of(reader, expr_mul(s.graph, s.x.id, s.x.id), s.window);
    return value_like(s.x, expr_unary(s.graph, OP_SQRT, expr_unary(s.graph, OP_ABS, square)));
}

static Value lower_settling(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const Subject s = read_subject(reader, scope, call);
    const Operand x = {s.x, call->items[0]->span};
    const Operand target = {reader_lower_signal(reader, scope, call->items[1]),
                            call->items[1]->span};
    const Scope results = scope_of_results(scope);
    const Operand band = {lower_deviation(lowerer, &results, call->items[2]), call->items[2]->span};
    if (call->items[2]->unit && strcmp(call->items[2]->unit->text, "%") == 0 &&
        !(s.x.unit && strcmp(s.x.unit->text, "%") == 0)) {
        lower_error(
            lowerer, band.span,
            "the band is a distance from the target, not a share of it; multiply it by the target");
    }
    quantity_match(lowerer, x, target);
    quantity_match_deviation(lowerer, x, band);
    const ExprId distance = expr_unary(s.graph, OP_ABS, expr_sub(s.graph, s.x.id, target.value.id));
    return clock_value(reader, reduce_with_impulses(reader, REDUCE_SETTLE,
                                                    expr_sub(s.graph, distance, band.value.id),
                                                    s.window, 0));
}

static Value lower_period(Reader *reader, const Scope *scope, const Tree *call) {
    const Subject s = read_subject(reader, scope, call);
    const ExprId greatest = reader_reduce(reader, REDUCE_MAX, s.x.id, s.window, 0);
    const ExprId middle =
        expr_mul(s.graph, expr_const(s.graph, 0.5), expr_add(s.graph, greatest, least(reader, s)));
    const ExprId about_middle = expr_sub(s.graph, s.x.id, middle);
    const ExprId by_crossings = reader_reduce(reader, REDUCE_PERIOD, about_middle, s.window, 0);
    const ExprId change = reader_reduce(reader, REDUCE_PERIOD, about_middle, s.window, 1);
    // A steady swing leaves this missing, and so takes no further pass.
    const ExprId unsteady = expr_binary(s.graph, OP_LESS, EXPR_ZERO, change);
    const ExprId swing = expr_sub(s.graph, s.x.id, missing_unless(s.graph, unsteady, middle));
    const ExprId by_turns = reader_reduce(reader, REDUCE_TURNS, swing, s.window, 0);
    const ExprId steadier = expr_binary(
        s.graph, OP_LESS, reader_reduce(reader, REDUCE_TURNS, swing, s.window, 1), change);
    return time_value(reader, expr_select(s.graph, unsteady,
                                          expr_select(s.graph, steadier, by_turns, by_crossings),
                                          by_crossings));
}

static Value lower_frequency(Reader *reader, const Scope *scope, const Tree *call) {
    const ExprId period = lower_period(reader, scope, call).id;
    return (Value){.id = expr_div(reader->lowerer.graph, EXPR_ONE, period),
                   .dimension = time_dimension(&reader->lowerer, -1),
                   .unit = &UNIT_HERTZ};
}

static Value lower_exists(Reader *reader, const Scope *scope, const Tree *call) {
    const Scope results = scope_of_results(scope);
    return value_truth(expr_unary(reader->lowerer.graph, OP_EXISTS,
                                  lower(&reader->lowerer, &results, call->items[0]).id));
}

static const char *const WINDOW[] = {"from", "until", NULL};
static const char *const CLOSE[] = {"rtol", "atol", NULL};
static const char *const CONSERVED[] = {"rtol", "atol", "scale", "from", "until", NULL};

static const MeasureFunction MEASURE_FUNCTIONS[] = {
    {"initial", 1, 1, WINDOW, "initial(x)", lower_initial},
    {"final", 1, 1, WINDOW, "final(x)", lower_final},
    {"at", 2, 3, WINDOW, "at(x, TIME) or at(x, EVENT, n)", lower_at},
    {"max", 1, 1, WINDOW, "max(x, from = , until = )", lower_max},
    {"min", 1, 1, WINDOW, "min(x, from = , until = )", lower_min},
    {"mean", 1, 1, WINDOW, "mean(x, from = , until = )", lower_mean},
    {"rms", 1, 1, WINDOW, "rms(x, from = , until = )", lower_rms},
    {"integral", 1, 1, WINDOW, "integral(x, from = , until = )", lower_integral},
    {"time", 1, 2, WINDOW, "time(EVENT) or time(EVENT, n)", lower_time},
    {"count", 1, 1, WINDOW, "count(EVENT)", lower_count},
    {"argmax", 1, 1, WINDOW, "argmax(x)", lower_argmax},
    {"argmin", 1, 1, WINDOW, "argmin(x)", lower_argmin},
    {"settling", 3, 3, WINDOW, "settling(x, target, band)", lower_settling},
    {"period", 1, 1, WINDOW, "period(x)", lower_period},
    {"frequency", 1, 1, WINDOW, "frequency(x)", lower_frequency},
    {"exists", 1, 1, NULL, "exists(MEASURE)", lower_exists},
    {"close", 2, 2, CLOSE, "close(a, b, rtol = , atol = )", lower_close},
    {"conserved", 1, 1, CONSERVED, "conserved(x, rtol = , atol = , scale = )", lower_conserved},
    {"deviation", 1, 1, NULL, "deviation(PARAMETER)", lower_deviation_of_fit},
    {"rss", 0, 0, NULL, "rss()", lower_rss},
    {"mode", 1, 1, NULL, "mode(k)", lower_mode},
    {"damping", 1, 1, NULL, "damping(k)", lower_damping},
    {"pole", 1, 1, NULL, "pole(k)", lower_pole},
    {"growth", 1, 1, NULL, "growth(k)", lower_growth},
    {"gain", 3, 3, NULL, "gain(y, INPUT, w)", lower_gain},
    {"phase", 3, 3, NULL, "phase(y, INPUT, w)", lower_phase},
    {"peak_gain", 2, 2, NULL, "peak_gain(y, INPUT)", lower_peak_gain},
    {"bandwidth", 2, 2, NULL, "bandwidth(y, INPUT)", lower_bandwidth},
    {"gain_margin", 2, 2, NULL, "gain_margin(y, INPUT)", lower_gain_margin},
    {"phase_margin", 2, 2, NULL, "phase_margin(y, INPUT)", lower_phase_margin},
    {"jacobian", 2, 2, NULL, "jacobian(x'', STATE or INPUT)", lower_jacobian},
    {"linear", 1, 1, NULL, "linear(x)", lower_linear},
    {"floquet", 1, 1, NULL, "floquet(k)", lower_floquet},
    {"derivative", 2, 2, NULL, "derivative(MEASURE, PARAMETER)", lower_derivative},
};
enum { MEASURE_FUNCTION_COUNT = sizeof MEASURE_FUNCTIONS / sizeof *MEASURE_FUNCTIONS };

static const MeasureFunction *measure_function(const Tree *call) {
    for (int i = 0; i < MEASURE_FUNCTION_COUNT; i++) {
        if (strcmp(MEASURE_FUNCTIONS[i].name, call->name) == 0) return &MEASURE_FUNCTIONS[i];
    }
    return NULL;
}

static bool knows(const Tree *call) {
    return measure_function(call) != NULL;
}

static Value lower_measure_function(void *context, const Scope *scope, const Tree *call) {
    Reader *reader = context;
    const MeasureFunction *function = measure_function(call);
    if (!lower_check_call(&reader->lowerer, call, function->least, function->most,
                          function->keywords, function->usage))
        return (Value){0};
    return function->lower(reader, scope, call);
}

static void offer_names(Spelling *spelling) {
    for (int i = 0; i < MEASURE_FUNCTION_COUNT; i++) {
        spelling_offer(spelling, MEASURE_FUNCTIONS[i].name);
    }
}

static void require(void *context, ExprId condition, const char *text, Span span) {
    Study *study = ((Reader *)context)->study;
    if (study->range_count > 0 && study->ranges[study->range_count - 1].condition == condition)
        return;
    *ARENA_PUSH(&study->arena, study->ranges, study->range_count) =
        (ValidRange){condition, text, span};
}

CallHook measure_function_hook(Reader *reader) {
    return (CallHook){knows, lower_measure_function, offer_names, require, reader};
}
