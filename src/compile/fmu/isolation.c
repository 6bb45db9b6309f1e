#include "compile/fmu/isolation.h"

#include "fmu/run.h"
#include "workers/workers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct Isolation {
    const Study *study;
    const System *system;
    InProcess work;
    Nursery nursery;
};

typedef enum ErrandKind { ERRAND_LOAD, ERRAND_RUN, ERRAND_TRACE } ErrandKind;

// A trace's signals follow, and then its times if it has any.
typedef struct FmuErrand {
    ErrandKind kind;
    int signal_count;
    size_t count;
    bool has_times, after_jumps;
} FmuErrand;

// What is attached for a trace: this, the events, the times, and then each signal's values.
typedef struct TraceSizes {
    size_t count, event_count;
} TraceSizes;

typedef struct Service {
    WorkerLine *line;
    FmuRun *run;
    int parameter_count, result_count;
    bool is_busy;
} Service;

static void answer(const Service *service, Solution solution, const Text *attachment) {
    const char *failure = fmu_run_close(service->run);
    if (failure) solution.failure = failure;
    worker_answer(service->line, &solution, attachment, service->run->is_spent);
}

// The solver never gets a second run while it has one.
static bool take_run(void *context, double *parameters, uint64_t *tag) {
    Service *service = context;
    if (service->is_busy) return false;
    memcpy(parameters, worker_take(service->line),
           (size_t)service->parameter_count * sizeof(double));
    *tag = 0;
    return service->is_busy = true;
}

static const char *take_results(void *context, double *results) {
    const Service *service = context;
    memcpy(results, worker_take(service->line) + service->parameter_count,
           (size_t)service->result_count * sizeof(double));
    return NULL;
}

static void answer_run(void *context, const Solution *solution) {
    Service *service = context;
    answer(service, *solution, NULL);
    service->is_busy = false;
}

static void serve_trace(const Isolation *isolation, const FmuErrand *errand,
                        const Service *service) {
    const Signal *signals = (const Signal *)(errand + 1);
    const TraceRequest request = {
        worker_take(service->line),
        signals,
        errand->signal_count,
        errand->has_times ? (const double *)(signals + errand->signal_count) : NULL,
        errand->count,
        errand->after_jumps};
    Arena arena = {0};
    const Trace trace = isolation->work.trace(isolation->work.solver, &request, &arena);
    Text bytes = {0};
    text_add_bytes(&bytes, &(TraceSizes){trace.count, trace.event_count}, sizeof(TraceSizes));
    text_add_bytes(&bytes, trace.events, trace.event_count * sizeof(TracedEvent));
    for (int i = -1; i < request.signal_count; i++) {
        text_add_bytes(&bytes, i < 0 ? trace.times : trace.values[i], trace.count * sizeof(double));
    }
    answer(service, (Solution){.results = trace.results, .failure = trace.failure}, &bytes);
    text_free(&bytes);
    arena_free(&arena);
}

static void serve(void *context, const Errand *given, WorkerLine *line) {
    const Isolation *isolation = context;
    const System *system = isolation->system;
    const FmuErrand *errand = given->bytes;
    Service service = {line,
                       fmu_run_new(isolation->study->model->fmu, system->places,
                                   system->record.first_mode, system->size),
                       isolation->study->axis_count, isolation->study->result_count, false};
    service.run->progress = worker_progress(line);
    if (errand->kind == ERRAND_TRACE)
        isolation->work.keep_signals(isolation->work.solver, (const Signal *)(errand + 1),
                                     errand->signal_count);
    while (errand->kind == ERRAND_TRACE) {
        serve_trace(isolation, errand, &service);
    }
    if (errand->kind == ERRAND_RUN) {
        isolation->work.run(isolation->work.solver, &(Feed){.next = take_run,
                                                            .done = answer_run,
                                                            .context = &service,
                                                            .prepare = take_results});
        return;
    }
    worker_take(line);
    fmu_load(&service.run->instance);
    answer(&service, (Solution){0}, NULL);
}

static Solution *solve_list(const Isolation *isolation, const Errand *errand,
                            const double *parameters, int run_count, Arena *arena) {
    const Study *study = isolation->study;
    RunList list = {parameters, run_count, study->axis_count, study->result_count, .arena = arena};
    const Feed feed = feed_of_list(&list);
    nursery_solve(&isolation->nursery, &feed, errand);
    return list.solutions;
}

static bool can_be_loaded(const Isolation *isolation, Diagnostics *diag) {
    const FmuBinding *binding = isolation->study->model->fmu;
    Arena arena = {0};
    const Errand errand = {&(FmuErrand){.kind = ERRAND_LOAD}, sizeof(FmuErrand), NULL};
    const char *failure =
        solve_list(isolation, &errand, ARENA_NEW(&arena, double, isolation->study->axis_count), 1,
                   &arena)
            ->failure;
    if (failure)
        diag_error(diag, binding->named_at, "cannot run '%s': %s", binding->fmu->path, failure);
    arena_free(&arena);
    return !failure;
}

