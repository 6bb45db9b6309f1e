#include "compile/solver.h"

#include "compile/compile.h"
#include "compile/dispatch.h"
#include "compile/fmu/isolation.h"
#include "compile/side_runs/side_runs.h"
#include "linear/analysis.h"
#include "solve/measures/recorder.h"
#include "solve/scheduler.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// Made when the first run needs it.
typedef struct ShapeSolver {
    pthread_mutex_t lock;
    Solver *solver;
    Diagnostics diag;
} ShapeSolver;

struct Solver {
    Arena arena;
    const Study *study;
    SolverSettings settings;
    Graph *graph;
    SystemBuilder **passes;
    SideSolvers side;
    const Signal *kept_signals;
    SystemBuilder **kept_passes; // that trace those
    const char *method;
    Isolation *isolation; // of an FMU; NULL in its workers, and for any other model
    ShapeSolver *shapes;  // if the study has several; the first is this solver
    atomic_uint_fast64_t lane_steps, offered_steps, evaluations, operations;
};

static bool compile_passes(Solver *solver, Diagnostics *diag) {
    Setup setup = {&solver->arena, solver->study,       &solver->settings,
                   solver->graph,  target_choose(diag), KERNEL_ADAPTIVE};
    if (!setup.target || !kernel_choose_policy(&setup.policy, diag)) return false;
    // No compiled code could reach a worker that is already under way.
    if (solver->study->model->fmu) setup.policy = KERNEL_INTERPRET;
    for (int pass = 0; pass < solver->study->pass_count; pass++) {
        solver->passes[pass] = compile_pass(&setup, pass, diag);
        if (!solver->passes[pass]) return false;
    }
    const Method *const *methods = solver->passes[0]->system.methods;
    const Method *series = methods[METHOD_SERIES];
    solver->method = (series ? series : methods[METHOD_PLAIN])->name;
    if (!methods[METHOD_STIFF]) return true;
    const Method *brief = methods[METHOD_SHORT];
    solver->method =
        arena_printf(&solver->arena, "auto (%s%s%s, %s%s%s)", series ? series->name : "",
                     series ? ", " : "", methods[METHOD_PLAIN]->name, methods[METHOD_STIFF]->name,
                     brief ? ", " : "", brief ? brief->name : "");
    return true;
}

// For another reading of a study: its own formulas, with what has been changed in `changed`.
static SolverSettings settings_like(const Study *study, const SolverSettings *changed) {
    SolverSettings settings = study->solver;
    settings.method = changed->method;
    settings.max_steps = changed->max_steps;
    settings.tolerance_scale = changed->tolerance_scale;
    settings.step_scale = changed->step_scale;
    if (changed->step == EXPR_NONE) settings.step = EXPR_NONE;
    return settings;
}

static void solve_needed(Solver *solver, const Feed *feed, const bool *needed);

static bool compile_side_solvers(Solver *solver, Diagnostics *diag) {
    const Study *study = solver->study;
    const Study *widened = study->variations.widened;
    SolverSettings settings = side_settings(study, &solver->settings);
    SideSolvers *side = &solver->side;
    *side = (SideSolvers){.study = study,
                          .map_study = map_study_new(study, &solver->arena),
                          .tolerance_scale = settings.tolerance_scale,
                          .solve = solve_needed};
    if (side->map_study) side->map = solver_new(&side->map_study->study, &settings, diag);
    if (side->map_study && !side->map) return false;
    if (!widened) return true;
    settings = settings_like(widened, &settings);
    side->widened = widened == study ? solver : solver_new(widened, &settings, diag);
    return side->widened != NULL;
}

// Runs at tighter settings than the study's own take longer.
static bool isolate_fmu(Solver *solver, Diagnostics *diag) {
    enum { PATIENCE = 10 };
    if (!solver->study->model->fmu) return true;
    const InProcess work = {solver, solver_run, solver_keep_signals, solver_trace_own};
    const bool is_tighter = solver->settings.tolerance_scale < 1 || solver->settings.step_scale < 1;
    // Threads make solvers of the same study, and only the first may unpack its FMU.
#pragma omp critical(isolation)
    solver->isolation = isolation_new(solver->study, &solver->passes[0]->system, work,
                                      is_tighter ? PATIENCE : 1, diag);
    return solver->isolation != NULL;
}

