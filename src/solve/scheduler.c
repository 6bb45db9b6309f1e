#include "solve/scheduler.h"

#include "base/missing.h"
#include "solve/failure.h"
#include "solve/lane_ops.h"
#include "solve/measures/integrals.h"
#include "solve/measures/recorder.h"
#include "solve/measures/reducers.h"
#include "solve/step.h"

#include <assert.h>

enum {
    TURNS_BEFORE_SERVED = 64,     // a pool with few runs waits this long for more to join them
    WORK_BETWEEN_CALLS = 1 << 17, // of keep_going, in instructions
};

typedef struct WaitingRuns {
    RunState *first, *last;
    int count;
} WaitingRuns;

// Where runs of one pass wait for, and are advanced by, one method.
typedef struct Queue {
    const System *system;
    MethodRole role;
    StepCost cost;
    Scratch *scratch;
    Pool *pool; // made when first needed
    WaitingRuns waiting;
    int runs; // in the pool
    int room;
    int turns_waited;
} Queue;

typedef struct Scheduler {
    Arena arena;
    const RunPlan *plan;
    const Feed *feed;
    Queue *queues; // by pass, then by the role of their method
    int queue_count;
    RunState *spare;
    RunState **all_runs;
    int run_count;
    bool feed_is_dry;
    Underflow underflow; // while runs are solved; the feed always has the gradual kind
    SolverCounters counters;
} Scheduler;

static void enqueue(WaitingRuns *waiting, RunState *run) {
    run->next = NULL;
    *(waiting->count++ == 0 ? &waiting->first : &waiting->last->next) = run;
    waiting->last = run;
}

static RunState *dequeue(WaitingRuns *waiting) {
    assert(waiting->count > 0);
    RunState *run = waiting->first;
    waiting->first = run->next;
    waiting->count--;
    return run;
}

static Queue *entrance_of(const Scheduler *scheduler, int pass) {
    Queue *queues = &scheduler->queues[pass * METHOD_ROLES];
    return &queues[queues->system->first_method];
}

static RunState *new_run(Scheduler *scheduler) {
    int events = 0;
    int switches = 0;
    int saved = 0;
    int moments = 0;
    for (int i = 0; i < scheduler->queue_count; i += METHOD_ROLES) {
        const System *system = scheduler->queues[i].system;
        moments += scheduler->queues[i].scratch->roster.timed.count;
        if (system->event_count > events) events = system->event_count;
        if (system->switch_count > switches) switches = system->switch_count;
        if (system->record.size + system->size > saved) saved = system->record.size + system->size;
    }
    Arena *arena = &scheduler->arena;
    RunState *run = ARENA_NEW(arena, RunState, 1);
    *run = (RunState){.parameters = ARENA_NEW(arena, double, scheduler->plan->parameter_count),
                      .results = ARENA_NEW(arena, double, scheduler->plan->result_count + 1),
                      .saved = ARENA_NEW(arena, double, saved),
                      .holds = ARENA_NEW(arena, bool, events),
                      .due = ARENA_NEW(arena, DueMoment, moments),
                      .rearmings = ARENA_NEW(arena, Rearming, switches)};
    *ARENA_PUSH(arena, scheduler->all_runs, scheduler->run_count) = run;
    return run;
}

static void forget_results(const Scheduler *scheduler, RunState *run) {
    const double missing = missing_value();
    for (int i = 0; i < scheduler->plan->result_count; i++) {
        run->results[i] = missing;
    }
}

static void deliver(Scheduler *scheduler, RunState *run) {
    if (has_failed(run)) forget_results(scheduler, run);
    const Solution solution = {run->tag,
                               run->parameters,
                               run->results,
                               has_failed(run) ? run->failure.data : NULL,
                               (uint64_t)run->steps,
                               (uint64_t)run->stiff_steps,
                               (uint64_t)run->evaluations,
                               .was_let_off = run->was_let_off};
    scheduler->counters.evaluations += solution.evaluations;
    underflow_set(UNDERFLOW_GRADUAL);
    scheduler->feed->done(scheduler->feed->context, &solution);
    underflow_set(scheduler->underflow);
    scheduler->feed_is_dry = false;
    run->next = scheduler->spare;
    scheduler->spare = run;
}

