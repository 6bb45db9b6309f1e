#include "report/plots/names.h"

#include "report/page/escape.h"
#include "report/page/number_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum { AXES_NAMED = 6, LONGEST_NAME = 60 };

const char *describe_run(const Study *study, const Row *row, Arena *arena) {
    const char *text = arena_printf(arena, "run %" PRIu64, row->run);
    const bool is_named = row->case_name && *row->case_name;
    if (is_named) text = arena_printf(arena, "%s (%s)", text, row->case_name);
    int named = 0;
    for (int a = 0; a < study->axis_count; a++) {
        const Axis *axis = &study->axes[a];
        if ((is_named && axis->kind == AXIS_CASES) || isnan(row->parameters[a])) continue;
        if (named == AXES_NAMED) return arena_printf(arena, "%s, …", text);
        text = arena_printf(
            arena, "%s%s %s = %s", text, named++ ? "," : ":", axis->name,
            figure_with_unit(arena, row->parameters[a], FIGURE_DIGITS, axis->unit.text));
    }
    return text;
}

const char *picture_stem(const char *prefix, const char *name, Arena *arena) {
    if (!name) return prefix;
    char kept[LONGEST_NAME + 4];
    int length = 0;
    while (*name && length < LONGEST_NAME) {
        const size_t bytes = utf8_length(name);
        if (bytes <= 1 && !isalnum((unsigned char)*name)) {
            kept[length++] = '_';
            name++;
            continue;
        }
        for (size_t i = 0; i < bytes; i++) {
            kept[length++] = *name++;
        }
    }
    return arena_printf(arena, "%s-%.*s", prefix, length, kept);
}