Isolation *isolation_new(const Study *study, const System *system, InProcess work, double patience,
                         Diagnostics *diag) {
    FmuBinding *binding = study->model->fmu;
    const char *allowed = getenv("SWEEP_ALLOW_FMU");
    if (!allowed || strcmp(allowed, "1") != 0) {
        diag_error(diag, binding->named_at,
                   "'%s' is a program, which would run with all your rights; if you trust it, add "
                   "--allow-fmu, or set SWEEP_ALLOW_FMU=1",
                   binding->fmu->path);
        return NULL;
    }
    const bool is_known_to_load = binding->fmu->folder.path != NULL;
    if (!fmu_unpack(binding->fmu, binding->interface, diag)) return NULL;
    Isolation *isolation = heap_resize(NULL, 1, sizeof(Isolation));
    *isolation = (Isolation){study, system, work,
                             (Nursery){serve, isolation, study->axis_count, study->result_count,
                                       .time_limit = patience * binding->time_limit}};
    if (nursery_open(&isolation->nursery, diag) &&
        (is_known_to_load || can_be_loaded(isolation, diag)))
        return isolation;
    isolation_free(isolation);
    fmu_close(binding->fmu);
    return NULL;
}

void isolation_free(Isolation *isolation) {
    if (isolation) nursery_close(&isolation->nursery);
    free(isolation);
}

SolverCounters isolation_run(const Isolation *isolation, const Feed *feed) {
    const Errand errand = {&(FmuErrand){.kind = ERRAND_RUN}, sizeof(FmuErrand), NULL};
    return nursery_solve(&isolation->nursery, feed, &errand);
}

// A worker that has crashed attaches nothing, and its trace has no values.
static void unpack_trace(Trace *trace, const Text *bytes, const TraceRequest *request,
                         Arena *arena) {
    const size_t columns = (size_t)request->signal_count + 1;
    TraceSizes sizes = {0};
    if (bytes->length >= sizeof sizes) memcpy(&sizes, bytes->data, sizeof sizes);
    const bool is_whole = sizes.count <= bytes->length && sizes.event_count <= bytes->length &&
                          bytes->length == sizeof sizes + sizes.event_count * sizeof(TracedEvent) +
                                               columns * sizes.count * sizeof(double);
    trace->count = is_whole ? sizes.count : request->times ? request->count : 0;
    trace->event_count = is_whole ? sizes.event_count : 0;
    const char *events = is_whole ? bytes->data + sizeof sizes : NULL;
    trace->events = arena_copy(arena, events, trace->event_count, sizeof(TracedEvent));
    trace->times = ARENA_NEW(arena, double, columns * trace->count);
    if (is_whole)
        memcpy(trace->times, events + sizes.event_count * sizeof(TracedEvent),
               columns * trace->count * sizeof(double));
    for (size_t i = 0; !is_whole && i < columns * trace->count; i++) {
        trace->times[i] = i < trace->count ? request->times[i] : NAN;
    }
    trace->values = ARENA_NEW(arena, double *, request->signal_count);
    for (size_t i = 1; i < columns; i++) {
        trace->values[i - 1] = trace->times + i * trace->count;
    }
}

Trace *isolation_trace(const Isolation *isolation, const TraceRequest *request, int run_count,
                       Arena *arena) {
    Text bytes = {0};
    text_add_bytes(&bytes,
                   &(FmuErrand){ERRAND_TRACE, request->signal_count, request->count,
                                request->times != NULL, request->after_jumps},
                   sizeof(FmuErrand));
    for (int i = 0; i < request->signal_count; i++) {
        // Only what was in memory when the nursery was made can be pointed at.
        const Signal signal = {"a traced signal", UNIT_NONE, request->signals[i].value,
                               request->signals[i].pass};
        text_add_bytes(&bytes, &signal, sizeof signal);
    }
    if (request->times) text_add_bytes(&bytes, request->times, request->count * sizeof(double));
    const Errand errand = {bytes.data, bytes.length, ARENA_NEW(arena, Text, run_count)};
    const Solution *solutions =
        solve_list(isolation, &errand, request->parameters, run_count, arena);
    Trace *traces = ARENA_NEW(arena, Trace, run_count);
    for (int run = 0; run < run_count; run++) {
        traces[run].results = solutions[run].results;
        traces[run].failure = solutions[run].failure;
        unpack_trace(&traces[run], &errand.attachments[run], request, arena);
        text_free(&errand.attachments[run]);
    }
    text_free(&bytes);
    return traces;
}
