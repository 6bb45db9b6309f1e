#include "solve/solver.h"

#include "solve/recorder.h"
#include "solve/worker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct Solver {
    Arena arena;
    const Study *study;
    SolverSettings settings;
    Graph *graph;
    Problem **problems; // by pass
    const char *method;
    atomic_uint_fast64_t lane_steps, offered_steps, evaluations, operations;
};

static bool build_problems(Solver *solver, Diagnostics *diag) {
    Setup setup = {&solver->arena, solver->study,       &solver->settings,
                   solver->graph,  target_choose(diag), KERNEL_ADAPTIVE};
    if (!setup.target || !kernel_choose_policy(&setup.policy, diag)) return false;
    for (int pass = 0; pass < solver->study->pass_count; pass++) {
        solver->problems[pass] = problem_new(&setup, pass, diag);
        if (!solver->problems[pass]) return false;
    }
    const Method *const *methods = solver->problems[0]->methods;
    const Method *series = methods[METHOD_SERIES];
    solver->method = (series ? series : methods[METHOD_PLAIN])->name;
    if (!methods[METHOD_STIFF]) return true;
    solver->method =
        arena_printf(&solver->arena, "auto (%s%s%s, %s)", series ? series->name : "",
                     series ? ", " : "", methods[METHOD_PLAIN]->name, methods[METHOD_STIFF]->name);
    return true;
}

Solver *solver_new(const Study *study, const SolverSettings *settings, Diagnostics *diag) {
    Solver *solver = heap_resize(NULL, 1, sizeof(Solver));
    *solver = (Solver){.study = study,
                       .settings = settings ? *settings : study->solver,
                       .graph = graph_copy(study->model->graph)};
    solver->problems = ARENA_NEW(&solver->arena, Problem *, study->pass_count);
    if (!build_problems(solver, diag)) {
        solver_free(solver);
        return NULL;
    }
    if (!settings && study->solver.step != EXPR_NONE && !solver_facts(solver).fixed_step) {
        diag_warning(diag, study->solver.method_span,
                     "'step' is not used, as the method chooses its own steps; limit them with "
                     "max_step, or name a fixed-step method such as rk4");
    }
    return solver;
}

void solver_free(Solver *solver) {
    if (!solver) return;
    for (int pass = 0; pass < solver->study->pass_count && solver->problems[pass]; pass++) {
        problem_close(solver->problems[pass]);
    }
    graph_free(solver->graph);
    arena_free(&solver->arena);
    free(solver);
}

SolverFacts solver_facts(const Solver *solver) {
    const Problem *problem = solver->problems[0];
    const Method *method = problem->methods[problem->first_method];
    const Kernel *kernel =
        method->family == FAMILY_TAYLOR ? problem->series_kernel : problem->rate_kernel;
    return (SolverFacts){.method = solver->method,
                         .order = method->order,
                         .fixed_step = method->fixed_step,
                         .instruction_set = problem->target->name,
                         .arithmetic = problem->target->fused ? "fused" : "unfused",
                         .kernel = atomic_load(&kernel->code) ? "compiled" : "interpreted"};
}

bool solver_may_use(const Solver *solver, const char *method) {
    const Method *named = method_named(method);
    const Method *const *methods = solver->problems[0]->methods;
    return named && (methods[METHOD_PLAIN] == named || methods[METHOD_STIFF] == named);
}

SolverCounters solver_counters(const Solver *solver) {
    return (SolverCounters){solver->lane_steps, solver->offered_steps, solver->evaluations,
                            solver->operations};
}

void solver_run(Solver *solver, const Feed *feed) {
    const SolverCounters counted = work_through(solver->study, solver->problems, feed, NULL);
    solver->lane_steps += counted.lane_steps;
    solver->offered_steps += counted.offered_steps;
    solver->evaluations += counted.evaluations;
    solver->operations += counted.operations;
}

typedef struct Tracing {
    const Study *study;
    const TraceRequest *request;
    Arena *arena;
    Trace *traces;
    int given, run_count;
} Tracing;

