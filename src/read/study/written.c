// The energies are lowered once more, by a copy of the study's lowerer in which every parameter is
// a leaf and no definition has been worked out yet.
#include "read/study/written.h"

#include "read/model/build.h"
#include "read/study/reader.h"

#include <string.h>

static Model *copy_model(const Model *own, Arena *arena) {
    Model *model = ARENA_NEW(arena, Model, 1);
    model->graph = graph_copy(own->graph);
    model->states = own->states;
    model->state_count = own->state_count;
    model->inputs = arena_copy(arena, own->inputs, (size_t)own->input_count, sizeof(Named));
    model->input_count = own->input_count;
    return model;
}

static void copy_symbol(Lowerer *lowerer, const Symbol *own) {
    Model *model = lowerer->model;
    Symbol *symbol = arena_copy(lowerer->arena, own, 1, sizeof *own);
    *ARENA_PUSH(lowerer->arena, lowerer->symbols, lowerer->symbol_count) = symbol;
    names_put(lowerer->arena,
              symbol->kind >= SYMBOL_FUNCTION ? &lowerer->functions : &lowerer->values,
              symbol->name, symbol);
    if (symbol->kind == SYMBOL_PARAMETER) {
        symbol->value.id = expr_leaf(lowerer->graph, OP_PARAMETER, model->parameter_count);
        ARENA_PUSH(lowerer->arena, model->parameters, model->parameter_count)->name = symbol->name;
    } else if (symbol->kind == SYMBOL_DEFINITION || symbol->kind == SYMBOL_INPUT) {
        symbol->progress = PROGRESS_WAITING;
    }
}

static Lowerer copy_lowerer(const Lowerer *own, Arena *arena, Diagnostics *diag) {
    const size_t states = (size_t)own->model->state_count;
    Lowerer lowerer = *own;
    lowerer.arena = arena;
    lowerer.diag = diag;
    lowerer.model = copy_model(own->model, arena);
    lowerer.graph = lowerer.model->graph;
    lowerer.strict_units = false;
    lowerer.expansion = 0;
    lowerer.values = lowerer.functions = lowerer.warned = (NameMap){0};
    lowerer.symbols = NULL;
    lowerer.symbol_count = 0;
    lowerer.state_dimensions =
        arena_copy(arena, own->state_dimensions, states, sizeof *own->state_dimensions);
    for (int i = 0; i < own->symbol_count; i++)
        copy_symbol(&lowerer, own->symbols[i]);
    lowerer.explicit_rates = ARENA_NEW(arena, ExprId, states);
    for (size_t i = 0; i < states; i++)
        lowerer.explicit_rates[i] = EXPR_NONE;
    return lowerer;
}

static void derive(Reader *reader, Lowerer *lowerer, WrittenModel *written) {
    Model *model = lowerer->model;
    for (int i = 0; i < lowerer->symbol_count; i++) {
        Symbol *symbol = lowerer->symbols[i];
        if (symbol->kind == SYMBOL_INPUT) lower_symbol(lowerer, symbol, symbol->key.span);
    }
    const ModelTrees *own = reader->trees;
    NameMap forces = {0};
    for (int i = 0; i < own->entries.forces.count; i++) {
        names_put(lowerer->arena, &forces, own->entries.forces.items[i].name, &own->forces[i]);
    }
    const ModelTrees trees = {.entries.energy = own->entries.energy,
                              .coordinates = own->coordinates};
    build_lagrange(lowerer, &trees);
    written->coordinates = ARENA_NEW(lowerer->arena, Coordinate, model->equation_count);
    for (int i = 0; i < model->equation_count && !lowerer->failed; i++) {
        Coordinate *coordinate = &written->coordinates[written->coordinate_count++];
        coordinate->velocity = model->equations[i].definite_in;
        coordinate->unforced = model->equations[i].residual;
        const Tree *const *force = names_find(&forces, trees.coordinates->items[i]->name);
        if (!force) continue;
        coordinate->force_tree = *force;
        coordinate->force = lower_in(lowerer, REALM_MOTION, coordinate->force_tree).id;
    }
    for (int i = 0; i < lowerer->symbol_count; i++) {
        const Symbol *symbol = lowerer->symbols[i];
        if (symbol->kind != SYMBOL_DEFINITION || symbol->progress != PROGRESS_DONE ||
            symbol->value.group)
            continue;
        *ARENA_PUSH(lowerer->arena, model->definitions, model->definition_count) =
            (Named){symbol->name, symbol->value.id, UNIT_NONE};
    }
}

static const char *place_name(Arena *arena, Span span) {
    return arena_printf(arena, "%p %zu %zu", (const void *)span.source, span.offset, span.length);
}

// The entries of [equations], by place_name. An equation that was derived is not among them.
static NameMap stated_entries(const Document *document, Arena *arena) {
    NameMap stated = {0};
    for (int i = 0; i < document->count; i++) {
        const Entries entries = document->sections[i].entries;
        if (strcmp(document->sections[i].name, "equations") != 0) continue;
        for (int k = 0; k < entries.count; k++) {
            const Span whole = span_join(entries.items[k].key, entries.items[k].value);
            names_put(arena, &stated, place_name(arena, whole), &entries.items[k]);
        }
    }
    return stated;
}

WrittenModel study_written_model(const Study *study, Arena *arena) {
    WrittenModel written = {0};
    Diagnostics unheard = {0}; // whatever there is to say was said when the study was loaded
    bool has_energy = false;
    const NameMap stated = stated_entries(&study->reader->document, arena);
    for (int i = 0; i < study->model->equation_count; i++) {
        const Equation *equation = &study->model->equations[i];
        has_energy |= equation->definite_in >= 0;
        const Entry *entry = names_find(&stated, place_name(arena, equation->span));
        if (!entry) continue;
        const WrittenEquation sides = {
            parse_formula(arena, entry->key, UNITS_BRACKETED, &unheard),
            parse_formula(arena, entry->value, UNITS_BRACKETED, &unheard)};
        if (sides.left && sides.right)
            *ARENA_PUSH(arena, written.equations, written.equation_count) = sides;
    }
    if (has_energy) {
        Lowerer lowerer = copy_lowerer(&study->reader->lowerer, arena, &unheard);
        derive(study->reader, &lowerer, &written);
        written.model = lowerer.model;
        written.failed = lowerer.failed;
    }
    diag_free(&unheard);
    return written;
}
