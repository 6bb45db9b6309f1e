// An entry about a vector stands for one entry about each of its members. A vector that is a
// state, a parameter or an input becomes the definition v = vec(v.x, v.y), of values with those
// names.
#include "read/formula/internal.h"
#include "read/model/build.h"

#include <string.h>

static Tree *copy_of(Lowerer *lowerer, Tree tree) {
    return arena_copy(lowerer->arena, &tree, 1, sizeof tree);
}

static Tree *around(Lowerer *lowerer, Tree outer, const Tree *inner) {
    outer.count = 1;
    outer.items = ARENA_NEW(lowerer->arena, Tree *, 1);
    outer.items[0] = copy_of(lowerer, *inner);
    return copy_of(lowerer, outer);
}

static bool calls(const Lowerer *lowerer, const Tree *tree, const char *name) {
    return tree->kind == TREE_CALL && strcmp(tree->name, name) == 0 &&
           !names_find(&lowerer->functions, name);
}

// The call of vec that defines a name, or NULL.
static const Tree *listed_members(const Lowerer *lowerer, const char *name) {
    const Symbol *symbol = names_find(&lowerer->values, name);
    const bool lists = symbol && symbol->kind == SYMBOL_DEFINITION && symbol->tree &&
                       calls(lowerer, symbol->tree, "vec");
    return lists ? symbol->tree : NULL;
}

const Tree *vector_member_named(const Lowerer *lowerer, const Tree *tree) {
    const bool picks = tree->kind == TREE_MEMBER && tree->items[0]->kind == TREE_NAME;
    const Tree *members = picks ? listed_members(lowerer, tree->items[0]->name) : NULL;
    const int index = members ? names_index(VECTOR_MEMBERS, tree->name) : -1;
    return index >= 0 && index < members->count ? members->items[index] : NULL;
}

// As plain a tree as can be had, since x' = f and a number with its unit are treated as such.
static const Tree *member_of(Lowerer *lowerer, const Tree *tree, int index) {
    if (vector_size(lowerer, tree) == 0) return tree;
    if (calls(lowerer, tree, "vec")) return tree->items[index];
    const bool passes = tree->kind == TREE_PRIME || calls(lowerer, tree, "guess") ||
                        calls(lowerer, tree, "periodic");
    if (passes && tree->count == 1)
        return around(lowerer, *tree, member_of(lowerer, tree->items[0], index));
    const Tree member = {.kind = TREE_MEMBER, .span = tree->span, .name = VECTOR_MEMBERS[index]};
    const Tree *picked = around(lowerer, member, tree);
    const Tree *named = vector_member_named(lowerer, picked);
    if (!named || named->kind != TREE_NAME) return picked;
    return copy_of(lowerer, (Tree){.kind = TREE_NAME, .span = tree->span, .name = named->name});
}

static const Tree *define_by_members(Lowerer *lowerer, Symbol *symbol, int size) {
    Tree *call =
        copy_of(lowerer, (Tree){.kind = TREE_CALL, .span = symbol->key.span, .name = "vec"});
    if (names_find(&lowerer->functions, "vec"))
        lower_error(lowerer, symbol->key.span,
                    "this is a vector, but vec has another meaning here");
    for (int i = 0; i < size; i++) {
        const char *name = arena_printf(lowerer->arena, "%s.%s", symbol->name, VECTOR_MEMBERS[i]);
        *ARENA_PUSH(lowerer->arena, call->items, call->count) =
            copy_of(lowerer, (Tree){.kind = TREE_NAME, .span = symbol->key.span, .name = name});
    }
    symbol->kind = SYMBOL_DEFINITION;
    symbol->key.unit = NULL;
    symbol->replaces = NULL;
    symbol->vector_size = size;
    return symbol->tree = call;
}

// A member that a file names itself, as in g.y = 2, replaces the one in the vector, unless
// that `is_newer`.
static void split_value(Lowerer *lowerer, Symbol *vector, int size, bool is_newer) {
    const Symbol whole = *vector;
    const Tree *members = define_by_members(lowerer, vector, size);
    for (int i = 0; i < size && !lowerer->failed; i++) {
        Symbol member = whole;
        member.name = member.key.name = members->items[i]->name;
        member.tree = member_of(lowerer, whole.tree, i);
        member.vector_size = 0;
        member.replaces = NULL;
        Entry *entry = arena_copy(lowerer->arena, whole.entry, 1, sizeof(Entry));
        entry->value = member.tree->span;
        member.entry = entry;
        Symbol *own = names_find(&lowerer->values, member.name);
        if (own && is_newer) {
            member.replaces = arena_copy(lowerer->arena, own, 1, sizeof *own);
            *own = member;
        } else if (own) {
            own->replaces = arena_copy(lowerer->arena, &member, 1, sizeof member);
        } else if ((own = add_symbol(lowerer, whole.kind, entry, member.key))) {
            *own = member;
        }
    }
}

