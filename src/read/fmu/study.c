#include "read/fmu/study.h"

#include "kernel/target.h"
#include "read/fmu/variables.h"
#include "read/formula/quantity.h"
#include "read/model/build.h"
#include "study/fit.h"

#include <math.h>
#include <string.h>

static const double AMPLE_SECONDS = 600;

static void refuse_sections(Reader *reader, bool cosimulates) {
    static const char *const OF_FORMULAS[] = {"energy", "forces", "constraints", "linearize", NULL};
    static const char *const OF_A_SOLVER[] = {"equations", "tolerances", "convergence", NULL};
    for (int i = 0; i < reader->document.count; i++) {
        const Section *section = &reader->document.sections[i];
        if (section->entries.count == 0) continue;
        if (names_index(OF_FORMULAS, section->name) >= 0) {
            lower_needs_formulas(&reader->lowerer, section->span,
                                 arena_printf(reader->lowerer.arena, "[%s]", section->name));
        } else if (cosimulates && names_index(OF_A_SOLVER, section->name) >= 0) {
            lower_error(&reader->lowerer, section->span,
                        "[%s] needs sweep's own solver, and under co-simulation the FMU solves "
                        "itself; use interface = exchange",
                        section->name);
        }
    }
}

void read_fmu_interface(Reader *reader) {
    static const char *const NAMES[] = {"exchange", "cosimulation", NULL};
    static const char *const TITLES[] = {"model exchange", "co-simulation"};
    Lowerer *lowerer = &reader->lowerer;
    FmuBinding *binding = lowerer->model->fmu;
    const Entry *entry = entries_find(reader->settings, "interface");
    if (!binding) {
        if (!entry) entry = entries_find(reader->settings, "time_limit");
        if (entry)
            lower_error(lowerer, entry->key, "'%s' is for a model that is an FMU", entry->name);
        return;
    }
    const char *const *offered = binding->fmu->description.identifiers;
    binding->interface = entry                   ? (FmuInterface)reader_choice(reader, entry, NAMES)
                         : offered[FMU_EXCHANGE] ? FMU_EXCHANGE
                                                 : FMU_COSIMULATION;
    if (!offered[FMU_EXCHANGE] && !offered[FMU_COSIMULATION]) {
        lower_error(lowerer, binding->named_at, "'%s' offers neither %s nor %s", binding->fmu->path,
                    TITLES[0], TITLES[1]);
    } else if (entry && !offered[binding->interface]) {
        lower_error(lowerer, entry->value, "'%s' offers only %s; export it for %s too",
                    binding->fmu->path, TITLES[1 - binding->interface], TITLES[binding->interface]);
    }
    const Target *target = target_choose(lowerer->diag);
    lowerer->failed |= !target;
    binding->width = target ? target->width : 1;
    refuse_sections(reader, binding->interface == FMU_COSIMULATION);
    declare_fmu_variables(lowerer);
}

static const FmuVariable *variable_named(const Lowerer *lowerer, const char *name) {
    const Symbol *symbol = names_find(&lowerer->values, name);
    return symbol ? symbol->fmu_variable : NULL;
}

Entries without_fmu_starts(Reader *reader, Entries initial) {
    if (!reader->lowerer.model->fmu) return initial;
    Entries others = {0};
    for (int i = 0; i < initial.count; i++) {
        if (!variable_named(&reader->lowerer, initial.items[i].name))
            *ARENA_PUSH(reader->lowerer.arena, others.items, others.count) = initial.items[i];
    }
    return others;
}

static void read_communication_step(Reader *reader, const FmuBinding *binding) {
    static const char *const OF_A_SOLVER[] = {"method", "atol", "max_step", NULL};
    Lowerer *lowerer = &reader->lowerer;
    SolverSettings *solver = &reader->study->solver;
    for (const char *const *key = OF_A_SOLVER; *key; key++) {
        const Entry *entry = entries_find(reader->settings, *key);
        if (entry)
            lower_warning(lowerer, entry->key, "'%s' is not used: the FMU has its own solver",
                          *key);
    }
    solver->method = "auto";
    const double offered = binding->fmu->description.step;
    if (solver->step != EXPR_NONE) return;
    solver->step = offered > 0 ? expr_const(lowerer->graph, offered) : EXPR_ONE;
    if (offered > 0 || reader->overrides.stop_optional) return;
    const Entry *entry = entries_find(reader->settings, "interface");
    lower_error(lowerer, entry ? entry->value : binding->named_at,
                "co-simulation needs a communication step, and the FMU suggests none; give one, as "
                "in [study] step = 1 ms");
}

void read_fmu_settings(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    FmuBinding *binding = lowerer->model->fmu;
    if (!binding) return;
    reader->study->origin = EXPR_ZERO; // an FMU's clock cannot be shifted
    binding->has_tolerance = entries_find(reader->settings, "rtol") != NULL;
    binding->time_limit = AMPLE_SECONDS;
    const Entry *limit = entries_find(reader->settings, "time_limit");
    if (limit) {
        const ExprId seconds = lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS},
                                           lower_parse(lowerer, limit->value, UNITS_LOOSE),
                                           value_in_unit(EXPR_ZERO, &UNIT_SECOND), limit->name)
                                   .id;
        binding->time_limit = lowerer->graph->nodes[seconds].value;
        if (!expr_is_const(lowerer->graph, seconds) || !(binding->time_limit > 0))
            lower_error(lowerer, limit->value, "time_limit must be above zero, and cannot vary");
    }
    if (binding->interface == FMU_COSIMULATION) read_communication_step(reader, binding);
}

