// The sections that a file may have, and the order in which they are read.
#include "base/hash.h"
#include "model/late_clock.h"
#include "read/fmu/study.h"
#include "read/model/build.h"
#include "read/study/data.h"
#include "read/study/linear_functions.h"
#include "read/study/plot_section.h"
#include "read/study/shapes.h"
#include "read/study/stages.h"
#include "read/study/variations.h"
#include "read/study/verification_sections.h"

#include <string.h>

// Those without a handler make up the model, or must be known before it is built.
static const SectionKind SECTIONS[] = {
    {"study", NULL},
    {"parts", NULL},
    {"parameters", NULL},
    {"define", NULL},
    {"inputs", NULL},
    {"tables", NULL},
    {"energy", NULL},
    {"forces", NULL},
    {"constraints", NULL},
    {"equations", NULL},
    {"initial", NULL},
    {"events", NULL},
    {"tolerances", NULL},
    {"valid", read_valid},
    {"linearize", read_linearize},
    {"measure", read_measures},
    {"check", read_checks},
    {"sweep", read_objectives},
    {"data", read_data},
    {"overall", read_overall},
    {"baseline", read_baseline},
    {"trajectory", read_trajectories},
    {"convergence", read_convergence},
    {"plot", read_plots},
};
enum { SECTION_COUNT = sizeof SECTIONS / sizeof *SECTIONS };

static void check_section(Lowerer *lowerer, const Section *section) {
    Spelling spelling = {.typed = section->name};
    const char *names[SECTION_COUNT + 1] = {0};
    for (int i = 0; i < SECTION_COUNT; i++) {
        names[i] = SECTIONS[i].name;
    }
    if (names_index(names, section->name) < 0) {
        spelling_offer_list(&spelling, names);
        lower_error(lowerer, section->span, "unknown section [%s]%s", section->name,
                    spelling.best
                        ? arena_printf(lowerer->arena, "; did you mean [%s]?", spelling.best)
                        : arena_printf(lowerer->arena, "; the sections are %s",
                                       names_joined(lowerer->arena, names)));
    } else if (section->argument.length > 0 && strcmp(section->name, "define") != 0) {
        lower_error(lowerer, section->argument, "nothing may follow the name in [%s]",
                    section->name);
    }
}

static void declare_section(Lowerer *lowerer, const Section *section) {
    static const char *const NAMES[] = {"parameters", "define",  "inputs",
                                        "tables",     "measure", NULL};
    static const SymbolKind KINDS[] = {SYMBOL_PARAMETER, SYMBOL_DEFINITION, SYMBOL_INPUT,
                                       SYMBOL_TABLE, SYMBOL_MEASURE};
    if (section->argument.length > 0) {
        model_declare_group(lowerer, section);
        return;
    }
    const int kind = names_index(NAMES, section->name);
    for (int i = 0; kind >= 0 && i < section->entries.count; i++) {
        model_declare(lowerer, KINDS[kind], &section->entries.items[i]);
    }
}

static ModelEntries model_entries(Reader *reader) {
    static const char *const ENERGY_KEYS[] = {"coordinates", "kinetic", "potential", "dissipation",
                                              NULL};
    ModelEntries entries = {0};
    entries.energy = reader_entries(reader, "energy");
    entries.forces = reader_entries(reader, "forces");
    entries.constraints = reader_entries(reader, "constraints");
    entries.initial = without_fmu_starts(reader, reader_entries(reader, "initial"));
    entries.events = reader_entries(reader, "events");
    entries.tolerances = reader_entries(reader, "tolerances");
    reader_check_keys(reader, entries.energy, ENERGY_KEYS);
    for (int i = 0; i < reader->document.count; i++) {
        const Section *section = &reader->document.sections[i];
        for (int k = 0; strcmp(section->name, "equations") == 0 && k < section->entries.count;
             k++) {
            *ARENA_PUSH(reader->lowerer.arena, entries.equations.items, entries.equations.count) =
                section->entries.items[k];
        }
    }
    return entries;
}

static void start_clocks(Reader *reader, const ModelTrees *trees) {
    Study *study = reader->study;
    Graph *graph = study->model->graph;
    for (int i = 0; i < trees->entries.events.count; i++) {
        Event *event = &study->model->events[i];
        if (event->period == EXPR_NONE) continue;
        if (event->first == EXPR_NONE) event->first = study->solver.start;
        if (expr_is_const(graph, event->period)) continue;
        *ARENA_PUSH(&study->arena, study->ranges, study->range_count) = (ValidRange){
            expr_binary(graph, OP_LESS, EXPR_ZERO, event->period),
            arena_printf(&study->arena, "the period of '%s' is above zero", event->name),
            trees->events[i].period->span};
    }
}

