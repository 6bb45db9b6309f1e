// The steps of writing a document out, and how the lowerer goes on with its formulas.
#include "fmu/binding.h"
#include "read/expand/spaces.h"
#include "read/model/build.h"

#include <string.h>

// A function that takes indices is declared only as the copies that its calls make.
static bool takes_indices(NameExpander *expander, Span text) {
    Key key = {0};
    Diagnostics unheard = {0};
    const bool parsed = expander->families.count > 0 &&
                        memchr(text.source->text + text.offset, '(', text.length) &&
                        parse_key(expander->arena, text, &key, &unheard) && key.arguments;
    diag_free(&unheard);
    const NameFamily *family = parsed ? family_of(expander, context_of(text), key.path) : NULL;
    return family && family->indices != 0 && expand_key(expander, &key, true, false) &&
           key.arguments && key.arguments->count == key.path->count;
}

// A dotted key only replaces what a part has.
static void check_dotted(NameExpander *expander, const Written *written, const Entry *entry) {
    const Tree *path = written->key.path;
    if (!path || (path->kind != TREE_MEMBER && !path->owner)) return;
    const Declaration *value = names_find(&expander->values, entry->name);
    const Declaration *known = value ? value : names_find(&expander->functions, entry->name);
    if (!known || known->in_own_file) return;
    Spelling spelling = {.typed = entry->name};
    spelling_offer_map(&spelling, &expander->values);
    lower_error(expander->lowerer, entry->key,
                "no part has '%s', and a new name has only letters, digits and '_'%s", entry->name,
                spelling_hint(expander->arena, &spelling));
}

// A part may have too few members for its own checks, and so may a model that is only being tried.
static void note_empty_check(NameExpander *expander, const Namespace *space, Span loop) {
    if (!space->owner && !expander->has_overrides) {
        expander->lowerer->empty_check = loop;
    } else {
        lower_warning(expander->lowerer, loop,
                      "this range is empty, so the check compares nothing");
    }
}

static void add_section(NameExpander *expander, Namespace *space, int index, Document *document) {
    Section section = space->document.sections[index];
    const bool defines = section_is(&section, "define");
    if (section.argument.length > 0 && takes_indices(expander, section.argument)) return;
    const int count = space->written[index] ? section.entries.count : 0;
    int total = 0;
    for (int i = 0; i < count; i++) {
        total += write_out(expander, space, index, i, true).count;
    }
    if (count > 0) section.entries = (Entries){ARENA_NEW(expander->arena, Entry, total), 0};
    for (int i = 0; i < count; i++) {
        const Entries copies = space->written[index][i].copies;
        if (copies.count == 0 && !expander->lowerer->failed &&
            (section_is(&section, "check") || section_is(&section, "overall")))
            note_empty_check(expander, space, space->written[index][i].entry.loop);
        for (int k = 0; k < copies.count && !expander->lowerer->failed; k++) {
            if (defines && takes_indices(expander, copies.items[k].key)) continue;
            check_dotted(expander, &space->written[index][i], &copies.items[k]);
            section.entries.items[section.entries.count++] = copies.items[k];
        }
    }
    *ARENA_PUSH(expander->arena, document->sections, document->count) = section;
}

// The parts come first, so that the owner's entries replace theirs.
static Document write_space(NameExpander *expander, Namespace *space) {
    Document document = {0};
    for (int i = 0; i < space->part_count && !expander->lowerer->failed; i++) {
        const Document part = write_space(expander, space->parts[i]);
        for (int k = 0; k < part.count; k++) {
            *ARENA_PUSH(expander->arena, document.sections, document.count) = part.sections[k];
        }
    }
    const int first_own = document.count;
    for (int i = 0; i < space->document.count && !expander->lowerer->failed; i++) {
        if (section_is(&space->document.sections[i], "parts")) {
            add_arguments(expander, space, i, &document);
        } else {
            add_section(expander, space, i, &document);
        }
    }
    if (!expander->lowerer->failed) remove_entries(expander, &document);
    if (!expander->lowerer->failed) compose_energies(expander, space, &document, first_own);
    return document;
}

// Their formulas may ask for more, which wait their turn: a long chain needs no deep stack.
static void declare_specialized(NameExpander *expander) {
    if (expander->declaring) return;
    expander->declaring = true;
    while (expander->declared_count < expander->waiting_count) {
        const Specialized next = expander->waiting[expander->declared_count++];
        if (next.group.name) {
            model_declare_group(expander->lowerer,
                                arena_copy(expander->arena, &next.group, 1, sizeof next.group));
        } else {
            model_declare(expander->lowerer, SYMBOL_DEFINITION,
                          arena_copy(expander->arena, &next.entry, 1, sizeof next.entry));
        }
    }
    expander->declaring = false;
}

// A copy of the lowerer may be asking, and is the one to hear of errors.
static void expand_for(Lowerer *lowerer, Tree *tree) {
    NameExpander *expander = lowerer->expansion_hook.expander;
    Lowerer *outer = expander->lowerer;
    expander->lowerer = lowerer;
    expand_tree(expander, tree);
    declare_specialized(expander);
    expander->lowerer = outer;
}

static void expand_key_for(Lowerer *lowerer, Key *key, bool may_be_function) {
    NameExpander *expander = lowerer->expansion_hook.expander;
    Lowerer *outer = expander->lowerer;
    expander->lowerer = lowerer;
    expand_key(expander, key, may_be_function, true);
    expander->lowerer = outer;
}

// What stands before a dot in the name of an FMU's variable is written like a part.
static void declare_components(NameExpander *expander, const FmuDescription *fmu) {
    for (int i = 0; i < fmu->variable_count; i++) {
        const char *name = fmu->variables[i].name;
        const char *dot = strchr(name, '.');
        for (int depth = 0; dot && depth < MAX_INDICES; depth++, dot = strchr(dot + 1, '.')) {
            family_declare(expander, arena_string(expander->arena, name, (size_t)(dot - name)))
                ->is_part = true;
        }
    }
}

Document expand_document(Lowerer *lowerer, const ExpansionRequest *request) {
    NameExpander *expander = ARENA_NEW(lowerer->arena, NameExpander, 1);
    *expander = (NameExpander){.lowerer = lowerer,
                               .arena = lowerer->arena,
                               .counts = request->counts,
                               .has_overrides = request->overrides.count > 0,
                               .files = request->files,
                               .check_section = request->check_section};
    lowerer->expansion_hook = (ExpansionHook){expand_for, expand_key_for, expander};
    for (int i = 0; i < request->overrides.count; i++) {
        declare_setting(expander, &request->overrides.items[i], (Precedence){-1, i});
    }
    Namespace top = {
        .context = TOP_CONTEXT, .file = request->files->sources[0], .document = request->document};
    const FmuBinding *fmu = lowerer->model->fmu;
    if (fmu) declare_components(expander, &fmu->fmu->description);
    space_declare(expander, &top);
    read_parts(expander, &top);
    NameMap seen = {0};
    if (!lowerer->failed) find_families(expander, &top, &seen);
    return write_space(expander, &top);
}
