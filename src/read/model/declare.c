// Names enter the tables of symbols here, before anything is lowered.
#include "read/formula/internal.h"
#include "read/model/build.h"

#include <string.h>

static void note_unit(Lowerer *lowerer, const Unit *unit) {
    if (!unit || dimension_is_pure(unit->dimension)) return;
    lowerer->has_units = true;
    if (unit->dimension.power[BASE_S] != 0) lowerer->has_unit_of_time = true;
}

void note_units(Lowerer *lowerer, const Tree *tree) {
    note_unit(lowerer, tree->unit);
    for (int i = 0; i < tree->count; i++) {
        note_units(lowerer, tree->items[i]);
    }
}

static bool may_replace(SymbolKind old, SymbolKind kind) {
    const bool values = old <= SYMBOL_INPUT && kind <= SYMBOL_INPUT;
    return old == kind || values || (old >= SYMBOL_FUNCTION && kind >= SYMBOL_FUNCTION);
}

static void refuse_duplicate(Lowerer *lowerer, const Symbol *first, Span span) {
    lower_error(lowerer, span, "duplicate name '%s': it is already %s, at %s:%zu", first->name,
                symbol_kind_name(first->kind), first->key.span.source->path,
                span_line(first->key.span));
}

Symbol *add_symbol(Lowerer *lowerer, SymbolKind kind, const Entry *entry, Key key) {
    if (lowerer->failed) return NULL;
    NameMap *map = kind >= SYMBOL_FUNCTION ? &lowerer->functions : &lowerer->values;
    if (kind >= SYMBOL_FUNCTION && lower_is_built_in(key.name, true)) {
        lower_error(lowerer, key.span, "duplicate name '%s': it is a built-in function", key.name);
        return NULL;
    }
    Symbol *symbol = names_find(map, key.name);
    if (symbol && symbol->fmu_variable) lower_refuse_fmu_name(lowerer, symbol, key.span);
    if (symbol &&
        (same_file(symbol->key.span.source, key.span.source) || !may_replace(symbol->kind, kind))) {
        refuse_duplicate(lowerer, symbol, key.span);
        return NULL;
    }
    Symbol *replaced = symbol ? arena_copy(lowerer->arena, symbol, 1, sizeof(Symbol)) : NULL;
    if (!symbol) {
        symbol = ARENA_NEW(lowerer->arena, Symbol, 1);
        names_put(lowerer->arena, map, key.name, symbol);
        *ARENA_PUSH(lowerer->arena, lowerer->symbols, lowerer->symbol_count) = symbol;
    }
    *symbol = (Symbol){.kind = kind,
                       .name = key.name,
                       .key = key,
                       .entry = entry,
                       .replaces = replaced,
                       .index = -1};
    return symbol;
}

// Refuses a reserved or repeated name among a function's arguments and members.
static void add_local_name(Lowerer *lowerer, NameMap *names, const char *name, Span span) {
    if (name_is_reserved(name) && strcmp(name, "t") != 0)
        lower_error(lowerer, span, "'%s' is a reserved word", name);
    if (names_find(names, name))
        lower_error(lowerer, span, "duplicate name '%s' in this function", name);
    names_put(lowerer->arena, names, name, names);
}

static NameMap argument_names(Lowerer *lowerer, const Tree *arguments) {
    enum { MAX_ARGUMENTS = 200 };
    NameMap names = {0};
    if (arguments->count > MAX_ARGUMENTS)
        lower_error(lowerer, arguments->span, "a function has at most %d arguments", MAX_ARGUMENTS);
    for (int i = 0; i < arguments->count; i++) {
        add_local_name(lowerer, &names, arguments->items[i]->name, arguments->items[i]->span);
    }
    return names;
}

static const Tree *parse_declaration(Lowerer *lowerer, SymbolKind kind, const Entry *entry) {
    if (kind != SYMBOL_TABLE)
        return lower_parse(lowerer, entry->value,
                           kind == SYMBOL_PARAMETER ? UNITS_LOOSE : UNITS_BRACKETED);
    const bool written_out =
        entry->value.length > 0 && entry->value.source->text[entry->value.offset] == '(';
    return written_out ? lower_parse_list(lowerer, entry->value, UNITS_BRACKETED) : NULL;
}

Symbol *model_declare(Lowerer *lowerer, SymbolKind kind, const Entry *entry) {
    const unsigned forms = kind == SYMBOL_TABLE        ? KEY_PLAIN
                           : kind == SYMBOL_DEFINITION ? KEY_UNIT | KEY_ARGUMENTS
                                                       : KEY_UNIT;
    const Key key = lower_key(lowerer, entry->key, forms);
    if (key.arguments) {
        argument_names(lowerer, key.arguments);
        if (key.unit) lower_error(lowerer, entry->key, "a function cannot have a unit");
    }
    Symbol *symbol = add_symbol(lowerer, key.arguments ? SYMBOL_FUNCTION : kind, entry, key);
    if (!symbol) return NULL;
    symbol->tree = parse_declaration(lowerer, kind, entry);
    if (kind == SYMBOL_MEASURE) return symbol;
    note_unit(lowerer, key.unit);
    if (symbol->tree) note_units(lowerer, symbol->tree);
    return symbol;
}

