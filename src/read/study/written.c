// The energies are lowered once more, by a copy of the study's lowerer in which every parameter is
// a leaf and no definition has been worked out yet.
#include "read/study/written.h"

#include "model/mechanism/mechanism.h"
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

static void add_reactions(Model *model, const Constraint *constraints) {
    const Partials directions = model->mechanism.directions;
    for (const Partial *entry = directions.entries; entry < directions.entries + directions.count;
         entry++) {
        const ExprId reaction =
            expr_leaf(model->graph, OP_STATE, constraints[entry->root].multiplier);
        ExprId *residual = &model->equations[entry->index].residual;
        *residual =
            expr_sub(model->graph, *residual, expr_mul(model->graph, reaction, entry->value));
    }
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
    ModelTrees trees = *own;
    trees.entries.forces = (Entries){0};
    lower_constraints(lowerer, &trees);
    lowerer->failed =
        lowerer->failed ||
        !mechanism_find_directions(&(MechanismPass){model, lowerer->arena, .diag = lowerer->diag});
    build_lagrange(lowerer, &trees);
    if (!lowerer->failed) add_reactions(model, reader->study->model->mechanism.constraints);
    written->coordinates = ARENA_NEW(lowerer->arena, Coordinate, model->equation_count);
    for (int i = 0; i < model->equation_count && !lowerer->failed; i++) {
        Coordinate *coordinate = &written->coordinates[written->coordinate_count++];
        coordinate->velocity = model->equations[i].definite_in;
        coordinate->name = trees.coordinates->items[i]->name;
        coordinate->unforced = model->equations[i].residual;
        const Tree *const *force = names_find(&forces, trees.coordinates->items[i]->name);
        if (!force) continue;
        if (!(*force)->span.source->instance && !lowerer->has_vectors)
            coordinate->force_tree = *force;
        coordinate->force = lower_in(lowerer, REALM_MOTION, *force).id;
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

typedef struct Stating {
    Arena *arena;
    WrittenModel *written;
    NameMap seen;
} Stating;

static WrittenEquation equation_of(Arena *arena, const Entry *entry) {
    Diagnostics unheard = {0};
    const WrittenEquation equation = {parse_formula(arena, entry->key, UNITS_BRACKETED, &unheard),
                                      parse_formula(arena, entry->value, UNITS_BRACKETED, &unheard),
                                      entry->loop.source ? span_text(arena, entry->loop) : NULL,
                                      .part = part_title(arena, entry->key)};
    diag_free(&unheard);
    return equation;
}

// The copies that loops, parts and vectors make of an entry stand at one place.
static void state_once(Stating *stating, const Entry *entry) {
    Arena *arena = stating->arena;
    const char *part = part_title(arena, entry->key);
    const char *place = arena_printf(arena, "%p %zu %s", (const void *)entry->key.source->text,
                                     entry->key.offset, part ? part : "");
    if (names_find(&stating->seen, place)) return;
    names_put(arena, &stating->seen, place, stating);
    const WrittenEquation equation = equation_of(arena, entry);
    WrittenModel *written = stating->written;
    if (equation.left && equation.right)
        *ARENA_PUSH(arena, written->equations, written->equation_count) = equation;
}

static void state_energies(const Reader *reader, Stating *stating) {
    static const char *const NAMES[] = {"kinetic", "potential", "dissipation", NULL};
    WrittenModel *written = stating->written;
    for (int c = 0; c < written->coordinate_count; c++) {
        written->has_indices |= strchr(written->coordinates[c].name, '(') != NULL;
    }
    for (int i = 0; i < reader->lowerer.symbol_count; i++) {
        const Symbol *symbol = reader->lowerer.symbols[i];
        const char *dot = strrchr(symbol->name, '.');
        if (symbol->kind != SYMBOL_DEFINITION ||
            names_index(NAMES, dot ? dot + 1 : symbol->name) < 0 ||
            strcmp(span_text(stating->arena, symbol->entry->value), "0") == 0)
            continue;
        written->parts_have_energy |= dot != NULL;
        if (dot) {
            state_once(stating, symbol->entry);
        } else if (written->has_indices) {
            *ARENA_PUSH(stating->arena, written->energies, written->energy_count) =
                equation_of(stating->arena, symbol->entry);
        }
    }
}

WrittenModel study_written_model(const Study *study, Arena *arena) {
    WrittenModel written = {0};
    Stating stating = {arena, &written, {0}};
    bool has_energy = false;
    for (int i = 0; i < study->model->equation_count; i++) {
        has_energy |= study->model->equations[i].definite_in >= 0;
    }
    if (has_energy) {
        Diagnostics unheard = {0}; // whatever there is to say was said when the study was loaded
        Lowerer lowerer = copy_lowerer(&study->reader->lowerer, arena, &unheard);
        derive(study->reader, &lowerer, &written);
        written.model = lowerer.model;
        written.failed = lowerer.failed;
        diag_free(&unheard);
        state_energies(study->reader, &stating);
    }
    const ModelTrees *trees = study->reader->trees;
    for (int i = 0; i < trees->equation_count; i++) {
        state_once(&stating, trees->equations[i].entry);
    }
    const int first_constraint = written.equation_count;
    for (int i = 0; i < trees->entries.constraints.count; i++) {
        state_once(&stating, &trees->entries.constraints.items[i]);
    }
    for (int i = first_constraint; i < written.equation_count; i++) {
        written.equations[i].is_constraint = true;
    }
    return written;
}
