#include "read/study/linear_functions.h"

#include "expr/walk.h"
#include "read/formula/quantity.h"
#include "read/model/build.h"

#include <math.h>
#include <strings.h>

// The matrices are dense.
enum { MAX_LINEAR_STATES = 4000 };

static void refuse_prescribed_motion(Lowerer *lowerer, int input, Span span) {
    const Constraint *driven = mechanism_driven_by(lowerer->model, input);
    if (!driven) return;
    lower_error(lowerer, span,
                "the input '%s' acts through the constraint '%s', which needs its rate, and the "
                "linearised model has none. Make it a force, or an acceleration as in s'' = %s",
                lowerer->model->inputs[input].name, driven->name,
                lowerer->model->inputs[input].name);
}

// The state or input that `tree` names, as a column of the linearised model; -1 after an error.
static int find_column(Reader *reader, const Tree *tree, Value *value) {
    Lowerer *lowerer = &reader->lowerer;
    *value = lower_in(lowerer, REALM_MOTION, tree);
    if (lowerer->failed) return -1;
    int primes = 0;
    const Tree *bare = tree_unprimed(tree, &primes);
    if (vector_member_named(lowerer, bare)) bare = vector_member_named(lowerer, bare);
    if (bare->kind == TREE_NAME) {
        const int state = lower_find_state(lowerer, bare->name, primes);
        if (state >= 0) return state;
        const Symbol *symbol = names_find(&lowerer->values, bare->name);
        if (primes == 0 && symbol && symbol->kind == SYMBOL_INPUT) {
            refuse_prescribed_motion(lowerer, symbol->index, tree->span);
            return lowerer->model->state_count + symbol->index;
        }
    }
    lower_error(lowerer, tree->span, "'%s' is neither a state nor an entry of [inputs]",
                span_text(lowerer->arena, tree->span));
    return -1;
}

static int add_output(Reader *reader, const Tree *tree, Value value) {
    Lowerer *lowerer = &reader->lowerer;
    Linearization *plan = reader->study->linearization;
    *ARENA_PUSH(lowerer->arena, plan->outputs, plan->output_count) =
        (Named){span_text(lowerer->arena, tree->span), value.id, value_unit(lowerer, value)};
    return plan->output_count - 1;
}

static int share_output(Reader *reader, const Tree *tree, Value value) {
    const Linearization *plan = reader->study->linearization;
    for (int i = 0; i < plan->output_count; i++) {
        if (plan->outputs[i].value == value.id) return i;
    }
    return add_output(reader, tree, value);
}

static void read_outputs(Reader *reader, const Entry *entry) {
    const Tree *list = lower_parse_list(&reader->lowerer, entry->value, UNITS_BRACKETED);
    for (int i = 0; i < list->count; i++) {
        add_output(reader, list->items[i],
                   lower_in(&reader->lowerer, REALM_MOTION, list->items[i]));
    }
    reader->study->linearization->listed_output_count = list->count;
}

static void read_point_entry(Reader *reader, const Entry *entry, bool *kept) {
    Lowerer *lowerer = &reader->lowerer;
    if (!names_find(&lowerer->values, entry->name)) {
        Spelling spelling = {.typed = entry->name};
        spelling_offer_list(&spelling, (const char *const[]){"trim", "outputs", NULL});
        if (spelling.best) {
            lower_error(lowerer, entry->key, "unknown key '%s'%s", entry->name,
                        spelling_hint(lowerer->arena, &spelling));
        }
    }
    Value declared;
    const int column =
        find_column(reader, lower_parse(lowerer, entry->key, UNITS_BRACKETED), &declared);
    if (column < 0) return;
    const Tree *written = lower_parse(lowerer, entry->value, UNITS_BRACKETED);
    const Tree *tree = tree_unguessed(lowerer, written);
    kept[column] = tree == written;
    reader->study->linearization->point[column] =
        lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS}, tree, declared, entry->name).id;
}

