#include "linear/analysis.h"

#include "expr/walk.h"
#include "linear/state_space.h"

#include <math.h>
#include <string.h>

struct LinearAnalysis {
    const Linearization *plan;
    StateSpace *space;
    Evaluator *ranks; // each query's `nth`
    double *nth;
    // Most sweeps vary something that the linearised model does not depend on, such as a starting
    // angle, and so find the last run's model again.
    int *used;
    int used_count;
    double *last_parameters;
    bool has_last;
    const char *failure;
    const Spectrum *spectrum;
    bool needs_spectrum;
};

static void find_used_parameters(LinearAnalysis *analysis, const Study *study, Arena *arena) {
    const Model *model = study->model;
    const int row_count = model->equation_count + analysis->plan->output_count;
    const int columns = analysis->space->column_count;
    ExprId *roots = ARENA_NEW(arena, ExprId, row_count + columns + 1);
    memcpy(roots, analysis->plan->rows, (size_t)row_count * sizeof *roots);
    memcpy(roots + row_count, analysis->plan->point, (size_t)columns * sizeof *roots);
    roots[row_count + columns] = study->solver.start;
    const ExprList nodes = expr_reachable(model->graph, arena, roots, row_count + columns + 1, 0);
    bool *used = ARENA_NEW(arena, bool, study->axis_count);
    bool reads_table = false; // whose cells may be formulas of any parameter
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = &model->graph->nodes[nodes.ids[i]];
        if (node->op == OP_PARAMETER) used[node->index] = true;
        reads_table |= node->op == OP_CELL || node->op == OP_FIND;
    }
    analysis->used = ARENA_NEW(arena, int, study->axis_count);
    analysis->last_parameters = ARENA_NEW(arena, double, study->axis_count);
    for (int i = 0; i < study->axis_count; i++) {
        if (used[i] || reads_table) analysis->used[analysis->used_count++] = i;
    }
}

LinearAnalysis *linear_analysis_new(const Study *study) {
    const Linearization *plan = study->linearization;
    if (!linearization_is_used(plan)) return NULL;
    StateSpace *space = state_space_new(study);
    Arena *arena = &space->arena;
    LinearAnalysis *analysis = ARENA_NEW(arena, LinearAnalysis, 1);
    analysis->plan = plan;
    analysis->space = space;
    ExprId *ranks = ARENA_NEW(arena, ExprId, plan->query_count);
    for (int i = 0; i < plan->query_count; i++) {
        ranks[i] = plan->queries[i].nth;
        analysis->needs_spectrum |= plan->queries[i].kind != QUERY_JACOBIAN;
    }
    analysis->ranks = evaluator_new(study->model->graph, arena, ranks, plan->query_count);
    analysis->nth = ARENA_NEW(arena, double, plan->query_count);
    find_used_parameters(analysis, study, arena);
    return analysis;
}

void linear_analysis_free(LinearAnalysis *analysis) {
    if (analysis) state_space_free(analysis->space);
}

static void update(LinearAnalysis *analysis, const double *parameters) {
    bool same = analysis->has_last;
    for (int i = 0; i < analysis->used_count; i++) {
        const double now = parameters[analysis->used[i]];
        double *last = &analysis->last_parameters[i];
        same &= now == *last && !signbit(now) == !signbit(*last);
        *last = now;
    }
    if (same) return;
    analysis->has_last = true;
    analysis->failure = state_space_find(analysis->space, parameters);
    if (analysis->failure || !analysis->needs_spectrum) return;
    analysis->spectrum = state_space_spectrum(analysis->space);
    if (!analysis->spectrum) analysis->failure = "the eigenvalues of A could not be found";
}

static double answer(const LinearAnalysis *analysis, const LinearQuery *query, double nth) {
    if (query->kind == QUERY_JACOBIAN) {
        return state_space_output_slope(analysis->space, query->output, query->column);
    }
    const Spectrum *spectrum = analysis->spectrum;
    if (!(nth >= 1) || nth != floor(nth)) return NAN;
    if (nth > (query->kind == QUERY_POLE ? spectrum->pole_count : spectrum->mode_count)) {
        return missing_value();
    }
    const int index = (int)nth - 1;
    if (query->kind == QUERY_POLE) return spectrum->poles[index];
    const Mode *mode = &spectrum->modes[index];
    return query->kind == QUERY_MODE ? mode->frequency : mode->damping;
}

const char *linear_analysis_run(LinearAnalysis *analysis, const double *parameters,
                                double *results) {
    update(analysis, parameters);
    if (analysis->failure) return analysis->failure;
    const Linearization *plan = analysis->plan;
    evaluator_run(analysis->ranks, &(Leaves){.parameter = parameters}, analysis->nth);
    for (int i = 0; i < plan->query_count; i++) {
        results[plan->queries[i].result] = answer(analysis, &plan->queries[i], analysis->nth[i]);
    }
    if (plan->point_result >= 0) {
        const OperatingPoint *point = &analysis->space->point;
        const int count = 2 * point->model->state_count + point->model->input_count;
        memcpy(&results[plan->point_result], point->states, (size_t)count * sizeof *results);
    }
    return NULL;
}
