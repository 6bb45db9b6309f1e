#include "read/model/build.h"

#include "model/dependent_rates.h"
#include "model/structure.h"
#include "read/fmu/variables.h"
#include "read/formula/internal.h"

#include <string.h>

static const Tree *parse_model_formula(Lowerer *lowerer, Span text, UnitStyle style) {
    const Tree *tree = lower_parse(lowerer, text, style);
    note_units(lowerer, tree);
    return tree;
}

static const Tree **parse_values(Lowerer *lowerer, Entries entries, UnitStyle style) {
    const Tree **trees = ARENA_NEW(lowerer->arena, const Tree *, entries.count);
    for (int i = 0; i < entries.count; i++) {
        trees[i] = parse_model_formula(lowerer, entries.items[i].value, style);
    }
    return trees;
}

static void declare_energy_value(Lowerer *lowerer, const Entry *entry) {
    const Symbol *other = names_find(&lowerer->values, entry->name);
    if (other) {
        lower_error(lowerer, other->key.span,
                    "duplicate name '%s': [energy] already gives it a meaning", entry->name);
    }
    model_declare(lowerer, SYMBOL_DEFINITION, entry);
}

static void declare_implied_energy(Lowerer *lowerer, const char *line) {
    Entry *entry = ARENA_NEW(lowerer->arena, Entry, 1);
    entry_split(lowerer->arena, span_of_text(lowerer->arena, "[energy]", line), entry);
    declare_energy_value(lowerer, entry);
}

static const Tree *declare_energies(Lowerer *lowerer, const ModelEntries *entries) {
    const Entries energy = entries->energy;
    if (energy.count == 0) {
        if (entries->forces.count > 0)
            lower_error(lowerer, entries->forces.items[0].key,
                        "[forces] act on the coordinates of [energy], and there are none");
        if (entries->constraints.count > 0)
            lower_error(lowerer, entries->constraints.items[0].key,
                        "[constraints] act on the coordinates of [energy], and there are none");
        return NULL;
    }
    const Entry *coordinates = entries_find(energy, "coordinates");
    if (!coordinates || !entries_find(energy, "kinetic")) {
        lower_error(lowerer, energy.items[0].key, "[energy] needs '%s = ...'",
                    coordinates ? "kinetic" : "coordinates");
        return NULL;
    }
    for (int i = 0; i < energy.count; i++) {
        if (&energy.items[i] != coordinates) declare_energy_value(lowerer, &energy.items[i]);
    }
    if (!entries_find(energy, "potential")) declare_implied_energy(lowerer, "potential = 0");
    declare_implied_energy(lowerer, "energy = kinetic + potential");
    return lower_parse_list(lowerer, coordinates->value, UNITS_BRACKETED);
}

// With its actions as one list: target, value, target, value, ...
static EventTree read_event(Lowerer *lowerer, Span text) {
    EventTree event = {0};
    lowerer->failed = lowerer->failed || !parse_event(lowerer->arena, text, &event, lowerer->diag);
    lower_expand(lowerer, event.condition);
    lower_expand(lowerer, event.period);
    lower_expand(lowerer, event.from);
    lower_expand(lowerer, event.actions);
    if (lowerer->failed || !event.actions) return event;
    Tree *flat = ARENA_NEW(lowerer->arena, Tree, 1);
    for (int i = 0; i < event.actions->count; i++) {
        const Tree *pair = event.actions->items[i];
        if (pair->kind != TREE_LIST)
            lower_error(lowerer, pair->span, "an action is repeated over indices, as in 1:N");
        *ARENA_PUSH(lowerer->arena, flat->items, flat->count) = pair->items[0];
        *ARENA_PUSH(lowerer->arena, flat->items, flat->count) = pair->items[1];
    }
    event.actions = flat;
    return event;
}

static EventTree *declare_events(Lowerer *lowerer, Entries entries) {
    EventTree *trees = ARENA_NEW(lowerer->arena, EventTree, entries.count);
    for (int i = 0; i < entries.count && !lowerer->failed; i++) {
        const Entry *entry = &entries.items[i];
        const Key key = lower_key(lowerer, entry->key, KEY_PLAIN);
        if (entry->semicolon.source) {
            lower_error(
                lowerer, entry->semicolon,
                "';' starts a comment, so this action would be lost; separate actions with commas");
        }
        trees[i] = read_event(lowerer, entry->value);
        lower_add_event(lowerer, (Event){.name = key.name,
                                         .period = EXPR_NONE,
                                         .first = EXPR_NONE,
                                         .stops = trees[i].stops});
    }
    return trees;
}

