// Runs solved in processes of their own, so that one which crashes or hangs costs only itself.
//
// A nursery is a copy of this process as it was when the nursery was made. It has one thread, so it
// can fork safely whenever a worker is wanted, and each worker finds all that was in memory then.
#ifndef SWEEP_WORKERS_WORKERS_H
#define SWEEP_WORKERS_WORKERS_H

#include "base/diagnostics.h"
#include "system/feed.h"

#include <sys/types.h>

// What workers are to do with their runs, as bytes that `serve` understands.
typedef struct Errand {
    const void *bytes;
    size_t size;
    Text *attachments; // by the runs' tags, if workers send any
} Errand;

// A worker's end of the exchange.
typedef struct WorkerLine WorkerLine;

typedef struct Nursery {
    // Runs in each worker, and takes runs until there are none.
    void (*serve)(void *context, const Errand *errand, WorkerLine *line);
    void *context;
    int parameter_count, result_count;
    double time_limit; // of a run, in seconds of the clock

    pid_t process;
    int socket;
} Nursery;

// Once its first fields are filled in. Failure is a fault of the system.
bool nursery_open(Nursery *nursery, Diagnostics *diag);
void nursery_close(Nursery *nursery);

// Has a worker solve the feed's runs. Any number of threads may call it at once.
SolverCounters nursery_solve(const Nursery *nursery, const Feed *feed, const Errand *errand);

// Waits for the parameters of a run, which stay until it is answered. The results that were
// prepared for it follow them.
const double *worker_take(WorkerLine *line);
// `attachment` may be NULL. If `is_last`, the worker ends here, and a failure is believed only of a
// worker that has solved nothing else.
void worker_answer(WorkerLine *line, const Solution *solution, const Text *attachment,
                   bool is_last);
// Where to keep the time that the run has reached.
volatile double *worker_progress(WorkerLine *line);

#endif
