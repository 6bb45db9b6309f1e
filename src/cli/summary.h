// What the terminal says about studies: each on its own, and all in one table.
#ifndef SWEEP_CLI_SUMMARY_H
#define SWEEP_CLI_SUMMARY_H

#include "cli/command.h"
#include "run/job.h"
#include "verify/findings.h"

// A line of the closing table.
typedef struct StudyResult {
    const char *name;
    ExitStatus status;
    uint64_t runs, troubled_runs;
    int checks, failed_checks; // with the comparisons
    int warnings;
    double seconds;
} StudyResult;

// If `quiet`, only warnings are printed for a study that passed.
StudyResult summarise_study(Job *job, const Findings *findings, bool quiet);
StudyResult summarise_shard(Job *job, const char *table_path, bool quiet);
void summarise_dry_run(Job *job);
void print_study_table(const StudyResult *results, int count);

#endif
