#include "run/job.h"

#include "kernel/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const double COSTLY_SECONDS = 10;
static const double NOTICEABLE_SECONDS = 0.5;

bool job_load(Job *job, const char *path, Diagnostics *diag) {
    const double start = clock_seconds();
    job->execution.started = time(NULL);
    job->study = study_load(path, &job->overrides, diag);
    job->design = job->study ? design_new(job->study, &job->arena, diag) : NULL;
    job->solver = job->design ? solver_new(job->study, NULL, diag) : NULL;
    if (!job->solver) return false;
    job->rows = rows_new(job->design);
    job->execution.solver = solver_facts(job->solver);
    job->execution.load_seconds = clock_seconds() - start;
    return true;
}

Assignment job_assignment(const Job *job) {
    return (Assignment){job->solver ? job->design : NULL, job->solver, job->execution.shard,
                        job->execution.threads};
}

uint64_t job_run_count(const Job *job) {
    return shard_run_count(job->execution.shard, job->design->run_count);
}

bool job_is_costly(const Job *job) {
    return job->execution.solve_seconds > COSTLY_SECONDS;
}

static const char *journal_path(Job *job) {
    const Shard shard = job->execution.shard;
    const char *name =
        shard.count > 0 ? shard_file_name(shard, ".journal", &job->arena) : "unfinished.journal";
    return folder_path_of(job->folder, name);
}

// Where a journal waits when its study is started afresh, in case --resume was only forgotten.
static const char *spare_path(Job *job) {
    return arena_printf(&job->arena, "%s.old", journal_path(job));
}

static off_t file_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

static bool journal_suits(const char *path, const Identity *identity, Arena *arena) {
    Diagnostics ignored = {0};
    Journal *journal = journal_open(path, false, arena, &ignored);
    const bool suits = journal && !identity_difference(&journal->label.identity, identity);
    journal_close(journal);
    diag_free(&ignored);
    return suits;
}

static bool take_up_journal(Job *job, const char *path, const Identity *identity,
                            Diagnostics *diag) {
    job->journal = journal_open(path, true, &job->arena, diag);
    if (!job->journal) return false;
    const char *difference = identity_difference(&job->journal->label.identity, identity);
    if (difference) {
        journal_close(job->journal);
        job->journal = NULL;
        return diag_error(diag, (Span){0},
                          "cannot resume from '%s', as something has changed since: %s. Undo the "
                          "change, or leave out --resume to start afresh",
                          path, difference);
    }
    if (!rows_add_journal(&job->rows, job->journal, diag)) return false;
    job->execution.resumed_runs = job->rows.count;
    job->execution.solve_seconds = job->journal->seconds;
    return rows_sort(&job->rows, diag);
}

bool job_open(Job *job, const char *folder, bool resume, Diagnostics *diag) {
    const Shard shard = job->execution.shard;
    job->execution.folder = folder;
    job->folder = folder_open(folder, shard, diag);
    if (!job->folder || !folder_spares_inputs(job->folder, job->study, diag)) return false;
    const Identity identity = identity_of(job->design, job->execution.solver.arithmetic);
    const char *path = journal_path(job);
    const char *spare = spare_path(job);
    if (resume && file_size(spare) > file_size(path) &&
        journal_suits(spare, &identity, &job->arena)) {
        rename(spare, path);
    }
    if (resume && file_size(path) > 0) return take_up_journal(job, path, &identity, diag);
    if (file_size(path) > file_size(spare) && rename(path, spare) == 0 && shard.count == 0) {
        diag_warning(diag, (Span){0},
                     "starting afresh, though '%s' holds an unfinished study; to go on with that "
                     "instead, stop this one and add --resume",
                     folder);
    }
    char *directory = getcwd(NULL, 0);
    const JournalLabel label = {
        .identity = identity,
        .shard_index = shard.index,
        .shard_count = shard.count,
        .directory = arena_printf(&job->arena, "%s", directory ? directory : "."),
        .study_path = job->study->path,
        .overrides = job->overrides,
    };
    free(directory);
    job->journal = journal_create(path, &label, &job->arena, diag);
    return job->journal != NULL;
}

bool job_solve(Job *job, const Ranks *ranks, const Watcher *watcher, Diagnostics *diag) {
    Execution *execution = &job->execution;
    const Assignment assignment = job_assignment(job);
    const double start = clock_seconds();
    Ledger ledger;
    results_table_open(&job->table, &job->rows, job->folder);
    ledger_open(&ledger, &job->table, job->journal, watcher, diag);
    const bool led = ranks_lead(ranks, &assignment, &ledger, diag);
    if (!ledger_close(&ledger) || !led) return false;
    compiler_warn(diag);
    execution->solve_seconds += clock_seconds() - start;
    execution->solver = solver_facts(job->solver);
    execution->ranks = ranks->size;
    if (job_is_costly(job)) return journal_sync(job->journal, diag);
    const bool needed_later = execution->shard.count > 0 || job->rows.count < job_run_count(job) ||
                              execution->solve_seconds > NOTICEABLE_SECONDS;
    return !needed_later || journal_flush(job->journal, diag);
}

void job_retire_journal(Job *job) {
    if (!job->journal) return;
    unlink(spare_path(job));
    if (job->execution.shard.count == 0) unlink(job->journal->path);
    job->retired = job->journal;
    job->journal = NULL;
}

void job_free(Job *job) {
    // A journal without rows is not worth resuming.
    if (job->journal && job->journal->written == job->journal->first_block) {
        unlink(job->journal->path);
    }
    journal_close(job->journal);
    journal_close(job->retired);
    for (int i = 0; i < job->shard_count; i++)
        journal_close(job->shards[i]);
    results_table_close(&job->table);
    folder_close(job->folder);
    rows_free(&job->rows);
    if (job->solver) solver_free(job->solver);
    if (job->study) study_free(job->study);
    arena_free(&job->arena);
}