static void read_design_and_model(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const ModelEntries entries = model_entries(reader);
    const ModelTrees trees = model_declare_states(lowerer, &entries);
    if (lowerer->failed) return;
    reader->trees = arena_copy(lowerer->arena, &trees, 1, sizeof trees);
    if (reader->narrow) shift_parameters(reader);
    const bool as_declared = reader->overrides.as_declared;
    const bool has_sweep = !as_declared && !reader->overrides.cases;
    const Entries written = has_sweep ? reader_entries(reader, "sweep") : (Entries){0};
    const Entries sweep = sweep_entries(reader, written, false);
    const Sheet *cases = as_declared ? NULL : declare_cases(reader);
    reader->study->design_changed |= as_declared;
    declare_axes(reader, sweep);
    if (cases && !lowerer->failed) read_cases(reader, cases);
    if (!lowerer->failed) read_axes(reader, sweep);
    read_correlations(reader, sweep_entries(reader, written, true));
    if (!lowerer->failed) note_varied(reader);
    if (!lowerer->failed) read_settings(reader);
    const SolverSettings *solver = &reader->study->solver;
    if (!lowerer->failed)
        reader->study->origin = clock_origin(lowerer->graph, solver->start, solver->stop);
    if (!lowerer->failed) read_fmu_settings(reader);
    if (!lowerer->failed)
        model_build(lowerer, &trees, &(RunSettings){solver->start, solver->stop, solver->rtol});
    if (!lowerer->failed) start_clocks(reader, &trees);
    if (!lowerer->failed) add_periodic_results(reader);
    if (!lowerer->failed) end_experiment(reader);
    if (!lowerer->failed) read_fmu_starts(reader);
    if (!lowerer->failed) adopt_study_units(reader);
}

static void note_files(Reader *reader, int first) {
    for (int i = first; i < reader->files.count; i++) {
        const Source *source = reader->files.sources[i];
        reader_add_file(reader, source->path, hash_bytes(source->text, source->length, 0));
    }
}

// The settings and the parameters from outside come first, since a count may be among them.
static void expand_files(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    const int own_files = reader->files.count;
    note_files(reader, 0);
    remove_settings(lowerer, &reader->document);
    gather_settings(reader);
    if (!lowerer->failed) gather_overrides(reader);
    if (lowerer->failed) return;
    const ExpansionRequest request = {reader->document, reader->given_outside, &reader->files,
                                      &reader->counts, check_section};
    reader->document = expand_document(lowerer, &request);
    note_files(reader, own_files);
}

// An experiment has nothing to measure, check or draw.
static bool is_wanted(const Reader *reader, const SectionKind *section) {
    return !reader->experiment_number || section->read == read_valid ||
           section->read == read_linearize || section->read == read_data;
}

void read_sections(Reader *reader) {
    Lowerer *lowerer = &reader->lowerer;
    for (int i = 0; i < reader->document.count; i++) {
        check_section(lowerer, &reader->document.sections[i]);
    }
    if (!lowerer->failed) expand_files(reader);
    if (!lowerer->failed) read_fmu_interface(reader);
    for (int i = 0; i < reader->document.count && !lowerer->failed; i++) {
        declare_section(lowerer, &reader->document.sections[i]);
    }
    if (!lowerer->failed) split_vector_values(lowerer);
    if (!lowerer->failed) declare_overrides(reader);
    if (!lowerer->failed) declare_experiment(reader);
    if (!lowerer->failed) read_design_and_model(reader);
    for (int i = 0; i < SECTION_COUNT && !lowerer->failed; i++) {
        if (!SECTIONS[i].read || !is_wanted(reader, &SECTIONS[i])) continue;
        const Entries entries = reader_entries(reader, SECTIONS[i].name);
        reader->owner = arena_printf(lowerer->arena, "[%s]", SECTIONS[i].name);
        if (!lowerer->failed) SECTIONS[i].read(reader, entries);
    }
    for (int i = 0; i < lowerer->symbol_count; i++) {
        Symbol *symbol = lowerer->symbols[i];
        symbol->used |= names_find(&reader->counts.read, symbol->name) != NULL;
    }
    if (!lowerer->failed) shift_results(reader);
    finish_fmu(reader);
    if (!reader->experiment_number) model_check_unused(lowerer);
}
