// [measure], [check] and [valid].
#include "expr/derivative.h"
#include "expr/walk.h"
#include "read/formula/quantity.h"
#include "read/model/build.h"
#include "read/study/stages.h"

#include <math.h>
#include <string.h>

static const Check NO_COMPARISON = {.margin = EXPR_NONE,
                                    .value = EXPR_NONE,
                                    .reference = EXPR_NONE,
                                    .unit = {.text = "", .factor = 1}};

void read_valid(Reader *reader, Entries entries) {
    Lowerer *lowerer = &reader->lowerer;
    Study *study = reader->study;
    for (int i = 0; i < entries.count; i++) {
        const Span text = entries.items[i].value;
        lower_key(lowerer, entries.items[i].key, KEY_PLAIN);
        const ExprId condition = lower_condition(lowerer, &(Scope){.realm = REALM_PARAMETERS},
                                                 lower_parse(lowerer, text, UNITS_BRACKETED));
        *ARENA_PUSH(&study->arena, study->ranges, study->range_count) =
            (ValidRange){condition, span_text(&study->arena, text), text};
    }
    for (int i = 0; i < lowerer->symbol_count; i++) {
        const Symbol *symbol = lowerer->symbols[i];
        const ExprId rising = symbol->table ? model_table_order(lowerer, symbol->table) : EXPR_ONE;
        if (rising == EXPR_ONE) continue;
        *ARENA_PUSH(&study->arena, study->ranges, study->range_count) = (ValidRange){
            rising, arena_printf(&study->arena, "the first column of '%s' increases", symbol->name),
            symbol->key.span};
    }
}

void read_measures(Reader *reader, Entries entries) {
    Lowerer *lowerer = &reader->lowerer;
    Study *study = reader->study;
    for (int i = 0; i < entries.count && !lowerer->failed; i++) {
        Symbol *symbol =
            names_find(&lowerer->values, lower_key(lowerer, entries.items[i].key, KEY_UNIT).name);
        const ExprId value = lower_symbol(lowerer, symbol, symbol->key.span).id;
        *ARENA_PUSH(&study->arena, study->measures, study->measure_count) =
            (Measure){symbol->name, span_text(&study->arena, symbol->entry->value),
                      symbol->key.unit ? *symbol->key.unit : UNIT_NONE, value};
    }
}

static ExprId absolute(Graph *graph, ExprId x) {
    return expr_unary(graph, OP_ABS, x);
}

static ExprId read_tolerance(Reader *reader, const Scope *scope, const Tree *tree,
                             Operand subject) {
    Lowerer *lowerer = &reader->lowerer;
    const Scope results = scope_of_results(scope);
    const Operand given = {lower_deviation(lowerer, &results, tree), tree->span};
    if (expr_binary(lowerer->graph, OP_LESS, given.value.id, EXPR_ZERO) == EXPR_ONE) {
        lower_error(lowerer, tree->span, "%s cannot be negative", tree->keyword);
    }
    const Node fixed = lowerer->graph->nodes[given.value.id];
    if (fixed.op == OP_CONST && !isfinite(fixed.value))
        lower_error(lowerer, tree->span, "%s must be a finite number", tree->keyword);
    if (fixed.op == OP_CONST && fixed.value > 1 && strcmp(tree->keyword, "rtol") == 0) {
        lower_warning(lowerer, tree->span,
                      "rtol is a share, so this allows %.12g %%; is %.12g [%%] meant?",
                      100 * fixed.value, fixed.value);
    }
    quantity_match_deviation(lowerer, subject, given);
    return given.value.id;
}

// atol + rtol*|scale|
static ExprId read_allowance(Reader *reader, const Scope *scope, const Tree *call, Operand subject,
                             ExprId scale) {
    Graph *graph = reader->lowerer.graph;
    const Tree *rtol = tree_keyword(call, "rtol");
    const Tree *atol = tree_keyword(call, "atol");
    const ExprId share =
        rtol ? read_tolerance(reader, scope, rtol, (Operand){value_pure(EXPR_ZERO), rtol->span})
             : expr_const(graph, 1e-6);
    return expr_add(graph, atol ? read_tolerance(reader, scope, atol, subject) : EXPR_ZERO,
                    expr_mul(graph, share, absolute(graph, scale)));
}

