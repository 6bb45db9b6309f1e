// The file that finished rows go to, in any order: a label that says what they belong to, then
// checksummed blocks. It is only ever appended to, so a crash can spoil no more than its end.
#ifndef SWEEP_RESULTS_JOURNAL_H
#define SWEEP_RESULTS_JOURNAL_H

#include "results/block.h"

enum { JOURNAL_VERSION = 1 };

// Rows can be mixed only if all of this agrees, but for the release.
typedef struct Identity {
    uint64_t fingerprint;
    uint64_t run_count;
    uint64_t row_size;
    char release[RELEASE_SIZE];
    char arithmetic[16];
} Identity;

// With the place of the study, so that `sweep merge` can load it.
typedef struct JournalLabel {
    Identity identity;
    uint32_t shard_index, shard_count;
    const char *directory; // that the paths are relative to
    const char *study_path;
    Overrides overrides;
} JournalLabel;

Identity identity_of(const Design *design, const char *arithmetic);
// NULL if they agree, else what differs: "the inputs differ".
const char *identity_difference(const Identity *a, const Identity *b);

typedef struct Journal {
    const char *path;
    int file;
    JournalLabel label;
    uint64_t first_block; // offsets
    uint64_t written;
    Text waiting;                   // what follows the written part; a small study never leaves it
    double seconds;                 // of solving, in the blocks that were scanned
    char release[RELEASE_SIZE + 1]; // that solved the block being scanned or appended
} Journal;

// Each gives NULL or false after an error. A file that is no journal is bad input.
Journal *journal_create(const char *path, const JournalLabel *label, Arena *arena,
                        Diagnostics *diag);
Journal *journal_open(const char *path, bool to_append, Arena *arena, Diagnostics *diag);
// Does not write what is waiting. `journal` may be NULL.
void journal_close(Journal *journal);

// Visits the intact blocks with rows, up to the first damage; appending continues from there.
typedef void (*BlockVisitor)(void *context, Journal *journal, uint64_t offset,
                             const BlockHeader *header);
bool journal_scan(Journal *journal, BlockVisitor visit, void *context, Diagnostics *diag);

// Gives the block's offset.
uint64_t journal_append(Journal *journal, const BlockHeader *block);
bool journal_flush(Journal *journal, Diagnostics *diag);
// Flushes, and waits until the disk has it.
bool journal_sync(Journal *journal, Diagnostics *diag);
// Part of one block. Any number of threads may read while none appends.
bool journal_read(const Journal *journal, uint64_t offset, void *bytes, size_t length,
                  Diagnostics *diag);

#endif
