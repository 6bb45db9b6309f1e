// traces.csv: the motions of many runs on one grid of times. Runs are solved in batches, side by
// side in lanes, and written in order as the batches end.
#ifndef SWEEP_RUN_TRACES_H
#define SWEEP_RUN_TRACES_H

#include "run/ledger.h"
#include "run/selection.h"

enum { TRACE_POINT_LIMIT = 10000000 };

typedef struct TracesRequest {
    const Design *design;
    Solver *solver;
    RunSelection runs;
    const Signal *signals; // the states among them
    int signal_count;
    double step; // 0 to have `points` times instead
    size_t points;
    int threads;
    Watcher watcher; // for its progress
} TracesRequest;

typedef struct TracesWritten {
    uint64_t lines;
    uint64_t by_status[STATUS_ERROR + 1];
    uint64_t first_troubled; // a run that did not pass, or 0
    const char *its_note;
} TracesWritten;

// From the earliest start of the runs to their latest stop.
typedef struct TimeGrid {
    double *times;
    size_t count;
} TimeGrid;

// False after an error: the grid would be too long.
bool traces_grid(const TracesRequest *request, TimeGrid *grid, Arena *arena, Diagnostics *diag);
// Writes to an open file. False if that fails, with errno set.
bool traces_write(const TracesRequest *request, const TimeGrid *grid, int file,
                  TracesWritten *written, Arena *arena);

#endif
