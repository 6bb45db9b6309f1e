#include "solve/pool.h"

#include "solve/lane_ops.h"

#include <assert.h>

// A pool that overflows the first-level cache runs with fewer lanes. A second vector hides enough
// waiting to be kept for as long as the stages of one alone fit; samples are used only once.
enum { CACHE_BYTES = 48 * 1024 };
// More or fewer are up to a fifth slower, but the many short loops of an instant gain from more.
enum { USUAL_LANES = 32 };

static int larger(int a, int b) {
    return a > b ? a : b;
}

static int most_values(const System *system) {
    int most = system->event_count + system->requirement_count + system->place_count + 1;
    most = larger(most, system->timed_count + 1);
    most = larger(most, CONTACT_VALUES * system->contact_count);
    for (int i = 0; i < system->event_count; i++) {
        most = larger(most, system->events[i].action_count);
    }
    return most;
}

Scratch *scratch_new(const System *system, Arena *arena) {
    Scratch *scratch = ARENA_NEW(arena, Scratch, 1);
    *scratch = (Scratch){
        .arena = arena,
        .roster = roster_new(system, arena),
        .workspaces = ARENA_NEW(arena, void *, system->function_count),
        .record = ARENA_NEW(arena, double, system->record.size + system->size),
        .states = ARENA_NEW(arena, double, system->size),
        .integrals = ARENA_NEW(arena, double, system->integral_count),
        .values = ARENA_NEW(arena, double, most_values(system)),
    };
    return scratch;
}

static int choose_capacity(const System *system, const Method *method, const LaneOps *ops,
                           int most_runs) {
    const Stepper *stepper = ops->steppers[method->family];
    if (stepper->takes_one_run) return system->target->width;
    const int width = system->target->width;
    const int stepping_bytes =
        (system->record.kernel_slots + stepper->cost(system, method).slots) * (int)sizeof(double);
    const int lane_bytes =
        stepping_bytes + system->samples.count * method->nodes * (int)sizeof(double);
    const int fewest = width * stepping_bytes > CACHE_BYTES ? width : 2 * width;
    const bool has_instants = system->event_count + system->switch_count > 0;
    int lanes = has_instants ? larger(USUAL_LANES, 8 * width) : USUAL_LANES;
    while (lanes > width &&
           (lanes / 2 >= most_runs || (lanes > fewest && lanes * lane_bytes > CACHE_BYTES))) {
        lanes /= 2;
    }
    return lanes;
}

int pool_block(const System *system, MethodRole role, const LaneOps *ops, int most_runs) {
    const int count =
        choose_capacity(system, system->methods[role], ops, most_runs) / system->target->width;
    return (count * system->size + VECTOR_GROUP - 1) / VECTOR_GROUP * VECTOR_GROUP;
}

static double *vectors(const Pool *pool, int count) {
    // The extra ones pad the last group, and make the arena align the block.
    return ARENA_NEW(pool->scratch->arena, double,
                     (size_t)(count + VECTOR_GROUP) * (size_t)pool->width);
}

double *pool_array(const Pool *pool, int slots) {
    return vectors(pool, pool->capacity / pool->width * slots);
}

double *pool_blocks(const Pool *pool, int count) {
    return vectors(pool, count * pool->block);
}

// In vectors. Its arrays also serve to sample all lanes at four places.
static int probe_room(const Pool *pool) {
    return larger(PIECE_POINTS / pool->width, 4);
}

static void make_probe(Pool *pool) {
    Probe *probe = &pool->probe;
    probe->lane = -1;
    probe->vectors = PIECE_POINTS / pool->width;
    probe->frame = vectors(pool, pool->system->record.kernel_slots);
    probe->times = vectors(pool, probe_room(pool));
    probe->states = vectors(pool, probe_room(pool) * pool->size);
    probe->samples = vectors(pool, probe_room(pool) * pool->sample_count);
    probe->running = ARENA_NEW(pool->scratch->arena, double,
                               pool->system->samples.level_count *
                                   pool->scratch->roster.running.count * PIECE_POINTS);
    if (pool->sample_count > 0) probe->chebyshev = chebyshev_new(pool->scratch->arena);
}

static EventNeeds needs_of(const System *system) {
    EventNeeds needs = {.conditions = system->requirement_count > 0};
    for (int i = 0; i < system->switch_count; i++) {
        const Switch *own = &system->switches[i];
        if (own->role != ROLE_TIMED)
            *(own->role >= ROLE_DISTANCE ? &needs.resolution : &needs.search) = true;
        needs.nodes = needs.nodes || own->is_divisor;
    }
    for (int i = 0; i < system->event_count; i++) {
        *(system->events[i].clock ? &needs.clocks : &needs.conditions) = true;
    }
    for (int i = 0; i < system->observer_count; i++) {
        const Observer *observer = &system->observers[i];
        needs.nodes = needs.nodes || observer->channel.sample >= 0;
    }
    return needs;
}

static void make_room_for_events(Pool *pool) {
    const System *system = pool->system;
    Arena *arena = pool->scratch->arena;
    pool->needs = needs_of(system);
    pool->batch.holds = ARENA_NEW(arena, LaneSet, system->event_count);
    pool->instant = (Instant){pool_array(pool, 1), pool_array(pool, most_values(system)),
                              ARENA_NEW(arena, LaneSet, system->switch_count),
                              ARENA_NEW(arena, LaneSet, system->switch_count),
                              .pending = ARENA_NEW(arena, LaneSet, system->event_count)};
    pool->flagged = ARENA_NEW(arena, int, system->switch_count + 1);
    if (pool->needs.search)
        pool->search_space =
            vectors(pool, larger(CROSSING_VECTORS * system->switch_count, MOST_NODES * pool->size));
}

