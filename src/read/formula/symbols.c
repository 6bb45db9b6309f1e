// What names stand for.
#include "expr/functions.h"
#include "model/structure.h"
#include "read/formula/internal.h"
#include "syntax/characters.h"

#include <math.h>
#include <string.h>

const char *symbol_kind_name(SymbolKind kind) {
    static const char *const NAMES[] = {
        [SYMBOL_PARAMETER] = "a parameter", [SYMBOL_DEFINITION] = "a definition",
        [SYMBOL_INPUT] = "an input",        [SYMBOL_STATE] = "a state",
        [SYMBOL_MEASURE] = "a measure",     [SYMBOL_LOCAL] = "an argument",
        [SYMBOL_FUNCTION] = "a function",   [SYMBOL_GROUP] = "a group",
        [SYMBOL_TABLE] = "a table"};
    return NAMES[kind];
}

void refuse_ambiguous_unit(Lowerer *lowerer, const Tree *number) {
    const char *text = number->unit->text;
    if (!unit_is_scaled(number->unit) || name_length(text) == 0) return;
    for (const char *at = text; *at != '\0';) {
        const size_t length = name_length(at);
        const Symbol *symbol =
            names_find(&lowerer->values, arena_string(lowerer->arena, at, length));
        if (length > 0 &&
            (!symbol || symbol->kind != SYMBOL_PARAMETER || symbol == lowerer->current))
            return;
        at += length > 0 ? length : character_at(at).size;
    }
    lower_error(lowerer, number->span,
                "'%s' is both a unit and a parameter: write %.12g [%s] for the unit, or %.12g*%s "
                "for the product",
                text, number->number, text, number->number, text);
}

Value check_realm(Lowerer *lowerer, const Scope *scope, Value value, const char *name, Span span) {
    const unsigned uses = value.group ? 0 : expr_uses(lowerer->graph, value.id);
    if ((uses & USES_MOTION) && scope->realm == REALM_PARAMETERS) {
        return lower_error(lowerer, span,
                           "'%s' changes with time, but only parameters may be used here", name);
    }
    if ((uses & USES_MOTION) && scope->realm == REALM_RESULTS) {
        return lower_error(
            lowerer, span,
            "'%s' changes with time; say which value is meant, as in final(%s) or max(%s)", name,
            name, name);
    }
    if ((uses & USES_RESULT) && scope->realm < REALM_RESULTS) {
        return lower_error(
            lowerer, span,
            "'%s' is a result of the run, and can only be used in measures and checks", name);
    }
    return value;
}

bool symbol_enter(Lowerer *lowerer, Symbol *symbol, Span used_at) {
    enum { LONGEST_SHOWN = 12 };
    if (lowerer->current) lowerer->current->needs = symbol;
    if (symbol->progress != PROGRESS_BUSY) {
        symbol->progress = PROGRESS_BUSY;
        lowerer->current = symbol;
        return true;
    }
    const char *path = symbol->name;
    const Symbol *link = symbol->needs;
    for (int i = 0; link && link != symbol && i < LONGEST_SHOWN; i++, link = link->needs) {
        path = arena_printf(lowerer->arena, "%s -> %s", path, link->name);
    }
    lower_error(lowerer, used_at, "circular definition: %s -> %s%s", path,
                link == symbol ? "" : "... -> ", symbol->name);
    return false;
}

void symbol_leave(Lowerer *lowerer, Symbol *symbol, Symbol *outer) {
    symbol->progress = lowerer->failed ? PROGRESS_WAITING : PROGRESS_DONE;
    lowerer->current = outer;
    if (outer && symbol->omitted_jump) outer->omitted_jump = symbol->omitted_jump;
    if (symbol->kind >= SYMBOL_FUNCTION) symbol->omitted_jump = NULL; // that was of this call
}

static Value lower_declaration(Lowerer *lowerer, const Symbol *symbol);

// The unit and dimension that an overridden parameter had. Its formula may no longer make sense.
static Value overridden_value(Lowerer *lowerer, const Symbol *symbol) {
    if (!symbol || symbol->kind != SYMBOL_PARAMETER || lowerer->failed) return (Value){0};
    const bool quiet = lowerer->quiet;
    lowerer->quiet = true;
    Value value = lower_declaration(lowerer, symbol);
    if (lowerer->failed) value = (Value){0};
    lowerer->quiet = quiet;
    lowerer->failed = false;
    return value;
}

