#include "read/fmu/variables.h"

#include "expr/routine.h"
#include "fmu/run.h"
#include "model/structure.h"
#include "read/formula/internal.h"
#include "read/formula/quantity.h"

#include <string.h>

// So many outputs are part of the model even if no formula names them, for traces to show.
enum { OUTPUTS_SHOWN = 12 };

Value fmu_value_like(const FmuVariable *variable, ExprId id) {
    if (variable->type == FMU_BOOLEAN) return value_truth(id);
    if (variable->unit.text[0] == '\0') return (Value){.id = id};
    Value value = value_in_unit(id, &variable->unit);
    value.is_difference = variable->is_difference;
    return value;
}

void fmu_settings_add(Arena *arena, FmuSettings *settings, const FmuVariable *variable,
                      ExprId formula) {
    const int place = settings->ports.count;
    settings->formulas = arena_grow(arena, settings->formulas, (size_t)place, sizeof(ExprId));
    settings->formulas[place] = formula;
    *ARENA_PUSH(arena, settings->ports.items, settings->ports.count) =
        (FmuPort){variable, place, false};
}

static void *enlarged(Arena *arena, const void *items, int count, size_t size) {
    return memcpy(arena_alloc(arena, 2 * (size_t)count + 1, size), items, (size_t)count * size);
}

// Gives its index. Only the FMU knows its slope.
static int add_fmu_state(Lowerer *lowerer, const FmuVariable *variable, StateKind kind) {
    Arena *arena = lowerer->arena;
    Model *model = lowerer->model;
    const int index = model->state_count;
    if (index >= MAX_STATES)
        lower_error(lowerer, model->fmu->named_at, "the model has more than the limit of %d states",
                    MAX_STATES);
    if (index >= lowerer->state_room) {
        lowerer->state_room = 2 * index + 1;
        lowerer->state_values = enlarged(arena, lowerer->state_values, index, sizeof(Value));
        lowerer->state_dimensions =
            enlarged(arena, lowerer->state_dimensions, index, sizeof(OpenDimension));
        lowerer->state_slopes = enlarged(arena, lowerer->state_slopes, index, sizeof(ExprId));
        lowerer->explicit_rates = enlarged(arena, lowerer->explicit_rates, index, sizeof(ExprId));
    }
    // Inputs that are made of it need a value before the FMU has given one.
    const ExprId start = expr_const(lowerer->graph, fmu_to_si(variable, variable->start));
    *ARENA_PUSH(arena, model->states, model->state_count) = (State){.name = variable->name,
                                                                    .kind = kind,
                                                                    .unit = variable->unit,
                                                                    .initial = start,
                                                                    .rtol = EXPR_NONE,
                                                                    .atol = EXPR_NONE};
    lowerer->state_values[index] =
        fmu_value_like(variable, expr_leaf(lowerer->graph, OP_STATE, index));
    lowerer->state_slopes[index] = kind == STATE_HELD ? EXPR_ZERO : EXPR_NONE;
    lowerer->explicit_rates[index] = EXPR_NONE;
    return index;
}

static void add_equation(Lowerer *lowerer, int state, ExprId rate) {
    Model *model = lowerer->model;
    const ExprId residual =
        expr_sub(lowerer->graph, expr_leaf(lowerer->graph, OP_RATE, state), rate);
    *ARENA_PUSH(lowerer->arena, model->equations, model->equation_count) =
        (Equation){.residual = residual, .definite_in = -1, .span = model->fmu->named_at};
}

static ExprId routine_of(Lowerer *lowerer, FmuQuery *query) {
    Graph *graph = lowerer->graph;
    const FmuBinding *binding = query->binding;
    const int count = fmu_query_arguments(query);
    if (query->node == EXPR_ZERO) {
        const int states = binding->fmu->description.state_count;
        ExprId *arguments = ARENA_NEW(lowerer->arena, ExprId, count);
        arguments[ARGUMENT_PHASE] = expr_leaf(graph, OP_MODE, HIDDEN_PHASE);
        arguments[ARGUMENT_TIME] = expr_leaf(graph, OP_TIME, 0);
        for (int i = 0; ARGUMENT_STATES + i < count; i++) {
            arguments[ARGUMENT_STATES + i] =
                i < states ? expr_leaf(graph, OP_STATE, binding->first_state + i)
                           : binding->inputs.formulas[i - states];
        }
        query->node =
            expr_routine(graph, (Routine){fmu_answer, query, count, 0, binding->width}, arguments);
    }
    graph->routines[graph->nodes[query->node].index].slot_count = count + fmu_query_outcomes(query);
    return query->node;
}

