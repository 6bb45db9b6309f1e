// The entries of one namespace: what they declare, and the copies that their loops make.
#include "read/expand/spaces.h"
#include "syntax/lexer.h"

#include <string.h>

bool section_is(const Section *section, const char *name) {
    return strcmp(section->name, name) == 0;
}

void add_entry(Arena *arena, Document *document, const char *section, Entry entry) {
    Section *added = ARENA_PUSH(arena, document->sections, document->count);
    *added = (Section){.name = section,
                       .span = entry.key,
                       .entries = {arena_copy(arena, &entry, 1, sizeof entry), 1}};
}

bool is_none(const NameExpander *expander, const Entry *entry) {
    const Token first = token_at(entry->value, entry->value.offset);
    if (!token_is(first, "none") || token_after(entry->value, first).kind != TOKEN_END)
        return false;
    const NameContext context = context_of(entry->value);
    return !context_find(context, "none") &&
           !names_find(&expander->values, context_name(expander->arena, context, "none"));
}

static bool span_has(Span span, char byte) {
    return memchr(span.source->text + span.offset, byte, span.length) != NULL;
}

// Where "for i in A:B" follows a value, takes it off.
static Span take_loop(Span *value) {
    if (!span_has(*value, ':')) return (Span){0};
    int depth = 0;
    Token before = token_at(*value, value->offset);
    Span loop = {0};
    size_t value_end = 0;
    for (Token token = before; token.kind != TOKEN_END;
         before = token, token = token_after(*value, token)) {
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
        if (depth != 0) continue;
        if (loop.source && token.kind == TOKEN_COLON) {
            value->length = value_end - value->offset;
            return loop;
        }
        if (loop.source || !token_is(token, "for") || token.span.offset == before.span.offset ||
            token_after(*value, token).kind != TOKEN_NAME)
            continue;
        loop = token.span;
        loop.length = value->offset + value->length - loop.offset;
        value_end = before.span.offset + before.span.length;
    }
    return (Span){0};
}

static Key read_key(Arena *arena, Span text) {
    Key key = {0};
    Diagnostics unheard = {0};
    if (!parse_key(arena, text, &key, &unheard)) key = (Key){0};
    diag_free(&unheard);
    return key;
}

// A loop repeats the entry if its key has the index. Otherwise it belongs to a list in the value.
static Written take_apart(NameExpander *expander, const Section *section, Entry entry) {
    Written written = {.entry = entry};
    const bool is_equation = section_is(section, "equations");
    if (!is_equation) written.key = read_key(expander->arena, entry.key);
    if (!is_equation && !span_has(entry.key, '(')) return written;
    const Span text = take_loop(&entry.value);
    if (!text.source || expander->lowerer->failed) return written;
    const Tree *loop = parse_repetition(expander->arena, text, expander->lowerer->diag);
    expander->lowerer->failed = !loop;
    if (loop && (is_equation || (written.key.path && loop_is_mentioned(loop, written.key.path)))) {
        written.entry.value = entry.value;
        written.entry.loop = text;
        written.loop = loop;
    }
    return written;
}

// A call in a key takes an index wherever it has anything but the name of an argument.
static void declare_families(NameExpander *expander, NameContext context, const Tree *path) {
    const Tree *owner = path->kind == TREE_MEMBER ? path->items[0] : path->owner;
    if (owner) declare_families(expander, context, owner);
    for (int i = 0; path->kind == TREE_CALL && i < path->count && i < MAX_INDICES; i++) {
        const Tree *item = path->items[i];
        const char *outline = outline_of(expander->arena, context, path);
        if (!outline || (item->kind == TREE_NAME && !context_find(context, item->name))) continue;
        NameFamily *family = family_declare(expander, outline);
        family->indices |= 1U << (unsigned)i;
        family->by_key = true;
    }
}