// Until a formula says otherwise, a state's dimension is open, and its derivatives' follow it.
static void prepare_state(Lowerer *lowerer, Symbol *symbol) {
    Graph *graph = lowerer->graph;
    for (int k = 0; k == 0 || k < symbol->order; k++) {
        const int state = symbol->index + k;
        const OpenDimension open = {.known = true, .open_state = symbol->index, .open_power = 1};
        lowerer->state_values[state] =
            (Value){.id = expr_leaf(graph, OP_STATE, state),
                    .dimension = k == 0 ? open
                                        : open_dimension_product(lowerer, open,
                                                                 time_dimension(lowerer, k), -1)};
        lowerer->explicit_rates[state] = EXPR_NONE;
        if (symbol->order == 0) continue;
        lowerer->state_slopes[state] = k + 1 < symbol->order ? expr_leaf(graph, OP_STATE, state + 1)
                                                             : expr_leaf(graph, OP_RATE, state);
    }
    symbol->value = lowerer->state_values[symbol->index];
    if (lowerer->model->states[symbol->index].is_multiplier)
        symbol->value.id = expr_leaf(graph, OP_RATE, symbol->index);
    symbol->progress = PROGRESS_DONE;
}

static void prepare_symbols(Lowerer *lowerer) {
    Model *model = lowerer->model;
    lowerer->state_values = ARENA_NEW(lowerer->arena, Value, model->state_count);
    lowerer->state_dimensions = ARENA_NEW(lowerer->arena, OpenDimension, model->state_count);
    lowerer->state_slopes = ARENA_NEW(lowerer->arena, ExprId, model->state_count);
    lowerer->explicit_rates = ARENA_NEW(lowerer->arena, ExprId, model->state_count);
    for (int i = 0; i < lowerer->symbol_count; i++) {
        Symbol *symbol = lowerer->symbols[i];
        if (symbol->kind == SYMBOL_STATE) prepare_state(lowerer, symbol);
        if (symbol->kind != SYMBOL_INPUT) continue;
        symbol->index = model->input_count;
        *ARENA_PUSH(lowerer->arena, model->inputs, model->input_count) =
            (Named){symbol->name, EXPR_NONE, UNIT_NONE};
    }
}

static bool has_state_called_none(const ModelEntries *entries) {
    for (int i = 0; i < entries->equations.count; i++) {
        if (strncmp(entries->equations.items[i].name, "none'", strlen("none'")) == 0) return true;
    }
    return entries_find(entries->initial, "none") != NULL;
}

ModelTrees model_declare_states(Lowerer *lowerer, const ModelEntries *entries) {
    ModelTrees trees = {.entries = *entries, .coordinates = declare_energies(lowerer, entries)};
    for (int i = 0; i < entries->equations.count; i++) {
        const Entry *entry = &entries->equations.items[i];
        const Tree *left = parse_model_formula(lowerer, entry->key, UNITS_BRACKETED);
        const Tree *right = parse_model_formula(lowerer, entry->value, UNITS_BRACKETED);
        static const Tree ZERO = {.kind = TREE_NUMBER};
        const bool removes = right->kind == TREE_NAME &&
                             !names_find(&lowerer->values, right->name) &&
                             strcmp(span_text(lowerer->arena, entry->value), "none") == 0 &&
                             !has_state_called_none(entries);
        *ARENA_PUSH(lowerer->arena, trees.equations, trees.equation_count) =
            (EquationTree){entry, left, removes ? &ZERO : right, removes};
    }
    trees.initial = parse_values(lowerer, entries->initial, UNITS_LOOSE);
    trees.forces = parse_values(lowerer, entries->forces, UNITS_BRACKETED);
    trees.constraints = parse_values(lowerer, entries->constraints, UNITS_BRACKETED);
    trees.events = declare_events(lowerer, entries->events);
    split_vector_entries(lowerer, &trees);
    if (!lowerer->failed) find_states(lowerer, &trees);
    if (!lowerer->failed) prepare_symbols(lowerer);
    return trees;
}

// The unit in which the model gave a value that the study replaces.
static Value replaced_initial(Lowerer *lowerer, const Entry *entry, Value state) {
    if (!entry->replaces) return state;
    const Tree *tree =
        tree_unguessed(lowerer, lower_parse(lowerer, entry->replaces->value, UNITS_LOOSE));
    const Symbol *symbol =
        tree->kind == TREE_NAME ? names_find(&lowerer->values, tree->name) : NULL;
    const Unit *unit = symbol ? symbol->value.unit : tree->unit;
    return unit ? value_in_unit(state.id, unit) : state;
}

