// results.csv, or a shard's part of it. It is written while the study runs, from the lines that
// the workers have formatted, as far as they come in order. The rest is made from the journal.
#ifndef SWEEP_RUN_RESULTS_CSV_H
#define SWEEP_RUN_RESULTS_CSV_H

#include "results/store.h"
#include "run/folder.h"

// The lines of a block that came before its turn.
typedef struct EarlyLines {
    RunRange runs;
    Text lines;
} EarlyLines;

typedef struct ResultsTable {
    const char *path; // where it will be, once published; NULL until it is opened
    Rows *rows;
    Shard shard;
    int file;
    int failure;        // the first errno
    uint64_t next_run;  // whose line is due
    uint64_t row_count; // taken so far
    Text waiting;
    EarlyLines *early; // NULL once they have become too many
    size_t early_count, early_bytes;
} ResultsTable;

// Stages the file in the folder. A failure is told by the next two functions.
void results_table_open(ResultsTable *table, Rows *rows, Folder *folder);
// False after a fault.
bool results_table_offer(ResultsTable *table, const BlockHeader *block, Diagnostics *diag);
// Needs all the rows, sorted. Other threads may read them meanwhile. False after a fault.
bool results_table_finish(ResultsTable *table, Diagnostics *diag);
// `table` may be zeroed.
void results_table_close(ResultsTable *table);

#endif
