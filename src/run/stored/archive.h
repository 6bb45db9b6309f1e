// results.bin: the runs as they were solved and first judged, with all that is needed to judge them
// again. The Python package reads its columns too. In order:
//
//   the line ARCHIVE_MAGIC
//   a line of JSON that says what the runs depend on, and what a record holds where
//   a record for each run, in the machine's byte order
//   the runs' notes, one after the other
//   an ArchiveEnd
#ifndef SWEEP_RUN_STORED_ARCHIVE_H
#define SWEEP_RUN_STORED_ARCHIVE_H

#include "run/job.h"

#define ARCHIVE_NAME "results.bin"
#define ARCHIVE_MAGIC "sweep results 1\n"

typedef struct RecordTail {
    uint64_t steps, stiff_steps;
    int32_t outcome;
    uint16_t note_length;
    uint8_t status, solved;
} RecordTail;

// Offsets. A record starts with its parameters, and has one byte for each verdict.
typedef struct ArchiveLayout {
    size_t measures, results, searches, tail, verdicts, size;
} ArchiveLayout;

ArchiveLayout archive_layout(const Design *design, int measures, int results, int checks);

typedef struct ArchiveEnd {
    uint64_t without_results; // runs from the journal of a release that kept none
    uint64_t checksum;        // of the JSON, each record with its note, and the field above
} ArchiveEnd;

typedef struct ArchivePlan {
    const char *path; // among the staged files
    const char *heading;
    ArchiveLayout layout;
} ArchivePlan;

// Reads the study's formulas, which other threads must leave alone meanwhile.
ArchivePlan archive_plan(Job *job);
// Writes the job's rows. Other threads may read them meanwhile. False after a fault.
bool archive_write(Job *job, const ArchivePlan *plan, Diagnostics *diag);

#endif