static void lower_initial(Lowerer *lowerer, const Entry *entry, const Tree *formula) {
    const Key key = lower_key(lowerer, entry->key, KEY_PRIMES | KEY_UNIT);
    const int index = lower_need_state(lowerer, key.name, key.primes, entry->key);
    if (index < 0) return;
    State *state = &lowerer->model->states[index];
    Value *known = &lowerer->state_values[index];
    if (formula->kind == TREE_CALL && strcmp(formula->name, "periodic") == 0 &&
        !names_find(&lowerer->functions, formula->name)) {
        if (!lower_check_call(lowerer, formula, 1, 1, NULL, "periodic(GUESS)")) return;
        state->periodic = formula->span;
        formula = formula->items[0];
    }
    Tree tree = *tree_unguessed(lowerer, formula);
    state->is_kept = tree_unguessed(lowerer, formula) == formula && !state->periodic.source;
    if (tree.kind == TREE_NUMBER && !tree.unit) tree.unit = key.unit;
    const Value declared =
        key.unit ? value_in_unit(known->id, key.unit) : replaced_initial(lowerer, entry, *known);
    const Value given =
        lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS}, &tree, declared, state->name);
    known->dimension = quantity_agree(lowerer, known->dimension, given.dimension, tree.span,
                                      "this state and its initial value");
    known->unit = key.unit ? key.unit : given.unit;
    known->unit_inherited = !key.unit && given.literal != LITERAL_WITH_UNIT;
    known->is_difference = given.is_difference;
    state->initial = given.id;
    Symbol *symbol = names_find(&lowerer->values, key.name);
    if (key.primes == 0) symbol->value = *known;
}

static void lower_tolerance(Lowerer *lowerer, int index, const Tree *call, ExprId rtol) {
    static const char *const KINDS[] = {"rtol", "atol", "scale", NULL};
    State *state = &lowerer->model->states[index];
    const bool is_call = call->kind == TREE_CALL && call->count == 1 && !call->keyword;
    const int kind = is_call ? names_index(KINDS, call->name) : -1;
    if (kind < 0) {
        lower_error(lowerer, call->span, "expected atol(VALUE), rtol(VALUE) or scale(VALUE)");
        return;
    }
    const Operand given = {
        lower_deviation(lowerer, &(Scope){.realm = REALM_PARAMETERS}, call->items[0]),
        call->items[0]->span};
    const Node node = lowerer->graph->nodes[given.value.id];
    ExprId *slot = kind == 0 ? &state->rtol : &state->atol;
    if (*slot != EXPR_NONE)
        lower_error(lowerer, call->span, "this tolerance of '%s' is given twice", state->name);
    if (node.op == OP_CONST && !(node.value >= 0))
        lower_error(lowerer, given.span, "a tolerance cannot be negative");
    if (kind == 0) {
        quantity_need_pure(lowerer, given, "rtol");
    } else {
        quantity_match_deviation(lowerer, (Operand){lowerer->state_values[index], call->span},
                                 given);
    }
    *slot = kind == 2 ? expr_mul(lowerer->graph, rtol, given.value.id) : given.value.id;
}

static void lower_tolerances(Lowerer *lowerer, Entries entries, ExprId rtol) {
    for (int i = 0; i < entries.count; i++) {
        const Key key = lower_key(lowerer, entries.items[i].key, KEY_PRIMES);
        const int state = lower_need_state(lowerer, key.name, key.primes, entries.items[i].key);
        const Tree *list = lower_parse_list(lowerer, entries.items[i].value, UNITS_LOOSE);
        for (int k = 0; state >= 0 && k < list->count; k++) {
            lower_tolerance(lowerer, state, list->items[k], rtol);
        }
    }
}

static const char *description_of(const Symbol *symbol) {
    while (symbol->entry->comment[0] == '\0' && symbol->replaces) {
        symbol = symbol->replaces;
    }
    return symbol->entry->comment;
}

// Lowering in file order keeps the recursion shallow, and finds errors in what nothing uses.
static void lower_symbols(Lowerer *lowerer, SymbolKind first, SymbolKind last) {
    for (int i = 0; i < lowerer->symbol_count && !lowerer->failed; i++) {
        Symbol *symbol = lowerer->symbols[i];
        if (symbol->kind < first || symbol->kind > last) continue;
        if (symbol->kind == SYMBOL_TABLE) {
            table_of(lowerer, symbol, symbol->key.span);
        } else {
            lower_symbol(lowerer, symbol, symbol->key.span);
        }
    }
}

