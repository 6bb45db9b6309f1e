#include "cli/output.h"

#include "cli/signals.h"
#include "report/export/export.h"
#include "report/report.h"
#include "run/stored/archive.h"

#include <string.h>

enum { ROWS_WORTH_A_THREAD = 2000 };
static const char STDIN_NAME[] = "stdin.txt";

const char *output_folder(const Arguments *arguments, const char *name, bool one_of_several,
                          Arena *arena) {
    const char *base = arguments->out ? arguments->out : "report";
    size_t length = strlen(base);
    while (length > 1 && base[length - 1] == '/')
        length--;
    if (arguments->out && !one_of_several) return arena_string(arena, base, length);
    return arena_printf(arena, "%.*s/%s", (int)length, base, name);
}

const char *study_name(const char *path, Arena *arena) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *ending = strrchr(name, '.');
    return arena_string(arena, name,
                        ending && ending > name ? (size_t)(ending - name) : strlen(name));
}

// The archive, and what the table still lacks, come from the journal, beside the judging and
// reporting.
typedef struct TableWriter {
    Job *job;
    ArchivePlan archive; // without a path if none is due
    Diagnostics diag;
    bool written;
    bool threaded;
    pthread_t thread;
} TableWriter;

static void *write_table(void *context) {
    TableWriter *writer = context;
    writer->written =
        results_table_finish(&writer->job->table, &writer->diag) &&
        (!writer->archive.path || archive_write(writer->job, &writer->archive, &writer->diag));
    return NULL;
}

static void start_table(TableWriter *writer, Job *job) {
    if (!job->table.path) results_table_open(&job->table, &job->rows, job->folder);
    *writer = (TableWriter){.job = job};
    if (job->execution.shard.count == 0 && !job->execution.judged_again) {
        writer->archive = archive_plan(job);
    }
    writer->threaded = job->execution.threads > 1 && job->rows.count > ROWS_WORTH_A_THREAD &&
                       pthread_create(&writer->thread, NULL, write_table, writer) == 0;
    if (!writer->threaded) write_table(writer);
}

static bool await_table(TableWriter *writer) {
    if (writer->threaded) pthread_join(writer->thread, NULL);
    return writer->written;
}

typedef struct Stage {
    Folder *folder;
    Diagnostics *diag;
} Stage;

static bool stage_file(void *context, const char *name, const Text *content) {
    const Stage *stage = context;
    return folder_stage_text(stage->folder, name, content, stage->diag);
}

static bool stage_rendered(Stage *stage, const char *name, Text *content) {
    const bool staged = stage_file(stage, name, content);
    text_free(content);
    return staged;
}

static bool stage_reports(Job *job, const Findings *findings, double judging_since,
                          Diagnostics *diag) {
    const Execution *execution = &job->execution;
    const Study *study = job->study;
    RunFacts facts = {
        .solver = execution->solver,
        .threads = execution->threads,
        .solve_seconds = execution->solve_seconds,
    };
    const double before = execution->load_seconds + execution->solve_seconds - judging_since;
    facts.total_seconds = before + clock_seconds();
    Stage stage = {job->folder, diag};
    const ReportRequest request = {
        .study = study,
        .solver = job->solver,
        .findings = findings,
        .execution = execution,
        .rows = &job->rows,
    };
    if (!execution->no_report && !report_write(&request, &(FileSink){stage_file, &stage}, diag))
        return false;
    Text text = {0};
    if (findings->sensitivity) {
        sensitivity_render(study, findings, &text);
        if (!stage_rendered(&stage, "sensitivity.csv", &text)) return false;
    }
    facts.total_seconds = before + clock_seconds();
    junit_render(study, findings, &facts, &text);
    if (!stage_rendered(&stage, "junit.xml", &text)) return false;
    summary_render(study, findings, &facts, &text);
    return stage_rendered(&stage, "summary.json", &text);
}

static const Findings *judge_and_report(Job *job, Diagnostics *diag) {
    const double start = clock_seconds();
    const FindingsRequest request = {
        .study = job->study,
        .design = job->design,
        .solver = job->solver,
        .rows = &job->rows,
        .threads = job->execution.threads,
        .record = job->execution.record,
    };
    Findings *findings = findings_gather(&request, &job->arena, diag);
    if (findings && job->doubt)
        *ARENA_PUSH(&job->arena, findings->warnings, findings->warning_count) = job->doubt;
    return findings && stage_reports(job, findings, start, diag) ? findings : NULL;
}

// No file has the text of a study from standard input, and the report's commands need it.
static bool stage_study_text(Job *job, Diagnostics *diag) {
    if (!job->overrides.text || job->execution.shard.count > 0) return true;
    Text text = {0};
    text_add_bytes(&text, job->overrides.text, job->overrides.text_length);
    return stage_rendered(&(Stage){job->folder, diag}, STDIN_NAME, &text);
}

static const char *study_arguments(Job *job) {
    Arena *arena = &job->arena;
    const char *words =
        arena_printf(arena, "%s%s", quote_study_arguments(job->study->path, &job->overrides, arena),
                     job->study->model->fmu ? " --allow-fmu" : "");
    if (!job->overrides.text) return words;
    const char *copy = folder_path_of(job->folder, STDIN_NAME);
    return arena_printf(arena, "%s --stdin < %s", words,
                        quote_study_arguments(copy, &(Overrides){0}, arena));
}

static bool publish(Job *job, Diagnostics *diag) {
    signals_defer(true);
    const bool published = folder_spares_inputs(job->folder, job->study, diag) &&
                           folder_publish(job->folder, job_is_costly(job), diag);
    if (published) job_retire_journal(job);
    signals_defer(false);
    return published;
}

StudyResult finish_job(Job *job, const Arguments *arguments) {
    const Shard shard = job->execution.shard;
    job->execution.no_report = arguments->no_report;
    job->execution.command = arguments->command_line;
    job->execution.study_arguments = study_arguments(job);
    Diagnostics diag = {0};
    TableWriter table;
    start_table(&table, job);
    const Findings *findings = shard.count > 0 ? NULL : judge_and_report(job, &diag);
    const bool staged = await_table(&table) && (findings || shard.count > 0);
    const bool published = staged && stage_study_text(job, &diag) && publish(job, &diag);
    const ExitStatus table_status = print_diagnostics(&table.diag);
    const ExitStatus status = print_diagnostics(&diag);
    if (!published) {
        const bool bad_input = status == EXIT_BAD_INPUT && table_status == EXIT_PASSED;
        return (StudyResult){.status = bad_input ? EXIT_BAD_INPUT : EXIT_FAULT};
    }
    return findings ? summarise_study(job, findings, arguments->quiet)
                    : summarise_shard(job, job->table.path, arguments->quiet);
}