static void require(Reader *reader, ExprId condition, const char *text, Span span) {
    Study *study = reader->study;
    if (condition == EXPR_ONE) return;
    *ARENA_PUSH(&study->arena, study->ranges, study->range_count) =
        (ValidRange){condition, text, span};
}

// An FMU need not check its ranges itself.
static void give_start(Reader *reader, const FmuVariable *variable, ExprId value, Span span) {
    Arena *arena = reader->lowerer.arena;
    Graph *graph = reader->lowerer.graph;
    fmu_settings_add(arena, &reader->lowerer.model->fmu->starts, variable, value);
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        const double end = is_upper ? variable->maximum : variable->minimum;
        const ExprId sides[] = {expr_const(graph, fmu_to_si(variable, end)), value};
        if (!fmu_is_limit(end)) continue;
        require(reader, expr_binary(graph, OP_LESS_EQUAL, sides[is_upper], sides[!is_upper]),
                arena_printf(arena, "%s %s %s, as the FMU declares", variable->name,
                             is_upper ? "<=" : ">=", fmu_quantity(arena, variable, end, false)),
                span);
    }
    if (variable->type <= FMU_FLOAT32) return;
    const bool is_truth = variable->type == FMU_BOOLEAN;
    const ExprId whole =
        is_truth ? expr_mul(graph, value, value) : expr_unary(graph, OP_FLOOR, value);
    require(reader, expr_binary(graph, OP_EQUAL, whole, value),
            arena_printf(arena, "%s is %s, as the FMU declares", variable->name,
                         is_truth ? "0 or 1" : "a whole number"),
            span);
}

static void read_parameter(Reader *reader, const FmuVariable *variable) {
    Lowerer *lowerer = &reader->lowerer;
    Symbol *symbol = names_find(&lowerer->values, variable->name);
    if (!symbol) return;
    symbol->used = true;
    if (!symbol->replaces && expr_is_const(lowerer->graph, symbol->value.id)) return;
    const Span span = symbol->index >= 0 && symbol->kind == SYMBOL_PARAMETER
                          ? reader->study->axes[symbol->index].span
                          : symbol->entry->value;
    if (symbol->kind != SYMBOL_PARAMETER) {
        lower_error(lowerer, symbol->key.span,
                    "'%s' is a parameter of the FMU, which is set once before each run; give it in "
                    "[parameters]",
                    symbol->name);
    }
    give_start(reader, variable, symbol->value.id, span);
}

static void read_start(Reader *reader, const FmuVariable *variable, const Entry *entry) {
    Lowerer *lowerer = &reader->lowerer;
    const Key key = lower_key(lowerer, entry->key, KEY_UNIT);
    if (!variable->has_start || variable->type == FMU_NO_NUMBER ||
        variable->causality == CAUSALITY_STRUCTURAL) {
        lower_error(
            lowerer, entry->key,
            "the FMU works out the initial value of '%s' itself, so it cannot be given; set "
            "the parameter that it follows from",
            variable->name);
    }
    const Tree *written = lower_parse(lowerer, entry->value, UNITS_LOOSE);
    const Tree *meant = tree_unguessed(lowerer, written);
    Tree tree = *meant;
    if (tree.kind == TREE_CALL && !names_find(&lowerer->functions, tree.name) &&
        strcmp(tree.name, "periodic") == 0)
        lower_needs_formulas(lowerer, tree.span, "periodic()");
    if (tree.kind == TREE_NUMBER && !tree.unit) tree.unit = key.unit;
    const Value value = lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS}, &tree,
                                    fmu_value_like(variable, EXPR_ZERO), variable->name);
    FmuBinding *binding = lowerer->model->fmu;
    if (meant == written && (variable->is_continuous || variable->is_guess))
        *ARENA_PUSH(lowerer->arena, binding->promised.items, binding->promised.count) =
            (FmuPort){variable, binding->starts.ports.count, false};
    give_start(reader, variable, value.id, entry->value);
    const int state = lower_find_state(lowerer, variable->name, 0);
    if (state >= 0) lowerer->model->states[state].initial = value.id;
}

// A large nominal value loosens nothing: many are only a guess of the exporter's.
static void scale_tolerances(Reader *reader, const FmuBinding *binding) {
    Graph *graph = reader->lowerer.graph;
    const FmuDescription *fmu = &binding->fmu->description;
    for (int i = 0; i < fmu->state_count && binding->interface == FMU_EXCHANGE; i++) {
        State *state = &reader->lowerer.model->states[binding->first_state + i];
        const double nominal = fmu->states[i]->nominal * fmu->states[i]->scale.factor;
        if (state->atol == EXPR_NONE && isnormal(nominal) && nominal < 1)
            state->atol = expr_mul(graph, reader->study->solver.atol, expr_const(graph, nominal));
    }
}

