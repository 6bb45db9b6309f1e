// A study's files, from their paths to a Study.
#include "base/hash.h"
#include "fmu/binding.h"
#include "read/study/data.h"
#include "read/study/linear_functions.h"
#include "read/study/plot_section.h"
#include "read/study/shapes.h"
#include "read/study/stages.h"
#include "read/study/variations.h"
#include "syntax/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static uint64_t fingerprint(const Reader *reader) {
    const Study *study = reader->study;
    uint64_t hash = reader->overrides.cases != NULL;
    for (int i = 0; i < study->file_count; i++) {
        hash = hash_bytes(&study->files[i].hash, sizeof study->files[i].hash, hash);
    }
    for (int i = 0; i < reader->overrides.set_count; i++) {
        hash = hash_bytes(reader->overrides.sets[i], strlen(reader->overrides.sets[i]), hash);
    }
    return hash;
}

static Overrides copy_overrides(Arena *arena, const Overrides *overrides) {
    if (!overrides) return (Overrides){0};
    Overrides copy = *overrides;
    const char **sets = ARENA_NEW(arena, const char *, copy.set_count);
    for (int i = 0; i < copy.set_count; i++) {
        sets[i] = arena_printf(arena, "%s", overrides->sets[i]);
    }
    copy.sets = sets;
    copy.cases = overrides->cases ? arena_printf(arena, "%s", overrides->cases) : NULL;
    return copy;
}

// Formulas at the limit of nesting take most of the usual 8 MB, and more in a build for debugging.
static void allow_deep_stack(void) {
    const rlim_t wanted = (rlim_t)64 << 20;
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= wanted) return;
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_STACK, &limit);
}

static Study *study_new(const char *path, const Overrides *overrides, Diagnostics *diag) {
    allow_deep_stack();
    Study *study = heap_resize(NULL, 1, sizeof(Study));
    *study = (Study){0};
    Arena *arena = &study->arena;
    study->path = arena_printf(arena, "%s", path);
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    const char *dot = strrchr(file, '.');
    study->name =
        arena_string(arena, file, dot && dot > file ? (size_t)(dot - file) : strlen(file));
    study->model = ARENA_NEW(arena, Model, 1);
    Graph *graph = study->model->graph = graph_new();
    *ARENA_PUSH(arena, study->passes, study->pass_count) = (Pass){study->model};

    Reader *reader = study->reader = ARENA_NEW(arena, Reader, 1);
    reader->study = study;
    reader->overrides = copy_overrides(arena, overrides);
    reader->lowerer = (Lowerer){.arena = arena,
                                .diag = diag,
                                .graph = graph,
                                .model = study->model,
                                .hook = measure_function_hook(reader),
                                .outcome = expr_leaf(graph, OP_RESULT, RESULT_OUTCOME)};
    reader_new_results(reader, RESULT_FIRST_FREE);
    reader->result_passes[RESULT_OUTCOME] = 0;
    return study;
}

typedef struct StudyText {
    const Source *source;
    const Overrides *overrides;
    int experiment_number;
    const Study *narrow;
} StudyText;

static Study *read_once(void *context, NameMap varied, Diagnostics *diag);

// Warnings have been given in the first reading.
static void widen(Study *study, StudyText reading) {
    Lowerer *lowerer = &study->reader->lowerer;
    reading.narrow = study;
    lowerer->diag->mutes_warnings = true;
    Study *wide = study->variations.widened =
        read_once(&reading, study->reader->counts.varied, lowerer->diag);
    lowerer->diag->mutes_warnings = false;
    lowerer->failed = wide->reader->lowerer.failed;
    if (!lowerer->failed) add_shifting_axes(wide->reader);
}

static Study *read_once(void *context, NameMap varied, Diagnostics *diag) {
    const StudyText *reading = context;
    Study *study = study_new(reading->source->path, reading->overrides, diag);
    Arena *arena = &study->arena;
    Reader *reader = study->reader;
    reader->experiment_number = reading->experiment_number;
    reader->narrow = reading->narrow;
    for (size_t i = 0; i < varied.capacity; i++) {
        const NameSlot slot = varied.slots[i];
        if (!slot.name) continue;
        names_put(arena, &reader->counts.varied, arena_printf(arena, "%s", slot.name),
                  arena_copy(arena, slot.item, 1, sizeof(Varied)));
    }
    Source *source = arena_copy(arena, reading->source, 1, sizeof(Source));
    source->path = study->path;
    source->text = arena_string(arena, source->text, source->length);
    reader->document =
        files_gather(&reader->lowerer, &reader->files, source, setting_override(reader, "model"));
    if (!reader->lowerer.failed) read_sections(reader);
    if (!reader->lowerer.failed) finish_linearization(reader);
    // Of an experiment only the motion is wanted.
    if (reader->experiment_number)
        study->variations.derivative_count = study->variations.multiplier_count = 0;
    if (!reader->lowerer.failed && !reader->narrow && study->variations.derivative_count > 0)
        widen(study, *reading);
    for (int i = 0; i < reader->lowerer.sheet_count; i++) {
        reader_add_file(reader, reader->lowerer.sheets[i]->path, reader->lowerer.sheets[i]->hash);
    }
    return study;
}

// An experiment repeats the study's warnings, so only what it says of its own is passed on.
static void pass_on(Diagnostics *diag, const Diagnostics *own) {
    static const char MARK[] = "warning: ";
    const char *text = own->text.length > 0 ? own->text.data : "";
    for (size_t length = 0; *text; text += length) {
        length = 0;
        // A message is a line, and the indented ones after it.
        do {
            length += strcspn(text + length, "\n");
            length += text[length] != '\0';
        } while (text[length] == ' ');
        if (memmem(text_string(&diag->text), diag->text.length, text, length)) continue;
        text_add_bytes(&diag->text, text, length);
        diag->warnings += memmem(text, length, MARK, strlen(MARK)) != NULL;
    }
    diag->errors += own->errors;
    diag->system_fault |= own->system_fault;
}

