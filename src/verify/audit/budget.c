#include "verify/audit/budget.h"

#include "expr/walk.h"

#include <math.h>

static const double AUDIT_SHARE = 0.1;
// A run that is solved again has no others to share its lanes with, so that one of its evaluations
// costs as much as so many whole steps of the study.
static const double STEPS_PER_EVALUATION = 1.25;
// Of the second method, for a step of the study's.
static const double USUAL_EFFORT_PER_STEP = 200;
static const double FRUGAL_EFFORT_PER_STEP = 40;
static const double SEARCH_RERUNS = 6; // to find a searched value again

// A short study may spend more than its share. In evaluations times the model's size, of which a
// core does some tens of millions a second:
static const double UNNOTICED = 5e5;
static const double FOR_A_FEW_RUNS = 2e7;
static const double FOR_FIRST_RUNS = 3e7;
static const double FIRST_RUNS = 2;
static const double FEW_RUNS = 4;

// A state costs a stepper as much as so many operations cost the model's rates, and a call of a
// function such as sin as much as so many.
static const double OPERATIONS_PER_STATE = 60;
static const double OPERATIONS_PER_CALL = 20;

static double model_size(const Model *model) {
    Arena arena = {0};
    const int count = model->equation_count + model->input_count;
    ExprId *roots = ARENA_NEW(&arena, ExprId, count);
    for (int i = 0; i < count; i++) {
        const int input = i - model->equation_count;
        roots[i] = input < 0 ? model->equations[i].residual : model->inputs[input].value;
    }
    const ExprList nodes = expr_reachable(model->graph, &arena, roots, count, USES_MOTION);
    double operations = 0;
    for (int i = 0; i < nodes.count; i++) {
        const Op op = model->graph->nodes[nodes.ids[i]].op;
        operations += op >= OP_POW && op <= OP_ELLIPE && op != OP_SQRT ? OPERATIONS_PER_CALL : 1;
    }
    arena_free(&arena);
    return 2.0 + model->state_count + operations / OPERATIONS_PER_STATE;
}

Budget audit_budget(const Verifier *verifier) {
    const Findings *findings = verifier->findings;
    const double steps = fmax((double)findings->steps / (double)findings->runs, 1);
    double runs = (double)findings->runs;
    for (int s = 0; s < verifier->design->searched_count; s++) {
        runs = fmax(runs, (double)findings->statistics->searches[s].runs);
    }
    Budget budget = {.share = AUDIT_SHARE * runs * steps / STEPS_PER_EVALUATION,
                     .size = model_size(verifier->study->model)};
    const double reruns = fmax(SEARCH_RERUNS * findings->audit.search_count, 1);
    const double per_step = fmax(budget.share, FOR_FIRST_RUNS / budget.size) / (reruns * steps);
    budget.frugal = per_step < USUAL_EFFORT_PER_STEP;
    budget.first_runs = (size_t)fmin(
        per_step / (budget.frugal ? FRUGAL_EFFORT_PER_STEP : USUAL_EFFORT_PER_STEP), FIRST_RUNS);
    return budget;
}

size_t audit_affordable_runs(const Budget *budget, double effort) {
    const double each = fmax(effort, 1);
    const double within_share = fmax(budget->share, UNNOTICED / budget->size) / each;
    const double few = fmin(FEW_RUNS, FOR_A_FEW_RUNS / budget->size / each);
    return (size_t)fmin(fmax(fmax(within_share, few), 1), MOST_AUDITED_RUNS);
}
