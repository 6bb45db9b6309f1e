// The lanes in which one thread advances runs of one system by one method.
#ifndef SWEEP_SOLVE_POOL_H
#define SWEEP_SOLVE_POOL_H

#include "numerics/chebyshev.h"
#include "numerics/nodes.h"
#include "numerics/sparse_lu.h"
#include "solve/measures/roster.h"
#include "solve/run_state.h"
#include "system/system.h"

#include <float.h>

enum {
    MOST_LANES = 64,
    CROSSING_VECTORS = 4, // of the search space, for each switch
    VECTOR_GROUP = 4,     // arrays are padded, so that loops can take this many vectors at once
};

// Crossings this close happen at the same instant: a share of the time, and near 0 of the run.
#define SAME_INSTANT (16 * DBL_EPSILON)
#define LEAST_INSTANT 1e-22

typedef uint64_t LaneSet;
typedef struct LaneOps LaneOps;
typedef struct Stepper Stepper;
typedef struct Lane Lane;

// For work on one run at a time. A thread's pools for a system share it.
typedef struct Scratch {
    Arena *arena;
    void **workspaces; // of the system's functions
    double *record, *states, *integrals, *values;

    Roster roster;
    SparseSystem *newton;
    double *newton_work;
} Scratch;

// The runs in the lanes. Arrays of vectors are laid out as array[vector][slot][lane].
typedef struct Batch {
    RunState *runs[MOST_LANES];
    int count, vectors; // lanes in use, which come first, and the vectors they reach into
    double *record;
    LaneSet active;
    LaneSet stale_slopes, stale_samples; // where those of the last step's end cannot be used
    LaneSet *holds;                      // by event: where its condition does
} Batch;

// The step that each lane is taking.
typedef struct Step {
    Nodes nodes;
    double *begin, *end, *span;
    double *y[MOST_NODES]; // the states at its nodes; the first and last are always there
    double *samples;       // by node, then laid out like the others
    double *error;         // its estimate, squared, as a share of the tolerance
    double *stiffness;     // h*lambda as a share of the explicit method's limit, squared
    double *stage_time;
    double *projected; // for the kernel of the system's constraints

    LaneSet abandoned; // where the method itself has failed, whatever the error
    LaneSet accepted, stuck, finished, due, leaving; // what the step control found
    LaneSet at_instant; // where it is planned to end on an instant that was known
    LaneSet at_event;   // where it ends on a switch that was searched for
    LaneSet at_pole;    // where a divisor passes zero in it
    LaneSet at_edge;    // where it leaves a formula's domain, or enters it
    LaneSet *broken;    // by switch or guard: where its signal may leave its bounds
} Step;

// What happens between two steps.
typedef struct Instant {
    double *time;
    double *values;   // of the function that was last evaluated in lanes
    LaneSet *crossed; // by switch: where it has another mode than before
    LaneSet *turning; // likewise: where an action has sent its signal back
    LaneSet *pending; // by event
    LaneSet acted, ended, any_turning;
    LaneSet doubtful; // where events may be piling up
} Instant;

// What the system has, found once.
typedef struct EventNeeds {
    bool search;     // switches that are searched for
    bool resolution; // signals that a step must resolve
    bool conditions; // events that are no clocks, or requirements
    bool clocks;
    bool nodes; // the inner ones, even of a step that is cut
} EventNeeds;

// Looks at one lane's step at many times at once, a time to each lane of its own.
typedef struct Probe {
    int lane;                // whose frame is loaded; -1 for none
    int level, sampled_lane; // whose samples at `times` are at hand; level -1 for none
    const Excerpt *excerpt;  // if set, only its states are interpolated, and its sample is at hand
    const Excerpt *vector_excerpt; // the same while a vector is interpolated
    int vectors;
    double *frame, *times, *states, *samples;
    double *running; // integrals, by level and observer
    // A signal may contain integrals of others, which are found by probing in turn.
    void (*running_integral)(const Lane *lane, const Observer *observer, const double *times,
                             double *values);
    const Chebyshev *chebyshev;
} Probe;

typedef struct Pool {
    const System *system;
    MethodRole role;
    const Method *method;
    const Stepper *stepper;
    const LaneOps *ops;
    int width, capacity;
    int size, record_size, sample_count;
    int block; // vectors in an array of states

    Batch batch;
    Step step;
    Instant instant;
    EventNeeds needs;
    Probe probe;
    double *search_space; // for locating crossings in lanes
    int *flagged;         // likewise
    void *workspace;      // the stepper's own
    double *registers;    // for kernels
    Scratch *scratch;
    uint64_t lane_steps, offered_steps;
} Pool;

