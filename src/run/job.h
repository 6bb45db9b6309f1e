// One study on its way from a file to complete rows: solved here, resumed, or merged from shards.
#ifndef SWEEP_RUN_JOB_H
#define SWEEP_RUN_JOB_H

#include "run/folder.h"
#include "run/mpi/ranks.h"

// Start it zeroed, with the execution's threads and shard, and end it with job_free.
typedef struct Job {
    Arena arena;
    Execution execution;
    Overrides overrides;
    Study *study;
    Design *design;
    Solver *solver;
    Folder *folder;
    Rows rows;
    ResultsTable table; // opened by job_solve, or else by whoever finishes it
    Journal *journal;   // that this job writes
    Journal *retired;   // still open, since the summary reads rows
    Journal **shards;   // that it merges
    int shard_count;
    const char *doubt; // whether stored rows are those of the study: a warning, or NULL
} Job;

// Each gives false after an error.

// Reads the study and makes it ready to solve. Writes nothing.
bool job_load(Job *job, const char *path, Diagnostics *diag);
// Locks the output folder and starts a journal there or, to resume, takes up the one it has.
bool job_open(Job *job, const char *folder, bool resume, Diagnostics *diag);
// Solves until the rows are complete, or the watcher wants to stop.
bool job_solve(Job *job, const Ranks *ranks, const Watcher *watcher, Diagnostics *diag);
// Loads the study that the shards in these folders belong to, and takes their rows.
// `study_path` is NULL to look where the shards saw it.
bool job_merge(Job *job, const char *const *folders, int count, const char *study_path,
               Diagnostics *diag);

Assignment job_assignment(const Job *job);
uint64_t job_run_count(const Job *job);
// Whether solving took so long that its results are worth waiting for the disk.
bool job_is_costly(const Job *job);
// Once the output is in place. A shard keeps its journal, for the merge.
void job_retire_journal(Job *job);
void job_free(Job *job);

#endif
