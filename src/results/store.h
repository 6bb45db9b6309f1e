// Where each row lies in the journals. Readers see it as Rows, in results/row.h.
#ifndef SWEEP_RESULTS_STORE_H
#define SWEEP_RESULTS_STORE_H

#include "results/journal.h"

// One block.
typedef struct Segment {
    const Journal *journal;
    uint64_t offset;
    uint32_t first, count;
    uint32_t row_bytes;
} Segment;

struct Rows {
    RowLayout layout;
    Segment *segments; // in run order after rows_sort
    size_t segment_count, capacity;
    uint64_t count;
    uint64_t troubled;     // rows that did not pass
    const char **releases; // of sweep, that solved them
    int release_count;
    Arena arena;
};

Rows rows_new(const Design *design);
void rows_free(Rows *rows);

// Takes note of a block that has been appended.
void rows_add(Rows *rows, const Journal *journal, uint64_t offset, const BlockHeader *header);
// Takes note of all that is intact in a journal of the same design.
bool rows_add_journal(Rows *rows, Journal *journal, Diagnostics *diag);
// Needed before reading. False after an error: a run is there twice, or is not of the design.
bool rows_sort(Rows *rows, Diagnostics *diag);

// As rows_visit, from the block that starts at or after this run.
bool rows_visit_from(const Rows *rows, uint64_t first, RowVisitor visit, void *context,
                     Diagnostics *diag);

#endif