void read_fmu_starts(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const Model *model = lowerer->model;
    if (!model->fmu) return;
    const FmuDescription *fmu = &model->fmu->fmu->description;
    for (int i = 0; i < fmu->variable_count; i++) {
        if (fmu->variables[i].causality == CAUSALITY_PARAMETER &&
            fmu_file_declares(&fmu->variables[i]))
            read_parameter(reader, &fmu->variables[i]);
    }
    scale_tolerances(reader, model->fmu);
    const Entries initial = reader_entries(reader, "initial");
    for (int i = 0; i < initial.count; i++) {
        const FmuVariable *variable = variable_named(lowerer, initial.items[i].name);
        if (variable) read_start(reader, variable, &initial.items[i]);
    }
    for (const Event *event = model->events; event < model->events + model->event_count; event++) {
        for (int i = 0; i < event->action_count; i++) {
            const char *name = model->states[event->actions[i].state].name;
            if (!variable_named(lowerer, name)) continue;
            const Entry *entry = entries_find(reader_entries(reader, "events"), event->name);
            lower_error(lowerer, entry ? entry->value : model->fmu->named_at,
                        "only the FMU can change its '%s'; an event may set a state of the study's "
                        "own, which drives an input",
                        name);
        }
    }
}

static void note_unnamed(const Lowerer *lowerer, FmuPorts ports) {
    for (FmuPort *port = ports.items; port < ports.items + ports.count; port++) {
        const Symbol *symbol = names_find(&lowerer->values, port->variable->name);
        port->is_only_shown = !symbol->used;
    }
}

// A straight line cuts a curve short always on one side, so its error does not average out.
static void warn_of_data_between_points(Reader *reader, const FmuBinding *binding) {
    static const double ON_A_POINT = 1e-3;
    Graph *graph = reader->lowerer.graph;
    const SolverSettings *solver = &reader->study->solver;
    const DataSet *data = reader->study->data;
    if (!data || binding->interface != FMU_COSIMULATION) return;
    for (size_t i = 0; i < data->time_count; i++) {
        const ExprId since = expr_sub(graph, expr_const(graph, data->times[i]), solver->start);
        const ExprId steps = expr_div(graph, since, solver->step);
        if (!expr_is_const(graph, steps) ||
            fabs(remainder(graph->nodes[steps].value, 1)) < ON_A_POINT)
            continue;
        const Entry *entry = entries_find(reader_entries(reader, "data"), data->name);
        lower_warning(&reader->lowerer, entry ? entry->key : binding->named_at,
                      "the time %.9g lies between communication points, where the FMU's values are "
                      "joined by straight lines. That biases a fit; choose a step that divides the "
                      "times",
                      data->times[i]);
        return;
    }
}

void finish_fmu(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const FmuBinding *binding = lowerer->model->fmu;
    if (!binding) return;
    if (!lowerer->failed) warn_of_data_between_points(reader, binding);
    note_unnamed(lowerer, binding->held);
    note_unnamed(lowerer, binding->sampled);
    note_unnamed(lowerer, binding->queries[QUERY_VARIABLES].ports);
    for (int i = 0; i < lowerer->symbol_count && !lowerer->failed && !reader->experiment_number;
         i++) {
        Symbol *symbol = lowerer->symbols[i];
        const bool is_input = symbol->kind == SYMBOL_INPUT;
        if (symbol->used || (!is_input && symbol->kind != SYMBOL_PARAMETER) ||
            strcmp(symbol->key.span.source->path, binding->fmu->path) == 0)
            continue;
        Spelling spelling = {.typed = symbol->name};
        for (int k = 0; k < i; k++) {
            if (lowerer->symbols[k]->kind == symbol->kind)
                spelling_offer(&spelling, lowerer->symbols[k]->name);
        }
        const char *text =
            arena_printf(lowerer->arena, "the FMU has no %s '%s', and nothing else uses it%s",
                         is_input ? "input" : "parameter", symbol->name,
                         spelling_hint(lowerer->arena, &spelling));
        if (is_input || spelling.best) lower_error(lowerer, symbol->key.span, "%s", text);
        if (!lowerer->failed) lower_warning(lowerer, symbol->key.span, "%s", text);
        symbol->used = true;
    }
}

const Signal *with_fmu_outputs(Study *study, const Signal *signals, int *count) {
    const Model *model = study->model;
    if (!model->fmu) return signals;
    const int given = *count;
    Signal *all = ARENA_NEW(&study->arena, Signal, given + model->definition_count);
    for (int i = 0; i < given; i++) {
        all[i] = signals[i];
    }
    for (const Named *own = model->definitions; own < model->definitions + model->definition_count;
         own++) {
        bool is_wanted = variable_named(&study->reader->lowerer, own->name) != NULL;
        for (int i = 0; i < given; i++) {
            is_wanted = is_wanted && all[i].value != own->value;
        }
        if (is_wanted) all[(*count)++] = (Signal){own->name, own->unit, own->value, 0};
    }
    return all;
}
