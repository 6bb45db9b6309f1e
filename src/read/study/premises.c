#include "read/study/premises.h"

#include "base/hash.h"
#include "fmu/package.h"
#include "read/study/reader.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const AFTER_SOLVING[] = {"check",      "overall",     "plot",  "baseline",
                                            "trajectory", "convergence", "valid", NULL};
// The last three name files, whose content counts instead.
static const char *const HARMLESS_KEYS[] = {"title", "audit",      "units", "model",
                                            "cases", "parameters", NULL};
// Their entries count only if one that counts mentions them, so a limit can be a parameter.
static const char *const ON_MENTION[] = {"parameters", "define", "measure", NULL};

typedef struct Statement {
    const char *name, *text;
    bool counts;
    struct Statement *namesake;
} Statement;

typedef struct Statements {
    Arena *arena;
    Statement **counted;
    int count;
    NameMap waiting; // for a mention
    uint64_t wording;
    NameMap copied; // the places of entries that loops and parts repeat
} Statements;

static bool in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (in_word(text[length]))
        length++;
    return length;
}

// Blanks only matter between two words, as in "m s".
static uint64_t hash_words(const char *text, uint64_t hash) {
    while (*text) {
        const size_t length = in_word(*text) ? word_length(text) : 1;
        if (!isspace((unsigned char)*text)) hash = hash_bytes(text, length, hash);
        text += length;
    }
    return hash;
}

static void count_in(Statements *all, Statement *statement) {
    statement->counts = true;
    *ARENA_PUSH(all->arena, all->counted, all->count) = statement;
}

// What formulas say of "cell(2).R(3)", within its part or outside it: "R".
static const char *own_word(Arena *arena, const char *name) {
    const char *last = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    const size_t length = word_length(last);
    return length > 0 && strchr("(", last[length]) ? arena_string(arena, last, length) : NULL;
}

// `defined` is the name whose mention makes it count, or NULL if it counts anyway.
static void add_statement(Statements *all, const char *name, const char *text,
                          const char *defined) {
    Statement *statement = ARENA_NEW(all->arena, Statement, 1);
    *statement = (Statement){.name = name, .text = text};
    if (defined) defined = own_word(all->arena, defined);
    if (!defined) {
        count_in(all, statement);
        return;
    }
    all->wording = hash_words(text, all->wording);
    statement->namesake = names_find(&all->waiting, defined);
    names_put(all->arena, &all->waiting, defined, statement);
}

static bool is_harmless_key(const char *name) {
    const char *const *key = HARMLESS_KEYS;
    while (*key && strcasecmp(*key, name) != 0)
        key++;
    return *key != NULL;
}

// The last premise tells how many there are.
static bool is_another_copy(Statements *all, const Entry *entry) {
    const Source *source = entry->key.source;
    if (!source->instance) return false;
    char place[64];
    snprintf(place, sizeof place, "%p", (const void *)(source->text + entry->key.offset));
    if (names_find(&all->copied, place)) return true;
    names_put(all->arena, &all->copied, arena_string(all->arena, place, strlen(place)), all);
    return false;
}

static void add_section(Statements *all, const Section *section) {
    Arena *arena = all->arena;
    if (names_index(AFTER_SOLVING, section->name) >= 0) return;
    const bool is_group = section->argument.length > 0;
    const bool on_mention = !is_group && names_index(ON_MENTION, section->name) >= 0;
    const char *group = is_group ? span_text(arena, section->argument) : "";
    for (int i = 0; i < section->entries.count; i++) {
        const Entry *entry = &section->entries.items[i];
        if (strcmp(section->name, "study") == 0 && is_harmless_key(entry->name)) continue;
        if (is_another_copy(all, entry)) continue;
        add_statement(all, arena_printf(arena, "'%s' in [%s]", entry->name, section->name),
                      arena_printf(arena, "%s %s = %s", group, span_text(arena, entry->key),
                                   span_text(arena, entry->value)),
                      on_mention ? entry->name : NULL);
    }
}