static ExprId outcome_of(Lowerer *lowerer, FmuQuery *query, int place) {
    return expr_outcome(lowerer->graph, routine_of(lowerer, query),
                        fmu_query_arguments(query) + place);
}

// While its inputs are being lowered, the FMU can be asked only what does not depend on them.
static Value ask_for(Lowerer *lowerer, const FmuVariable *variable, Span used_at) {
    FmuBinding *binding = lowerer->model->fmu;
    if (!binding->has_inputs && !variable->ignores_inputs) {
        return lower_error(lowerer, used_at,
                           "an input of the FMU is made of '%s', which may depend on the inputs in "
                           "turn. Use a state, sample it with a clock, or use co-simulation",
                           variable->name);
    }
    FmuQuery *query = &binding->queries[binding->has_inputs ? QUERY_VARIABLES : QUERY_FEEDBACK];
    const int place = query->ports.count;
    *ARENA_PUSH(lowerer->arena, query->ports.items, query->ports.count) =
        (FmuPort){variable, place, false};
    return fmu_value_like(variable, outcome_of(lowerer, query, place));
}

static Value lower_variable(Lowerer *lowerer, Symbol *symbol, Span used_at) {
    FmuBinding *binding = lowerer->model->fmu;
    const FmuVariable *variable = symbol->fmu_variable;
    if (variable->type == FMU_NO_NUMBER)
        return lower_error(lowerer, used_at, "the FMU's '%s' is no number", symbol->name);
    if (variable->is_constant)
        return fmu_value_like(variable,
                              expr_const(lowerer->graph, fmu_to_si(variable, variable->start)));
    // Only a formula of parameters is lowered this early, and it is refused as one that moves.
    if (!lowerer->state_room || variable->causality == CAUSALITY_INDEPENDENT)
        return value_in_unit(expr_leaf(lowerer->graph, OP_TIME, 0), &UNIT_SECOND);
    if (variable->is_continuous && binding->interface == FMU_EXCHANGE)
        return ask_for(lowerer, variable, used_at);
    const int state =
        add_fmu_state(lowerer, variable, variable->is_continuous ? STATE_DIFFERENTIAL : STATE_HELD);
    if (variable->is_continuous) add_equation(lowerer, state, EXPR_ZERO);
    FmuPorts *ports = variable->is_continuous ? &binding->sampled : &binding->held;
    *ARENA_PUSH(lowerer->arena, ports->items, ports->count) = (FmuPort){variable, state, false};
    return lowerer->state_values[state];
}

static Symbol *put_symbol(Lowerer *lowerer, const char *name, const FmuVariable *variable) {
    Symbol *symbol = ARENA_NEW(lowerer->arena, Symbol, 1);
    *symbol = (Symbol){.kind = SYMBOL_STATE,
                       .name = name,
                       .key = {.name = name, .span = lowerer->model->fmu->named_at},
                       .index = -1,
                       .fmu_variable = variable};
    names_put(lowerer->arena, &lowerer->values, name, symbol);
    return symbol;
}

void declare_fmu_variables(Lowerer *lowerer) {
    if (!lowerer->model->fmu) return;
    const FmuDescription *fmu = &lowerer->model->fmu->fmu->description;
    Graph *graph = lowerer->graph;
    lowerer->lower_fmu_variable = lower_variable;
    for (int i = 0; i < fmu->variable_count; i++) {
        const FmuVariable *variable = &fmu->variables[i];
        if (variable->unit.dimension.power[BASE_S] != 0) lowerer->has_unit_of_time = true;
        if (!dimension_is_pure(variable->unit.dimension)) lowerer->has_units = true;
        if (variable->is_difference)
            names_put(lowerer->arena, &lowerer->differences, variable->name, lowerer);
        if (!fmu_file_declares(variable) && !name_is_reserved(variable->name))
            put_symbol(lowerer, variable->name, variable);
    }
    Symbol *terminated = put_symbol(lowerer, FMU_HAS_TERMINATED, NULL);
    terminated->progress = PROGRESS_DONE;
    terminated->value = value_truth(expr_binary(graph, OP_LESS, expr_const(graph, PHASE_RUNNING),
                                                expr_leaf(graph, OP_MODE, HIDDEN_PHASE)));
}

