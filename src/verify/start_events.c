// An event with actions fires at the start if its condition holds there. Whoever measures it has
// seldom meant that: a landing is then timed before the jump.
#include "expr/evaluate.h"
#include "verify/context.h"

#include <math.h>

// Of the runs in which a condition may hold at the start, so many are tried.
enum { MOST_TRIED_RUNS = 64 };

static bool *find_measured_events(const Study *study, Arena *arena) {
    bool *measured = ARENA_NEW(arena, bool, study->model->event_count);
    for (const Reducer *r = study->reducers; r < study->reducers + study->reducer_count; r++) {
        if (r->only_for_traces) continue;
        if (r->kind == REDUCE_COUNT) measured[r->event] = true;
        if (r->from.kind == MOMENT_EVENT) measured[r->from.event] = true;
        if (r->until.kind == MOMENT_EVENT) measured[r->until.event] = true;
    }
    return measured;
}

static bool is_suspect(const Event *event, bool measured) {
    return measured && event->period == EXPR_NONE && (event->stops || event->action_count > 0);
}

// Formulas at the start of a run, without solving it. What only the solver knows is NaN.
typedef struct Start {
    const Model *model;
    Evaluator *states, *inputs, *conditions;
    double *state, *input, *truth;
    Leaves leaves;
} Start;

static Start start_new(const Study *study, const ExprId *conditions, Arena *arena) {
    const Model *model = study->model;
    ExprId *states = ARENA_NEW(arena, ExprId, model->state_count + 1);
    double *rates = ARENA_NEW(arena, double, model->state_count);
    for (int i = 0; i < model->state_count; i++) {
        states[i] = model->states[i].kind == STATE_ALGEBRAIC ? EXPR_NONE : model->states[i].initial;
        rates[i] = NAN;
    }
    states[model->state_count] = study->solver.start;
    ExprId *inputs = ARENA_NEW(arena, ExprId, model->input_count);
    for (int i = 0; i < model->input_count; i++)
        inputs[i] = model->inputs[i].value;
    Start start = {
        .model = model,
        .states = evaluator_new(model->graph, arena, states, model->state_count + 1),
        .inputs = evaluator_new(model->graph, arena, inputs, model->input_count),
        .conditions = evaluator_new(model->graph, arena, conditions, model->event_count),
        .state = ARENA_NEW(arena, double, model->state_count + 1),
        .input = ARENA_NEW(arena, double, model->input_count),
        .truth = ARENA_NEW(arena, double, model->event_count),
    };
    start.leaves = (Leaves){.state = start.state, .rate = rates, .input = start.input};
    return start;
}

static bool any_may_hold(Start *start, const double *parameters) {
    start->leaves.parameter = parameters;
    evaluator_run(start->states, &start->leaves, start->state);
    start->leaves.time = start->state[start->model->state_count];
    if (start->model->fmu) return true; // only it knows its start values
    evaluator_run(start->inputs, &start->leaves, start->input);
    evaluator_run(start->conditions, &start->leaves, start->truth);
    for (int e = 0; e < start->model->event_count; e++) {
        if (start->truth[e] != 0) return true;
    }
    return false;
}

typedef struct TriedRuns {
    const Row *rows[MOST_TRIED_RUNS];
    double starts[MOST_TRIED_RUNS];
    double *parameters;
    int count;
} TriedRuns;

// The solver decides, in a run that is cut short after one step.
static void warn_of_firings(Verifier *verifier, const TriedRuns *tried, ExprId *conditions,
                            Arena *arena) {
    const Study *study = verifier->study;
    SolverSettings settings = study->solver;
    settings.max_steps = 1;
    Diagnostics unheard = {0};
    Solver *solver = solver_new(study, &settings, &unheard);
    diag_free(&unheard);
    if (!solver) return;
    const Trace *traces = solver_trace_runs(
        solver, &(TraceRequest){.parameters = tried->parameters}, tried->count, arena);
    for (int r = 0; r < tried->count; r++) {
        for (size_t k = 0; k < traces[r].event_count; k++) {
            const TracedEvent fired = traces[r].events[k];
            if (fired.time != tried->starts[r] || conditions[fired.event] == EXPR_ZERO) continue;
            conditions[fired.event] = EXPR_ZERO;
            verifier_warn(verifier,
                          "event '%s' fires at the start of %s, as its condition holds there, and "
                          "its measures count that firing; if that is not meant, add to the "
                          "condition what must have happened before",
                          study->model->events[fired.event].name,
                          cite_run(study, tried->rows[r], verifier->arena));
        }
    }
    solver_free(solver);
}

void warn_of_start_events(Verifier *verifier) {
    const Study *study = verifier->study;
    const Model *model = study->model;
    Arena arena = {0};
    const bool *measured = find_measured_events(study, &arena);
    ExprId *conditions = ARENA_NEW(&arena, ExprId, model->event_count);
    bool any = false;
    for (int e = 0; e < model->event_count; e++) {
        if (!is_suspect(&model->events[e], measured[e])) continue;
        conditions[e] = model->events[e].condition;
        any = true;
    }
    const KeptRows *sample = &verifier->findings->statistics->sample;
    Start start = any ? start_new(study, conditions, &arena) : (Start){0};
    TriedRuns tried = {.parameters = ARENA_NEW(&arena, double, study->axis_count *MOST_TRIED_RUNS)};
    for (size_t r = 0; any && r < sample->count && tried.count < MOST_TRIED_RUNS; r++) {
        double *parameters = tried.parameters + tried.count * study->axis_count;
        design_to_si(verifier->design, sample->rows[r].parameters, parameters);
        if (!sample->rows[r].solved || !any_may_hold(&start, parameters)) continue;
        tried.starts[tried.count] = start.leaves.time;
        tried.rows[tried.count++] = &sample->rows[r];
    }
    if (tried.count > 0) warn_of_firings(verifier, &tried, conditions, &arena);
    arena_free(&arena);
}