Solver *solver_new(const Study *study, const SolverSettings *settings, Diagnostics *diag) {
    Solver *solver = heap_resize(NULL, 1, sizeof(Solver));
    *solver = (Solver){.study = study,
                       .settings = settings ? *settings : study->solver,
                       .graph = graph_copy(study->model->graph)};
    solver->passes = ARENA_NEW(&solver->arena, SystemBuilder *, study->pass_count);
    if (!compile_passes(solver, diag) || !isolate_fmu(solver, diag) ||
        !compile_side_solvers(solver, diag)) {
        solver_free(solver);
        return NULL;
    }
    if (study->shapes)
        solver->shapes = ARENA_NEW(&solver->arena, ShapeSolver, study->shapes->count);
    for (int s = 0; study->shapes && s < study->shapes->count; s++) {
        pthread_mutex_init(&solver->shapes[s].lock, NULL);
    }
    if (!settings && study->solver.step != EXPR_NONE && !solver_facts(solver).fixed_step) {
        diag_warning(diag, study->solver.method_span,
                     "'step' is not used, as the method chooses its own steps; limit them with "
                     "max_step, or name a fixed-step method such as rk4");
    }
    return solver;
}

static void free_kept_pass(const Solver *solver, int pass) {
    const SamplePlan *kept = &solver->kept_passes[pass]->system.samples;
    const SamplePlan *own = &solver->passes[pass]->system.samples;
    for (int level = 0; level < kept->level_count; level++) {
        if (level >= own->level_count || kept->kernels[level] != own->kernels[level])
            kernel_close(kept->kernels[level]);
    }
    graph_free(solver->kept_passes[pass]->graph);
}

void solver_free(Solver *solver) {
    if (!solver) return;
    isolation_free(solver->isolation);
    for (int pass = 0; solver->kept_passes && pass < solver->study->pass_count; pass++)
        free_kept_pass(solver, pass);
    for (int pass = 0; pass < solver->study->pass_count && solver->passes[pass]; pass++) {
        close_kernels(&solver->passes[pass]->system);
    }
    for (int s = 0; solver->shapes && s < solver->study->shapes->count; s++) {
        solver_free(solver->shapes[s].solver);
        diag_free(&solver->shapes[s].diag);
        pthread_mutex_destroy(&solver->shapes[s].lock);
    }
    solver_free(solver->side.map);
    if (solver->side.widened != solver) solver_free(solver->side.widened);
    if (solver->side.map_study) graph_free(solver->side.map_study->study.model->graph);
    graph_free(solver->graph);
    arena_free(&solver->arena);
    free(solver);
}

SolverFacts solver_facts(const Solver *solver) {
    const System *system = &solver->passes[0]->system;
    const Method *method = system->methods[system->first_method];
    const Kernel *kernel = method->needs_series ? system->series.kernel : system->rates;
    return (SolverFacts){.method = solver->method,
                         .order = method->order,
                         .fixed_step = method->fixed_step,
                         .instruction_set = system->target->name,
                         .arithmetic = system->target->fused ? "fused" : "unfused",
                         .kernel = atomic_load(&kernel->code) ? "compiled" : "interpreted"};
}

bool solver_may_use(const Solver *solver, const char *method) {
    const Method *named = method_named(method);
    const Method *const *methods = solver->passes[0]->system.methods;
    return named && (methods[METHOD_PLAIN] == named || methods[METHOD_STIFF] == named);
}

SolverCounters solver_counters(const Solver *solver) {
    return (SolverCounters){solver->lane_steps, solver->offered_steps, solver->evaluations,
                            solver->operations};
}

static const char *analyse(void *analysis, const double *parameters, double *results) {
    return linear_analysis_run(analysis, parameters, results);
}

static int passes_needed(const Study *study, const bool *needed) {
    int count = needed ? 1 : study->pass_count;
    for (const Reducer *r = study->reducers; r < study->reducers + study->reducer_count; r++) {
        if (needed && r->pass >= count && (needed[r->result] || needed[r->result + 1]))
            count = r->pass + 1;
    }
    return count;
}