// Keys elsewhere only refer to names, or are labels that no formula uses.
static bool gives_names(const Section *section) {
    static const char *const NAMING[] = {"parameters",  "define", "inputs",  "tables",
                                         "initial",     "events", "measure", "parts",
                                         "constraints", NULL};
    return names_index(NAMING, section->name) >= 0;
}

static bool kind_of_section(const Section *section, SymbolKind *kind) {
    static const char *const NAMES[] = {"parameters", "define", "inputs", "tables", NULL};
    static const SymbolKind KINDS[] = {SYMBOL_PARAMETER, SYMBOL_DEFINITION, SYMBOL_INPUT,
                                       SYMBOL_TABLE};
    const int index = names_index(NAMES, section->name);
    if (index >= 0) *kind = KINDS[index];
    return index >= 0;
}

static bool is_dotted(const Key *key) {
    return key->path->kind == TREE_MEMBER || key->path->owner;
}

static Declaration *declare(NameExpander *expander, const Key *key, Declaration given,
                            bool is_own) {
    NameMap *map = given.kind >= SYMBOL_FUNCTION ? &expander->functions : &expander->values;
    Declaration *known = names_find(map, key->name);
    if (!known) {
        known = arena_copy(expander->arena, &given, 1, sizeof given);
        names_put(expander->arena, map, key->name, known);
    }
    const Declaration before = *known;
    if (given.rank.depth < before.rank.depth ||
        (given.rank.depth == before.rank.depth && given.rank.order >= before.rank.order))
        *known = given;
    known->in_own_file = is_own || before.in_own_file;
    known->own_kind = is_own ? given.kind : before.own_kind;
    return known;
}

void declare_setting(NameExpander *expander, Entry *entry, Precedence rank) {
    Key key = read_key(expander->arena, entry->key);
    if (!key.path) return;
    declare_families(expander, context_of(entry->key), key.path);
    if (!expand_key(expander, &key, false, false)) return;
    entry->name = key.name;
    declare(expander, &key, (Declaration){.kind = SYMBOL_PARAMETER, .entry = entry, .rank = rank},
            false);
}

static void declare_group(NameExpander *expander, const Namespace *space, int index) {
    Section *section = &space->document.sections[index];
    Key key = read_key(expander->arena, section->argument);
    if (!key.arguments) return;
    const Section *general = arena_copy(expander->arena, section, 1, sizeof *section);
    *section = group_in(expander->arena, *section, key.arguments, space->context);
    if (!expand_key(expander, &key, true, false) || !key.arguments) return;
    declare(expander, &key,
            (Declaration){.kind = SYMBOL_GROUP,
                          .group = general,
                          .arguments = key.arguments,
                          .rank = {space->depth, index}},
            true);
}

// correlation(a, b) and correlation(b, a) are one entry, and another than correlation(a, c).
static bool name_correlation(NameExpander *expander, Key key, Entry *entry, bool needed) {
    const char *names[2] = {"", ""};
    for (int i = 0; i < key.path->count && i < 2; i++) {
        Key axis = read_key(expander->arena, key.path->items[i]->span);
        axis.span.source = entry->key.source;
        if (axis.path && !expand_key(expander, &axis, false, needed)) return false;
        if (axis.path) names[i] = axis.name;
    }
    const bool swap = strcmp(names[0], names[1]) > 0;
    entry->name = arena_printf(expander->arena, "correlation(%s, %s)", names[swap], names[!swap]);
    return true;
}

