#include "verify/context.h"

#include <math.h>

enum { DESCRIBED_AXES = 8 };

void verifier_warn(Verifier *verifier, const char *format, ...) {
    Findings *findings = verifier->findings;
    va_list arguments;
    va_start(arguments, format);
    const char *warning = arena_vprintf(verifier->arena, format, arguments);
    va_end(arguments);
    *ARENA_PUSH(verifier->arena, findings->warnings, findings->warning_count) = warning;
}

const char *describe_value(double value, int digits, const Unit *unit, Arena *arena) {
    if (isnan(value)) return "missing";
    const char *text = unit->text ? unit->text : "";
    return arena_printf(arena, "%.*g%s%s", digits, value, *text ? " " : "", text);
}

const char *describe_parameters(const Study *study, const Row *row, Arena *arena) {
    const char *text = "";
    int shown = 0;
    for (int a = 0; a < study->axis_count; a++) {
        const Axis *axis = &study->axes[a];
        if (isnan(row->parameters[a])) continue;
        if (shown == DESCRIBED_AXES) return arena_printf(arena, "%s, ...", text);
        text = arena_printf(arena, "%s%s%s = %s", text, shown++ ? ", " : "", axis->name,
                            describe_value(row->parameters[a], 6, &axis->unit, arena));
    }
    return text;
}

const char *cite_run(const Study *study, const Row *row, Arena *arena) {
    const char *parameters = describe_parameters(study, row, arena);
    const unsigned long long run = row->run;
    if (!*parameters) return arena_printf(arena, "run %llu", run);
    return arena_printf(arena, "run %llu (%s)", run, parameters);
}
