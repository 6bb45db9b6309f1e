// [parts]: NAME = FILE, ARGUMENT = FORMULA, ...
#include "fmu/package.h"
#include "read/expand/spaces.h"

#include <string.h>

// A part's own study is left out.
static bool belongs_to_model(const Section *section) {
    static const char *const SECTIONS[] = {
        "parameters", "define", "inputs", "tables",     "energy",      "forces", "equations",
        "initial",    "events", "valid",  "tolerances", "constraints", "parts",  NULL};
    return names_index(SECTIONS, section->name) >= 0;
}

static Document document_in(NameExpander *expander, Document files, NameContext context) {
    Arena *arena = expander->arena;
    Document document = {0};
    const Instance *instance = NULL;
    for (int i = 0; i < files.count; i++) {
        Section section = files.sections[i];
        expander->check_section(expander->lowerer, &section);
        if (!belongs_to_model(&section)) continue;
        if (!instance || !same_file(&instance->source, section.span.source))
            instance = instance_new(arena, section.span.source, context);
        section.span = span_in(instance, section.span);
        section.argument = span_in(instance, section.argument);
        Entries *entries = &section.entries;
        entries->items = arena_copy(arena, entries->items, (size_t)entries->count, sizeof(Entry));
        // The members of a group keep their plain names.
        for (int k = 0; k < entries->count && section.argument.length == 0; k++) {
            entries->items[k].key = span_in(instance, entries->items[k].key);
            entries->items[k].value = span_in(instance, entries->items[k].value);
        }
        *ARENA_PUSH(arena, document.sections, document.count) = section;
    }
    return document;
}

// An argument's key is a name of the part, and its value a formula of the owner.
static void read_arguments(NameExpander *expander, Namespace *part, const Span *items, int count) {
    Arena *arena = expander->arena;
    part->arguments = (Entries){ARENA_NEW(arena, Entry, count), count};
    if (count == 0) return;
    NameContext of_keys = part->context;
    of_keys.bindings = context_of(items[0]).bindings;
    const Instance *keys = instance_new(arena, items[0].source, of_keys);
    for (int i = 0; i < count; i++) {
        Entry *argument = &part->arguments.items[i];
        const size_t end = items[i].offset + items[i].length;
        if (!entry_split(arena, items[i], argument) || argument->value.offset >= end) {
            lower_error(expander->lowerer, items[i],
                        "expected NAME = VALUE, for a parameter or an input of the part");
            return;
        }
        argument->key = span_in(keys, argument->key);
        argument->value.length = end - argument->value.offset;
        declare_setting(expander, argument, (Precedence){part->owner->depth, part->section});
    }
}

static NameContext context_of_part(Arena *arena, const Namespace *owner, const Entry *entry,
                                   const char *name) {
    const PartOrigin origin = {entry, owner->context.part};
    const char *own = name + strlen(owner->context.prefix);
    return (NameContext){
        arena_printf(arena, "%s.", name),
        arena_printf(arena, "%s%.*s.", owner->context.outline, (int)strcspn(own, "("), own), NULL,
        arena_copy(arena, &origin, 1, sizeof origin)};
}

static bool is_within(const Namespace *space, const Source *file) {
    return space->file == file || (space->depth > 0 && is_within(space->owner, file));
}

static void read_part(NameExpander *expander, Namespace *owner, const Entry *entry, int section) {
    Lowerer *lowerer = expander->lowerer;
    Arena *arena = expander->arena;
    const Key key = lower_key(lowerer, entry->key, KEY_PLAIN);
    if (!lowerer->failed && strchr(key.name + strlen(owner->context.prefix), '.')) {
        lower_error(
            lowerer, entry->key,
            "a part's name has no dot; to change a part inside another, build on that one's "
            "file");
    }
    if (++expander->part_count > MAX_PARTS)
        lower_error(lowerer, entry->key, "the model has more than the limit of %d parts",
                    MAX_PARTS);
    int count = 0;
    const Span *items = split_at_commas(arena, entry->value, &count);
    if (is_fmu_path(span_unquoted(arena, items[0])))
        lower_error(
            lowerer, items[0],
            "an FMU cannot be a part; make it the study's model, beside which parts may stand");
    const Source *file = files_read(lowerer, expander->files, items[0]);
    if (file && is_within(owner, file))
        lower_error(lowerer, items[0], "a part cannot contain itself, as %s would", file->path);
    if (lowerer->failed || !file) return;
    Namespace *part = ARENA_NEW(arena, Namespace, 1);
    *part = (Namespace){.name = key.name,
                        .context = context_of_part(arena, owner, entry, key.name),
                        .owner = owner,
                        .depth = owner->depth + 1,
                        .file = file,
                        .section = section};
    *ARENA_PUSH(arena, owner->parts, owner->part_count) = part;
    part->document =
        document_in(expander, files_gather(lowerer, expander->files, file, NULL), part->context);
    read_arguments(expander, part, items + 1, count - 1);
    space_declare(expander, part);
    read_parts(expander, part);
}