static void add_set(Statements *all, const char *set) {
    static const char PREFIX[] = "study.";
    const char *name = arena_string(all->arena, set, strcspn(set, "= ["));
    const bool is_key = strncasecmp(name, PREFIX, strlen(PREFIX)) == 0;
    if (is_key && is_harmless_key(name + strlen(PREFIX))) return;
    add_statement(all, arena_printf(all->arena, "--set %s", name), set, is_key ? NULL : name);
}

static void follow_mentions(Statements *all) {
    Text word = {0};
    for (int i = 0; i < all->count; i++) {
        for (const char *at = all->counted[i]->text; *at; at += word.length ? word.length : 1) {
            text_clear(&word);
            text_add_bytes(&word, at, word_length(at));
            Statement *meant = word.length ? names_find(&all->waiting, word.data) : NULL;
            for (; meant && !meant->counts; meant = meant->namesake)
                count_in(all, meant);
        }
    }
    text_free(&word);
}

// The files that are no sections of the study: tables, cases, an FMU and the like.
static void add_files(const Study *study, Premises *premises, Arena *arena) {
    const Document *document = &study->reader->document;
    NameMap with_sections = {0};
    for (int i = 0; i < document->count; i++) {
        const Source *source = document->sections[i].span.source;
        if (source) names_put(arena, &with_sections, source->path, &document->sections[i]);
    }
    for (const InputFile *file = study->files; file < study->files + study->file_count; file++) {
        if (names_find(&with_sections, file->path) && !is_fmu_path(file->path)) continue;
        const char *slash = strrchr(file->path, '/');
        *ARENA_PUSH(arena, premises->items, premises->count) = (Premise){
            arena_printf(arena, "the file '%s'", slash ? slash + 1 : file->path), file->hash};
    }
}

Premises study_premises(const Study *study, Arena *arena) {
    const Reader *reader = study->reader;
    Statements all = {.arena = arena};
    for (int i = 0; i < reader->document.count; i++)
        add_section(&all, &reader->document.sections[i]);
    for (int i = 0; i < reader->overrides.set_count; i++)
        add_set(&all, reader->overrides.sets[i]);
    follow_mentions(&all);
    Premises premises = {.hasher = formula_hasher_new(study, all.wording, arena)};
    for (int i = 0; i < all.count; i++) {
        *ARENA_PUSH(arena, premises.items, premises.count) =
            (Premise){all.counted[i]->name, hash_words(all.counted[i]->text, 0)};
    }
    add_files(study, &premises, arena);
    // What the text does not show: the order of entries, and parameters in a table's cells.
    *ARENA_PUSH(arena, premises.items, premises.count) =
        (Premise){"the model or the design", hash_of_motion(premises.hasher)};
    return premises;
}

static NameMap sums_by_name(const Premises *premises, Arena *arena) {
    NameMap sums = {0};
    for (const Premise *item = premises->items; item < premises->items + premises->count; item++) {
        uint64_t *sum = names_find(&sums, item->name);
        if (!sum) names_put(arena, &sums, item->name, sum = ARENA_NEW(arena, uint64_t, 1));
        *sum += item->hash;
    }
    return sums;
}

const char *premises_difference(const Premises *old, const Premises *new, Arena *arena) {
    const NameMap before = sums_by_name(old, arena);
    const NameMap after = sums_by_name(new, arena);
    for (int i = 0; i < old->count || i < new->count; i++) {
        if (i < new->count) {
            const char *name = new->items[i].name;
            const uint64_t *was = names_find(&before, name);
            if (!was) return arena_printf(arena, "%s is new", name);
            // The last premise sums up the others, and so says least.
            if (*was != *(uint64_t *)names_find(&after, name) && i + 1 < new->count)
                return arena_printf(arena, "%s has changed", name);
        }
        if (i < old->count && !names_find(&after, old->items[i].name))
            return arena_printf(arena, "%s is gone", old->items[i].name);
    }
    const Premise *last = &new->items[new->count - 1];
    if (*(uint64_t *)names_find(&before, last->name) == last->hash) return NULL;
    return arena_printf(arena, "%s has changed", last->name);
}