void read_linearize(Reader *reader, Entries entries) {
    Lowerer *lowerer = &reader->lowerer;
    const Model *model = lowerer->model;
    Linearization *plan = ARENA_NEW(lowerer->arena, Linearization, 1);
    reader->study->linearization = plan;
    plan->point_result = -1;
    plan->point = ARENA_NEW(lowerer->arena, ExprId, model->state_count + model->input_count);
    for (int i = 0; i < model->state_count; i++) {
        const State *state = &model->states[i];
        if (state->kind == STATE_ALGEBRAIC || state->is_hidden) plan->point[i] = state->initial;
    }
    bool *kept = ARENA_NEW(lowerer->arena, bool, model->state_count + model->input_count);
    for (int i = 0; i < entries.count && !lowerer->failed; i++) {
        const Entry *entry = &entries.items[i];
        const Symbol *symbol = names_find(&lowerer->values, entry->name);
        const bool is_variable =
            symbol && (symbol->kind == SYMBOL_STATE || symbol->kind == SYMBOL_INPUT);
        if (!is_variable && strcasecmp(entry->name, "trim") == 0) {
            plan->trim = reader_yes_or_no(reader, entry);
        } else if (!is_variable && strcasecmp(entry->name, "outputs") == 0) {
            read_outputs(reader, entry);
        } else {
            read_point_entry(reader, entry, kept);
        }
    }
    if (lowerer->failed) return;
    mechanism_assemble_point(model, lowerer->arena, reader->study->solver.start, plan->point, kept);
    plan->tangent = mechanism_tangent(model, lowerer->arena);
}

// A held state that follows the motion closes a loop which the linearised model does not have.
static void warn_of_open_loops(Reader *reader, const Linearization *plan) {
    Lowerer *lowerer = &reader->lowerer;
    const Model *model = lowerer->model;
    const Event *event = NULL;
    const int held = linearization_find_open_loop(plan, model, &event);
    if (held < 0) return;
    lower_warning(lowerer, plan->span,
                  "the linearised model takes '%s' as a constant, though the event '%s' sets it "
                  "from the motion; this is of the open loop",
                  model->states[held].name, event->name);
}

void finish_linearization(Reader *reader) {
    Linearization *plan = reader->study->linearization;
    if (reader->lowerer.failed || !plan || !(linearization_is_used(plan) || plan->is_drawn)) return;
    linearization_differentiate(plan, reader->lowerer.model, reader->lowerer.arena);
    if (plan->span.source) warn_of_open_loops(reader, plan);
}

static Value lower_within(Reader *reader, const Scope *scope, Realm realm, const Tree *tree) {
    Scope narrower = *scope;
    narrower.realm = realm;
    return lower(&reader->lowerer, &narrower, tree);
}

static bool can_linearize(Reader *reader, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    lower_needs_formulas(lowerer, call->span, arena_printf(lowerer->arena, "%s()", call->name));
    if (lowerer->model->state_count > MAX_LINEAR_STATES) {
        lower_error(lowerer, call->span, "%s() takes models of up to %d states; this one has %d",
                    call->name, MAX_LINEAR_STATES, lowerer->model->state_count);
    }
    return !lowerer->failed;
}

void linearize_for_plot(Reader *reader, const Tree *call) {
    Linearization *plan = reader->study->linearization;
    plan->is_drawn = can_linearize(reader, call);
    if (!plan->span.source) plan->span = call->span;
}

static ExprId ask(Reader *reader, const Tree *call, LinearQuery query) {
    Linearization *plan = reader->study->linearization;
    if (!plan->span.source && query.kind != QUERY_JACOBIAN) plan->span = call->span;
    query.result = reader_new_results(reader, 1);
    *ARENA_PUSH(reader->lowerer.arena, plan->queries, plan->query_count) = query;
    return expr_leaf(reader->lowerer.graph, OP_RESULT, query.result);
}

