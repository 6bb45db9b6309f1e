#include "run/job.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MISSING_NAMED = 10 };

static int is_shard_journal(const struct dirent *entry) {
    return fnmatch("shard-*-of-*.journal", entry->d_name, 0) == 0;
}

static bool open_shards_in(Job *job, const char *folder, Diagnostics *diag) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_shard_journal, versionsort);
    if (count < 0) {
        return diag_error(diag, (Span){0}, "cannot read the folder '%s': %s", folder,
                          strerror(errno));
    }
    bool opened = count > 0 || diag_error(diag, (Span){0},
                                          "'%s' holds no shard: expected the shard-I-of-N.journal "
                                          "that --shard I/N writes",
                                          folder);
    for (int i = 0; i < count; i++) {
        const char *path = arena_printf(&job->arena, "%s/%s", folder, entries[i]->d_name);
        Journal *journal = opened ? journal_open(path, false, &job->arena, diag) : NULL;
        if (journal) *ARENA_PUSH(&job->arena, job->shards, job->shard_count) = journal;
        opened = journal != NULL;
        free(entries[i]);
    }
    free(entries);
    return opened;
}

static bool report_missing(const Journal **by_index, uint32_t count, Diagnostics *diag) {
    Text list = {0};
    int missing = 0;
    for (uint32_t index = 1; index <= count; index++) {
        if (by_index[index] || missing++ >= MISSING_NAMED) continue;
        text_printf(&list, "%s%" PRIu32 "/%" PRIu32, missing > 1 ? ", " : "", index, count);
    }
    if (missing > MISSING_NAMED) text_printf(&list, " and %d more", missing - MISSING_NAMED);
    if (missing > 0) {
        diag_error(diag, (Span){0}, "%s %s %s missing", missing > 1 ? "shards" : "shard", list.data,
                   missing > 1 ? "are" : "is");
    }
    text_free(&list);
    return missing == 0;
}

static bool check_one_of_each(Job *job, Diagnostics *diag) {
    const Journal *first = job->shards[0];
    const uint32_t count = first->label.shard_count;
    const Journal **by_index = arena_alloc(&job->arena, SHARD_LIMIT + 1, sizeof(void *));
    for (int i = 0; i < job->shard_count; i++) {
        const Journal *journal = job->shards[i];
        const JournalLabel *label = &journal->label;
        const uint32_t index = label->shard_index;
        if (index < 1 || index > label->shard_count || label->shard_count > SHARD_LIMIT) {
            return diag_error(diag, (Span){0}, "'%s' is not a shard", journal->path);
        }
        const char *difference = identity_difference(&first->label.identity, &label->identity);
        if (!difference && label->shard_count != count) difference = "the numbers of shards differ";
        if (difference) {
            return diag_error(diag, (Span){0}, "'%s' and '%s' are not shards of one study: %s",
                              first->path, journal->path, difference);
        }
        if (by_index[index]) {
            return diag_error(diag, (Span){0},
                              "shard %" PRIu32 "/%" PRIu32 " is given twice: '%s' and '%s'", index,
                              count, by_index[index]->path, journal->path);
        }
        by_index[index] = journal;
    }
    return report_missing(by_index, count, diag);
}

// The same relative path first, as in another checkout of one project; but where that file exists
// only in the shard's own working folder, that one.
static const char *find_input(Job *job, const char *path, bool prefer_original) {
    if (!path || *path == '/') return path;
    const char *original =
        arena_printf(&job->arena, "%s/%s", job->shards[0]->label.directory, path);
    const bool here = access(path, F_OK) == 0;
    return (prefer_original || !here) && access(original, F_OK) == 0 ? original : path;
}

static bool load_study_of_shards(Job *job, const char *study_path, bool prefer_original,
                                 Diagnostics *diag) {
    const JournalLabel *label = &job->shards[0]->label;
    const char *path =
        study_path ? study_path : find_input(job, label->study_path, prefer_original);
    if (access(path, F_OK) != 0) {
        return diag_error(diag, (Span){0},
                          "cannot find '%s', the study of these shards; name it with --study FILE",
                          path);
    }
    job->overrides = label->overrides;
    job->overrides.cases = find_input(job, label->overrides.cases, prefer_original);
    if (!job_load(job, path, diag)) return false;
    // Merging computes no rows, so this machine's arithmetic does not matter.
    const Identity identity = identity_of(job->design, label->identity.arithmetic);
    const char *difference = identity_difference(&label->identity, &identity);
    return !difference ||
           diag_error(diag, (Span){0}, "the shards were not made from '%s' as it is now: %s", path,
                      difference);
}

static bool load_study(Job *job, const char *study_path, Diagnostics *diag) {
    Job attempt = {.shards = job->shards};
    Diagnostics ignored = {0};
    const bool found_here = load_study_of_shards(&attempt, study_path, false, &ignored);
    diag_free(&ignored);
    job_free(&attempt);
    return load_study_of_shards(job, study_path, !found_here, diag);
}

static bool take_rows(Job *job, Journal *journal, Diagnostics *diag) {
    const Shard shard = {journal->label.shard_index, journal->label.shard_count};
    const uint64_t expected = shard_run_count(shard, job->design->run_count);
    const uint64_t before = job->rows.count;
    if (!rows_add_journal(&job->rows, journal, diag)) return false;
    job->execution.solve_seconds += journal->seconds;
    return job->rows.count - before == expected ||
           diag_error(diag, (Span){0},
                      "'%s' is unfinished or damaged: it holds %" PRIu64 " of its %" PRIu64
                      " runs; finish it with --shard %" PRIu32 "/%" PRIu32 " --resume",
                      journal->path, job->rows.count - before, expected, shard.index, shard.count);
}

static void allow_many_open_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool job_merge(Job *job, const char *const *folders, int count, const char *study_path,
               Diagnostics *diag) {
    allow_many_open_files();
    for (int i = 0; i < count; i++) {
        if (!open_shards_in(job, folders[i], diag)) return false;
    }
    if (!check_one_of_each(job, diag) || !load_study(job, study_path, diag)) return false;
    bool complete = true;
    for (int i = 0; i < job->shard_count; i++) {
        complete = take_rows(job, job->shards[i], diag) && complete;
    }
    job->execution.merged_shards = job->shard_count;
    job->execution.solver.arithmetic = job->shards[0]->label.identity.arithmetic;
    return complete && rows_sort(&job->rows, diag);
}
