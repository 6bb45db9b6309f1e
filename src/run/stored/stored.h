// A study's stored runs, matched with the study as it now reads, and judged again.
#ifndef SWEEP_RUN_STORED_STORED_H
#define SWEEP_RUN_STORED_STORED_H

#include "run/job.h"

#include <cjson/cJSON.h>

// Its lists are in the order in which they were stored.
typedef struct StoredRun {
    Row row; // without checks
    const uint8_t *verdicts;
} StoredRun;

typedef struct StoredRuns {
    // For each result, measure and check of the study: its place in a stored run, or -1.
    int *result_places, *measure_places, *check_places;
    bool *copied_checks; // filled in: those whose verdicts could only be taken over
    // Gives the runs in order, each valid until the next. False after an error.
    bool (*next)(void *context, StoredRun *run, Diagnostics *diag);
    void *context;
} StoredRuns;

// Every place is -1.
StoredRuns stored_runs_new(const Study *study, Arena *arena);

// Gives the job its rows and stages its table. False after an error, such as a check that needs
// what was not stored.
bool judge_stored_runs(Job *job, const StoredRuns *stored, Diagnostics *diag);

// The report must not look for the two sides of a check of which only the verdicts are known.
void forget_unknown_sides(Study *study, const StoredRuns *stored);

// The error for an edit that the stored runs cannot follow. Returns false.
__attribute__((format(printf, 3, 4))) bool refuse_stored_runs(Job *job, Diagnostics *diag,
                                                              const char *cause, ...);

// Each loads the study at `path` and judges the runs in the job's folder again, in the manner of
// job_solve. The first reads results.bin, and the second makes do with results.csv.
bool job_judge_archive(Job *job, const char *path, Diagnostics *diag);
bool job_judge_table(Job *job, const char *path, Diagnostics *diag);

// How the study differs from the one whose runs are in `folder`. NULL if not, or if there are none.
const char *stored_study_difference(const char *folder, const Study *study, Arena *arena);

// Has the folder keep its results.csv under another name, if that holds a column which the job's
// does not, and which nothing else stores. `summary` is the folder's, or NULL.
void spare_lost_columns(Job *job, const cJSON *summary, bool has_archive);

#endif
