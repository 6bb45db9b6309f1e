// The lanes in which one thread advances runs of one problem by one method.
#ifndef SWEEP_SOLVE_POOL_H
#define SWEEP_SOLVE_POOL_H

#include "expr/evaluate.h"
#include "solve/job.h"
#include "solve/nodes.h"
#include "solve/problem.h"
#include "solve/sparse_system.h"

enum {
    MOST_LANES = 32,
    VECTOR_GROUP = 4, // arrays are padded, so that loops can take this many vectors at once
    PROBE_POINTS = 16,
};

typedef uint32_t LaneSet;

// A linear combination of stages, without its zeros.
typedef struct Combination {
    int count;
    int offset[MOST_STAGES]; // in vectors, from the first stage
    double weight[MOST_STAGES];
    // While the stages are at hand, they may also be summed for the next combination, into here.
    int ahead_offset; // 0 if they are not
    double ahead_weight[MOST_STAGES];
} Combination;

typedef struct LaneOps LaneOps;
typedef struct Chebyshev Chebyshev;
typedef struct GslState GslState;
typedef struct DenseSystem DenseSystem;

// The formulas that are evaluated for one run at a time. A thread's pools for a problem share them.
typedef struct Formulas {
    Arena *arena;
    Evaluator *beginning;   // the record, then the states
    Evaluator *conditions;  // of events, then requirements
    Evaluator *constraints; // algebraic rows, then their slopes
    Evaluator **actions;    // by event; like those below, made when first needed
    Evaluator **signals;    // by watch
    Evaluator **switch_rates;
    Evaluator *rates;
    Evaluator **firing_numbers;                   // by watch, for its two edges
    double *record, *states, *integrals, *values; // working space
    double *modes_before;                         // by switch: before the present cut
    bool *pending;                                // by event
    SparseSystem *newton;
    double *newton_work;
} Formulas;

// Looks at one lane's step at many times at once, a time to each lane of its own.
typedef struct Probe {
    int lane; // whose frame is loaded; -1 for none
    int vectors;
    double *frame, *times, *states, *samples;
    double *running;    // integrals, by level and watch
    double from, until; // the stretch whose samples are at hand, at `level`; -1 for none
    int level;
    const Chebyshev *chebyshev;
} Probe;

// Arrays of vectors are laid out as array[vector][slot][lane].
typedef struct Pool {
    const Problem *problem;
    const Method *method;
    const LaneOps *ops;
    Formulas *formulas;
    Nodes nodes;
    int width, capacity;
    int count, vectors; // lanes in use, which come first, and the vectors they reach into
    int size, record_size, sample_count;
    int block; // vectors in an array of states
    Job *jobs[MOST_LANES];

    double *record;
    double *y[MOST_NODES]; // the states at the step's nodes; the first and last are always there
    double *samples;       // by node, then laid out like the others
    double *begin, *end, *span; // of the step being taken
    double *error;              // its estimate, squared, as a share of the tolerance
    double *misfit;             // h*lambda as a share of the explicit method's limit, squared
    double *stage_time;
    double *spans; // `span` again for every state
    double *stages, *work[3];
    double *series;
    double *matrix, *factors, *scratch;
    Combination *combinations;
    GslState *gsl;
    DenseSystem *dense[MOST_LANES];
    Probe probe;

    LaneSet active;
    LaneSet stale_slopes, stale_samples; // where those of the last step's end cannot be used
    LaneSet accepted, stuck, finished, due, leaving; // what the step control found
    LaneSet cut;                                     // where a switch ends the step early
    LaneSet unconverged; // where the method itself has failed, whatever the error
    LaneSet poor_pivots;
    LaneSet *broken; // by guard: where a measure's signal jumps within the step
    uint64_t lane_steps, offered_steps;
} Pool;

// One lane of a pool.
typedef struct Lane {
    Pool *pool;
    int index;
    int vector, place;
    double *record;
    Job *job;
} Lane;

#define POOL_INLINE static inline __attribute__((unused))

POOL_INLINE Lane pool_lane(Pool *pool, int index) {
    const int vector = index >> __builtin_ctz((unsigned)pool->width);
    const int place = index & (pool->width - 1);
    return (Lane){pool,
                  index,
                  vector,
                  place,
                  pool->record + vector * pool->record_size * pool->width + place,
                  pool->jobs[index]};
}

POOL_INLINE double *lane_slot(const Lane *lane, int slot) {
    return &lane->record[slot * lane->pool->width];
}

// An entry of any array that has `stride` slots to a vector.
POOL_INLINE double *lane_entry(const Lane *lane, double *array, int stride, int slot) {
    return &array[(lane->vector * stride + slot) * lane->pool->width + lane->place];
}

POOL_INLINE double *lane_state(const Lane *lane, int node, int state) {
    return lane_entry(lane, lane->pool->y[node], lane->pool->size, state);
}

POOL_INLINE double *pool_samples(const Pool *pool, int node) {
    return pool->samples + node * pool->capacity * pool->sample_count;
}

POOL_INLINE double *lane_sample(const Lane *lane, int node, int sample) {
    return lane_entry(lane, pool_samples(lane->pool, node), lane->pool->sample_count, sample);
}

// Of a switch.
POOL_INLINE double *lane_mode(const Lane *lane, int index) {
    return lane_slot(lane, lane->pool->problem->guards.first_mode + index);
}

POOL_INLINE LaneSet lane_bit(int index) {
    return (LaneSet)1 << (unsigned)index;
}

// Removes the lowest lane from a set that is not empty, and gives it.
POOL_INLINE int take_lane(LaneSet *set) {
    const int index = __builtin_ctz(*set);
    *set &= *set - 1;
    return index;
}

Formulas *formulas_new(const Problem *problem, Arena *arena);
Pool *pool_new(const Problem *problem, const Method *method, Formulas *formulas, int most_runs);
// The `block` that such a pool has.
int pool_block(const Problem *problem, const Method *method, int most_runs);
void pool_close(Pool *pool);

// Puts a record and its states, which follow it, into the next free lane.
Lane pool_add(Pool *pool, Job *job, const double *record_and_states);
// Leaves a gap, for the next run to fill.
void pool_remove(Pool *pool, int index);
// Closes the gaps that remain. A pool must be packed to take a step.
void pool_pack(Pool *pool);
void lane_save(const Lane *lane, double *record_and_states);
// After a change of a lane's time, states or modes from outside the step.
void lane_disturb(const Lane *lane);

// The lane's present moment, for formulas. Valid until the next call.
Leaves lane_leaves(const Lane *lane);
// Evaluates `roots` through `*evaluator`, which is made if it is NULL.
void lane_evaluate(const Lane *lane, Evaluator **evaluator, const ExprId *roots, int count,
                   const Leaves *leaves, double *values);
// How fast a switch's signal changes.
double lane_switch_rate(const Lane *lane, int index, const Leaves *leaves);

#endif
