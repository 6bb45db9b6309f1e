#include "read/study/variations.h"

#include "read/formula/quantity.h"
#include "read/study/linear_functions.h"
#include "read/study/stages.h"

#include <math.h>
#include <string.h>

// Each state takes four runs, and the matrix is dense.
enum { MAX_MAPPED_STATES = 1000 };
// Each level takes five times the runs, and loses digits.
enum { MAX_DERIVATIVE_ORDER = 3 };

static int order_of(const Study *study, ExprId formula) {
    Arena arena = {0};
    bool *needed = ARENA_NEW(&arena, bool, study->result_count);
    mark_needed_results(study, &formula, 1, needed);
    int order = 0;
    for (int i = 0; i < study->variations.derivative_count; i++) {
        const DerivativeQuery *inner = &study->variations.derivatives[i];
        if (needed[inner->result] && inner->order > order) order = inner->order;
    }
    arena_free(&arena);
    return order;
}

// Its own, or else the one that is added for it.
static int axis_for(const Study *study, const Symbol *parameter) {
    if (parameter->index >= 0) return parameter->index;
    int axis = study->axis_count;
    for (int i = 0; i < study->variations.derivative_count; i++) {
        const DerivativeQuery *query = &study->variations.derivatives[i];
        if (strcmp(query->parameter_name, parameter->name) == 0) return query->axis;
        if (query->axis >= axis) axis = query->axis + 1;
    }
    return axis;
}

Value lower_derivative(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    Study *study = reader->study;
    const Scope results = scope_of_results(scope);
    const Value of = lower(lowerer, &results, call->items[0]);
    const Tree *name = call->items[1];
    if (name->kind != TREE_NAME) {
        lower_error(lowerer, name->span,
                    "expected the name of a parameter: derivative(MEASURE, PARAMETER)");
    } else if (study->variations.widened) {
        lower_error(lowerer, call->span, "give this derivative a name in [measure], and use that");
    }
    const Symbol *symbol =
        lowerer->failed ? NULL : reader_need_parameter(reader, name->name, name->span);
    if (!symbol) return (Value){0};
    const Value by = lower_in(lowerer, REALM_PARAMETERS, name);
    const DerivativeQuery query = {.formula = of.id,
                                   .parameter = by.id,
                                   .axis = axis_for(study, symbol),
                                   .order = order_of(study, of.id) + 1,
                                   .formula_text = span_text(lowerer->arena, call->items[0]->span),
                                   .parameter_name = symbol->name,
                                   .result = reader_new_results(reader, 1)};
    if (names_find(&reader->counts.read, symbol->name)) {
        lower_error(lowerer, name->span, "'%s' shapes the model, so nothing has a derivative by it",
                    symbol->name);
    } else if (query.order > MAX_DERIVATIVE_ORDER) {
        lower_error(lowerer, call->span, "derivatives may be of up to order %d",
                    MAX_DERIVATIVE_ORDER);
    }
    *ARENA_PUSH(lowerer->arena, study->variations.derivatives, study->variations.derivative_count) =
        query;
    return (Value){.id = expr_leaf(lowerer->graph, OP_RESULT, query.result),
                   .dimension = open_dimension_product(lowerer, factor_dimension(of),
                                                       factor_dimension(by), -1),
                   .is_difference = of.is_difference || (of.unit && of.unit->offset != 0)};
}

static void limit_states(Lowerer *lowerer, Span span, const char *function) {
    lower_needs_formulas(lowerer, span, arena_printf(lowerer->arena, "%s()", function));
    if (lowerer->model->state_count <= MAX_MAPPED_STATES) return;
    lower_error(lowerer, span, "%s() takes models of up to %d states; this one has %d", function,
                MAX_MAPPED_STATES, lowerer->model->state_count);
}

Value lower_floquet(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    Variations *variations = &reader->study->variations;
    const FloquetQuery query = {read_rank(reader, scope, call), reader_new_results(reader, 1)};
    limit_states(lowerer, call->span, "floquet");
    *ARENA_PUSH(lowerer->arena, variations->multipliers, variations->multiplier_count) = query;
    return value_pure(expr_leaf(lowerer->graph, OP_RESULT, query.result));
}

// States that the constraints tie together move together, so the search must have them all.
static void require_all_periodic(Lowerer *lowerer) {
    const Model *model = lowerer->model;
    const Partials directions = model->mechanism.directions;
    const State *found[2] = {NULL, NULL}; // one that is not periodic, and one that is
    for (int k = 0; k < 2 * directions.count; k++) {
        const State *state =
            &model->states[model->mechanism.coordinates[directions.entries[k / 2].index] + k % 2];
        found[state->periodic.source != NULL] = state;
    }
    if (!found[0] || !found[1]) return;
    lower_error(lowerer, found[1]->periodic,
                "under [constraints], all coordinates and speeds are periodic or none; write %s = "
                "periodic(GUESS) too",
                found[0]->name);
}

void add_periodic_results(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const Model *model = lowerer->model;
    require_all_periodic(lowerer);
    for (State *state = model->states; state < model->states + model->state_count; state++) {
        if (!state->periodic.source) continue;
        limit_states(lowerer, state->periodic, "periodic");
        if (state->kind == STATE_ALGEBRAIC) {
            lower_error(lowerer, state->periodic,
                        "'%s' is algebraic: it follows from the other states, and is periodic if "
                        "they are",
                        state->name);
        }
        reader->study->variations.is_periodic = true;
        state->start_result = reader_new_results(reader, 1);
    }
}

void shift_parameters(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const Study *narrow = reader->narrow;
    const int count = narrow->axis_count + narrow->variations.derivative_count;
    lowerer->without_shifts = ARENA_NEW(lowerer->arena, ExprId, count);
    for (int i = 0; i < count; i++)
        lowerer->without_shifts[i] = i < narrow->axis_count ? EXPR_NONE : EXPR_ZERO;
    for (int i = 0; i < narrow->variations.derivative_count; i++) {
        const DerivativeQuery *query = &narrow->variations.derivatives[i];
        Symbol *symbol = names_find(&lowerer->values, query->parameter_name);
        if (query->axis >= narrow->axis_count)
            symbol->shift = expr_leaf(lowerer->graph, OP_PARAMETER, query->axis);
    }
}

void add_shifting_axes(Reader *reader) {
    Study *study = reader->study;
    study->variations.widened = study;
    for (int i = 0; i < study->variations.derivative_count; i++) {
        const DerivativeQuery *query = &study->variations.derivatives[i];
        if (query->axis < study->axis_count) continue;
        *ARENA_PUSH(&study->arena, study->axes, study->axis_count) =
            (Axis){.name = query->parameter_name, .unit = UNIT_NONE, .objective = EXPR_NONE};
    }
}