static SolverCounters solve_passes(const Solver *solver, SystemBuilder *const *passes,
                                   const Feed *feed, Recorder *recorders, const bool *needed) {
    const Study *study = solver->study;
    Arena arena = {0};
    const System **systems = ARENA_NEW(&arena, const System *, study->pass_count);
    for (int pass = 0; pass < study->pass_count; pass++) {
        systems[pass] = &passes[pass]->system;
    }
    LinearAnalysis *linear = linear_analysis_new(study);
    const RunPlan plan = {systems,
                          passes_needed(study, needed),
                          study->axis_count,
                          study->result_count,
                          linear ? analyse : NULL,
                          linear,
                          recorders};
    // A worker has no side solvers: its supervisor has seen to those runs.
    SideRuns *side = solver->side.study ? side_runs_new(&solver->side, feed, needed) : NULL;
    const Feed prepared = side ? side_runs_feed(side) : *feed;
    const SolverCounters counted = solver->isolation ? isolation_run(solver->isolation, &prepared)
                                                     : solve_runs(&plan, &prepared);
    if (side) side_runs_free(side);
    if (linear) linear_analysis_free(linear);
    arena_free(&arena);
    return counted;
}

static void solve_needed(Solver *solver, const Feed *feed, const bool *needed) {
    solve_passes(solver, solver->passes, feed, NULL, needed);
}

// NULL if this shape cannot be compiled.
static Solver *solver_of_shape(Solver *solver, int shape) {
    if (shape == 0) return solver;
    ShapeSolver *own = &solver->shapes[shape];
    pthread_mutex_lock(&own->lock);
    if (!own->solver && own->diag.errors == 0) {
        const Study *study = solver->study->shapes->items[shape].study;
        const SolverSettings settings = settings_like(study, &solver->settings);
        own->solver = solver_new(study, &settings, &own->diag);
        if (!own->solver) own->diag.text.data[strcspn(own->diag.text.data, "\n")] = '\0';
    }
    pthread_mutex_unlock(&own->lock);
    return own->solver;
}

static const char *run_shape(void *context, int shape, const Feed *feed) {
    Solver *solver = context;
    const Solver *own = solver_of_shape(solver, shape);
    if (shape > 0 && !own) return solver->shapes[shape].diag.text.data;
    const SolverCounters counted = solve_passes(own, own->passes, feed, NULL, NULL);
    solver->lane_steps += counted.lane_steps;
    solver->offered_steps += counted.offered_steps;
    solver->evaluations += counted.evaluations;
    solver->operations += counted.operations;
    return NULL;
}

void solver_run(Solver *solver, const Feed *feed) {
    if (solver->shapes) {
        dispatch_runs(solver->study, &(ShapeSolvers){.run = run_shape, .context = solver}, feed);
    } else {
        run_shape(solver, 0, feed);
    }
}

static RunList list_of(const Study *study, const double *parameters, int run_count, Arena *arena) {
    return (RunList){parameters, run_count, study->axis_count, study->result_count, .arena = arena};
}

Solution *solver_solve(Solver *solver, const double *parameters, int run_count, Arena *arena) {
    RunList list = list_of(solver->study, parameters, run_count, arena);
    const Feed feed = feed_of_list(&list);
    solver_run(solver, &feed);
    return list.solutions;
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
    if (!request->times) trace->times = arena_copy(arena, times, trace->count, sizeof(double));
    trace->values = ARENA_NEW(arena, double *, request->signal_count);
    for (int i = 0; i < request->signal_count; i++) {
        const Track *track = &recorder->tracks[i];
        trace->values[i] = request->times ? track->values : values_at(track, trace, arena);
        for (size_t k = track->count; request->times && k < trace->count; k++)
            track->values[k] = NAN;
    }
    trace->mark_count = recorder->mark_count;
    trace->marks = arena_copy(arena, recorder->marks, recorder->mark_count, sizeof(TracedMark));
    trace->event_count = recorder->event_count;
    trace->events = arena_copy(arena, recorder->events, recorder->event_count, sizeof(TracedEvent));
}

