// Formulas and keys with their names in full, their indices filled in and their loops written out.
#include "read/expand/expander.h"

#include <math.h>
#include <string.h>

static void expand(NameExpander *expander, NameContext context, Tree *tree);

// The tree keeps its place in its parent.
static void replace(Tree *tree, Tree other) {
    other.join = tree->join;
    other.keyword = tree->keyword;
    *tree = other;
}

static void become_name(Tree *tree, const char *name) {
    replace(tree, (Tree){.kind = TREE_NAME, .span = tree->span, .name = name});
}

static void become_number(Tree *tree, double number) {
    replace(tree, (Tree){.kind = TREE_NUMBER, .span = tree->span, .number = number});
}

static long tree_size(const Tree *tree) {
    long size = 1 + (tree->owner ? tree_size(tree->owner) : 0);
    for (int i = 0; i < tree->count; i++) {
        size += tree_size(tree->items[i]);
    }
    return size;
}

static Tree *copy_in(Arena *arena, const Instance *instance, const Tree *tree) {
    Tree *copy = arena_copy(arena, tree, 1, sizeof *tree);
    copy->span = span_in(instance, tree->span);
    if (tree->owner) copy->owner = copy_in(arena, instance, tree->owner);
    if (tree->count > 0) copy->items = ARENA_NEW(arena, Tree *, tree->count);
    for (int i = 0; i < tree->count; i++) {
        copy->items[i] = copy_in(arena, instance, tree->items[i]);
    }
    return copy;
}

// Adds `items` to `list`, once for each turn of the loop.
static void add_repeated(NameExpander *expander, NameContext context, const Tree *loop,
                         const Tree *const *items, int count, Tree *list) {
    Arena *arena = expander->arena;
    long size = 0;
    for (int i = 0; i < count; i++) {
        size += tree_size(items[i]);
    }
    const Turns turns = loop_turns(expander, context, loop, true, MAX_REPEATS);
    expander->tree_count += size * turns.count;
    if (expander->tree_count > MAX_EXPANSION) {
        lower_error(expander->lowerer, loop->span,
                    "with every loop written out, the formulas exceed the limit of %d parts",
                    MAX_EXPANSION);
    }
    for (int turn = 0; turn < turns.count && !expander->lowerer->failed; turn++) {
        const Instance *instance = instance_new(arena, loop->span.source, turns.items[turn]);
        for (int i = 0; i < count; i++) {
            Tree *copy = copy_in(arena, instance, items[i]);
            expand(expander, instance->context, copy);
            *ARENA_PUSH(arena, list->items, list->count) = copy;
        }
    }
}

// In "z, x(i), y(i) for i in 1:N", the loop takes in the items before it that have its index.
static void expand_items(NameExpander *expander, NameContext context, Tree *tree) {
    int last_loop = tree->count - 1;
    while (last_loop >= 0 && !is_index_loop(tree->items[last_loop])) {
        last_loop--;
    }
    Tree list = {0};
    for (int i = 0, done = 0; i <= last_loop; i++) {
        const Tree *loop = tree->items[i];
        if (!is_index_loop(loop)) continue;
        const Tree **repeated = NULL;
        int count = 0;
        for (; done < i; done++) {
            Tree *item = tree->items[done];
            if (loop_is_mentioned(loop, item)) {
                *ARENA_PUSH(expander->arena, repeated, count) = item;
            } else {
                expand(expander, context, item);
                *ARENA_PUSH(expander->arena, list.items, list.count) = item;
            }
        }
        *ARENA_PUSH(expander->arena, repeated, count) = loop_body(loop);
        add_repeated(expander, context, loop, repeated, count, &list);
        done++;
    }
    for (int i = last_loop + 1; i < tree->count; i++) {
        expand(expander, context, tree->items[i]);
        if (last_loop >= 0) *ARENA_PUSH(expander->arena, list.items, list.count) = tree->items[i];
    }
    if (last_loop < 0) return;
    tree->items = list.items;
    tree->count = list.count;
}

static bool is_total(const Tree *call) {
    static const char *const NAMES[] = {"sum", "min", "max", NULL};
    return !call->owner && call->count == 1 && is_index_loop(call->items[0]) &&
           names_index(NAMES, call->name) >= 0;
}

static void expand_total(NameExpander *expander, NameContext context, Tree *call) {
    expand_items(expander, context, call);
    call->is_written_out = true;
    if (call->count == 1) {
        replace(call, *call->items[0]);
    } else if (call->count == 0 && strcmp(call->name, "sum") == 0) {
        become_number(call, 0);
    }
}

static bool has_subscript(const NameExpander *expander, NameContext context, const Tree *tree) {
    const NameFamily *family = tree->kind == TREE_CALL ? family_of(expander, context, tree) : NULL;
    if (family || (tree->owner && has_subscript(expander, context, tree->owner))) return true;
    for (int i = 0; i < tree->count; i++) {
        if (has_subscript(expander, context, tree->items[i])) return true;
    }
    return false;
}

