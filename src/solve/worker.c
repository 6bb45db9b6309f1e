#include "solve/worker.h"

#include "linear/analysis.h"
#include "solve/notes.h"
#include "solve/recorder.h"
#include "solve/reducers.h"
#include "solve/step.h"

enum {
    TURNS_BEFORE_SERVED = 64,     // a pool with few runs waits this long for more to join them
    WORK_BETWEEN_CALLS = 1 << 17, // of keep_going, in instructions
};

typedef struct Queue {
    Job *first, *last;
    int count;
} Queue;

// Where runs of one pass wait for, and are advanced by, one method.
typedef struct Station {
    const Problem *problem;
    const Method *method;
    Formulas *formulas;
    Pool *pool; // made when first needed
    Queue waiting;
    int runs; // in the pool
    int room;
    int turns_waited;
} Station;

typedef struct Worker {
    Arena arena;
    const Study *study;
    const Feed *feed;
    Recorder *recorder; // by the runs' tags, while tracing
    LinearAnalysis *linear;
    Station *stations; // by pass, then by the role of their method
    int station_count;
    Job *spare;
    Job **all_jobs;
    int job_count;
    bool feed_is_dry;
    Underflow underflow; // while runs are solved; the feed always has the gradual kind
    SolverCounters counters;
} Worker;

static void enqueue(Queue *queue, Job *job) {
    job->next = NULL;
    *(queue->count++ == 0 ? &queue->first : &queue->last->next) = job;
    queue->last = job;
}

static Job *dequeue(Queue *queue) {
    Job *job = queue->first;
    queue->first = job->next;
    queue->count--;
    return job;
}

static Station *entrance_of(const Worker *worker, int pass) {
    Station *stations = &worker->stations[pass * METHOD_ROLES];
    return &stations[stations->problem->first_method];
}

static Job *new_job(Worker *worker) {
    int events = 0;
    int switches = 0;
    int saved = 0;
    for (int i = 0; i < worker->station_count; i += METHOD_ROLES) {
        const Problem *problem = worker->stations[i].problem;
        if (problem->model->event_count > events) events = problem->model->event_count;
        if (problem->switch_count > switches) switches = problem->switch_count;
        if (problem->frame.size + problem->size > saved)
            saved = problem->frame.size + problem->size;
    }
    Arena *arena = &worker->arena;
    Job *job = ARENA_NEW(arena, Job, 1);
    *job = (Job){.parameters = ARENA_NEW(arena, double, worker->study->axis_count),
                 .results = ARENA_NEW(arena, double, worker->study->result_count + 1),
                 .saved = ARENA_NEW(arena, double, saved),
                 .holds = ARENA_NEW(arena, bool, events),
                 .firings = ARENA_NEW(arena, double, events),
                 .tripwires = ARENA_NEW(arena, Tripwire, switches)};
    *ARENA_PUSH(arena, worker->all_jobs, worker->job_count) = job;
    return job;
}

static void forget_results(const Worker *worker, Job *job) {
    const double missing = missing_value();
    for (int i = 0; i < worker->study->result_count; i++) {
        job->results[i] = missing;
    }
}

static void deliver(Worker *worker, Job *job) {
    if (has_failed(job)) forget_results(worker, job);
    const Solution solution = {job->tag,
                               job->parameters,
                               job->results,
                               has_failed(job) ? job->failure.data : NULL,
                               (uint64_t)job->steps,
                               (uint64_t)job->stiff_steps,
                               (uint64_t)job->evaluations};
    worker->counters.evaluations += solution.evaluations;
    underflow_set(UNDERFLOW_GRADUAL);
    worker->feed->done(worker->feed->context, &solution);
    underflow_set(worker->underflow);
    worker->feed_is_dry = false;
    job->next = worker->spare;
    worker->spare = job;
}