// A definition such as jerk = x''' has to wait for the equations, so errors wait too.
static void lower_definitions_early(Lowerer *lowerer) {
    if (lowerer->failed) return;
    lowerer->quiet = true;
    lower_symbols(lowerer, SYMBOL_DEFINITION, SYMBOL_INPUT);
    lowerer->quiet = false;
    lowerer->failed = false;
}

// Done last, when the formulas have revealed all that they can of the states' dimensions.
static void list_names(Lowerer *lowerer) {
    Model *model = lowerer->model;
    for (int i = 0; i < lowerer->symbol_count; i++) {
        const Symbol *symbol = lowerer->symbols[i];
        const Unit unit =
            symbol->given_unit ? *symbol->given_unit : value_unit(lowerer, symbol->value);
        if (symbol->kind == SYMBOL_PARAMETER) {
            *ARENA_PUSH(lowerer->arena, model->parameters, model->parameter_count) = (Parameter){
                symbol->name, description_of(symbol),
                span_text(lowerer->arena, symbol->entry->value), unit, symbol->value.id};
        } else if (symbol->kind == SYMBOL_DEFINITION && !symbol->value.group) {
            *ARENA_PUSH(lowerer->arena, model->definitions, model->definition_count) =
                (Named){symbol->name, symbol->value.id, unit};
        } else if (symbol->kind == SYMBOL_INPUT) {
            model->inputs[symbol->index].unit = unit;
        }
    }
    for (int i = 0; i < model->state_count; i++) {
        model->states[i].unit = value_unit(lowerer, lowerer->state_values[i]);
    }
}

static ExprId friction_is_size(Graph *graph, ExprId id, const void *context) {
    // A load that vanishes may pass zero by rounding.
    static const double LEAST_LEVEL = -1e-9;
    (void)context;
    const Node node = graph->nodes[id];
    if (node.op != OP_STICTION) return EXPR_ONE;
    return expr_binary(graph, OP_LESS_EQUAL, expr_const(graph, LEAST_LEVEL), node.operand[1]);
}

static void require(Lowerer *lowerer, ExprId condition, const char *note) {
    Model *model = lowerer->model;
    if (condition == EXPR_ONE) return;
    *ARENA_PUSH(lowerer->arena, model->requirements, model->requirement_count) =
        (Requirement){condition, note};
}

static void require_ranges(Lowerer *lowerer) {
    Model *model = lowerer->model;
    const int count = model->equation_count + model->event_count;
    ExprId *roots = ARENA_NEW(lowerer->arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        roots[i] = i < model->equation_count ? model->equations[i].residual
                                             : model->events[i - model->equation_count].condition;
    }
    model_expand_inputs(model, lowerer->graph, roots, count);
    for (int i = 0; i < lowerer->table_count; i++) {
        const ExprId inside = table_is_within_range(lowerer, lowerer->tables[i], roots, count);
        if (inside == EXPR_ONE) continue;
        require(lowerer, inside,
                arena_printf(lowerer->arena, "a value went %s",
                             table_range_note(lowerer, lowerer->tables[i])));
    }
    require(lowerer,
            holds_where_used(lowerer->graph, roots, model->equation_count, friction_is_size, NULL),
            "the force in a friction(...) is negative, and would push. It is a size: check the "
            "sign of its load, which for a reaction follows the sides of the constraint");
}

void model_build(Lowerer *lowerer, const ModelTrees *trees, const RunSettings *settings) {
    lower_symbols(lowerer, SYMBOL_PARAMETER, SYMBOL_PARAMETER);
    lower_symbols(lowerer, SYMBOL_TABLE, SYMBOL_TABLE);
    for (int i = 0; i < trees->entries.initial.count && !lowerer->failed; i++) {
        lower_initial(lowerer, &trees->entries.initial.items[i], trees->initial[i]);
    }
    build_fmu(lowerer);
    lower_definitions_early(lowerer);
    if (!lowerer->failed) prepare_mechanism(lowerer, trees, settings);
    if (lowerer->failed) return;
    build_equations(lowerer, trees);
    lower_symbols(lowerer, SYMBOL_DEFINITION, SYMBOL_INPUT);
    build_events(lowerer, trees);
    lower_tolerances(lowerer, trees->entries.tolerances, settings->rtol);
    complete_mechanism(lowerer, settings);
    if (lowerer->failed) return;
    require_ranges(lowerer);
    list_names(lowerer);
    lowerer->failed = !model_pair_equations(
        separate_dependent_rates(lowerer->model, lowerer->graph, lowerer->arena), lowerer->graph,
        lowerer->arena, lowerer->diag);
}
