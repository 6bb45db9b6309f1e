#include "solve/pool.h"

#include "solve/chebyshev.h"
#include "solve/gsl_stepper.h"
#include "solve/lane_ops.h"
#include "solve/stiff_step.h"

// A pool that overflows the first-level cache runs with fewer lanes. A second vector hides enough
// waiting to be kept for as long as one alone fits.
enum { CACHE_BYTES = 48 * 1024 };

static int larger(int a, int b) {
    return a > b ? a : b;
}

static Evaluator *joined(const Graph *graph, Arena *arena, ExprList first, ExprList second) {
    ExprId *roots = ARENA_NEW(arena, ExprId, first.count + second.count);
    for (int i = 0; i < first.count + second.count; i++) {
        roots[i] = i < first.count ? first.ids[i] : second.ids[i - first.count];
    }
    return evaluator_new(graph, arena, roots, first.count + second.count);
}

Formulas *formulas_new(const Problem *problem, Arena *arena) {
    const Model *model = problem->model;
    ExprList conditions = {0};
    ExprList constraints = {0};
    ExprList slopes = {0};
    int most_values = model->event_count + model->requirement_count + model->state_count + 1;
    for (int i = 0; i < model->event_count; i++) {
        *ARENA_PUSH(arena, conditions.ids, conditions.count) = problem->triggers[i].condition;
        most_values = larger(most_values, model->events[i].action_count);
    }
    for (int i = 0; i < problem->algebraic_count; i++) {
        *ARENA_PUSH(arena, constraints.ids, constraints.count) =
            problem->rates[problem->algebraic[i]];
    }
    for (int i = 0; i < problem->constraint_slopes.count; i++) {
        *ARENA_PUSH(arena, slopes.ids, slopes.count) = problem->constraint_slopes.entries[i].value;
    }
    const Graph *graph = problem->graph;
    const ExprList record = {.ids = problem->frame.contents, .count = problem->frame.size};
    Formulas *formulas = ARENA_NEW(arena, Formulas, 1);
    *formulas = (Formulas){
        .arena = arena,
        .beginning = joined(graph, arena, record,
                            (ExprList){.ids = problem->initial_states, .count = problem->size}),
        .conditions =
            joined(graph, arena, conditions,
                   (ExprList){.ids = problem->requirements, .count = model->requirement_count}),
        .constraints = joined(graph, arena, constraints, slopes),
        .actions = ARENA_NEW(arena, Evaluator *, model->event_count),
        .signals = ARENA_NEW(arena, Evaluator *, problem->watch_count),
        .switch_rates = ARENA_NEW(arena, Evaluator *, problem->switch_count),
        .firing_numbers = ARENA_NEW(arena, Evaluator *, 2 * problem->watch_count),
        .record = ARENA_NEW(arena, double, record.count + problem->size),
        .states = ARENA_NEW(arena, double, problem->size),
        .integrals = ARENA_NEW(arena, double, problem->study->reducer_count),
        .values = ARENA_NEW(arena, double, most_values),
        .modes_before = ARENA_NEW(arena, double, problem->switch_count),
        .pending = ARENA_NEW(arena, bool, model->event_count),
    };
    return formulas;
}

static int stage_count(const Method *method) {
    if (method->rosenbrock) return method->rosenbrock->stages + 1;
    return method->tableau ? method->tableau->stages + 2 : 2;
}

static int choose_capacity(const Problem *problem, const Method *method, int most_runs) {
    if (method->family == FAMILY_GSL) return problem->target->width;
    const int stages = method->tableau ? method->tableau->step_stages : stage_count(method);
    const int slots = problem->kernel_slots + problem->size * (stages + 4) +
                      problem->sample_count * method->nodes +
                      (method->rosenbrock ? 2 * problem->jacobian.outputs : 0);
    const int width = problem->target->width;
    const int lane_bytes = slots * (int)sizeof(double);
    const int fewest = width * lane_bytes > CACHE_BYTES ? width : 2 * width;
    int lanes = MOST_LANES;
    while (lanes > width &&
           (lanes / 2 >= most_runs || (lanes > fewest && lanes * lane_bytes > CACHE_BYTES))) {
        lanes /= 2;
    }
    return lanes;
}

