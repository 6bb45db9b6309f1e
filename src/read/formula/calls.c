// name(arguments): what the name calls, and the mathematical functions.
#include "expr/functions.h"
#include "read/formula/internal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARITY = 3 };

static bool is_extremum(const char *name) {
    return strcmp(name, "min") == 0 || strcmp(name, "max") == 0;
}

bool lower_is_built_in(const char *name, bool only_reserved) {
    if (strcmp(name, "round") == 0 || strcmp(name, "noise") == 0 || is_vector_function(name) ||
        strcmp(name, "reaction") == 0 || strcmp(name, "guess") == 0 ||
        strcmp(name, "friction") == 0)
        return !only_reserved;
    return function_named(name) || strcmp(name, "if") == 0;
}

static Value choose(Lowerer *lowerer, Operand then, Operand otherwise, const void *context) {
    Value value = quantity_match(lowerer, then, otherwise);
    value.id =
        expr_select(lowerer->graph, *(const ExprId *)context, then.value.id, otherwise.value.id);
    return value;
}

static Value lower_if(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    if (call->count > 0 && call->items[0]->keyword) {
        return lower_error(lowerer, call->span, "write '==' to compare '%s'",
                           call->items[0]->keyword);
    }
    if (!lower_check_call(lowerer, call, 3, 3, NULL, "if(condition, a, b)")) return (Value){0};
    const ExprId condition = lower(lowerer, scope, call->items[0]).id;
    const Operand then = {lower_value_or_group(lowerer, scope, call->items[1]),
                          call->items[1]->span};
    const Operand otherwise = {lower_value_or_group(lowerer, scope, call->items[2]),
                               call->items[2]->span};
    return combine_members(lowerer, then, otherwise, choose, &condition);
}

static Value lower_friction(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    static const char *const KEYWORDS[] = {"breakaway", NULL};
    Graph *graph = lowerer->graph;
    if (lower_needs_formulas(lowerer, call->span, "friction()") ||
        !lower_check_call(lowerer, call, 2, tree_keyword(call, "breakaway") ? 2 : 3, KEYWORDS,
                          "friction(speed, sliding) or friction(speed, sliding, breakaway)"))
        return (Value){0};
    const ExprId speed = lower_operand(lowerer, scope, call->items[0]).value.id;
    const Operand sliding = lower_operand(lowerer, scope, call->items[1]);
    Value force = sliding.value;
    ExprId limit = sliding.value.id;
    if (call->count > 2) {
        const Operand breakaway = lower_operand(lowerer, scope, call->items[2]);
        force = quantity_match(lowerer, sliding, breakaway);
        // Below the sliding force a body that broke away would be pushed straight back.
        limit = expr_binary(graph, OP_MAX, limit, breakaway.value.id);
    }
    if (expr_is_const(graph, sliding.value.id) && graph->nodes[sliding.value.id].value < 0)
        return lower_error(
            lowerer, sliding.span,
            "a friction's force is a size, and not negative; put the sign before friction(...)");
    force.is_truth = false;
    force.id = expr_add(graph, expr_mul(graph, sliding.value.id, expr_unary(graph, OP_SLIP, speed)),
                        expr_binary(graph, OP_STICTION, speed, limit));
    return force;
}

// What is known of a function's value, but for its id.
static Value describe_result(Lowerer *lowerer, const Function *function, const Operand *arguments) {
    Operand merged = arguments[0];
    for (int i = 1; i < function->arity; i++) {
        merged.value = quantity_match(lowerer, merged, arguments[i]);
    }
    const bool plain =
        merged.value.literal == LITERAL_BARE || merged.value.literal == LITERAL_IN_SI;
    if (function->dimension == DIMENSION_SAME) {
        merged.value.is_truth = false;
        return merged.value;
    }
    if (plain)
        return (Value){.literal = function->dimension == DIMENSION_ROOT ? merged.value.literal
                                                                        : LITERAL_IN_SI};
    if (function->dimension == DIMENSION_ROOT) {
        return (Value){.dimension = open_dimension_product(lowerer, value_pure(0).dimension,
                                                           merged.value.dimension, 0.5)};
    }
    if (function->dimension == DIMENSION_PURE)
        quantity_need_pure(lowerer, merged, "this function's argument");
    return value_pure(0);
}

Value apply_function(Lowerer *lowerer, const Function *function, const Operand *arguments) {
    ExprId ids[MAX_ARITY] = {0};
    for (int i = 0; i < function->arity; i++) {
        ids[i] = arguments[i].value.id;
    }
    Value value = describe_result(lowerer, function, arguments);
    value.id = expr_call(lowerer->graph, function, ids);
    return value;
}

