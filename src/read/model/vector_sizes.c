// Which formulas are vectors. Equations are counted before anything is lowered, so this is read
// off the trees. Where it errs, lowering refuses the formula.
#include "read/formula/internal.h"
#include "read/model/build.h"

#include <string.h>

// The arguments of a function that is being looked into, and the members of a group.
typedef struct SizeScope {
    const Symbol *function;
    const Tree *call;
    const struct SizeScope *caller;
} SizeScope;

static int size_in(Lowerer *lowerer, const Tree *tree, const SizeScope *scope);

static int size_of_name(Lowerer *lowerer, const char *name, const SizeScope *scope) {
    for (int i = 0; scope && i < scope->call->count; i++) {
        if (tree_is_name(scope->function->key.arguments->items[i], name))
            return size_in(lowerer, scope->call->items[i], scope->caller);
    }
    for (int i = 0; scope && i < scope->function->member_count; i++) {
        if (strcmp(scope->function->members[i].name, name) == 0)
            return size_in(lowerer, scope->function->members[i].tree, scope);
    }
    Symbol *symbol = names_find(&lowerer->values, name);
    if (!symbol || !symbol->tree || symbol->kind > SYMBOL_INPUT) return 0;
    if (symbol->vector_size == 0 && symbol->sized_in != lowerer->sizing_round) {
        symbol->sized_in = lowerer->sizing_round;
        symbol->vector_size = size_in(lowerer, symbol->tree, NULL);
    }
    return symbol->vector_size;
}

static const Symbol *function_called(const Lowerer *lowerer, const Tree *call, SymbolKind kind) {
    const Symbol *function =
        call->kind == TREE_CALL ? names_find(&lowerer->functions, call->name) : NULL;
    const bool fits =
        function && function->kind == kind && function->key.arguments->count == call->count;
    return fits ? function : NULL;
}

// Of the member `name` of a group, wherever that comes from.
static int size_of_member(Lowerer *lowerer, const Tree *owner, const char *name,
                          const SizeScope *scope) {
    if (lowerer->depth >= MAX_FORMULA_DEPTH || ++lowerer->expansion > MAX_EXPANSION) return 0;
    const Symbol *group = function_called(lowerer, owner, SYMBOL_GROUP);
    const Symbol *function = function_called(lowerer, owner, SYMBOL_FUNCTION);
    const Symbol *named =
        owner->kind == TREE_NAME ? names_find(&lowerer->values, owner->name) : NULL;
    int size = 0;
    lowerer->depth++;
    for (int i = 0; group && i < group->member_count; i++) {
        if (strcmp(group->members[i].name, name) == 0)
            size = size_in(lowerer, group->members[i].tree, &(SizeScope){group, owner, scope});
    }
    if (function)
        size = size_of_member(lowerer, function->tree, name, &(SizeScope){function, owner, scope});
    if (named && named->tree && named->vector_size == 0)
        size = size_of_member(lowerer, named->tree, name, NULL);
    for (int i = 0; !group && size == 0 && i < owner->count; i++) {
        size = size_of_member(lowerer, owner->items[i], name, scope);
    }
    lowerer->depth--;
    return size;
}

static int size_among(Lowerer *lowerer, const Tree *tree, int first, const SizeScope *scope) {
    int size = 0;
    for (int i = first; size == 0 && i < tree->count; i++) {
        size = size_in(lowerer, tree->items[i], scope);
    }
    return size;
}

static int size_of_call(Lowerer *lowerer, const Tree *call, const SizeScope *scope) {
    static const char *const LIKE_ITEMS[] = {"sum", "rotate", "guess", "periodic", NULL};
    const Symbol *function = function_called(lowerer, call, SYMBOL_FUNCTION);
    if (function) return size_in(lowerer, function->tree, &(SizeScope){function, call, scope});
    if (names_find(&lowerer->functions, call->name)) return 0;
    if (strcmp(call->name, "vec") == 0)
        return call->count == 2 || call->count == 3 ? call->count : 0;
    if (strcmp(call->name, "cross") == 0) return size_among(lowerer, call, 0, scope) == 3 ? 3 : 0;
    if (strcmp(call->name, "if") == 0) return size_among(lowerer, call, 1, scope);
    return names_index(LIKE_ITEMS, call->name) >= 0 ? size_among(lowerer, call, 0, scope) : 0;
}

static int size_by_kind(Lowerer *lowerer, const Tree *tree, const SizeScope *scope) {
    switch (tree->kind) {
    case TREE_NAME: return size_of_name(lowerer, tree->name, scope);
    case TREE_CALL: return size_of_call(lowerer, tree, scope);
    case TREE_MEMBER: return size_of_member(lowerer, tree->items[0], tree->name, scope);
    case TREE_LOOP: return size_in(lowerer, tree->items[0], scope);
    case TREE_PRIME:
    case TREE_NEGATE:
    case TREE_PRODUCT:
    case TREE_SUM: return size_among(lowerer, tree, 0, scope);
    default: return 0;
    }
}

static int size_in(Lowerer *lowerer, const Tree *tree, const SizeScope *scope) {
    if (lowerer->depth >= MAX_FORMULA_DEPTH || ++lowerer->expansion > MAX_EXPANSION) return 0;
    lowerer->depth++;
    const int size = size_by_kind(lowerer, tree, scope);
    lowerer->depth--;
    return size;
}

int vector_size(Lowerer *lowerer, const Tree *tree) {
    return lowerer->has_vectors ? size_in(lowerer, tree, NULL) : 0;
}