// Gives a copy its full name, and declares it. False if an index is not known.
static bool name_copy(NameExpander *expander, const Namespace *space, int index, Key key,
                      Entry *entry, bool needed) {
    const Section *section = &space->document.sections[index];
    if (!key.path || section_is(section, "energy")) return true;
    key.span.source = entry->key.source;
    if (section_is(section, "sweep") && key.path->kind == TREE_CALL && !key.path->owner &&
        strcmp(key.path->name, "correlation") == 0 &&
        !family_of(expander, context_of(entry->key), key.path))
        return name_correlation(expander, key, entry, needed);
    if (!expand_key(expander, &key, section_is(section, "define"), needed)) return false;
    if (key.name != key.path->name)
        entry->name = arena_printf(expander->arena, "%s%.*s", key.name, key.primes, "''''''''");
    Declaration given = {.entry = entry, .rank = {space->depth, index}};
    if (!kind_of_section(section, &given.kind) || is_none(expander, entry)) return true;
    if (key.arguments && given.kind == SYMBOL_DEFINITION) {
        given.kind = SYMBOL_FUNCTION;
        given.arguments = key.arguments;
        *entry = entry_in(expander->arena, *entry,
                          context_hiding(expander->arena, context_of(entry->key), key.arguments));
    }
    declare(expander, &key, given, !is_dotted(&key));
    return true;
}

Entries write_out(NameExpander *expander, Namespace *space, int section, int entry, bool needed) {
    Written *written = &space->written[section][entry];
    if (written->is_written_out || expander->lowerer->failed) return written->copies;
    Turns turns = {&space->context, 1, true};
    if (written->loop) {
        const Section *own = &space->document.sections[section];
        turns = loop_turns(expander, space->context, written->loop, needed,
                           section_is(own, "equations") ? MAX_STATES
                           : section_is(own, "parts")   ? MAX_PARTS
                                                        : MAX_REPEATS);
    }
    if (!turns.is_known) return (Entries){0};
    if (written->loop || space->owner) expander->entry_count += turns.count;
    if (expander->entry_count > MAX_REPEATS) {
        lower_error(expander->lowerer, written->entry.key,
                    "loops and parts make more than the limit of %d entries", MAX_REPEATS);
        return (Entries){0};
    }
    Entry *copies = ARENA_NEW(expander->arena, Entry, turns.count);
    for (int i = 0; i < turns.count; i++) {
        copies[i] = written->loop ? entry_in(expander->arena, written->entry, turns.items[i])
                                  : written->entry;
        if (!name_copy(expander, space, section, written->key, &copies[i], needed))
            return (Entries){0};
    }
    written->copies = (Entries){copies, turns.count};
    written->is_written_out = true;
    return written->copies;
}

static void take_section_apart(NameExpander *expander, Namespace *space, int index) {
    const Section *section = &space->document.sections[index];
    Written *written = space->written[index] =
        ARENA_NEW(expander->arena, Written, section->entries.count);
    for (int i = 0; i < section->entries.count; i++) {
        written[i] = take_apart(expander, section, section->entries.items[i]);
        if (!written[i].key.path || !gives_names(section)) continue;
        const NameContext context =
            context_of_loop(expander->arena, space->context, written[i].loop);
        declare_families(expander, context, written[i].key.path);
        const char *outline = outline_of(expander->arena, context, written[i].key.path);
        if (outline && section_is(section, "parts"))
            family_declare(expander, outline)->is_part = true;
    }
}

// Plain names come first, since the ranges and indices of the other entries may use them.
static void declare_names(NameExpander *expander, Namespace *space, bool plain) {
    for (int i = 0; i < space->document.count; i++) {
        const Section *section = &space->document.sections[i];
        SymbolKind kind;
        if (!space->written[i] || !kind_of_section(section, &kind)) continue;
        for (int k = 0; k < section->entries.count; k++) {
            const Written *written = &space->written[i][k];
            const Tree *path = written->key.path;
            if (path && plain == (!written->loop && path->kind != TREE_CALL))
                write_out(expander, space, i, k, false);
        }
    }
}

void space_declare(NameExpander *expander, Namespace *space) {
    space->written = ARENA_NEW(expander->arena, Written *, space->document.count);
    for (int i = 0; i < space->document.count; i++) {
        const Section *section = &space->document.sections[i];
        if (section->argument.length > 0) {
            declare_group(expander, space, i);
        } else if (!section_is(section, "study")) {
            take_section_apart(expander, space, i);
        }
    }
    declare_names(expander, space, true);
    declare_names(expander, space, false);
}