static bool give_traced_run(void *context, double *parameters, uint64_t *tag) {
    Tracing *tracing = context;
    const int axis_count = tracing->study->axis_count;
    if (tracing->given == tracing->run_count) return false;
    for (int i = 0; i < axis_count; i++) {
        parameters[i] = tracing->request->parameters[tracing->given * axis_count + i];
    }
    *tag = (uint64_t)tracing->given++;
    return true;
}

static void keep_traced_run(void *context, const Solution *solution) {
    Tracing *tracing = context;
    Trace *trace = &tracing->traces[solution->tag];
    trace->results = arena_copy(tracing->arena, solution->results,
                                (size_t)tracing->study->result_count, sizeof(double));
    if (solution->failure)
        trace->failure = arena_string(tracing->arena, solution->failure, strlen(solution->failure));
}

// Signals of one pass share their times. Those of another pass are interpolated to the same.
static double *values_at(const Track *track, const Trace *trace, Arena *arena) {
    double *values = ARENA_NEW(arena, double, trace->count);
    size_t k = 0;
    for (size_t i = 0; i < trace->count; i++) {
        const double time = trace->times[i];
        while (k < track->count && track->times[k] < time) {
            k++;
        }
        if (k < track->count && track->times[k] == time) {
            values[i] = track->values[k];
            k += k + 1 < track->count && track->times[k + 1] == time;
        } else if (k > 0 && k < track->count) {
            const double share =
                (time - track->times[k - 1]) / (track->times[k] - track->times[k - 1]);
            values[i] = track->values[k - 1] + share * (track->values[k] - track->values[k - 1]);
        } else {
            values[i] = NAN;
        }
    }
    return values;
}

static void gather_trace(Trace *trace, const Recorder *recorder, const TraceRequest *request,
                         Arena *arena) {
    const double *times = request->times;
    trace->count = times ? request->count : 0;
    // The last pass may have states of its own, and so the finest steps.
    for (int i = 0, pass = -1; !request->times && i < request->signal_count; i++) {
        if (request->signals[i].pass <= pass || recorder->tracks[i].count == 0) continue;
        pass = request->signals[i].pass;
        times = recorder->tracks[i].times;
        trace->count = recorder->tracks[i].count;
    }
    trace->times = arena_copy(arena, times, trace->count, sizeof(double));
    trace->values = ARENA_NEW(arena, double *, request->signal_count);
    for (int i = 0; i < request->signal_count; i++) {
        trace->values[i] = values_at(&recorder->tracks[i], trace, arena);
    }
    trace->event_count = recorder->event_count;
    trace->events = arena_copy(arena, recorder->events, recorder->event_count, sizeof(TracedEvent));
}

Trace *solver_trace_runs(Solver *solver, const TraceRequest *request, int run_count, Arena *arena) {
    const Study *study = solver->study;
    Arena scratch = {0};
    Problem **problems = ARENA_NEW(&scratch, Problem *, study->pass_count);
    for (int pass = 0; pass < study->pass_count; pass++) {
        problems[pass] = problem_for_trace(solver->problems[pass], &scratch, pass, request->signals,
                                           request->signal_count);
    }
    Recorder *recorders = ARENA_NEW(&scratch, Recorder, run_count);
    for (int run = 0; run < run_count; run++) {
        recorders[run] =
            (Recorder){.arena = &scratch,
                       .times = request->times,
                       .count = request->times || request->count ? request->count : 1000,
                       .tracks = ARENA_NEW(&scratch, Track, request->signal_count)};
    }
    Tracing tracing = {study, request, arena, ARENA_NEW(arena, Trace, run_count), 0, run_count};
    work_through(study, problems, &(Feed){give_traced_run, keep_traced_run, NULL, &tracing},
                 recorders);
    for (int run = 0; run < run_count; run++) {
        gather_trace(&tracing.traces[run], &recorders[run], request, arena);
    }
    for (int pass = 0; pass < study->pass_count; pass++) {
        graph_free(problems[pass]->graph);
    }
    arena_free(&scratch);
    return tracing.traces;
}

Trace solver_trace(Solver *solver, const TraceRequest *request, Arena *arena) {
    return *solver_trace_runs(solver, request, 1, arena);
}
