// The commands that end in a study's output: running it, and merging its shards.
#include "base/names.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/terminal.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Job job_for(const Arguments *arguments, const Ranks *ranks) {
    return (Job){
        .overrides = arguments->overrides,
        .execution =
            {
                .record = arguments->record,
                .threads = arguments->threads ? arguments->threads : ranks_default_threads(ranks),
                .ranks = 1,
                .shard = arguments->shard,
            },
    };
}

static bool check_recording(const Overrides *overrides, Shard shard, Diagnostics *diag) {
    const char *culprit = overrides->set_count > 0 ? "--set" : NULL;
    if (overrides->cases) culprit = "--cases";
    if (shard.count > 0) culprit = "--shard";
    return !culprit || diag_error(diag, (Span){0},
                                  "--record cannot go with %s: a baseline is of the whole study, "
                                  "as it is written",
                                  culprit);
}

static bool check_first_word(const Arguments *arguments, Arena *arena, Diagnostics *diag) {
    const char *word = arguments->operands[0];
    struct stat status;
    const bool exists = stat(word, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        return diag_error(diag, (Span){0}, "'%s' is a folder; to run its studies: sweep %s%s*.ini",
                          word, word, word[strlen(word) - 1] == '/' ? "" : "/");
    }
    if (exists || strpbrk(word, "./")) return true;
    if (strcmp(word, "run") == 0) {
        return diag_error(diag, (Span){0}, "running a study needs no command: sweep STUDY.ini");
    }
    Spelling spelling = {.typed = word, .best = arguments->similar_command};
    const char *with_ending = arena_printf(arena, "%s.ini", word);
    if (access(with_ending, F_OK) == 0) spelling.best = with_ending;
    return diag_error(diag, (Span){0}, "'%s' is neither a file nor a command%s", word,
                      spelling.best ? spelling_hint(arena, &spelling) : "; see 'sweep --help'");
}

static bool check_usage(const Arguments *arguments, Arena *arena, Diagnostics *diag) {
    if (arguments->record && !check_recording(&arguments->overrides, arguments->shard, diag)) {
        return false;
    }
    NameMap paths = {0};
    for (int i = 0; i < arguments->operand_count; i++) {
        const char *path = arguments->operands[i];
        const char *name = study_name(path, arena);
        const char *other = names_find(&paths, name);
        if (other) {
            return diag_error(diag, (Span){0},
                              "'%s' and '%s' have the same name, and would share the folder '%s'",
                              other, path, output_folder(arguments, name, true, arena));
        }
        names_put(arena, &paths, name, arena_printf(arena, "%s", path));
    }
    return arguments->from_stdin || check_first_word(arguments, arena, diag);
}

static void tell_how_to_resume(Job *job, bool all_saved) {
    if (!job->journal || job->journal->written == job->journal->first_block) return;
    if (all_saved) {
        fprintf(stderr, "sweep: stopped after %s of %s\n", count_text(&job->arena, job->rows.count),
                counted(&job->arena, job_run_count(job), "run"));
    }
    fprintf(stderr,
            "sweep: finished runs are kept in '%s'; the same command with --resume goes on "
            "from there\n",
            job->journal->path);
}

static StudyResult solve_and_finish(Job *job, const Arguments *arguments, const Ranks *ranks) {
    Diagnostics diag = {0};
    Progress progress = {.started = clock_seconds(), .resumed = job->rows.count};
    const Watcher watcher = {
        .wants_stop = stop_requested,
        .progress = !arguments->quiet && is_terminal(stderr) ? progress_show : NULL,
        .context = &progress,
    };
    signals_defer(true);
    const bool solved = job_solve(job, ranks, &watcher, &diag);
    signals_defer(false);
    progress_erase(&progress);
    StudyResult result = {.status = print_diagnostics(&diag)};
    const bool stopped = solved && (stop_requested() || job->rows.count < job_run_count(job));
    if (stopped) {
        result.status = EXIT_FAULT;
    } else if (solved) {
        result = finish_job(job, arguments);
    }
    if (result.status > EXIT_FAILED && (solved || result.status == EXIT_FAULT)) {
        tell_how_to_resume(job, stopped);
    }
    return result;
}

