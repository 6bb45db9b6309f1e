// Which states and functions take indices. No key says so: it shows in how they are used.
#include "expr/functions.h"
#include "read/expand/spaces.h"

#include <math.h>
#include <string.h>

static Declaration *function_of(NameExpander *expander, NameContext context, const Tree *call) {
    if (call->owner) return NULL;
    return names_find(&expander->functions, context_name(expander->arena, context, call->name));
}

// Whether a formula is made of things that can be known before a run. Notes if one is an index.
static bool may_be_index(NameExpander *expander, NameContext context, const Tree *tree,
                         bool *has_index) {
    if (tree->kind == TREE_NAME) {
        const BoundName *binding = context_find(context, tree->name);
        if (binding && binding->is_index) *has_index = true;
        if (binding) return binding->is_index;
        return names_find(&expander->values, context_name(expander->arena, context, tree->name));
    }
    if (tree->kind == TREE_PRIME || tree->keyword) return false;
    if (tree->kind == TREE_MEMBER) return family_of(expander, context, tree->items[0]);
    if (tree->kind == TREE_CALL && !function_named(tree->name) && strcmp(tree->name, "if") != 0 &&
        !function_of(expander, context, tree)) {
        const NameFamily *family = family_of(expander, context, tree);
        if (!family || !family->by_key) return false;
    }
    for (int i = 0; i < tree->count; i++) {
        if (!may_be_index(expander, context, tree->items[i], has_index)) return false;
    }
    return true;
}

static void find_states(NameExpander *expander, NameContext context, const Tree *tree,
                        bool is_state);

typedef void (*BodyVisitor)(NameExpander *expander, NameContext context, const Tree *body,
                            void *data);

static void visit_bodies(NameExpander *expander, const Declaration *function, NameContext context,
                         BodyVisitor visit, void *data) {
    const int count = function->group ? function->group->entries.count : 1;
    for (int i = 0; i < count; i++) {
        const Entry *entry = function->group ? &function->group->entries.items[i] : function->entry;
        const Tree *body = parse_quietly(expander->arena, entry->value, UNITS_BRACKETED);
        if (body) visit(expander, context, body, data);
    }
}

// The context of a function's body, with the arguments that `indices` marks as indices.
static NameContext body_context(Arena *arena, const Declaration *function, uint32_t indices) {
    NameContext context =
        context_of(function->group ? function->group->argument : function->entry->key);
    for (int i = 0; i < function->arguments->count; i++) {
        const bool is_index = i < MAX_INDICES && (indices >> (unsigned)i & 1U);
        context = context_with(arena, context, function->arguments->items[i]->name, is_index, i);
    }
    return context;
}

static void find_states_in_body(NameExpander *expander, NameContext context, const Tree *body,
                                void *data) {
    (void)data;
    find_states(expander, context, body, false);
}

// A call of nothing that is defined names a state if it has a prime or the index of a loop.
static void find_state(NameExpander *expander, NameContext context, const Tree *call,
                       bool is_state) {
    Declaration *function = function_of(expander, context, call);
    uint32_t indices = 0;
    bool all_known = call->count > 0;
    for (int i = 0; i < call->count && i < MAX_INDICES; i++) {
        bool has_index = false;
        const bool known = may_be_index(expander, context, call->items[i], &has_index);
        if (known && has_index) indices |= 1U << (unsigned)i;
        all_known = all_known && known;
    }
    if (function && function->arguments && (indices & ~function->explored)) {
        function->explored |= indices;
        visit_bodies(expander, function,
                     body_context(expander->arena, function, function->explored),
                     find_states_in_body, NULL);
    }
    if (function || call->owner || !all_known || (!is_state && indices == 0) ||
        lower_is_built_in(call->name, is_state))
        return;
    NameFamily *family = family_declare(expander, outline_of(expander->arena, context, call));
    if (family->indices == 0) family->indices = UINT32_MAX;
}

static void find_states(NameExpander *expander, NameContext context, const Tree *tree,
                        bool is_state) {
    if (expander->depth >= MAX_FORMULA_DEPTH) return;
    expander->depth++;
    if (tree->kind == TREE_CALL) find_state(expander, context, tree, is_state);
    for (int i = 0; tree->kind == TREE_LIST && i < tree->count; i++) {
        context = context_of_loop(expander->arena, context, tree->items[i]);
    }
    context = context_of_loop(expander->arena, context, tree);
    const bool passes_on = is_state && (tree->kind == TREE_LIST || tree->kind == TREE_LOOP);
    for (int i = 0; i < tree->count; i++) {
        find_states(expander, context, tree->items[i], passes_on || tree->kind == TREE_PRIME);
    }
    expander->depth--;
}

