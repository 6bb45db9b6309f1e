// Values that are needed for one run at a time: at its start, at an event, for a note.
#ifndef SWEEP_SYSTEM_FUNCTION_H
#define SWEEP_SYSTEM_FUNCTION_H

#include "base/arena.h"

// A moment of a run.
typedef struct Point {
    const double *parameter, *result;
    double time;
    const double *state;
    const double *integral; // the running ones, by `Observer.integral`
    const double *record;   // as far as the held states and the modes
    unsigned shake;         // if not 0, the seed of an error of some ulps in each operation
} Point;

typedef struct RunFunction {
    // `*workspace` is the calling thread's. It is NULL until the function makes one in `arena`.
    void (*evaluate)(const void *plan, void **workspace, Arena *arena, const Point *point,
                     double *values);
    const void *plan;
    int index;             // of its workspace; below the system's `function_count`
    struct Kernel *kernel; // the same for many runs at once; may be NULL
} RunFunction;

#endif
