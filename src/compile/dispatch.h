// The runs of a study with several shapes, each taken to the solver of its own.
#ifndef SWEEP_COMPILE_DISPATCH_H
#define SWEEP_COMPILE_DISPATCH_H

#include "compile/solver.h"
#include "study/shapes.h"

// What is done with the runs of one shape. Each gives NULL, or why it could not begin.
typedef struct ShapeSolvers {
    const char *(*run)(void *context, int shape, const Feed *feed);
    const char *(*trace)(void *context, int shape, const TraceRequest *request, int run_count,
                         Arena *arena, Trace **traces);
    void *context;
} ShapeSolvers;

// Events are numbered as in the whole study. A signal is known by its name, and is NaN in a shape
// that lacks it.
void dispatch_runs(const Study *study, const ShapeSolvers *solvers, const Feed *feed);
Trace *dispatch_traces(const Study *study, const ShapeSolvers *solvers, const TraceRequest *request,
                       int run_count, Arena *arena);

#endif