static void take_from_feed(Worker *worker) {
    Job *job = worker->spare ? worker->spare : new_job(worker);
    worker->spare = job;
    underflow_set(UNDERFLOW_GRADUAL);
    worker->feed_is_dry = !worker->feed->next(worker->feed->context, job->parameters, &job->tag);
    underflow_set(worker->underflow);
    if (worker->feed_is_dry) return;
    worker->spare = job->next;
    job->recorder = worker->recorder ? &worker->recorder[job->tag] : NULL;
    job->pass = 0;
    job->started = false;
    job->steps = job->stiff_steps = job->evaluations = 0;
    text_clear(&job->failure);
    forget_results(worker, job);
    const char *failure =
        worker->linear ? linear_analysis_run(worker->linear, job->parameters, job->results) : NULL;
    if (failure) {
        text_add(&job->failure, failure);
        deliver(worker, job);
    } else {
        enqueue(&entrance_of(worker, 0)->waiting, job);
    }
}

static void leave(Station *station, const Lane *lane) {
    Job *job = lane->job;
    const double steps = *lane_slot(lane, RUN_STEPS) - job->steps_on_entry;
    job->steps += steps;
    job->stiff_steps += station->method->needs_jacobian ? steps : 0;
    job->evaluations +=
        steps * method_evaluations(station->method, station->problem->level_count > 0);
    pool_remove(lane->pool, lane->index);
    station->runs--;
}

static void end_pass(Worker *worker, Station *station, const Lane *lane) {
    Job *job = lane->job;
    if (!has_failed(job)) reducers_finish(lane);
    leave(station, lane);
    job->started = false;
    if (has_failed(job) || ++job->pass == worker->study->pass_count) {
        deliver(worker, job);
    } else {
        enqueue(&entrance_of(worker, job->pass)->waiting, job);
    }
}

// Each return to the explicit method doubles the evidence that the next change takes.
static void change_method(Worker *worker, Station *station, const Lane *lane) {
    Job *job = lane->job;
    *lane_slot(lane, RUN_MISFIT) = 0;
    *lane_slot(lane, RUN_LOG_ERROR) = 0;
    if (station->method->rosenbrock) *lane_slot(lane, RUN_PATIENCE) *= 2;
    lane_save(lane, job->saved);
    leave(station, lane);
    enqueue(&worker->stations[job->pass * METHOD_ROLES + (int)job->next_method].waiting, job);
}

static void admit(Worker *worker, Station *station) {
    if (!station->pool) {
        station->pool = pool_new(station->problem, station->method, station->formulas,
                                 worker->recorder ? 1 : MOST_LANES);
        station->room = station->method->family == FAMILY_GSL ? 1 : station->pool->capacity;
    }
    Job *job = dequeue(&station->waiting);
    station->runs++;
    if (job->started) {
        job->steps_on_entry = job->saved[RUN_STEPS];
        pool_add(station->pool, job, job->saved);
        return;
    }
    job->started = true;
    job->steps_on_entry = 0;
    Lane lane;
    if (!begin_run(station->pool, job, &lane)) end_pass(worker, station, &lane);
}

// New runs are taken only while no pool has a full load waiting, which bounds the runs in flight.
// Gives whether more could be taken right away.
static bool fill_pools(Worker *worker) {
    Station *entrance = entrance_of(worker, 0);
    bool backlog = false;
    for (int i = worker->station_count - 1; i >= 0; i--) {
        Station *station = &worker->stations[i];
        while (station->waiting.count > 0 && station->runs < station->room) {
            admit(worker, station);
        }
        backlog = backlog || station->waiting.count > 0;
    }
    for (int tries = 0; tries < MOST_LANES; tries++) {
        if (backlog || worker->feed_is_dry || entrance->runs == entrance->room) return false;
        take_from_feed(worker);
        if (entrance->waiting.count > 0) admit(worker, entrance);
    }
    return true;
}

// The fullest pool, since a step costs nearly the same however few of its lanes are in use.
static Station *choose_station(Worker *worker) {
    Station *best = NULL;
    int best_score = 0;
    for (int i = 0; i < worker->station_count; i++) {
        Station *station = &worker->stations[i];
        if (station->runs == 0) continue;
        const bool overdue = ++station->turns_waited > TURNS_BEFORE_SERVED;
        const int score = overdue                          ? 2 * MOST_LANES
                          : station->runs == station->room ? MOST_LANES
                                                           : station->runs;
        if (score >= best_score) {
            best = station;
            best_score = score;
        }
    }
    if (best) best->turns_waited = 0;
    return best;
}

