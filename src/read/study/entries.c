// Entries as section handlers get them, and their simplest values.
#include "base/file.h"
#include "read/study/reader.h"

#include <string.h>

static const char *lower_case(Arena *arena, const char *name) {
    char *copy = arena_printf(arena, "%s", name);
    for (char *c = copy; *c != '\0'; c++) {
        if (*c >= 'A' && *c <= 'Z') *c = (char)(*c - 'A' + 'a');
    }
    return copy;
}

static void merge_entry(Lowerer *lowerer, Entries *merged, NameMap *by_name, Entry entry) {
    Entry *slot = names_find(by_name, entry.name);
    if (slot && same_file(slot->key.source, entry.key.source)) {
        lower_error(lowerer, entry.key, "duplicate '%s': it is already given on line %zu",
                    entry.name, span_line(slot->key));
    }
    if (slot) {
        entry.replaces = arena_copy(lowerer->arena, slot, 1, sizeof(Entry));
    } else {
        slot = &merged->items[merged->count++];
        names_put(lowerer->arena, by_name, entry.name, slot);
    }
    *slot = entry;
}

Entries reader_entries(Reader *reader, const char *section) {
    Arena *arena = reader->lowerer.arena;
    const Document *document = &reader->document;
    int total = 0;
    for (int i = 0; i < document->count; i++) {
        if (strcmp(document->sections[i].name, section) == 0)
            total += document->sections[i].entries.count;
    }
    Entries merged = {ARENA_NEW(arena, Entry, total), 0};
    NameMap by_name = {0};
    for (int i = 0; i < document->count; i++) {
        const Section *given = &document->sections[i];
        for (int k = 0; k < given->entries.count && strcmp(given->name, section) == 0; k++) {
            Entry entry = given->entries.items[k];
            if (strcmp(section, "study") == 0) entry.name = lower_case(arena, entry.name);
            if (!reader->lowerer.failed) merge_entry(&reader->lowerer, &merged, &by_name, entry);
        }
    }
    return merged;
}

void reader_check_keys(Reader *reader, Entries entries, const char *const *keys) {
    Lowerer *lowerer = &reader->lowerer;
    for (int i = 0; i < entries.count && !lowerer->failed; i++) {
        const Entry *entry = &entries.items[i];
        if (names_index(keys, entry->name) >= 0) {
            if (strpbrk(span_text(lowerer->arena, entry->key), "[(")) {
                lower_error(lowerer, entry->key,
                            "nothing may follow the key '%s'; a unit goes after the value",
                            entry->name);
            }
            continue;
        }
        Spelling spelling = {.typed = entry->name};
        spelling_offer_list(&spelling, keys);
        lower_error(lowerer, entry->key, "unknown key '%s'%s", entry->name,
                    spelling.best ? spelling_hint(lowerer->arena, &spelling)
                                  : arena_printf(lowerer->arena, "; the keys here are %s",
                                                 names_joined(lowerer->arena, keys)));
    }
}

int reader_choice(Reader *reader, const Entry *entry, const char *const *words) {
    Lowerer *lowerer = &reader->lowerer;
    const char *word = lower_case(lowerer->arena, span_unquoted(lowerer->arena, entry->value));
    const int index = names_index(words, word);
    if (index >= 0) return index;
    Spelling spelling = {.typed = word};
    spelling_offer_list(&spelling, words);
    lower_error(lowerer, entry->value, "%s is one of %s, not '%s'%s", entry->name,
                names_joined(lowerer->arena, words), word,
                spelling_hint(lowerer->arena, &spelling));
    return 0;
}

bool reader_yes_or_no(Reader *reader, const Entry *entry) {
    static const char *const WORDS[] = {"no", "yes", "false", "true", "off", "on", NULL};
    return reader_choice(reader, entry, WORDS) % 2 == 1;
}

double reader_number(Reader *reader, const Entry *entry) {
    return lower_constant(&reader->lowerer,
                          lower_parse(&reader->lowerer, entry->value, UNITS_LOOSE));
}

const char *reader_path(Reader *reader, const Entry *entry) {
    Lowerer *lowerer = &reader->lowerer;
    const char *path = span_unquoted(lowerer->arena, entry->value);
    if (path[0] == '\0') lower_error(lowerer, entry->value, "expected the name of a file");
    return path_beside(lowerer->arena, entry->value.source->path, path);
}

void reader_add_file(Reader *reader, const char *path, uint64_t hash) {
    Study *study = reader->study;
    *ARENA_PUSH(&study->arena, study->files, study->file_count) = (InputFile){path, hash};
}