// An infinite allowance would let anything pass, so it counts as no number.
static Value within(Reader *reader, ExprId error, ExprId allowance) {
    Graph *graph = reader->lowerer.graph;
    allowance =
        expr_select(graph, expr_binary(graph, OP_LESS, allowance, expr_const(graph, INFINITY)),
                    allowance, expr_const(graph, NAN));
    const ExprId exact = expr_binary(graph, OP_EQUAL, error, EXPR_ZERO);
    reader->comparison.margin = expr_select(
        graph, exact, EXPR_ONE, expr_sub(graph, EXPR_ONE, expr_div(graph, error, allowance)));
    return value_truth(
        expr_binary(graph, OP_LESS_EQUAL, expr_sub(graph, error, allowance), EXPR_ZERO));
}

Value lower_close(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const Operand a = {lower(lowerer, scope, call->items[0]), call->items[0]->span};
    const Operand b = {lower(lowerer, scope, call->items[1]), call->items[1]->span};
    const Value both = quantity_match(lowerer, a, b);
    const ExprId allowance =
        read_allowance(reader, scope, call, (Operand){both, a.span}, b.value.id);
    reader->comparison = (Check){.value = a.value.id,
                                 .reference = b.value.id,
                                 .is_close = true,
                                 .unit = value_unit(lowerer, both)};
    return within(reader,
                  absolute(lowerer->graph, expr_sub(lowerer->graph, a.value.id, b.value.id)),
                  allowance);
}

typedef struct Exchange {
    ExprId out, in;
} Exchange;

static ExprId exchange(Graph *graph, ExprId original, ExprId rebuilt, void *context) {
    (void)graph;
    const Exchange *pair = context;
    return original == pair->out ? pair->in : rebuilt;
}

static ExprId unit_slope(Graph *graph, ExprId leaf, void *context) {
    (void)graph, (void)leaf, (void)context;
    return EXPR_ONE;
}

// The zero of a potential is arbitrary, so the energy's own size says nothing. The scale of a
// formula x of it is kinetic*|dx/d(energy)|, which has the dimension of x. Zero if there is none.
static ExprId worth_of_kinetic_energy(Lowerer *lowerer, ExprId x) {
    Graph *graph = lowerer->graph;
    const Symbol *kinetic = names_find(&lowerer->values, "kinetic");
    const Symbol *energy = names_find(&lowerer->values, "energy");
    if (!kinetic || kinetic->kind != SYMBOL_DEFINITION) return EXPR_ZERO;
    // Only the solver makes leaves of this kind, so it is free to stand for the energy.
    const ExprId variable = expr_leaf(graph, OP_MODE, 0);
    expr_rewrite(graph, &x, 1, USES_MOTION, exchange, &(Exchange){energy->value.id, variable});
    expr_differentiate(graph, &x, 1, USES_MODE, unit_slope, NULL);
    expr_substitute(graph, &x, 1, OP_MODE, &energy->value.id);
    return x == EXPR_ZERO ? x : expr_mul(graph, kinetic->value.id, absolute(graph, x));
}

static ExprId read_scale(Reader *reader, const Scope *scope, const Tree *call, Operand x,
                         Window window, bool of_energy) {
    Lowerer *lowerer = &reader->lowerer;
    const Tree *given = tree_keyword(call, "scale");
    if (given) {
        const Scope results = scope_of_results(scope);
        Operand scale = {lower_deviation(lowerer, &results, given), given->span};
        if (scale.value.unit && scale.value.unit->offset != 0) scale.value.unit = NULL;
        quantity_match_deviation(lowerer, x, scale);
        return scale.value.id;
    }
    const ExprId swing = of_energy ? worth_of_kinetic_energy(lowerer, x.value.id) : EXPR_ZERO;
    if (swing != EXPR_ZERO) return reader_reduce(reader, REDUCE_MAX, swing, window, 0);
    return reader_reduce(reader, REDUCE_DRIFT, x.value.id, window, 1);
}

Value lower_conserved(Reader *reader, const Scope *scope, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const int mentions = lowerer->energy_mentions;
    const Operand x = {reader_lower_signal(reader, scope, call->items[0]), call->items[0]->span};
    const bool of_energy = lowerer->energy_mentions != mentions;
    if (!(expr_uses(lowerer->graph, x.value.id) & USES_MOTION)) {
        lower_warning(lowerer, x.span,
                      "this cannot change during a run, so its conservation tests nothing");
    }
    const Window window = reader_window(reader, scope, call);
    const ExprId drift = reader_unless_instant(
        reader, window, reduce_with_impulses(reader, REDUCE_DRIFT, x.value.id, window, 0));
    const ExprId allowance = read_allowance(reader, scope, call, x,
                                            read_scale(reader, scope, call, x, window, of_energy));
    Unit unit = value_unit(lowerer, x.value);
    if (unit.offset != 0) unit = unit_coherent(lowerer->arena, &unit);
    reader->comparison = (Check){.value = drift, .reference = allowance, .unit = unit};
    return within(reader, drift, allowance);
}