ExprId read_rank(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const ExprId nth = lower_within(reader, scope, REALM_PARAMETERS, call->items[0]).id;
    const double value = lowerer->graph->nodes[nth].value;
    if (expr_is_const(lowerer->graph, nth) && !(value >= 1 && value == floor(value))) {
        lower_error(lowerer, call->items[0]->span,
                    "%s() counts in whole numbers from 1, as in %s(1)", call->name, call->name);
    }
    return nth;
}

static ExprId ask_for_eigenvalue(Reader *reader, const Scope *scope, const Tree *call,
                                 QueryKind kind) {
    const ExprId nth = read_rank(reader, scope, call);
    if (!can_linearize(reader, call)) return EXPR_ZERO;
    return ask(reader, call, (LinearQuery){.kind = kind, .argument = nth});
}

static Value angular_frequency(const Reader *reader, ExprId id) {
    return (Value){.id = id,
                   .dimension = time_dimension(&reader->lowerer, -1),
                   .unit = reader->lowerer.has_units ? &UNIT_RADIAN_PER_SECOND : NULL};
}

Value lower_mode(Reader *reader, const Scope *scope, const Tree *call) {
    return angular_frequency(reader, ask_for_eigenvalue(reader, scope, call, QUERY_MODE));
}

Value lower_damping(Reader *reader, const Scope *scope, const Tree *call) {
    return value_pure(ask_for_eigenvalue(reader, scope, call, QUERY_DAMPING));
}

Value lower_pole(Reader *reader, const Scope *scope, const Tree *call) {
    return (Value){.id = ask_for_eigenvalue(reader, scope, call, QUERY_POLE),
                   .dimension = time_dimension(&reader->lowerer, -1)};
}

Value lower_growth(Reader *reader, const Scope *scope, const Tree *call) {
    return (Value){.id = ask_for_eigenvalue(reader, scope, call, QUERY_GROWTH),
                   .dimension = time_dimension(&reader->lowerer, -1)};
}

LinearChannel read_channel(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const Value of = lower_within(reader, scope, REALM_MOTION, call->items[0]);
    const Tree *name = call->items[1];
    const Symbol *input = name->kind == TREE_NAME ? names_find(&lowerer->values, name->name) : NULL;
    const Value by = lower_in(lowerer, REALM_MOTION, name);
    if (!input || input->kind != SYMBOL_INPUT) {
        lower_error(lowerer, name->span,
                    "'%s' is not an entry of [inputs]; %s() takes the output, and then the input "
                    "that it responds to",
                    span_text(lowerer->arena, name->span), call->name);
    }
    if (!can_linearize(reader, call) || !input) return (LinearChannel){0};
    refuse_prescribed_motion(lowerer, input->index, name->span);
    return (LinearChannel){
        share_output(reader, call->items[0], of), input->index,
        open_dimension_product(lowerer, factor_dimension(of), factor_dimension(by), -1)};
}

static bool is_query_result(const Linearization *plan, int result) {
    for (int i = 0; i < plan->query_count; i++) {
        if (plan->queries[i].result == result) return true;
    }
    return false;
}

static ExprId read_frequency(Reader *reader, const Scope *scope, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    Scope results = *scope;
    results.realm = REALM_RESULTS;
    const Value like = value_in_unit(EXPR_ZERO, &UNIT_RADIAN_PER_SECOND);
    const ExprId w = lower_given(lowerer, &results, tree, like, "the frequency").id;
    const ExprList nodes = expr_reachable(lowerer->graph, lowerer->arena, &w, 1, USES_RESULT);
    for (int i = 0; i < nodes.count; i++) {
        const Node node = lowerer->graph->nodes[nodes.ids[i]];
        if (node.op != OP_RESULT || is_query_result(reader->study->linearization, node.index))
            continue;
        lower_error(lowerer, tree->span,
                    "the frequency may use parameters and the linearised model's measures, but "
                    "not those of the motion");
    }
    return w;
}

