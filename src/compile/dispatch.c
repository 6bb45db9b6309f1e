#include "compile/dispatch.h"

#include "base/missing.h"

#include <math.h>
#include <omp.h>
#include <string.h>

// Runs are held back until enough of a shape are there to fill its lanes.
enum { HELD_FOR_A_SHAPE = 128, MOST_HELD = 8192, SHARES_OF_A_THREAD = 4 };

static const char NO_SHAPE[] = "the study has no model for this value of a count";

typedef struct HeldRun {
    struct HeldRun *next;
    uint64_t tag;
    double parameters[];
} HeldRun;

typedef struct HeldRuns {
    HeldRun *first, *last;
    int count;
} HeldRuns;

typedef struct Dispatcher {
    Arena arena;
    const Study *study;
    const Feed *feed;
    HeldRuns *held; // by shape
    HeldRun *spare;
    int room;
    int shape; // that is being solved
    bool abandoned;
    double *results;
} Dispatcher;

// So that one thread does not take the runs that the others wait for.
static int room_for(const Study *study) {
    double runs = study->case_count > 0 ? (double)study->case_count : 1;
    bool is_drawn = false;
    for (const Axis *axis = study->axes; axis < study->axes + study->axis_count; axis++) {
        if (axis->kind == AXIS_VALUES) runs *= (double)axis->count;
        is_drawn |= axis_is_sampled(axis);
    }
    const double share = runs * (is_drawn ? (double)study->samples : 1) /
                         (SHARES_OF_A_THREAD * omp_get_num_threads());
    return (int)fmax(1, fmin(share, fmin(MOST_HELD, HELD_FOR_A_SHAPE * study->shapes->count)));
}

static const double *missing_results(const Study *study, double *results) {
    for (int i = 0; i < study->result_count; i++) {
        results[i] = missing_value();
    }
    return results;
}

static void fail(Dispatcher *dispatcher, const double *parameters, uint64_t tag, const char *why) {
    const Solution solution = {.tag = tag,
                               .parameters = parameters,
                               .results = missing_results(dispatcher->study, dispatcher->results),
                               .failure = why};
    dispatcher->feed->done(dispatcher->feed->context, &solution);
}

static bool hold_another(Dispatcher *dispatcher) {
    const Study *study = dispatcher->study;
    if (dispatcher->room == 0) return false;
    if (!dispatcher->spare) {
        dispatcher->spare = arena_alloc(
            &dispatcher->arena, 1, sizeof(HeldRun) + (size_t)study->axis_count * sizeof(double));
    }
    HeldRun *run = dispatcher->spare;
    if (!dispatcher->feed->next(dispatcher->feed->context, run->parameters, &run->tag))
        return false;
    const int shape = shape_of_run(study->shapes, run->parameters);
    if (shape < 0) {
        fail(dispatcher, run->parameters, run->tag, NO_SHAPE);
        return true;
    }
    HeldRuns *held = &dispatcher->held[shape];
    dispatcher->spare = run->next;
    dispatcher->room--;
    *(held->count++ == 0 ? &held->first : &held->last->next) = run;
    held->last = run;
    return true;
}

static bool next_run(void *context, double *parameters, uint64_t *tag) {
    Dispatcher *dispatcher = context;
    HeldRuns *held = &dispatcher->held[dispatcher->shape];
    while (held->count == 0) {
        if (!hold_another(dispatcher)) return false;
    }
    HeldRun *run = held->first;
    held->first = run->next;
    held->count--;
    dispatcher->room++;
    memcpy(parameters, run->parameters, (size_t)dispatcher->study->axis_count * sizeof(double));
    *tag = run->tag;
    run->next = dispatcher->spare;
    dispatcher->spare = run;
    return true;
}

static const double *with_whole_outcome(const Study *study, int shape, const double *own,
                                        double *results) {
    if (!own || !(own[RESULT_OUTCOME] >= 0)) return own;
    memcpy(results, own, (size_t)study->result_count * sizeof(double));
    results[RESULT_OUTCOME] = study->shapes->items[shape].events[(int)own[RESULT_OUTCOME]];
    return results;
}

static void take_solution(void *context, const Solution *own) {
    const Dispatcher *dispatcher = context;
    Solution solution = *own;
    solution.results =
        with_whole_outcome(dispatcher->study, dispatcher->shape, own->results, dispatcher->results);
    dispatcher->feed->done(dispatcher->feed->context, &solution);
}

static bool keep_going(void *context) {
    Dispatcher *dispatcher = context;
    const Feed *feed = dispatcher->feed;
    dispatcher->abandoned |= feed->keep_going && !feed->keep_going(feed->context);
    return !dispatcher->abandoned;
}