// The room that is left, as a share of the limit; or as it is, if the limit is zero.
static Check describe_inequality(Reader *reader, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    Graph *graph = lowerer->graph;
    const Join join = tree->items[1]->join;
    if (tree_is_name(tree->items[0], "outcome") || tree_is_name(tree->items[1], "outcome"))
        return NO_COMPARISON;
    const Value a = lower_in(lowerer, REALM_RESULTS, tree->items[0]);
    const Value b = lower_in(lowerer, REALM_RESULTS, tree->items[1]);
    Check check = {.margin = EXPR_NONE,
                   .value = a.id,
                   .reference = b.id,
                   .unit = value_unit(lowerer, a.unit || !b.dimension.known ? a : b)};
    if (join == JOIN_EQUAL || join == JOIN_UNEQUAL) return check;
    const bool below = join == JOIN_LESS || join == JOIN_LESS_EQUAL;
    const bool limit_first =
        !(expr_uses(graph, a.id) & USES_RESULT) && (expr_uses(graph, b.id) & USES_RESULT);
    const ExprId limit = absolute(graph, limit_first ? a.id : b.id);
    const ExprId room = below ? expr_sub(graph, b.id, a.id) : expr_sub(graph, a.id, b.id);
    check.margin = expr_div(
        graph, room,
        expr_select(graph, expr_binary(graph, OP_LESS, EXPR_ZERO, limit), limit, EXPR_ONE));
    return check;
}

static void add_parts(Arena *arena, Check *check, const Check *part) {
    if (part->value != EXPR_NONE) *ARENA_PUSH(arena, check->parts, check->part_count) = *part;
    for (int p = 0; p < part->part_count; p++)
        *ARENA_PUSH(arena, check->parts, check->part_count) = part->parts[p];
}

// Lowers the parts again, which adds nothing: equal nodes and equal reducers are shared.
Check describe_condition(Reader *reader, const Tree *tree) {
    Lowerer *lowerer = &reader->lowerer;
    if (tree->kind == TREE_COMPARE) return describe_inequality(reader, tree);
    if (tree->kind == TREE_CALL &&
        (strcmp(tree->name, "close") == 0 || strcmp(tree->name, "conserved") == 0)) {
        reader->comparison = NO_COMPARISON;
        lower_in(lowerer, REALM_RESULTS, tree);
        return reader->comparison;
    }
    Check check = NO_COMPARISON;
    if (tree->kind != TREE_AND && tree->kind != TREE_OR) return check;
    bool has_margin = true;
    for (int i = 0; i < tree->count; i++) {
        const Check part = describe_condition(reader, tree->items[i]);
        add_parts(lowerer->arena, &check, &part);
        const ExprId margin = part.margin;
        has_margin &= margin != EXPR_NONE || tree->kind == TREE_AND;
        if (margin == EXPR_NONE) continue;
        check.margin = check.margin == EXPR_NONE
                           ? margin
                           : expr_binary(lowerer->graph, tree->kind == TREE_AND ? OP_MIN : OP_MAX,
                                         check.margin, margin);
    }
    if (!has_margin) check.margin = EXPR_NONE;
    return check;
}

ExprId margin_of_condition(Reader *reader, const Tree *condition) {
    return describe_condition(reader, condition).margin;
}

void read_checks(Reader *reader, Entries entries) {
    Lowerer *lowerer = &reader->lowerer;
    Study *study = reader->study;
    const Scope scope = {.realm = REALM_RESULTS};
    for (int i = 0; i < entries.count; i++) {
        const Entry *entry = &entries.items[i];
        const Key key = lower_key(lowerer, entry->key, KEY_PLAIN);
        Tree *condition = NULL;
        Tree *where = NULL;
        lowerer->failed = lowerer->failed || !parse_check(lowerer->arena, entry->value, &condition,
                                                          &where, lowerer->diag);
        lower_expand(lowerer, condition);
        lower_expand(lowerer, where);
        if (!condition || lowerer->failed) return;
        reader->owner = arena_printf(lowerer->arena, "check '%s'", key.name);
        const ExprId holds = lower_condition(lowerer, &scope, condition);
        Check check = describe_condition(reader, condition);
        check.name = key.name;
        check.text = span_text(lowerer->arena, entry->value);
        check.condition = holds;
        check.where = where ? lower_condition(lowerer, &scope, where) : EXPR_ONE;
        *ARENA_PUSH(&study->arena, study->checks, study->check_count) = check;
    }
}
