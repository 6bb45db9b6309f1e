// Neighbouring rows as they are stored and sent: a header, the rows at a fixed size and their
// kept results and notes, padded to a multiple of 8 bytes. Numbers are in the machine's own byte
// order. Any change here needs a new JOURNAL_VERSION.
#ifndef SWEEP_RESULTS_BLOCK_H
#define SWEEP_RESULTS_BLOCK_H

#include "results/csv.h"

typedef struct RunRange {
    uint64_t first, count;
} RunRange;

typedef struct BlockHeader {
    uint64_t checksum; // of all that follows it in the block
    uint64_t first;    // run; in a block without rows, the milliseconds spent since the last such
    uint32_t count;
    uint32_t row_bytes; // with the notes
    uint32_t csv_bytes; // see block_lines
    uint32_t troubled;  // rows that did not pass
} BlockHeader;

// Says that the rows behind it were solved by another release than those before.
enum { RELEASE_SIZE = 24 };
typedef struct ReleaseBlock {
    BlockHeader header; // without rows
    char release[RELEASE_SIZE];
} ReleaseBlock;

// A stored row starts with its parameters.
typedef struct RowLayout {
    const Design *design;
    size_t measures, checks, searches, tail; // offsets
    size_t size;
} RowLayout;

RowLayout row_layout(const Design *design);
// A note goes to the end of `notes`.
void row_store(const RowLayout *layout, const Row *row, char *stored, Text *notes);
// The row points into `stored` and `notes`.
Row row_load(const RowLayout *layout, uint64_t run, char *stored, const char *notes);

// One thread's working space, in which it makes blocks.
typedef struct BlockWriter {
    const RowLayout *layout;
    CsvNumber *recent;
    Text block;
} BlockWriter;

// Makes writer->block from stored rows, whose notes may lie anywhere in `notes`.
void block_write(BlockWriter *writer, RunRange runs, const char *stored, const char *notes);
BlockHeader block_of_time(double seconds);
ReleaseBlock block_of_this_release(void);

size_t block_size(const BlockHeader *header);
// The rows' lines of results.csv follow a block on its way from the worker, but are not stored.
const char *block_lines(const BlockHeader *block);
bool block_is_intact(const BlockHeader *block);

#endif