void split_vector_values(Lowerer *lowerer) {
    lowerer->sizing_round++;
    for (int i = 0, count = lowerer->symbol_count; i < count && lowerer->has_vectors; i++) {
        Symbol *symbol = lowerer->symbols[i];
        const int size = vector_size(lowerer, &(Tree){.kind = TREE_NAME, .name = symbol->name});
        if (size > 0 && (symbol->kind == SYMBOL_PARAMETER || symbol->kind == SYMBOL_INPUT))
            split_value(lowerer, symbol, size, false);
    }
}

bool is_vector_parameter(const Lowerer *lowerer, const char *name) {
    const Symbol *member =
        listed_members(lowerer, name)
            ? names_find(&lowerer->values, arena_printf(lowerer->arena, "%s.x", name))
            : NULL;
    return member && member->kind == SYMBOL_PARAMETER;
}

void replace_vector_parameter(Lowerer *lowerer, const char *name, const Entry *entry) {
    const int size = listed_members(lowerer, name)->count;
    Symbol *vector = model_declare(lowerer, SYMBOL_PARAMETER, entry);
    if (vector) refuse_sizes(lowerer, entry->value, vector_size(lowerer, vector->tree), size);
    if (vector && !lowerer->failed) split_value(lowerer, vector, size, true);
}

static bool is_undeclared(const Lowerer *lowerer, const char *name) {
    return !name_is_reserved(name) && !names_find(&lowerer->values, name);
}

static bool declare_state(Lowerer *lowerer, const char *name, Span span, int size) {
    if (size == 0 || !is_undeclared(lowerer, name)) return false;
    const Entry entry = {.key = span, .value = span, .name = name, .comment = ""};
    Symbol *symbol =
        add_symbol(lowerer, SYMBOL_DEFINITION, arena_copy(lowerer->arena, &entry, 1, sizeof entry),
                   (Key){.name = name, .span = span});
    if (symbol) define_by_members(lowerer, symbol, size);
    return symbol != NULL;
}

// A side that must be a vector and is none yet has a new one: v in m*v' = F, or in r' = v.
static bool declare_by_side(Lowerer *lowerer, const Tree *side, int size) {
    int primes = 0;
    const Tree *name = tree_unprimed(side, &primes);
    if (name->kind == TREE_NAME) return declare_state(lowerer, name->name, name->span, size);
    bool declared = false;
    for (int i = 0; side->kind == TREE_PRODUCT && !declared && i < side->count; i++) {
        declared =
            side->items[i]->kind == TREE_PRIME && declare_by_side(lowerer, side->items[i], size);
    }
    for (int i = 0; side->kind == TREE_SUM && i < side->count; i++) {
        if (side->items[i]->kind != TREE_NAME)
            declared |= declare_by_side(lowerer, side->items[i], size);
    }
    return declared;
}

static void declare_states(Lowerer *lowerer, const ModelTrees *trees) {
    for (int i = 0; i < trees->entries.initial.count; i++) {
        const Key key =
            lower_key(lowerer, trees->entries.initial.items[i].key, KEY_PRIMES | KEY_UNIT);
        declare_state(lowerer, key.name, key.span, vector_size(lowerer, trees->initial[i]));
    }
    for (bool more = true; more && !lowerer->failed;) {
        more = false;
        lowerer->sizing_round++;
        lowerer->expansion = 0;
        for (int i = 0; i < trees->equation_count; i++) {
            const EquationTree *equation = &trees->equations[i];
            const int left = vector_size(lowerer, equation->left);
            const int right = vector_size(lowerer, equation->right);
            if (left == 0) more |= declare_by_side(lowerer, equation->left, right);
            if (right == 0 && equation->right->kind == TREE_NAME) continue;
            if (right == 0) more |= declare_by_side(lowerer, equation->right, left);
        }
    }
}

// The size that two sides share. A plain 0 suits any.
static int shared_size(Lowerer *lowerer, const Tree *left, const Tree *right) {
    const int first = vector_size(lowerer, left);
    const int second = vector_size(lowerer, right);
    const Tree *single = first == 0 ? left : right;
    const bool is_zero = single->kind == TREE_NUMBER && single->number == 0;
    // Lowering has the better message for a name that is not known.
    if (first != second && single->kind == TREE_NAME && is_undeclared(lowerer, single->name))
        lower_in(lowerer, REALM_MOTION, single);
    if (!is_zero) refuse_sizes(lowerer, span_join(left->span, right->span), first, second);
    return lowerer->failed ? 0 : first > second ? first : second;
}

static void split_equations(Lowerer *lowerer, ModelTrees *trees) {
    const EquationTree *whole = trees->equations;
    const int count = trees->equation_count;
    trees->equations = NULL;
    trees->equation_count = 0;
    for (const EquationTree *equation = whole; equation < whole + count; equation++) {
        const int size = equation->removes ? vector_size(lowerer, equation->left)
                                           : shared_size(lowerer, equation->left, equation->right);
        for (int i = 0; i == 0 || i < size; i++) {
            EquationTree *own = ARENA_PUSH(lowerer->arena, trees->equations, trees->equation_count);
            *own = *equation;
            if (size == 0) continue;
            own->left = member_of(lowerer, equation->left, i);
            own->right = member_of(lowerer, equation->right, i);
        }
    }
}