static void take_from_feed(Scheduler *scheduler) {
    RunState *run = scheduler->spare ? scheduler->spare : new_run(scheduler);
    scheduler->spare = run;
    underflow_set(UNDERFLOW_GRADUAL);
    scheduler->feed_is_dry =
        !scheduler->feed->next(scheduler->feed->context, run->parameters, &run->tag);
    underflow_set(scheduler->underflow);
    if (scheduler->feed_is_dry) return;
    scheduler->spare = run->next;
    run->recorder = scheduler->plan->recorders ? &scheduler->plan->recorders[run->tag] : NULL;
    run->pass = 0;
    run->started = false;
    run->steps = run->stiff_steps = run->evaluations = 0;
    run->was_let_off = false;
    text_clear(&run->failure);
    forget_results(scheduler, run);
    const Feed *feed = scheduler->feed;
    const char *failure = feed->prepare ? feed->prepare(feed->context, run->results) : NULL;
    if (!failure && scheduler->plan->prepare)
        failure = scheduler->plan->prepare(scheduler->plan->context, run->parameters, run->results);
    if (failure) {
        text_add(&run->failure, failure);
        deliver(scheduler, run);
    } else {
        enqueue(&entrance_of(scheduler, 0)->waiting, run);
    }
}

static void leave(Queue *queue, const Lane *lane) {
    RunState *run = lane->run;
    const double steps = *lane_slot(lane, RUN_STEPS) - run->steps_on_entry;
    run->steps += steps;
    run->stiff_steps += lane->pool->method->needs_jacobian ? steps : 0;
    run->evaluations += steps * queue->cost.evaluations;
    pool_remove(lane->pool, lane->index);
    queue->runs--;
}

// Gives whether there is one.
static bool go_to_next_pass(const Scheduler *scheduler, RunState *run) {
    const Point point = {.parameter = run->parameters, .result = run->results};
    while (++run->pass < scheduler->plan->pass_count) {
        const Queue *queue = entrance_of(scheduler, run->pass);
        double wanted = 1;
        if (queue->system->wanted.evaluate && !run->recorder)
            evaluate(queue->scratch, &queue->system->wanted, &point, &wanted);
        if (wanted != 0) return true;
    }
    return false;
}

static void end_pass(Scheduler *scheduler, Queue *queue, const Lane *lane) {
    RunState *run = lane->run;
    if (!has_failed(run)) reducers_finish(lane);
    leave(queue, lane);
    run->started = false;
    if (has_failed(run) || !go_to_next_pass(scheduler, run)) {
        deliver(scheduler, run);
    } else {
        enqueue(&entrance_of(scheduler, run->pass)->waiting, run);
    }
}

// Each return to the explicit method doubles the evidence that the next change takes.
static void change_method(Scheduler *scheduler, Queue *queue, const Lane *lane) {
    RunState *run = lane->run;
    *lane_slot(lane, RUN_STIFFNESS) = 0;
    *lane_slot(lane, RUN_LOG_ERROR) = 0;
    if (queue->role == METHOD_STIFF) *lane_slot(lane, RUN_STIFFNESS_LIMIT) *= 2;
    *lane_slot(lane, RUN_BREVITY) = 0;
    if (queue->role == METHOD_SHORT) *lane_slot(lane, RUN_BREVITY_LIMIT) *= 2;
    lane_suspend(lane, run->saved);
    leave(queue, lane);
    enqueue(&scheduler->queues[run->pass * METHOD_ROLES + (int)run->next_method].waiting, run);
}

static void admit(Scheduler *scheduler, Queue *queue) {
    if (!queue->pool) {
        Pool *pool = queue->pool = pool_new(
            queue->system, queue->role, lane_ops_for(queue->system->target), queue->scratch,
            scheduler->plan->recorders ? scheduler->plan->recorders->run_count : MOST_LANES);
        pool->probe.running_integral = running_integral;
        queue->room = pool->stepper->takes_one_run ? 1 : pool->capacity;
        queue->cost = pool->stepper->cost(queue->system, pool->method);
    }
    RunState *run = dequeue(&queue->waiting);
    queue->runs++;
    if (run->started) {
        run->steps_on_entry = run->saved[RUN_STEPS];
        pool_add(queue->pool, run, run->saved);
        return;
    }
    run->started = true;
    run->steps_on_entry = 0;
    Lane lane;
    if (!begin_run(queue->pool, run, &lane)) end_pass(scheduler, queue, &lane);
}

// New runs are taken only while no pool has a full load waiting, which bounds the runs in flight.
// Gives whether more could be taken right away.
static bool fill_pools(Scheduler *scheduler) {
    Queue *entrance = entrance_of(scheduler, 0);
    bool backlog = false;
    for (int i = scheduler->queue_count - 1; i >= 0; i--) {
        Queue *queue = &scheduler->queues[i];
        while (queue->waiting.count > 0 && queue->runs < queue->room) {
            admit(scheduler, queue);
        }
        backlog = backlog || queue->waiting.count > 0;
    }
    for (int tries = 0; tries < MOST_LANES; tries++) {
        if (backlog || scheduler->feed_is_dry || entrance->runs == entrance->room) return false;
        take_from_feed(scheduler);
        if (entrance->waiting.count > 0) admit(scheduler, entrance);
    }
    return true;
}

