#include "report/fmu/listing.h"

#include "read/fmu/fmu_file.h"
#include "report/export/json.h"

#include <math.h>
#include <string.h>

enum { WIDEST_COLUMN = 40 };

typedef enum Listed { LIST_PARAMETERS, LIST_INPUTS, LIST_OUTPUTS, LIST_STATES, LIST_COUNT } Listed;

static const char *const LIST_KEYS[] = {"parameters", "inputs", "outputs", "states"};
static const char *const LIST_TITLES[] = {"Parameters", "Inputs", "Outputs", "States"};
static const char *const INTERFACE_NAMES[] = {"exchange", "cosimulation"};

static bool is_listed(const FmuVariable *variable, Listed list) {
    switch (list) {
    case LIST_PARAMETERS:
        return variable->causality >= CAUSALITY_PARAMETER &&
               variable->causality <= CAUSALITY_STRUCTURAL;
    case LIST_INPUTS: return variable->causality == CAUSALITY_INPUT;
    case LIST_OUTPUTS: return variable->causality == CAUSALITY_OUTPUT;
    default: return variable->state >= 0;
    }
}

const char *fmu_title(Arena *arena, const Fmu *fmu) {
    const FmuDescription *own = &fmu->description;
    return arena_printf(arena, "%s (FMI %d%s%s)", own->name, own->version,
                        own->tool[0] ? ", exported by " : "", own->tool);
}

static const char *value_text(Arena *arena, const FmuVariable *variable) {
    if (variable->type == FMU_NO_NUMBER) return "no number";
    if (variable->has_start || variable->is_constant)
        return fmu_quantity(arena, variable, variable->start, false);
    return variable->unit.text[0] ? arena_printf(arena, "[%s]", variable->unit.text) : "";
}

static void add_remarks(Text *out, Arena *arena, const FmuVariable *variable, Listed list) {
    Text remarks = {0};
    if (list <= LIST_INPUTS && !fmu_file_declares(variable)) text_add(&remarks, ", cannot be set");
    if (variable->type == FMU_BOOLEAN) text_add(&remarks, ", 0 or 1");
    if (variable->type > FMU_FLOAT32 && variable->type < FMU_BOOLEAN) text_add(&remarks, ", whole");
    if (fmu_is_limit(variable->minimum))
        text_printf(&remarks, ", from %s", fmu_quantity(arena, variable, variable->minimum, false));
    if (fmu_is_limit(variable->maximum))
        text_printf(&remarks, ", up to %s",
                    fmu_quantity(arena, variable, variable->maximum, false));
    text_add(out, variable->description);
    if (remarks.length > 0)
        text_printf(out, "%s(%s)", variable->description[0] ? " " : "", remarks.data + 2);
    text_free(&remarks);
}

static void add_cell(Text *out, const char *text, int width) {
    const int gap = width - string_width(text);
    text_printf(out, "%s%*s", text, (gap > 0 ? gap : 0) + 2, "");
}

static void add_list(Text *out, Arena *arena, const FmuDescription *fmu, Listed list) {
    int widths[2] = {0};
    for (int is_writing = 0; is_writing < 2; is_writing++) {
        if (is_writing && widths[0] > 0) text_printf(out, "\n%s\n", LIST_TITLES[list]);
        for (int i = 0; i < fmu->variable_count; i++) {
            const FmuVariable *variable = &fmu->variables[i];
            if (!is_listed(variable, list)) continue;
            const char *cells[] = {fmu_spelling(arena, variable), value_text(arena, variable)};
            for (int k = 0; k < 2; k++) {
                widths[k] = (int)fmin(fmax(widths[k], string_width(cells[k])), WIDEST_COLUMN);
            }
            if (!is_writing) continue;
            text_add(out, "  ");
            add_cell(out, cells[0], widths[0]);
            add_cell(out, cells[1], widths[1]);
            add_remarks(out, arena, variable, list);
            while (out->data[out->length - 1] == ' ') {
                out->length--;
            }
            text_add(out, "\n");
        }
    }
}

static void add_experiment(Text *out, const FmuDescription *fmu) {
    const double values[] = {fmu->start, fmu->stop, fmu->step, fmu->tolerance};
    static const char *const NAMES[] = {"start", "stop", "step", "rtol"};
    const char *lead = "Suggests: ";
    for (int i = 0; i < 4; i++) {
        if (isnan(values[i])) continue;
        text_printf(out, "%s%s = %.12g%s", lead, NAMES[i], values[i], i < 3 ? " s" : "");
        lead = ", ";
    }
    if (lead[0] == ',') text_add(out, "\n");
}

void fmu_list(const Fmu *fmu, Text *out) {
    const FmuDescription *own = &fmu->description;
    Arena arena = {0};
    text_printf(out, "%s\n", fmu_title(&arena, fmu));
    if (own->description[0]) text_printf(out, "%s\n", own->description);
    text_add(out, "\nInterfaces:");
    for (int i = 0, count = 0; i < FMU_INTERFACES; i++) {
        if (!own->identifiers[i]) continue;
        text_printf(out, "%s %s%s", count++ > 0 ? "," : "", INTERFACE_NAMES[i],
                    fmu->binaries[i] ? "" : " (no binary for Linux)");
    }
    text_add(out, "\n");
    add_experiment(out, own);
    for (Listed list = 0; list < LIST_COUNT; list++) {
        add_list(out, &arena, own, list);
    }
    int others = 0;
    for (const FmuVariable *at = own->variables; at < own->variables + own->variable_count; at++) {
        others += at->causality == CAUSALITY_LOCAL && at->state < 0;
    }
    if (others > 0)
        text_printf(out, "\nFormulas may also name its local variables (%d); --json lists them.\n",
                    others);
    arena_free(&arena);
}

static void add_json_variable(Json *json, const FmuVariable *variable) {
    const Unit *unit = &variable->unit;
    const double values[] = {variable->has_start || variable->is_constant ? variable->start : NAN,
                             variable->minimum, variable->maximum};
    static const char *const KEYS[] = {"value", "min", "max"};
    json_open(json, variable->name, '{');
    for (int i = 0; i < 3; i++) {
        json_number(json, KEYS[i],
                    variable->type == FMU_NO_NUMBER ? NAN : fmu_in_unit(variable, values[i]));
    }
    json_text(json, "unit", unit->text);
    json_text(json, "description", variable->description);
    json_truth(json, "settable", fmu_file_declares(variable));
    json_close(json, '}');
}

void fmu_list_json(const Fmu *fmu, Text *out) {
    const FmuDescription *own = &fmu->description;
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    json_text(&json, "title", own->name);
    json_count(&json, "fmi", (uint64_t)own->version);
    json_text(&json, "tool", own->tool);
    json_open(&json, "interfaces", '[');
    for (int i = 0; i < FMU_INTERFACES; i++) {
        if (own->identifiers[i]) json_text(&json, NULL, INTERFACE_NAMES[i]);
    }
    json_close(&json, ']');
    for (Listed list = 0; list <= LIST_COUNT; list++) {
        json_open(&json, list < LIST_COUNT ? LIST_KEYS[list] : "locals", '{');
        for (const FmuVariable *at = own->variables; at < own->variables + own->variable_count;
             at++) {
            if (list < LIST_COUNT ? is_listed(at, list)
                                  : at->causality == CAUSALITY_LOCAL && at->state < 0)
                add_json_variable(&json, at);
        }
        json_close(&json, '}');
    }
    json_close(&json, '}');
}
