// sweep report: a study's stored runs, judged and drawn again.
#include "cli/output.h"
#include "cli/signals.h"
#include "run/stored/archive.h"
#include "run/stored/saved.h"
#include "run/stored/stored.h"

#include <math.h>
#include <unistd.h>

static bool holds(Job *job, const char *name) {
    return access(arena_printf(&job->arena, "%s/%s", job->execution.folder, name), F_OK) == 0;
}

static void add_release(Rows *rows, const char *release) {
    *ARENA_PUSH(&rows->arena, rows->releases, rows->release_count) =
        arena_printf(&rows->arena, "%s", release);
}

// The new summary still tells which releases solved the runs, and how long that took.
static void recall_solving(Job *job, const cJSON *summary) {
    job->execution.solve_seconds =
        fmax(member_number(member(summary, "timing"), "solve_seconds"), 0);
    const cJSON *build = member(summary, "build");
    job->rows.releases = NULL;
    job->rows.release_count = 0;
    const cJSON *release = NULL;
    cJSON_ArrayForEach(release, member(build, "rows_from")) {
        if (cJSON_IsString(release)) add_release(&job->rows, release->valuestring);
    }
    if (job->rows.release_count == 0) add_release(&job->rows, member_text(build, "version"));
}

static void take_over_output(Job *job) {
    Diagnostics unheard = {0};
    cJSON *summary = saved_summary_read(job->execution.folder, &unheard);
    diag_free(&unheard);
    if (summary) recall_solving(job, summary);
    spare_lost_columns(job, summary, holds(job, ARCHIVE_NAME));
    cJSON_Delete(summary);
}

static bool judge_again(Job *job, const char *path, Diagnostics *diag) {
    const char *folder = job->execution.folder;
    if (!holds(job, ARCHIVE_NAME) && !holds(job, "results.csv")) {
        return diag_error(diag, (Span){0}, "'%s' holds no results of a finished study; %s", folder,
                          holds(job, "unfinished.journal")
                              ? "finish it with --resume"
                              : "run the study first, or name its folder with --out");
    }
    job->folder = folder_open(folder, (Shard){0}, diag);
    if (!job->folder) return false;
    return holds(job, ARCHIVE_NAME) ? job_judge_archive(job, path, diag)
                                    : job_judge_table(job, path, diag);
}

ExitStatus command_report(const Arguments *arguments) {
    const char *path = arguments->operands[0];
    Diagnostics diag = {0};
    Job job = {
        .overrides = arguments->overrides,
        .execution = {.threads = arguments->threads ? arguments->threads : default_thread_count(),
                      .ranks = 1,
                      .judged_again = true},
    };
    job.execution.folder =
        output_folder(arguments, study_name(path, &job.arena), false, &job.arena);
    const bool judged = judge_again(&job, path, &diag);
    ExitStatus status = print_diagnostics(&diag);
    if (judged) take_over_output(&job);
    if (judged) status = finish_job(&job, arguments).status;
    job_free(&job);
    signals_obey();
    return status;
}