// Has the dimension of the gain.
static Value ask_for_response(Reader *reader, const Scope *scope, const Tree *call,
                              QueryKind kind) {
    const LinearChannel channel = read_channel(reader, scope, call);
    const LinearQuery query = {
        .kind = kind,
        .argument = call->count > 2 ? read_frequency(reader, scope, call->items[2]) : EXPR_ZERO,
        .output = channel.output,
        .column = reader->lowerer.model->state_count + channel.input};
    if (reader->lowerer.failed) return (Value){0};
    return (Value){.id = ask(reader, call, query), .dimension = channel.dimension};
}

Value lower_gain(Reader *reader, const Scope *scope, const Tree *call) {
    return ask_for_response(reader, scope, call, QUERY_GAIN);
}

static Value as_phase(Value value) {
    value.is_phase = true;
    return value;
}

Value lower_phase(Reader *reader, const Scope *scope, const Tree *call) {
    return as_phase(value_pure(ask_for_response(reader, scope, call, QUERY_PHASE).id));
}

Value lower_peak_gain(Reader *reader, const Scope *scope, const Tree *call) {
    return ask_for_response(reader, scope, call, QUERY_PEAK_GAIN);
}

Value lower_bandwidth(Reader *reader, const Scope *scope, const Tree *call) {
    return angular_frequency(reader, ask_for_response(reader, scope, call, QUERY_BANDWIDTH).id);
}

static Value lower_margin(Reader *reader, const Scope *scope, const Tree *call, QueryKind kind) {
    const Value loop = ask_for_response(reader, scope, call, kind);
    quantity_agree(&reader->lowerer, loop.dimension, value_pure(EXPR_ZERO).dimension, call->span,
                   "a loop's gain and a pure number");
    return value_pure(loop.id);
}

Value lower_gain_margin(Reader *reader, const Scope *scope, const Tree *call) {
    return lower_margin(reader, scope, call, QUERY_GAIN_MARGIN);
}

Value lower_phase_margin(Reader *reader, const Scope *scope, const Tree *call) {
    return as_phase(lower_margin(reader, scope, call, QUERY_PHASE_MARGIN));
}

Value lower_jacobian(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const Model *model = lowerer->model;
    const Value of = lower_within(reader, scope, REALM_MOTION, call->items[0]);
    Value by;
    const int column = find_column(reader, call->items[1], &by);
    if (!can_linearize(reader, call)) return (Value){0};
    if (column < model->state_count && model->states[column].kind == STATE_ALGEBRAIC) {
        return lower_error(lowerer, call->items[1]->span,
                           "'%s' is algebraic: it follows from the other states, and has no column "
                           "in A",
                           model->states[column].name);
    }
    const LinearQuery query = {.kind = QUERY_JACOBIAN,
                               .argument = EXPR_ZERO,
                               .output = share_output(reader, call->items[0], of),
                               .column = column};
    return (Value){.id = ask(reader, call, query),
                   .dimension = open_dimension_product(lowerer, factor_dimension(of),
                                                       factor_dimension(by), -1)};
}

Value lower_linear(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const Model *model = lowerer->model;
    Linearization *plan = reader->study->linearization;
    if (scope->realm != REALM_SIGNAL) {
        const char *text = span_text(lowerer->arena, call->span);
        return lower_error(lowerer, call->span,
                           "%s changes with time; take one number from it, as in max(%s) or "
                           "final(%s)",
                           text, text, text);
    }
    const Value value = lower_within(reader, scope, REALM_MOTION, call->items[0]);
    for (int i = 0; i < model->input_count && !plan->twinned; i++) {
        refuse_prescribed_motion(lowerer, i, call->span);
    }
    if (!can_linearize(reader, call)) return (Value){0};
    if (!plan->twinned) {
        plan->point_result =
            reader_new_results(reader, 2 * model->state_count + model->input_count);
        linearization_add_twins(plan, model, lowerer->arena);
        reader->linear_model = plan->twinned;
    }
    return value_like(value, linearization_first_order(plan, model, value.id));
}
