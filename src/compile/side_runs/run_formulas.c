#include "compile/side_runs/run_formulas.h"

#include "expr/evaluate.h"

#include <math.h>
#include <string.h>

typedef struct RunFormulas {
    Caller *caller;
    Solver *solver;
    const Study *study;
    size_t inputs, outputs;
    bool *needed;
    Evaluator *formulas, *ranges;
    double *truths;

    const double *points; // those being evaluated
    double *values;
    const char **failures;
    size_t count, given;
} RunFormulas;

bool caller_keeps_going(Caller *caller) {
    const Feed *feed = caller->feed;
    if (!caller->has_stopped && feed->keep_going)
        caller->has_stopped = !feed->keep_going(feed->context);
    return !caller->has_stopped;
}

static bool keep_going(void *context) {
    return caller_keeps_going(((RunFormulas *)context)->caller);
}

static bool is_valid(const RunFormulas *runs, const double *parameters) {
    evaluator_run(runs->ranges, &(Leaves){.parameter = parameters}, runs->truths);
    for (int i = 0; i < runs->study->range_count; i++) {
        if (runs->truths[i] == 0) return false;
    }
    return true;
}

static bool next_point(void *context, double *parameters, uint64_t *tag) {
    RunFormulas *runs = context;
    while (runs->given < runs->count) {
        *tag = runs->given++;
        memcpy(parameters, runs->points + *tag * runs->inputs,
               (size_t)runs->study->axis_count * sizeof(double));
        if (is_valid(runs, parameters)) return true;
    }
    return false;
}

static const char *prepare_point(void *context, double *results) {
    const RunFormulas *runs = context;
    const size_t axes = (size_t)runs->study->axis_count;
    memcpy(results + RESULT_FIRST_FREE, runs->points + (runs->given - 1) * runs->inputs + axes,
           (runs->inputs - axes) * sizeof(double));
    return NULL;
}

static void take_point(void *context, const Solution *solution) {
    RunFormulas *runs = context;
    if (!solution->failure) {
        evaluator_run(runs->formulas,
                      &(Leaves){.parameter = solution->parameters, .result = solution->results},
                      runs->values + solution->tag * runs->outputs);
    } else if (runs->failures) {
        runs->failures[solution->tag] = arena_printf(&runs->caller->batch, "%s", solution->failure);
    }
}

static void evaluate(void *context, const double *points, int count, double *values,
                     const char **failures) {
    RunFormulas *runs = context;
    runs->points = points;
    runs->values = values;
    runs->failures = failures;
    runs->count = (size_t)count;
    runs->given = 0;
    for (size_t i = 0; i < runs->count * runs->outputs; i++)
        values[i] = NAN;
    if (count == 0 || !keep_going(runs)) return;
    const Feed feed = {next_point, take_point, keep_going, runs, prepare_point};
    runs->caller->solve(runs->solver, &feed, runs->needed);
}

BatchFunction run_formulas_new(Caller *caller, Solver *solver, const Study *study,
                               const ExprId *formulas, int count, int given, Arena *arena) {
    ExprId *ranges = ARENA_NEW(arena, ExprId, study->range_count);
    for (int i = 0; i < study->range_count; i++)
        ranges[i] = study->ranges[i].condition;
    RunFormulas *runs = ARENA_NEW(arena, RunFormulas, 1);
    const int inputs = study->axis_count + given;
    *runs = (RunFormulas){.caller = caller,
                          .solver = solver,
                          .study = study,
                          .inputs = (size_t)inputs,
                          .outputs = (size_t)count,
                          .needed = ARENA_NEW(arena, bool, study->result_count),
                          .formulas = evaluator_new(study->model->graph, arena, formulas, count),
                          .ranges =
                              evaluator_new(study->model->graph, arena, ranges, study->range_count),
                          .truths = ARENA_NEW(arena, double, study->range_count)};
    mark_needed_results(study, formulas, count, runs->needed);
    return (BatchFunction){inputs, count, evaluate, runs};
}