static StudyResult lead_study(const char *path, const Arguments *arguments, const Ranks *ranks) {
    const double start = clock_seconds();
    Diagnostics diag = {0};
    Job job = job_for(arguments, ranks);
    bool ready = job_load(&job, path, &diag);
    if (ready && !arguments->dry_run) {
        const bool several = arguments->operand_count > 1;
        const char *folder = output_folder(arguments, job.study->name, several, &job.arena);
        ready = job_open(&job, folder, arguments->resume, &diag);
    }
    const int warnings = diag.warnings;
    StudyResult result = {.status = print_diagnostics(&diag)};
    if (ready && !arguments->dry_run) {
        result = solve_and_finish(&job, arguments, ranks);
    } else {
        ranks_call_off(ranks);
        if (ready && !arguments->quiet) summarise_dry_run(&job);
    }
    job_free(&job);
    result.warnings += warnings;
    result.seconds = clock_seconds() - start;
    return result;
}

static ExitStatus lead_studies(const Arguments *arguments, const Ranks *ranks, Arena *arena) {
    const int count = arguments->operand_count;
    StudyResult *results = ARENA_NEW(arena, StudyResult, count);
    ExitStatus worst = EXIT_PASSED;
    for (int i = 0; i < count; i++) {
        if (stop_requested()) {
            ranks_call_off(ranks);
            continue;
        }
        results[i] = lead_study(arguments->operands[i], arguments, ranks);
        results[i].name = study_name(arguments->operands[i], arena);
        if (results[i].status > worst) worst = results[i].status;
        if (count > 1 && !arguments->quiet) putchar('\n');
    }
    const bool wanted = !arguments->dry_run && (!arguments->quiet || worst != EXIT_PASSED);
    if (count > 1 && wanted && !stop_requested()) print_study_table(results, count);
    return worst;
}

// Rank 0 speaks for all, and its exit status becomes the launcher's.
static void follow_studies(const Arguments *arguments, const Ranks *ranks) {
    signals_defer(true);
    for (int i = 0; ranks->transport && i < arguments->operand_count; i++) {
        Diagnostics unheard = {0};
        Job job = job_for(arguments, ranks);
        job_load(&job, arguments->operands[i], &unheard);
        const Assignment assignment = job_assignment(&job);
        ranks_follow(ranks, &assignment, &(Watcher){.wants_stop = stop_requested});
        job_free(&job);
        diag_free(&unheard);
    }
}

ExitStatus command_run(const Arguments *arguments) {
    Arena arena = {0};
    Diagnostics diag = {0};
    const bool usable = check_usage(arguments, &arena, &diag);
    const Ranks ranks = usable ? ranks_join(&diag) : (Ranks){0};
    ExitStatus status = print_diagnostics(&diag);
    if (usable && ranks.rank == 0) status = lead_studies(arguments, &ranks, &arena);
    if (ranks.rank > 0) follow_studies(arguments, &ranks);
    ranks_leave(&ranks);
    arena_free(&arena);
    signals_obey();
    return status;
}

ExitStatus command_merge(const Arguments *arguments) {
    Diagnostics diag = {0};
    Job job = job_for(arguments, &(Ranks){0});
    if (job_merge(&job, arguments->operands, arguments->operand_count, arguments->study, &diag) &&
        (!arguments->record || check_recording(&job.overrides, (Shard){0}, &diag))) {
        job.execution.folder = output_folder(arguments, job.study->name, false, &job.arena);
        job.folder = folder_open(job.execution.folder, (Shard){0}, &diag);
    }
    ExitStatus status = print_diagnostics(&diag);
    if (job.folder) status = finish_job(&job, arguments).status;
    job_free(&job);
    signals_obey();
    return status;
}