static Value lower_declaration(Lowerer *lowerer, const Symbol *symbol) {
    Value declared = overridden_value(lowerer, symbol->replaces);
    declared.is_difference |= names_find(&lowerer->differences, symbol->name) != NULL;
    const Scope scope = {.realm = REALM_PARAMETERS};
    const Unit *label = symbol->key.unit;
    if (!label) return lower_given(lowerer, &scope, symbol->tree, declared, symbol->name);
    Tree tree = *symbol->tree;
    if (tree.kind == TREE_NUMBER && !tree.unit) tree.unit = label;
    const Value value = lower_given(lowerer, &scope, &tree, value_in_unit(0, label), symbol->name);
    const Value labelled = value_in_unit(value.id, label);
    quantity_give(lowerer, declared, symbol->name, (Operand){labelled, tree.span});
    return labelled;
}

static Value lower_parameter(Lowerer *lowerer, Symbol *symbol) {
    Value value = lower_declaration(lowerer, symbol);
    symbol->given_unit = value.unit;
    // The model's formulas were written for its own declaration, whatever unit replaces it.
    const Symbol *first = symbol;
    while (first->replaces && first->replaces->kind == SYMBOL_PARAMETER) {
        first = first->replaces;
    }
    if (first != symbol) value.unit = overridden_value(lowerer, first).unit;
    const Node node = lowerer->graph->nodes[value.id];
    if (symbol->index >= 0) {
        symbol->declared = node.op == OP_CONST ? node.value : NAN;
        value.id = expr_leaf(lowerer->graph, OP_PARAMETER, symbol->index);
    } else if (node.op == OP_CONST && isnan(node.value)) {
        lower_warning(lowerer, symbol->tree->span, "'%s' is not a number (NaN)", symbol->name);
    }
    if (symbol->shift != EXPR_ZERO) value.id = expr_add(lowerer->graph, value.id, symbol->shift);
    return value;
}

static Value lower_definition(Lowerer *lowerer, const Scope *scope, const Symbol *symbol) {
    const Value value = lower_value_or_group(lowerer, scope, symbol->tree);
    if (value.group &&
        (symbol->key.unit || symbol->kind == SYMBOL_INPUT || symbol->kind == SYMBOL_MEASURE)) {
        return lower(lowerer, scope, symbol->tree);
    }
    if (symbol->key.unit && value.literal == LITERAL_BARE) {
        quantity_give(lowerer, value_in_unit(0, symbol->key.unit), symbol->name,
                      (Operand){value, symbol->tree->span});
    }
    return quantity_label(lowerer, (Operand){value, symbol->tree->span}, &symbol->key);
}

static Value lower_input(Lowerer *lowerer, const Scope *scope, const Symbol *symbol) {
    Value value = lower_definition(lowerer, scope, symbol);
    Named *input = &lowerer->model->inputs[symbol->index];
    input->value = value.id;
    if (expr_uses(lowerer->graph, value.id) & USES_RATE) {
        return lower_error(lowerer, symbol->tree->span,
                           "an input cannot depend on a highest derivative; move '%s' to [define]",
                           symbol->name);
    }
    if (expr_uses(lowerer->graph, value.id) & USES_INPUT) {
        model_expand_inputs(lowerer->model, lowerer->graph, &input->value, 1);
    }
    value.id = expr_leaf(lowerer->graph, OP_INPUT, symbol->index);
    return value;
}

static Value lower_once(Lowerer *lowerer, const Scope *scope, Symbol *symbol, Span used_at) {
    if (symbol->progress == PROGRESS_DONE) {
        lowerer->energy_mentions += symbol->mentions_energy;
        if (lowerer->current && symbol->omitted_jump)
            lowerer->current->omitted_jump = symbol->omitted_jump;
        return symbol->value;
    }
    Symbol *outer = lowerer->current;
    if (lowerer->failed || !symbol_enter(lowerer, symbol, used_at)) return (Value){0};
    const int mentions = lowerer->energy_mentions;
    lowerer->energy_mentions +=
        symbol->kind == SYMBOL_DEFINITION && strcmp(symbol->name, "energy") == 0;
    if (symbol->fmu_variable) {
        symbol->value = lowerer->lower_fmu_variable(lowerer, symbol, used_at);
    } else if (symbol->kind == SYMBOL_PARAMETER) {
        symbol->value = lower_parameter(lowerer, symbol);
    } else if (symbol->kind == SYMBOL_INPUT) {
        symbol->value = lower_input(lowerer, scope, symbol);
    } else {
        symbol->value = lower_definition(lowerer, scope, symbol);
    }
    symbol->value.literal = LITERAL_NONE;
    symbol->value.is_difference |= names_find(&lowerer->differences, symbol->name) != NULL;
    symbol->mentions_energy =
        symbol->kind != SYMBOL_MEASURE && lowerer->energy_mentions != mentions;
    if (symbol->kind == SYMBOL_MEASURE) lowerer->energy_mentions = mentions;
    symbol_leave(lowerer, symbol, outer);
    return symbol->value;
}