// The shape with the most runs held; false if none is.
static bool choose_shape(Dispatcher *dispatcher) {
    while (hold_another(dispatcher))
        continue;
    for (int shape = 0; shape < dispatcher->study->shapes->count; shape++) {
        if (dispatcher->held[shape].count > dispatcher->held[dispatcher->shape].count)
            dispatcher->shape = shape;
    }
    return dispatcher->held[dispatcher->shape].count > 0;
}

void dispatch_runs(const Study *study, const ShapeSolvers *solvers, const Feed *feed) {
    Dispatcher dispatcher = {.study = study, .feed = feed, .room = room_for(study)};
    dispatcher.held = ARENA_NEW(&dispatcher.arena, HeldRuns, study->shapes->count);
    dispatcher.results = ARENA_NEW(&dispatcher.arena, double, study->result_count);
    double *parameters = ARENA_NEW(&dispatcher.arena, double, study->axis_count);
    const Feed own = {next_run, take_solution, keep_going, &dispatcher, NULL};
    while (keep_going(&dispatcher) && choose_shape(&dispatcher)) {
        const char *failure = solvers->run(solvers->context, dispatcher.shape, &own);
        for (uint64_t tag = 0; failure && next_run(&dispatcher, parameters, &tag);)
            fail(&dispatcher, parameters, tag, failure);
    }
    arena_free(&dispatcher.arena);
}

// `places` says where each signal that was asked for is among the trace's own, or -1.
static void restate_trace(const Study *study, int shape, const int *places, int count, Trace *trace,
                          Arena *arena) {
    double *absent = ARENA_NEW(arena, double, trace->count);
    for (size_t i = 0; i < trace->count; i++) {
        absent[i] = NAN;
    }
    double **values = ARENA_NEW(arena, double *, count);
    for (int s = 0; s < count; s++) {
        values[s] = places[s] >= 0 && trace->values ? trace->values[places[s]] : absent;
    }
    trace->values = values;
    for (size_t e = 0; e < trace->event_count; e++) {
        int *event = &trace->events[e].event;
        if (*event >= 0 && *event < study->shapes->items[shape].study->model->event_count)
            *event = study->shapes->items[shape].events[*event];
    }
    double *results = ARENA_NEW(arena, double, study->result_count);
    trace->results = trace->results ? with_whole_outcome(study, shape, trace->results, results)
                                    : missing_results(study, results);
}

// Of neighbouring runs that have one shape.
static void trace_shape(const Study *study, const ShapeSolvers *solvers, TraceRequest request,
                        int run_count, Trace *traces, Arena *arena) {
    const int shape = shape_of_run(study->shapes, request.parameters);
    const int wanted = request.signal_count;
    int *places = ARENA_NEW(arena, int, wanted);
    Signal *signals = ARENA_NEW(arena, Signal, wanted + 1);
    request.signal_count = 0;
    for (int s = 0; s < wanted; s++) {
        const Signal *own =
            shape < 0 ? NULL
                      : names_find(&study->shapes->items[shape].signals, request.signals[s].name);
        places[s] = own ? request.signal_count++ : -1;
        if (own) signals[places[s]] = *own;
    }
    if (shape >= 0 && wanted > 0 && request.signal_count == 0)
        signals[request.signal_count++] =
            *(Signal *)names_find(&study->shapes->items[shape].signals, "t");
    request.signals = signals;
    Trace *own = NULL;
    const char *failure =
        shape < 0 ? NO_SHAPE
                  : solvers->trace(solvers->context, shape, &request, run_count, arena, &own);
    for (int run = 0; run < run_count; run++) {
        traces[run] = own ? own[run] : (Trace){.failure = failure};
        restate_trace(study, shape, places, wanted, &traces[run], arena);
    }
}

Trace *dispatch_traces(const Study *study, const ShapeSolvers *solvers, const TraceRequest *request,
                       int run_count, Arena *arena) {
    Trace *traces = ARENA_NEW(arena, Trace, run_count);
    TraceRequest own = *request;
    for (int first = 0, count = 0; first < run_count; first += count) {
        own.parameters = request->parameters + (size_t)first * (size_t)study->axis_count;
        const uint64_t key = shape_key(study->shapes, own.parameters);
        for (count = 1; first + count < run_count; count++) {
            const double *next = own.parameters + (size_t)count * (size_t)study->axis_count;
            if (shape_key(study->shapes, next) != key) break;
        }
        trace_shape(study, solvers, own, count, traces + first, arena);
    }
    return traces;
}