static void read_experiments(Study *study, const Source *source) {
    Reader *reader = study->reader;
    for (int e = 0; e < study->fit->experiment_count && !reader->lowerer.failed; e++) {
        Diagnostics own = {0};
        const Study *experiment = study->fit->experiments[e] =
            read_shapes(read_once, &(StudyText){source, &reader->overrides, e + 1, NULL}, &own);
        pass_on(reader->lowerer.diag, &own);
        diag_free(&own);
        reader->lowerer.failed = !experiment;
        if (experiment && e > 0)
            reader_add_file(reader, experiment->data->path, experiment->data->hash);
    }
    if (!reader->lowerer.failed) require_sigmas(reader);
}

// Results are in the units of the design that --cases replaces, and so may a table be that was made
// of them and has lost its units.
static void warn_of_bare_cases(Study *study, const Source *source, Diagnostics *diag) {
    const Reader *reader = study->reader;
    if (!reader->overrides.cases || reader->bare_column_count == 0) return;
    Overrides overrides = reader->overrides;
    overrides.cases = NULL;
    Diagnostics unheard = {0};
    Study *own = read_shapes(read_once, &(StudyText){source, &overrides, 0, NULL}, &unheard);
    for (int a = 0; own && a < own->axis_count; a++) {
        const Axis *axis = &own->axes[a];
        for (int i = 0; i < reader->bare_column_count && unit_is_scaled(&axis->unit); i++) {
            if (strcmp(reader->bare_columns[i], axis->name) != 0) continue;
            const char *si = unit_coherent(&study->arena, &axis->unit).text;
            diag_warning(diag, (Span){0},
                         "the cases give '%s' without a unit, so it is taken in %s, though the "
                         "study sweeps it in %s: name the column '%s [%s]' or '%s [%s]'",
                         axis->name, si, axis->unit.text, axis->name, axis->unit.text, axis->name,
                         si);
        }
    }
    study_free(own);
    diag_free(&unheard);
}

// Frees `scratch`, which holds the source.
static Study *study_read(const Source *source, const Overrides *overrides, Arena *scratch,
                         Diagnostics *diag) {
    Study *study =
        source ? read_shapes(read_once, &(StudyText){source, overrides, 0, NULL}, diag) : NULL;
    if (study && study->fit) read_experiments(study, source);
    if (study && !study->reader->lowerer.failed) warn_of_bare_cases(study, source, diag);
    arena_free(scratch);
    if (study && !study->reader->lowerer.failed) {
        study->fingerprint = fingerprint(study->reader);
        return study;
    }
    study_free(study);
    return NULL;
}

Study *study_load(const char *path, const Overrides *overrides, Diagnostics *diag) {
    if (overrides && overrides->text)
        return study_parse(path, overrides->text, overrides->text_length, overrides, diag);
    if (is_fmu_path(path)) {
        diag_error(diag, (Span){0},
                   "'%s' is an FMU, not a study; write one for it with: sweep new NAME --from %s",
                   path, path);
        return NULL;
    }
    Arena scratch = {0};
    return study_read(source_read(&scratch, path, (Span){0}, diag), overrides, &scratch, diag);
}

Study *study_parse(const char *path, const char *text, size_t length, const Overrides *overrides,
                   Diagnostics *diag) {
    Arena scratch = {0};
    return study_read(source_decode(&scratch, path, text, length, diag), overrides, &scratch, diag);
}

// A shape may lack what the whole study has, and then leaves out those signals.
static Signal *add_signals(Study *study, Span list, bool leaves_out, int *count,
                           Diagnostics *diag) {
    Reader *reader = study->reader;
    Lowerer *lowerer = &reader->lowerer;
    lowerer->diag = diag;
    lowerer->failed = false;
    reader->for_traces = true;
    reader->owner = "a traced signal";
    const Tree *trees = lower_parse_list(lowerer, list, UNITS_BRACKETED);
    Signal *signals = ARENA_NEW(&study->arena, Signal, trees->count);
    *count = 0;
    for (int i = 0; i < trees->count; i++) {
        signals[*count] = reader_signal(reader, trees->items[i]);
        *count += !lowerer->failed;
        if (leaves_out) lowerer->failed = false;
    }
    if (!lowerer->failed) finish_linearization(reader);
    list_state_signals(study);
    if (lowerer->failed && !lowerer->diag->errors) {
        diag_error(diag, list, "this uses '%s' as an index, but that varies from run to run",
                   reader->counts.needed);
    }
    if (lowerer->failed) *count = 0;
    return lowerer->failed ? NULL : signals;
}

Signal *study_add_signals(Study *study, const char *origin, const char *list, int *count,
                          Diagnostics *diag) {
    const Span text = span_of_text(&study->arena, origin, list);
    Signal *signals = add_signals(study, text, false, count, diag);
    if (!signals || !study->shapes) return signals;
    shape_add_signals(&study->shapes->items[0], signals, *count);
    for (int s = 1; s < study->shapes->count; s++) {
        ModelShape *shape = &study->shapes->items[s];
        Diagnostics unheard = {0};
        int own_count = 0;
        const Signal *own = add_signals(shape->study, text, true, &own_count, &unheard);
        shape_add_signals(shape, own, own_count);
        diag_free(&unheard);
    }
    level_results(study->shapes, 0);
    return signals;
}