// One lane of a pool.
struct Lane {
    Pool *pool;
    int index;
    int vector, place;
    double *record;
    RunState *run;
};

#define POOL_INLINE static inline __attribute__((unused))

POOL_INLINE Lane pool_lane(Pool *pool, int index) {
    const int vector = index >> __builtin_ctz((unsigned)pool->width);
    const int place = index & (pool->width - 1);
    return (Lane){pool,
                  index,
                  vector,
                  place,
                  pool->batch.record + vector * pool->record_size * pool->width + place,
                  pool->batch.runs[index]};
}

POOL_INLINE double *lane_slot(const Lane *lane, int slot) {
    return &lane->record[slot * lane->pool->width];
}

// An entry of any array that has `stride` slots to a vector.
POOL_INLINE double *lane_entry(const Lane *lane, double *array, int stride, int slot) {
    return &array[(lane->vector * stride + slot) * lane->pool->width + lane->place];
}

POOL_INLINE double *lane_state(const Lane *lane, int node, int state) {
    return lane_entry(lane, lane->pool->step.y[node], lane->pool->size, state);
}

POOL_INLINE double *lane_place(const Lane *lane, StatePlace place) {
    return place.held ? lane_slot(lane, place.index) : lane_state(lane, 0, place.index);
}

POOL_INLINE double *pool_samples(const Pool *pool, int node) {
    return pool->step.samples + node * pool->capacity * pool->sample_count;
}

POOL_INLINE double *lane_sample(const Lane *lane, int node, int sample) {
    return lane_entry(lane, pool_samples(lane->pool, node), lane->pool->sample_count, sample);
}

// Of a switch.
POOL_INLINE double *lane_mode(const Lane *lane, int index) {
    return lane_slot(lane, lane->pool->system->record.first_mode + index);
}

// NULL if the sample has none.
POOL_INLINE const Excerpt *pool_excerpt(const Pool *pool, int sample) {
    const SamplePlan *plan = &pool->system->samples;
    return sample < plan->excerpt_count && plan->excerpts[sample].kernel ? &plan->excerpts[sample]
                                                                         : NULL;
}

// Of the function that was last evaluated in lanes, which has `count` values.
POOL_INLINE double lane_result(const Lane *lane, int count, int index) {
    return *lane_entry(lane, lane->pool->instant.values, count, index);
}

POOL_INLINE LaneSet lane_bit(int index) {
    return (LaneSet)1 << (unsigned)index;
}

POOL_INLINE LaneSet first_lanes(int count) {
    return count < MOST_LANES ? lane_bit(count) - 1 : ~(LaneSet)0;
}

// Of a set that is not empty.
POOL_INLINE int lowest_lane(LaneSet set) {
    return __builtin_ctzll(set);
}

// Removes that lane, and gives it.
POOL_INLINE int take_lane(LaneSet *set) {
    const int index = lowest_lane(*set);
    *set &= *set - 1;
    return index;
}

Scratch *scratch_new(const System *system, Arena *arena);
Pool *pool_new(const System *system, MethodRole role, const LaneOps *ops, Scratch *scratch,
               int most_runs);
// The `block` that such a pool has.
int pool_block(const System *system, MethodRole role, const LaneOps *ops, int most_runs);
// An array with `slots` for each lane.
double *pool_array(const Pool *pool, int slots);
// `count` arrays of states, a block apart.
double *pool_blocks(const Pool *pool, int count);

// Puts a record and its states, which follow it, into the next free lane.
Lane pool_add(Pool *pool, RunState *run, const double *record_and_states);
// Leaves a gap, for the next run to fill.
void pool_remove(Pool *pool, int index);
// Closes the gaps that remain. A pool must be packed to take a step.
void pool_pack(Pool *pool);
void lane_save(const Lane *lane, double *record_and_states);
// Likewise for a run that will go on in another lane.
void lane_suspend(const Lane *lane, double *record_and_states);
// After a change of a lane's time, states or modes from outside the step.
void lane_disturb(const Lane *lane);

// The lane's present moment. Valid until the next call.
Point lane_point(const Lane *lane);
void evaluate(Scratch *scratch, const RunFunction *function, const Point *point, double *values);
// Of a function that has one.
double lane_value(const Lane *lane, const RunFunction *function, const Point *point);
// How fast a switch's signal changes.
double lane_switch_rate(const Lane *lane, int index, const Point *point);

#endif