static Value lower_mathematical(Lowerer *lowerer, const Scope *scope, const Tree *call,
                                const Function *function) {
    static const char *const ARGUMENTS[MAX_ARITY + 1] = {"", "x", "a, b", "x, low, high"};
    const bool folds = is_extremum(call->name) || function->op == OP_HYPOT;
    if (tree_positional_count(call) != call->count || call->count < function->arity ||
        (call->count > function->arity && !folds)) {
        lower_check_call(
            lowerer, call, function->arity, folds ? INT_MAX : function->arity, NULL,
            arena_printf(lowerer->arena, "%s(%s)", function->name, ARGUMENTS[function->arity]));
        return (Value){0};
    }
    Operand arguments[MAX_ARITY] = {0};
    for (int i = 0; i < function->arity; i++) {
        arguments[i] = lower_operand(lowerer, scope, call->items[i]);
    }
    Value value = apply_function(lowerer, function, arguments);
    for (int i = function->arity; i < call->count; i++) {
        arguments[0].value = value;
        arguments[1] = lower_operand(lowerer, scope, call->items[i]);
        value = apply_function(lowerer, function, arguments);
    }
    return value;
}

static Value lower_look_up(Lowerer *lowerer, const Scope *scope, const Tree *call, Symbol *symbol) {
    Table *table = table_of(lowerer, symbol, call->span);
    if (!table) return (Value){0};
    const int count = table->argument_count;
    if (call->count != count || tree_positional_count(call) != count) {
        const char *hint =
            count == 1 && call->count == 2 ? ", or give the table 'arguments = 2'" : "";
        lower_check_call(
            lowerer, call, count, count, NULL,
            arena_printf(lowerer->arena, "%s(%s)%s", call->name, count == 1 ? "x" : "x, y", hint));
        return (Value){0};
    }
    Operand x[MAX_TABLE_ARGUMENTS] = {0};
    for (int i = 0; i < count; i++) {
        x[i] = lower_operand(lowerer, scope, call->items[i]);
    }
    return table_look_up(lowerer, table, x);
}

static Value lower_defined(Lowerer *lowerer, const Scope *scope, const Tree *call, Symbol *symbol) {
    if (symbol->kind == SYMBOL_TABLE) return lower_look_up(lowerer, scope, call, symbol);
    const int count = symbol->key.arguments->count;
    if (call->count != count || tree_positional_count(call) != count) {
        lower_check_call(lowerer, call, count, count, NULL,
                         span_text(lowerer->arena, symbol->entry->key));
        return (Value){0};
    }
    Value *arguments = heap_resize(NULL, (size_t)count + 1, sizeof(Value));
    for (int i = 0; i < count; i++) {
        arguments[i] = lower_value_or_group(lowerer, scope, call->items[i]);
        arguments[i].is_argument = true;
    }
    const Value value = call_defined(lowerer, scope, symbol, arguments, call->span);
    free(arguments);
    // In the model's formulas a result can only have come in as an argument.
    if (scope->realm == REALM_MOTION) return value;
    return check_realm(lowerer, scope, value, span_text(lowerer->arena, call->span), call->span);
}

static Value lower_reaction(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    if (!lower_check_call(lowerer, call, 1, 1, NULL, "reaction(CONSTRAINT)")) return (Value){0};
    const Tree *name = call->items[0];
    if (name->kind == TREE_MEMBER) {
        Tree *whole = arena_copy(lowerer->arena, call, 1, sizeof *call);
        whole->items = name->items;
        Tree member = *name;
        member.items = &whole;
        return lower_member(lowerer, scope, &member);
    }
    const char *typed =
        name->kind == TREE_NAME ? name->name : span_text(lowerer->arena, name->span);
    const Value *reaction = names_find(&lowerer->reactions, typed);
    if (reaction) {
        const Value first = reaction->group ? reaction->group->members[0] : *reaction;
        check_realm(lowerer, scope, first, span_text(lowerer->arena, call->span), call->span);
        return *reaction;
    }
    if (lowerer->reactions.count == 0) {
        return lower_error(lowerer, call->span,
                           "reaction(...) is the force of an entry of [constraints], and neither "
                           "those nor the initial values can depend on it");
    }
    Spelling spelling = {.typed = typed};
    spelling_offer_map(&spelling, &lowerer->reactions);
    refuse_index(lowerer, &lowerer->reactions, typed, name->span);
    return lower_error(lowerer, name->span, "unknown constraint '%s'%s", typed,
                       spelling_hint(lowerer->arena, &spelling));
}

