// The ways into lowering.
#include "expr/walk.h"
#include "read/formula/internal.h"

#include <math.h>

void lower_expand(Lowerer *lowerer, Tree *tree) {
    if (tree && !lowerer->failed && lowerer->expansion_hook.expand)
        lowerer->expansion_hook.expand(lowerer, tree);
}

static const Tree *tree_or_empty(Lowerer *lowerer, Tree *tree, TreeKind kind, Span span) {
    lower_expand(lowerer, tree);
    if (tree && !lowerer->failed) return tree;
    lowerer->failed = true;
    Tree *empty = ARENA_NEW(lowerer->arena, Tree, 1);
    *empty = (Tree){.kind = kind, .span = span};
    return empty;
}

const Tree *lower_parse(Lowerer *lowerer, Span text, UnitStyle style) {
    Tree *tree = lowerer->failed ? NULL : parse_formula(lowerer->arena, text, style, lowerer->diag);
    return tree_or_empty(lowerer, tree, TREE_NUMBER, text);
}

const Tree *lower_parse_list(Lowerer *lowerer, Span text, UnitStyle style) {
    Tree *tree = lowerer->failed ? NULL : parse_list(lowerer->arena, text, style, lowerer->diag);
    return tree_or_empty(lowerer, tree, TREE_LIST, text);
}

Key lower_key(Lowerer *lowerer, Span text, unsigned forms) {
    Key key = {0};
    if (lowerer->failed || !parse_key(lowerer->arena, text, &key, lowerer->diag)) {
        lowerer->failed = true;
        return (Key){.name = "", .span = text};
    }
    if (name_is_reserved(key.name)) {
        lower_error(lowerer, key.span,
                    "'%s' is a reserved word; choose another name, such as '%s_1'", key.name,
                    key.name);
    }
    if (lowerer->expansion_hook.expand_key)
        lowerer->expansion_hook.expand_key(lowerer, &key, forms & KEY_ARGUMENTS);
    if (key.primes > 0 && !(forms & KEY_PRIMES)) {
        lower_error(lowerer, text,
                    "a name here cannot have a prime; an equation belongs in [equations]");
    }
    if (key.unit && !(forms & KEY_UNIT))
        lower_error(lowerer, text, "a name here cannot have a unit");
    if (key.arguments && !(forms & KEY_ARGUMENTS)) {
        lower_error(lowerer, text,
                    "a name here cannot have arguments; a function belongs in [define]");
    }
    return key;
}

Value lower(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Value value = lower_value_or_group(lowerer, scope, tree);
    if (!value.group) return value;
    return lower_error(lowerer, tree->span,
                       "this is a %s of values; choose one of them, as in %s.%s",
                       value.group->is_vector ? "vector" : "group",
                       span_text(lowerer->arena, tree->span), value.group->names[0]);
}

Operand lower_operand(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    return (Operand){lower(lowerer, scope, tree), tree->span};
}

Value lower_in(Lowerer *lowerer, Realm realm, const Tree *tree) {
    return lower(lowerer, &(Scope){.realm = realm}, tree);
}

ExprId lower_condition(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    const Value value = lower(lowerer, scope, tree);
    if (!value.is_truth) {
        lower_error(lowerer, tree->span,
                    "this is a number, not a condition; compare it with something, as in x > 0");
    }
    return value.id;
}

Value lower_deviation(Lowerer *lowerer, const Scope *scope, const Tree *tree) {
    if (tree->kind != TREE_NUMBER || !tree->unit || tree->unit->offset == 0)
        return lower(lowerer, scope, tree);
    Unit *step = arena_copy(lowerer->arena, tree->unit, 1, sizeof(Unit));
    step->offset = 0;
    Tree number = *tree;
    number.unit = step;
    return lower(lowerer, scope, &number);
}

double lower_constant(Lowerer *lowerer, const Tree *tree) {
    ExprId id = lower_in(lowerer, REALM_PARAMETERS, tree).id;
    if (lowerer->without_shifts)
        expr_substitute(lowerer->graph, &id, 1, OP_PARAMETER, lowerer->without_shifts);
    const Node node = lowerer->graph->nodes[id];
    if (node.op != OP_CONST) {
        lower_error(
            lowerer, tree->span,
            "this must be the same in every run, but it depends on a parameter that is varied");
    } else if (!isfinite(node.value)) {
        lower_error(lowerer, tree->span, "this is not a finite number");
    }
    return lowerer->failed ? 0 : node.value;
}