void read_parts(NameExpander *expander, Namespace *space) {
    Arena *arena = expander->arena;
    Document given = {0};
    for (int i = 0; i < space->document.count; i++) {
        const Section *section = &space->document.sections[i];
        if (!section_is(section, "parts")) continue;
        if (!given.sections) given.sections = ARENA_NEW(arena, Section, space->document.count);
        for (; given.count <= i; given.count++) {
            given.sections[given.count].name = "parts";
        }
        Entries *entries = &given.sections[i].entries;
        for (int k = 0; k < section->entries.count; k++) {
            const Entries copies = write_out(expander, space, i, k, true);
            for (int n = 0; n < copies.count; n++) {
                *ARENA_PUSH(arena, entries->items, entries->count) = copies.items[n];
            }
        }
    }
    remove_entries(expander, &given);
    const NameMap last = last_entries(expander, given, 0, "parts");
    for (int i = 0; i < given.count; i++) {
        const Entries entries = given.sections[i].entries;
        for (int k = 0; k < entries.count && !expander->lowerer->failed; k++) {
            if (names_find(&last, entries.items[k].name) == &entries.items[k])
                read_part(expander, space, &entries.items[k], i);
        }
    }
}

static void refuse_argument(NameExpander *expander, const Namespace *part, const Key *key) {
    const size_t length = strlen(part->context.prefix);
    Spelling spelling = {.typed = key->name + length};
    for (size_t i = 0; i < expander->values.capacity; i++) {
        const NameSlot slot = expander->values.slots[i];
        const Declaration *other = slot.item;
        if (slot.name && other->in_own_file && other->own_kind != SYMBOL_DEFINITION &&
            strncmp(slot.name, part->context.prefix, length) == 0)
            spelling_offer(&spelling, slot.name + length);
    }
    lower_error(expander->lowerer, key->span, "%s has no parameter or input '%s'%s",
                part->file->path, spelling.typed, spelling_hint(expander->arena, &spelling));
}

// An input that is given a formula is connected, so it becomes a definition: the linearised model
// then has the loop closed.
void add_arguments(NameExpander *expander, const Namespace *space, int section,
                   Document *document) {
    for (int i = 0; i < space->part_count; i++) {
        const Namespace *part = space->parts[i];
        for (int k = 0; part->section == section && k < part->arguments.count; k++) {
            const Entry *argument = &part->arguments.items[k];
            const Key key = lower_key(expander->lowerer, argument->key, KEY_UNIT);
            if (expander->lowerer->failed) return;
            const Declaration *own = names_find(&expander->values, key.name);
            if (!own || !own->in_own_file || own->own_kind == SYMBOL_DEFINITION) {
                refuse_argument(expander, part, &key);
                return;
            }
            add_entry(expander->arena, document,
                      own->own_kind == SYMBOL_PARAMETER ? "parameters" : "define", *argument);
        }
    }
}

const char *part_title(Arena *arena, Span span) {
    const PartOrigin *part = context_of(span).part;
    if (!part) return NULL;
    const char *name = NULL;
    const char *loops = "";
    for (const PartOrigin *outer = part; outer; outer = outer->owner) {
        const Entry *entry = outer->entry;
        name = arena_printf(arena, "%s%s%s", span_text(arena, entry->key), name ? "." : "",
                            name ? name : "");
        if (entry->loop.source)
            loops = arena_printf(arena, " %s%s", span_text(arena, entry->loop), loops);
    }
    return arena_printf(arena, "%s = %s%s", name, span_text(arena, part->entry->value), loops);
}
