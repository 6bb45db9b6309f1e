// How runs reach the solver, and how their solutions come back.
#ifndef SWEEP_SYSTEM_FEED_H
#define SWEEP_SYSTEM_FEED_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Solution {
    uint64_t tag;
    const double *parameters; // SI, one for each axis
    const double *results;    // for the RESULT leaves; all missing after a failure
    const char *failure;      // why the run could not be solved, or NULL
    uint64_t steps;           // rejected ones and all passes included
    uint64_t stiff_steps;     // those of them that an implicit method took
    uint64_t evaluations;
    bool was_let_off; // some step missed the tolerance, which rounding put out of its reach
} Solution;

// Where a thread gets its runs and leaves its solutions. Runs finish in any order.
typedef struct Feed {
    // Fills in the next run's parameters (SI) and a tag, or returns false if none is ready now.
    // It is asked again after each solution, so a search can propose more.
    bool (*next)(void *context, double *parameters, uint64_t *tag);
    // The solution is valid during the call only.
    void (*done)(void *context, const Solution *solution);
    // Optional. Called every few milliseconds; false abandons the runs in flight.
    bool (*keep_going)(void *context);
    void *context;
    // Optional. Fills in results that are known beforehand, of the run that `next` has just given.
    // Gives NULL, or why that run fails.
    const char *(*prepare)(void *context, double *results);
} Feed;

typedef struct SolverCounters {
    uint64_t lane_steps;    // taken by runs, rejected ones included
    uint64_t offered_steps; // the same with idle lanes counted
    uint64_t evaluations;
    uint64_t operations; // in evaluations and stage sums; a multiply-add is two
} SolverCounters;

// A few runs that are known beforehand. Their tags count from 0.
typedef struct RunList {
    const double *parameters; // one run after another
    int run_count, parameter_count, result_count;
    Arena *arena;
    Solution *solutions; // by tag, in the arena
    int given;
} RunList;

Feed feed_of_list(RunList *list);

#endif