// The fullest pool, since a step costs nearly the same however few of its lanes are in use.
static Queue *choose_queue(Scheduler *scheduler) {
    Queue *best = NULL;
    int best_score = 0;
    for (int i = 0; i < scheduler->queue_count; i++) {
        Queue *queue = &scheduler->queues[i];
        if (queue->runs == 0) continue;
        const bool overdue = ++queue->turns_waited > TURNS_BEFORE_SERVED;
        const int score = overdue                      ? 2 * MOST_LANES
                          : queue->runs == queue->room ? MOST_LANES
                                                       : queue->runs;
        if (score >= best_score) {
            best = queue;
            best_score = score;
        }
    }
    if (best) best->turns_waited = 0;
    return best;
}

static void step_queue(Scheduler *scheduler, Queue *queue) {
    Pool *pool = queue->pool;
    if (queue->runs != pool->batch.count) pool_pack(pool);
    Departures departures = pool_step(pool);
    while (departures.ended) {
        const Lane lane = pool_lane(pool, take_lane(&departures.ended));
        end_pass(scheduler, queue, &lane);
    }
    while (departures.changing) {
        const Lane lane = pool_lane(pool, take_lane(&departures.changing));
        change_method(scheduler, queue, &lane);
    }
}

static void open_queues(Scheduler *scheduler) {
    scheduler->queue_count = METHOD_ROLES * scheduler->plan->pass_count;
    scheduler->queues = ARENA_NEW(&scheduler->arena, Queue, scheduler->queue_count);
    for (int i = 0; i < scheduler->queue_count; i++) {
        const System *system = scheduler->plan->systems[i / METHOD_ROLES];
        Scratch *scratch = i % METHOD_ROLES ? scheduler->queues[i - 1].scratch
                                            : scratch_new(system, &scheduler->arena);
        scheduler->queues[i] = (Queue){.system = system,
                                       .role = (MethodRole)(i % METHOD_ROLES),
                                       .scratch = scratch,
                                       .room = 1};
    }
}

static void close_queues(Scheduler *scheduler) {
    for (int i = 0; i < scheduler->queue_count; i++) {
        const Queue *queue = &scheduler->queues[i];
        if (!queue->pool) continue;
        scheduler->counters.lane_steps += queue->pool->lane_steps;
        scheduler->counters.offered_steps += queue->pool->offered_steps;
        scheduler->counters.operations +=
            queue->pool->lane_steps * (uint64_t)queue->cost.operations;
        if (queue->pool->stepper->destroy) queue->pool->stepper->destroy(queue->pool);
    }
    for (int i = 0; i < scheduler->run_count; i++) {
        text_free(&scheduler->all_runs[i]->failure);
    }
}

static bool may_go_on(const Scheduler *scheduler) {
    const Feed *feed = scheduler->feed;
    underflow_set(UNDERFLOW_GRADUAL);
    const bool going = !feed->keep_going || feed->keep_going(feed->context);
    underflow_set(scheduler->underflow);
    return going;
}

SolverCounters solve_runs(const RunPlan *plan, const Feed *feed) {
    const System *const *systems = plan->systems;
    Scheduler scheduler = {.plan = plan, .feed = feed, .underflow = systems[0]->underflow};
    open_queues(&scheduler);
    underflow_set(scheduler.underflow);
    const int work_of_a_turn = 100 + systems[0]->rates->tape.length;
    for (int work = 0;; work += work_of_a_turn) {
        const bool more = fill_pools(&scheduler);
        Queue *queue = choose_queue(&scheduler);
        bool waiting = false;
        for (int i = 0; !queue && i < scheduler.queue_count; i++) {
            waiting = waiting || scheduler.queues[i].waiting.count > 0;
        }
        if (!queue && !more && !waiting && scheduler.feed_is_dry) break;
        if (queue) step_queue(&scheduler, queue);
        if (work < WORK_BETWEEN_CALLS) continue;
        work = 0;
        if (!may_go_on(&scheduler)) break;
    }
    underflow_set(UNDERFLOW_GRADUAL);
    close_queues(&scheduler);
    scheduler.counters.operations +=
        scheduler.counters.evaluations * (uint64_t)tape_arithmetic(&systems[0]->rates->tape);
    arena_free(&scheduler.arena);
    return scheduler.counters;
}