static void find_states_in(NameExpander *expander, NameContext context, Span text, bool is_state) {
    if (!memchr(text.source->text + text.offset, '(', text.length)) return;
    const Tree *tree = parse_quietly(expander->arena, text, UNITS_BRACKETED);
    if (tree) find_states(expander, context, tree, is_state);
}

static void find_indexed_states(NameExpander *expander, const Namespace *space) {
    static const char *const OF_MOTION[] = {"equations", "define",      "energy",
                                            "forces",    "constraints", NULL};
    for (int i = 0; i < space->document.count; i++) {
        const Section *section = &space->document.sections[i];
        if (!space->written[i] || names_index(OF_MOTION, section->name) < 0) continue;
        for (int k = 0; k < section->entries.count; k++) {
            const Written *written = &space->written[i][k];
            const NameContext context =
                context_of_loop(expander->arena, space->context, written->loop);
            if (section_is(section, "equations"))
                find_states_in(expander, context, written->entry.key, false);
            find_states_in(expander, context, written->entry.value,
                           section_is(section, "energy") &&
                               strcmp(written->entry.name, "coordinates") == 0);
        }
    }
}

// Marks the arguments that are used in a subscript or a range. Their bindings hold their places.
static void mark_indices(NameExpander *expander, NameContext context, const Tree *tree,
                         bool is_index, uint32_t *indices) {
    const BoundName *binding = tree->kind == TREE_NAME ? context_find(context, tree->name) : NULL;
    if (is_index && binding && binding->is_index) *indices |= 1U << (unsigned)binding->value;
    if (tree->owner) mark_indices(expander, context, tree->owner, false, indices);
    const NameFamily *family = tree->kind == TREE_CALL ? family_of(expander, context, tree) : NULL;
    for (int i = 0; i < tree->count; i++) {
        const bool in_loop = tree->kind == TREE_LOOP && i < 2;
        mark_indices(expander,
                     in_loop ? context_hiding(expander->arena, context, tree->items[1]) : context,
                     tree->items[i],
                     is_index || family_has_index(family, i) || tree->kind == TREE_RANGE, indices);
    }
}

static void mark_body(NameExpander *expander, NameContext context, const Tree *body,
                      void *indices) {
    mark_indices(expander, context, body, false, indices);
}

// True if the function turns out to have more indices than were known.
static bool find_indices(NameExpander *expander, NameContext context, Span key_text) {
    Key key = {0};
    Diagnostics unheard = {0};
    const bool parsed = parse_key(expander->arena, key_text, &key, &unheard);
    diag_free(&unheard);
    const Declaration *function =
        parsed && key.arguments ? function_of(expander, context, key.path) : NULL;
    if (!function || !function->arguments) return false;
    uint32_t indices = 0;
    visit_bodies(expander, function, body_context(expander->arena, function, UINT32_MAX), mark_body,
                 &indices);
    if (indices == 0) return false;
    NameFamily *family = family_declare(expander, outline_of(expander->arena, context, key.path));
    const bool more = (indices & ~family->indices) != 0;
    family->indices |= indices;
    return more;
}

// One function may pass its index on to another, so this goes on until nothing is added.
static void find_indexed_functions(NameExpander *expander, const Namespace *space) {
    for (bool more = true; more;) {
        more = false;
        for (int i = 0; i < space->document.count; i++) {
            const Section *section = &space->document.sections[i];
            if (!section_is(section, "define")) continue;
            if (!space->written[i])
                more |= find_indices(expander, space->context, section->argument);
            for (int k = 0; space->written[i] && k < section->entries.count; k++) {
                if (space->written[i][k].key.arguments)
                    more |= find_indices(expander, space->context, section->entries.items[k].key);
            }
        }
    }
}

void find_families(NameExpander *expander, const Namespace *space, NameMap *seen) {
    for (int i = 0; i < space->part_count; i++) {
        find_families(expander, space->parts[i], seen);
    }
    // The instances that a loop makes of one file are all alike in this.
    const char *kind = arena_printf(expander->arena, "%s %s", space->context.outline,
                                    space->file ? space->file->path : "");
    if (names_find(seen, kind)) return;
    names_put(expander->arena, seen, kind, expander);
    find_indexed_states(expander, space);
    find_indexed_functions(expander, space);
}
