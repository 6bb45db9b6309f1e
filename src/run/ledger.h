// The one place that knows which runs are done: it deals out the rest, and journals what comes
// back.
#ifndef SWEEP_RUN_LEDGER_H
#define SWEEP_RUN_LEDGER_H

#include "results/store.h"
#include "run/results_csv.h"
#include "run/shard.h"
#include "run/worker.h"

#include <pthread.h>

// The outside world of a study that is being solved. Either function may be NULL.
typedef struct Watcher {
    bool (*wants_stop)(void);
    // Called a few times a second, by one thread at a time.
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
} Watcher;

typedef struct Ledger {
    pthread_mutex_t lock;
    Rows *rows;
    Journal *journal;
    ResultsTable *table;
    Shard shard;
    Watcher watcher;
    Diagnostics *diag;
    bool faulted;
    uint64_t total;     // of the shard
    uint64_t unclaimed; // of those
    uint64_t next_run;
    size_t next_done, done_count; // among the segments that were there at the start
    int workers;                  // on all ranks
    double flushed_at, shown_at;
} Ledger;

// The table's rows hold, sorted, what the journal has already.
void ledger_open(Ledger *ledger, ResultsTable *table, Journal *journal, const Watcher *watcher,
                 Diagnostics *diag);
// Tells the ledger how many threads will claim. Gives how many rows each should work on at once.
uint64_t ledger_share(Ledger *ledger, int workers);
WorkSource ledger_source(Ledger *ledger);
// A claim from another rank, which waits longer for it and so gets more.
RunRange ledger_claim_remote(Ledger *ledger);
// Sorts the rows. False after a fault; the rows may be incomplete without one.
bool ledger_close(Ledger *ledger);

#endif
