#include "run/ledger.h"

enum {
    CHUNK_BYTES = 1 << 16, // so that a chunk is judged and formatted within the cache
    REMOTE_CHUNK_BYTES = 1 << 19,
    CHUNKS_PER_WORKER = 32, // of what is left, so that chunks shrink to single runs at the end
    WAITING_LIMIT = 1 << 18,
    LANES = 32, // of a thread
    FEW_FILLINGS = 4,
};
static const double FLUSH_SECONDS = 0.5;
static const double PROGRESS_SECONDS = 0.1;

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t divide_up(uint64_t a, uint64_t b) {
    return (a + b - 1) / b;
}

void ledger_open(Ledger *ledger, ResultsTable *table, Journal *journal, const Watcher *watcher,
                 Diagnostics *diag) {
    Rows *rows = table->rows;
    const Shard shard = table->shard;
    *ledger = (Ledger){
        .rows = rows,
        .journal = journal,
        .table = table,
        .shard = shard,
        .watcher = *watcher,
        .diag = diag,
        .total = shard_run_count(shard, rows->layout.design->run_count),
        .next_run = 1,
        .done_count = rows->segment_count,
        .workers = 1,
        .flushed_at = clock_seconds(),
    };
    ledger->unclaimed = ledger->total - least(ledger->total, rows->count);
    pthread_mutex_init(&ledger->lock, NULL);
}

// With few runs, the first thread to start would fill its lanes and leave the others idle. So the
// runs are spread evenly over the threads, and over the times that their lanes will be filled.
uint64_t ledger_share(Ledger *ledger, int workers) {
    ledger->workers = workers;
    const uint64_t each = divide_up(ledger->unclaimed, (uint64_t)workers);
    const uint64_t fillings = divide_up(each, LANES);
    if (workers == 1 || fillings == 0 || fillings > FEW_FILLINGS) return UINT64_MAX;
    return divide_up(each, fillings);
}

static bool is_stopped(const Ledger *ledger) {
    return ledger->faulted || (ledger->watcher.wants_stop && ledger->watcher.wants_stop());
}

// The shard's next stretch of runs that are not in the journal.
static RunRange next_gap(Ledger *ledger) {
    const uint64_t run_count = ledger->rows->layout.design->run_count;
    RunRange gap = shard_stretch(ledger->shard, run_count, ledger->next_run);
    for (; gap.count > 0 && ledger->next_done < ledger->done_count; ledger->next_done++) {
        const Segment *done = &ledger->rows->segments[ledger->next_done];
        if (done->first > gap.first) {
            gap.count = least(gap.count, done->first - gap.first);
            break;
        }
        ledger->next_run = (uint64_t)done->first + done->count;
        gap = shard_stretch(ledger->shard, run_count, ledger->next_run);
    }
    return gap;
}

static RunRange claim_up_to(Ledger *ledger, size_t bytes) {
    pthread_mutex_lock(&ledger->lock);
    RunRange runs = is_stopped(ledger) ? (RunRange){0} : next_gap(ledger);
    if (runs.count > 0) {
        const uint64_t share = ledger->unclaimed / ((uint64_t)ledger->workers * CHUNKS_PER_WORKER);
        runs.count = least(runs.count, 1 + least(share, bytes / ledger->rows->layout.size));
        ledger->next_run = runs.first + runs.count;
        ledger->unclaimed -= least(ledger->unclaimed, runs.count);
    }
    pthread_mutex_unlock(&ledger->lock);
    return runs;
}

static RunRange claim(void *ledger) {
    return claim_up_to(ledger, CHUNK_BYTES);
}

RunRange ledger_claim_remote(Ledger *ledger) {
    return claim_up_to(ledger, REMOTE_CHUNK_BYTES);
}

static void note_time(Ledger *ledger) {
    const double now = clock_seconds();
    const BlockHeader spent = block_of_time(now - ledger->flushed_at);
    journal_append(ledger->journal, &spent);
    ledger->flushed_at = now;
}

static void flush(Ledger *ledger) {
    note_time(ledger);
    ledger->faulted = !journal_flush(ledger->journal, ledger->diag);
}

static void deliver(void *context, const BlockHeader *block) {
    Ledger *ledger = context;
    pthread_mutex_lock(&ledger->lock);
    if (!ledger->faulted) {
        rows_add(ledger->rows, ledger->journal, journal_append(ledger->journal, block), block);
        if (ledger->journal->waiting.length > WAITING_LIMIT) flush(ledger);
        ledger->faulted =
            ledger->faulted || !results_table_offer(ledger->table, block, ledger->diag);
    }
    pthread_mutex_unlock(&ledger->lock);
}

static bool keep_going(void *context) {
    Ledger *ledger = context;
    // Whoever holds the lock may be writing, and there is no need to wait for that.
    if (pthread_mutex_trylock(&ledger->lock) != 0) return true;
    const double now = clock_seconds();
    if (!ledger->faulted && ledger->journal->waiting.length > 0 &&
        now - ledger->flushed_at > FLUSH_SECONDS) {
        flush(ledger);
    }
    if (ledger->watcher.progress && now - ledger->shown_at > PROGRESS_SECONDS) {
        ledger->shown_at = now;
        ledger->watcher.progress(ledger->watcher.context, ledger->rows->count, ledger->total);
    }
    const bool stopped = is_stopped(ledger);
    pthread_mutex_unlock(&ledger->lock);
    return !stopped;
}

WorkSource ledger_source(Ledger *ledger) {
    return (WorkSource){claim, deliver, keep_going, ledger};
}

bool ledger_close(Ledger *ledger) {
    pthread_mutex_destroy(&ledger->lock);
    note_time(ledger);
    return !ledger->faulted && rows_sort(ledger->rows, ledger->diag);
}