static void step_station(Worker *worker, Station *station) {
    Pool *pool = station->pool;
    if (station->runs != pool->count) pool_pack(pool);
    Departures departures = pool_step(pool);
    while (departures.ended) {
        const Lane lane = pool_lane(pool, take_lane(&departures.ended));
        end_pass(worker, station, &lane);
    }
    while (departures.changing) {
        const Lane lane = pool_lane(pool, take_lane(&departures.changing));
        change_method(worker, station, &lane);
    }
}

static void open_stations(Worker *worker, Problem *const *problems) {
    worker->station_count = METHOD_ROLES * worker->study->pass_count;
    worker->stations = ARENA_NEW(&worker->arena, Station, worker->station_count);
    for (int i = 0; i < worker->station_count; i++) {
        const Problem *problem = problems[i / METHOD_ROLES];
        Formulas *formulas = i % METHOD_ROLES ? worker->stations[i - 1].formulas
                                              : formulas_new(problem, &worker->arena);
        worker->stations[i] = (Station){.problem = problem,
                                        .method = problem->methods[i % METHOD_ROLES],
                                        .formulas = formulas,
                                        .room = 1};
    }
}

// Without the evaluations of the rates, which are counted by run.
static int arithmetic_of_step(const Problem *problem, const Method *method) {
    if (method->family != FAMILY_TAYLOR) return 2 * problem->size * method_terms(method);
    return tape_arithmetic(&problem->series_kernel->tape) + 4 * problem->size * method->order;
}

static void close_stations(Worker *worker) {
    for (int i = 0; i < worker->station_count; i++) {
        const Station *station = &worker->stations[i];
        if (!station->pool) continue;
        const int operations = arithmetic_of_step(station->problem, station->method);
        worker->counters.lane_steps += station->pool->lane_steps;
        worker->counters.offered_steps += station->pool->offered_steps;
        worker->counters.operations += station->pool->lane_steps * (uint64_t)operations;
        pool_close(station->pool);
    }
    for (int i = 0; i < worker->job_count; i++) {
        text_free(&worker->all_jobs[i]->failure);
    }
}

static bool may_go_on(const Worker *worker) {
    const Feed *feed = worker->feed;
    underflow_set(UNDERFLOW_GRADUAL);
    const bool going = !feed->keep_going || feed->keep_going(feed->context);
    underflow_set(worker->underflow);
    return going;
}

SolverCounters work_through(const Study *study, Problem *const *problems, const Feed *feed,
                            Recorder *recorder) {
    Worker worker = {.study = study,
                     .feed = feed,
                     .recorder = recorder,
                     .linear = linear_analysis_new(study),
                     .underflow = problems[0]->underflow};
    open_stations(&worker, problems);
    underflow_set(worker.underflow);
    const int work_of_a_turn = 100 + problems[0]->rate_kernel->tape.length;
    for (int work = 0;; work += work_of_a_turn) {
        const bool more = fill_pools(&worker);
        Station *station = choose_station(&worker);
        bool waiting = false;
        for (int i = 0; !station && i < worker.station_count; i++) {
            waiting = waiting || worker.stations[i].waiting.count > 0;
        }
        if (!station && !more && !waiting && worker.feed_is_dry) break;
        if (station) step_station(&worker, station);
        if (work < WORK_BETWEEN_CALLS) continue;
        work = 0;
        if (!may_go_on(&worker)) break;
    }
    underflow_set(UNDERFLOW_GRADUAL);
    close_stations(&worker);
    worker.counters.operations +=
        worker.counters.evaluations * (uint64_t)tape_arithmetic(&problems[0]->rate_kernel->tape);
    if (worker.linear) linear_analysis_free(worker.linear);
    arena_free(&worker.arena);
    return worker.counters;
}