// The side that the indices rule out may name what does not exist.
static bool drop_other_side(NameExpander *expander, NameContext context, Tree *call) {
    bool holds = false;
    if (expander->families.count == 0 || call->owner || strcmp(call->name, "if") != 0 ||
        call->count != 3 || tree_positional_count(call) != 3 ||
        !has_subscript(expander, context, call) ||
        !condition_value(expander, context, call->items[0], &holds))
        return false;
    replace(call, *call->items[holds ? 1 : 2]);
    expand(expander, context, call);
    return true;
}

// Makes the copy of a function or group in which its indices have these values.
static void specialize(NameExpander *expander, NameContext context, const Tree *call,
                       const NameFamily *family, const Declaration *general, const char *name) {
    Arena *arena = expander->arena;
    const Span key = general->group ? general->group->argument : general->entry->key;
    if (call->count != general->arguments->count) {
        lower_check_call(expander->lowerer, call, general->arguments->count,
                         general->arguments->count, NULL, span_text(arena, key));
        return;
    }
    if (++expander->specialized_count > MAX_SPECIALIZED) {
        lower_error(expander->lowerer, call->span,
                    "functions are called with more than the limit of %d different indices; does "
                    "this one call itself without end?",
                    MAX_SPECIALIZED);
    }
    NameContext inner = context_of(key);
    for (int i = 0; i < call->count; i++) {
        double value = 0;
        if (family_has_index(family, i) &&
            index_value(expander, context, call->items[i], true, &value))
            inner = context_with(arena, inner, general->arguments->items[i]->name, true, value);
    }
    Specialized *made = ARENA_PUSH(arena, expander->waiting, expander->waiting_count);
    if (general->group) {
        made->group = group_in(arena, *general->group, general->arguments, inner);
    } else {
        made->entry = entry_in(arena, *general->entry, inner);
    }
    names_put(arena, &expander->specialized, name, expander);
}

static void expand_subscript(NameExpander *expander, NameContext context, Tree *call,
                             const NameFamily *family, const char *callee) {
    const char *name = index_name(expander, context, callee, call, family->indices, true);
    if (!name) return;
    const Declaration *general = names_find(&expander->functions, callee);
    const bool given =
        names_find(&expander->values, name) || names_find(&expander->functions, name);
    if (general && general->arguments && !given && !names_find(&expander->specialized, name))
        specialize(expander, context, call, family, general, name);
    int count = 0;
    for (int i = 0; i < call->count; i++) {
        if (!family_has_index(family, i)) call->items[count++] = call->items[i];
    }
    if (count == 0 && (given || !general || !general->group)) {
        become_name(call, name);
        return;
    }
    call->name = name;
    call->owner = NULL;
    call->count = count;
    expand_items(expander, context, call);
}

static bool is_part(const NameExpander *expander, NameContext context, const Tree *tree) {
    const NameFamily *family = family_of(expander, context, tree);
    return family && family->is_part;
}

// Its plain name would reach the study's function of that name.
static void refuse_outer_function(NameExpander *expander, const Tree *call) {
    lower_error(expander->lowerer, call->span,
                lower_is_built_in(call->name, false)
                    ? "the study defines its own '%s', which hides the built-in one; rename that"
                    : "unknown function '%s'; a part does not see the functions of its owner",
                call->name);
}

static void expand_call(NameExpander *expander, NameContext context, Tree *call) {
    if (call->owner && !is_part(expander, context, call->owner)) {
        lower_error(expander->lowerer, call->span,
                    "'%s' is no part, so its members take no arguments; for a product write '*'",
                    span_text(expander->arena, call->owner->span));
    }
    const char *callee = callee_name(expander, context, call, true);
    if (!callee) return;
    const NameFamily *family = family_of(expander, context, call);
    if (family && family->indices != 0) {
        expand_subscript(expander, context, call, family, callee);
    } else if (call->owner || names_find(&expander->functions, callee)) {
        call->name = callee;
        call->owner = NULL;
        expand_items(expander, context, call);
    } else if (context.part && names_find(&expander->functions, call->name)) {
        refuse_outer_function(expander, call);
    } else if (strcmp(call->name, "vec") == 0) {
        expander->lowerer->has_vectors = true;
        expand_items(expander, context, call);
    } else if (is_total(call)) {
        expand_total(expander, context, call);
    } else if (!drop_other_side(expander, context, call)) {
        expand_items(expander, context, call);
    }
}