static void add_continuous_states(Lowerer *lowerer, const FmuDescription *fmu) {
    for (int i = 0; i < fmu->state_count && !lowerer->failed; i++) {
        const int state = add_fmu_state(lowerer, fmu->states[i], STATE_DIFFERENTIAL);
        lowerer->state_slopes[state] = expr_leaf(lowerer->graph, OP_RATE, state);
        Symbol *symbol = names_find(&lowerer->values, fmu->states[i]->name);
        if (!symbol || symbol->fmu_variable != fmu->states[i]) continue;
        symbol->index = state;
        symbol->order = 1;
        symbol->value = lowerer->state_values[state];
        symbol->progress = PROGRESS_DONE;
    }
}

// Those that the study has given other formulas.
static void add_inputs(Lowerer *lowerer, FmuBinding *binding) {
    const FmuDescription *fmu = &binding->fmu->description;
    for (int i = 0; i < fmu->variable_count && !lowerer->failed; i++) {
        const FmuVariable *variable = &fmu->variables[i];
        if (variable->causality != CAUSALITY_INPUT || !fmu_file_declares(variable)) continue;
        Symbol *symbol = names_find(&lowerer->values, variable->name);
        if (!symbol || !symbol->replaces) continue;
        symbol->used = true;
        const Value value = lower_symbol(lowerer, symbol, symbol->key.span);
        if (lowerer->failed) return;
        Value given = value;
        if (symbol->tree->kind == TREE_NUMBER && !symbol->tree->unit && !symbol->key.unit)
            given =
                (Value){expr_const(lowerer->graph, symbol->tree->number), .literal = LITERAL_BARE};
        quantity_give(lowerer, fmu_value_like(variable, EXPR_ZERO), symbol->name,
                      (Operand){given, symbol->tree->span});
        if (expr_uses(lowerer->graph, value.id) & (USES_RATE | USES_RESULT))
            lower_error(lowerer, symbol->tree->span,
                        "an input cannot depend on a highest derivative");
        if (binding->interface == FMU_EXCHANGE && !variable->is_continuous &&
            find_continuous_use(lowerer, value.id, NULL) != EXPR_NONE)
            lower_error(lowerer, symbol->tree->span,
                        "the FMU's input '%s' is discrete, so it changes only at events, but this "
                        "varies continuously. Sample it with a clock, or make steps of it with "
                        "floor()",
                        variable->name);
        fmu_settings_add(lowerer->arena, &binding->inputs, variable, value.id);
    }
    binding->has_inputs = true;
}

static void show_variable(Lowerer *lowerer, const FmuVariable *variable) {
    Symbol *symbol = names_find(&lowerer->values, variable->name);
    if (!symbol || symbol->fmu_variable != variable || variable->type == FMU_NO_NUMBER) return;
    Model *model = lowerer->model;
    const Value value = lower_symbol(lowerer, symbol, model->fmu->named_at);
    if (lowerer->graph->nodes[value.id].op == OP_OUTCOME)
        *ARENA_PUSH(lowerer->arena, model->definitions, model->definition_count) =
            (Named){variable->name, value.id, variable->unit};
}

void build_fmu(Lowerer *lowerer) {
    FmuBinding *binding = lowerer->model->fmu;
    if (!binding || lowerer->failed) return;
    const FmuDescription *fmu = &binding->fmu->description;
    const bool exchanges = binding->interface == FMU_EXCHANGE;
    binding->first_state = lowerer->model->state_count;
    lowerer->state_room = -1;
    if (exchanges) add_continuous_states(lowerer, fmu);
    add_inputs(lowerer, binding);
    if (lowerer->failed) return;
    for (int i = 0; exchanges && i < fmu->state_count; i++) {
        add_equation(lowerer, binding->first_state + i,
                     outcome_of(lowerer, &binding->queries[QUERY_RATES], i));
    }
    if (exchanges) routine_of(lowerer, &binding->queries[QUERY_INDICATORS]);
    int shown = 0;
    for (int i = 0; i < fmu->variable_count && shown < OUTPUTS_SHOWN; i++) {
        if (fmu->variables[i].causality != CAUSALITY_OUTPUT) continue;
        show_variable(lowerer, &fmu->variables[i]);
        shown++;
    }
    for (int i = 0; shown == 0 && i < fmu->state_count && i < OUTPUTS_SHOWN; i++) {
        show_variable(lowerer, fmu->states[i]);
    }
}