// The state that is this member of a vector of states.
static const Tree *state_member(Lowerer *lowerer, const Tree *target, int index) {
    int primes = 0;
    const Tree *member = member_of(lowerer, target, index);
    if (tree_unprimed(member, &primes)->kind != TREE_NAME) {
        lower_error(lowerer, target->span,
                    "only a vector of states can be set, such as vec(x, y), and this is a formula");
    }
    return member;
}

static Entry entry_for_member(Lowerer *lowerer, Entry entry, Key key, const Tree *state) {
    Arena *arena = lowerer->arena;
    const char *place = arena_printf(arena, "%s:%zu", entry.key.source->path, span_line(entry.key));
    entry.name = arena_printf(arena, "%s%.*s", state->name, key.primes, "''''''''");
    entry.key = span_of_text(arena, place,
                             key.unit ? arena_printf(arena, "%s [%s]", entry.name, key.unit->text)
                                      : entry.name);
    entry.replaces = NULL;
    return entry;
}

// Of [initial] or [forces], or without `values` of [tolerances], which go for each member. An entry
// for one member goes before that for the whole vector.
static const Tree **split_entries(Lowerer *lowerer, Entries *entries, const Tree **values) {
    const Entries whole = *entries;
    NameMap named = {0};
    for (int i = 0; i < whole.count; i++) {
        names_put(lowerer->arena, &named, whole.items[i].name, &whole.items[i]);
    }
    const Tree **split = NULL;
    int count = 0;
    *entries = (Entries){0};
    for (int i = 0; i < whole.count && !lowerer->failed; i++) {
        const Key key = lower_key(lowerer, whole.items[i].key, KEY_PRIMES | KEY_UNIT);
        const Tree target = {.kind = TREE_NAME, .span = key.span, .name = key.name};
        int size = vector_size(lowerer, &target);
        if (size > 0 && values) size = shared_size(lowerer, &target, values[i]);
        for (int k = 0; k == 0 || k < size; k++) {
            const Entry entry = size == 0 ? whole.items[i]
                                          : entry_for_member(lowerer, whole.items[i], key,
                                                             state_member(lowerer, &target, k));
            if (size > 0 && names_find(&named, entry.name)) continue;
            *ARENA_PUSH(lowerer->arena, entries->items, entries->count) = entry;
            if (!values) continue;
            *ARENA_PUSH(lowerer->arena, split, count) =
                size == 0 ? values[i] : member_of(lowerer, values[i], k);
        }
    }
    return split;
}

// r.y' in an action, as the state that it is.
static const Tree *plain_target(Lowerer *lowerer, const Tree *target) {
    if (target->kind == TREE_PRIME)
        return around(lowerer, *target, plain_target(lowerer, target->items[0]));
    const Tree *named = vector_member_named(lowerer, target);
    if (!named || named->kind != TREE_NAME) return target;
    return copy_of(lowerer, (Tree){.kind = TREE_NAME, .span = target->span, .name = named->name});
}

static void add_item(Lowerer *lowerer, Tree *list, const Tree *item) {
    Tree *copy = copy_of(lowerer, *item);
    *ARENA_PUSH(lowerer->arena, list->items, list->count) = copy;
}

static Tree *split_actions(Lowerer *lowerer, const Tree *actions) {
    Tree *split = copy_of(lowerer, (Tree){.kind = TREE_LIST});
    for (int i = 0; i < actions->count; i += 2) {
        const Tree *target = actions->items[i];
        const Tree *value = actions->items[i + 1];
        const int size = vector_size(lowerer, target) ? shared_size(lowerer, target, value) : 0;
        for (int k = 0; k == 0 || k < size; k++) {
            add_item(lowerer, split,
                     size ? state_member(lowerer, target, k) : plain_target(lowerer, target));
            add_item(lowerer, split, size ? member_of(lowerer, value, k) : value);
        }
    }
    return split;
}

static const Tree *split_coordinates(Lowerer *lowerer, const Tree *coordinates) {
    Tree *split = copy_of(lowerer, (Tree){.kind = TREE_LIST, .span = coordinates->span});
    for (int i = 0; i < coordinates->count; i++) {
        const Tree *item = coordinates->items[i];
        const int size = vector_size(lowerer, item);
        for (int k = 0; k == 0 || k < size; k++) {
            add_item(lowerer, split, size ? member_of(lowerer, item, k) : item);
        }
    }
    return split;
}

void split_vector_entries(Lowerer *lowerer, ModelTrees *trees) {
    if (!lowerer->has_vectors || lowerer->failed) return;
    declare_states(lowerer, trees);
    split_equations(lowerer, trees);
    trees->initial = split_entries(lowerer, &trees->entries.initial, trees->initial);
    trees->forces = split_entries(lowerer, &trees->entries.forces, trees->forces);
    split_entries(lowerer, &trees->entries.tolerances, NULL);
    for (int i = 0; i < trees->entries.events.count; i++) {
        trees->events[i].actions = split_actions(lowerer, trees->events[i].actions);
    }
    if (trees->coordinates) trees->coordinates = split_coordinates(lowerer, trees->coordinates);
    lowerer->expansion = 0;
}