Value lower_symbol(Lowerer *lowerer, Symbol *symbol, Span used_at) {
    const Scope scope = {.realm = symbol->kind == SYMBOL_MEASURE ? REALM_RESULTS : REALM_MOTION};
    return lower_once(lowerer, &scope, symbol, used_at);
}

Value lower_local(Lowerer *lowerer, const Scope *owner, Symbol *local, Span used_at) {
    return lower_once(lowerer, owner, local, used_at);
}

static Symbol *find_local(const Scope *scope, const char *name, const Scope **owner) {
    *owner = scope;
    for (int i = 0; i < scope->local_count; i++) {
        if (strcmp(scope->locals[i].name, name) == 0) return &scope->locals[i];
    }
    return scope->outer ? find_local(scope->outer, name, owner) : NULL;
}

static void offer_locals(Spelling *spelling, const Scope *scope) {
    for (int i = 0; i < scope->local_count; i++) {
        spelling_offer(spelling, scope->locals[i].name);
    }
    if (scope->outer) offer_locals(spelling, scope->outer);
}

static const char *habit_hint(const char *name) {
    static const char *const HABITS[][2] = {
        {"time", "; time is called t"},
        {"dt", "; a time derivative is written with a prime, as in x'"},
        {"e", "; Euler's number is exp(1)"},
        {"true", "; write 1"},
        {"false", "; write 0"}};
    for (size_t i = 0; i < sizeof HABITS / sizeof *HABITS; i++) {
        if (strcmp(name, HABITS[i][0]) == 0) return HABITS[i][1];
    }
    return NULL;
}

static Value refuse_name(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const char *name = tree->name;
    if (refuse_index(lowerer, &lowerer->values, name, tree->span)) return (Value){0};
    Spelling spelling = {.typed = name};
    spelling_offer(&spelling, "pi");
    spelling_offer_map(&spelling, &lowerer->values);
    offer_locals(&spelling, scope);
    const char *hint = spelling_hint(lowerer->arena, &spelling);
    if (names_find(&lowerer->events, name)) {
        hint = arena_printf(lowerer->arena,
                            "; for that event write time(%s), count(%s) or outcome == %s", name,
                            name, name);
    } else if (names_find(&lowerer->functions, name) || function_named(name)) {
        hint = arena_printf(lowerer->arena, "; the function is called as %s(...)", name);
    } else if (strcmp(name, "outcome") == 0) {
        return lower_error(lowerer, tree->span,
                           "an outcome can only be compared, as in outcome == end");
    } else if (!spelling.best && strchr(name, '(') && !strchr(name, '.')) {
        hint = "; no function has that name, and no equation or entry gives it with this index";
    } else if (habit_hint(name)) {
        hint = arena_printf(lowerer->arena, "%s%s", habit_hint(name), hint);
    } else if (!spelling.best && scope->realm >= REALM_RESULTS) {
        spelling_offer_map(&spelling, &lowerer->events);
        hint = spelling_hint(lowerer->arena, &spelling);
    }
    return lower_error(lowerer, tree->span, "unknown name '%s'%s", name, hint);
}

Value lower_name(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const char *name = tree->name;
    const Scope *owner = NULL;
    Symbol *local = find_local(scope, name, &owner);
    if (local) return lower_local(lowerer, owner, local, tree->span);
    Symbol *symbol = names_find(&lowerer->values, name);
    if (!symbol && (strcmp(name, "pi") == 0 || strcmp(name, "π") == 0)) {
        return (Value){.id = expr_const(lowerer->graph, M_PI), .literal = LITERAL_IN_SI};
    }
    if (strcmp(name, "t") == 0) {
        const Value time = {.id = expr_leaf(lowerer->graph, OP_TIME, 0),
                            .dimension = time_dimension(lowerer, 1)};
        return check_realm(lowerer, scope, time, name, tree->span);
    }
    if (!symbol) return refuse_name(lowerer, scope, tree);
    if (symbol->kind == SYMBOL_MEASURE && scope->realm < REALM_RESULTS) {
        return lower_error(
            lowerer, tree->span,
            "'%s' is a measure, and can only be used in measures and checks. If the model has a "
            "'%s' too, the measure is a duplicate and needs another name",
            name, name);
    }
    symbol->used = true;
    return check_realm(lowerer, scope, lower_symbol(lowerer, symbol, tree->span), name, tree->span);
}
