// Says why a measure or a check of a reaction is missing: see read/study/impulses.c.
#include "expr/walk.h"
#include "verify/context.h"

#include <math.h>

// By result: whether it counts the impulses in a window.
static bool *find_counts(const Study *study, Arena *arena) {
    const Model *model = study->model;
    const Model *twinned = study->linearization->twinned;
    bool *is_count = ARENA_NEW(arena, bool, (twinned ? twinned : model)->state_count);
    for (int k = 0; k < model->mechanism.constraint_count; k++) {
        is_count[model->mechanism.constraints[k].impulse_count] = true;
    }
    bool *results = ARENA_NEW(arena, bool, study->result_count);
    for (const Reducer *r = study->reducers; r < study->reducers + study->reducer_count; r++) {
        results[r->result] = expr_reads_any(model->graph, r->signal, OP_STATE, is_count);
    }
    return results;
}

static void warn(Verifier *verifier, const char *kind, const char *name) {
    verifier_warn(verifier,
                  "%s '%s' lacks a value where a reaction has an impulse in its window, as the "
                  "force is then unbounded; smooth the corner, or choose a window without it",
                  kind, name);
}

void warn_of_impulses(Verifier *verifier) {
    const Study *study = verifier->study;
    const Mechanism *mechanism = &study->model->mechanism;
    if (mechanism->constraint_count == 0 || !mechanism->constraints[0].impulse_count) return;
    const Graph *graph = study->model->graph;
    const Statistics *statistics = verifier->findings->statistics;
    const bool *counts = find_counts(study, verifier->arena);
    for (int m = 0; m < study->measure_count; m++) {
        if (statistics->measures[m].count + statistics->errors.count < statistics->runs &&
            expr_reads_any(graph, study->measures[m].value, OP_RESULT, counts)) {
            warn(verifier, "measure", study->measures[m].name);
            return;
        }
    }
    for (int c = 0; c < study->check_count; c++) {
        const CheckStatistics *seen = &statistics->checks[c];
        if (seen->failed.count > 0 && (isnan(seen->worst.value) || isnan(seen->worst.reference)) &&
            expr_reads_any(graph, study->checks[c].condition, OP_RESULT, counts)) {
            warn(verifier, "check", study->checks[c].name);
            return;
        }
    }
}