Value lower_given(Lowerer *lowerer, const Scope *scope, const Tree *tree, Value declared,
                  const char *name) {
    const bool settled = tree->kind == TREE_NUMBER && tree->unit && declared.dimension.known &&
                         declared.dimension.open_power == 0 &&
                         dimension_equal(declared.dimension.base, tree->unit->dimension);
    Value given = settled ? lower_number(lowerer, tree) : lower(lowerer, scope, tree);
    quantity_give(lowerer, declared, name, (Operand){given, tree->span});
    if (!given.unit) {
        given.unit = declared.unit;
        given.unit_inherited = declared.unit_inherited;
    }
    if (!given.dimension.known) given.dimension = declared.dimension;
    return given;
}

bool lower_check_call(Lowerer *lowerer, const Tree *call, int least, int most,
                      const char *const *keywords, const char *usage) {
    const int count = tree_positional_count(call);
    for (int i = count; i < call->count; i++) {
        const Tree *item = call->items[i];
        Spelling spelling = {.typed = item->keyword};
        if (!item->keyword) {
            lower_error(lowerer, item->span,
                        "this argument needs a name, since the one before it has one; write %s",
                        usage);
        } else if (names_index(keywords, item->keyword) < 0) {
            spelling_offer_list(&spelling, keywords);
            lower_error(lowerer, item->span, "%s has no argument '%s'%s", usage, item->keyword,
                        spelling_hint(lowerer->arena, &spelling));
        }
    }
    if (count < least || count > most) {
        lower_error(lowerer, call->span, "too %s arguments; write %s",
                    count < least ? "few" : "many", usage);
    }
    return !lowerer->failed;
}

int lower_find_state(const Lowerer *lowerer, const char *name, int primes) {
    const Symbol *symbol = names_find(&lowerer->values, name);
    if (!symbol || symbol->kind != SYMBOL_STATE || (primes > 0 && primes >= symbol->order))
        return -1;
    return symbol->index + primes;
}

int lower_need_state(Lowerer *lowerer, const char *name, int primes, Span span) {
    const int state = lowerer->failed ? -1 : lower_find_state(lowerer, name, primes);
    if (state >= 0 || lowerer->failed) return state;
    const Symbol *symbol = names_find(&lowerer->values, name);
    if (symbol && symbol->fmu_variable) lower_refuse_fmu_name(lowerer, symbol, span);
    if (!symbol && refuse_index(lowerer, &lowerer->values, name, span)) return -1;
    Spelling spelling = {.typed = name};
    for (int i = 0; i < lowerer->model->state_count; i++) {
        spelling_offer(&spelling, lowerer->model->states[i].name);
    }
    if (!symbol) {
        lower_error(
            lowerer, span, "unknown state '%s'%s", name,
            spelling.best
                ? spelling_hint(lowerer->arena, &spelling)
                : "; a state needs an equation, or an entry in [initial] if only events change it");
    } else if (symbol->vector_size > 0) {
        lower_error(lowerer, span, "'%s' is a vector; name its members here, one by one", name);
    } else if (symbol->kind == SYMBOL_STATE) {
        lower_error(lowerer, span,
                    "this derivative of '%s' is not a state: the equations determine it", name);
    } else {
        lower_error(lowerer, span, "'%s' is %s, not a state", name, symbol_kind_name(symbol->kind));
    }
    return -1;
}

int lower_add_event(Lowerer *lowerer, Event event) {
    Model *model = lowerer->model;
    int *place = arena_copy(lowerer->arena, &model->event_count, 1, sizeof(int));
    *ARENA_PUSH(lowerer->arena, model->events, model->event_count) = event;
    if (!names_find(&lowerer->events, event.name))
        names_put(lowerer->arena, &lowerer->events, event.name, place);
    return *place;
}

int lower_need_event(Lowerer *lowerer, const Tree *tree) {
    if (tree->kind != TREE_NAME) {
        lower_error(lowerer, tree->span, "expected the name of an event from [events]");
        return -1;
    }
    const int *event = names_find(&lowerer->events, tree->name);
    if (event) return *event;
    if (refuse_index(lowerer, &lowerer->events, tree->name, tree->span)) return -1;
    Spelling spelling = {.typed = tree->name};
    spelling_offer_map(&spelling, &lowerer->events);
    lower_error(lowerer, tree->span, "unknown event '%s'%s", tree->name,
                spelling_hint(lowerer->arena, &spelling));
    return -1;
}
