#include "read/study/plot_arguments.h"

#include "read/formula/internal.h"

#include <math.h>
#include <string.h>

bool tree_calls(const Tree *tree, const char *name) {
    return tree->kind == TREE_CALL && strcmp(tree->name, name) == 0;
}

// A parameter that is not varied gives VARIABLE_NONE, since --set may have fixed it.
static Variable find_variable(Reader *reader, const char *name, Span span) {
    const Study *study = reader->study;
    Spelling spelling = {.typed = name};
    for (int a = 0; a < study->axis_count; a++) {
        if (strcmp(study->axes[a].name, name) == 0) return a;
        spelling_offer(&spelling, study->axes[a].name);
    }
    for (int m = 0; m < study->measure_count; m++) {
        if (strcmp(study->measures[m].name, name) == 0) return study->axis_count + m;
        spelling_offer(&spelling, study->measures[m].name);
    }
    const Symbol *symbol = names_find(&reader->lowerer.values, name);
    if (!symbol || symbol->kind != SYMBOL_PARAMETER) {
        lower_error(&reader->lowerer, span, "'%s' is neither a measure nor a swept parameter%s",
                    name,
                    symbol ? "; motion(...) draws a formula against time"
                           : spelling_hint(reader->lowerer.arena, &spelling));
    }
    return VARIABLE_NONE;
}

Variable read_plot_variable(Reader *reader, const Tree *tree, bool allow_endings) {
    if (!tree) return VARIABLE_NONE;
    if (allow_endings && tree_is_name(tree, "outcome")) return VARIABLE_OUTCOME;
    if (allow_endings && tree_is_name(tree, "status")) return VARIABLE_STATUS;
    if (tree->kind == TREE_NAME) return find_variable(reader, tree->name, tree->span);
    lower_error(&reader->lowerer, tree->span,
                "name a measure or a swept parameter here; give a formula a name in [measure]");
    return VARIABLE_NONE;
}

int read_plot_count(Reader *reader, const Tree *tree, double most) {
    const double count = lower_constant(&reader->lowerer, tree);
    if (count >= 1 && count <= most && count == floor(count)) return (int)count;
    lower_error(&reader->lowerer, tree->span, "this must be a whole number from 1 to %.0f", most);
    return 1;
}

static const double *read_targets(Reader *reader, const Tree *call) {
    Lowerer *lowerer = &reader->lowerer;
    const Study *study = reader->study;
    double *targets = ARENA_NEW(lowerer->arena, double, study->axis_count);
    for (int a = 0; a < study->axis_count; a++) {
        targets[a] = NAN;
    }
    for (int i = 0; i < call->count; i++) {
        const Tree *item = call->items[i];
        const Variable axis = item->keyword ? find_variable(reader, item->keyword, item->span) : 0;
        if (!item->keyword || axis >= study->axis_count) {
            lower_error(lowerer, item->span, "write nearest(PARAMETER = VALUE, ...)");
        }
        if (lowerer->failed || axis == VARIABLE_NONE) continue;
        const Unit *unit = &study->axes[axis].unit;
        const Value declared = *unit->text ? value_in_unit(EXPR_ZERO, unit) : (Value){0};
        const Value given = lower_given(lowerer, &(Scope){.realm = REALM_PARAMETERS}, item,
                                        declared, item->keyword);
        if (!expr_is_const(lowerer->graph, given.id)) {
            lower_error(lowerer, item->span, "this must be the same in every run");
        }
        targets[axis] = unit_from_si(unit, lowerer->graph->nodes[given.id].value);
    }
    return targets;
}

// choice = NUMBER | nearest(NAME = VALUE, ...) | highest(NAME) | lowest(NAME) | typical(OUTCOME)
RunChoice read_run_choice(Reader *reader, const Tree *tree) {
    if (!tree) return (RunChoice){0};
    if (tree->kind == TREE_NUMBER) {
        return (RunChoice){CHOICE_NUMBER,
                           .run = (uint64_t)read_plot_count(reader, tree, INT32_MAX)};
    }
    if (tree_calls(tree, "nearest")) {
        return (RunChoice){CHOICE_NEAREST, .targets = read_targets(reader, tree)};
    }
    if ((tree_calls(tree, "highest") || tree_calls(tree, "lowest")) && tree->count == 1) {
        return (RunChoice){tree_calls(tree, "highest") ? CHOICE_HIGHEST : CHOICE_LOWEST,
                           .variable = read_plot_variable(reader, tree->items[0], false)};
    }
    if (tree_calls(tree, "typical") && tree->count == 1) {
        const Tree *outcome = tree->items[0];
        return (RunChoice){CHOICE_TYPICAL,
                           .outcome = tree_is_name(outcome, "end")
                                          ? -1
                                          : lower_need_event(&reader->lowerer, outcome)};
    }
    lower_error(&reader->lowerer, tree->span,
                "choose a run by its number, or by nearest(PARAMETER = VALUE), highest(MEASURE), "
                "lowest(MEASURE) or typical(OUTCOME)");
    return (RunChoice){0};
}