void model_declare_group(Lowerer *lowerer, const Section *section) {
    enum { MAX_MEMBERS = 1000 };
    Entry *header = ARENA_NEW(lowerer->arena, Entry, 1);
    static const Tree ONLY_INDICES = {.kind = TREE_LIST};
    Key key = lower_key(lowerer, section->argument, KEY_ARGUMENTS);
    if (!key.arguments && key.path && key.path->kind == TREE_CALL) key.arguments = &ONLY_INDICES;
    *header = (Entry){.key = section->argument, .name = key.name, .comment = ""};
    if (!key.arguments) {
        lower_error(lowerer, section->argument, "a group has arguments, as in [define %s(x, y)]",
                    key.name);
        return;
    }
    if (section->entries.count == 0 || section->entries.count > MAX_MEMBERS) {
        lower_error(lowerer, section->argument, "a group has from 1 to %d entries", MAX_MEMBERS);
    }
    NameMap names = argument_names(lowerer, key.arguments);
    Symbol *group = add_symbol(lowerer, SYMBOL_GROUP, header, key);
    for (int i = 0; group && i < section->entries.count && !lowerer->failed; i++) {
        const Entry *entry = &section->entries.items[i];
        Symbol *member = ARENA_PUSH(lowerer->arena, group->members, group->member_count);
        member->kind = SYMBOL_LOCAL;
        member->key = lower_key(lowerer, entry->key, KEY_UNIT);
        member->name = member->key.name;
        member->entry = entry;
        member->tree = lower_parse(lowerer, entry->value, UNITS_BRACKETED);
        add_local_name(lowerer, &names, member->name, member->key.span);
        note_units(lowerer, member->tree);
    }
}

// A function that nothing calls is still checked, on arguments of unknown dimension.
static void probe(Lowerer *lowerer, Symbol *function) {
    const int count = function->key.arguments->count;
    Value *arguments = ARENA_NEW(lowerer->arena, Value, count);
    for (int i = 0; i < count; i++) {
        arguments[i].id = expr_leaf(lowerer->graph, OP_TIME, 0);
    }
    lowerer->probing = true;
    call_defined(lowerer, &(Scope){.realm = REALM_MOTION}, function, arguments, function->key.span);
    lowerer->probing = false;
}

// A name that a later file adds and nothing uses was probably meant to replace one that is close.
static void check_unused_parameter(Lowerer *lowerer, const Symbol *symbol) {
    Spelling spelling = {.typed = symbol->name};
    for (int i = 0; lowerer->symbols[i] != symbol; i++) {
        const Symbol *other = lowerer->symbols[i];
        const bool earlier_file = !same_file(other->key.span.source, symbol->key.span.source);
        if (other->kind == SYMBOL_PARAMETER && earlier_file) spelling_offer(&spelling, other->name);
    }
    if (spelling.best && symbol->from_sheet) {
        lower_error(lowerer, symbol->key.span, "unknown parameter '%s'%s", symbol->name,
                    spelling_hint(lowerer->arena, &spelling));
    } else if (spelling.best || symbol->index >= 0 || symbol->from_sheet) {
        lower_warning(lowerer, symbol->key.span, "nothing uses the parameter '%s'%s", symbol->name,
                      spelling_hint(lowerer->arena, &spelling));
    }
}

static void check_unused_state(Lowerer *lowerer, const Symbol *symbol) {
    Spelling spelling = {.typed = symbol->name};
    spelling_offer_map(&spelling, &lowerer->values);
    lower_error(lowerer, symbol->key.span, "unknown state '%s': no equation or event has it%s",
                symbol->name, spelling_hint(lowerer->arena, &spelling));
}

void model_check_unused(Lowerer *lowerer) {
    enum { MOST_PARAMETERS_CHECKED = 100 };
    for (int i = 0; i < lowerer->symbol_count && !lowerer->failed; i++) {
        Symbol *symbol = lowerer->symbols[i];
        if (!symbol->used && (symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_GROUP))
            probe(lowerer, symbol);
    }
    for (int i = 0, checked = 0; i < lowerer->symbol_count && !lowerer->failed; i++) {
        const Symbol *symbol = lowerer->symbols[i];
        if (symbol->used) continue;
        if (symbol->kind == SYMBOL_STATE) check_unused_state(lowerer, symbol);
        if (symbol->kind == SYMBOL_PARAMETER && !symbol->replaces &&
            checked++ < MOST_PARAMETERS_CHECKED)
            check_unused_parameter(lowerer, symbol);
    }
}
