// Contexts, and the copies of entries that carry them.
#include "read/expand/expander.h"

#include <string.h>

const NameContext TOP_CONTEXT = {"", "", NULL, NULL};

NameContext context_of(Span span) {
    return span.source && span.source->instance ? span.source->instance->context : TOP_CONTEXT;
}

NameContext context_with(Arena *arena, NameContext context, const char *name, bool is_index,
                         double value) {
    const BoundName binding = {name, is_index, value, context.bindings};
    context.bindings = arena_copy(arena, &binding, 1, sizeof binding);
    return context;
}

NameContext context_hiding(Arena *arena, NameContext context, const Tree *names) {
    for (int i = 0; i < names->count; i++) {
        if (names->items[i]->kind == TREE_NAME)
            context = context_with(arena, context, names->items[i]->name, false, 0);
    }
    return context;
}

const BoundName *context_find(NameContext context, const char *name) {
    const BoundName *binding = context.bindings;
    while (binding && strcmp(binding->name, name) != 0) {
        binding = binding->outer;
    }
    return binding;
}

bool context_has_index(NameContext context) {
    for (const BoundName *binding = context.bindings; binding; binding = binding->outer) {
        if (binding->is_index) return true;
    }
    return false;
}

// Asked for at every name of every part, where printf would take a fifth of the time of reading.
static const char *prefixed(Arena *arena, const char *prefix, const char *name) {
    if (prefix[0] == '\0') return name;
    char *joined = ARENA_NEW(arena, char, strlen(prefix) + strlen(name) + 1);
    stpcpy(stpcpy(joined, prefix), name);
    return joined;
}

const char *context_name(Arena *arena, NameContext context, const char *name) {
    return prefixed(arena, context.prefix, name);
}

// "in part 'left', for i = 2, j = 5"
static const char *describe(Arena *arena, NameContext context) {
    const char *indices = NULL;
    for (const BoundName *binding = context.bindings; binding; binding = binding->outer) {
        if (!binding->is_index) continue;
        indices = arena_printf(arena, "%s = %.0f%s%s", binding->name, binding->value,
                               indices ? ", " : "", indices ? indices : "");
    }
    const int length = (int)strlen(context.prefix) - 1;
    if (length < 0) return indices ? arena_printf(arena, "for %s", indices) : NULL;
    return arena_printf(arena, "in part '%.*s'%s%s", length, context.prefix,
                        indices ? ", for " : "", indices ? indices : "");
}

Instance *instance_new(Arena *arena, const Source *file, NameContext context) {
    Instance *instance = ARENA_NEW(arena, Instance, 1);
    *instance = (Instance){.source = *file, .context = context};
    instance->source.instance = instance;
    instance->source.instance_name = describe(arena, context);
    return instance;
}

Span span_in(const Instance *instance, Span span) {
    if (span.source) span.source = &instance->source;
    return span;
}

Entry entry_in(Arena *arena, Entry entry, NameContext context) {
    const Instance *instance = instance_new(arena, entry.key.source, context);
    entry.key = span_in(instance, entry.key);
    entry.value = span_in(instance, entry.value);
    return entry;
}

Section group_in(Arena *arena, Section group, const Tree *arguments, NameContext context) {
    group.argument = span_in(instance_new(arena, group.argument.source, context), group.argument);
    for (int i = 0; i < arguments->count; i++) {
        const Tree *argument = arguments->items[i];
        if (argument->kind == TREE_NAME && !context_find(context, argument->name))
            context = context_with(arena, context, argument->name, false, 0);
    }
    Entries *members = &group.entries;
    members->items = arena_copy(arena, members->items, (size_t)members->count, sizeof(Entry));
    for (int i = 0; i < members->count; i++) {
        context = context_with(arena, context, members->items[i].name, false, 0);
    }
    const Instance *instance = instance_new(arena, group.argument.source, context);
    for (int i = 0; i < members->count; i++) {
        members->items[i].value = span_in(instance, members->items[i].value);
    }
    return group;
}

const char *outline_of(Arena *arena, NameContext context, const Tree *tree) {
    if (tree->kind != TREE_NAME && tree->kind != TREE_CALL && tree->kind != TREE_MEMBER)
        return NULL;
    const Tree *owner = tree->kind == TREE_MEMBER ? tree->items[0] : tree->owner;
    if (owner) {
        const char *outline = outline_of(arena, context, owner);
        return outline ? arena_printf(arena, "%s.%s", outline, tree->name) : NULL;
    }
    if (tree->kind == TREE_NAME && context_find(context, tree->name)) return NULL;
    return prefixed(arena, context.outline, tree->name);
}

NameFamily *family_of(const NameExpander *expander, NameContext context, const Tree *tree) {
    if (expander->families.count == 0) return NULL;
    const char *outline = outline_of(expander->arena, context, tree);
    return outline ? names_find(&expander->families, outline) : NULL;
}

NameFamily *family_declare(NameExpander *expander, const char *outline) {
    NameFamily *family = names_find(&expander->families, outline);
    if (family) return family;
    family = ARENA_NEW(expander->arena, NameFamily, 1);
    names_put(expander->arena, &expander->families, outline, family);
    return family;
}

bool family_has_index(const NameFamily *family, int argument) {
    return family && argument < MAX_INDICES && (family->indices >> (unsigned)argument & 1U);
}

bool tree_mentions(const Tree *tree, const char *name) {
    if (tree->owner && tree_mentions(tree->owner, name)) return true;
    for (int i = 0; i < tree->count; i++) {
        if (tree_mentions(tree->items[i], name)) return true;
    }
    return tree_is_name(tree, name);
}

bool is_index_loop(const Tree *tree) {
    return tree->kind == TREE_LOOP && tree->items[2]->kind == TREE_RANGE;
}

Tree *parse_quietly(Arena *arena, Span text, UnitStyle style) {
    Diagnostics unheard = {0};
    Tree *list = parse_list(arena, text, style, &unheard);
    diag_free(&unheard);
    return list && list->count == 1 ? list->items[0] : list;
}
