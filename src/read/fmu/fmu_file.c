#include "read/fmu/fmu_file.h"

#include "base/number.h"
#include "syntax/characters.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

bool fmu_file_declares(const FmuVariable *variable) {
    return (variable->causality == CAUSALITY_PARAMETER || variable->causality == CAUSALITY_INPUT) &&
           variable->type != FMU_NO_NUMBER && !variable->is_constant && !variable->alias_of &&
           !name_is_reserved(variable->name);
}

const char *fmu_spelling(Arena *arena, const FmuVariable *variable) {
    const char *at = variable->name;
    while (name_length(at) > 0 && at[name_length(at)] == '.') {
        at += name_length(at) + 1;
    }
    const bool is_plain = name_length(at) > 0 && at[name_length(at)] == '\0';
    return is_plain ? variable->name : arena_printf(arena, "`%s`", variable->name);
}

static const char *number_of(Arena *arena, double value) {
    char text[NUMBER_TEXT_SIZE];
    return arena_string(arena, text, number_format(fmax(fmin(value, DBL_MAX), -DBL_MAX), text));
}

bool fmu_is_limit(double end) {
    static const double NO_LIMIT = 1e59;
    return fabs(end) < NO_LIMIT;
}

double fmu_in_unit(const FmuVariable *variable, double value) {
    const Unit *unit = &variable->unit;
    const bool is_own =
        unit->factor == variable->scale.factor && unit->offset == variable->scale.offset;
    return is_own ? value : unit_from_si(unit, fmu_to_si(variable, value));
}

const char *fmu_quantity(Arena *arena, const FmuVariable *variable, double value, bool bracketed) {
    const Unit *unit = &variable->unit;
    value = fmu_in_unit(variable, value);
    if (unit->text[0] == '\0' || strcmp(unit->text, "1") == 0) return number_of(arena, value);
    return arena_printf(arena, bracketed ? "%s [%s]" : "%s %s", number_of(arena, value),
                        unit->text);
}

static void write_section(Text *text, Arena *arena, const FmuDescription *fmu,
                          Causality causality) {
    NameMap written = {0};
    for (int i = 0; i < fmu->variable_count; i++) {
        const FmuVariable *variable = &fmu->variables[i];
        if (variable->causality != causality || !fmu_file_declares(variable) ||
            names_find(&written, variable->name))
            continue;
        names_put(arena, &written, variable->name, text);
        text_printf(text, "`%s` = %s # %s\n", variable->name,
                    fmu_quantity(arena, variable, variable->start, true), variable->description);
    }
}

// With the hash in it, the text changes whenever the FMU does.
static const char *text_of(const Fmu *fmu, Arena *arena) {
    const FmuDescription *description = &fmu->description;
    Arena scratch = {0};
    Text text = {0};
    text_printf(&text, "# %016" PRIx64 "\n[study]\n", fmu->hash);
    if (isfinite(description->start) && description->start != 0)
        text_printf(&text, "start = %s s\n", number_of(&scratch, description->start));
    if (isfinite(description->stop) && !(description->stop < description->start))
        text_printf(&text, "stop = %s s\n", number_of(&scratch, description->stop));
    text_add(&text,
             "[events]\nterminated = when `" FMU_HAS_TERMINATED "` then stop\n[parameters]\n");
    write_section(&text, &scratch, description, CAUSALITY_PARAMETER);
    text_add(&text, "[inputs]\n");
    write_section(&text, &scratch, description, CAUSALITY_INPUT);
    arena_free(&scratch);
    return text_keep(&text, arena);
}

const Source *fmu_file_read(Lowerer *lowerer, const char *path, Span named_at) {
    Arena *arena = lowerer->arena;
    if (lowerer->model->fmu) {
        lower_error(lowerer, named_at, "a study has one FMU at most, and '%s' is already its model",
                    lowerer->model->fmu->fmu->path);
        return NULL;
    }
    Fmu *fmu = fmu_read(arena, path, named_at, lowerer->diag);
    if (!fmu) return NULL;
    FmuBinding *binding = lowerer->model->fmu = ARENA_NEW(arena, FmuBinding, 1);
    *binding = (FmuBinding){.fmu = fmu, .named_at = named_at};
    for (int kind = 0; kind < QUERY_KINDS; kind++) {
        binding->queries[kind] = (FmuQuery){.binding = binding, .kind = (FmuQueryKind)kind};
    }
    return span_of_text(arena, path, text_of(fmu, arena)).source;
}
