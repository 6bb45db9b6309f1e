// An FMU may take a parameter and then ignore it, and its formulas cannot be looked at to tell.
#include "base/hash.h"
#include "expr/walk.h"
#include "fmu/binding.h"
#include "results/row.h"
#include "verify/context.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PROBES = 4 }; // further runs for an axis, where the design has no pairs to compare

typedef struct KeyedRow {
    uint64_t key; // the same for rows that differ in one axis only
    const Row *row;
} KeyedRow;

static bool is_searched(const Design *design, int axis) {
    for (int s = 0; s < design->searched_count; s++) {
        if (design->searched[s] == axis) return true;
    }
    return false;
}

static bool feeds(const Model *model, FmuSettings settings, int axis, Arena *arena) {
    const int count = settings.ports.count;
    ExprId *formulas = arena_copy(arena, settings.formulas, (size_t)count, sizeof(ExprId));
    for (int i = 0; i < count; i++) {
        const Node *node = &model->graph->nodes[formulas[i]];
        if (node->op == OP_INPUT) formulas[i] = model->inputs[node->index].value;
    }
    const ExprList nodes = expr_reachable(model->graph, arena, formulas, count, 0);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &model->graph->nodes[nodes.ids[i]];
        if (node->op == OP_PARAMETER && node->index == axis) return true;
    }
    return false;
}

static bool have_same_results(const Design *design, const Row *a, const Row *b) {
    if (!a->solved || !b->solved) return a->solved == b->solved;
    for (int s = 0; s < design->searched_count; s++) {
        if (a->parameters[design->searched[s]] != b->parameters[design->searched[s]]) return false;
    }
    return a->outcome == b->outcome &&
           memcmp(a->measures, b->measures,
                  (size_t)design->study->measure_count * sizeof(double)) == 0;
}

static int by_key(const void *left, const void *right) {
    const KeyedRow *a = left;
    const KeyedRow *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

// Gives how many pairs of solved runs that differ in this axis alone agree, or -1 if any does not.
static long compare_pairs(const Design *design, const KeptRows *rows, int axis, KeyedRow *keyed) {
    for (size_t i = 0; i < rows->count; i++) {
        keyed[i] = (KeyedRow){0, &rows->rows[i]};
        for (int other = 0; other < design->study->axis_count; other++) {
            if (other == axis || is_searched(design, other)) continue;
            keyed[i].key =
                hash_bytes(&keyed[i].row->parameters[other], sizeof(double), keyed[i].key);
        }
    }
    qsort(keyed, rows->count, sizeof *keyed, by_key);
    long agreeing = 0;
    for (size_t i = 1; i < rows->count; i++) {
        const Row *a = keyed[i - 1].row;
        const Row *b = keyed[i].row;
        if (keyed[i - 1].key != keyed[i].key || a->parameters[axis] == b->parameters[axis])
            continue;
        if (!have_same_results(design, a, b)) return -1;
        agreeing += a->solved;
    }
    return agreeing;
}

// The same for some solved runs, each solved again with the axis at its far end.
static long compare_probes(const Verifier *verifier, const KeptRows *rows, int axis, Arena *arena) {
    const Study *study = verifier->study;
    const ColumnStatistics *range = &verifier->findings->statistics->axes[axis];
    Judge *judge = judge_new(study, arena);
    double *parameters = ARENA_NEW(arena, double, study->axis_count);
    long agreeing = 0;
    for (size_t i = 0; i < rows->count && agreeing < MOST_PROBES; i++) {
        const Row *row = &rows->rows[i];
        if (!row->solved || i * MOST_PROBES < (size_t)agreeing * rows->count) continue;
        double *values =
            arena_copy(arena, row->parameters, (size_t)study->axis_count, sizeof(double));
        values[axis] = 2 * values[axis] > range->min + range->max ? range->min : range->max;
        design_to_si(verifier->design, values, parameters);
        const Solution *solution = solver_solve(verifier->request->solver, parameters, 1, arena);
        if (!have_same_results(verifier->design, row,
                               judge_solution(judge, row->run, values, solution)))
            return -1;
        agreeing++;
    }
    return agreeing;
}

void warn_of_idle_axes(Verifier *verifier) {
    const Study *study = verifier->study;
    const Statistics *statistics = verifier->findings->statistics;
    if (!study->model->fmu || study->measure_count == 0) return;
    Arena arena = {0};
    KeyedRow *keyed = ARENA_NEW(&arena, KeyedRow, statistics->sample.count);
    for (int axis = 0; axis < study->axis_count; axis++) {
        if (is_searched(verifier->design, axis) ||
            !(statistics->axes[axis].min < statistics->axes[axis].max))
            continue;
        if (!feeds(study->model, study->model->fmu->starts, axis, &arena) &&
            !feeds(study->model, study->model->fmu->inputs, axis, &arena))
            continue;
        long agreeing = compare_pairs(verifier->design, &statistics->sample, axis, keyed);
        if (agreeing == 0 && verifier->design->searched_count == 0)
            agreeing = compare_probes(verifier, &statistics->sample, axis, &arena);
        if (agreeing <= 0) continue;
        verifier_warn(verifier,
                      "the axis '%s' changes no measure. The FMU may ignore it: exporters often "
                      "build a parameter's value into the code",
                      study->axes[axis].name);
    }
    arena_free(&arena);
}