static void expand_name(NameExpander *expander, NameContext context, Tree *tree) {
    const BoundName *binding = context_find(context, tree->name);
    if (binding && binding->is_index) become_number(tree, binding->value);
    if (binding || context.prefix[0] == '\0' || name_is_reserved(tree->name)) return;
    const char *name = context_name(expander->arena, context, tree->name);
    if (strcmp(tree->name, "π") != 0 || names_find(&expander->values, name)) tree->name = name;
}

static void expand_member(NameExpander *expander, NameContext context, Tree *tree) {
    if (!is_part(expander, context, tree->items[0])) {
        expand(expander, context, tree->items[0]);
        return;
    }
    const char *name = full_name(expander, context, tree, true);
    if (name) become_name(tree, name);
}

static void expand(NameExpander *expander, NameContext context, Tree *tree) {
    if (expander->lowerer->failed) return;
    if (tree->kind == TREE_NAME) {
        expand_name(expander, context, tree);
    } else if (tree->kind == TREE_MEMBER) {
        expand_member(expander, context, tree);
    } else if (tree->kind == TREE_CALL) {
        expand_call(expander, context, tree);
    } else if (tree->kind == TREE_LIST) {
        expand_items(expander, context, tree);
    } else if (tree->kind == TREE_LOOP) {
        expand(expander, context_hiding(expander->arena, context, tree->items[1]), tree->items[0]);
        for (int i = 0; i < tree->items[2]->count; i++) {
            expand(expander, context, tree->items[2]->items[i]);
        }
    } else {
        for (int i = 0; i < tree->count; i++) {
            expand(expander, context, tree->items[i]);
        }
    }
}

// What the parts contribute: more items for a list, or more terms for a formula.
static void add_addends(NameExpander *expander, const Instance *instance, Tree *tree) {
    Lowerer *lowerer = expander->lowerer;
    const bool is_list = tree->kind == TREE_LIST;
    Tree whole = {.kind = is_list ? TREE_LIST : TREE_SUM, .span = tree->span};
    for (int i = -1; i < instance->addend_count; i++) {
        const Tree *addend = tree;
        if (i >= 0) {
            addend = (is_list ? lower_parse_list : lower_parse)(lowerer, instance->addends[i],
                                                                UNITS_BRACKETED);
        }
        for (int k = 0; k < (is_list ? addend->count : 1); k++) {
            Tree *item =
                arena_copy(expander->arena, is_list ? addend->items[k] : addend, 1, sizeof(Tree));
            if (!is_list && whole.count > 0) item->join = JOIN_PLUS;
            *ARENA_PUSH(expander->arena, whole.items, whole.count) = item;
        }
    }
    *tree = whole;
}

void expand_tree(NameExpander *expander, Tree *tree) {
    const Instance *instance = tree->span.source ? tree->span.source->instance : NULL;
    expand(expander, context_of(tree->span), tree);
    if (instance && instance->addend_count > 0) add_addends(expander, instance, tree);
}

static bool is_key_index(NameExpander *expander, NameContext context, const Tree *call, int place,
                         bool may_be_function) {
    const Tree *item = call->items[place];
    const NameFamily *family = family_of(expander, context, call);
    if (item->kind != TREE_NAME) return true;
    const BoundName *binding = context_find(context, item->name);
    if (binding) return binding->is_index;
    if (!may_be_function) return family_has_index(family, place);
    // flow(N) = 0, beside flow(i) = ... for i in 0:N - 1
    const Declaration *named =
        names_find(&expander->values, context_name(expander->arena, context, item->name));
    return family_has_index(family, place) && family->by_key && named &&
           named->kind == SYMBOL_PARAMETER;
}

bool expand_key(NameExpander *expander, Key *key, bool may_be_function, bool needed) {
    const Tree *path = key->path;
    const NameContext context = context_of(key->span);
    if (path->kind == TREE_NAME) {
        key->name = context_name(expander->arena, context, path->name);
        return true;
    }
    const char *name = path->kind == TREE_CALL ? callee_name(expander, context, path, needed)
                                               : full_name(expander, context, path, needed);
    if (name && path->kind == TREE_CALL) {
        Tree *arguments = ARENA_NEW(expander->arena, Tree, 1);
        *arguments = (Tree){.kind = TREE_LIST, .span = path->span};
        uint32_t indices = 0;
        for (int i = 0; i < path->count; i++) {
            if (i < MAX_INDICES && is_key_index(expander, context, path, i, may_be_function)) {
                indices |= 1U << (unsigned)i;
            } else {
                *ARENA_PUSH(expander->arena, arguments->items, arguments->count) = path->items[i];
            }
        }
        name = index_name(expander, context, name, path, indices, needed);
        key->arguments = indices == 0 || arguments->count > 0 ? arguments : NULL;
    }
    if (name) key->name = name;
    if (!name && needed) {
        lower_error(expander->lowerer, key->span, "'%s' belongs to no part that there is",
                    span_text(expander->arena, key->span));
    }
    return name != NULL;
}