static Value refuse_call(Lowerer *lowerer, const Tree *call) {
    static const char *const FOREIGN[][2] = {
        {"ln", "log(x)"},
        {"pow", "x^y"},
        {"power", "x^y"},
        {"arcsin", "asin(x)"},
        {"arccos", "acos(x)"},
        {"arctan", "atan(x)"},
        {"sgn", "sign(x)"},
        {"fabs", "abs(x)"},
        {"share", "it in [overall]"},
        {"sd", "it in [overall]"},
        {"quantile", "it in [overall]"},
        {"der", "x'"},
        {"diff", "x'"},
        {"periodic", "it as a whole entry of [initial]: x = periodic(GUESS)"},
        {"sum", "sum(FORMULA for i in A:B), or sum(FORMULA for (X, Y) in rows(TABLE))"}};
    for (size_t i = 0; i < sizeof FOREIGN / sizeof *FOREIGN; i++) {
        if (strcmp(call->name, FOREIGN[i][0]) == 0) {
            return lower_error(lowerer, call->span, "unknown function '%s'; write %s", call->name,
                               FOREIGN[i][1]);
        }
    }
    const Symbol *value = names_find(&lowerer->values, call->name);
    if (value && strchr(call->name, '('))
        return lower_error(lowerer, call->span, "this has too many indices");
    if (strchr(call->name, '(') &&
        refuse_index(lowerer, &lowerer->functions, call->name, call->span))
        return (Value){0};
    if (value && value->kind == SYMBOL_STATE) {
        return lower_error(lowerer, call->span,
                           "'%s' is a value, not a function; write %s alone, %s*(...) for a "
                           "product, or at(%s, TIME) in a measure",
                           call->name, call->name, call->name, call->name);
    }
    if (value) {
        return lower_error(lowerer, call->span,
                           "'%s' is a value, not a function; for a product write %s*(...)",
                           call->name, call->name);
    }
    if (strcmp(call->name, "guess") == 0)
        return lower_error(lowerer, call->span,
                           "guess(VALUE) is a whole entry of [initial], and no part of a formula");
    static const char *const AXES[] = {"linspace", "geomspace", "uniform",    "loguniform",
                                       "normal",   "lognormal", "triangular", "boundary",
                                       "maximize", "minimize",  NULL};
    if (names_index(AXES, call->name) >= 0) {
        return lower_error(lowerer, call->span,
                           "%s(...) is an axis: it belongs in [sweep], and is no part of a formula",
                           call->name);
    }
    Spelling spelling = {.typed = call->name};
    static const char *const OTHERS[] = {"if",    "noise", "friction", "vec", "dot",
                                         "cross", "norm",  "rotate",   NULL};
    spelling_offer_list(&spelling, OTHERS);
    spelling_offer_map(&spelling, &lowerer->functions);
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        spelling_offer(&spelling, FUNCTIONS[i].name);
    }
    lowerer->hook.offer_names(&spelling);
    return lower_error(lowerer, call->span, "unknown function '%s'%s", call->name,
                       spelling_hint(lowerer->arena, &spelling));
}

static Value dispatch(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    if (call->is_written_out) return lower_written_out(lowerer, scope, call);
    Symbol *symbol = names_find(&lowerer->functions, call->name);
    if (symbol) return lower_defined(lowerer, scope, call, symbol);
    if (strcmp(call->name, "if") == 0) return lower_if(lowerer, scope, call);
    if (strcmp(call->name, "noise") == 0) return lower_noise(lowerer, scope, call);
    if (strcmp(call->name, "reaction") == 0) return lower_reaction(lowerer, scope, call);
    if (strcmp(call->name, "friction") == 0) return lower_friction(lowerer, scope, call);
    if (is_vector_function(call->name)) return lower_vector_function(lowerer, scope, call);
    const bool extremum = is_extremum(call->name);
    if (call->count == 1 && call->items[0]->kind == TREE_LOOP &&
        (extremum || strcmp(call->name, "sum") == 0)) {
        return lower_loop(lowerer, scope, call);
    }
    const Function *function = function_named(call->name);
    if (function && !(extremum && tree_positional_count(call) == 1))
        return lower_mathematical(lowerer, scope, call, function);
    if (!lowerer->hook.knows(call)) return refuse_call(lowerer, call);
    if (scope->realm < REALM_RESULTS) {
        return lower_error(
            lowerer, call->span,
            "%s(...)%s is taken from a whole run, and can only be used in [measure] and [check]",
            call->name, extremum ? " of one argument" : "");
    }
    if (scope->in_loop) {
        return lower_error(
            lowerer, call->span,
            "a measure function can only be used in a loop over all of a table's rows");
    }
    return lowerer->hook.lower(lowerer->hook.context, scope, call);
}

Value lower_call(Lowerer *lowerer, const Scope *scope, const Tree *call) {
    const Value value = dispatch(lowerer, scope, call);
    if (!value.group) note_origin(lowerer, value.id, call->span);
    return value;
}