static SystemBuilder **passes_for_trace(const Solver *solver, const Signal *signals, int count,
                                        bool is_lasting, Arena *arena) {
    SystemBuilder **passes = ARENA_NEW(arena, SystemBuilder *, solver->study->pass_count);
    for (int pass = 0; pass < solver->study->pass_count; pass++) {
        passes[pass] =
            compile_for_trace(solver->passes[pass], arena, pass, signals, count, is_lasting);
    }
    return passes;
}

void solver_keep_signals(Solver *solver, const Signal *signals, int signal_count) {
    solver->kept_signals = signals;
    solver->kept_passes = passes_for_trace(solver, signals, signal_count, true, &solver->arena);
}

static double least_gap(const double *times, size_t count) {
    double least = count > 1 ? INFINITY : 0;
    for (size_t i = 1; i < count; i++)
        least = fmin(least, times[i] - times[i - 1]);
    return least;
}

static Trace *trace_runs(const Solver *solver, const TraceRequest *request, int run_count,
                         Arena *arena) {
    if (solver->isolation) return isolation_trace(solver->isolation, request, run_count, arena);
    const Study *study = solver->study;
    Arena scratch = {0};
    const bool is_kept = solver->kept_passes && request->signals == solver->kept_signals;
    SystemBuilder **passes = is_kept ? solver->kept_passes
                                     : passes_for_trace(solver, request->signals,
                                                        request->signal_count, false, &scratch);
    const double gap = request->times ? least_gap(request->times, request->count) : 0;
    Recorder *recorders = ARENA_NEW(&scratch, Recorder, run_count);
    for (int run = 0; run < run_count; run++) {
        recorders[run] =
            (Recorder){.arena = &scratch,
                       .times = request->times,
                       .count = request->times || request->count ? request->count : 1000,
                       .after_jumps = request->times && request->after_jumps,
                       .least_gap = gap,
                       .run_count = run_count,
                       .tracks = ARENA_NEW(&scratch, Track, request->signal_count)};
        for (int i = 0; request->times && i < request->signal_count; i++)
            recorders[run].tracks[i].values = ARENA_NEW(arena, double, request->count);
    }
    RunList list = list_of(study, request->parameters, run_count, arena);
    const Feed feed = feed_of_list(&list);
    solve_passes(solver, passes, &feed, recorders, NULL);
    Trace *traces = ARENA_NEW(arena, Trace, run_count);
    double *times =
        request->times ? arena_copy(arena, request->times, request->count, sizeof(double)) : NULL;
    for (int run = 0; run < run_count; run++) {
        traces[run].times = times;
        traces[run].results = list.solutions[run].results;
        traces[run].failure = list.solutions[run].failure;
        gather_trace(&traces[run], &recorders[run], request, arena);
    }
    for (int pass = 0; pass < study->pass_count && !is_kept; pass++) {
        graph_free(passes[pass]->graph);
    }
    arena_free(&scratch);
    return traces;
}

static const char *trace_shape(void *context, int shape, const TraceRequest *request, int run_count,
                               Arena *arena, Trace **traces) {
    Solver *solver = context;
    const Solver *own = solver_of_shape(solver, shape);
    if (shape > 0 && !own) return solver->shapes[shape].diag.text.data;
    *traces = trace_runs(own, request, run_count, arena);
    return NULL;
}

Trace *solver_trace_runs(Solver *solver, const TraceRequest *request, int run_count, Arena *arena) {
    if (!solver->shapes) return trace_runs(solver, request, run_count, arena);
    const ShapeSolvers solvers = {.trace = trace_shape, .context = solver};
    return dispatch_traces(solver->study, &solvers, request, run_count, arena);
}

Trace solver_trace_own(Solver *solver, const TraceRequest *request, Arena *arena) {
    const int shape = solver->shapes ? shape_of_run(solver->study->shapes, request->parameters) : 0;
    const Solver *own = shape >= 0 ? solver_of_shape(solver, shape) : NULL;
    return own ? *trace_runs(own, request, 1, arena) : (Trace){0};
}

Trace solver_trace(Solver *solver, const TraceRequest *request, Arena *arena) {
    return *solver_trace_runs(solver, request, 1, arena);
}