int pool_block(const Problem *problem, const Method *method, int most_runs) {
    const int count = choose_capacity(problem, method, most_runs) / problem->target->width;
    return (count * problem->size + VECTOR_GROUP - 1) / VECTOR_GROUP * VECTOR_GROUP;
}

static double *vectors(const Pool *pool, int count) {
    // The extra ones pad the last group, and make the arena align the block.
    return ARENA_NEW(pool->formulas->arena, double,
                     (size_t)(count + VECTOR_GROUP) * (size_t)pool->width);
}

// In vectors. Its arrays also serve to sample all lanes at three places.
static int probe_room(const Pool *pool) {
    return larger(PROBE_POINTS / pool->width, 3);
}

static void make_probe(Pool *pool) {
    Probe *probe = &pool->probe;
    probe->lane = -1;
    probe->vectors = PROBE_POINTS / pool->width;
    probe->frame = vectors(pool, pool->problem->kernel_slots);
    probe->times = vectors(pool, probe_room(pool));
    probe->states = vectors(pool, probe_room(pool) * pool->size);
    probe->samples = vectors(pool, probe_room(pool) * pool->sample_count);
    probe->running =
        ARENA_NEW(pool->formulas->arena, double,
                  pool->problem->level_count * pool->problem->watch_count * PROBE_POINTS);
    if (pool->sample_count > 0) probe->chebyshev = chebyshev_new(pool->formulas->arena);
}

Pool *pool_new(const Problem *problem, const Method *method, Formulas *formulas, int most_runs) {
    Arena *arena = formulas->arena;
    Pool *pool = ARENA_NEW(arena, Pool, 1);
    *pool = (Pool){.problem = problem,
                   .method = method,
                   .ops = lane_ops_for(problem->target),
                   .formulas = formulas,
                   .nodes = nodes_make(method->nodes),
                   .width = problem->target->width,
                   .capacity = choose_capacity(problem, method, most_runs),
                   .size = problem->size,
                   .record_size = problem->frame.size,
                   .sample_count = problem->sample_count};
    const int count = pool->capacity / pool->width;
    pool->block = pool_block(problem, method, most_runs);
    pool->record = vectors(pool, count * pool->record_size);
    for (int node = 0; node < method->nodes; node++) {
        pool->y[node] = vectors(pool, pool->block);
    }
    pool->samples = vectors(pool, method->nodes * count * pool->sample_count);
    double **rows[] = {&pool->begin, &pool->end,    &pool->span,
                       &pool->error, &pool->misfit, &pool->stage_time};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        *rows[i] = vectors(pool, count);
    }
    pool->spans = vectors(pool, pool->block);
    pool->stages = vectors(pool, (stage_count(method) + (method->rosenbrock ? STIFF_STAGES : 0)) *
                                     pool->block);
    for (size_t i = 0; i < sizeof pool->work / sizeof *pool->work; i++) {
        pool->work[i] = vectors(pool, pool->block);
    }
    if (method->needs_jacobian) {
        pool->matrix = vectors(pool, count * problem->jacobian.outputs);
        pool->factors = vectors(pool, count * problem->jacobian.outputs);
    }
    if (method->family == FAMILY_TAYLOR) {
        pool->series = vectors(pool, count * (method->order + 1) * problem->series.row_size);
    }
    make_probe(pool);
    pool->scratch = vectors(pool, larger(count, probe_room(pool)) * problem->most_scratch);
    pool->broken = ARENA_NEW(arena, LaneSet, problem->guards.count);
    const Stepper *stepper = pool->ops->steppers[method->family];
    if (stepper->prepare) stepper->prepare(pool);
    return pool;
}

