// The energies, coordinates and forces of parts add to their owner's.
#include "read/expand/spaces.h"

#include <string.h>

static const char *const ENERGIES[] = {"kinetic", "potential", "dissipation", NULL};
enum { DISSIPATION = 2 };

static Span with_addends(Arena *arena, Span value, const Span *addends, int count) {
    Instance *instance = instance_new(arena, value.source, context_of(value));
    instance->addends = addends;
    instance->addend_count = count;
    return span_in(instance, value);
}

static Entry implied_entry(Arena *arena, const Namespace *space, const char *line) {
    Entry entry;
    entry_split(arena, span_of_text(arena, "[energy]", line), &entry);
    return entry_in(arena, entry, space->context);
}

static void add_forces(NameExpander *expander, Document *document, int first_own) {
    const Document of_parts = {document->sections, first_own};
    const NameMap forces = last_entries(expander, of_parts, 0, "forces");
    for (int i = first_own; forces.count > 0 && i < document->count; i++) {
        const Entries entries = document->sections[i].entries;
        for (int k = 0; section_is(&document->sections[i], "forces") && k < entries.count; k++) {
            const Entry *inner = names_find(&forces, entries.items[k].name);
            if (inner) {
                entries.items[k].value =
                    with_addends(expander->arena, entries.items[k].value, &inner->value, 1);
            }
        }
    }
}

// Takes the entries of [energy] out of the document.
static NameMap take_own_entries(NameExpander *expander, Document *document, int first_own) {
    const NameMap own = last_entries(expander, *document, first_own, "energy");
    for (int i = first_own; i < document->count; i++) {
        Section *section = &document->sections[i];
        if (!section_is(section, "energy")) continue;
        for (int k = 0; k < section->entries.count; k++) {
            const Entry *entry = &section->entries.items[k];
            if (names_index(ENERGIES, entry->name) >= 0 || strcmp(entry->name, "coordinates") == 0)
                continue;
            lower_error(expander->lowerer, entry->key,
                        "unknown key '%s'; the keys here are coordinates, %s", entry->name,
                        names_joined(expander->arena, ENERGIES));
        }
        section->entries = (Entries){0};
    }
    return own;
}

// In a part, an energy is a definition like any other.
static void add_energy(Arena *arena, const Namespace *space, const Entry *own, int which,
                       Document *document) {
    Span *addends = NULL;
    int count = 0;
    for (int i = 0; i < space->part_count; i++) {
        const Namespace *part = space->parts[i];
        if (which == DISSIPATION ? !part->has_dissipation : !part->has_energy) continue;
        const Span name = span_of_text(arena, "[energy]", ENERGIES[which]);
        *ARENA_PUSH(arena, addends, count) =
            span_in(instance_new(arena, name.source, part->context), name);
    }
    Entry entry =
        own ? *own : implied_entry(arena, space, arena_printf(arena, "%s = 0", ENERGIES[which]));
    if (count > 0) entry.value = with_addends(arena, entry.value, addends, count);
    entry.name = context_name(arena, space->context, entry.name);
    add_entry(arena, document, space->owner ? "define" : "energy", entry);
}

static void gather_coordinates(Arena *arena, Namespace *space, const Entry *own) {
    for (int i = 0; i < space->part_count; i++) {
        for (int k = 0; k < space->parts[i]->coordinate_count; k++) {
            *ARENA_PUSH(arena, space->coordinates, space->coordinate_count) =
                space->parts[i]->coordinates[k];
        }
    }
    if (own) *ARENA_PUSH(arena, space->coordinates, space->coordinate_count) = own->value;
}

void compose_energies(NameExpander *expander, Namespace *space, Document *document, int first_own) {
    Arena *arena = expander->arena;
    add_forces(expander, document, first_own);
    for (int i = 0; i < space->part_count; i++) {
        space->has_energy |= space->parts[i]->has_energy;
        space->has_dissipation |= space->parts[i]->has_dissipation;
    }
    if (!space->owner && !space->has_energy) return;
    const NameMap own = take_own_entries(expander, document, first_own);
    space->has_energy |= own.count > 0;
    space->has_dissipation |= names_find(&own, ENERGIES[DISSIPATION]) != NULL;
    if (!space->has_energy) return;
    for (int i = 0; i < DISSIPATION + space->has_dissipation; i++) {
        add_energy(arena, space, names_find(&own, ENERGIES[i]), i, document);
    }
    gather_coordinates(arena, space, names_find(&own, "coordinates"));
    if (space->owner) {
        Entry total = implied_entry(arena, space, "energy = kinetic + potential");
        total.name = context_name(arena, space->context, total.name);
        add_entry(arena, document, "define", total);
    } else if (space->coordinate_count > 0) {
        Entry all = implied_entry(arena, space, "coordinates = 0");
        all.value = with_addends(arena, space->coordinates[0], space->coordinates + 1,
                                 space->coordinate_count - 1);
        add_entry(arena, document, "energy", all);
    }
}
