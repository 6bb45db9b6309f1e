// A study of an FMU that runs as it stands, and shows where each thing goes.
#include "read/fmu/fmu_file.h"
#include "report/fmu/listing.h"
#include "study/progression.h"
#include "syntax/characters.h"

#include <math.h>
#include <string.h>

enum { MOST_WRITTEN = 30, MOST_MEASURED = 4, STEPS_IF_UNSAID = 500 };

static void write_settings(Text *out, const Fmu *fmu, const char *path) {
    const FmuDescription *own = &fmu->description;
    const double start = isfinite(own->start) ? own->start : 0;
    const double stop = isfinite(own->stop) && own->stop > start ? own->stop : start + 1;
    text_printf(out, "[study]\ntitle = %s\nmodel = %s%s%s\nstop = %.12g s\n", own->name,
                strpbrk(path, "#;,") ? "\"" : "", path, strpbrk(path, "#;,") ? "\"" : "", stop);
    if (own->tolerance > 0 && own->tolerance < 1) text_printf(out, "rtol = %g\n", own->tolerance);
    const char *prefix = own->identifiers[FMU_EXCHANGE] ? "# " : "";
    if (own->identifiers[FMU_COSIMULATION]) {
        text_printf(out, "%sinterface = cosimulation\n%sstep = %.12g s\n", prefix, prefix,
                    own->step > 0 ? own->step : (stop - start) / STEPS_IF_UNSAID);
    }
    text_add(out, "time_limit = 60 s    # of the clock, for one run\n");
}

static void write_values(Text *out, Arena *arena, const FmuDescription *fmu, Causality causality,
                         const char *heading) {
    int count = 0;
    for (const FmuVariable *at = fmu->variables; at < fmu->variables + fmu->variable_count; at++) {
        if (at->causality != causality || !fmu_file_declares(at) || count++ >= MOST_WRITTEN)
            continue;
        text_printf(out, "%s# %s = %s%s%s\n", count == 1 ? heading : "", fmu_spelling(arena, at),
                    fmu_quantity(arena, at, at->start, causality == CAUSALITY_INPUT),
                    at->description[0] ? "    # " : "", at->description);
    }
    if (count > MOST_WRITTEN) text_printf(out, "# ... and %d more\n", count - MOST_WRITTEN);
}

// Within a tenth of its start value, and within its range.
static void write_axis(Text *out, Arena *arena, const FmuDescription *fmu) {
    text_add(out, "\n# What to vary: one run for each combination.\n[sweep]\n");
    for (const FmuVariable *at = fmu->variables; at < fmu->variables + fmu->variable_count; at++) {
        if (at->causality != CAUSALITY_PARAMETER || !fmu_file_declares(at) ||
            at->type > FMU_FLOAT32)
            continue;
        const double low = fmax(tidy_number(at->start - fabs(at->start) / 10), at->minimum);
        const double high = fmin(tidy_number(at->start + fabs(at->start) / 10), at->maximum);
        if (!(low < high) || !fmu_is_limit(low) || !fmu_is_limit(high)) continue;
        text_printf(out, "%s = linspace(%s, %s, 5)\n", fmu_spelling(arena, at),
                    fmu_quantity(arena, at, low, false), fmu_quantity(arena, at, high, false));
        return;
    }
}

// A plain name that the FMU does not have.
static const char *measure_name(Arena *arena, const NameMap *taken, const char *kind,
                                const char *variable) {
    Text name = {0};
    text_add(&name, kind);
    for (const char *at = variable; *at;) {
        const size_t length = name_length(at) > 0 ? name_length(at) : strspn(at, "0123456789");
        if (length > 0) text_printf(&name, "_%.*s", (int)length, at);
        at += length > 0 ? length : character_at(at).size;
    }
    while (names_find(taken, name.data)) {
        text_add(&name, "_");
    }
    return text_keep(&name, arena);
}

static void write_measures(Text *out, Arena *arena, const FmuDescription *fmu) {
    NameMap taken = {0};
    bool has_outputs = false;
    for (FmuVariable *at = fmu->variables; at < fmu->variables + fmu->variable_count; at++) {
        names_put(arena, &taken, at->name, at);
        has_outputs |= at->causality == CAUSALITY_OUTPUT && at->type != FMU_NO_NUMBER;
    }
    text_add(out, "\n# What to record of each run.\n[measure]\n");
    const char *example = "";
    int count = 0;
    for (FmuVariable *at = fmu->variables; at < fmu->variables + fmu->variable_count; at++) {
        const bool is_wanted = has_outputs ? at->causality == CAUSALITY_OUTPUT : at->state >= 0;
        if (!is_wanted || at->type == FMU_NO_NUMBER || name_is_reserved(at->name) ||
            count++ >= MOST_MEASURED)
            continue;
        for (int is_peak = 0; is_peak < 2; is_peak++) {
            const char *name = measure_name(arena, &taken, is_peak ? "peak" : "last", at->name);
            names_put(arena, &taken, name, at);
            const char *label = at->unit.text[0] ? arena_printf(arena, " [%s]", at->unit.text) : "";
            text_printf(out, "%s%s = %s(%s)\n", name, label, is_peak ? "max" : "final",
                        fmu_spelling(arena, at));
            if (count == 1 && is_peak)
                example = arena_printf(arena, "# bounded = %s < %s\n", name,
                                       fmu_quantity(arena, at, 10, true));
        }
    }
    text_printf(out, "\n# What must hold in every run.\n[check]\n%s", example);
}

void fmu_write_study(const Fmu *fmu, const char *path, Text *out) {
    Arena arena = {0};
    text_printf(out, "# A study of %s.\n# 'sweep show' on the FMU lists its variables.\n\n",
                fmu_title(&arena, fmu));
    write_settings(out, fmu, path);
    write_values(out, &arena, &fmu->description, CAUSALITY_PARAMETER,
                 "\n# The FMU's own values hold unless they are given here.\n[parameters]\n");
    write_values(out, &arena, &fmu->description, CAUSALITY_INPUT,
                 "\n# Each may be a formula of the time t.\n[inputs]\n");
    write_axis(out, &arena, &fmu->description);
    write_measures(out, &arena, &fmu->description);
    arena_free(&arena);
}