void pool_close(Pool *pool) {
    if (pool) gsl_stepper_close(pool);
}

static void set_count(Pool *pool, int count) {
    pool->count = count;
    pool->vectors = (count + pool->width - 1) >> __builtin_ctz((unsigned)pool->width);
    pool->active = (LaneSet)(((uint64_t)1 << (unsigned)count) - 1);
}

void lane_disturb(const Lane *lane) {
    lane->pool->stale_slopes |= lane_bit(lane->index);
    lane->pool->stale_samples |= lane_bit(lane->index);
    lane->pool->probe.lane = -1;
}

static Lane load(Pool *pool, int index, Job *job, const double *record_and_states) {
    pool->jobs[index] = job;
    const Lane lane = pool_lane(pool, index);
    const int width = pool->width;
    for (int i = 0; i < pool->record_size; i++) {
        lane.record[i * width] = record_and_states[i];
    }
    double *states = lane_state(&lane, 0, 0);
    for (int i = 0; i < pool->size; i++) {
        states[i * width] = record_and_states[pool->record_size + i];
    }
    lane_disturb(&lane);
    return lane;
}

Lane pool_add(Pool *pool, Job *job, const double *record_and_states) {
    const int index = __builtin_ctz(~pool->active);
    const LaneSet active = pool->active | lane_bit(index);
    if (index >= pool->count) set_count(pool, index + 1);
    pool->active = active;
    return load(pool, index, job, record_and_states);
}

void pool_remove(Pool *pool, int index) {
    pool->active &= ~lane_bit(index);
}

void pool_pack(Pool *pool) {
    const int count = __builtin_popcount(pool->active);
    for (LaneSet stragglers =
             (LaneSet)((uint64_t)pool->active >> (unsigned)count << (unsigned)count);
         stragglers;) {
        const Lane lane = pool_lane(pool, take_lane(&stragglers));
        lane_save(&lane, pool->formulas->record);
        pool_add(pool, lane.job, pool->formulas->record);
    }
    set_count(pool, count);
}

void lane_save(const Lane *lane, double *record_and_states) {
    const Pool *pool = lane->pool;
    for (int i = 0; i < pool->record_size; i++) {
        record_and_states[i] = *lane_slot(lane, i);
    }
    for (int i = 0; i < pool->size; i++) {
        record_and_states[pool->record_size + i] = *lane_state(lane, 0, i);
    }
}

Leaves lane_leaves(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    Formulas *formulas = lane->pool->formulas;
    for (int i = RUN_SLOTS; i < problem->guards.first_mode + problem->switch_count; i++) {
        formulas->record[i] = *lane_slot(lane, i);
    }
    for (int i = 0; i < problem->size; i++) {
        formulas->states[i] = *lane_state(lane, 0, i);
    }
    for (int i = 0; i < problem->watch_count; i++) {
        const Watch *watch = &problem->watches[i];
        if (watch->running < 0) continue;
        formulas->integrals[watch->reducer - problem->study->reducers] =
            *lane_slot(lane, watch->tally + TALLY_VALUE);
    }
    return (Leaves){.parameter = lane->job->parameters,
                    .result = lane->job->results,
                    .time = *lane_slot(lane, RUN_TIME),
                    .state = formulas->states,
                    .integral = formulas->integrals,
                    .mode = formulas->record};
}

void lane_evaluate(const Lane *lane, Evaluator **evaluator, const ExprId *roots, int count,
                   const Leaves *leaves, double *values) {
    if (!*evaluator)
        *evaluator =
            evaluator_new(lane->pool->problem->graph, lane->pool->formulas->arena, roots, count);
    evaluator_run(*evaluator, leaves, values);
}

double lane_switch_rate(const Lane *lane, int index, const Leaves *leaves) {
    double rate = 0;
    lane_evaluate(lane, &lane->pool->formulas->switch_rates[index],
                  &lane->pool->problem->guards.items[index].rate, 1, leaves, &rate);
    return rate;
}
