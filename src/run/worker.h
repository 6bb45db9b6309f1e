// The threads of one process: each takes chunks of runs, keeps its lanes full across them, and
// hands back judged and formatted blocks.
#ifndef SWEEP_RUN_WORKER_H
#define SWEEP_RUN_WORKER_H

#include "compile/solver.h"
#include "results/block.h"

enum { THREAD_LIMIT = 1024 };

// Where workers get runs and leave rows: the ledger, or the way to it from another rank.
// Every function may be called by several threads at once.
typedef struct WorkSource {
    RunRange (*claim)(void *context); // empty when there are no more
    void (*deliver)(void *context, const BlockHeader *block);
    bool (*keep_going)(void *context);
    void *context;
} WorkSource;

// Returns when the source has no more runs, or says to stop; all finished rows are then delivered.
// It has at most `rows`, and threads beyond those help with searches. No thread works on more than
// `rows_at_once`.
void workers_run(const Design *design, Solver *solver, const WorkSource *source, int threads,
                 uint64_t rows, uint64_t rows_at_once);

// The processors that this process may use, unless OMP_NUM_THREADS says otherwise.
int default_thread_count(void);

#endif