Pool *pool_new(const System *system, MethodRole role, const LaneOps *ops, Scratch *scratch,
               int most_runs) {
    const Method *method = system->methods[role];
    assert(system->rates &&
           system->record.size >= system->record.first_mode + system->switch_count);
    assert(!method->needs_jacobian || system->jacobian.kernel);
    assert(!method->needs_series ||
           (role == METHOD_SHORT ? system->short_series : system->series).kernel);
    Pool *pool = ARENA_NEW(scratch->arena, Pool, 1);
    *pool = (Pool){.system = system,
                   .role = role,
                   .method = method,
                   .stepper = ops->steppers[method->family],
                   .ops = ops,
                   .width = system->target->width,
                   .capacity = choose_capacity(system, method, ops, most_runs),
                   .size = system->size,
                   .record_size = system->record.size,
                   .sample_count = system->samples.count,
                   .block = pool_block(system, role, ops, most_runs),
                   .scratch = scratch};
    pool->batch.record = pool_array(pool, pool->record_size);
    Step *step = &pool->step;
    step->nodes = nodes_make(method->nodes);
    for (int node = 0; node < method->nodes; node++) {
        step->y[node] = pool_blocks(pool, 1);
    }
    step->samples = pool_array(pool, method->nodes * pool->sample_count);
    double **rows[] = {&step->begin, &step->end,       &step->span,
                       &step->error, &step->stiffness, &step->stage_time};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        *rows[i] = pool_array(pool, 1);
    }
    step->projected = pool_array(pool, system->constraints.count + 1);
    step->broken = ARENA_NEW(scratch->arena, LaneSet, system->guard_count);
    pool->stepper->create(pool);
    make_probe(pool);
    make_room_for_events(pool);
    pool->registers = vectors(pool, larger(pool->capacity / pool->width, probe_room(pool)) *
                                        system->most_registers);
    return pool;
}

static void set_count(Pool *pool, int count) {
    pool->batch.count = count;
    pool->batch.vectors = (count + pool->width - 1) >> __builtin_ctz((unsigned)pool->width);
    pool->batch.active = first_lanes(count);
}

void lane_disturb(const Lane *lane) {
    lane->pool->batch.stale_slopes |= lane_bit(lane->index);
    lane->pool->batch.stale_samples |= lane_bit(lane->index);
    lane->pool->probe.lane = lane->pool->probe.level = -1;
}

static Lane load(Pool *pool, int index, RunState *run, const double *record_and_states) {
    pool->batch.runs[index] = run;
    const Lane lane = pool_lane(pool, index);
    const int width = pool->width;
    for (int i = 0; i < pool->record_size; i++) {
        lane.record[i * width] = record_and_states[i];
    }
    double *states = lane_state(&lane, 0, 0);
    for (int i = 0; i < pool->size; i++) {
        states[i * width] = record_and_states[pool->record_size + i];
    }
    for (int i = 0; i < pool->system->event_count; i++) {
        pool->batch.holds[i] =
            (pool->batch.holds[i] & ~lane_bit(index)) | (run->holds[i] ? lane_bit(index) : 0);
    }
    lane_disturb(&lane);
    return lane;
}

Lane pool_add(Pool *pool, RunState *run, const double *record_and_states) {
    const int index = lowest_lane(~pool->batch.active);
    assert(index < pool->capacity);
    const LaneSet active = pool->batch.active | lane_bit(index);
    if (index >= pool->batch.count) set_count(pool, index + 1);
    pool->batch.active = active;
    return load(pool, index, run, record_and_states);
}

void pool_remove(Pool *pool, int index) {
    pool->batch.active &= ~lane_bit(index);
}

void pool_pack(Pool *pool) {
    const int count = __builtin_popcountll(pool->batch.active);
    for (LaneSet stragglers = pool->batch.active & ~first_lanes(count); stragglers;) {
        const Lane lane = pool_lane(pool, take_lane(&stragglers));
        lane_suspend(&lane, pool->scratch->record);
        pool_add(pool, lane.run, pool->scratch->record);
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

void lane_suspend(const Lane *lane, double *record_and_states) {
    lane_save(lane, record_and_states);
    for (int i = 0; i < lane->pool->system->event_count; i++) {
        lane->run->holds[i] = lane->pool->batch.holds[i] & lane_bit(lane->index);
    }
}

Point lane_point(const Lane *lane) {
    const System *system = lane->pool->system;
    Scratch *scratch = lane->pool->scratch;
    for (int i = RUN_SLOTS; i < system->record.first_mode + system->switch_count; i++) {
        scratch->record[i] = *lane_slot(lane, i);
    }
    for (int i = 0; i < system->size; i++) {
        scratch->states[i] = *lane_state(lane, 0, i);
    }
    for (int i = 0; i < scratch->roster.running.count; i++) {
        const Observer *observer = scratch->roster.running.items[i];
        scratch->integrals[observer->integral] =
            *lane_slot(lane, observer->accumulator + ACC_VALUE);
    }
    return (Point){.parameter = lane->run->parameters,
                   .result = lane->run->results,
                   .time = *lane_slot(lane, RUN_TIME),
                   .state = scratch->states,
                   .integral = scratch->integrals,
                   .record = scratch->record};
}

void evaluate(Scratch *scratch, const RunFunction *function, const Point *point, double *values) {
    function->evaluate(function->plan, &scratch->workspaces[function->index], scratch->arena, point,
                       values);
}

double lane_value(const Lane *lane, const RunFunction *function, const Point *point) {
    double value = 0;
    evaluate(lane->pool->scratch, function, point, &value);
    return value;
}

double lane_switch_rate(const Lane *lane, int index, const Point *point) {
    return lane_value(lane, &lane->pool->system->switches[index].rate, point);
}
