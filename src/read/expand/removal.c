// NAME = none, and which of several entries for a name is the last.
#include "read/expand/spaces.h"

#include <string.h>
#include <strings.h>

// A parameter, a definition and an input may replace one another, and so remove one another.
static const char *namespace_of(const Section *section) {
    static const char *const VALUES[] = {"parameters", "define", "inputs", NULL};
    return names_index(VALUES, section->name) >= 0 ? "define" : section->name;
}

typedef struct Removal {
    const Entry *entry;
    bool is_used;
} Removal;

static Removal *removal_of(Arena *arena, const NameMap *removals, const Section *section,
                           const char *name) {
    const char *key = arena_printf(arena, "%s %s", namespace_of(section), name);
    Removal *removal = names_find(removals, key);
    // A name without its indices removes all that have it.
    const char *bracket = strrchr(key, '(');
    if (removal || !bracket || strchr(bracket, '.')) return removal;
    return names_find(removals, arena_string(arena, key, (size_t)(bracket - key)));
}

static bool is_removed(Arena *arena, const NameMap *removals, const Section *section,
                       const char *name, Span place) {
    Removal *removal = removals->count > 0 ? removal_of(arena, removals, section, name) : NULL;
    if (!removal || same_file(removal->entry->key.source, place.source)) return false;
    removal->is_used = true;
    return true;
}

static const char *group_name(Arena *arena, const Section *group) {
    const char *text = span_text(arena, group->argument);
    return context_name(arena, context_of(group->argument),
                        arena_string(arena, text, strcspn(text, "( ")));
}

static void refuse_unused(NameExpander *expander, const Document *document, const Entry *entry) {
    Spelling spelling = {.typed = entry->name};
    for (int i = 0; i < document->count; i++) {
        for (int k = 0; k < document->sections[i].entries.count; k++) {
            spelling_offer(&spelling, document->sections[i].entries.items[k].name);
        }
    }
    lower_error(expander->lowerer, entry->key,
                "there is nothing to remove: no earlier file has '%s' in this section%s",
                entry->name, spelling_hint(expander->arena, &spelling));
}

// From the last entry to the first, so that a removal meets those that it applies to.
void remove_entries(NameExpander *expander, Document *document) {
    Arena *arena = expander->arena;
    NameMap removals = {0};
    Removal **all = NULL;
    int count = 0;
    for (int i = document->count - 1; i >= 0; i--) {
        Section *section = &document->sections[i];
        if (section_is(section, "study") || section_is(section, "equations")) continue;
        if (section->argument.length > 0) {
            if (removals.count > 0 &&
                is_removed(arena, &removals, section, group_name(arena, section), section->span))
                *section = (Section){.name = section->name, .span = section->span};
            continue;
        }
        Entry *kept = section->entries.items + section->entries.count;
        for (int k = section->entries.count - 1; k >= 0; k--) {
            const Entry entry = section->entries.items[k];
            const bool removed = is_removed(arena, &removals, section, entry.name, entry.key);
            if (is_none(expander, &entry)) {
                Removal *removal = *ARENA_PUSH(arena, all, count) = ARENA_NEW(arena, Removal, 1);
                removal->entry = arena_copy(arena, &entry, 1, sizeof entry);
                names_put(arena, &removals,
                          arena_printf(arena, "%s %s", namespace_of(section), entry.name), removal);
            } else if (!removed) {
                *--kept = entry;
            }
        }
        section->entries.count -= (int)(kept - section->entries.items);
        section->entries.items = kept;
    }
    for (int i = 0; i < count && !expander->lowerer->failed; i++) {
        if (!all[i]->is_used) refuse_unused(expander, document, all[i]->entry);
    }
}

// Without an earlier entry to remove, `none` is the setting's value, as in max_step = none.
static bool remove_setting(Arena *arena, Document *document, int last, const Entry *removal) {
    bool removed = false;
    for (int i = 0; i <= last; i++) {
        Section *section = &document->sections[i];
        if (!section_is(section, "study") || same_file(section->span.source, removal->key.source))
            continue;
        Entries kept = {0};
        for (int k = 0; k < section->entries.count; k++) {
            const Entry *entry = &section->entries.items[k];
            if (strcasecmp(entry->name, removal->name) != 0)
                *ARENA_PUSH(arena, kept.items, kept.count) = *entry;
        }
        removed = removed || kept.count < section->entries.count;
        section->entries = kept;
    }
    return removed;
}

static bool names_a_value_none(const Document *document) {
    for (int i = 0; i < document->count; i++) {
        if (strcmp(namespace_of(&document->sections[i]), "define") == 0 &&
            entries_find(document->sections[i].entries, "none"))
            return true;
    }
    return false;
}

void remove_settings(Lowerer *lowerer, Document *document) {
    Arena *arena = lowerer->arena;
    for (int i = 0; i < document->count; i++) {
        Section *section = &document->sections[i];
        if (!section_is(section, "study")) continue;
        Entries kept = {0};
        for (int k = 0; k < section->entries.count; k++) {
            const Entry *entry = &section->entries.items[k];
            if (strcmp(span_text(arena, entry->value), "none") != 0 ||
                names_a_value_none(document) || !remove_setting(arena, document, i, entry))
                *ARENA_PUSH(arena, kept.items, kept.count) = *entry;
        }
        section->entries = kept;
    }
}

NameMap last_entries(NameExpander *expander, Document document, int first, const char *section) {
    NameMap last = {0};
    for (int i = first; i < document.count; i++) {
        const Entries entries = document.sections[i].entries;
        for (int k = 0; section_is(&document.sections[i], section) && k < entries.count; k++) {
            Entry *entry = &entries.items[k];
            const Entry *earlier = names_find(&last, entry->name);
            if (earlier && same_file(earlier->key.source, entry->key.source) &&
                context_of(earlier->key).prefix == context_of(entry->key).prefix) {
                lower_error(expander->lowerer, entry->key,
                            "duplicate '%s': it is already given on line %zu", entry->name,
                            span_line(earlier->key));
                return last;
            }
            names_put(expander->arena, &last, entry->name, entry);
        }
    }
    return last;
}
